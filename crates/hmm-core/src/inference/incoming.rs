//! Walking a sequence from its end to its start.

use ndarray::Array2;

use crate::{Result, Sequences, Trellis};

/// A state that leads on: its number, its arc's number and the arc's constant log probability.
type Source = (usize, usize, f64);

/// The ways into each state of a graph, and into its end.
pub(super) struct Incoming {
    sources: Vec<Vec<Source>>,
    ends: Vec<Source>,
    /// The arcs that leave each row, if they vary.
    pub varying: Option<Array2<f64>>,
}

impl Incoming {
    pub fn new(trellis: &Trellis, data: &Sequences) -> Result<Self> {
        let graph = trellis.automaton();
        let mut sources = vec![Vec::new(); graph.states()];
        for (index, arc) in graph.arcs().iter().enumerate() {
            sources[arc.to.index()].push((arc.from.index(), index, arc.probability.ln()));
        }
        let end = |state: usize| (state, 0, graph.end().map_or(0.0, |end| end[state].ln()));
        let ends = (0..graph.states()).map(end).collect();
        Ok(Self { sources, ends, varying: trellis.log_arc_scores(data)? })
    }

    /// The states of a row that lead to `next`, or to the end, in ascending order. Each has its
    /// entry of `logs` (rows × states) plus the log probability of that move.
    pub fn ways<'a>(
        &'a self,
        logs: &'a Array2<f64>,
        row: usize,
        next: Option<usize>,
    ) -> impl Iterator<Item = (usize, f64)> + Clone + 'a {
        let varying = next.and(self.varying.as_ref());
        next.map_or(&self.ends, |next| &self.sources[next]).iter().map(move |&(state, arc, log)| {
            (state, logs[[row, state]] + varying.map_or(log, |varying| varying[[row, arc]]))
        })
    }
}
