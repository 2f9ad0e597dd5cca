//! The four passes over data, for any emission, and a chain that takes ready-made scores.

use markova::{Automaton, Emission, GivenScores, Hmm, Sequences};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use crate::arrays::{self, Data, Matrix, Vector};
use crate::errors::Result;
use crate::running::detached;

/// Below so many cells, a pass is over before another thread would wake, and is never divided.
const SMALL: usize = 20_000;

pub type Path<'py> = (f64, Bound<'py, PyArray1<i64>>);
pub type Chances<'py> = Bound<'py, PyArray2<f64>>;

pub fn pass<E: Emission, T: Send>(
    py: Python,
    hmm: &Hmm<E>,
    data: &Data,
    job: impl FnOnce(&Hmm<E>, &Sequences) -> markova::Result<T, markova::HmmError> + Send,
) -> Result<T> {
    let data = arrays::sequences(data)?;
    if data.rows() * hmm.states() * (hmm.states() + data.columns()) < SMALL {
        return Ok(job(hmm, &data)?);
    }
    detached(py, || Ok(job(hmm, &data)?))
}

pub fn viterbi<'py, E: Emission>(py: Python<'py>, hmm: &Hmm<E>, data: &Data) -> Result<Path<'py>> {
    let paths = pass(py, hmm, data, Hmm::viterbi)?;
    Ok((paths.log_probabilities.iter().sum(), arrays::states(py, &paths.states)))
}

pub fn posteriors<'py, E: Emission>(
    py: Python<'py>,
    hmm: &Hmm<E>,
    data: &Data,
) -> Result<(f64, Chances<'py>)> {
    let found = pass(py, hmm, data, Hmm::posteriors)?;
    Ok((found.log_likelihoods.iter().sum(), found.probabilities.into_pyarray(py)))
}

pub fn automaton(start: &Vector, transitions: &Matrix) -> Result<Automaton> {
    Ok(Automaton::new(start.as_array(), transitions.as_array(), None)?)
}

/// A Markov chain whose frames are log scores, one for each state.
#[pyclass(frozen, module = "markova._core")]
pub struct Chain(Hmm<GivenScores>);

#[pymethods]
impl Chain {
    #[new]
    fn new(start: Vector, transitions: Matrix, end: Option<Vector>) -> Result<Self> {
        let end = end.as_ref().map(Vector::as_array);
        let automaton = Automaton::new(start.as_array(), transitions.as_array(), end)?;
        let densities = automaton.states();
        Ok(Self(Hmm::new(automaton, GivenScores { densities })?))
    }

    fn score(&self, py: Python, data: Data) -> Result<f64> {
        pass(py, &self.0, &data, Hmm::log_likelihood)
    }

    fn scores(&self, py: Python, data: Data) -> Result<Vec<f64>> {
        pass(py, &self.0, &data, Hmm::log_likelihoods)
    }

    fn viterbi<'py>(&self, py: Python<'py>, data: Data) -> Result<Path<'py>> {
        viterbi(py, &self.0, &data)
    }

    fn posteriors<'py>(&self, py: Python<'py>, data: Data) -> Result<(f64, Chances<'py>)> {
        posteriors(py, &self.0, &data)
    }

    fn filtered<'py>(&self, py: Python<'py>, data: Data) -> Result<Chances<'py>> {
        Ok(pass(py, &self.0, &data, Hmm::filtered)?.into_pyarray(py))
    }
}
