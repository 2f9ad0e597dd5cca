//! An automaton joined with its emissions.

use serde::{Deserialize, Serialize};

use crate::{Automaton, DensityId, Emission, Error, Result, StateId};

/// A hidden Markov model: an [`Automaton`] whose states emit from the densities of `E`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "HmmFile<E>", bound(deserialize = "E: Emission + Deserialize<'de>"))]
pub struct Hmm<E> {
    #[serde(flatten)]
    automaton: Automaton,
    #[serde(skip_serializing_if = "Option::is_none")]
    ties: Option<Vec<DensityId>>,
    emission: E,
}

#[derive(Deserialize)]
struct HmmFile<E> {
    #[serde(flatten)]
    automaton: Automaton,
    ties: Option<Vec<DensityId>>,
    emission: E,
}

impl<E: Emission> TryFrom<HmmFile<E>> for Hmm<E> {
    type Error = Error;

    fn try_from(file: HmmFile<E>) -> Result<Self> {
        match file.ties {
            Some(ties) => Self::tied(file.automaton, file.emission, ties),
            None => Self::new(file.automaton, file.emission),
        }
    }
}

impl<E: Emission> Hmm<E> {
    /// A model in which each state has a density of its own.
    pub fn new(automaton: Automaton, emission: E) -> Result<Self> {
        let (states, densities) = (automaton.states(), emission.densities());
        if states != densities {
            return Err(Error::InvalidModel(format!(
                "it has {states} states, but emissions for {densities}"
            )));
        }
        Ok(Self { automaton, ties: None, emission })
    }

    /// A model in which state k emits from the density `ties[k]`.
    pub fn tied(automaton: Automaton, emission: E, ties: Vec<DensityId>) -> Result<Self> {
        let (states, densities) = (automaton.states(), emission.densities());
        if ties.len() != states || ties.iter().any(|density| density.index() >= densities) {
            return Err(Error::InvalidModel(format!(
                "`ties` needs a density below {densities} for each of the {states} states"
            )));
        }
        Ok(Self { automaton, ties: Some(ties), emission })
    }

    /// The graph.
    pub fn automaton(&self) -> &Automaton {
        &self.automaton
    }

    /// The densities.
    pub fn emission(&self) -> &E {
        &self.emission
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.automaton.states()
    }

    /// Each state's density, if states are tied.
    pub fn ties(&self) -> Option<&[DensityId]> {
        self.ties.as_deref()
    }

    /// The density from which a state emits.
    pub fn density(&self, state: StateId) -> DensityId {
        self.ties.as_ref().map_or(DensityId(state.0), |ties| ties[state.index()])
    }
}
