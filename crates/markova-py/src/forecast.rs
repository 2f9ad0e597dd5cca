//! The forecaster.

use std::path::PathBuf;

use markova::forecast::{self, Backtest, Request, SavedForecaster, Series, Settings};
use ndarray::Array2;
use numpy::IntoPyArray;
use pyo3::prelude::*;
use serde_json::json;

use crate::arrays::Matrix;
use crate::errors::{Result, named, unwritten};
use crate::inference::Chances;
use crate::running::{detached, watched};

/// The estimator, whether to model log changes, the number of regimes, and the seed.
type Options = (String, bool, Option<usize>, u64);

fn settings((estimator, returns, regimes, seed): Options) -> Result<Settings> {
    Ok(Settings { estimator: named("estimator", &estimator)?, returns, regimes, seed })
}

#[pyclass(frozen, module = "markova._core")]
pub struct Forecaster(SavedForecaster);

#[pymethods]
impl Forecaster {
    /// From the text of its file.
    #[new]
    fn new(text: &str, name: PathBuf) -> Result<Self> {
        Ok(Self(SavedForecaster::parse(name, text)?))
    }

    fn __getnewargs__(&self) -> (String, &'static str) {
        (self.0.to_json(), "the forecaster")
    }

    #[staticmethod]
    fn fit(
        py: Python,
        values: Vec<f64>,
        others: Matrix,
        columns: Vec<String>,
        options: Options,
    ) -> Result<Self> {
        let (series, settings) =
            (Series::new(&values).with_others(others.as_array())?, settings(options)?);
        let forecaster = detached(py, || Ok(forecast::Forecaster::fit(&series, &settings)?))?;
        Ok(Self(SavedForecaster { columns, forecaster }))
    }

    /// The report as JSON, and for each predicted step its value, mean, log density, cumulative
    /// chance and CRPS.
    #[staticmethod]
    fn backtest<'py>(
        py: Python<'py>,
        values: Vec<f64>,
        others: Matrix,
        options: Options,
        refit: Option<usize>,
    ) -> Result<(String, Chances<'py>)> {
        let (series, settings) =
            (Series::new(&values).with_others(others.as_array())?, settings(options)?);
        let tested = watched(py, false, |pulse| {
            Ok(Backtest::run_watched(&series, &settings, refit, &|| pulse.beat(String::new))?)
        })?;
        let rows = tested.records[tested.chosen].predictions.iter();
        let rows: Vec<_> = rows
            .map(|own| {
                [own.actual, own.predictive.mean(), own.log_density, own.cumulative, own.crps]
            })
            .collect();
        Ok((forecast::report(&tested).to_string(), Array2::from(rows).into_pyarray(py)))
    }

    fn save(&self, path: PathBuf) -> Result<()> {
        self.0.save(path).map_err(unwritten)
    }

    /// Its columns, settings and regimes, as JSON.
    fn summary(&self) -> String {
        let SavedForecaster { columns, forecaster } = &self.0;
        let Settings { estimator, returns, .. } = forecaster.settings();
        json!({ "columns": columns, "estimator": estimator, "returns": returns, "regimes": forecaster.regimes() }).to_string()
    }

    /// The same model after some more values.
    fn extended(&self, py: Python, values: Vec<f64>, others: Matrix) -> Result<Self> {
        let (mut saved, others) = (self.0.clone(), others.as_array());
        detached(py, || {
            for (value, others) in values.into_iter().zip(others.outer_iter()) {
                saved.forecaster.push(value, &others.to_vec())?;
            }
            Ok(Self(saved))
        })
    }

    fn log_density(&self, value: f64) -> f64 {
        self.0.forecaster.predictive().log_density(value)
    }

    /// The summaries of the values, their totals and the prices, as JSON.
    fn forecast(
        &self,
        py: Python,
        horizon: usize,
        quantiles: Vec<f64>,
        risk: f64,
        draws: (usize, u64),
    ) -> Result<String> {
        let (paths, seed) = draws;
        let outlook = detached(py, || {
            Ok(self.0.forecaster.forecast(&Request { horizon, quantiles, risk, paths, seed })?)
        })?;
        Ok(json!({ "values": outlook.values, "totals": outlook.totals, "prices": outlook.prices })
            .to_string())
    }

    fn simulate<'py>(
        &self,
        py: Python<'py>,
        horizon: usize,
        draws: (usize, u64),
        prices: bool,
    ) -> Result<Chances<'py>> {
        let forecaster = &self.0.forecaster;
        let drawn = detached(py, || Ok(forecaster.simulate(horizon, draws.0, draws.1)?))?;
        Ok(prices.then(|| forecaster.prices(&drawn)).flatten().unwrap_or(drawn).into_pyarray(py))
    }
}
