//! Scaled sweeps for a vector of several registers.
//!
//! One vector times a large matrix is bound by reading the matrix. So tracks advance in lockstep,
//! which makes each step a matrix product.

use std::f64::consts::LN_2;

use super::scaled::{Factors, RESCALE_EVERY, rescaling};
use super::{Block, LOCKSTEP, Shares, Track};
use crate::simd::*;

/// The matrix is stored in panels of this many columns, each of which is read straight through.
const PANEL: usize = 32;
/// Rows of a block that one pass of the tally covers, so that they stay in cache.
const TALLY_ROWS: usize = 96;

/// Where an entry of a `stride` × `stride` matrix is stored.
#[inline]
pub(super) fn position(row: usize, column: usize, stride: usize) -> usize {
    let panel = column - column % PANEL;
    panel * stride + row * (stride - panel).min(PANEL) + column % PANEL
}

/// Runs `$step` for each row of each track, with `$group` as the tracks that take it together and
/// `$count` as the number of rows that they have passed.
macro_rules! in_lockstep {
    ($tracks:expr, |$group:ident, $count:ident| $step:expr) => {
        for tracks in $tracks.chunks(LOCKSTEP) {
            let mut common = 0;
            if let Ok($group) = <&[Track; LOCKSTEP]>::try_from(tracks) {
                common = tracks.iter().map(|track| track.rows.len()).min().unwrap_or(0);
                for $count in 0..common {
                    $step;
                }
            }
            for track in tracks {
                let $group = std::array::from_ref(track);
                for $count in common..track.rows.len() {
                    $step;
                }
            }
        }
    };
}

/// Returns the least guarded entry.
#[inline(always)]
pub(super) fn forward<S: Simd>(
    simd: S,
    factors: Factors,
    block: &mut Block,
    carried: &mut [f64],
    totals: &mut [f64],
) -> f64 {
    let stride = factors.stride;
    let mut least = f64x8::splat(simd, 1.0);
    in_lockstep!(block.tracks, |group, count| {
        for track in group {
            let at = (track.rows.start + count) * stride;
            let vector = &carried[track.slot * stride..][..stride];
            let diagonal = &mut block.diagonals[at..][..stride];
            if count % RESCALE_EVERY == RESCALE_EVERY - 1 {
                totals[track.slot] += rescale(simd, vector, diagonal) as f64 * LN_2;
            }
            let (vector, diagonal) = (vector.as_chunks::<8>().0, diagonal.as_chunks::<8>().0);
            let prefix = block.prefixes[at..][..stride].as_chunks_mut::<8>().0;
            for ((vector, diagonal), prefix) in vector.iter().zip(diagonal).zip(prefix) {
                (f64x8::load(simd, vector, 0) * f64x8::load(simd, diagonal, 0)).store(prefix, 0);
            }
        }
        let sources = group.each_ref().map(|track| (track.rows.start + count) * stride);
        let targets = group.each_ref().map(|track| track.slot * stride);
        multiply(simd, (block.prefixes, sources), factors, factors.matrix, (carried, targets));
        for target in targets {
            let vector = carried[target..][..stride].as_chunks::<8>().0;
            for (vector, exempt) in vector.iter().zip(factors.exempt.as_chunks::<8>().0) {
                least = (f64x8::load(simd, vector, 0) + f64x8::load(simd, exempt, 0)).min(least);
            }
        }
    });
    least.reduce_min()
}

/// Scales a diagonal so that it undoes the vector's drift, and returns the exponent taken out.
#[inline(always)]
fn rescale<S: Simd>(simd: S, vector: &[f64], diagonal: &mut [f64]) -> i64 {
    let mut largest = f64x8::splat(simd, 0.0);
    for values in vector.as_chunks::<8>().0 {
        largest = largest.max(f64x8::load(simd, values, 0));
    }
    let (scale, exponent) = rescaling(largest.reduce_max());
    for values in diagonal.as_chunks_mut::<8>().0 {
        (f64x8::load(simd, values, 0) * scale).store(values, 0);
    }
    exponent
}

/// Each diagonal is replaced by the product of all that follows the M after it, for the tally.
#[inline(always)]
pub(super) fn backward<S: Simd>(
    simd: S,
    factors: Factors,
    block: &mut Block,
    carried: &mut [f64],
    shares: &mut Shares,
) {
    let stride = factors.stride;
    let (suffixes, beyonds) =
        (|track: &Track| track.slot * 2 * stride, |track: &Track| (track.slot * 2 + 1) * stride);
    let mut sources = crate::memory::Scratch::new(LOCKSTEP * stride);
    in_lockstep!(block.tracks, |group, count| {
        for (track, source) in group.iter().zip(sources.chunks_exact_mut(stride)) {
            let row = (track.rows.end - 1 - count) * stride;
            for at in (0..stride).step_by(8) {
                let suffix = f64x8::load(simd, carried, suffixes(track) + at);
                let beyond = f64x8::load(simd, block.diagonals, row + at) * suffix;
                (f64x8::load(simd, block.prefixes, row + at) * suffix)
                    .store(shares.diagonals, row + at);
                f64x8::load(simd, carried, beyonds(track) + at).store(block.diagonals, row + at);
                beyond.store(carried, beyonds(track) + at);
                beyond.store(source, at);
            }
        }
        let rows = std::array::from_fn(|i| i * stride);
        multiply(
            simd,
            (&sources, rows),
            factors,
            factors.transposed,
            (carried, group.each_ref().map(suffixes)),
        );
    });
    if !shares.tally.is_empty() {
        let chunk = TALLY_ROWS * stride;
        for (prefixes, beyonds) in block.prefixes.chunks(chunk).zip(block.diagonals.chunks(chunk)) {
            add_outer_products(simd, prefixes, beyonds, factors, shares.tally);
        }
    }
}

