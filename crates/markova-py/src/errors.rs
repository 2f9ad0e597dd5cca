//! Failures as Python's own exceptions.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

/// Any failure of a call.
pub struct Failure(pub PyErr);

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Failure> for PyErr {
    fn from(Failure(error): Failure) -> Self {
        error
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

/// A `ValueError`.
pub fn invalid(message: impl ToString) -> Failure {
    Failure(PyValueError::new_err(message.to_string()))
}

/// An `OSError`, for a file that could not be written.
pub fn unwritten(error: impl ToString) -> Failure {
    Failure(PyOSError::new_err(error.to_string()))
}

macro_rules! invalid_from {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                invalid(error)
            }
        }
    )*};
}

invalid_from!(
    markova::Error,
    markova::HmmError,
    markova::io::Error,
    markova::metric::Error,
    serde_json::Error
);

/// The value of an enum that has some name.
pub fn named<T: DeserializeOwned>(what: &str, name: &str) -> Result<T> {
    serde_json::from_value(name.to_lowercase().replace('_', "-").into())
        .map_err(|error| invalid(format!("{what}: {error}")))
}
