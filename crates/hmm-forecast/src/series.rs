//! The data of a forecast.

use hmm_core::{Error, Result};
use ndarray::{ArrayView2, s};

/// Larger values would overflow when they are squared and summed.
const LARGEST: f64 = 1e100;

/// Values in order of time, and other columns that become known together with each.
#[derive(Clone, Copy, Debug)]
pub struct Series<'a> {
    pub(crate) values: &'a [f64],
    pub(crate) others: ArrayView2<'a, f64>,
}

impl<'a> Series<'a> {
    /// The most values.
    pub const MAX_VALUES: usize = 10_000_000;
    /// The most other columns.
    pub const MAX_OTHERS: usize = 100;

    /// Finite values, with no other columns.
    pub fn new(values: &'a [f64]) -> Self {
        let others = ArrayView2::from_shape((values.len(), 0), &[]).expect("it has no cells");
        Self { values, others }
    }

    /// Adds a row of other columns for each value. NaN is a missing entry.
    pub fn with_others(self, others: ArrayView2<'a, f64>) -> Result<Self> {
        if others.nrows() != self.values.len() {
            let (rows, values) = (others.nrows(), self.values.len());
            return Err(Error::InvalidData(format!(
                "the other columns have {rows} rows for {values} values"
            )));
        }
        Ok(Self { others, ..self })
    }

    pub(crate) fn first(self, count: usize) -> Self {
        Self { values: &self.values[..count], others: self.others.slice_move(s![..count, ..]) }
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = (f64, Vec<f64>)> {
        self.values.iter().copied().zip(self.others.outer_iter().map(|row| row.to_vec()))
    }

    pub(crate) fn check(&self, returns: bool) -> Result<()> {
        if self.values.len() > Self::MAX_VALUES || self.others.ncols() > Self::MAX_OTHERS {
            return Err(Error::Unsupported(format!(
                "a forecast takes up to {} values and {} other columns",
                Self::MAX_VALUES,
                Self::MAX_OTHERS
            )));
        }
        self.rows()
            .enumerate()
            .try_for_each(|(row, (value, others))| check_row(row, value, &others, returns))
    }

    /// The values that a model is of: these, or their log changes.
    pub(crate) fn modelled(&self, returns: bool) -> Vec<f64> {
        let changes = || self.values.array_windows().map(|[old, new]| (new / old).ln()).collect();
        if returns { changes() } else { self.values.to_vec() }
    }
}

pub(crate) fn check_row(row: usize, value: f64, others: &[f64], returns: bool) -> Result<()> {
    let (column, reason) = if value.is_nan() || value.abs() > LARGEST {
        (0, format!("{value} is not a number within ±{LARGEST:e}"))
    } else if returns && value < 1.0 / LARGEST {
        (0, format!("{value} has no logarithm; log changes need prices above 0"))
    } else if let Some(at) = others.iter().position(|other| other.abs() > LARGEST) {
        (at + 1, format!("{} is not a number within ±{LARGEST:e}", others[at]))
    } else {
        return Ok(());
    };
    Err(Error::Value { row, column, reason })
}
