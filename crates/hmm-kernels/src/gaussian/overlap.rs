//! Overlaps: ∫ N(μ₁,Σ₁)·N(μ₂,Σ₂) = N(μ₁−μ₂; 0, Σ₁+Σ₂), summed over pairs of components.
//!
//! One model's components take the place of frames in a strip, and the other scores them.

use std::f64::consts::{LN_2, TAU};
use std::ops::Range;

use super::Gaussians;
use super::strip::{
    HEIGHT, Line, Lines, in_parts, load_ahead, read, room_for_terms, runs, tabulate,
};
use crate::math::{exp, ln, power_of_two, split};
use crate::memory::Scratch;
use crate::{simd::*, vectorised};

/// A product of variances may drift so many powers of two before it is brought back. The rest of
/// the range is for the squared distance that multiplies it.
const DRIFT: f64 = 700.0;

/// Transposed components.
struct Strip {
    means: Lines,
    covariances: Lines,
    height: usize,
}

impl Gaussians<'_> {
    fn octaves(&self) -> f64 {
        *self.tables.octaves.get_or_init(|| {
            let extreme = self.covariances.iter().map(|v| v.max(v.recip())).fold(1.0, f64::max);
            extreme.log2()
        })
    }

    /// Fills `overlaps` with ln ∫ Πᵢ·Πⱼ for some densities i of this model, one a row, and j of
    /// another, which has the same columns and is [`correlated`](Self::correlated) if this is.
    pub fn log_overlaps(
        &self,
        own: Range<usize>,
        (other, theirs): (&Gaussians, Range<usize>),
        overlaps: &mut [f64],
    ) {
        let (columns, width, stride) = (self.columns, self.width(), theirs.len());
        let mut strip =
            Strip { means: Lines::new(columns), covariances: Lines::new(width), height: 0 };
        let mut terms = room_for_terms(other, theirs.clone());
        for (run, overlaps) in runs(own, HEIGHT).zip(overlaps.chunks_mut(HEIGHT * stride)) {
            let components = self.components(run.clone());
            let mut table = Scratch::new(components.len() * stride + 8);
            for first in components.clone().step_by(HEIGHT) {
                strip.height =
                    strip.means.load_rows(&self.means[..components.end * columns], columns, first);
                strip.covariances.load_rows(
                    &self.covariances[..components.end * width],
                    width,
                    first,
                );
                let out = &mut table[(first - components.start) * stride..];
                tabulate(
                    other,
                    theirs.clone(),
                    strip.height,
                    &mut terms,
                    out,
                    |components, terms| {
                        if self.correlated() {
                            strip.meet_full(other, components, terms);
                        } else {
                            let run =
                                (DRIFT / (1.0 + self.octaves().max(other.octaves()))).max(1.0);
                            strip.meet_diagonal(other, components, run as usize, terms);
                        }
                    },
                );
            }
            self.sum_rows(run, &table, stride, overlaps);
        }
    }

    /// Sums, in the log domain and by weight, the rows of a table that belong to each density.
    fn sum_rows(
        &self,
        densities: Range<usize>,
        table: &[f64],
        stride: usize,
        overlaps: &mut [f64],
    ) {
        let first = self.bounds[densities.start];
        vectorised!(simd => for (row, density) in densities.enumerate() {
            let components = self.components(density..density + 1);
            let rows = (components.start - first..).zip(&self.log_weights[components]);
            for index in 0..stride.div_ceil(8) {
                let (mut largest, mut sum) = (f64x8::splat(simd, f64::MIN), f64x8::splat(simd, 0.0));
                for (row, &log_weight) in rows.clone() {
                    largest = largest.max(load_ahead::<_, f64x8<_>>(simd, table, row * stride + index * 8) + log_weight);
                }
                for (row, &log_weight) in rows.clone() {
                    sum += exp(load_ahead::<_, f64x8<_>>(simd, table, row * stride + index * 8) + log_weight - largest);
                }
                // What spills over is written again with the next row.
                store_up_to(largest + ln(sum), &mut overlaps[row * stride + index * 8..]);
            }
        });
    }
}

/// The logarithm of a component's weight times (2π)^(−D/2).
#[inline(always)]
fn log_constant(model: &Gaussians, component: usize) -> f64 {
    model.log_weights[component] - 0.5 * TAU.ln() * model.columns as f64
}

