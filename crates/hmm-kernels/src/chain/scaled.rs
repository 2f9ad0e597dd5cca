//! Chain products in plain `f64`, with one scale for the whole vector.
//!
//! Underflow costs each operation an absolute error of at most 2⁻¹⁰²². That is harmless as long as
//! every entry of every vector carried into a diagonal stays above [`FLOOR`], so the forward sweep
//! watches their minimum and gives up below it. The scale is a power of two that is folded into
//! every eighth diagonal. The backward sweep then meets the same scales, which keeps it in range
//! and makes its shares add up to 1 with no division.

use super::{Block, Entry, Shares, SumProduct, by_stride, dense, narrow, rows, stride};
use crate::math::exp_in_place;
use crate::memory::Aligned;
use crate::simd::*;

/// About 2⁻⁴⁵⁰: the product of two such numbers is still normal.
pub(super) const FLOOR: f64 = 3e-136;
/// Rows between two changes of scale.
pub(super) const RESCALE_EVERY: usize = 8;

/// The factors of a chain product with a dense matrix.
#[derive(Debug)]
pub struct Scaled {
    size: usize,
    stride: usize,
    /// The parts of [`Factors`], one after another.
    values: Aligned,
}

/// The parts of a [`Scaled`].
#[derive(Clone, Copy)]
pub(super) struct Factors<'a> {
    pub size: usize,
    pub stride: usize,
    pub last: &'a [f64],
    /// 1 where a column of M is empty, so that its exact zeros pass the guard.
    pub exempt: &'a [f64],
    /// M and its transpose, laid out by [`dense::position`].
    pub matrix: &'a [f64],
    pub transposed: &'a [f64],
}

impl Scaled {
    /// Packs the factors. Without `last`, it is all ones.
    pub fn new(first: &[f64], entries: impl Iterator<Item = Entry>, last: Option<&[f64]>) -> Self {
        let (size, stride) = (first.len(), stride(first.len()));
        let mut values = Aligned::filled(stride * (3 + 2 * stride), 0.0);
        let (vectors, matrices) = values.split_at_mut(3 * stride);
        let (matrix, transposed) = matrices.split_at_mut(stride * stride);
        vectors[2 * stride..].fill(1.0);
        for (index, &value) in first.iter().enumerate() {
            vectors[index] = value;
            vectors[stride + index] = last.map_or(1.0, |last| last[index]);
        }
        for (row, column, value) in entries.filter(|&(_, _, value)| value > 0.0) {
            matrix[dense::position(row, column, stride)] = value;
            transposed[dense::position(column, row, stride)] = value;
            vectors[2 * stride + column] = 0.0;
        }
        Self { size, stride, values }
    }

    #[inline(always)]
    fn factors(&self) -> Factors<'_> {
        let Self { size, stride, .. } = *self;
        let (last, rest) = self.values[stride..].split_at(stride);
        let (exempt, rest) = rest.split_at(stride);
        let (matrix, transposed) = rest.split_at(stride * stride);
        Factors { size, stride, last, exempt, matrix, transposed }
    }

    /// Fills the block's diagonals with `fill`, which writes unpadded rows of values up to 1 or
    /// declines by returning false. `spare` holds them when they need padding.
    pub fn load_plain(
        &self,
        block: &mut Block,
        spare: &mut [f64],
        fill: impl FnOnce(&mut [f64]) -> bool,
    ) -> bool {
        if self.size == self.stride {
            return fill(block.diagonals);
        }
        if !fill(spare) {
            return false;
        }
        // The padding receives the start of the next row, which only ever multiplies zeros.
        let (size, stride) = (self.size, self.stride);
        by_stride!(stride, simd,
            V => for (row, out) in block.diagonals.chunks_exact_mut(stride).enumerate() {
                load_up_to::<_, V<_>>(simd, &spare[row * size..]).store(out, 0);
            },
            _ => for (row, out) in spare.chunks_exact(size).zip(block.diagonals.chunks_exact_mut(stride)) {
                f64x8::splat(simd, 0.0).store(out, stride - 8);
                out[..size].copy_from_slice(row);
            }
        );
        true
    }
}

impl SumProduct for Scaled {
    #[inline]
    fn stride(&self) -> usize {
        self.stride
    }

    #[inline]
    fn width(&self) -> usize {
        self.stride
    }

    #[inline]
    fn first(&self) -> &[f64] {
        &self.values[..self.stride]
    }

    fn load(&self, logs: &[f64], block: &mut Block, totals: &mut [f64]) {
        rows::centre(
            logs,
            (self.size, self.stride, self.stride),
            block.tracks,
            block.diagonals,
            totals,
        );
        exp_in_place(block.diagonals);
    }

    fn forward(&self, block: &mut Block, carried: &mut [f64], totals: &mut [f64]) -> bool {
        let factors = self.factors();
        let mut least = by_stride!(self.stride, simd,
            V => narrow::forward::<_, V<_>>(simd, factors, block, carried, totals),
            _ => dense::forward(simd, factors, block, carried, totals)
        );
        for track in block.tracks.iter().filter(|track| track.ends) {
            let whole = factors.close(&block.prefixes[(track.rows.end - 1) * self.stride..]);
            least = if whole < least { whole } else { least };
            totals[track.slot] += whole.ln();
        }
        least >= FLOOR
    }

    fn backward(&self, block: &mut Block, carried: &mut [f64], shares: &mut Shares) {
        let (factors, stride) = (self.factors(), self.stride);
        // A track carries the product of all that follows a diagonal, then that of all that
        // follows the M after it.
        for track in block.tracks.iter().filter(|track| track.ends) {
            let scale = 1.0 / factors.close(&block.prefixes[(track.rows.end - 1) * stride..]);
            let (suffix, beyond) = carried[track.slot * 2 * stride..].split_at_mut(stride);
            for ((suffix, beyond), last) in suffix.iter_mut().zip(beyond).zip(factors.last) {
                (*suffix, *beyond) = (last * scale, 0.0);
            }
        }
        by_stride!(stride, simd,
            V => narrow::backward::<_, V<_>>(simd, factors, block, carried, shares),
            _ => dense::backward(simd, factors, block, carried, shares)
        );
    }

    #[inline]
    fn log(&self, prefix: &[f64], index: usize) -> f64 {
        prefix[index].ln()
    }

    #[inline]
    fn relative(&self, prefix: &[f64], out: &mut [f64]) {
        out.copy_from_slice(&prefix[..self.size]);
    }

    #[inline]
    fn tally_len(&self) -> usize {
        self.stride * self.stride
    }

    #[inline]
    fn share(&self, tally: &[f64], _index: usize, (row, column, value): Entry) -> f64 {
        tally[row * self.stride + column] * value
    }
}

impl Factors<'_> {
    /// The whole product, from its last prefix.
    #[inline]
    fn close(&self, prefix: &[f64]) -> f64 {
        self.last.iter().zip(prefix).map(|(last, value)| last * value).sum()
    }
}

/// The power of two that brings a value to [1, 2), and the exponent that it takes out.
#[inline(always)]
pub(super) fn rescaling(largest: f64) -> (f64, i64) {
    let biased = (largest.to_bits() >> 52).min(2045);
    (f64::from_bits((2046 - biased) << 52), biased as i64 - 1023)
}
