//! Chain products in which every entry has its own exponent.
//!
//! A number is a mantissa times 2 to a whole exponent, both held as `f64`, so nothing underflows.
//! A sum only shifts bits, where logarithms would need an exponential for each term. A vector is
//! stored as its mantissas, then its exponents.

use std::f64::consts::LN_2;
use std::sync::OnceLock;

use super::bundles::{self, Bundles, Group, MARGIN, Pattern, by_pattern, fetch, sources_in_bundle};
use super::{Block, Entry, Shares, SumProduct, Track, rows};
use crate::math::{exp_parts, power_of_two, split};
use crate::memory::{Aligned, Scratch};
use crate::simd::*;
use crate::vectorised;

/// The exponent of 0. Being finite, it needs no special case in a difference.
const ZERO: f64 = -1e300;

/// Eight numbers.
#[derive(Clone, Copy)]
struct Number<S: Simd> {
    mantissa: f64x8<S>,
    exponent: f64x8<S>,
}

impl<S: Simd> Number<S> {
    #[inline(always)]
    fn from_log(log: f64x8<S>) -> Self {
        let (mantissa, exponent) = exp_parts(log.max(ZERO));
        Self { mantissa, exponent }
    }

    /// Reads from a vector whose two halves are its mantissas and its exponents.
    #[inline(always)]
    fn load(simd: S, vector: &[f64], at: usize) -> Self {
        Self {
            mantissa: f64x8::load(simd, vector, at),
            exponent: f64x8::load(simd, vector, vector.len() / 2 + at),
        }
    }

    #[inline(always)]
    fn store(self, vector: &mut [f64], at: usize) {
        self.mantissa.store(vector, at);
        self.exponent.store(vector, vector.len() / 2 + at);
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Self { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }

    /// The same numbers, with mantissas in [1, 2).
    #[inline(always)]
    fn normalised(self) -> Self {
        let (mantissa, exponent) = split(self.mantissa);
        Self { mantissa, exponent: self.exponent.max(ZERO) + exponent }
    }
}

/// Writes each value as a mantissa and an exponent, in two halves of `padded` each.
fn encode(padded: usize, values: impl Iterator<Item = (usize, f64)>) -> Aligned {
    const LIFT: f64 = (1u64 << 60) as f64;
    let mut vector = Aligned::filled(2 * padded, ZERO);
    vector[..padded].fill(1.0);
    for (at, value) in values.filter(|&(_, value)| value > 0.0) {
        // Lifting makes a subnormal value normal.
        let exponent = ((value * LIFT).to_bits() >> 52) as i32 - 1023;
        (vector[at], vector[padded + at]) =
            (value * LIFT / 2f64.powi(exponent), f64::from(exponent - 60));
    }
    vector
}

/// A sparse matrix, ready for a vector on its left.
#[derive(Debug)]
struct Matrix {
    bundles: Bundles,
    values: Aligned,
}

impl Matrix {
    fn new(size: usize, entries: impl Iterator<Item = Entry> + Clone) -> Self {
        let bundles = Bundles::new(size, entries.clone().map(|(row, column, _)| (row, column)));
        let places = bundles.places.iter().map(|&place| place as usize);
        let values = encode(8 * bundles.count, places.zip(entries.map(|(_, _, value)| value)));
        Self { bundles, values }
    }

    /// The values that follow one row of a block.
    #[inline(always)]
    fn values_at<'a, S: Simd>(
        &'a self,
        simd: S,
        varying: &[f64],
        row: usize,
        changed: &'a mut [f64],
    ) -> &'a [f64] {
        if varying.is_empty() {
            return &self.values;
        }
        let half = self.values.len() / 2;
        self.bundles.repack(varying, row, &mut changed[..half]);
        for at in (0..half).step_by(8) {
            Number::from_log(f64x8::load(simd, changed, at)).store(changed, at);
        }
        changed
    }

    /// Room for [`values_at`](Self::values_at).
    fn room(&self, varying: &[f64]) -> Scratch {
        Scratch::new(if varying.is_empty() { 0 } else { self.values.len() })
    }
}

