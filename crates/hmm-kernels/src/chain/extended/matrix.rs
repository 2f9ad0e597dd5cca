//! A vector with exponents times a sparse matrix.
//!
//! Columns with many entries are first summed in plain `f64`, relative to the vector's largest
//! entry. Only those whose sum is so small that underflow could matter are summed with exponents.

use super::number::{Number, ZERO, encode, from_logs};
use crate::chain::bundles::{
    Bundles, Group, MARGIN, Pattern, by_pattern, fetch, sources_in_bundle,
};
use crate::chain::scaled::FLOOR;
use crate::chain::{Entry, stride};
use crate::math::power_of_two;
use crate::memory::{Aligned, Scratch};
use crate::simd::*;

/// With so many bundles, a group saves more by plain arithmetic than it loses when that fails.
const TALL: usize = 12;

/// A sparse matrix, ready for a vector on its left.
#[derive(Debug)]
pub struct Matrix {
    pub bundles: Bundles,
    values: Aligned,
    /// The same as plain numbers, if any group is tall.
    plain: Aligned,
    /// 1 for each column without entries.
    empty: Aligned,
}

/// Working memory for products with a matrix.
pub struct Room {
    /// The vector, with margins around each half.
    pub source: Scratch,
    /// Its entries relative to the largest, with margins.
    relative: Scratch,
    /// The matrix's values, when they vary.
    changed: Scratch,
}

impl Matrix {
    pub fn new(size: usize, entries: impl Iterator<Item = Entry> + Clone) -> Self {
        let bundles = Bundles::new(size, entries.clone().map(|(row, column, _)| (row, column)));
        let placed = bundles.places.iter().map(|&place| place as usize).zip(entries);
        let values = encode(8 * bundles.count, placed.clone().map(|(at, entry)| (at, entry.2)));
        let any_tall = bundles.groups.iter().any(|group| group.height() >= TALL);
        let mut plain = Aligned::filled(if any_tall { 8 * bundles.count } else { 0 }, 0.0);
        let mut empty = Aligned::filled(stride(size), 1.0);
        for (at, (_, column, value)) in placed.filter(|&(_, entry)| any_tall && entry.2 > 0.0) {
            (plain[at], empty[column]) = (value, 0.0);
        }
        Self { bundles, values, plain, empty }
    }

    /// Room in which the vector is 0.
    pub fn room(&self, varying: &[f64]) -> Room {
        let half = self.empty.len() + 2 * MARGIN;
        let (mut source, relative) = (Scratch::new(2 * half), Scratch::new(half));
        source[..half].fill(1.0);
        source[half..].fill(ZERO);
        let changed = Scratch::new(if varying.is_empty() { 0 } else { self.values.len() });
        Room { source, relative, changed }
    }

    /// Writes the product of the room's vector and the values that follow one row of a block. Each
    /// term, relative to its sum's exponent, goes to `terms` unless that is empty. With `NORMAL`,
    /// mantissas are in [1, 2).
    #[inline(always)]
    pub fn multiply<S: Simd, V: Lanes<S>, const NORMAL: bool>(
        &self,
        simd: S,
        [source, relative, changed]: &mut [&mut [f64]; 3],
        (varying, row): (&[f64], usize),
        terms: &mut [f64],
        out: &mut [f64],
    ) {
        if !varying.is_empty() {
            self.bundles.repack(varying, row, &mut changed[..self.values.len() / 2]);
            from_logs::<S, V>(simd, changed);
        }
        let values = if varying.is_empty() { &*self.values } else { &**changed };
        let tries = out.len() > 16 && varying.is_empty() && !self.plain.is_empty();
        let largest = if tries { relate::<S, V>(simd, source, relative) } else { ZERO };
        for (index, group) in self.bundles.groups[..out.len().div_ceil(16)].iter().enumerate() {
            let sum = 'sum: {
                if tries && group.height() >= TALL {
                    let mantissa = by_pattern!(
                        group,
                        plain_sums::<S, V>(simd, group, relative, &self.plain, terms)
                    );
                    let empty = V::load(simd, &self.empty, 8 * index);
                    if (mantissa + empty).reduce_min() >= FLOOR {
                        break 'sum Number { mantissa, exponent: empty.mul_add(ZERO, largest) };
                    }
                }
                by_pattern!(group, sums::<S, V>(simd, group, source, values, terms))
            };
            (if NORMAL { sum.normalised() } else { sum }).store(out, 8 * index);
        }
    }
}

