//! NumPy's arrays as the library's data.

use markova::{Sequences, StateId};
use ndarray::ArrayView2;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::{Result, invalid};

pub type Vector<'py> = PyReadonlyArray1<'py, f64>;
pub type Matrix<'py> = PyReadonlyArray2<'py, f64>;
pub type Integers<'py> = PyReadonlyArray1<'py, i64>;

/// Frames end to end, each sequence's length unless there is one, and each row's state or −1.
pub type Data<'py> = (Matrix<'py>, Option<Integers<'py>>, Option<Integers<'py>>);

/// Borrows the frames, unless they are not row-major.
pub fn sequences<'a>((frames, lengths, labels): &'a Data) -> Result<Sequences<'a>> {
    let frames: ArrayView2<'a, f64> = frames.as_array();
    let data = match lengths {
        None => Sequences::single(frames),
        Some(lengths) => {
            let lengths = lengths.as_array().into_iter().map(|&length| usize::try_from(length));
            let lengths = lengths.collect::<std::result::Result<Vec<_>, _>>();
            Sequences::new(frames, &lengths.map_err(|_| invalid("a length is below 0"))?)?
        }
    };
    let Some(labels) = labels else { return Ok(data) };
    let known =
        |&label: &i64| (label >= 0).then(|| StateId(u32::try_from(label).unwrap_or(u32::MAX)));
    Ok(data.with_labels(labels.as_array().iter().map(known).collect())?)
}

pub fn states<'py>(py: Python<'py>, states: &[StateId]) -> Bound<'py, PyArray1<i64>> {
    PyArray1::from_iter(py, states.iter().map(|state| i64::from(state.0)))
}
