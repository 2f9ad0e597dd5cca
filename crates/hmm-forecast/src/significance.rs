//! Diebold and Mariano's test of whether two forecasts are equally good.

use ndarray::{Array1, s};
use serde::Serialize;

/// How much better one forecast is than another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// The mean gain of a step.
    pub gain: f64,
    /// That over its standard error.
    pub statistic: f64,
    /// The chance of so large a statistic, of either sign, if they were equally good.
    pub p_value: f64,
}

impl Difference {
    /// The test on each step's gain. Its variance is Newey and West's, with as many lags as the cube
    /// root of the steps, since gains come in runs.
    pub fn of(gains: impl IntoIterator<Item = f64>) -> Self {
        let gains: Array1<_> = gains.into_iter().collect();
        let (count, gain) = (gains.len() as f64, gains.sum() / gains.len() as f64);
        let (offsets, lags) = (gains - gain, (count.cbrt() as usize).min(count as usize / 2));
        let term = |lag: usize| {
            let weight = if lag == 0 { 1.0 } else { 2.0 * (1.0 - lag as f64 / (lags + 1) as f64) };
            weight * offsets.slice(s![lag..]).dot(&offsets.slice(s![..offsets.len() - lag]))
        };
        let error = ((0..=lags).map(term).sum::<f64>() / count / (count - 1.0)).sqrt();
        let statistic = if error > 0.0 { gain / error } else { 0.0 };
        Self { gain, statistic, p_value: libm::erfc(statistic.abs() / std::f64::consts::SQRT_2) }
    }

    /// Whether it is significant at 5%.
    pub fn is_clear(&self) -> bool {
        self.p_value < 0.05
    }
}