/// The sums of a group's columns. Each term, relative to its sum's exponent, goes to `terms`
/// unless that is empty.
#[inline(always)]
fn sum_group<S: Simd, const PATTERN: Pattern>(
    simd: S,
    group: &Group,
    source: &[f64],
    values: &[f64],
    terms: &mut [f64],
) -> Number<S> {
    let (source_mantissas, source_exponents) = source.split_at(source.len() / 2);
    let (mantissas, exponents) = values.split_at(values.len() / 2);
    let (mantissas, exponents) = (
        mantissas[8 * group.first..].as_chunks::<8>().0,
        exponents[8 * group.first..].as_chunks::<8>().0,
    );
    let bundles = group.sources.chunks_exact(sources_in_bundle(PATTERN)).zip(exponents);
    let mut sum = Number { mantissa: f64x8::splat(simd, 0.0), exponent: f64x8::splat(simd, ZERO) };
    for (sources, exponent) in bundles.clone() {
        sum.exponent = sum.exponent.max(
            fetch::<S, PATTERN>(simd, source_exponents, sources) + f64x8::load(simd, exponent, 0),
        );
    }
    for (bundle, ((sources, exponent), mantissa)) in bundles.zip(mantissas).enumerate() {
        let exponent =
            fetch::<S, PATTERN>(simd, source_exponents, sources) + f64x8::load(simd, exponent, 0);
        let mantissa =
            fetch::<S, PATTERN>(simd, source_mantissas, sources) * f64x8::load(simd, mantissa, 0);
        let term = mantissa * power_of_two(exponent - sum.exponent);
        sum.mantissa += term;
        if !terms.is_empty() {
            term.store(terms, 8 * (group.first + bundle));
        }
    }
    sum
}

/// Writes the products of two vectors' entries, relative to the largest, and returns their sum and
/// the exponent that they are relative to.
#[inline(always)]
fn relative_products<S: Simd>(simd: S, left: &[f64], right: &[f64], out: &mut [f64]) -> (f64, f64) {
    let mut largest = f64x8::splat(simd, ZERO);
    for at in (0..out.len()).step_by(8) {
        largest = largest
            .max(Number::load(simd, left, at).exponent + Number::load(simd, right, at).exponent);
    }
    let (largest, mut sum) = (largest.reduce_max(), f64x8::splat(simd, 0.0));
    for at in (0..out.len()).step_by(8) {
        let product = Number::load(simd, left, at).times(Number::load(simd, right, at));
        let value = product.mantissa * power_of_two(product.exponent - largest);
        value.store(out, at);
        sum += value;
    }
    (if largest > ZERO / 2.0 { sum.reduce_sum() } else { 0.0 }, largest)
}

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
        let (size, stride) = (first.len(), first.len().next_multiple_of(8));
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

    /// A vector of zeros with margins around each half.
    fn source(&self) -> Scratch {
        let mut source = bundles::with_margins(2 * self.stride + 2 * MARGIN, ZERO);
        source[..self.stride + 2 * MARGIN].fill(1.0);
        source
    }

    #[inline(always)]
    fn sweep_forward<S: Simd>(
        &self,
        (simd, stride): (S, usize),
        block: &mut Block,
        carried: &mut [f64],
        totals: &mut [f64],
    ) {
        let (width, groups) = (2 * stride, &self.matrix.bundles.groups[..stride / 8]);
        let (mut source, mut changed) = (self.source(), self.matrix.room(block.varying));
        let (source, changed) = (&mut source[..width + 4 * MARGIN], &mut *changed);
        for track in block.tracks {
            let vector = &mut carried[track.slot * width..][..width];
            for row in track.rows.clone() {
                let diagonal = &block.diagonals[row * width..][..width];
                let prefix = &mut block.prefixes[row * width..][..width];
                for at in (0..stride).step_by(8) {
                    let product =
                        Number::load(simd, vector, at).times(Number::load(simd, diagonal, at));
                    product.store(prefix, at);
                    product.store(source, MARGIN + at);
                }
                let values = self.matrix.values_at(simd, block.varying, row, changed);
                for (index, group) in groups.iter().enumerate() {
                    by_pattern!(group, sum_group(simd, group, source, values, &mut []))
                        .normalised()
                        .store(vector, 8 * index);
                }
            }
            if track.ends {
                let prefix = &block.prefixes[(track.rows.end - 1) * width..][..width];
                let (sum, exponent) =
                    relative_products(simd, prefix, &self.last, &mut vector[..stride]);
                totals[track.slot] += sum.ln() + exponent * LN_2;
            }
        }
    }

    /// A track carries the product of all that follows the M after its last row.
    #[inline(always)]
    fn sweep_backward<S: Simd>(
        &self,
        (simd, stride): (S, usize),
        block: &Block,
        carried: &mut [f64],
        shares: &mut Shares,
    ) {
        let (width, matrix) = (2 * stride, self.transposed());
        let groups = &matrix.bundles.groups[..stride / 8];
        let tallies = !shares.tally.is_empty() || !shares.varying.is_empty();
        let (mut source, mut changed) = (self.source(), matrix.room(block.varying));
        let (mut suffix, mut terms) =
            (Scratch::new(width), Scratch::new(if tallies { self.tally_len() } else { 0 }));
        let (source, changed, suffix, terms) =
            (&mut source[..width + 4 * MARGIN], &mut *changed, &mut suffix[..width], &mut *terms);
        for Track { slot, rows, ends } in block.tracks {
            let carried = &mut carried[slot * width..][..width];
            for at in (0..if *ends { 0 } else { stride }).step_by(8) {
                Number::load(simd, carried, at).store(source, MARGIN + at);
            }
            for row in rows.clone().rev() {
                if *ends && row + 1 == rows.end {
                    suffix.copy_from_slice(&self.last);
                    terms.fill(0.0);
                } else {
                    let values = matrix.values_at(simd, block.varying, row, changed);
                    for (index, group) in groups.iter().enumerate() {
                        by_pattern!(group, sum_group(simd, group, source, values, terms))
                            .store(suffix, 8 * index);
                    }
                }
                let diagonal = &block.diagonals[row * width..][..width];
                for at in (0..stride).step_by(8) {
                    Number::load(simd, suffix, at)
                        .times(Number::load(simd, diagonal, at))
                        .normalised()
                        .store(source, MARGIN + at);
                }
                let out = &mut shares.diagonals[row * stride..][..stride];
                let (sum, _) =
                    relative_products(simd, &block.prefixes[row * width..][..width], suffix, out);
                let scale = if sum > 0.0 { 1.0 / sum } else { 0.0 };
                for share in out.as_chunks_mut::<8>().0 {
                    (f64x8::load(simd, share, 0) * scale).store(share, 0);
                }
                if tallies {
                    share_out(simd, &matrix.bundles, row, suffix, terms, shares);
                }
            }
            for at in (0..stride).step_by(8) {
                Number::load(simd, source, MARGIN + at).store(carried, at);
            }
        }
    }
}

