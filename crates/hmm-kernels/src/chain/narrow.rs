//! Scaled sweeps for a vector that fits one register.
//!
//! Such a sweep is bound by the latency of one step. So the vector never leaves its register, and
//! the diagonal is multiplied into the matrix, which can be done ahead of time.

use std::f64::consts::LN_2;

use super::scaled::{Factors, RESCALE_EVERY, rescaling};
use super::{Block, Shares};
use crate::simd::*;

/// The rows of a square matrix as wide as `V`; the rest of the array is unused.
#[inline(always)]
pub(super) fn registers<S: Simd, V: Lanes<S>>(simd: S, matrix: &[f64]) -> [V; 8] {
    let mut rows = [V::splat(simd, 0.0); 8];
    for (i, row) in rows.iter_mut().enumerate().take(V::LEN) {
        *row = V::load(simd, matrix, i * V::LEN);
    }
    rows
}

/// vector · diag(diagonal) · matrix
#[inline(always)]
fn step<S: Simd, V: Lanes<S>>(vector: V, diagonal: V, matrix: &[V; 8]) -> V {
    let mut terms = *matrix;
    for i in 0..V::LEN {
        terms[i] = terms[i] * diagonal[i] * vector[i];
    }
    let mut count = V::LEN;
    while count > 1 {
        count /= 2;
        for i in 0..count {
            terms[i] = terms[2 * i] + terms[2 * i + 1];
        }
    }
    terms[0]
}

/// Returns the least guarded entry.
#[inline(always)]
pub(super) fn forward<S: Simd, V: Lanes<S>>(
    simd: S,
    factors: Factors,
    block: &mut Block,
    carried: &mut [f64],
    totals: &mut [f64],
) -> f64 {
    let matrix = registers::<S, V>(simd, factors.matrix);
    let mut least = V::splat(simd, 1.0);
    for track in block.tracks {
        let span = track.rows.start * V::LEN..track.rows.end * V::LEN;
        let diagonals = block.diagonals[span.clone()].chunks_exact_mut(V::LEN);
        let prefixes = block.prefixes[span].chunks_exact_mut(V::LEN);
        let mut vector = V::load(simd, carried, track.slot * V::LEN);
        let (mut pending, mut exponent) = ((1.0, 0), 0);
        for (row, (stored, prefix)) in diagonals.zip(prefixes).enumerate() {
            let mut diagonal = V::from_slice(simd, stored);
            // The scale is measured some rows before it is applied, so that no step waits for it.
            if row % RESCALE_EVERY == RESCALE_EVERY / 2 - 1 {
                pending = rescaling(vector.reduce_max());
            } else if row % RESCALE_EVERY == RESCALE_EVERY - 1 {
                diagonal *= pending.0;
                exponent += pending.1;
                diagonal.store_slice(stored);
            }
            (vector * diagonal).store_slice(prefix);
            vector = step(vector, diagonal, &matrix);
            least = vector.min(least);
        }
        vector.store(carried, track.slot * V::LEN);
        totals[track.slot] += exponent as f64 * LN_2;
    }
    (least + V::load(simd, factors.exempt, 0)).reduce_min()
}

#[inline(always)]
pub(super) fn backward<S: Simd, V: Lanes<S>>(
    simd: S,
    factors: Factors,
    block: &mut Block,
    carried: &mut [f64],
    shares: &mut Shares,
) {
    let matrix = registers::<S, V>(simd, factors.transposed);
    let mut tally = [V::splat(simd, 0.0); 8];
    for track in block.tracks {
        let span = track.rows.start * V::LEN..track.rows.end * V::LEN;
        let diagonals = block.diagonals[span.clone()].chunks_exact(V::LEN);
        let prefixes = block.prefixes[span.clone()].chunks_exact(V::LEN);
        let outputs = shares.diagonals[span].chunks_exact_mut(V::LEN);
        let carried = &mut carried[track.slot * 2 * V::LEN..];
        let (mut suffix, mut beyond) = (V::load(simd, carried, 0), V::load(simd, carried, V::LEN));
        for ((diagonal, prefix), output) in diagonals.zip(prefixes).zip(outputs).rev() {
            let (diagonal, prefix) = (V::from_slice(simd, diagonal), V::from_slice(simd, prefix));
            (prefix * suffix).store_slice(output);
            for i in 0..V::LEN {
                tally[i] = beyond.mul_add(prefix[i], tally[i]);
            }
            beyond = suffix * diagonal;
            suffix = step(suffix, diagonal, &matrix);
        }
        suffix.store(carried, 0);
        beyond.store(carried, V::LEN);
    }
    if !shares.tally.is_empty() {
        for (i, &sum) in tally.iter().enumerate().take(V::LEN) {
            (V::load(simd, shares.tally, i * V::LEN) + sum).store(shares.tally, i * V::LEN);
        }
    }
}
