//! Whether an utterance really holds the words that were found in it.

use gmm::Background;
use hmm_core::{Error, GivenScores, Result};
use ndarray::{Array1, Array2, ArrayView2};

use super::{Prepared, SpeechModel};
use crate::{AlignedWord, Sentence, WordId};

/// An utterance's scores under the mixtures for any speaker, and under a background.
pub(crate) struct Evidence<'a> {
    model: &'a SpeechModel,
    scores: Array2<f64>,
    background: Array1<f64>,
}

impl<'a> Evidence<'a> {
    pub fn new(
        model: &'a SpeechModel,
        background: &Background,
        prepared: &Prepared,
    ) -> Result<Self> {
        let frames = prepared.frames.mapv(f64::from);
        let scores = model.mixtures.log_densities(frames.view())?;
        Ok(Self { model, scores, background: background.log_densities(frames.view())? })
    }

    /// The lead of some words over the background, midway between that of all and that of the worst.
    pub fn lead(&self, words: &[WordId]) -> Result<f64> {
        let sentence = Sentence::new(&self.model.phones, &self.model.lexicon, words)?;
        let given = GivenScores { densities: self.scores.ncols() };
        let Some(alignment) = sentence.align(&given, self.scores.view())? else {
            return Ok(f64::NEG_INFINITY);
        };
        let frames = |aligned: &AlignedWord| {
            let lead = |t: usize| {
                let density = alignment.densities[t];
                (
                    aligned.word.map(|_| density),
                    self.scores[[t, density.index()]] - self.background[t],
                )
            };
            aligned.frames().map(lead).collect::<Vec<_>>()
        };
        let all = Background::lead(&alignment.words.iter().flat_map(frames).collect::<Vec<_>>());
        let words = alignment.words.iter().filter(|own| own.word.is_some());
        Ok(all.midpoint(words.map(|own| Background::lead(&frames(own))).fold(all, f64::min)))
    }
}

impl SpeechModel {
    /// Its background, or why it has none.
    pub fn background(&self) -> Result<&Background> {
        let reason = "this recogniser has no background model to reject against; train it again";
        self.background.as_ref().ok_or_else(|| Error::Unsupported(reason.into()))
    }

    /// How much like some words the front end's frames are: 1 for a usual training utterance, and
    /// below 0 for what is better rejected.
    pub fn familiarity(&self, frames: ArrayView2<f32>, words: &[WordId]) -> Result<f64> {
        let background = self.background()?;
        Ok(background
            .familiarity(Evidence::new(self, background, &self.prepare(frames)?)?.lead(words)?))
    }
}
