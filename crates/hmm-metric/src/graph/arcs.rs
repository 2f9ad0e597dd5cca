//! A transition matrix, and the step X ↦ Aᵀ·X·B that two of them take together.
//!
//! A sparse matrix is applied arc by arc in extended range. A dense one goes through a matrix
//! product on columns scaled to `f64`, and any entry that comes out too small to trust is redone
//! arc by arc, so both ways are exact to rounding.

use hmm_kernels::wide::Wide;
use ndarray::{Array2, ArrayView2};

/// Below this many states a matrix product costs more to set up than it saves.
const FEWEST_DENSE_STATES: usize = 12;
/// A matrix product beats the arcs when at least one entry in this many is an arc.
const SPARSEST_DENSE: usize = 24;
/// Scaled values below this are dropped, which keeps slow subnormal numbers out of the product.
const NEGLIGIBLE: f64 = 1e-150;
/// A scaled sum above this has lost nothing to the values dropped.
const TRUSTED: f64 = 1e-125;

/// An arc between states that are numbered by position.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arc {
    pub from: usize,
    pub to: usize,
    pub chance: f64,
}

/// Arcs, grouped by the state that they enter.
#[derive(Debug)]
pub(crate) struct Arcs {
    bounds: Vec<usize>,
    sources: Vec<(usize, Wide)>,
    dense: Option<Array2<f64>>,
}

impl Arcs {
    pub fn new(states: usize, arcs: impl IntoIterator<Item = Arc>) -> Self {
        let mut arcs: Vec<_> = arcs.into_iter().collect();
        arcs.sort_unstable_by_key(|arc| (arc.to, arc.from));
        let is_dense = states >= FEWEST_DENSE_STATES
            && arcs.len() > 2 * states
            && arcs.len() * SPARSEST_DENSE >= states * states;
        let dense = is_dense.then(|| matrix_of(states, &arcs));
        Self {
            bounds: (0..=states).map(|to| arcs.partition_point(|arc| arc.to < to)).collect(),
            sources: arcs.iter().map(|arc| (arc.from, Wide::new(arc.chance))).collect(),
            dense,
        }
    }

    pub fn states(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The source and the chance of each arc that enters a state.
    #[inline]
    pub fn entering(&self, state: usize) -> &[(usize, Wide)] {
        &self.sources[self.bounds[state]..self.bounds[state + 1]]
    }

    /// Σ value(from) · chance, over the arcs that enter a state.
    #[inline]
    pub fn gather(&self, state: usize, value: impl Fn(usize) -> Wide) -> Wide {
        self.entering(state).iter().map(|&(from, chance)| value(from) * chance).sum()
    }

    /// The most arcs that enter one state: the longest sum in a step.
    pub fn fan_in(&self) -> usize {
        (0..self.states()).map(|state| self.entering(state).len()).max().unwrap_or(0)
    }

    /// Xᵀ·A: each column of X takes one step, and becomes a row.
    fn advance(&self, x: ArrayView2<Wide>) -> Array2<Wide> {
        let exact = |column, to| self.gather(to, |from| x[[from, column]]).normalised();
        let shape = (x.ncols(), self.states());
        let Some(dense) = &self.dense else {
            return Array2::from_shape_fn(shape, |(column, to)| exact(column, to));
        };
        let scales: Vec<_> =
            x.columns().into_iter().map(|column| Wide::scale_of(column.iter().copied())).collect();
        let scaled = Array2::from_shape_fn(x.dim(), |(from, column)| {
            let value = x[[from, column]].over(scales[column]);
            if value.abs() < NEGLIGIBLE { 0.0 } else { value }
        });
        let sums = scaled.t().dot(dense);
        let empty: Vec<_> =
            x.columns().into_iter().map(|c| c.iter().all(|v| v.is_zero())).collect();
        Array2::from_shape_fn(shape, |(column, to)| match sums[[column, to]] {
            sum if sum.abs() > TRUSTED || empty[column] => (scales[column] * sum).normalised(),
            _ => exact(column, to),
        })
    }
}

pub(super) fn matrix_of(states: usize, arcs: &[Arc]) -> Array2<f64> {
    let mut matrix = Array2::zeros((states, states));
    arcs.iter().for_each(|arc| matrix[[arc.from, arc.to]] = arc.chance);
    matrix
}

/// Aᵀ·X·B: where the weight X on pairs of states goes when both automata move.
pub(crate) fn step(a: &Arcs, b: &Arcs, x: ArrayView2<Wide>) -> Array2<Wide> {
    b.advance(a.advance(x).view())
}
