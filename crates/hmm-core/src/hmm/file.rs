//! The saved form of a model.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Covariates, Duration, Dynamics, Hmm};
use crate::automaton::AutomatonFile;
use crate::{Automaton, DensityId, Emission, Error, Result, StateId};

/// It repeats the automaton's fields, because serde lets a misspelt one pass when they are
/// flattened, and a misspelt `end` would give another model.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct HmmFile<E> {
    start: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transitions: Option<Vec<Vec<f64>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arcs: Option<Vec<(StateId, StateId, f64)>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    empty: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ties: Option<Vec<DensityId>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    durations: Option<Vec<Duration>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    covariates: Option<Covariates>,
    emission: E,
}

impl<E: Serialize> Serialize for Hmm<E> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let AutomatonFile { start, transitions, arcs, end, empty } = self.automaton.clone().into();
        let (durations, covariates) = match self.dynamics.clone() {
            Dynamics::Markov => (None, None),
            Dynamics::Durations(durations) => (Some(durations), None),
            Dynamics::Covariates(covariates) => (None, Some(covariates)),
        };
        let (ties, emission) = (self.ties.clone(), &self.emission);
        HmmFile { start, transitions, arcs, end, empty, ties, durations, covariates, emission }
            .serialize(serializer)
    }
}

impl<'de, E: Emission + Deserialize<'de>> Deserialize<'de> for Hmm<E> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        HmmFile::deserialize(deserializer)?.validate().map_err(de::Error::custom)
    }
}

impl<E: Emission> HmmFile<E> {
    fn validate(self) -> Result<Hmm<E>> {
        let Self { start, transitions, arcs, end, empty, ties, durations, covariates, emission } =
            self;
        let automaton =
            Automaton::try_from(AutomatonFile { start, transitions, arcs, end, empty })?;
        let dynamics = match (durations, covariates) {
            (None, None) => Dynamics::Markov,
            (Some(durations), None) => Dynamics::Durations(durations),
            (None, Some(covariates)) => Dynamics::Covariates(covariates),
            _ => {
                return Err(Error::InvalidModel("it has both `durations` and `covariates`".into()));
            }
        };
        Hmm::from_parts(automaton, emission, ties, dynamics)
    }
}
