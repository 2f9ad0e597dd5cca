//! A model as the distance sees it, apart from its overlaps with others.

use hmm_core::{Automaton, DensityId, Dynamics, Emission, Hmm, Overlap, StateId};
use ndarray::Array1;

use crate::error::unsupported;
use crate::graph::{Direction, Graph, depths};
use crate::{Error, Result, Words};

/// A model's graph, and the norms of its densities.
#[derive(Clone, Debug)]
pub struct Outline<'a> {
    /// With explicit durations, each of the model's states is a chain of this automaton's.
    pub(crate) automaton: &'a Automaton,
    /// For each state of the automaton, the model's state and its density.
    states: Vec<(StateId, DensityId)>,
    /// The terms that an overlap's logarithm sums, which bound its rounding.
    pub(crate) columns: usize,
    pub(crate) log_self_overlaps: Array1<f64>,
}

impl<'a> Outline<'a> {
    /// The most states of a model. The pairs of two such models take 2 GB.
    pub const MAX_STATES: usize = 5_000;

    /// The outline of a model whose emission knows its overlaps.
    pub fn of<E: Overlap>(model: &'a Hmm<E>) -> Result<Self> {
        refuse_too_large(model.emission().densities())?;
        Self::new(model, model.emission().log_self_overlaps()?)
    }

    /// The outline of any model, given ln ∫ Πᵢ² for each of its densities.
    pub fn new<E: Emission>(model: &'a Hmm<E>, log_self_overlaps: Array1<f64>) -> Result<Self> {
        let emission = model.emission();
        if matches!(model.dynamics(), Dynamics::Covariates(_)) {
            return Err(Error::Inexact("transitions depend on covariates"));
        }
        if emission.lags() + emission.memory() > 0 {
            return Err(Error::Inexact("emissions depend on earlier steps"));
        }
        if log_self_overlaps.len() != emission.densities() {
            let (given, densities) = (log_self_overlaps.len(), emission.densities());
            return unsupported(format!(
                "there are {given} overlaps for its {densities} densities"
            ));
        }
        if let Some(at) =
            log_self_overlaps.iter().position(|log| log.is_nan() || *log == f64::INFINITY)
        {
            return unsupported(format!("the square of density {at} has no integral"));
        }
        let trellis = model.trellis();
        let automaton = trellis.automaton();
        let states =
            automaton.state_ids().map(|s| (trellis.shown_state(s), trellis.density(s))).collect();
        Ok(Self { automaton, states, columns: emission.columns(), log_self_overlaps })
    }

    pub(crate) fn density(&self, state: usize) -> usize {
        self.states[state].1.index()
    }

    /// The state as the model's user knows it.
    pub(crate) fn shown(&self, state: usize) -> StateId {
        self.states[state].0
    }

    /// The graph of the states that matter to these words.
    pub(crate) fn graph(&self, words: Words, direction: Direction) -> Graph {
        let emits = |state| self.log_self_overlaps[self.density(state)] > f64::NEG_INFINITY;
        let longest = if let Words::Length(length) = words { length } else { usize::MAX };
        let depths = depths(self.automaton, &emits);
        Graph::new(self.automaton, &|state| depths[state].is_some_and(|d| d < longest), direction)
    }
}

pub(crate) fn refuse_too_large(states: usize) -> Result<()> {
    let most = Outline::MAX_STATES;
    if states <= most {
        return Ok(());
    }
    unsupported(format!("it has {states} states, and models of up to {most} can be compared"))
}
