//! Fitting one mixture to a matrix of points.

use hmm_core::{DensityId, Emission, Error, Learn, Regularisation, Report, Result, Sequences};
use ndarray::{Array2, ArrayView2};
use rand::Rng;

use crate::{Mixtures, MixturesRule, Shape};

/// The settings for fitting a mixture.
#[derive(Clone, Debug, PartialEq)]
pub struct Fitting {
    /// The number of components.
    pub components: usize,
    /// The constraints on their covariances.
    pub shape: Shape,
    /// Priors, floors and frozen groups.
    pub regularisation: Regularisation,
    /// The most updates.
    pub iterations: usize,
    /// Fitting has converged when an update gains less than this for each point.
    pub tolerance: f64,
}

impl Default for Fitting {
    fn default() -> Self {
        Self {
            components: 1,
            shape: Shape::default(),
            regularisation: Regularisation::default(),
            iterations: 1000,
            tolerance: 1e-6,
        }
    }
}

/// A fitted mixture.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// The mixture, as a model of one density.
    pub mixture: Mixtures,
    /// How fitting went.
    pub report: Report,
}

impl Fitting {
    /// Fits a mixture to points, one a row.
    pub fn fit(&self, points: ArrayView2<f64>, rng: &mut dyn Rng) -> Result<Fitted> {
        let data = Sequences::single(points);
        let template = Mixtures::standard(1, self.components, data.columns(), self.shape)?;
        template.check(data.frames())?;
        let rule = template.rule(&data, &self.regularisation)?;
        let mut mixture =
            template.seed(data.frames(), &vec![DensityId(0); data.rows()], &rule, rng)?;
        let mut report = Report::default();
        loop {
            let (next, log_likelihood) = mixture.em_step(data.frames(), &rule)?;
            let objective = log_likelihood + mixture.log_prior(&rule);
            report.converged = report
                .objectives
                .last()
                .is_some_and(|last| objective - last < self.tolerance * data.rows() as f64);
            report.objectives.push(objective);
            report.log_likelihood = log_likelihood;
            if report.converged || report.iterations() >= self.iterations {
                return Ok(Fitted { mixture, report });
            }
            mixture = next;
        }
    }
}

impl Mixtures {
    /// One step of expectation-maximisation for a model of one density: the next model, and this
    /// one's log-likelihood.
    pub fn em_step(&self, points: ArrayView2<f64>, rule: &MixturesRule) -> Result<(Self, f64)> {
        if self.densities() != 1 {
            return Err(Error::Unsupported("points are fitted by a model of one density".into()));
        }
        let data = Sequences::single(points);
        let (mut scores, mut sums) = (Array2::zeros((data.rows(), 1)), vec![0.0; self.sums()]);
        self.log_scores(data.frames(), scores.view_mut());
        self.accumulate(data.frames(), Array2::ones(scores.dim()).view(), &mut sums);
        Ok((self.update(&sums, rule)?, scores.sum()))
    }
}
