//! Inference on a graph and a source of scores.
//!
//! Sequences are cut into cache-sized blocks, each of which is scored and then consumed at once.
//! The forward and backward passes first run in scaled arithmetic, which notices when underflow
//! could change the result; those sequences are then done again with an exponent for every state.
//! The answer is exact either way.
//!
//! Threads share the sequences. The data alone decides how, so the thread count changes no bit.

mod backward;
mod batch;
mod filtered;
mod forward;
mod gather;
mod scores;
mod threads;
mod viterbi;

use ndarray::{ArrayView2, ArrayViewMut2};

pub use backward::Posteriors;
pub use gather::{Aligned, Alignment, Gathered};
pub use viterbi::Paths;

use crate::{Automaton, DensityId, Emission, Error, Result, Sequences, StateId};

/// Transition probabilities that change from frame to frame.
pub trait ArcScores: Sync {
    /// How many columns it reads. They follow the emission's columns in the data.
    fn columns(&self) -> usize;

    /// Fills `scores` (frames × arcs, in the order of [`Automaton::arcs`]) with the log probability
    /// of entering each frame by each arc. Both are row-major and contiguous.
    fn log_scores(&self, inputs: ArrayView2<f64>, scores: ArrayViewMut2<f64>);
}

/// A graph and its scores, borrowed for inference. [`Hmm`](crate::Hmm) has the same methods; use
/// this to run several graphs on one emission model, or on [scores](crate::GivenScores).
#[derive(Clone, Copy)]
pub struct Trellis<'a> {
    automaton: &'a Automaton,
    emission: &'a dyn Emission,
    densities: Option<&'a [DensityId]>,
    arc_scores: Option<&'a dyn ArcScores>,
    /// The state that labels and results mean by each state of the graph, and their number.
    shown_as: Option<(&'a [StateId], usize)>,
}

impl<'a> Trellis<'a> {
    /// A trellis in which state k emits from density k.
    #[inline]
    pub fn new(automaton: &'a Automaton, emission: &'a dyn Emission) -> Self {
        Self { automaton, emission, densities: None, arc_scores: None, shown_as: None }
    }

    /// Makes state k emit from `densities[k]`.
    pub fn tied(self, densities: &'a [DensityId]) -> Self {
        Self { densities: Some(densities), ..self }
    }

    /// Takes the arcs' probabilities from `scores`, not from the automaton.
    pub fn with_arc_scores(self, scores: &'a dyn ArcScores) -> Self {
        Self { arc_scores: Some(scores), ..self }
    }

    /// Reports state k of the graph as `states[k]`, one of `count`.
    pub(crate) fn shown_as(self, states: &'a [StateId], count: usize) -> Self {
        Self { shown_as: Some((states, count)), ..self }
    }

    /// The graph.
    pub fn automaton(&self) -> &'a Automaton {
        self.automaton
    }

    /// The state that results mean by a state of the graph. They differ when a model's durations
    /// or memory spread one state over several.
    #[inline]
    pub fn shown_state(&self, state: StateId) -> StateId {
        self.shown_as.map_or(state, |(states, _)| states[state.index()])
    }

    /// The density from which a state of the graph emits.
    #[inline]
    pub fn density(&self, state: StateId) -> DensityId {
        self.densities.map_or(DensityId(state.0), |densities| densities[state.index()])
    }

    /// The number of columns that the data must have.
    #[inline]
    pub fn columns(&self) -> usize {
        self.emission.columns() + self.arc_scores.map_or(0, ArcScores::columns)
    }

    fn shown_states(&self) -> usize {
        self.shown_as.map_or(self.automaton.states(), |(_, count)| count)
    }

    /// Checks that the graph, the emission and the data fit together.
    #[inline]
    fn check(&self, data: &Sequences) -> Result<()> {
        let (states, densities) = (self.automaton.states(), self.emission.densities());
        let fits = |map: &[DensityId]| {
            map.len() == states && map.iter().all(|density| density.index() < densities)
        };
        if !self.densities.map_or(states == densities, fits) {
            return Err(Error::InvalidModel(format!(
                "its {states} states do not each have one of the {densities} densities"
            )));
        }
        if data.columns() != self.columns() {
            return Err(Error::Columns { expected: self.columns(), found: data.columns() });
        }
        let mut labels = data.labels().into_iter().flatten().flatten();
        match labels.find(|label| label.index() >= self.shown_states()) {
            Some(label) => Err(Error::InvalidData(format!(
                "a row is labelled with state {label}, but the last state is {}",
                self.shown_states() - 1
            ))),
            None => Ok(()),
        }
    }

    /// The log probability of the empty sequence. An open-ended model gives every length mass 1.
    fn log_empty(&self) -> f64 {
        self.automaton.end().map_or(0.0, |_| self.automaton.empty().ln())
    }
}