impl Room {
    /// Its parts, for a vector of this stride.
    #[inline(always)]
    pub fn parts(&mut self, stride: usize) -> [&mut [f64]; 3] {
        [&mut self.source[..2 * stride + 4 * MARGIN], &mut self.relative, &mut self.changed]
    }
}

/// Writes a vector's entries relative to its largest exponent, and returns that.
#[inline(always)]
fn relate<S: Simd, V: Lanes<S>>(simd: S, vector: &[f64], out: &mut [f64]) -> f64 {
    let mut largest = V::splat(simd, ZERO);
    for at in (0..out.len()).step_by(8) {
        largest = largest.max(Number::<V>::load(simd, vector, at).exponent);
    }
    let largest = largest.reduce_max();
    for at in (0..out.len()).step_by(8) {
        let Number::<V> { mantissa, exponent } = Number::load(simd, vector, at);
        (mantissa * power_of_two(exponent - largest)).store(out, at);
    }
    largest
}

#[inline(always)]
fn plain_sums<S: Simd, V: Lanes<S>, const PATTERN: Pattern>(
    simd: S,
    group: &Group,
    source: &[f64],
    values: &[f64],
    terms: &mut [f64],
) -> V {
    let (bundles, mut sum) =
        (group.sources.chunks_exact(sources_in_bundle(PATTERN)), V::splat(simd, 0.0));
    for (bundle, (sources, values)) in
        bundles.zip(values[8 * group.first..].as_chunks::<8>().0).enumerate()
    {
        let term = fetch::<S, V, PATTERN>(simd, source, sources) * V::load(simd, values, 0);
        sum += term;
        if !terms.is_empty() {
            term.store(terms, 8 * (group.first + bundle));
        }
    }
    sum
}

#[inline(always)]
fn sums<S: Simd, V: Lanes<S>, const PATTERN: Pattern>(
    simd: S,
    group: &Group,
    source: &[f64],
    values: &[f64],
    terms: &mut [f64],
) -> Number<V> {
    let (source_mantissas, source_exponents) = source.split_at(source.len() / 2);
    let (mantissas, exponents) = values.split_at(values.len() / 2);
    let (mantissas, exponents) = (
        mantissas[8 * group.first..].as_chunks::<8>().0,
        exponents[8 * group.first..].as_chunks::<8>().0,
    );
    let bundles = group.sources.chunks_exact(sources_in_bundle(PATTERN)).zip(exponents);
    let mut sum = Number { mantissa: V::splat(simd, 0.0), exponent: V::splat(simd, ZERO) };
    for (sources, exponent) in bundles.clone() {
        sum.exponent = sum.exponent.max(
            fetch::<S, V, PATTERN>(simd, source_exponents, sources) + V::load(simd, exponent, 0),
        );
    }
    for (bundle, ((sources, exponent), mantissa)) in bundles.zip(mantissas).enumerate() {
        let exponent =
            fetch::<S, V, PATTERN>(simd, source_exponents, sources) + V::load(simd, exponent, 0);
        let mantissa =
            fetch::<S, V, PATTERN>(simd, source_mantissas, sources) * V::load(simd, mantissa, 0);
        let term = mantissa * power_of_two(exponent - sum.exponent);
        sum.mantissa += term;
        if !terms.is_empty() {
            term.store(terms, 8 * (group.first + bundle));
        }
    }
    sum
}
