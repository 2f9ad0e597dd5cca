//! Chain products in which every entry has its own exponent.
//!
//! A number is a mantissa times 2 to a whole exponent, both held as `f64`, so nothing underflows.
//! A sum only shifts bits, where logarithms would need an exponential for each term. A vector is
//! stored as its mantissas, then its exponents.

mod matrix;
mod number;

use std::f64::consts::LN_2;
use std::sync::OnceLock;

use super::bundles::{Bundles, MARGIN};
use super::{Block, Entry, Shares, SumProduct, Track, by_stride, rows, stride};
use crate::memory::{Aligned, Scratch};
use crate::simd::*;
use matrix::Matrix;
use number::{Number, ZERO, encode, from_logs, relative_products};

/// The factors of a chain product with any matrix.
#[derive(Debug)]
pub struct Extended {
    size: usize,
    stride: usize,
    first: Aligned,
    last: Aligned,
    matrix: Matrix,
    entries: Vec<Entry>,
    transposed: OnceLock<Matrix>,
}

impl Extended {
    /// Packs the factors. The entries are ordered by row, then by column. Without `last`, it is
    /// all ones.
    pub fn new(first: &[f64], entries: impl Iterator<Item = Entry>, last: Option<&[f64]>) -> Self {
        let (size, stride) = (first.len(), stride(first.len()));
        let entries: Vec<_> = entries.collect();
        Self {
            size,
            stride,
            first: encode(stride, first.iter().copied().enumerate()),
            last: encode(stride, (0..size).map(|at| (at, last.map_or(1.0, |last| last[at])))),
            matrix: Matrix::new(size, entries.iter().copied()),
            entries,
            transposed: OnceLock::new(),
        }
    }

    fn transposed(&self) -> &Matrix {
        let entries = self.entries.iter().map(|&(row, column, value)| (column, row, value));
        self.transposed.get_or_init(|| Matrix::new(self.size, entries))
    }

    #[inline(always)]
    fn sweep_forward<S: Simd, V: Lanes<S>>(
        &self,
        (simd, stride): (S, usize),
        block: &mut Block,
        carried: &mut [f64],
        totals: &mut [f64],
    ) {
        let (width, mut room) = (2 * stride, self.matrix.room(block.varying));
        let room = &mut room.parts(stride);
        for track in block.tracks {
            let vector = &mut carried[track.slot * width..][..width];
            for row in track.rows.clone() {
                let diagonal = &block.diagonals[row * width..][..width];
                let prefix = &mut block.prefixes[row * width..][..width];
                for at in (0..stride).step_by(8) {
                    let product = Number::<V>::product(simd, vector, diagonal, at);
                    product.store(prefix, at);
                    product.store(room[0], MARGIN + at);
                }
                self.matrix.multiply::<S, V, true>(
                    simd,
                    room,
                    (block.varying, row),
                    &mut [],
                    vector,
                );
            }
            if track.ends {
                let prefix = &block.prefixes[(track.rows.end - 1) * width..][..width];
                let (sum, exponent) =
                    relative_products::<S, V>(simd, prefix, &self.last, &mut vector[..stride]);
                totals[track.slot] += sum.ln() + exponent * LN_2;
            }
        }
    }

    /// A track carries the product of all that follows the M after its last row.
    #[inline(always)]
    fn sweep_backward<S: Simd, V: Lanes<S>>(
        &self,
        (simd, stride): (S, usize),
        block: &Block,
        carried: &mut [f64],
        shares: &mut Shares,
    ) {
        let (width, matrix) = (2 * stride, self.transposed());

        let tallies = !shares.tally.is_empty() || !shares.varying.is_empty();
        let mut room = matrix.room(block.varying);
        let (mut suffix, mut terms) =
            (Scratch::new(width), Scratch::new(if tallies { self.tally_len() } else { 0 }));
        let (room, suffix, terms) = (&mut room.parts(stride), &mut suffix[..width], &mut *terms);
        for Track { slot, rows, ends } in block.tracks {
            let carried = &mut carried[slot * width..][..width];
            for at in (0..if *ends { 0 } else { stride }).step_by(8) {
                Number::<V>::load(simd, carried, at).store(room[0], MARGIN + at);
            }
            for row in rows.clone().rev() {
                if *ends && row + 1 == rows.end {
                    suffix.copy_from_slice(&self.last);
                    terms.fill(0.0);
                } else {
                    matrix.multiply::<S, V, false>(simd, room, (block.varying, row), terms, suffix);
                }
                let diagonal = &block.diagonals[row * width..][..width];
                for at in (0..stride).step_by(8) {
                    Number::<V>::product(simd, suffix, diagonal, at)
                        .normalised()
                        .store(room[0], MARGIN + at);
                }
                let out = &mut shares.diagonals[row * stride..][..stride];
                let (sum, _) = relative_products::<S, V>(
                    simd,
                    &block.prefixes[row * width..][..width],
                    suffix,
                    out,
                );
                let scale = if sum > 0.0 { 1.0 / sum } else { 0.0 };
                for share in out.chunks_exact_mut(V::LEN) {
                    (V::load(simd, share, 0) * scale).store(share, 0);
                }
                if tallies {
                    share_out::<S, V>(simd, &matrix.bundles, row, suffix, terms, shares);
                }
            }
            for at in (0..stride).step_by(8) {
                Number::<V>::load(simd, room[0], MARGIN + at).store(carried, at);
            }
        }
    }
}

