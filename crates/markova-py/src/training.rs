//! Baum-Welch in steps, so that Python can watch it and a cluster can share it.

use std::ops::ControlFlow;

use markova::emissions::{Family, FamilyRule};
use markova::gmm::Beliefs;
use markova::{Group, Learn, Progress, Regularisation, Rule, Search, Start, StartRule, Training};
use ndarray::Array2;
use numpy::PyReadonlyArray3;
use pyo3::prelude::*;

use crate::arrays::{self, Data, Matrix, Vector};
use crate::errors::{Result, invalid, named};
use crate::inference::pass;
use crate::model::Model;
use crate::running::{detached, watched};

/// What a model learns from some sequences. Those of one model add.
#[pyclass(frozen, module = "markova._core")]
pub struct Statistics(pub markova::Statistics);

#[pymethods]
impl Statistics {
    #[new]
    fn new(text: &str) -> Result<Self> {
        Ok(Self(serde_json::from_str(text)?))
    }

    fn __getnewargs__(&self) -> Result<(String,)> {
        Ok((serde_json::to_string(&self.0)?,))
    }

    fn __add__(&self, other: &Self) -> Result<Self> {
        let mut sum = self.0.clone();
        sum.merge(&other.0)?;
        Ok(Self(sum))
    }

    #[getter]
    fn log_likelihood(&self) -> f64 {
        self.0.log_likelihood
    }

    #[getter]
    fn sequences(&self) -> usize {
        self.0.sequences
    }

    #[getter]
    fn left_out(&self) -> Vec<usize> {
        self.0.left_out.clone()
    }
}

/// How models of one shape are updated.
#[pyclass(module = "markova._core")]
pub struct Trainer {
    shape: markova::Hmm<Family>,
    training: Training,
    rule: Rule<Family>,
    /// Frames that join every update, and their weights in each state.
    imagined: Option<(Array2<f64>, Array2<f64>)>,
}

fn groups(names: &[String]) -> Result<Vec<Group>> {
    names.iter().map(|name| named("group", name)).collect()
}

fn check_counts<'a>(mut counts: impl Iterator<Item = &'a f64>) -> Result<()> {
    let sound = counts.all(|count| (0.0..f64::INFINITY).contains(count));
    sound.then_some(()).ok_or_else(|| invalid("a prior's counts must be finite, and 0 or more"))
}

#[pymethods]
impl Trainer {
    /// Settles the floors and the default priors on a sample of the data.
    #[new]
    fn new(
        py: Python,
        model: &Model,
        sample: Data,
        start: &str,
        frozen: Vec<String>,
        regularised: bool,
    ) -> Result<Self> {
        let start = match start {
            "auto" => Start::Auto,
            "free" => Start::Free,
            "stationary" => Start::Stationary,
            _ => {
                return Err(invalid(format!(
                    "start must be 'auto', 'free' or 'stationary', not {start:?}"
                )));
            }
        };
        let plain = if regularised { Regularisation::default() } else { Regularisation::none() };
        let regularisation = Regularisation { frozen: groups(&frozen)?, ..plain };
        let rule =
            pass(py, &model.0.hmm, &sample, |hmm, data| hmm.rule(data, start, &regularisation))?;
        let training = Training { start, regularisation, ..Training::default() };
        Ok(Self { shape: model.0.hmm.clone(), training, rule, imagined: None })
    }

    /// Imaginary counts of each start and of each move, in place of the default ones.
    fn count(&mut self, starts: Option<Vector>, moves: Option<Matrix>) -> Result<()> {
        if let Some(starts) = starts.filter(|_| self.rule.start != StartRule::Frozen) {
            check_counts(starts.as_array().iter())?;
            self.rule.start = StartRule::Counts(starts.as_array().to_vec());
        }
        if let Some(moves) = moves.as_ref().map(Matrix::as_array) {
            check_counts(moves.iter())?;
            let arcs = self.shape.automaton().arcs().iter();
            self.rule.arc_counts =
                arcs.map(|arc| moves[[arc.from.index(), arc.to.index()]]).collect();
        }
        Ok(())
    }

    /// Imaginary frames, with a weight in each state.
    fn imagine(&mut self, frames: Matrix, weights: Matrix) -> Result<()> {
        check_counts(frames.as_array().iter().chain(weights.as_array()))?;
        self.imagined = Some((frames.as_array().to_owned(), weights.as_array().to_owned()));
        Ok(())
    }

    /// A conjugate prior for Gaussians, with a row for each component.
    fn believe(
        &mut self,
        py: Python,
        sample: Data,
        means: (Vector, Matrix, Vector),
        scatters: (PyReadonlyArray3<f64>, Vector),
        least_variance: f64,
    ) -> Result<()> {
        let ((weights, means, mean_counts), (scatters, scatter_counts)) = (means, scatters);
        let Family::GaussianMixture(mixtures) = self.shape.emission() else {
            return Err(invalid("only Gaussians have such a prior"));
        };
        let beliefs = Beliefs {
            weights: weights.as_array().to_owned(),
            means: means.as_array().to_owned(),
            mean_counts: mean_counts.as_array().to_owned(),
            scatters: scatters.as_array().to_owned(),
            scatter_counts: scatter_counts.as_array().to_owned(),
            least_variance,
        };
        let sample = arrays::sequences(&sample)?;
        let regularisation =
            Regularisation { prior: Some(0.0), ..self.training.regularisation.clone() };
        let rule = detached(py, || Ok(mixtures.rule(&sample, &regularisation)?))?;
        self.rule.emission = FamilyRule::new(rule.believing(beliefs));
        Ok(())
    }

    /// The best of several short runs on a sample. The `given` groups keep their first values.
    fn search(
        &self,
        py: Python,
        sample: Data,
        given: Vec<String>,
        effort: (u64, usize, Option<usize>),
    ) -> Result<Model> {
        let (seed, iterations, starts) = effort;
        let (training, sample) =
            (Training { iterations, ..self.training.clone() }, arrays::sequences(&sample)?);
        let (search, shape) =
            (Search { training, seed, starts, given: groups(&given)? }, &self.shape);
        watched(py, false, |pulse| {
            let found = search.fit_watched(shape, &sample, &mut |progress| {
                pulse.beat(String::new);
                if matches!(progress, Progress::Training(_)) {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;
            Ok(Model(found.model.into()))
        })
    }

    fn update(&self, model: &Model, statistics: &Statistics) -> Result<Model> {
        let hmm = &model.0.hmm;
        let imagined = self
            .imagined
            .as_ref()
            .map(|(frames, weights)| hmm.imagined(&statistics.0, frames.view(), weights.view()));
        Ok(Model(
            hmm.update(imagined.transpose()?.as_ref().unwrap_or(&statistics.0), &self.rule)?.into(),
        ))
    }

    fn free_parameters(&self) -> usize {
        self.shape.free_parameters(&self.rule)
    }
}
