//! Decoding and aligning the scores of the user's own network.

use std::path::Path;

use hmm_core::Error as HmmError;
use hmm_io::speech::{Corpus, Label, Signal, Utterance};
use hmm_speech::{
    AlignedPhone, AlignedWord, Aligner, Checked, Ctc, Decoding, Lexicon, NGramCounts, Phones,
    Searcher, Weights, bare,
};
use hybrid::Priors;
use ndarray::{Array2, ArrayView2, Axis, Slice, aview1};
use rayon::prelude::*;

use super::recording::Recording;
use super::{Aligned, Language, Reading, SpeechRecogniser, Words, language, lexicon, transcript};
use crate::Result;

/// A network trained by CTC knows much of the language itself.
const CTC_WEIGHTS: Weights = Weights { language: 0.5, word_penalty: 0.0 };
/// The seconds between the frames of a recogniser, and of wav2vec 2.0 and its kin.
const SHIFTS: (f64, f64) = (0.01, 0.02);

/// Finds words in matrices of scores, which have a row for each frame.
#[derive(Clone, Debug, PartialEq)]
pub struct ScoreDecoder {
    columns: Columns,
    phones: Phones,
    lexicon: Lexicon,
    n_grams: NGramCounts,
    weights: Weights,
    /// The seconds from one frame to the next.
    pub frame_shift: f64,
}

#[derive(Clone, Debug, PartialEq)]
enum Columns {
    /// Tied states, and what to divide their scores by.
    States(Option<Priors>),
    Tokens(Ctc),
}

impl ScoreDecoder {
    /// For scores of a recogniser's tied states: log-likelihoods or, with `priors`, log posteriors.
    pub fn over_states(recogniser: &SpeechRecogniser, priors: Option<Priors>) -> Result<Self> {
        let model = recogniser.model();
        let (states, given) =
            (model.phones.densities(), priors.as_ref().map(|own| own.logs().len()));
        if let Some(given) = given.filter(|&given| given != states) {
            return super::refuse(format!("there are {given} priors for {states} states"));
        }
        Ok(Self {
            columns: Columns::States(priors),
            phones: model.phones.clone(),
            lexicon: model.lexicon.clone(),
            n_grams: model.n_grams.clone(),
            weights: model.weights,
            frame_shift: model.front_end.as_ref().map_or(SHIFTS.0, |own| own.frame_shift()),
        })
    }

    /// For the logits or log probabilities of some tokens. Until it is given words, it reads off the
    /// likeliest token of each frame.
    pub fn over_tokens(ctc: Ctc) -> Result<Self> {
        let (phones, lexicon, n_grams) = (ctc.phones()?, ctc.lexicon(), NGramCounts::default());
        let columns = Columns::Tokens(ctc);
        Ok(Self { columns, phones, lexicon, n_grams, weights: CTC_WEIGHTS, frame_shift: SHIFTS.1 })
    }

    /// Adds a dictionary's words, which must be made of its phones or tokens.
    pub fn with_words(mut self, dictionary: impl AsRef<Path>) -> Result<Self> {
        lexicon::extend(&mut self.lexicon, dictionary.as_ref())?;
        Ok(self)
    }

    /// Adds the words of a language model's file that its tokens can spell.
    pub fn with_language(mut self, language: &Language) -> Result<Self> {
        if let (Language::File(path), Columns::Tokens(ctc)) = (language, &self.columns) {
            let grammar = language::read(path)?;
            spell(ctc, grammar.words().iter().map(String::as_str), &mut self.lexicon)?;
        }
        Ok(self)
    }

