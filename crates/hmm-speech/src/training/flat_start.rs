//! The first model and the first alignment, from transcripts alone: the quiet ends of an utterance
//! are silence, and its words' states share the rest evenly.

use std::ops::Range;

use gmm::{Mixtures, Shape};
use hmm_core::{DensityId, Error, Result, StateId};

use super::session::Session;
use super::{Example, Trainer, Units, topology};
use crate::features::FrontEnd;
use crate::{
    AlignedPhone, AlignedWord, Alignment, Lexicon, Normaliser, Phone, PhoneId, Phones, Projection,
    SpeechModel, Weights,
};

const SILENCE: &str = "sil";
/// The weights until held-out speakers give better ones.
const USUAL_WEIGHTS: Weights = Weights { language: 15.0, word_penalty: 0.0 };
/// A whole word has a state for so many frames of its usual length.
const FRAMES_PER_STATE: f64 = 3.0;
/// The fewest and the most states of a whole word.
const WORD_STATES: (usize, usize) = (3, 40);
/// Without a measure of loudness, this share of an utterance at each end starts as silence.
const QUIET_SHARE: f64 = 0.05;
/// Features of more columns than this are taken to hold their deltas already.
const MOST_STATIC_COLUMNS: usize = 32;

pub(super) fn begin<'a>(trainer: &'a Trainer<'a>, members: Vec<usize>) -> Result<Session<'a>> {
    let examples: Vec<_> = members.iter().map(|&index| &trainer.examples[index]).collect();
    let columns = check(trainer, &examples)?;
    let originals = examples.iter().filter(|example| example.copy_of.is_none());
    let frames: Vec<_> = originals.map(|example| example.frames.view()).collect();
    let normaliser = Normaliser::fit(&frames, trainer.front_end.and_then(FrontEnd::decibel));
    let speech: Vec<_> = examples.iter().map(|example| speech(example, &normaliser)).collect();

    let mut lexicon = trainer.lexicon.clone();
    let named = lexicon.phones().iter().position(|name| name.eq_ignore_ascii_case(SILENCE));
    let silence = named.map_or_else(|| lexicon.add_phone(SILENCE), PhoneId::new);
    let phones = phones(&lexicon, silence, trainer.units, &lengths(&lexicon, &examples, &speech))?;
    let model = SpeechModel {
        front_end: trainer.front_end.cloned(),
        columns,
        normaliser: Some(normaliser),
        projection: Projection::Deltas(if columns > MOST_STATIC_COLUMNS { 0 } else { 2 }),
        speaker: None,
        mixtures: Mixtures::standard(1, 1, 1, Shape::default())?,
        phones,
        adaptive_mixtures: None,
        network: None,
        background: None,
        lexicon,
        n_grams: trainer.n_grams(members.iter().copied()),
        weights: USUAL_WEIGHTS,
    };
    let mut session = Session::new(trainer, model, members)?;
    let evenly = |(turn, (example, speech))| even_alignment(&session.model, example, speech, turn);
    session.alignments = examples.into_iter().zip(speech).enumerate().map(evenly).collect();
    if session.alignments.iter().all(Option::is_none) {
        return Err(Error::InvalidData("every utterance is too short for its transcript".into()));
    }
    session.model.mixtures = session.frames().gaussians()?;
    Ok(session)
}

/// Returns the number of columns.
fn check(trainer: &Trainer, examples: &[&Example]) -> Result<usize> {
    let mut words = trainer.examples.iter().flat_map(|example| &example.words).peekable();
    if words.peek().is_none() || words.any(|word| word.index() >= trainer.lexicon.words().len()) {
        return Err(Error::InvalidData(
            "training needs utterances with words of the lexicon".into(),
        ));
    }
    let expected = trainer.front_end.map_or(examples[0].frames.ncols().max(1), FrontEnd::width);
    match examples.iter().map(|example| example.frames.ncols()).find(|&found| found != expected) {
        Some(found) => Err(Error::Columns { expected, found }),
        None => Ok(expected),
    }
}

