//! Sharing frames among components. Only those with weight are scored and added.

use fearless_simd::u64x8;

use super::moments::Chosen;
use super::strip::{HEIGHT, Line, Lines, exponentiate, in_parts, load_ahead, read, write};
use super::{Gaussians, Moments, terms};
use crate::math::ln;
use crate::memory::Scratch;
use crate::{simd::*, vectorised};

/// Frames are shared out at most so many at a time.
const BATCH: usize = 8 * HEIGHT;
/// A batch has about this many values, so that every component finds it in the nearest cache.
const BATCH_VALUES: usize = 4000;
/// A weight below this share of what a component already has is less than the rounding of its sums.
const NEGLIGIBLE: f64 = 1e-17;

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

    /// Becomes those of some packed rows whose weight is above `least`, and returns their total.
    /// A row's weight is its share, in every `step`-th line, times its scale.
    fn choose(
        &mut self,
        (shares, step): (&[Line], usize),
        scales: &[[f64; 8]],
        width: u64,
        least: f64,
    ) -> f64 {
        vectorised!(simd => {
            let mut starts = u64x8::from_fn(simd, |lane| lane as u64 * width);
            let (mut total, mut len) = (f64x8::splat(simd, 0.0), 0);
            for (vector, scales) in scales.iter().enumerate() {
                let shares = &shares[vector / (HEIGHT / 8) * step][vector % (HEIGHT / 8)];
                let weights = f64x8::load(simd, shares, 0) * f64x8::load(simd, scales, 0);
                let matter = weights.simd_gt(least);
                weights.compress(matter).store(&mut self.weights, len);
                starts.compress(matter).store_slice(&mut self.starts[len..][..8]);
                len += matter.to_bitmask().count_ones() as usize;
                total += weights;
                starts += 8 * width;
            }
            self.len = len;
            total.reduce_sum()
        })
    }

    /// Copies the rows to `packed`, `width` values apart, and notes their new places.
    fn pack(&mut self, frames: &[f64], packed: &mut [f64], width: usize) {
        let rows = packed.as_chunks_mut::<8>().0.chunks_exact_mut(width / 8);
        vectorised!(simd => for ((index, row), start) in rows.enumerate().zip(&mut self.starts[..self.len]) {
            for (vector, lanes) in row.iter_mut().enumerate() {
                load_ahead::<_, f64x8<_>>(simd, frames, *start as usize + 8 * vector).store(lanes, 0);
            }
            *start = (index * width) as u64;
        });
    }
}

/// A block of frames on its way into the sums.
pub struct Gathering<'a> {
    model: &'a Gaussians<'a>,
    frames: &'a [f64],
    incomplete: bool,
    /// The most rows in a batch.
    batch: usize,
    /// The batch's rows that matter to one component.
    chosen: Rows,
}

impl<'a> Gathering<'a> {
    #[inline]
    pub fn new(model: &'a Gaussians<'a>, frames: &'a [f64], incomplete: bool) -> Self {
        // Products keep two copies of a row, and each batch adds to a whole square.
        let (copies, fewest) = if model.correlated() { (2, 4) } else { (1, 2) };
        let strips = BATCH_VALUES / (copies * HEIGHT * model.columns.next_multiple_of(8));
        let batch = (strips.max(fewest) * HEIGHT).min(BATCH);
        Self { model, frames, incomplete, batch, chosen: Rows::new() }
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
                while row < rows && batch.len < self.batch {
                    batch.offer(
                        row * model.columns,
                        posteriors[row * model.densities() + density],
                        least,
                    );
                    row += 1;
                }
                if components.len() == 1 {
                    let weight = ndarray::aview1(&batch.weights[..batch.len]).sum();
                    self.add(self.frames, &batch, weight, components.start, sums);
                } else if batch.len > 0 {
                    self.share_out(&mut batch, density, sums);
                }
            }
        }
    }

    /// Adds every frame to the first density, and returns their log-likelihood.
    pub fn add_to_first(&mut self, sums: &mut [f64]) -> f64 {
        let (columns, mut batch) = (self.model.columns, Rows::new());
        let batches = (0..self.frames.len()).step_by(self.batch * columns).map(|first| {
            batch.len = 0;
            let starts = (first..self.frames.len()).step_by(columns).take(self.batch);
            starts.for_each(|start| batch.offer(start, 1.0, 0.0));
            self.share_out(&mut batch, 0, sums)
        });
        batches.sum()
    }

    /// Adds rows to a density's components by their shares, and returns the rows' log-likelihood.
    fn share_out(&mut self, batch: &mut Rows, density: usize, sums: &mut [f64]) -> f64 {
        let components = self.model.components(density..density + 1);
        let (count, width) = (components.len(), self.model.columns.next_multiple_of(8));
        // Every component reads the rows again, so they are worth aligning.
        let mut packed = Scratch::new(batch.len * width);
        batch.pack(self.frames, &mut packed, width);
        batch.weights[batch.len..batch.len.next_multiple_of(HEIGHT)].fill(0.0);
        let mut strip = Lines::new(self.model.columns);
        let (mut shares, mut log_likelihood) =
            (Lines::new(count * batch.len.div_ceil(HEIGHT)), 0.0);
        let scales = batch.weights.as_chunks_mut().0;
        let strips = batch.starts[..batch.len].chunks(HEIGHT).zip(scales.as_chunks_mut().0);
        for ((starts, weights), terms) in strips.zip(shares.chunks_mut(count)) {
            strip.load(&packed, starts);
            let frames =
                terms::Frames { strip: &strip, height: starts.len(), incomplete: self.incomplete };
            terms::fill(self.model, components.start, frames, terms);
            log_likelihood += normalise(terms, weights, starts.len());
        }
        let scales = &scales[..batch.len.div_ceil(8)];
        for (position, k) in components.enumerate() {
            let least = NEGLIGIBLE * Moments::of(self.model, sums, k).count;
            let weight =
                self.chosen.choose((&shares[position..], count), scales, width as u64, least);
            self.add(&packed, &self.chosen, weight, k, sums);
        }
        log_likelihood
    }

    fn add(&self, frames: &[f64], rows: &Rows, weight: f64, component: usize, sums: &mut [f64]) {
        if rows.len == 0 {
            return;
        }
        let chosen =
            Chosen { frames, starts: &rows.starts[..rows.len], weights: &rows.weights[..rows.len] };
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

/// Turns each row's terms into shares, and its weight into the scale that makes those add up to it.
/// Returns Σ ln Σ exp(term) over the rows that have any weight.
fn normalise(terms: &mut [Line], weights: &mut Line, height: usize) -> f64 {
    let mut total = 0.0;
    in_parts!(height, (simd, R, at) => {
        let [largest, sums] = exponentiate::<_, R>(simd, terms, at);
        let (mut scales, mut own) = (read::<_, R>(simd, weights, at), f64x8::splat(simd, 0.0));
        for r in 0..R {
            own = scales[r].simd_gt(0.0).select(own + largest[r] + ln(sums[r]), own);
            // The sum is at least 1, unless every share is 0.
            scales[r] /= sums[r].max(1.0);
        }
        write(scales, weights, at);
        total += own.reduce_sum();
    });
    total
}
