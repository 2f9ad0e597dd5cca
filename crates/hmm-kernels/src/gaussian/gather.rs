//! Sharing frames among components. Only those with weight are scored and added.

use fearless_simd::u64x8;

use super::moments::Chosen;
use super::strip::{HEIGHT, Line, Lines, exponentiate};
use super::{Gaussians, Moments, terms};
use crate::math::ln;
use crate::{simd::*, vectorised};

/// Frames are shared out so many at a time.
const BATCH: usize = 8 * HEIGHT;
/// A weight below this share of what a component already has is lost in the rounding of its sums.
const NEGLIGIBLE: f64 = 1e-20;

/// Weighted rows, with room for a whole vector after them.
struct Rows {
    starts: [u64; BATCH + 8],
    weights: [f64; BATCH + 8],
    len: usize,
}

impl Rows {
    fn new() -> Self {
        Self { starts: [0; _], weights: [0.0; _], len: 0 }
    }

    /// Appends a row if its weight is above `least`.
    #[inline(always)]
    fn offer(&mut self, start: usize, weight: f64, least: f64) {
        (self.starts[self.len], self.weights[self.len]) = (start as u64, weight);
        self.len += usize::from(weight > least);
    }

    /// Becomes those of some rows that matter to a component which has the weight `before`, and
    /// returns the weight of all. `shares` has a line for each strip of them.
    fn choose<'a>(
        &mut self,
        rows: &Self,
        shares: impl Iterator<Item = &'a Line> + Clone,
        before: f64,
    ) -> f64 {
        let vectors = rows.len.div_ceil(8);
        vectorised!(simd => {
            let mut total = f64x8::splat(simd, 0.0);
            for weights in shares.clone().flatten().take(vectors) {
                total += f64x8::load(simd, weights, 0);
            }
            let (total, mut len) = (total.reduce_sum(), 0);
            let least = NEGLIGIBLE * (before + total);
            for (weights, starts) in shares.flatten().zip(&rows.starts.as_chunks::<8>().0[..vectors]) {
                let weights = f64x8::load(simd, weights, 0);
                let matter = weights.simd_gt(least);
                weights.compress(matter).store(&mut self.weights, len);
                u64x8::from_slice(simd, starts).compress(matter).store_slice(&mut self.starts[len..][..8]);
                len += matter.to_bitmask().count_ones() as usize;
            }
            self.len = len;
            total
        })
    }
}

/// A block of frames on its way into the sums.
pub struct Gathering<'a> {
    model: &'a Gaussians<'a>,
    frames: &'a [f64],
    incomplete: bool,
    strip: Lines,
    /// The batch's rows that matter to one component.
    chosen: Rows,
}

impl<'a> Gathering<'a> {
    #[inline]
    pub fn new(model: &'a Gaussians<'a>, frames: &'a [f64], incomplete: bool) -> Self {
        Self { model, frames, incomplete, strip: Lines::new(model.columns), chosen: Rows::new() }
    }

    /// Adds the frames to every density by its posteriors.
    pub fn add_all(&mut self, posteriors: &[f64], sums: &mut [f64]) {
        let (model, mut batch) = (self.model, Rows::new());
        for density in 0..model.densities() {
            let components = model.components(density..density + 1);
            let alive = components.clone().filter(|&k| model.log_weights[k] > f64::NEG_INFINITY);
            let lightest = alive.map(|k| Moments::of(model, sums, k).count).reduce(f64::min);
            let least = NEGLIGIBLE * lightest.unwrap_or(0.0);
            let (mut row, rows) = (0, posteriors.len() / model.densities());
            while row < rows {
                batch.len = 0;
                while row < rows && batch.len < BATCH {
                    batch.offer(
                        row * model.columns,
                        posteriors[row * model.densities() + density],
                        least,
                    );
                    row += 1;
                }
                if components.len() == 1 {
                    self.add(&batch, total(&batch.weights[..batch.len]), components.start, sums);
                } else if batch.len > 0 {
                    self.share_out(&mut batch, density, sums);
                }
            }
        }
    }

    /// Adds every frame to the first density, and returns their log-likelihood.
    pub fn add_to_first(&mut self, sums: &mut [f64]) -> f64 {
        let (columns, mut batch) = (self.model.columns, Rows::new());
        let batches = (0..self.frames.len()).step_by(BATCH * columns).map(|first| {
            batch.len = 0;
            let starts = (first..self.frames.len()).step_by(columns).take(BATCH);
            starts.for_each(|start| batch.offer(start, 1.0, 0.0));
            self.share_out(&mut batch, 0, sums)
        });
        batches.sum()
    }

    /// Adds rows to a density's components by their shares, and returns the rows' log-likelihood.
    fn share_out(&mut self, batch: &mut Rows, density: usize, sums: &mut [f64]) -> f64 {
        let components = self.model.components(density..density + 1);
        let count = components.len();
        batch.weights[batch.len..][..8].fill(0.0);
        let (mut shares, mut log_likelihood) =
            (Lines::new(count * batch.len.div_ceil(HEIGHT)), 0.0);
        let strips = batch.starts[..batch.len].chunks(HEIGHT).zip(batch.weights.chunks(HEIGHT));
        for ((starts, weights), terms) in strips.zip(shares.chunks_mut(count)) {
            self.strip.load(self.frames, starts);
            let frames = terms::Frames {
                strip: &self.strip,
                height: starts.len(),
                incomplete: self.incomplete,
            };
            terms::fill(self.model, components.start, frames, terms);
            log_likelihood += normalise(terms, &weights[..starts.len().next_multiple_of(8)]);
        }
        for (position, k) in components.enumerate() {
            let before = Moments::of(self.model, sums, k).count;
            let weight =
                self.chosen.choose(batch, shares[position..].iter().step_by(count), before);
            self.add(&self.chosen, weight, k, sums);
        }
        log_likelihood
    }

    fn add(&self, rows: &Rows, weight: f64, component: usize, sums: &mut [f64]) {
        if rows.len == 0 {
            return;
        }
        let chosen = Chosen {
            frames: self.frames,
            starts: &rows.starts[..rows.len],
            weights: &rows.weights[..rows.len],
        };
        let (mean, own) =
            (self.model.mean(component), Moments::of_mut(self.model, sums, component));
        *own.count += weight;
        match (self.model.correlated(), self.incomplete) {
            (true, _) => chosen.add_products(mean, own),
            (false, true) => chosen.add_squares::<true>(mean, own),
            (false, false) => chosen.add_squares::<false>(mean, own),
        }
    }
}

fn total(weights: &[f64]) -> f64 {
    ndarray::aview1(weights).sum()
}

/// Turns each row's terms into shares of its weight, and returns Σ ln Σ exp(term) over the rows that
/// have any.
fn normalise(terms: &mut [Line], weights: &[f64]) -> f64 {
    vectorised!(simd => {
        let zero = f64x8::splat(simd, 0.0);
        let mut total = zero;
        for (vector, weights) in weights.as_chunks::<8>().0.iter().enumerate().take(HEIGHT / 8) {
            let (largest, sum) = exponentiate(simd, terms, vector);
            let weights = f64x8::load(simd, weights, 0);
            // The sum is at least 1, unless every share is 0.
            let scale = weights / sum.max(1.0);
            for line in &mut *terms {
                (f64x8::load(simd, &line[vector], 0) * scale).store(&mut line[vector], 0);
            }
            total += weights.simd_gt(0.0).select(largest + ln(sum), zero);
        }
        total.reduce_sum()
    })
}
