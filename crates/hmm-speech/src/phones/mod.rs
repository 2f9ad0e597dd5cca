//! The model of each phone, and the densities from which it emits in each context.

mod tree;

use hmm_core::{Automaton, DensityId, Error, Result};
use serde::{Deserialize, Serialize};
pub use tree::{Context, Place, Question, Tree};

use crate::PhoneId;

/// A unit of sound: a phone, a letter or a whole word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Phone {
    /// What a lexicon calls it.
    pub name: String,
    /// Its states. If it can give the empty word, the phone may be skipped.
    pub automaton: Automaton,
    /// For each state, the density from which it emits in each context.
    pub trees: Vec<Tree>,
}

impl Phone {
    /// A phone that sounds the same in every context.
    pub fn new(
        name: impl Into<String>,
        automaton: Automaton,
        densities: impl IntoIterator<Item = DensityId>,
    ) -> Self {
        Self {
            name: name.into(),
            automaton,
            trees: densities.into_iter().map(Tree::Leaf).collect(),
        }
    }

    /// The density of each state in a context.
    pub fn densities(&self, context: Context) -> Vec<DensityId> {
        self.trees.iter().map(|tree| tree.density(context)).collect()
    }

    /// Every density that some state has in some context.
    pub fn leaves(&self) -> impl Iterator<Item = DensityId> {
        self.trees.iter().flat_map(Tree::leaves)
    }

    /// Whether its neighbours change any of its densities.
    pub fn depends_on_context(&self) -> bool {
        self.trees.iter().any(|tree| tree.leaves().nth(1).is_some())
    }
}

/// A set of phones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "PhonesFile")]
pub struct Phones {
    phones: Vec<Phone>,
    silence: Option<PhoneId>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PhonesFile {
    phones: Vec<Phone>,
    silence: Option<PhoneId>,
}

impl TryFrom<PhonesFile> for Phones {
    type Error = Error;

    fn try_from(PhonesFile { phones, silence }: PhonesFile) -> Result<Self> {
        Self::new(phones, silence)
    }
}

impl Phones {
    /// A set in which `silence`, if given, may come before and after any word.
    pub fn new(phones: Vec<Phone>, silence: Option<PhoneId>) -> Result<Self> {
        let faulty = |phone: &&Phone| {
            phone.automaton.end().is_none() || phone.trees.len() != phone.automaton.states()
        };
        if let Some(Phone { name, .. }) = phones.iter().find(faulty) {
            return Err(Error::InvalidModel(format!(
                "the phone {name:?} needs end probabilities, and a density for each state"
            )));
        }
        if silence.is_some_and(|silence| silence.index() >= phones.len()) {
            return Err(Error::InvalidModel("its silence is not one of its phones".into()));
        }
        Ok(Self { phones, silence })
    }

    /// Every phone, in the order of their ids.
    pub fn all(&self) -> &[Phone] {
        &self.phones
    }

    /// The phone that may come between words.
    pub fn silence(&self) -> Option<PhoneId> {
        self.silence
    }

    /// The neighbour of an utterance's first and last phones: silence, or an id beyond the rest.
    pub fn edge(&self) -> PhoneId {
        self.silence.unwrap_or(PhoneId::new(self.phones.len()))
    }

    /// The number of densities that an emission model needs.
    pub fn densities(&self) -> usize {
        let leaves = self.phones.iter().flat_map(Phone::leaves);
        leaves.max().map_or(0, |last| last.index() + 1)
    }
}

impl std::ops::Index<PhoneId> for Phones {
    type Output = Phone;

    fn index(&self, phone: PhoneId) -> &Phone {
        &self.phones[phone.index()]
    }
}
