//! Scoring and drawing.

use std::f64::consts::SQRT_2;

use hmm_core::chance::draw;
use hmm_core::{Cumulative, DensityId, Emission, Sample};
use ndarray::{ArrayView2, ArrayViewMut2};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::{Form, Mixtures};

#[inline]
pub(crate) fn flat(block: ArrayView2<'_, f64>) -> &[f64] {
    block.to_slice().expect("blocks are contiguous")
}

impl Emission for Mixtures {
    #[inline]
    fn densities(&self) -> usize {
        self.values.bounds.len() - 1
    }

    #[inline]
    fn columns(&self) -> usize {
        self.values.columns
    }

    fn log_scores(&self, frames: ArrayView2<f64>, scores: ArrayViewMut2<f64>) {
        let (frames, scores) = (flat(frames), scores.into_slice().expect("blocks are contiguous"));
        let gaussians = self.gaussians();
        if gaussians.log_scores(frames, scores) && gaussians.correlated() {
            self.score_incomplete(frames, scores);
        }
    }

    fn mass(&self, density: DensityId) -> f64 {
        self.values.weights[self.values.range(density.index())].iter().sum()
    }
}

impl Sample for Mixtures {
    fn sample(&self, density: DensityId, frame: &mut [f64], rng: &mut dyn Rng) {
        let (range, columns) = (self.values.range(density.index()), self.columns());
        let weights = self.values.weights[range.clone()].iter().copied();
        let component = range.start + draw(weights, self.mass(density), rng).unwrap_or(0);
        let whitening = self.whitening(component);
        // The deviation d solves L⁻¹·d = z for standard normal z.
        for column in 0..columns {
            let noise: f64 = rng.sample(StandardNormal);
            frame[column] = if self.shape().form == Form::Full {
                let row = &whitening[column * columns..];
                let known: f64 = row.iter().zip(&frame[..column]).map(|(w, d)| w * d).sum();
                (noise - known) / row[column]
            } else {
                noise / whitening[column]
            };
        }
        frame.iter_mut().zip(self.values.mean(component)).for_each(|(x, mean)| *x += mean);
    }
}

impl Cumulative for Mixtures {
    fn cumulative(&self, density: DensityId, frame: &[f64], column: usize) -> Option<(f64, f64)> {
        let (x, values, mass) = (frame[column], &self.values, self.mass(density));
        if x.is_nan() || mass == 0.0 {
            return None;
        }
        let below = values.range(density.index()).map(|k| {
            let z = (x - values.mean(k)[column]) / values.variance(k, column).sqrt();
            values.weights[k] * 0.5 * libm::erfc(-z / SQRT_2)
        });
        let chance = below.sum::<f64>() / mass;
        Some((chance, chance))
    }
}
