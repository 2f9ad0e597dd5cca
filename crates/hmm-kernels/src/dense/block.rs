//! The 32×32 block: its product and its transpose.

// Indices with constant bounds are what lets a tile be unrolled into registers.
#![allow(clippy::needless_range_loop)]

use crate::simd::*;

/// The rows and columns of a block.
pub const SIDE: usize = 32;
/// The lanes of the vectors in which a line is handled.
pub(super) const LANES: usize = 16;

/// One row of a block.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Line(pub [f32; SIDE]);

impl Line {
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S, half: usize) -> f32x16<S> {
        f32x16::from_slice(simd, &self.0[half * LANES..][..LANES])
    }

    #[inline(always)]
    pub(super) fn store<S: Simd>(&mut self, half: usize, lanes: f32x16<S>) {
        lanes.store_slice(&mut self.0[half * LANES..][..LANES]);
    }
}

pub(super) type Block = [Line; SIDE];

pub(super) const ZERO: Block = [Line([0.0; SIDE]); SIDE];

/// The part of a product that is not padding.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// Rows of the result.
    pub rows: usize,
    /// Columns of the result.
    pub columns: usize,
    /// Terms of each sum.
    pub depth: usize,
}

/// C += A·B, or Aᵀ·B if `TURNED`. Meanwhile the blocks `ahead` are fetched into the cache.
#[inline(always)]
pub(super) fn multiply_add<S: Simd, const TURNED: bool>(
    simd: S,
    c: &mut Block,
    factors: [&Block; 2],
    extent: Extent,
    ahead: &Block,
) {
    if S::f32s::LEN == LANES {
        tiles::<S, TURNED, 8, 2>(simd, c, factors, extent, ahead);
    } else {
        tiles::<S, TURNED, 4, 1>(simd, c, factors, extent, ahead);
    }
}

/// The product in register tiles of `ROWS` rows and `HALVES` vectors.
#[inline(always)]
fn tiles<S: Simd, const TURNED: bool, const ROWS: usize, const HALVES: usize>(
    simd: S,
    c: &mut Block,
    [a, b]: [&Block; 2],
    extent: Extent,
    ahead: &Block,
) {
    for top in (0..SIDE / ROWS).map(|tile| tile * ROWS) {
        if top >= extent.rows {
            break;
        }
        for left in 0..2 / HALVES {
            if left * LANES >= extent.columns {
                break;
            }
            let mut sums = [[f32x16::splat(simd, 0.0); HALVES]; ROWS];
            for i in 0..ROWS {
                for j in 0..HALVES {
                    sums[i][j] = c[top + i].load(simd, left + j);
                }
            }
            for k in 0..extent.depth.min(SIDE) {
                prefetch(&ahead[k].0[top / ROWS % 2 * LANES]);
                for i in 0..ROWS {
                    let factor = if TURNED { a[k].0[top + i] } else { a[top + i].0[k] };
                    for j in 0..HALVES {
                        sums[i][j] = b[k].load(simd, left + j).mul_add(factor, sums[i][j]);
                    }
                }
            }
            for i in 0..ROWS {
                for j in 0..HALVES {
                    c[top + i].store(left + j, sums[i][j]);
                }
            }
        }
    }
}

#[inline(always)]
#[allow(unsafe_code)]
fn prefetch(_value: &f32) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has this instruction, and it changes no memory.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(_value).cast());
    }
}

/// Writes the transpose of `from`, each quarter by four perfect shuffles.
#[inline(always)]
pub(super) fn transpose<S: Simd>(simd: S, from: &Block, to: &mut Block) {
    for quarter in 0..4 {
        let (down, across) = (quarter / 2, quarter % 2);
        let mut lines = [f32x16::splat(simd, 0.0); LANES];
        for i in 0..LANES {
            lines[i] = from[down * LANES + i].load(simd, across);
        }
        let lines = shuffle(shuffle(shuffle(shuffle(lines))));
        for i in 0..LANES {
            to[across * LANES + i].store(down, lines[i]);
        }
    }
}

#[inline(always)]
fn shuffle<S: Simd>(before: [f32x16<S>; LANES]) -> [f32x16<S>; LANES] {
    let mut after = before;
    for i in 0..LANES / 2 {
        (after[2 * i], after[2 * i + 1]) = before[i].interleave(before[i + LANES / 2]);
    }
    after
}