/// Evaluates `$body` for each tile across a panel of `$columns`, with `$at` as the tile's first
/// column and the constant `$width` as its width in registers.
macro_rules! across_panel {
    ($simd:ty, $rows:expr, $columns:expr, |$at:ident, $width:ident| $body:expr) => {
        match $columns / 8 {
            // Only AVX-512 has the registers for several rows of a whole panel.
            registers if $rows > 1 && <$simd>::f64s::LEN < 8 => {
                for $at in (0..registers).map(|register| register * 8) {
                    const $width: usize = 1;
                    $body
                }
            }
            1 => across_panel!($at, $width = 1, $body),
            2 => across_panel!($at, $width = 2, $body),
            3 => across_panel!($at, $width = 3, $body),
            _ => across_panel!($at, $width = 4, $body),
        }
    };
    ($at:ident, $width:ident = $registers:literal, $body:expr) => {{
        const $width: usize = $registers;
        let $at = 0;
        $body
    }};
}

/// Writes the product of each source vector and the matrix at its target.
#[inline(always)]
fn multiply<S: Simd, const R: usize>(
    simd: S,
    (from, sources): (&[f64], [usize; R]),
    Factors { size, stride, .. }: Factors,
    matrix: &[f64],
    (to, targets): (&mut [f64], [usize; R]),
) {
    // Plain loops and borrowed iterators keep the tile in registers; `map` and `into_iter` do not.
    let mut vectors = [&from[..size]; R];
    for r in 0..R {
        vectors[r] = &from[sources[r]..][..size];
    }
    for first in (0..stride).step_by(PANEL) {
        let columns = (stride - first).min(PANEL);
        let panel = &matrix[first * stride..][..columns * size];
        across_panel!(S, R, columns, |at, WIDTH| {
            let mut sums = [[f64x8::splat(simd, 0.0); WIDTH]; R];
            for (k, row) in (0..size).zip(panel.chunks_exact(columns)) {
                let mut factors = [0.0; R];
                for r in 0..R {
                    factors[r] = vectors[r][k];
                }
                add_products(&mut sums, factors, &row[at..]);
            }
            for r in 0..R {
                let out = &mut to[targets[r] + first + at..][..8 * WIDTH];
                for (c, sum) in sums[r].iter().enumerate() {
                    sum.store(out, 8 * c);
                }
            }
        });
    }
}

/// tally += leftᵀ · right
#[inline(always)]
fn add_outer_products<S: Simd>(
    simd: S,
    left: &[f64],
    right: &[f64],
    Factors { size, stride, .. }: Factors,
    tally: &mut [f64],
) {
    const R: usize = 4;
    for first in (0..stride).step_by(PANEL) {
        for row in (0..size).step_by(R) {
            across_panel!(S, R, (stride - first).min(PANEL), |at, WIDTH| {
                let mut sums = [[f64x8::splat(simd, 0.0); WIDTH]; R];
                for (left, right) in left.chunks_exact(stride).zip(right.chunks_exact(stride)) {
                    let factors = *left[row..].first_chunk::<R>().expect("rows are padded");
                    add_products(&mut sums, factors, &right[first + at..]);
                }
                for (r, sums) in sums.iter().enumerate() {
                    let out = &mut tally[(row + r) * stride + first + at..][..8 * WIDTH];
                    for (c, &sum) in sums.iter().enumerate() {
                        (f64x8::load(simd, out, 8 * c) + sum).store(out, 8 * c);
                    }
                }
            });
        }
    }
}

/// sums[r] += factors[r] · row
#[inline(always)]
fn add_products<S: Simd, const R: usize, const WIDTH: usize>(
    sums: &mut [[f64x8<S>; WIDTH]; R],
    factors: [f64; R],
    row: &[f64],
) {
    let row = &row[..8 * WIDTH];
    for c in 0..WIDTH {
        let values = f64x8::load(sums[0][0].token(), row, 8 * c);
        for (sums, &factor) in sums.iter_mut().zip(&factors) {
            sums[c] = values.mul_add(factor, sums[c]);
        }
    }
}
