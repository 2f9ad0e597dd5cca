//! A speech recogniser's phones and words as models for the distance.

use gmm::{Component, Mixtures};
use hmm_core::{DensityId, Hmm};
use hmm_io::speech::Corpus;
use hmm_speech::Unit;

use super::SpeechRecogniser;
use crate::Result;
use crate::set::{Comparable, Member, ModelSet};

impl SpeechRecogniser {
    /// A model of mixtures for each unit. A state's density is the mean of those that it has in
    /// different contexts. Each recogniser has features of its own, so compare within one.
    pub fn units(&self) -> Result<ModelSet> {
        self.models_of(self.model.phone_units())
    }

    /// The same for each word, as it is said alone.
    pub fn word_models(&self) -> Result<ModelSet> {
        self.models_of(self.model.word_units()?)
    }

    /// Some of its [`units`](Self::units), or with `words` of its [word models](Self::word_models),
    /// to be compared by how its networks score a corpus. Only `shape` has a meaning then.
    pub fn measured(&self, set: Comparable, words: bool, corpus: &Corpus) -> Result<Comparable> {
        let units = if words { self.model.word_units()? } else { self.model.phone_units() };
        let recordings = self.recordings(corpus)?;
        let frames: Vec<_> = recordings.iter().map(|own| own.frames.view()).collect();
        set.measured(
            |name| units.iter().find(|unit| unit.name == name).map(|unit| unit.densities.clone()),
            |states| Ok(self.model.log_overlaps(&frames, states)?),
        )
    }

    fn models_of(&self, units: Vec<Unit>) -> Result<ModelSet> {
        let pooled = |densities: &Vec<DensityId>| {
            let components = densities.iter().flat_map(|&own| self.model.mixtures.components(own));
            components
                .map(|one| Component { weight: one.weight / densities.len() as f64, ..one })
                .collect()
        };
        let member = |Unit { name, automaton, densities }| {
            let mixtures = Mixtures::new(densities.iter().map(pooled).collect())?;
            Ok(Member::new(name, Hmm::new(automaton, hmm_emissions::Family::from(mixtures))?))
        };
        Ok(ModelSet { members: units.into_iter().map(member).collect::<Result<_>>()? })
    }
}
