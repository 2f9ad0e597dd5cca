//! The simple Gaussian forecasts that a model has to beat.

use hmm_core::Result;

use crate::Predictive;
use crate::mean::{Latest, Mean, remember};

/// Their names.
pub(crate) const NAMES: [&str; 3] = ["random_walk", "autoregression", "ewma"];

/// RiskMetrics' share of the variance that each step keeps.
const DECAY: f64 = 0.94;
/// However long a series stands still, that variance keeps this share of the training data's.
const LEAST_VARIANCE: f64 = 1e-4;

/// A random walk, an autoregression, and an exponentially weighted variance. That is about the
/// random walk's mean for log changes, and about the autoregression's for anything else.
pub(crate) struct Baselines {
    returns: bool,
    walk_error: f64,
    mean: Mean,
    latest: Latest,
    variance: f64,
}

impl Baselines {
    /// Fits them to the modelled values, and follows those to their end.
    pub fn fit(values: &[f64], returns: bool) -> Result<Self> {
        let mean = Mean::fit(values, !returns, false)?;
        let steps = values.array_windows().map(|[old, new]| if returns { *new } else { new - old });
        let walk_error =
            (steps.map(|step| step * step).sum::<f64>() / (values.len() - 1) as f64).sqrt();
        let (latest, variance) = (mean.before(values[0]), mean.error.powi(2));
        let mut baselines =
            Self { returns, walk_error: walk_error.max(1e-6 * mean.error), mean, latest, variance };
        values.iter().for_each(|&value| baselines.push(value));
        Ok(baselines)
    }

    /// The mean and the deviation of each.
    fn moments(&self) -> [(f64, f64); 3] {
        let (mean, error) = self.mean.next(&self.latest);
        let deviation = self.variance.max(LEAST_VARIANCE * error * error).sqrt();
        let (walk, centre) = if self.returns { (0.0, 0.0) } else { (self.latest[0], mean) };
        [(walk, self.walk_error), (mean, error), (centre, deviation)]
    }

    pub fn predictives(&self) -> [Predictive; 3] {
        self.moments().map(|(mean, deviation)| Predictive::gaussian(mean, deviation))
    }

    pub fn push(&mut self, value: f64) {
        self.variance =
            DECAY * self.variance + (1.0 - DECAY) * (value - self.moments()[2].0).powi(2);
        remember(&mut self.latest, value);
    }
}