/// Divides the share of each entry of a diagonal among the terms of its suffix.
#[inline(always)]
fn share_out<S: Simd>(
    simd: S,
    bundles: &Bundles,
    row: usize,
    suffix: &[f64],
    terms: &mut [f64],
    shares: &mut Shares,
) {
    let diagonal = &shares.diagonals[row * suffix.len() / 2..];
    for (index, group) in bundles.groups.iter().enumerate() {
        let sum = f64x8::load(simd, suffix, 8 * index).max(f64::MIN_POSITIVE);
        let scale = f64x8::load(simd, diagonal, 8 * index) / sum;
        let count = group.sources.len() / sources_in_bundle(group.pattern);
        for at in (group.first..group.first + count).map(|bundle| 8 * bundle) {
            let share = f64x8::load(simd, terms, at) * scale;
            share.store(terms, at);
            if !shares.tally.is_empty() {
                (f64x8::load(simd, shares.tally, at) + share).store(shares.tally, at);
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

/// Evaluates `$body` with `$lanes` as the instruction set and the stride. A stride of one register
/// is passed as a constant, which takes most loops and bounds out of a step.
macro_rules! with_stride {
    ($stride:expr, $lanes:ident => $body:expr) => {
        match $stride {
            8 => vectorised!(simd => { let $lanes = (simd, 8); $body }),
            stride => vectorised!(simd => { let $lanes = (simd, stride); $body }),
        }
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
        vectorised!(simd => for diagonal in block.diagonals.chunks_exact_mut(self.width()) {
            for at in (0..self.stride).step_by(8) {
                Number::from_log(f64x8::load(simd, diagonal, at)).store(diagonal, at);
            }
        });
    }

    fn forward(&self, block: &mut Block, carried: &mut [f64], totals: &mut [f64]) -> bool {
        with_stride!(self.stride, lanes => self.sweep_forward(lanes, block, carried, totals));
        true
    }

    fn backward(&self, block: &mut Block, carried: &mut [f64], shares: &mut Shares) {
        with_stride!(self.stride, lanes => self.sweep_backward(lanes, block, carried, shares));
    }

    #[inline]
    fn log(&self, prefix: &[f64], index: usize) -> f64 {
        let exponent = prefix[self.stride + index];
        if exponent > ZERO / 2.0 { prefix[index].ln() + exponent * LN_2 } else { f64::NEG_INFINITY }
    }

    fn tally_len(&self) -> usize {
        8 * self.transposed().bundles.count
    }

    #[inline]
    fn share(&self, tally: &[f64], index: usize, _entry: Entry) -> f64 {
        tally[self.transposed().bundles.places[index] as usize]
    }
}
