//! Fitting on the first half of a series, and predicting each later step from its past alone.

use hmm_core::{Error, Result};
use rayon::prelude::*;
use serde::Serialize;

use crate::baselines::{self, Baselines};
use crate::{Difference, Estimator, Forecaster, Predictive, Series, Settings};

/// The most fits of one back-test.
const MOST_FITS: usize = 10_000;

/// One step's forecast beside what came.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The forecast.
    pub predictive: Predictive,
    /// The modelled value that came.
    pub actual: f64,
    /// The logarithm of its predictive density.
    pub log_density: f64,
    /// The chance of no more than it.
    pub cumulative: f64,
    /// Its continuous ranked probability score.
    pub crps: f64,
}

/// What one method predicted.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// `hybrid`, `hmm`, `random_walk`, `autoregression` or `ewma`.
    pub name: &'static str,
    /// A prediction for each step.
    pub predictions: Vec<Prediction>,
}

/// A method's means over all steps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Scores {
    /// Of the log predictive density, in the modelled values' own units. Higher is better.
    pub log_score: f64,
    /// Of the continuous ranked probability score. Lower is better.
    pub crps: f64,
    /// The root of that of the mean's squared error.
    pub rmse: f64,
    /// The share of values within the central 95% interval.
    pub coverage_95: f64,
}

/// The hybrid, the plain model and the baselines on the same steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Backtest {
    /// The position in the series of the first value that was predicted.
    pub first: usize,
    /// Each method's predictions, in the order of [`Record::name`]'s list.
    pub records: Vec<Record>,
    /// The position among those of the method that the settings name.
    pub chosen: usize,
}

impl Backtest {
    /// Runs one. With `refit`, every method is fitted again after each so many steps.
    pub fn run(series: &Series, settings: &Settings, refit: Option<usize>) -> Result<Self> {
        Self::run_watched(series, settings, refit, &|| ())
    }

    /// As [`run`](Self::run), calling `watch` before each fit.
    pub fn run_watched(
        series: &Series,
        settings: &Settings,
        refit: Option<usize>,
        watch: &(dyn Fn() + Sync),
    ) -> Result<Self> {
        series.check(settings.returns)?;
        let (values, lost) = (series.modelled(settings.returns), usize::from(settings.returns));
        if values.len() < 2 * Forecaster::MIN_VALUES {
            let (has, needs) = (series.values.len(), 2 * Forecaster::MIN_VALUES + lost);
            return Err(Error::InvalidData(format!(
                "a back-test needs at least {needs} values, and there are {has}"
            )));
        }
        let (half, stretch) = (values.len() / 2, refit.unwrap_or(values.len()).min(values.len()));
        if stretch == 0 || half / stretch > MOST_FITS {
            return Err(Error::Unsupported(format!(
                "a back-test makes from 1 to {MOST_FITS} fits; refit less often"
            )));
        }
        let chosen = usize::from(settings.estimator == Estimator::Hmm);
        let estimators =
            [if chosen == 0 { settings.estimator } else { Estimator::default() }, Estimator::Hmm];
        let starts: Vec<_> = (half..values.len()).step_by(stretch).collect();
        let steps = |start: usize| start..values.len().min(start + stretch);
        let model = |estimator, start: usize| {
            watch();
            let mut forecaster =
                Forecaster::fit(&series.first(lost + start), &Settings { estimator, ..*settings })?;
            let step = |at: usize| {
                let predictive = forecaster.predictive();
                forecaster
                    .push(series.values[lost + at], &series.others.row(lost + at).to_vec())?;
                Ok(predictive)
            };
            steps(start).map(step).collect::<Result<Vec<_>>>()
        };
        let of_model = |&estimator: &Estimator| {
            let parts = starts.par_iter().map(|&start| model(estimator, start));
            Ok(parts.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?.concat())
        };
        let mut all = estimators
            .par_iter()
            .map(of_model)
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        all.resize(estimators.len() + baselines::NAMES.len(), Vec::new());
        for &start in &starts {
            let mut baselines = Baselines::fit(&values[..start], settings.returns)?;
            for &value in &values[steps(start)] {
                all[estimators.len()..]
                    .iter_mut()
                    .zip(baselines.predictives())
                    .for_each(|(own, next)| own.push(next));
                baselines.push(value);
            }
        }
        let record = |(name, predictives): (_, Vec<Predictive>)| Record {
            name,
            predictions: predictives
                .into_par_iter()
                .zip(&values[half..])
                .map(Prediction::new)
                .collect(),
        };
        let records =
            ["hybrid", "hmm"].into_iter().chain(baselines::NAMES).zip(all).map(record).collect();
        Ok(Self { first: lost + half, records, chosen })
    }
}

impl Prediction {
    fn new((predictive, &actual): (Predictive, &f64)) -> Self {
        let (log_density, cumulative) =
            (predictive.log_density(actual), predictive.cumulative(actual));
        Self { crps: predictive.crps(actual), predictive, actual, log_density, cumulative }
    }

    fn squared_error(&self) -> f64 {
        (self.predictive.mean() - self.actual).powi(2)
    }
}

impl Record {
    /// Its scores.
    pub fn scores(&self) -> Scores {
        let mean = |of: fn(&Prediction) -> f64| {
            self.predictions.iter().map(of).sum::<f64>() / self.predictions.len() as f64
        };
        Scores {
            log_score: mean(|own| own.log_density),
            crps: mean(|own| own.crps),
            rmse: mean(Prediction::squared_error).sqrt(),
            coverage_95: mean(|own| f64::from((0.025..=0.975).contains(&own.cumulative))),
        }
    }

    /// Whether its 95% intervals miss more or less often than chance allows, at a level of 1%.
    pub fn is_miscalibrated(&self) -> bool {
        let error = (0.95 * 0.05 / self.predictions.len() as f64).sqrt();
        (self.scores().coverage_95 - 0.95).abs() > 2.58 * error
    }

    /// How much higher its log score is than another's.
    pub fn density_against(&self, other: &Self) -> Difference {
        Difference::of(
            self.predictions
                .iter()
                .zip(&other.predictions)
                .map(|(a, b)| a.log_density - b.log_density),
        )
    }

    /// How much lower its mean's squared error is than another's.
    pub fn mean_against(&self, other: &Self) -> Difference {
        Difference::of(
            self.predictions
                .iter()
                .zip(&other.predictions)
                .map(|(a, b)| b.squared_error() - a.squared_error()),
        )
    }
}
