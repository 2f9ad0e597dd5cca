//! A few variables over a run of frames, held one variable a row, so that arithmetic fills its
//! vectors however few the variables are.

use std::ops::Range;

use crate::memory::Scratch;
use crate::transpose::transpose;
use crate::{simd::*, vectorised};

/// A linear combination keeps this many frames in registers.
const STRIP: usize = 32;
/// The side of a tile of sums of products.
const TILE: usize = 3;

/// Rows of equal length. They hold arbitrary values until they are written.
#[derive(Debug)]
pub struct Series {
    values: Scratch,
    len: usize,
    stride: usize,
}

impl Series {
    /// A length at which tens of rows stay in the first cache, and spread over its sets.
    pub const RUN: usize = 7 * STRIP;

    /// Room for `rows` variables over `len` frames.
    #[inline]
    pub fn new(rows: usize, len: usize) -> Self {
        let stride = len.next_multiple_of(STRIP);
        Self { values: Scratch::new(rows * stride), len, stride }
    }

    /// One variable.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.stride..][..self.len]
    }

    /// One variable, to be changed.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.stride..][..self.len]
    }

    /// Gives a row one value throughout.
    #[inline]
    pub fn fill(&mut self, row: usize, value: f64) {
        self.values[row * self.stride..][..self.stride].fill(value);
        self.pad(row);
    }

    /// Zeros after each row let sums run over whole vectors.
    #[inline]
    fn pad(&mut self, row: usize) {
        self.values[row * self.stride..][self.len..self.stride].fill(0.0);
    }

    /// Fills some rows with the columns of a row-major block that has as many.
    pub fn load(&mut self, rows: Range<usize>, block: &[f64]) {
        let to = &mut self.values[rows.start * self.stride..rows.end * self.stride];
        transpose(block, rows.len(), (self.len, rows.len()), to, self.stride);
        rows.for_each(|row| self.pad(row));
    }

    /// The reverse of [`load`](Self::load).
    pub fn store(&self, rows: Range<usize>, block: &mut [f64]) {
        let from = &self.values[rows.start * self.stride..rows.end * self.stride];
        transpose(from, self.stride, (rows.len(), self.len), block, rows.len());
    }

    /// Sets a row to Σ factor·row over the terms, among which it may be.
    pub fn combine(&mut self, target: usize, terms: &[(usize, f64)]) {
        let (values, stride) = (&mut *self.values, self.stride);
        vectorised!(simd => for at in (0..stride).step_by(STRIP) {
            let strip = combination(simd, &values[at..], stride, terms);
            for (k, lanes) in strip.into_iter().enumerate() {
                lanes.store(values, target * stride + at + 8 * k);
            }
        });
    }

    /// Subtracts from a row the square of Σ factor·row over the terms.
    pub fn subtract_square(&mut self, target: usize, terms: &[(usize, f64)]) {
        let (values, stride) = (&mut *self.values, self.stride);
        vectorised!(simd => for at in (0..stride).step_by(STRIP) {
            let strip = combination(simd, &values[at..], stride, terms);
            for (k, lanes) in strip.into_iter().enumerate() {
                let at = target * stride + at + 8 * k;
                (f64x8::load(simd, values, at) - lanes * lanes).store(values, at);
            }
        });
    }

    /// Σ first·second over the frames.
    pub fn dot(&self, first: usize, second: usize) -> f64 {
        let [a, b] = [first, second].map(|row| &self.values[row * self.stride..][..self.stride]);
        vectorised!(simd => {
            let mut totals = [f64x8::splat(simd, 0.0); STRIP / 8];
            for (a, b) in a.as_chunks::<STRIP>().0.iter().zip(b.as_chunks::<STRIP>().0) {
                for (k, total) in totals.iter_mut().enumerate() {
                    *total = f64x8::load(simd, a, 8 * k).mul_add(f64x8::load(simd, b, 8 * k), *total);
                }
            }
            ((totals[0] + totals[1]) + (totals[2] + totals[3])).reduce_sum()
        })
    }

    /// Adds Σ weight·rowsᵢ·rowsⱼ to entry (i, j) of a square matrix, for every j ≤ i.
    pub fn add_products(&self, rows: &[usize], weights: usize, sums: &mut [f64]) {
        let (values, stride, len) = (&*self.values, self.stride, self.len.div_ceil(8));
        let weights = &values[weights * stride..].as_chunks::<8>().0[..len];
        vectorised!(simd => for top in (0..rows.len()).step_by(TILE) {
            for left in (0..=top).step_by(TILE) {
                let tile = products(simd, (values, stride), weights, [&rows[top..], &rows[left..]]);
                for (i, totals) in (top..top + TILE).zip(tile) {
                    for (j, total) in (left..left + TILE).zip(totals) {
                        if j <= i && i < rows.len() {
                            sums[i * rows.len() + j] += total.reduce_sum();
                        }
                    }
                }
            }
        });
    }
}

#[inline(always)]
fn combination<S: Simd>(
    simd: S,
    values: &[f64],
    stride: usize,
    terms: &[(usize, f64)],
) -> [f64x8<S>; STRIP / 8] {
    let mut strip = [f64x8::splat(simd, 0.0); STRIP / 8];
    for &(row, factor) in terms {
        let source = &values[row * stride..][..STRIP];
        for (k, lanes) in strip.iter_mut().enumerate() {
            *lanes = f64x8::load(simd, source, 8 * k).mul_add(factor, *lanes);
        }
    }
    strip
}

/// The sums for the first rows of two lists. A short list repeats its last row.
#[inline(always)]
fn products<S: Simd>(
    simd: S,
    (values, stride): (&[f64], usize),
    weights: &[[f64; 8]],
    [first, second]: [&[usize]; 2],
) -> [[f64x8<S>; TILE]; TILE] {
    let line = |rows: &[usize], k: usize| {
        &values[rows[k.min(rows.len() - 1)] * stride..].as_chunks::<8>().0[..weights.len()]
    };
    let (a0, a1, a2) = (line(first, 0), line(first, 1), line(first, 2));
    let (b0, b1, b2) = (line(second, 0), line(second, 1), line(second, 2));
    let mut tile = [[f64x8::splat(simd, 0.0); TILE]; TILE];
    for at in 0..weights.len() {
        for (totals, a) in tile.iter_mut().zip([&a0[at], &a1[at], &a2[at]]) {
            let weighted = f64x8::load(simd, &weights[at], 0) * f64x8::load(simd, a, 0);
            for (total, b) in totals.iter_mut().zip([&b0[at], &b1[at], &b2[at]]) {
                *total = weighted.mul_add(f64x8::load(simd, b, 0), *total);
            }
        }
    }
    tile
}
