//! Scores and sums for a run of frames. Each distribution sees a whole column at once, so that its
//! arithmetic is vectorised.

use hmm_kernels::math::any_nan;
use hmm_kernels::series::Series;

use super::{Distribution, Independent};
use crate::Emission;

/// Its rows are a score or a weight for each density, the frames' columns, a spare one and a 1.
pub struct Run<'a, D: Distribution> {
    model: &'a Independent<D>,
    series: Series,
    spare: usize,
    /// The present column's values, and the frames that lack one.
    values: Vec<D::Value>,
    missing: Vec<usize>,
}

impl<'a, D: Distribution> Run<'a, D> {
    pub fn new(model: &'a Independent<D>, frames: &[f64]) -> Self {
        let spare = model.densities() + model.columns();
        let mut series = Series::new(spare + 2, frames.len() / model.columns());
        series.load(model.densities()..spare, frames);
        series.fill(spare + 1, 1.0);
        Self { model, series, spare, values: Vec::new(), missing: Vec::new() }
    }

    /// Makes a column the present one, unless all of it is missing. A known value stands in for the
    /// missing ones.
    fn select(&mut self, column: usize) -> bool {
        let observations = self.series.row_mut(self.model.densities() + column);
        let Some(&known) = observations.iter().find(|x| !x.is_nan()) else { return false };
        self.missing.clear();
        if any_nan(observations) {
            self.missing.extend((0..observations.len()).filter(|&at| observations[at].is_nan()));
            self.missing.iter().for_each(|&at| observations[at] = known);
        }
        self.values.resize(observations.len(), known.into());
        D::prepare(observations, &mut self.values);
        true
    }

    fn clear_missing(&mut self) {
        let row = self.series.row_mut(self.spare);
        self.missing.iter().for_each(|&at| row[at] = 0.0);
    }

    pub fn score(mut self, scores: &mut [f64]) {
        for (density, &mass) in self.model.masses.iter().enumerate() {
            self.series.fill(density, if mass == 1.0 { 0.0 } else { mass.ln() });
        }
        self.series.fill(self.spare, 0.0);
        for (column, distributions) in self.model.columns.iter().enumerate() {
            if !self.select(column) {
                continue;
            }
            for (density, distribution) in distributions.iter().enumerate() {
                distribution.log_densities(&self.values, self.series.row_mut(self.spare));
                self.clear_missing();
                self.series.combine(density, &[(density, 1.0), (self.spare, 1.0)]);
            }
        }
        self.series.store(0..self.model.densities(), scores);
    }

    /// For each column and density, `sums` has the total weight and then the distribution's own.
    pub fn accumulate(mut self, posteriors: &[f64], sums: &mut [f64]) {
        self.series.load(0..self.model.densities(), posteriors);
        let parts = sums.chunks_exact_mut(self.model.densities() * (1 + D::SUMS));
        for (column, (distributions, sums)) in self.model.columns.iter().zip(parts).enumerate() {
            if !self.select(column) {
                continue;
            }
            for (density, sums) in sums.chunks_exact_mut(1 + D::SUMS).enumerate() {
                let mut weights = density;
                if !self.missing.is_empty() {
                    weights = self.spare;
                    self.series.combine(weights, &[(density, 1.0)]);
                    self.clear_missing();
                }
                sums[0] += self.series.dot(weights, self.spare + 1);
                let weights = self.series.row(weights);
                distributions[density].accumulate_run(&self.values, weights, &mut sums[1..]);
            }
        }
    }
}
