//! The graph of a hidden Markov model.

mod file;
mod packed;
mod paper;
mod reach;
mod topology;

use ndarray::{Array2, ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

pub(crate) use file::AutomatonFile;

use crate::{Error, Result, StateId};

/// How far above 1 probabilities may add up: files often hold only six digits.
pub const SUM_TOLERANCE: f64 = 1e-5;

/// An arc between two emitting states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition {
    /// The state that it leaves.
    pub from: StateId,
    /// The state that it enters.
    pub to: StateId,
    /// The chance of taking it.
    pub probability: f64,
}

/// States, and the chances of starting, moving and stopping.
///
/// In each state the automaton first emits, then moves or stops. Probabilities may add up to less
/// than 1: the rest is the chance that it hangs. Without `end` it is open-ended, as in statistics
/// packages: the data decides the length, and any state may be the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "file::AutomatonFile", into = "file::AutomatonFile")]
pub struct Automaton {
    start: Vec<f64>,
    /// Ordered by source, then by target.
    arcs: Vec<Transition>,
    end: Option<Vec<f64>>,
    empty: f64,
    packed: packed::Packed,
}

impl Automaton {
    /// The most states that an automaton may have.
    pub const MAX_STATES: usize = 1 << 16;

    /// An automaton from a square transition matrix. Its zeros are structural.
    pub fn new(
        start: ArrayView1<f64>,
        transitions: ArrayView2<f64>,
        end: Option<ArrayView1<f64>>,
    ) -> Result<Self> {
        let (states, (rows, columns)) = (start.len(), transitions.dim());
        if (rows, columns) != (states, states) {
            return Err(Error::InvalidModel(format!(
                "`start` has {states} states, but `transitions` is {rows} × {columns}"
            )));
        }
        let arcs = transitions.indexed_iter().map(|((from, to), &probability)| Transition {
            from: StateId::new(from),
            to: StateId::new(to),
            probability,
        });
        Self::from_arcs(start.to_vec(), arcs, end.map(|end| end.to_vec()))
    }

    /// An automaton from a list of arcs in any order. Arcs of probability 0 are dropped.
    pub fn from_arcs(
        start: Vec<f64>,
        arcs: impl IntoIterator<Item = Transition>,
        end: Option<Vec<f64>>,
    ) -> Result<Self> {
        let mut arcs: Vec<_> = arcs.into_iter().filter(|arc| arc.probability != 0.0).collect();
        arcs.sort_by_key(|arc| (arc.from, arc.to));
        Self::from_valid(start, arcs, end, 0.0).validated()
    }

    /// Sets the chance of the empty word, as in HTK's tee models.
    pub fn with_empty(self, empty: f64) -> Result<Self> {
        Self { empty, ..self }.validated()
    }

    /// Replaces the start probabilities.
    pub fn with_start(self, start: Vec<f64>) -> Result<Self> {
        Self { start, packed: Default::default(), ..self }.validated()
    }

    /// An automaton from parts that are valid already, such as re-estimated ones.
    pub(crate) fn from_valid(
        start: Vec<f64>,
        arcs: Vec<Transition>,
        end: Option<Vec<f64>>,
        empty: f64,
    ) -> Self {
        Self { start, arcs, end, empty, packed: Default::default() }
    }

    fn validated(self) -> Result<Self> {
        let invalid = |message: String| Err(Error::InvalidModel(message));
        let states = self.states();
        if !(1..=Self::MAX_STATES).contains(&states) {
            return invalid(format!(
                "it has {states} states; the range is 1 to {}",
                Self::MAX_STATES
            ));
        }
        if let Some(arc) = self.arcs.iter().find(|arc| arc.from.max(arc.to).index() >= states) {
            return invalid(format!(
                "an arc joins states {} and {}, but the last state is {}",
                arc.from,
                arc.to,
                states - 1
            ));
        }
        if let Some([arc, _]) =
            self.arcs.array_windows().find(|[a, b]| (a.from, a.to) == (b.from, b.to))
        {
            return invalid(format!(
                "the arc from state {} to state {} is given twice",
                arc.from, arc.to
            ));
        }
        if let Some(end) = self.end.as_ref().filter(|end| end.len() != states) {
            return invalid(format!("`start` has {states} states, but `end` has {}", end.len()));
        }
        if self.empty != 0.0 && self.end.is_none() {
            return invalid("`empty` needs `end`: an open-ended model has no empty word".into());
        }
        check_chances(self.start.iter().copied().chain([self.empty]), || {
            "`start` and `empty`".into()
        })?;
        for state in self.state_ids() {
            let chances = self.arcs_from(state).iter().map(|arc| arc.probability);
            let end = self.end.as_ref().map(|end| end[state.index()]);
            check_chances(chances.chain(end), || {
                format!("the transitions and end of state {state}")
            })?;
        }
        Ok(self)
    }

    /// The number of emitting states.
    #[inline]
    pub fn states(&self) -> usize {
        self.start.len()
    }

    /// Every state, in order.
    pub fn state_ids(&self) -> impl ExactSizeIterator<Item = StateId> + Clone + use<> {
        (0..self.states()).map(StateId::new)
    }

    /// The chance of starting in each state.
    #[inline]
    pub fn start(&self) -> &[f64] {
        &self.start
    }

    /// The chance of stopping after each state, or `None` for an open-ended automaton.
    #[inline]
    pub fn end(&self) -> Option<&[f64]> {
        self.end.as_deref()
    }

    /// The chance of the empty word.
    pub fn empty(&self) -> f64 {
        self.empty
    }

    /// All arcs, ordered by source and then by target.
    #[inline]
    pub fn arcs(&self) -> &[Transition] {
        &self.arcs
    }

    /// The arcs that leave one state, ordered by target.
    pub fn arcs_from(&self, state: StateId) -> &[Transition] {
        &self.arcs[self.arc_range(state)]
    }

    /// The places in [`arcs`](Self::arcs) of those that leave one state.
    pub(crate) fn arc_range(&self, state: StateId) -> std::ops::Range<usize> {
        let first = self.arcs.partition_point(|arc| arc.from < state);
        first..first + self.arcs[first..].partition_point(|arc| arc.from == state)
    }

    /// The transition matrix.
    pub fn transitions(&self) -> Array2<f64> {
        let mut matrix = Array2::zeros((self.states(), self.states()));
        for arc in &self.arcs {
            matrix[[arc.from.index(), arc.to.index()]] = arc.probability;
        }
        matrix
    }
}

/// Checks that values are probabilities of exclusive events.
pub(crate) fn check_chances(
    chances: impl Iterator<Item = f64>,
    what: impl Fn() -> String,
) -> Result<()> {
    let mut total = 0.0;
    for chance in chances {
        if !(0.0..=1.0 + SUM_TOLERANCE).contains(&chance) {
            return Err(Error::InvalidModel(format!(
                "{} hold {chance}, which is not a probability",
                what()
            )));
        }
        total += chance;
    }
    if total > 1.0 + SUM_TOLERANCE {
        return Err(Error::InvalidModel(format!(
            "{} add up to {total}, which is more than 1",
            what()
        )));
    }
    Ok(())
}