impl Strip {
    /// Carries Σ d²/s as one fraction, whose denominator Π s is the determinant too. So a pair costs
    /// one division and one logarithm. The fraction is rescaled after each `run` of columns.
    fn meet_diagonal(
        &self,
        other: &Gaussians,
        components: Range<usize>,
        run: usize,
        terms: &mut [Line],
    ) {
        let columns = other.columns;
        in_parts!(self.height, (simd, R, at) => for (k, term) in components.clone().zip(&mut *terms) {
            let zero = f64x8::splat(simd, 0.0);
            let (mut above, mut below, mut octaves) = ([zero; R], [zero + 1.0; R], [zero; R]);
            let mut first = 0;
            loop {
                let end = columns.min(first + run);
                let own = self.means[first..end].iter().zip(&self.covariances[first..end]);
                let theirs = other.mean(k)[first..end].iter().zip(&other.covariances[k * columns + first..]);
                for ((means, variances), (&mean, &variance)) in own.zip(theirs) {
                    let (means, variances) = (read::<_, R>(simd, means, at), read::<_, R>(simd, variances, at));
                    for r in 0..R {
                        let (gap, sum) = (means[r] - mean, variances[r] + variance);
                        above[r] = above[r].mul_add(sum, gap * gap * below[r]);
                        below[r] *= sum;
                    }
                }
                if end == columns {
                    break;
                }
                for r in 0..R {
                    let (mantissa, exponent) = split(below[r]);
                    above[r] *= power_of_two(-exponent);
                    (below[r], octaves[r]) = (mantissa, octaves[r] + exponent);
                }
                first = end;
            }
            for r in 0..R {
                let misfit = above[r] / below[r] + octaves[r].mul_add(LN_2, ln(below[r]));
                misfit.mul_add(-0.5, log_constant(other, k)).store(&mut term[at + r], 0);
            }
        });
    }

    /// Factorises eight sums of covariances at once.
    fn meet_full(&self, other: &Gaussians, components: Range<usize>, terms: &mut [Line]) {
        let mut scratch = Scratch::new(8 * (other.columns + 1) * other.columns);
        let factor = scratch.as_chunks_mut().0;
        vectorised!(simd => for vector in 0..self.height.div_ceil(8).min(HEIGHT / 8) {
            for (k, term) in components.clone().zip(&mut *terms) {
                let misfit = self.factorise(simd, vector, (other, k), factor);
                misfit.mul_add(-0.5, log_constant(other, k)).store(&mut term[vector], 0);
            }
        });
    }

    /// ln |S| + dᵀ·S⁻¹·d by Cholesky's method, a column at a time. With d as one more row of S, that
    /// row of the factor L is L⁻¹·d.
    #[inline(always)]
    fn factorise<S: Simd>(
        &self,
        simd: S,
        vector: usize,
        (other, k): (&Gaussians, usize),
        factor: &mut [[f64; 8]],
    ) -> f64x8<S> {
        let (side, zero) = (other.columns, f64x8::splat(simd, 0.0));
        let covariance = &other.covariances[k * side * side..][..side * side];
        let (mut misfit, mut mantissas, mut octaves) = (zero, zero + 1.0, zero);
        for j in 0..side {
            let (above, below) = factor.split_at_mut((j + 1) * side);
            let pivot_row = &above[j * side..][..j];
            let diagonal = f64x8::load(simd, &self.covariances[j * side + j][vector], 0)
                + covariance[j * side + j];
            // Only rounding can take a pivot this low.
            let pivot = (diagonal - dot(simd, pivot_row, pivot_row)).max(diagonal * f64::EPSILON);
            let scale = pivot.sqrt().recip();
            let mut last = zero;
            for (i, row) in (j + 1..=side).zip(below.chunks_exact_mut(side)) {
                let entry = if i < side {
                    f64x8::load(simd, &self.covariances[i * side + j][vector], 0)
                        + covariance[i * side + j]
                } else {
                    f64x8::load(simd, &self.means[j][vector], 0) - other.mean(k)[j]
                };
                last = (entry - dot(simd, &row[..j], pivot_row)) * scale;
                last.store(&mut row[j], 0);
            }
            let exponent;
            (mantissas, exponent) = split(mantissas * pivot);
            octaves += exponent;
            misfit = last.mul_add(last, misfit);
        }
        // Overflow can leave ∞ − ∞.
        let misfit = misfit + octaves.mul_add(LN_2, ln(mantissas));
        misfit.is_nan().select(zero + f64::INFINITY, misfit)
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[[f64; 8]], b: &[[f64; 8]]) -> f64x8<S> {
    let mut sum = f64x8::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        sum = f64x8::load(simd, a, 0).mul_add(f64x8::load(simd, b, 0), sum);
    }
    sum
}
