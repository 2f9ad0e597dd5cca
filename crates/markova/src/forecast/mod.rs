//! From a column of a file to a forecast.
//!
//! ```
//! use markova::forecast::{Forecaster, History, Request, Settings};
//! use markova::io::parse;
//!
//! let row = |day: i32| format!("{:.2}\n", 100.0 + f64::from(day * day).sin());
//! let file = "Close\n".to_owned() + &(0..100).map(row).collect::<String>();
//! let history = History::new(parse("prices.csv", file.as_bytes(), &Default::default())?)?;
//! let forecaster = history.fit(&Settings { returns: true, ..Settings::default() })?;
//! let outlook = forecaster.forecast(&Request { horizon: 5, ..Request::default() })?;
//! assert!((outlook.prices[4].mean - 100.0).abs() < 5.0);
//! # Ok::<(), markova::Error>(())
//! ```
//!
//! The rest of this module is the crate `hmm-forecast`.

mod file;
mod report;

pub use file::SavedForecaster;
pub use hmm_forecast::*;
use hmm_io::Dataset;
use ndarray::Array2;
pub use report::{report, verdict};

use crate::observations::{Encoding, listed};
use crate::{Error, HmmError, Observations, Result};

/// A file's one observed column and its extra ones, in the rows where that has a value. A row without
/// one is a day on which the market was closed, so the step after it is from the last value there was.
#[derive(Clone, Debug)]
pub struct History {
    /// The file, with the extra columns after the observed one.
    data: Dataset,
    rows: Vec<usize>,
    values: Vec<f64>,
    others: Array2<f64>,
}

impl History {
    /// Takes a file that was read with one column, and any others as extras.
    pub fn new(mut data: Dataset) -> Result<Self> {
        let refuse = |reason: String| Err(hmm_io::Error::new(reason).in_file(&data.path).into());
        if data.columns.len() != 1 {
            return refuse(format!(
                "choose one of its columns with --column: {}",
                listed(&data.names())
            ));
        }
        if data.sequences.len() > 1 {
            let by = data
                .id_column
                .as_ref()
                .map_or(String::new(), |name| format!(", by its column {name:?}"));
            return refuse(format!(
                "it holds {} series{by}; a forecast is of one",
                data.sequences.len()
            ));
        }
        data.columns.append(&mut data.extras);
        let encodings = vec![Encoding::Numbers; data.columns.len()];
        let Observations { dataset: data, sequences, .. } = Observations::new(data, &encodings)?;
        let frames = sequences.frames();
        let rows: Vec<_> = (0..frames.nrows()).filter(|&row| !frames[[row, 0]].is_nan()).collect();
        let values = rows.iter().map(|&row| frames[[row, 0]]).collect();
        let others = Array2::from_shape_fn((rows.len(), frames.ncols() - 1), |(at, other)| {
            frames[[rows[at], other + 1]]
        });
        Ok(Self { data, rows, values, others })
    }

    /// The names of the column and of the others.
    pub fn names(&self) -> Vec<&str> {
        self.data.names()
    }

    /// The values.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// A value's date as the file spells it, if it has dates.
    pub fn date(&self, at: usize) -> Option<String> {
        Some(self.data.dates.as_ref()?.text(self.rows[at])?.into_owned())
    }

    /// The rows without a value, and the other columns' missing entries.
    pub fn gaps(&self) -> (usize, usize) {
        (self.data.rows() - self.rows.len(), self.others.iter().filter(|x| x.is_nan()).count())
    }

    /// A note that places each of the last few [`jumps`], which may be faults in the file.
    pub fn jumps(&self) -> Vec<String> {
        const SHOWN: usize = 5;
        let note = |at: usize| {
            let [old, new] = [self.values[at - 1], self.values[at]];
            let reason = format!(
                "the jump from {old} to {new} is taken as real; check for a bad cell, a split or a gap"
            );
            self.data.error_at(self.rows[at], Some(0), reason).to_string()
        };
        jumps(&self.values).into_iter().rev().take(SHOWN).rev().map(note).collect()
    }

    /// As [`Forecaster::fit`].
    pub fn fit(&self, settings: &Settings) -> Result<Forecaster> {
        self.with_series(|series| Forecaster::fit(series, settings))
    }

    /// As [`Forecaster::following`].
    pub fn followed_by(&self, forecaster: &Forecaster) -> Result<Forecaster> {
        self.with_series(|series| forecaster.following(series))
    }

    /// As [`Backtest::run`].
    pub fn backtest(&self, settings: &Settings, refit: Option<usize>) -> Result<Backtest> {
        self.with_series(|series| Backtest::run(series, settings, refit))
    }

    /// Places a job's faults in the file.
    fn with_series<T>(&self, job: impl FnOnce(&Series) -> hmm_core::Result<T>) -> Result<T> {
        let series = Series::new(&self.values).with_others(self.others.view())?;
        job(&series).map_err(|error| match error {
            HmmError::Value { row, column, reason } => {
                Error::in_data(HmmError::Value { row: self.rows[row], column, reason }, &self.data)
            }
            HmmError::Unsupported(_) => error.into(),
            _ => hmm_io::Error::new(error.to_string())
                .in_column(self.names()[0])
                .in_file(&self.data.path)
                .into(),
        })
    }
}