    /// Its words.
    pub fn words(&self) -> Words<'_> {
        Words { lexicon: &self.lexicon, n_grams: &self.n_grams, weights: self.weights }
    }

    /// The likeliest readings of each matrix in a corpus. `done` is told of each.
    pub fn recognise(
        &self,
        corpus: &Corpus,
        decoding: &Decoding,
        done: &(dyn Fn(usize) + Sync),
    ) -> Result<Vec<Vec<Reading>>> {
        let searcher = Searcher::new(&self.phones, &self.lexicon, *decoding);
        let read = |utterance: &Utterance| {
            let (recording, scores) = self.load(utterance)?;
            let readings = self.read(&searcher, &recording, scores.view());
            done(1);
            readings
        };
        corpus.utterances.par_iter().map(read).collect::<Vec<_>>().into_iter().collect()
    }

    fn read(
        &self,
        searcher: &Searcher,
        recording: &Recording,
        scores: ArrayView2<f64>,
    ) -> Result<Vec<Reading>> {
        if let (Columns::Tokens(ctc), []) = (&self.columns, self.lexicon.words()) {
            let (words, score) = ctc.best_path(scores);
            let words = words
                .into_iter()
                .map(|(text, frames)| Label::timed(text, recording.seconds(frames)));
            let confidence = (score / scores.nrows().max(1) as f64).exp();
            return Ok(vec![Reading::new(words.collect(), score, confidence)]);
        }
        let mut found = searcher.search(|decoder| decoder.push(scores))?;
        for word in found.iter_mut().flat_map(|own| &mut own.words) {
            word.frames = self.trimmed(scores, word.frames.clone());
        }
        Ok(self.words().readings(found, recording))
    }

    /// As [`SpeechRecogniser::align`]. Words that the lexicon lacks are spelt in tokens.
    pub fn align(&self, utterance: &Utterance) -> Result<Aligned> {
        let (recording, scores) = self.load(utterance)?;
        let mut lexicon = std::borrow::Cow::Borrowed(&self.lexicon);
        if let (Columns::Tokens(ctc), Some(text)) = (&self.columns, &utterance.text) {
            let typed: Vec<_> = transcript::tokens(text)
                .flat_map(|own| own.split(transcript::JOINERS).chain([own]))
                .map(bare)
                .collect();
            spell(ctc, typed.iter().map(String::as_str), lexicon.to_mut())?;
        }
        let words = Words { lexicon: &lexicon, ..self.words() };
        let part = |rows| Ok(scores.slice_axis(Axis(0), Slice::from(rows)).to_owned());
        words.aligned((utterance, &recording), |said| {
            let found = Aligner::new(&self.phones, &lexicon, said)?.align(scores.nrows(), &part)?;
            Ok(found
                .map(|own| Checked { words: self.with_pauses(own.words, scores.view()), ..own }))
        })
    }

    /// Some words, each followed by a pause for any frames that are trimmed off its end.
    fn with_pauses(&self, words: Vec<AlignedWord>, scores: ArrayView2<f64>) -> Vec<AlignedWord> {
        let mut all = Vec::new();
        for mut word in words {
            let last = word.phones.last_mut().expect("a word has phones");
            let (end, kept) = (last.frames.end, self.trimmed(scores, last.frames.clone()));
            let pause = AlignedPhone { phone: self.phones.edge(), frames: kept.end..end };
            last.frames = kept;
            all.push(word);
            all.extend(
                (!pause.frames.is_empty()).then(|| AlignedWord { word: None, phones: vec![pause] }),
            );
        }
        all
    }

    /// A token's blanks belong to the pause after its word.
    fn trimmed(
        &self,
        scores: ArrayView2<f64>,
        frames: std::ops::Range<usize>,
    ) -> std::ops::Range<usize> {
        match &self.columns {
            Columns::Tokens(ctc) => ctc.trimmed(scores, frames),
            Columns::States(_) => frames,
        }
    }

    fn load(&self, utterance: &Utterance) -> Result<(Recording, Array2<f64>)> {
        let Signal::Features { frames, .. } = utterance.load()? else {
            return Err(utterance
                .error("it is audio; give the scores that your network makes of it")
                .into());
        };
        let mut given = frames.mapv(f64::from);
        // Log scores are never all from 0 to 1 with rows that add up to 1.
        if given
            .rows()
            .into_iter()
            .all(|row| row.iter().all(|&x| x >= 0.0) && (row.sum() - 1.0).abs() < 1e-3)
        {
            given.mapv_inplace(|chance| chance.max(f64::from(f32::MIN_POSITIVE)).ln());
        }
        let (expected, found) = (self.phones.densities(), given.ncols());
        let scores = match &self.columns {
            Columns::Tokens(ctc) => ctc.scores(given.view()),
            Columns::States(_) if found != expected => Err(HmmError::InvalidData(format!(
                "it has {found} columns, but the recogniser has {expected} tied states"
            ))),
            Columns::States(Some(priors)) => Ok(given - aview1(priors.logs())),
            Columns::States(None) => Ok(given),
        };
        let signal = Signal::Features { frames, shift: Some(self.frame_shift) };
        Ok((
            Recording::new(utterance, &signal, None)?,
            scores.map_err(|error| utterance.error(error.to_string()))?,
        ))
    }
}

fn spell<'a>(ctc: &Ctc, words: impl Iterator<Item = &'a str>, lexicon: &mut Lexicon) -> Result<()> {
    for word in words.filter(|word| !word.starts_with(['<', '['])) {
        if let Some(tokens) = ctc.spell(word).filter(|_| lexicon.find(word).is_none()) {
            lexicon.add(word, tokens, 1.0)?;
        }
    }
    Ok(())
}
