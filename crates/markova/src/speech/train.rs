//! Training from a corpus of files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hmm_io::speech::{Corpus, Signal, Utterance};
use hmm_speech::features::FrontEnd;
use hmm_speech::{Lexicon, Phone, SpeechModel, Stage, Trainer, Units, WordId};
use hybrid::{Criterion, Design, Kind};
use rayon::prelude::*;

use super::checkpoint::Checkpoint;
use super::examples::examples;
use super::{SpeechRecogniser, Vocabulary, frame_labels, refuse, some_of, transcript};
use crate::Result;
use crate::recogniser::estimator::MOST_EPOCHS;
use crate::recogniser::{Estimator, HybridSettings};

/// Speech has little above half this rate, so a higher one is converted to it.
const HIGHEST_RATE: u32 = 16_000;

/// What to train. Every size follows from the data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SpeechSettings {
    /// What words are made of.
    pub vocabulary: Vocabulary,
    /// What scores the frames.
    pub estimator: Estimator,
    /// What else a hybrid has, and how it learns.
    pub hybrid: HybridSettings,
    /// The networks' passes over the data, if not as many as suit it.
    pub epochs: Option<usize>,
    /// A file of timed phones, or a folder of such, which the networks' first alignment obeys.
    pub frame_labels: Option<PathBuf>,
    /// A recogniser whose words, features and mixtures to keep, so that only networks are trained.
    pub init: Option<SpeechRecogniser>,
    /// The seed of every random choice.
    pub seed: u64,
    /// A file in which to keep the model after each stage. If it holds one from the same data and
    /// settings, training goes on from there. The caller removes it.
    pub checkpoint: Option<PathBuf>,
}

/// What happens during training.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// Something that the user should know.
    Note(String),
    /// This share of a stage is done.
    Stage(Stage, f64),
}

type Watch<'a> = &'a mut dyn FnMut(Event);

impl SpeechRecogniser {
    /// Trains on the utterances that have transcripts. Those that cannot be used are reported.
    pub fn train(corpus: &Corpus, settings: &SpeechSettings, watch: Watch) -> Result<Self> {
        let best = Design { mixtures: true, criterion: Criterion::Mmi, ..Design::of(Kind::Tdnn) };
        let design = settings.hybrid.design(settings.estimator, best)?;
        let init = settings.init.as_ref().map(SpeechRecogniser::model);
        if design.is_none() && (init.is_some() || settings.frame_labels.is_some()) {
            return refuse(
                "frame labels and a recogniser to start from are for training a network",
            );
        }
        if let Some(epochs) = settings.epochs.filter(|epochs| !(1..=MOST_EPOCHS).contains(epochs)) {
            return refuse(format!(
                "{epochs} epochs were asked for; the range is 1 to {MOST_EPOCHS}"
            ));
        }
        let (lexicon, units) = vocabulary(corpus, settings, watch)?;
        let usable = usable(corpus, &lexicon, watch)?;
        let front_end = init.map_or_else(|| front_end(&usable), |own| Ok(own.front_end.clone()))?;
        let examples = examples(&usable, front_end.as_ref(), settings.seed)?;
        let shift = front_end.as_ref().map_or(super::recording::USUAL_SHIFT, FrontEnd::frame_shift);
        let labels = settings.frame_labels.as_deref();
        let labels = labels
            .map(|path| frame_labels::read(path, usable.iter().map(|own| own.0), &lexicon, shift));
        let sound = |example: usize| match usable[example].0.load() {
            Ok(Signal::Audio(audio)) => Ok((audio.samples, audio.rate)),
            Ok(_) => {
                Err(hmm_core::Error::InvalidData("a recording changed during training".into()))
            }
            Err(error) => Err(hmm_core::Error::InvalidData(error.to_string())),
        };
        let trainer = Trainer {
            front_end: front_end.as_ref(),
            hybrid: design.as_ref(),
            epochs: settings.epochs,
            sound: front_end.as_ref().map(|_| &sound as _),
            labels: &labels.transpose()?.unwrap_or_default(),
            seed: settings.seed,
            ..Trainer::new(&examples, &lexicon, units)
        };
        let checkpoint = settings.checkpoint.as_deref().map(|path| Checkpoint::new(path, &trainer));
        let (model, too_short) = run(&trainer, init, checkpoint.as_ref(), watch)?;
        let too_short: Vec<_> =
            too_short.iter().filter_map(|&index| Some(&usable.get(index)?.0.id)).collect();
        if !too_short.is_empty() {
            let listed = some_of(too_short.iter());
            watch(Event::Note(format!(
                "left out as silent or too short for their transcripts: {listed}"
            )));
        }
        Self::new(model)
    }
}

