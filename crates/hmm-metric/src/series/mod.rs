//! The sum over all words, as a linear system on pairs of states.
//!
//! Let Xᵢⱼ be the total weight of the pairs of paths that have just emitted from states i and j.
//! Then X = W ∘ (start·startᵀ + Aᵀ·X·B), and ⟨A,B⟩ = endᵀ·X·end. Without cycles the system is
//! triangular and one [`sweep`] solves it. With cycles it is block triangular, with a block for
//! each pair of strongly connected components. All terms are positive, so nothing cancels but the
//! 1 − r of a geometric series, and that is also where divergence shows.

mod direct;
mod iterate;

use hmm_kernels::wide::Wide;
use ndarray::{Array2, ArrayView2, s};

use crate::graph::{Component, Graph, Moves};
use crate::{Error, Result};
pub(crate) use direct::eliminate;

/// A geometric series whose ratio is this close to 1 cannot be told from a divergent one.
const LEAST_MARGIN: f64 = 1e-14;
/// Up to this many pairs, elimination is no slower than iterating.
const MOST_DIRECT_PAIRS: usize = 64;

/// 1 + r + r² + …
#[inline]
fn geometric(ratio: Wide) -> Result<f64> {
    let margin = 1.0 - ratio.to_f64();
    if margin > LEAST_MARGIN { Ok(margin.recip()) } else { Err(Error::Divergent) }
}

/// The relative rounding error of one step whose longest sums have `terms` terms in all.
pub(crate) fn step_rounding(terms: usize) -> f64 {
    /// Products, the exponential of an overlap, and room to spare.
    const OTHER_OPERATIONS: usize = 32;
    (OTHER_OPERATIONS + terms) as f64 * f64::EPSILON
}

/// Sets `x` to start·startᵀ, row by row.
pub(crate) fn begin(a: &Graph, b: &Graph, x: &mut Vec<Wide>) {
    x.clear();
    x.resize(a.states() * b.states(), Wide::ZERO);
    for &(i, first) in &a.starts {
        b.starts.iter().for_each(|&(j, second)| x[i * b.states() + j] = first * second);
    }
}

/// endᵀ·X·end.
pub(crate) fn finish(a: &Graph, b: &Graph, x: &[Wide]) -> Wide {
    let row = |i: usize| b.ends.iter().map(|&(j, end)| x[i * b.states() + j] * end).sum::<Wide>();
    a.ends.iter().map(|&(i, end)| row(i) * end).sum()
}

/// Sets `x` to X, row by row. `y` is room to work in.
pub(crate) fn solve(
    a: &Graph,
    b: &Graph,
    w: ArrayView2<Wide>,
    x: &mut Vec<Wide>,
    y: &mut Vec<Wide>,
) -> Result<()> {
    begin(a, b, x);
    if a.is_acyclic() && b.is_acyclic() {
        return sweep(&a.moves, &b.moves, w, x, y);
    }
    let mut moved = Array2::from_elem(w.dim(), Wide::ZERO);
    for rows in a.components() {
        for columns in b.components() {
            solve_block(rows, columns, w, x, &mut moved)?;
        }
    }
    Ok(())
}

/// The dynamic programme, for arcs that all lead forward. `x` holds what flows into each pair from
/// outside, and becomes X. Keeping Y = X·B makes the cost states × arcs, not arcs × arcs.
fn sweep(
    a: &Moves,
    b: &Moves,
    w: ArrayView2<Wide>,
    x: &mut [Wide],
    y: &mut Vec<Wide>,
) -> Result<()> {
    let (w, width) = (w.to_slice().expect("row-major"), b.stay.len());
    y.resize(x.len(), Wide::ZERO);
    for (i, &stay_a) in a.stay.iter().enumerate() {
        for (j, &stay_b) in b.stay.iter().enumerate() {
            let pair = i * width + j;
            let beside = b.onward.gather(j, |l| x[i * width + l]);
            let arriving = x[pair] + a.onward.gather(i, |k| y[k * width + j]) + stay_a * beside;
            x[pair] = if arriving.is_zero() {
                Wide::ZERO
            } else {
                (arriving * (w[pair] * geometric(w[pair] * stay_a * stay_b)?)).normalised()
            };
            y[pair] = beside + x[pair] * stay_b;
        }
    }
    Ok(())
}

/// Extends X, and `moved` = X·B, to the pairs of two components. All earlier blocks are done.
fn solve_block(
    a: &Component,
    b: &Component,
    w: ArrayView2<Wide>,
    x: &mut [Wide],
    moved: &mut Array2<Wide>,
) -> Result<()> {
    let (top, left, width) = (a.states.start, b.states.start, w.ncols());
    let block = s![a.states.clone(), b.states.clone()];
    let shape = (a.states.len(), b.states.len());
    let beside = Array2::from_shape_fn(shape, |(i, j)| {
        b.entries[j].iter().map(|&(l, chance)| x[(top + i) * width + l] * chance).sum::<Wide>()
    });
    let arriving = Array2::from_shape_fn(shape, |(i, j)| {
        let above = a.entries[i].iter().map(|&(k, chance)| moved[[k, left + j]] * chance);
        let within =
            if b.entries[j].is_empty() { Wide::ZERO } else { a.all.gather(i, |k| beside[[k, j]]) };
        (x[(top + i) * width + left + j] + above.sum() + within).normalised()
    });
    let solution = if arriving.iter().all(|value| value.is_zero()) {
        arriving
    } else if arriving.len() <= MOST_DIRECT_PAIRS {
        eliminate(&a.all, &b.all, w.slice(block), arriving)?
    } else {
        iterate::solve(a, b, w.slice(block).as_standard_layout().view(), arriving)?
    };
    for ((i, j), &value) in solution.indexed_iter() {
        x[(top + i) * width + left + j] = value;
        // Only later components of the first automaton read this.
        if a.states.end < w.nrows() {
            moved[[top + i, left + j]] = beside[[i, j]] + b.all.gather(j, |l| solution[[i, l]]);
        }
    }
    Ok(())
}
