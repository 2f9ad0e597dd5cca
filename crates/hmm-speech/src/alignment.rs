//! Which frames belong to which word, phone and state.

use std::ops::Range;

use hmm_core::{DensityId, StateId};
use hybrid::Segment;

use crate::{Context, PhoneId, Phones, Place, WordId};

/// A phone on a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AlignedPhone {
    /// The phone.
    pub phone: PhoneId,
    /// Its frames.
    pub frames: Range<usize>,
}

/// A word or a pause on a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AlignedWord {
    /// The word and the position of its pronunciation, or `None` for a pause.
    pub word: Option<(WordId, usize)>,
    /// Its phones, of which there is at least one.
    pub phones: Vec<AlignedPhone>,
}

impl AlignedWord {
    /// Its frames.
    pub fn frames(&self) -> Range<usize> {
        self.phones[0].frames.start..self.phones[self.phones.len() - 1].frames.end
    }
}

/// The best path of an utterance through its transcript.
#[derive(Clone, Debug, PartialEq)]
pub struct Alignment {
    /// The words and pauses, which cover every frame.
    pub words: Vec<AlignedWord>,
    /// For each frame, the state within its phone.
    pub states: Vec<StateId>,
    /// For each frame, its density.
    pub densities: Vec<DensityId>,
    /// The log probability of the path and the frames.
    pub log_probability: f64,
}

impl Alignment {
    /// The phones of all the words and pauses.
    pub fn phones(&self) -> impl Iterator<Item = &AlignedPhone> {
        self.words.iter().flat_map(|word| &word.phones)
    }

    /// The phones of the words, as a segmental net takes them.
    pub(crate) fn segments(&self) -> Vec<Segment> {
        let phones = self.words.iter().filter(|own| own.word.is_some()).flat_map(|own| &own.phones);
        phones.map(|own| Segment { frames: own.frames.clone(), unit: own.phone.index() }).collect()
    }

    /// Each phone with what surrounds it. `edge` lies beyond both ends.
    pub(crate) fn in_context(
        &self,
        edge: PhoneId,
    ) -> impl Iterator<Item = (&AlignedPhone, Context)> {
        let ids = || self.phones().map(|aligned| aligned.phone);
        let neighbours = [edge].into_iter().chain(ids()).zip(ids().skip(1).chain([edge]));
        let places = self.words.iter().flat_map(|word| {
            (1..=word.phones.len())
                .map(|nth| Place { first: nth == 1, last: nth == word.phones.len() })
        });
        self.phones().zip(neighbours.zip(places).map(|((left, right), place)| Context {
            left,
            right,
            place,
        }))
    }

    /// Gives each frame the density that its state has among other phones of the same shapes.
    pub(crate) fn relabel(&mut self, phones: &Phones) {
        let mut densities = Vec::with_capacity(self.states.len());
        for (aligned, context) in self.in_context(phones.edge()) {
            let own = phones[aligned.phone].densities(context);
            densities
                .extend(self.states[aligned.frames.clone()].iter().map(|state| own[state.index()]));
        }
        self.densities = densities;
    }

    /// The frames that lie in words, and their densities.
    pub(crate) fn speech(&self) -> (Vec<usize>, Vec<DensityId>) {
        let words = self.words.iter().filter(|aligned| aligned.word.is_some());
        words.flat_map(AlignedWord::frames).map(|frame| (frame, self.densities[frame])).unzip()
    }
}