fn vocabulary(
    corpus: &Corpus,
    settings: &SpeechSettings,
    watch: Watch,
) -> Result<(Lexicon, Units)> {
    if let Some(model) = settings.init.as_ref().map(SpeechRecogniser::model) {
        let in_context = model.phones.all().iter().any(Phone::depends_on_context);
        return Ok((model.lexicon.clone(), if in_context { Units::Phones } else { Units::Words }));
    }
    let texts = corpus.utterances.iter().filter_map(|utterance| utterance.text.as_deref());
    let (lexicon, units) = settings.vocabulary.settle(texts)?;
    if settings.vocabulary == Vocabulary::Auto && units == Units::Phones {
        watch(Event::Note(
            "most words are too rare for models of their own, so letters are the units".into(),
        ));
    }
    Ok((lexicon, units))
}

/// Runs the stages that are still to do, and gives the model and the examples that it left out.
fn run(
    trainer: &Trainer,
    init: Option<&SpeechModel>,
    checkpoint: Option<&Checkpoint>,
    watch: Watch,
) -> Result<(SpeechModel, Vec<usize>)> {
    let stages = trainer.stages();
    let resumed = checkpoint.map(Checkpoint::resume).transpose()?.flatten();
    let given = init
        .map(|own| (SpeechModel { speaker: None, network: None, ..own.clone() }, stages.len() - 1));
    let (mut model, done) =
        given.or(resumed).map_or((None, 0), |(model, done)| (Some(model), done));
    if done > 0 && init.is_none() {
        watch(Event::Note(format!("going on after stage {done} of a training that was stopped")));
    }
    let mut too_short = Vec::new();
    for (number, &stage) in (1..).zip(&stages).skip(done) {
        watch(Event::Stage(stage, 0.0));
        let trained = trainer.run(stage, model, &mut |share| watch(Event::Stage(stage, share)))?;
        if let Some(checkpoint) = checkpoint.filter(|_| number < stages.len()) {
            checkpoint.keep(&trained.model, number)?;
        }
        (model, too_short) = (Some(trained.model), trained.too_short);
    }
    Ok((model.expect("a stage has run, now or before"), too_short))
}

/// The utterances all of whose words are known, with those words.
fn usable<'a>(
    corpus: &'a Corpus,
    lexicon: &Lexicon,
    watch: Watch,
) -> Result<Vec<(&'a Utterance, Vec<WordId>)>> {
    let (mut usable, mut bare, mut unknown) = (Vec::new(), Vec::new(), BTreeMap::<_, usize>::new());
    for utterance in &corpus.utterances {
        match utterance.text.as_deref().map(|text| transcript::words(text, lexicon)) {
            Some(Ok(words)) => usable.push((utterance, words)),
            Some(Err(words)) => {
                words.into_iter().for_each(|word| *unknown.entry(word).or_default() += 1)
            }
            None => bare.push(&utterance.id),
        }
    }
    if bare.len() == corpus.utterances.len() {
        return refuse(
            "no recording has a transcript; give a manifest with the columns audio and text",
        );
    }
    if !bare.is_empty() {
        watch(Event::Note(format!("left out for having no transcript: {}", some_of(bare.iter()))));
    }
    if !unknown.is_empty() {
        let mut unknown: Vec<_> = unknown.into_iter().collect();
        unknown.sort_by_key(|&(_, uses)| std::cmp::Reverse(uses));
        let listed: Vec<_> =
            unknown.iter().map(|(word, uses)| format!("{word} ({uses})")).collect();
        let (all, listed) = (corpus.utterances.len() - bare.len(), listed.join(", "));
        let lost = all - usable.len();
        watch(Event::Note(format!(
            "{lost} of {all} utterances are left out for words that the lexicon lacks: {listed}"
        )));
    }
    if usable.is_empty() {
        return refuse("every transcript has a word that the lexicon lacks");
    }
    Ok(usable)
}

/// The front end for the median sample rate; none, if the files hold features.
fn front_end(usable: &[(&Utterance, Vec<WordId>)]) -> Result<Option<FrontEnd>> {
    let Signal::Audio(first) = usable[0].0.load()? else { return Ok(None) };
    let rate = |(utterance, _): &(&Utterance, _)| utterance.rate().unwrap_or(first.rate);
    let mut rates: Vec<_> = usable.par_iter().map(rate).collect();
    rates.sort_unstable();
    Ok(Some(FrontEnd::at_rate(rates[(rates.len() - 1) / 2].min(HIGHEST_RATE))?))
}
