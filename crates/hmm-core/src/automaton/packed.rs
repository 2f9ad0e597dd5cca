//! An automaton's probabilities as the kernels read them, packed on first use.

use std::sync::OnceLock;

use hmm_kernels::chain::{Entry, Extended, MaxPlus, Scaled};

use super::{Automaton, Transition};

/// A graph is dense when it has at least one in this many of all possible arcs. An arc costs the
/// sparse arithmetic about that many times more.
const DENSE_SHARE: usize = 12;

#[derive(Debug, Default)]
pub(super) struct Packed {
    scaled: OnceLock<Option<Scaled>>,
    extended: OnceLock<Box<Extended>>,
    /// For constant arcs, and for arcs that are scored frame by frame.
    best_path: [OnceLock<Box<BestPath>>; 2],
}

/// What the Viterbi algorithm needs, all in logarithms.
#[derive(Debug)]
pub(crate) struct BestPath {
    pub start: Vec<f64>,
    pub transitions: MaxPlus,
    pub end: Vec<f64>,
}

impl Clone for Packed {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for Packed {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Transition {
    pub(crate) fn entry(&self) -> Entry {
        (self.from.index(), self.to.index(), self.probability)
    }
}

impl Automaton {
    fn entries(&self) -> impl Iterator<Item = Entry> + Clone {
        self.arcs.iter().map(Transition::entry)
    }

    /// The fast arithmetic, for a graph on which it is likely to stay exact. On one that only
    /// moves forward it never is for long, since the states left behind fade without limit.
    #[inline]
    pub(crate) fn scaled(&self) -> Option<&Scaled> {
        let pack = || {
            let dense = self.arcs.len() * DENSE_SHARE >= self.states() * self.states();
            let returns = self.states() == 1 || self.arcs.iter().any(|arc| arc.to < arc.from);
            (dense && returns).then(|| Scaled::new(&self.start, self.entries(), self.end()))
        };
        self.packed.scaled.get_or_init(pack).as_ref()
    }

    pub(crate) fn extended(&self) -> &Extended {
        self.packed
            .extended
            .get_or_init(|| Box::new(Extended::new(&self.start, self.entries(), self.end())))
    }

    #[inline]
    pub(crate) fn best_path(&self, arcs_vary: bool) -> &BestPath {
        self.packed.best_path[usize::from(arcs_vary)].get_or_init(|| {
            let transitions = MaxPlus::new(self.states(), self.entries(), arcs_vary);
            let mut start: Vec<_> = self.start.iter().map(|p| p.ln()).collect();
            start.resize(transitions.stride(), f64::NEG_INFINITY);
            let end = (0..self.states())
                .map(|state| self.end().map_or(0.0, |end| end[state].ln()))
                .collect();
            Box::new(BestPath { start, transitions, end })
        })
    }
}