fn speech(example: &Example, normaliser: &Normaliser) -> Range<usize> {
    let (frames, quiet) =
        (example.frames.nrows(), (example.frames.nrows() as f64 * QUIET_SHARE) as usize);
    if example.words.is_empty() {
        return frames..frames;
    }
    normaliser.speech(example.frames.view()).unwrap_or(quiet..frames - quiet)
}

/// The mean frames of each phone, if words share their utterance by the lengths of their names.
fn lengths(lexicon: &Lexicon, examples: &[&Example], speech: &[Range<usize>]) -> Vec<f64> {
    let mut sums = vec![(0.0, 0.0); lexicon.phones().len()];
    for (example, speech) in examples.iter().zip(speech).filter(|(one, _)| one.copy_of.is_none()) {
        let share = |word| 2.0 + lexicon[word].name.chars().count() as f64;
        let total: f64 = example.words.iter().map(|&word| share(word)).sum();
        for &word in &example.words {
            let (frames, count) = &mut sums[lexicon[word].pronunciations[0].phones[0].index()];
            *frames += speech.len() as f64 * share(word) / total;
            *count += 1.0;
        }
    }
    sums.into_iter().map(|(frames, count)| frames / f64::max(count, 1.0)).collect()
}

fn phones(lexicon: &Lexicon, silence: PhoneId, units: Units, lengths: &[f64]) -> Result<Phones> {
    let (mut phones, mut densities) = (Vec::new(), (0..).map(DensityId));
    for (index, (name, length)) in lexicon.phones().iter().zip(lengths).enumerate() {
        let states = (length / FRAMES_PER_STATE).round() as usize;
        let automaton = match units {
            _ if index == silence.index() => topology::silence(),
            Units::Phones => topology::phone(),
            Units::Words => topology::word(states.clamp(WORD_STATES.0, WORD_STATES.1)),
        }?;
        let own = densities.by_ref().take(automaton.states());
        phones.push(Phone::new(name, automaton, own));
    }
    Phones::new(phones, Some(silence))
}

/// `turn` picks among a word's pronunciations, so that all their phones get frames.
fn even_alignment(
    model: &SpeechModel,
    example: &Example,
    speech: Range<usize>,
    turn: usize,
) -> Option<Alignment> {
    let said = example.words.iter().map(|&word| {
        let ways = &model.lexicon[word].pronunciations;
        (Some((word, turn % ways.len())), &ways[turn % ways.len()].phones[..])
    });
    let (silence, frames) = ([model.phones.edge()], example.frames.nrows());
    let pause = || vec![(None, &silence[..])];
    let parts = [
        (pause(), 0..speech.start),
        (said.collect(), speech.clone()),
        (pause(), speech.end..frames),
    ];
    let mut alignment = Alignment {
        words: Vec::new(),
        states: Vec::new(),
        densities: Vec::new(),
        log_probability: 0.0,
    };
    for (words, span) in parts.into_iter().filter(|(_, span)| !span.is_empty()) {
        let (count, mut passed) = (words.iter().map(|(_, phones)| phones.len()).sum::<usize>(), 0);
        if span.len() < count {
            return None;
        }
        for (word, phones) in words {
            let phones = phones.iter().map(|&phone| {
                let [start, end] =
                    [passed, passed + 1].map(|at| span.start + at * span.len() / count);
                let states = model.phones[phone].trees.len();
                let state = |frame| StateId::new((2 * frame + 1) * states / (2 * (end - start)));
                alignment.states.extend((0..end - start).map(state));
                passed += 1;
                AlignedPhone { phone, frames: start..end }
            });
            let phones = phones.collect();
            alignment.words.push(AlignedWord { word, phones });
        }
    }
    alignment.relabel(&model.phones);
    (!alignment.words.is_empty() && (example.words.is_empty() || !speech.is_empty()))
        .then_some(alignment)
}
