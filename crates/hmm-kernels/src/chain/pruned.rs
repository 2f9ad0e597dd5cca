//! The largest term, for a dense matrix of several registers.
//!
//! Most rows of the matrix can win no column: their entry of the vector is too low for even their
//! largest value to beat what the best rows give. Those are skipped, which changes no result. A step
//! keeps its vector in place of pointers, so a winner is only ever looked for along the best path.

use super::Entry;
use super::rows::Unpadded;
use crate::math::ln_in_place;
use crate::memory::{Aligned, Scratch};
use crate::simd::*;

/// Rows whose entry of the vector is so near the best are taken first, to set the bar for the rest.
const NEAR: f64 = 2.0;

/// The logarithms of a matrix's entries.
#[derive(Debug)]
pub(super) struct Pruned {
    size: usize,
    stride: usize,
    /// By rows, and by columns.
    rows: Aligned,
    columns: Aligned,
    diagonal: Aligned,
    /// Each row's largest value off the diagonal.
    reach: Vec<f64>,
}

impl Pruned {
    pub fn new(size: usize, entries: impl Iterator<Item = Entry>) -> Self {
        let stride = size.next_multiple_of(8);
        let [mut rows, mut columns, mut diagonal] =
            [size, size, 1].map(|count| Aligned::filled(count * stride, 0.0));
        entries.for_each(|(row, column, value)| rows[row * stride + column] = value);
        ln_in_place(&mut rows);
        diagonal.fill(f64::NEG_INFINITY);
        columns.fill(f64::NEG_INFINITY);
        let mut reach = vec![f64::NEG_INFINITY; size];
        for (row, logs) in rows.chunks_exact(stride).enumerate() {
            diagonal[row] = logs[row];
            for (column, &log) in logs[..size].iter().enumerate() {
                columns[column * stride + row] = log;
                reach[row] = if column != row && log > reach[row] { log } else { reach[row] };
            }
        }
        Self { size, stride, rows, columns, diagonal, reach }
    }

    /// As [`MaxPlus::sweep`](super::MaxPlus::sweep). `trail` receives what each step multiplied.
    #[inline(always)]
    pub fn sweep<S: Simd>(
        &self,
        simd: S,
        vector: &mut [f64],
        diagonals: &[f64],
        trail: &mut [f64],
    ) -> f64 {
        let (size, stride, mut taken) = (self.size, self.stride, 0.0);
        let (diagonals, mut chosen) =
            (Unpadded::<f64x8<S>>::new(simd, diagonals, size), Scratch::new(stride));
        let chosen = &mut chosen.as_u16()[..=size];
        for (step, source) in trail.chunks_exact_mut(stride).enumerate() {
            taken += diagonals.write_centred(step, source);
            let mut best = f64x8::splat(simd, f64::NEG_INFINITY);
            for at in (0..stride).step_by(8) {
                let sum = f64x8::load(simd, source, at) + f64x8::load(simd, vector, at);
                sum.store(source, at);
                (sum + f64x8::load(simd, &self.diagonal, at)).store(vector, at);
                best = best.max(sum);
            }
            let (near, mut count) = (best.reduce_max() - NEAR, 0);
            for (row, &entry) in source[..size].iter().enumerate() {
                chosen[count] = row as u16;
                count += usize::from(entry > near);
            }
            self.add_rows(simd, &chosen[..count], source, vector);
            let bar = Unpadded::<f64x8<S>>::new(simd, vector, size).least(0);
            count = 0;
            for (row, (&entry, reach)) in source.iter().zip(&self.reach).enumerate() {
                chosen[count] = row as u16;
                count += usize::from((entry <= near) & (entry + reach > bar));
            }
            self.add_rows(simd, &chosen[..count], source, vector);
        }
        taken
    }

    /// Raises the vector to what some rows give.
    #[inline(always)]
    fn add_rows<S: Simd>(&self, simd: S, rows: &[u16], source: &[f64], vector: &mut [f64]) {
        let mut at = if rows.is_empty() { self.stride } else { 0 };
        while at < self.stride {
            at += match (self.stride - at) / 8 {
                1 => self.add_tile::<S, 1>(simd, rows, source, vector, at),
                2 => self.add_tile::<S, 2>(simd, rows, source, vector, at),
                3 => self.add_tile::<S, 3>(simd, rows, source, vector, at),
                _ => self.add_tile::<S, 4>(simd, rows, source, vector, at),
            };
        }
    }

    /// The same for `W` registers of columns, whose number it returns.
    #[inline(always)]
    fn add_tile<S: Simd, const W: usize>(
        &self,
        simd: S,
        rows: &[u16],
        source: &[f64],
        vector: &mut [f64],
        at: usize,
    ) -> usize {
        let (vector, logs) = (&mut vector[at..][..8 * W], &self.rows[at..]);
        let mut best = [f64x8::splat(simd, 0.0); W];
        for (w, best) in best.iter_mut().enumerate() {
            *best = f64x8::load(simd, vector, 8 * w);
        }
        for &row in rows {
            let (entry, logs) =
                (source[usize::from(row)], &logs[usize::from(row) * self.stride..][..8 * W]);
            for (w, best) in best.iter_mut().enumerate() {
                *best = best.max(f64x8::load(simd, logs, 8 * w) + entry);
            }
        }
        for (w, best) in best.iter().enumerate() {
            best.store(vector, 8 * w);
        }
        8 * W
    }

    /// The first row that wins a column, from the vector that a step multiplied.
    #[inline]
    pub fn origin(&self, source: &[f64], column: usize) -> usize {
        let sums = source
            .iter()
            .zip(&self.columns[column * self.stride..][..self.size])
            .map(|(a, b)| a + b);
        let first = (0, f64::NEG_INFINITY);
        sums.enumerate().fold(first, |best, own| if own.1 > best.1 { own } else { best }).0
    }
}
