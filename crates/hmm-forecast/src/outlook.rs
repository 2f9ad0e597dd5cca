//! A forecast in figures, for each step ahead.

use hmm_core::{Error, Result};
use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;
use serde::Serialize;

use crate::Forecaster;
use crate::simulation::totals;

/// A mean of paths leaves out one in so many at each end, since a price with heavy tails has none.
const TRIMMED: usize = 500;
/// The fewest paths beyond the value at risk.
const LEAST_TAIL: f64 = 10.0;

/// What to forecast.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The number of steps ahead.
    pub horizon: usize,
    /// The chances below the quantiles, each between 0 and 1.
    pub quantiles: Vec<f64>,
    /// The chance of a loss beyond the value at risk.
    pub risk: f64,
    /// The number of simulated paths.
    pub paths: usize,
    /// Their seed.
    pub seed: u64,
}

impl Default for Request {
    fn default() -> Self {
        let quantiles = vec![0.025, 0.05, 0.25, 0.5, 0.75, 0.95, 0.975];
        Self { horizon: 1, quantiles, risk: 0.05, paths: 10_000, seed: 0 }
    }
}

/// One quantity at one step.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// Its mean.
    pub mean: f64,
    /// The quantiles that were asked for.
    pub quantiles: Vec<f64>,
    /// The loss that is exceeded with the chance that was asked for. A loss is a fall from the last
    /// value for prices and series that wander, and below 0 for anything else.
    pub value_at_risk: f64,
    /// The mean loss when it is.
    pub expected_shortfall: f64,
}

/// A [`Summary`] for each step. The first step's is exact, but for a price's mean and shortfall; the
/// others are those of the paths.
#[derive(Clone, Debug, PartialEq)]
pub struct Outlook {
    /// Of the modelled values.
    pub values: Vec<Summary>,
    /// If those are log changes, of their sum so far; else none.
    pub totals: Vec<Summary>,
    /// If those are log changes, of the price; else none.
    pub prices: Vec<Summary>,
    /// The simulated modelled values (paths × steps).
    pub paths: Array2<f64>,
}

impl Request {
    /// Refuses chances outside 0 to 1, and a risk that the paths cannot show.
    pub fn check(&self) -> Result<()> {
        match self
            .quantiles
            .iter()
            .chain([&self.risk])
            .find(|&&chance| !(chance > 0.0 && chance < 1.0))
        {
            Some(chance) => Err(Error::Unsupported(format!(
                "{chance} is not a chance between 0 and 1, such as 0.05"
            ))),
            None if self.risk >= 0.5 => Err(Error::Unsupported(
                "the risk is the chance of a worse loss, such as 0.05 for a 95% value at risk"
                    .into(),
            )),
            None if self.risk * (self.paths as f64) < LEAST_TAIL - 1e-9 => {
                Err(Error::Unsupported(format!(
                    "a risk of {} needs at least {:.0} simulated paths",
                    self.risk,
                    LEAST_TAIL / self.risk
                )))
            }
            None => Ok(()),
        }
    }

    fn summary(&self, draws: ArrayView1<f64>, reference: f64) -> Summary {
        let mut sorted = draws.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let quantile = |chance: f64| {
            let place = chance * (sorted.len() - 1) as f64;
            let (low, high) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
            low + place.fract() * (high - low)
        };
        let mean = |some: &[f64]| some.iter().sum::<f64>() / some.len() as f64;
        Summary {
            mean: mean(&sorted[sorted.len() / TRIMMED..sorted.len() - sorted.len() / TRIMMED]),
            quantiles: self.quantiles.iter().map(|&chance| quantile(chance)).collect(),
            value_at_risk: reference - quantile(self.risk),
            expected_shortfall: reference
                - mean(&sorted[..(self.risk * sorted.len() as f64).ceil() as usize]),
        }
    }

    fn summaries(&self, paths: &Array2<f64>, reference: f64) -> Vec<Summary> {
        (0..paths.ncols())
            .into_par_iter()
            .map(|step| self.summary(paths.column(step), reference))
            .collect()
    }
}

impl Forecaster {
    /// The forecast from the last value on.
    pub fn forecast(&self, request: &Request) -> Result<Outlook> {
        request.check()?;
        let paths = self.simulate(request.horizon, request.paths, request.seed)?;
        let (next, last) = (self.predictive(), self.state.last);
        let (reference, edge) =
            (if self.wanders() { last } else { 0.0 }, next.quantile(request.risk));
        let exact = Summary {
            mean: next.mean(),
            quantiles: request.quantiles.iter().map(|&chance| next.quantile(chance)).collect(),
            value_at_risk: reference - edge,
            expected_shortfall: reference - edge + next.shortfall(edge) / request.risk,
        };
        let mut outlook = Outlook {
            values: request.summaries(&paths, reference),
            totals: Vec::new(),
            prices: Vec::new(),
            paths,
        };
        if let Some(prices) = self.prices(&outlook.paths) {
            outlook.prices = request.summaries(&prices, last);
            outlook.prices[0].quantiles =
                exact.quantiles.iter().map(|change| last * change.exp()).collect();
            outlook.prices[0].value_at_risk = -last * edge.exp_m1();
            drop(prices);
            outlook.totals = request.summaries(&totals(&outlook.paths), 0.0);
            outlook.totals[0] = exact.clone();
        }
        outlook.values[0] = exact;
        Ok(outlook)
    }
}
