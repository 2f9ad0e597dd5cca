//! Frames with missing values under full covariances. They are marginalised, and in training they
//! count with their conditional mean and covariance.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use hmm_core::Emission;
use hmm_kernels::gaussian::Moments;
use hmm_kernels::math::log_sum_exp;
use ndarray::aview1;

use crate::Mixtures;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    aview1(a).dot(&aview1(b))
}

fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// Adds weight·v·vᵀ to the lower half of a square.
fn add_outer(square: &mut [f64], weight: f64, v: &[f64]) {
    for (i, row) in square.chunks_mut(v.len()).enumerate().filter(|(i, _)| v[*i] != 0.0) {
        add_scaled(row, weight * v[i], &v[..=i]);
    }
}

/// A component, given which columns are missing.
///
/// With W = L⁻¹, a deviation d from the mean has the exponent −½‖W·d‖². Its missing entries are
/// expected where that is largest, which is a least-squares problem in W's missing columns Wₘ. So
/// this keeps Q and R⁻¹ of Wₘ = Q·R; the missing entries' covariance is R⁻¹·R⁻ᵀ.
#[derive(Clone, Default)]
struct Conditional {
    /// For each missing column, a vector W·d followed by its d: a column of Q, and one of R⁻¹.
    basis: Vec<f64>,
    /// W·d and d for the latest frame.
    latest: Vec<f64>,
    log_peak: f64,
    /// The weight of the frames added with these columns missing.
    weight: f64,
}

impl Conditional {
    fn reset(&mut self, model: &Mixtures, k: usize, missing: &[usize]) {
        let columns = model.columns();
        self.log_peak = model.log_peaks[k] + 0.5 * missing.len() as f64 * TAU.ln();
        self.basis.clear();
        for &column in missing {
            self.latest.clear();
            self.latest.extend(model.whitening(k)[column..].iter().step_by(columns));
            self.latest.extend((0..columns).map(|j| f64::from(j == column)));
            let length = self.project().sqrt();
            self.basis.extend(self.latest.iter().map(|x| x * length.recip()));
            self.log_peak -= length.ln();
        }
    }

    /// Moves the missing entries of the latest d so that ‖W·d‖² is least, and returns that.
    fn project(&mut self) -> f64 {
        let columns = self.latest.len() / 2;
        for vector in self.basis.chunks(2 * columns) {
            let along = dot(&vector[..columns], &self.latest[..columns]);
            add_scaled(&mut self.latest, -along, vector);
        }
        dot(&self.latest[..columns], &self.latest[..columns])
    }

    /// The weighted log density of a frame, which becomes the latest.
    fn score(&mut self, model: &Mixtures, k: usize, frame: &[f64]) -> f64 {
        let (white, deviation) = self.latest.split_at_mut(frame.len());
        for ((d, x), mean) in deviation.iter_mut().zip(frame).zip(model.values.mean(k)) {
            *d = if x.is_nan() { 0.0 } else { x - mean };
        }
        for (i, (z, row)) in
            white.iter_mut().zip(model.whitening(k).chunks(frame.len())).enumerate()
        {
            *z = dot(&row[..=i], &deviation[..=i]);
        }
        // Overflow can leave NaN, which the maximum drops.
        (self.log_peak - 0.5 * self.project()).max(f64::NEG_INFINITY)
    }

    fn add_latest(&mut self, weight: f64, sums: Moments<&mut f64, &mut [f64]>) {
        let deviation = &self.latest[sums.first.len()..];
        add_scaled(sums.first, weight, deviation);
        add_outer(sums.second, weight, deviation);
        self.weight += weight;
    }

    /// Adds what the frames so far have in common: their weight and conditional covariance.
    fn settle(&mut self, sums: Moments<&mut f64, &mut [f64]>) {
        let (weight, columns) = (std::mem::take(&mut self.weight), sums.first.len());
        *sums.count += weight;
        for vector in self.basis.chunks(2 * columns) {
            add_outer(sums.second, weight, &vector[columns..]);
        }
    }
}

impl Mixtures {
    fn frame<'a>(&self, frames: &'a [f64], row: usize) -> &'a [f64] {
        &frames[row * self.columns()..][..self.columns()]
    }

    /// Each set of columns that some frames lack, with the rows of those frames.
    fn gaps(&self, frames: &[f64]) -> BTreeMap<Vec<usize>, Vec<usize>> {
        let mut gaps = BTreeMap::<_, Vec<_>>::new();
        for (row, frame) in frames.chunks(self.columns()).enumerate() {
            let missing: Vec<_> = (0..frame.len()).filter(|&j| frame[j].is_nan()).collect();
            if !missing.is_empty() {
                gaps.entry(missing).or_default().push(row);
            }
        }
        gaps
    }

    /// Writes the scores of the frames with missing values.
    #[cold]
    pub(crate) fn score_incomplete(&self, frames: &[f64], scores: &mut [f64]) {
        let (mut given, mut terms) =
            (vec![Conditional::default(); self.log_peaks.len()], Vec::new());
        for (missing, rows) in self.gaps(frames) {
            given.iter_mut().enumerate().for_each(|(k, own)| own.reset(self, k, &missing));
            for row in rows {
                let scores = scores[row * self.densities()..].iter_mut();
                for (score, range) in scores.zip(self.values.ranges()) {
                    terms.clear();
                    terms.extend(range.map(|k| given[k].score(self, k, self.frame(frames, row))));
                    *score = log_sum_exp(terms.iter().copied());
                }
            }
        }
    }

    /// Adds the frames with missing values to the sums, and returns the posteriors without theirs.
    pub(crate) fn accumulate_incomplete(
        &self,
        frames: &[f64],
        posteriors: &[f64],
        sums: &mut [f64],
    ) -> Vec<f64> {
        let (mut given, mut terms) =
            (vec![Conditional::default(); self.log_peaks.len()], Vec::new());
        let (mut left, gaussians) = (posteriors.to_vec(), self.gaussians());
        for (missing, rows) in self.gaps(frames) {
            given.iter_mut().enumerate().for_each(|(k, own)| own.reset(self, k, &missing));
            for row in rows {
                let own = left[row * self.densities()..].iter_mut().map(std::mem::take);
                for (range, posterior) in self.values.ranges().zip(own) {
                    // A frame with no value at all would only slow the fit down.
                    if posterior == 0.0 || missing.len() == self.columns() {
                        continue;
                    }
                    terms.clear();
                    terms.extend(
                        range.clone().map(|k| given[k].score(self, k, self.frame(frames, row))),
                    );
                    let total = log_sum_exp(terms.iter().copied());
                    for (k, term) in range.zip(&terms).filter(|(_, term)| term.is_finite()) {
                        let weight = posterior * (term - total).exp();
                        given[k].add_latest(weight, Moments::of_mut(&gaussians, sums, k));
                    }
                }
            }
            for (k, own) in given.iter_mut().enumerate() {
                own.settle(Moments::of_mut(&gaussians, sums, k));
            }
        }
        left
    }
}
