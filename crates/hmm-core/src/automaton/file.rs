//! The saved form of an automaton.

use serde::{Deserialize, Serialize};

use super::{Automaton, Transition};
use crate::{Error, Result, StateId};

/// A matrix of this many states is always written in full.
const READABLE_STATES: usize = 32;

/// `transitions` is a matrix and `arcs` a list of `[from, to, probability]`; a file has one of them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AutomatonFile {
    pub start: Vec<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transitions: Option<Vec<Vec<f64>>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arcs: Option<Vec<(StateId, StateId, f64)>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub empty: Option<f64>,
}

impl From<Automaton> for AutomatonFile {
    fn from(automaton: Automaton) -> Self {
        let states = automaton.states();
        let sparse = states > READABLE_STATES && 4 * automaton.arcs.len() < states * states;
        Self {
            transitions: (!sparse)
                .then(|| automaton.transitions().outer_iter().map(|row| row.to_vec()).collect()),
            arcs: sparse.then(|| {
                automaton.arcs.iter().map(|arc| (arc.from, arc.to, arc.probability)).collect()
            }),
            start: automaton.start,
            end: automaton.end,
            empty: (automaton.empty != 0.0).then_some(automaton.empty),
        }
    }
}

impl TryFrom<AutomatonFile> for Automaton {
    type Error = Error;

    fn try_from(file: AutomatonFile) -> Result<Self> {
        let arcs = match (file.transitions, file.arcs) {
            (Some(rows), None) => matrix_entries(rows, file.start.len())?,
            (None, Some(arcs)) => arcs,
            _ => return Err(Error::InvalidModel("it needs either `transitions` or `arcs`".into())),
        };
        let arcs =
            arcs.into_iter().map(|(from, to, probability)| Transition { from, to, probability });
        Self::from_arcs(file.start, arcs, file.end)?.with_empty(file.empty.unwrap_or(0.0))
    }
}

fn matrix_entries(rows: Vec<Vec<f64>>, states: usize) -> Result<Vec<(StateId, StateId, f64)>> {
    let mismatch = |what| Error::InvalidModel(format!("`start` has {states} states, but {what}"));
    if rows.len() != states {
        return Err(mismatch(format!("`transitions` has {} rows", rows.len())));
    }
    let mut entries = Vec::new();
    for (from, row) in rows.into_iter().enumerate() {
        if row.len() != states {
            return Err(mismatch(format!(
                "the transitions of state {from} are {} numbers",
                row.len()
            )));
        }
        entries.extend(
            row.into_iter().enumerate().map(|(to, p)| (StateId::new(from), StateId::new(to), p)),
        );
    }
    Ok(entries)
}
