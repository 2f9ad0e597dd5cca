//! Frames with missing values, which are marginalised.

use std::f64::consts::TAU;

use hmm_core::Emission;
use hmm_kernels::math::log_sum_exp;

use crate::{Form, Mixtures};

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// A component, given which columns are missing.
///
/// With W = L⁻¹, a deviation d from the mean has the exponent −½‖W·d‖². Its missing entries are
/// expected where that is largest, which is a least-squares problem in W's missing columns Wₘ. So
/// this keeps Q and R⁻¹ of Wₘ = Q·R; the missing entries' covariance is R⁻¹·R⁻ᵀ.
#[derive(Default)]
struct Conditional {
    /// The columns of Q.
    basis: Vec<f64>,
    /// The columns of R⁻¹, spread over all of a frame's columns.
    moves: Vec<f64>,
    log_peak: f64,
}

impl Conditional {
    fn new(model: &Mixtures, component: usize, missing: &[usize]) -> Self {
        let (whitening, columns) = (model.whitening(component), model.columns());
        let log_peak = model.log_peaks[component] + 0.5 * missing.len() as f64 * TAU.ln();
        let mut own = Self { log_peak, ..Self::default() };
        if model.shape().form != Form::Full {
            own.log_peak -= missing.iter().map(|&column| whitening[column].ln()).sum::<f64>();
            return own;
        }
        for &column in missing {
            let mut direction: Vec<_> =
                whitening[column..].iter().step_by(columns).copied().collect();
            let mut step = vec![0.0; columns];
            step[column] = 1.0;
            own.project(&mut direction, &mut step);
            let length = dot(&direction, &direction).sqrt();
            own.basis.extend(direction.iter().map(|x| x / length));
            own.moves.extend(step.iter().map(|x| x / length));
            own.log_peak -= length.ln();
        }
        own
    }

    /// Moves the missing entries of a deviation d so that `white`, which is W·d, is shortest.
    fn project(&self, white: &mut [f64], deviation: &mut [f64]) {
        for (direction, step) in self.basis.chunks(white.len()).zip(self.moves.chunks(white.len()))
        {
            let along = dot(direction, white);
            white.iter_mut().zip(direction).for_each(|(z, q)| *z -= along * q);
            deviation.iter_mut().zip(step).for_each(|(d, r)| *d -= along * r);
        }
    }

    /// The weighted log density of a frame. `deviation` gets its expected distance from the mean.
    fn score(&self, model: &Mixtures, k: usize, frame: &[f64], deviation: &mut [f64]) -> f64 {
        for ((d, x), mean) in deviation.iter_mut().zip(frame).zip(model.values.mean(k)) {
            *d = if x.is_nan() { 0.0 } else { x - mean };
        }
        let mut white: Vec<_> = match model.shape().form {
            Form::Full => {
                model.whitening(k).chunks(frame.len()).map(|w| dot(w, deviation)).collect()
            }
            _ => model.whitening(k).iter().zip(&*deviation).map(|(w, d)| w * d).collect(),
        };
        self.project(&mut white, deviation);
        (self.log_peak - 0.5 * dot(&white, &white)).max(f64::NEG_INFINITY)
    }
}

impl Mixtures {
    /// Calls `visit` with each row, its frame and its components.
    fn each_incomplete(
        &self,
        frames: &[f64],
        mut visit: impl FnMut(usize, &[f64], &[Conditional]),
    ) {
        let gaps = |frame: &[f64]| (0..frame.len()).filter(|&j| frame[j].is_nan()).collect();
        let mut rows: Vec<(Vec<usize>, usize)> =
            frames.chunks(self.columns()).map(gaps).zip(0..).collect();
        rows.sort_unstable();
        for alike in rows.chunk_by(|a, b| a.0 == b.0) {
            let given: Vec<_> =
                (0..self.log_peaks.len()).map(|k| Conditional::new(self, k, &alike[0].0)).collect();
            for &(_, row) in alike {
                visit(row, &frames[row * self.columns()..][..self.columns()], &given);
            }
        }
    }

    pub(crate) fn score_incomplete(&self, frames: &[f64], scores: &mut [f64]) {
        let (mut deviation, mut terms) = (vec![0.0; self.columns()], Vec::new());
        self.each_incomplete(frames, |row, frame, given| {
            for (score, range) in
                scores[row * self.densities()..].iter_mut().zip(self.values.ranges())
            {
                terms.clear();
                terms.extend(range.map(|k| given[k].score(self, k, frame, &mut deviation)));
                *score = log_sum_exp(terms.iter().copied());
            }
        });
    }

    pub(crate) fn accumulate_incomplete(
        &self,
        frames: &[f64],
        posteriors: &[f64],
        sums: &mut [f64],
    ) {
        let (columns, layout) = (self.columns(), self.layout());
        let (mut deviations, mut terms) = (vec![0.0; self.values.means.len()], Vec::new());
        self.each_incomplete(frames, |row, frame, given| {
            if frame.iter().all(|x| x.is_nan()) {
                return;
            }
            for (&posterior, range) in
                posteriors[row * self.densities()..].iter().zip(self.values.ranges())
            {
                if posterior == 0.0 {
                    continue;
                }
                terms.clear();
                terms.extend(range.clone().map(|k| {
                    given[k].score(self, k, frame, &mut deviations[k * columns..][..columns])
                }));
                let total = log_sum_exp(terms.iter().copied());
                for (k, term) in range.zip(&terms).filter(|(_, term)| term.is_finite()) {
                    let weight = posterior * (term - total).exp();
                    let d = &deviations[k * columns..][..columns];
                    let own = layout.parts_mut(sums, k);
                    *own.count += weight;
                    own.first.iter_mut().zip(d).for_each(|(sum, d)| *sum += weight * d);
                    if self.shape().form == Form::Full {
                        for v in given[k].moves.chunks(columns).chain([d]) {
                            for (i, row) in own.second.chunks_mut(columns).enumerate() {
                                row.iter_mut()
                                    .zip(&v[..=i])
                                    .for_each(|(sum, x)| *sum += weight * v[i] * x);
                            }
                        }
                    } else {
                        own.second.iter_mut().zip(d).for_each(|(sum, d)| *sum += weight * d * d);
                        for (sum, _) in own.absent.iter_mut().zip(frame).filter(|(_, x)| x.is_nan())
                        {
                            *sum += weight;
                        }
                    }
                }
            }
        });
    }
}
