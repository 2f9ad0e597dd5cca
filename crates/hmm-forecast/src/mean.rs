//! The linear part of a forecast: an autoregression on a series or, if it wanders, on its changes.

use hmm_core::{Error, Result};
use hmm_kernels::linalg::solve;
use ndarray::{Array1, Array2, Axis, s};
use serde::{Deserialize, Serialize};

use crate::wandering::{despiked, wanders};

/// The most earlier values that a mean depends on.
pub(crate) const MOST_LAGS: usize = 4;
/// The last values, latest first: one more than the lags, since a change takes two.
pub(crate) type Latest = [f64; MOST_LAGS + 1];

/// The share of a running variance that each step keeps, when rows are weighed by it.
const DECAY: f64 = 0.94;

/// An autoregression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mean {
    /// Whether it is of the changes.
    pub wanders: bool,
    /// Whether errors grow with the level, as a price's do.
    pub proportional: bool,
    /// What is taken from each value or change first.
    centre: f64,
    intercept: f64,
    pub coefficients: Vec<f64>,
    /// The root mean square error, as a share of the level if that is `proportional`.
    pub error: f64,
}

fn rms(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), x| (sum + x * x, count + 1.0));
    (sum / count).sqrt()
}

/// The coefficients and the residuals of weighted least squares, unless it has no one answer.
fn regress(
    inputs: &Array2<f64>,
    outputs: &Array1<f64>,
    weights: &Array1<f64>,
) -> Option<(Array1<f64>, Array1<f64>)> {
    let weighted = inputs * &weights.view().insert_axis(Axis(1));
    let right = weighted.t().dot(outputs).insert_axis(Axis(1));
    let solution = solve(weighted.t().dot(inputs).view(), right.view()).ok()?.remove_axis(Axis(1));
    let residuals = outputs - inputs.dot(&solution);
    solution.iter().all(|x| x.is_finite()).then_some((solution, residuals))
}

impl Mean {
    /// The order is chosen by Schwarz's criterion. If it is `robust`, stormy stretches count less.
    pub fn fit(values: &[f64], may_wander: bool, robust: bool) -> Result<Self> {
        let values = &despiked(values)[..];
        let wanders = may_wander && wanders(values);
        let changes = || values.array_windows().map(|[old, new]| new - old).collect();
        let series: Array1<f64> =
            if wanders { changes() } else { values.iter().copied().collect() };
        let (centre, spread) = (series.sum() / series.len() as f64, series.std(0.0));
        if spread <= 1e-13 * values.iter().fold(1e-150, |most: f64, x| most.max(x.abs())) {
            return Err(Error::InvalidData(
                "it never varies from a straight line, so it has no risk to forecast".into(),
            ));
        }
        let (series, most) = ((series - centre) / spread, MOST_LAGS.min(values.len() / 12));
        let outputs = series.slice(s![most..]).to_owned();
        let fit = |lags: usize, weights: &Array1<f64>| {
            let input =
                |(row, lag): (usize, usize)| if lag == 0 { 1.0 } else { series[most + row - lag] };
            regress(&Array2::from_shape_fn((outputs.len(), lags + 1), input), &outputs, weights)
        };
        let best = |weights: &Array1<f64>| {
            let cost = |(solution, residuals): &(Array1<f64>, Array1<f64>)| {
                let count = outputs.len() as f64;
                count * residuals.pow2().dot(weights).ln() + solution.len() as f64 * count.ln()
            };
            let fits = (0..=most).filter_map(|lags| fit(lags, weights));
            fits.min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("a constant can be fitted")
        };
        let mut found = best(&Array1::ones(outputs.len()));
        if robust {
            found = best(&calmness(&found.1));
        }
        let (solution, errors) = (found.0, found.1 * spread);
        let before = &values[values.len() - errors.len() - usize::from(wanders)..][..errors.len()];
        let relative = || errors.iter().zip(before).map(|(error, level)| error / level);
        let typical =
            (before.iter().map(|level| level.ln()).sum::<f64>() / before.len() as f64).exp();
        let absolute = rms(errors.iter().copied()).max(1e-6 * spread);
        // Of two Gaussians, the likelier is the one whose deviations have the lower geometric mean.
        let proportional = robust && wanders && rms(relative()) * typical < absolute;
        let error =
            if proportional { rms(relative()).max(1e-6 * spread / typical) } else { absolute };
        let coefficients = solution.slice(s![1..]).to_vec();
        Ok(Self {
            wanders,
            proportional,
            centre,
            intercept: solution[0] * spread,
            coefficients,
            error,
        })
    }

    /// What stands for the values before the first.
    pub fn before(&self, first: f64) -> Latest {
        std::array::from_fn(|lag| {
            if self.wanders { first - (lag + 1) as f64 * self.centre } else { self.centre }
        })
    }

    /// The next value's mean, and the size of its usual error.
    pub fn next(&self, latest: &Latest) -> (f64, f64) {
        let term =
            |lag: usize| if self.wanders { latest[lag] - latest[lag + 1] } else { latest[lag] };
        let terms =
            self.coefficients.iter().enumerate().map(|(lag, own)| own * (term(lag) - self.centre));
        let mean = self.centre
            + self.intercept
            + terms.sum::<f64>()
            + if self.wanders { latest[0] } else { 0.0 };
        // A price that comes to 0 still has some risk.
        let level = || {
            latest.iter().fold(1e-100, |most: f64, x| most.max(0.1 * x.abs())).max(latest[0].abs())
        };
        (mean, if self.proportional { self.error * level() } else { self.error })
    }

    pub fn is_valid(&self) -> bool {
        self.coefficients.len() <= MOST_LAGS && self.error > 0.0
    }
}

/// Puts a value first among the latest.
pub(crate) fn remember(latest: &mut Latest, value: f64) {
    latest.rotate_right(1);
    latest[0] = value;
}

/// One over a running variance that takes in each residual's own square, so an outlier counts little.
fn calmness(residuals: &Array1<f64>) -> Array1<f64> {
    let overall = rms(residuals.iter().copied()).powi(2).max(1e-12);
    let mut variance = overall;
    residuals.map(|residual| {
        variance = DECAY * variance + (1.0 - DECAY) * residual * residual;
        1.0 / (variance + 0.01 * overall)
    })
}
