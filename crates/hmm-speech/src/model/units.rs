//! A model's phones and words as automata of their own, for measuring distances.

use hmm_core::{Automaton, DensityId, Result};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::SpeechModel;
use crate::{Phone, Sentence, Word, WordId};

/// A phone or a word.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    /// Its name.
    pub name: String,
    /// Its states.
    pub automaton: Automaton,
    /// For each state, the densities that it has in different contexts.
    pub densities: Vec<Vec<DensityId>>,
}

impl SpeechModel {
    /// Each phone, letter or whole word, and silence.
    pub fn phone_units(&self) -> Vec<Unit> {
        let unit = |Phone { name, automaton, trees }: &Phone| Unit {
            name: name.clone(),
            automaton: automaton.clone(),
            densities: trees.iter().map(|tree| tree.leaves().collect()).collect(),
        };
        self.phones.all().iter().map(unit).collect()
    }

    /// Each word as it is said alone, in all its pronunciations and without pauses.
    pub fn word_units(&self) -> Result<Vec<Unit>> {
        let unit = |(at, word): (usize, &Word)| {
            let sentence = Sentence::new(&self.phones, &self.lexicon, &[WordId::new(at)])?;
            let (automaton, densities) = sentence.without(self.phones.silence())?;
            let densities = densities.into_iter().map(|density| vec![density]).collect();
            Ok(Unit { name: word.name.clone(), automaton, densities })
        };
        let words = self.lexicon.words().par_iter().enumerate();
        words.filter(|(_, word)| !word.text().is_empty()).map(unit).collect()
    }

    /// The network's [overlaps](hybrid::Hybrid::log_overlaps) among some states on the front end's
    /// frames of some utterances, unless there is no network.
    pub fn log_overlaps(
        &self,
        utterances: &[ArrayView2<f32>],
        states: &[Vec<DensityId>],
    ) -> Result<Option<Array2<f64>>> {
        let prepared = utterances.par_iter().map(|&frames| self.prepare(frames));
        let prepared = prepared.collect::<Result<Vec<_>>>()?;
        let frames: Vec<_> = prepared.iter().map(|own| own.frames.view()).collect();
        self.network.as_ref().map(|hybrid| hybrid.log_overlaps(&frames, states)).transpose()
    }
}
