//! One model, as its file holds it.

use std::collections::HashMap;
use std::path::PathBuf;

use markova::emissions::{Family, Trials};
use markova::{Alignment, DensityId, Dynamics, Emission, Hmm, Outcome, SUM_TOLERANCE};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayDyn, ToPyArray};
use pyo3::prelude::*;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::arrays::{self, Data};
use crate::build;
use crate::errors::{Result, invalid, unwritten};
use crate::inference::{self, Chances, Path, pass};
use crate::running::detached;
use crate::training::Statistics;

/// The most values in a sample, which then takes 16 GB.
const MOST_DRAWN: usize = 1 << 31;

#[pyclass(frozen, module = "markova._core")]
pub struct Model(pub markova::Model);

#[pymethods]
impl Model {
    /// From the text of a model file.
    #[new]
    fn new(text: &str) -> Result<Self> {
        Ok(Self(markova::Model::parse("the model", text)?))
    }

    fn __getnewargs__(&self) -> Result<(String,)> {
        Ok((self.to_json()?,))
    }

    fn to_json(&self) -> Result<String> {
        Ok(self.0.to_json()?)
    }

    fn save(&self, path: PathBuf) -> Result<()> {
        self.to_json()?;
        self.0.save(path).map_err(unwritten)
    }

    /// This model with another's names and notes, and perhaps other names for its columns.
    fn annotated(&self, like: Option<&Self>, columns: Option<Vec<String>>) -> Self {
        let mut notes = like.map(|own| own.0.notes.clone()).unwrap_or_default();
        if like.is_some_and(|own| own.0.hmm != self.0.hmm) {
            notes.fit.clear();
        }
        notes.columns = columns.unwrap_or(notes.columns);
        Self(markova::Model { hmm: self.0.hmm.clone(), notes })
    }

    /// Whether it has another's parameters, and not merely some of them.
    fn same_as(&self, other: &Self) -> bool {
        let parts =
            |own: &Self| (own.0.hmm.automaton().clone(), build::arrays_of(own.0.hmm.emission()));
        let is_whole =
            |at| (other.0.hmm.emission().mass(DensityId::new(at)) - 1.0).abs() <= SUM_TOLERANCE;
        parts(self) == parts(other) && (0..other.0.hmm.states()).all(is_whole)
    }

    #[getter]
    fn kind(&self) -> &'static str {
        self.0.hmm.emission().name()
    }

    /// Whether it is open-ended, with no ties, durations or covariates.
    #[getter]
    fn is_plain(&self) -> bool {
        let hmm = &self.0.hmm;
        hmm.automaton().end().is_none()
            && hmm.ties().is_none()
            && *hmm.dynamics() == Dynamics::Markov
    }

    #[getter]
    fn columns(&self) -> Vec<String> {
        self.0.notes.columns.clone()
    }

    #[getter]
    fn width(&self) -> usize {
        self.0.hmm.trellis().columns()
    }

    #[getter]
    fn unseen_symbol(&self) -> Option<String> {
        self.0.notes.unseen_symbol.clone()
    }

    /// Each column's symbols, if it has any.
    #[getter]
    fn alphabets(&self) -> Vec<Option<Vec<String>>> {
        (0..self.width()).map(|column| self.0.alphabet(column).map(<[_]>::to_vec)).collect()
    }

    #[getter]
    fn covariance_type(&self) -> Option<&'static str> {
        let Family::GaussianMixture(mixtures) = self.0.hmm.emission() else { return None };
        Some(build::shape_name(mixtures.shape()))
    }

    #[getter]
    fn trials(&self) -> Option<u64> {
        let Family::Multinomial(own) = self.0.hmm.emission() else { return None };
        if let Trials::Fixed(trials) = own.trials() { Some(trials) } else { None }
    }

    #[getter]
    fn start<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.0.hmm.automaton().start().to_pyarray(py)
    }

    #[getter]
    fn transitions<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        self.0.hmm.automaton().transitions().into_pyarray(py)
    }

    fn arrays<'py>(&self, py: Python<'py>) -> HashMap<String, Bound<'py, PyArrayDyn<f64>>> {
        build::arrays_of(self.0.hmm.emission())
            .into_iter()
            .map(|(name, own)| (name, own.into_pyarray(py)))
            .collect()
    }

    fn stationary<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<f64>>> {
        Ok(self.0.hmm.stationary()?.into_pyarray(py))
    }

    fn score(&self, py: Python, data: Data) -> Result<f64> {
        pass(py, &self.0.hmm, &data, Hmm::log_likelihood)
    }

    fn scores(&self, py: Python, data: Data) -> Result<Vec<f64>> {
        pass(py, &self.0.hmm, &data, Hmm::log_likelihoods)
    }

    fn viterbi<'py>(&self, py: Python<'py>, data: Data) -> Result<Path<'py>> {
        inference::viterbi(py, &self.0.hmm, &data)
    }

    fn posteriors<'py>(&self, py: Python<'py>, data: Data) -> Result<(f64, Chances<'py>)> {
        inference::posteriors(py, &self.0.hmm, &data)
    }

    fn filtered<'py>(&self, py: Python<'py>, data: Data) -> Result<Chances<'py>> {
        Ok(pass(py, &self.0.hmm, &data, Hmm::filtered)?.into_pyarray(py))
    }

    fn statistics(&self, py: Python, data: Data) -> Result<Statistics> {
        pass(py, &self.0.hmm, &data, |hmm, data| hmm.statistics(data, Alignment::Soft))
            .map(Statistics)
    }

    /// Frames and their states, from a given first state or else from the start.
    fn sample<'py>(
        &self,
        py: Python<'py>,
        length: usize,
        seed: u64,
        first: Option<usize>,
    ) -> Result<(Chances<'py>, Bound<'py, PyArray1<i64>>)> {
        let (hmm, states) = (&self.0.hmm, self.0.hmm.states());
        if length.saturating_mul(self.width()) > MOST_DRAWN
            || first.is_some_and(|first| first >= states)
        {
            return Err(invalid(format!(
                "a sample has up to {MOST_DRAWN} values, and begins in a state below {states}"
            )));
        }
        let from = |first| {
            hmm.with_automaton(
                hmm.automaton()
                    .clone()
                    .with_start((0..states).map(|at| f64::from(at == first)).collect())?,
            )
        };
        let (started, rng) =
            (first.map(from).transpose()?, &mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let drawn = detached(py, || Ok(started.as_ref().unwrap_or(hmm).sample(length, rng)))?;
        if drawn.outcome == Outcome::Hung {
            return Err(invalid("the model hung, since its probabilities add up to less than 1"));
        }
        Ok((drawn.frames.into_pyarray(py), arrays::states(py, &drawn.states)))
    }
}