/// Divides the share of each entry of a diagonal among the terms of its suffix.
#[inline(always)]
fn share_out<S: Simd, V: Lanes<S>>(
    simd: S,
    bundles: &Bundles,
    row: usize,
    suffix: &[f64],
    terms: &mut [f64],
    shares: &mut Shares,
) {
    let diagonal = &shares.diagonals[row * suffix.len() / 2..];
    for (index, group) in bundles.groups.iter().enumerate() {
        let sum = V::load(simd, suffix, 8 * index).max(f64::MIN_POSITIVE);
        let scale = V::load(simd, diagonal, 8 * index) / sum;

        for at in (group.first..group.first + group.height()).map(|bundle| 8 * bundle) {
            let share = V::load(simd, terms, at) * scale;
            share.store(terms, at);
            if !shares.tally.is_empty() {
                (V::load(simd, shares.tally, at) + share).store(shares.tally, at);
            }
        }
    }
    if !shares.varying.is_empty() {
        let out = &mut shares.varying[row * bundles.places.len()..];
        out.iter_mut()
            .zip(&bundles.places)
            .for_each(|(share, &place)| *share = terms[place as usize]);
    }
}

#[inline(always)]
fn with_width<S: Simd, V: Lanes<S>>(simd: S) -> (S, usize) {
    (simd, V::LEN)
}

/// Evaluates `$body` with `$lanes` as the instruction set and the stride, and `$V` as the narrowest
/// register that will do. A stride of one register is passed as a constant, which takes most loops
/// and bounds out of a step.
macro_rules! with_lanes {
    ($own:expr, $lanes:ident, $V:ident => $body:expr) => {
        by_stride!($own.stride, simd,
            $V => { let $lanes = with_width::<_, $V<_>>(simd); $body },
            _ => { type $V<S> = f64x8<S>; let $lanes = (simd, $own.stride); $body }
        )
    };
}

impl SumProduct for Extended {
    #[inline]
    fn stride(&self) -> usize {
        self.stride
    }

    #[inline]
    fn width(&self) -> usize {
        2 * self.stride
    }

    #[inline]
    fn first(&self) -> &[f64] {
        &self.first
    }

    fn load(&self, logs: &[f64], block: &mut Block, totals: &mut [f64]) {
        rows::centre(
            logs,
            (self.size, self.stride, self.width()),
            block.tracks,
            block.diagonals,
            totals,
        );
        with_lanes!(self, lanes, V => for diagonal in block.diagonals.chunks_exact_mut(2 * lanes.1) {
            from_logs::<_, V<_>>(lanes.0, diagonal);
        });
    }

    fn forward(&self, block: &mut Block, carried: &mut [f64], totals: &mut [f64]) -> bool {
        with_lanes!(self, lanes, V => self.sweep_forward::<_, V<_>>(lanes, block, carried, totals));
        true
    }

    fn backward(&self, block: &mut Block, carried: &mut [f64], shares: &mut Shares) {
        with_lanes!(self, lanes, V => self.sweep_backward::<_, V<_>>(lanes, block, carried, shares));
    }

    #[inline]
    fn log(&self, prefix: &[f64], index: usize) -> f64 {
        let exponent = prefix[self.stride + index];
        if exponent > ZERO / 2.0 { prefix[index].ln() + exponent * LN_2 } else { f64::NEG_INFINITY }
    }

    #[inline]
    fn relative(&self, prefix: &[f64], out: &mut [f64]) {
        let (mantissas, exponents) = (&prefix[..self.size], &prefix[self.stride..][..self.size]);
        let largest = exponents.iter().copied().fold(ZERO, f64::max);
        for ((out, mantissa), exponent) in out.iter_mut().zip(mantissas).zip(exponents) {
            *out = mantissa * (exponent - largest).exp2();
        }
    }

    fn tally_len(&self) -> usize {
        8 * self.transposed().bundles.count
    }

    #[inline]
    fn share(&self, tally: &[f64], index: usize, _entry: Entry) -> f64 {
        tally[self.transposed().bundles.places[index] as usize]
    }
}
