//! Small blocks of pairs, by elimination.

use hmm_kernels::wide::Wide;
use ndarray::{Array2, ArrayView2};

use super::geometric;
use crate::Result;
use crate::graph::Arcs;

/// Solves X = W ∘ (arriving + Aᵀ·X·B) by removing one pair of states at a time and rerouting the
/// paths through it. The series converges exactly when no pair returns to itself with weight 1.
pub(crate) fn eliminate(
    a: &Arcs,
    b: &Arcs,
    w: ArrayView2<Wide>,
    mut arriving: Array2<Wide>,
) -> Result<Array2<Wide>> {
    let (pairs, width) = (w.len(), w.ncols());
    // Each row gives a pair as a sum over all pairs, and then a constant.
    let mut system = vec![Wide::ZERO; pairs * (pairs + 1)];
    for (row, ((i, j), &overlap)) in system.chunks_mut(pairs + 1).zip(w.indexed_iter()) {
        for &(k, first) in a.entering(i) {
            b.entering(j)
                .iter()
                .for_each(|&(l, second)| row[k * width + l] = first * second * overlap);
        }
        row[pairs] = arriving[[i, j]] * overlap;
    }
    for pair in 0..pairs {
        let (done, later) = system.split_at_mut((pair + 1) * (pairs + 1));
        let row = &mut done[pair * (pairs + 1)..];
        let returns = geometric(row[pair])?;
        row[pair + 1..].iter_mut().for_each(|weight| *weight = (*weight * returns).normalised());
        for other in later.chunks_mut(pairs + 1).filter(|other| !other[pair].is_zero()) {
            let through = other[pair].normalised();
            for (weight, &onward) in other[pair + 1..].iter_mut().zip(&row[pair + 1..]) {
                *weight = *weight + through * onward;
            }
        }
    }
    let x = arriving.as_slice_mut().expect("row-major");
    for (pair, row) in system.chunks(pairs + 1).enumerate().rev() {
        let later = (pair + 1..pairs).map(|other| row[other] * x[other]);
        x[pair] = (row[pairs] + later.sum()).normalised();
    }
    Ok(arriving)
}
