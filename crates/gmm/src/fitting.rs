//! Fitting one mixture to a matrix of points.

use hmm_core::{DensityId, Emission, Error, Learn, Regularisation, Report, Result, Sequences};
use ndarray::ArrayView2;
use rand::Rng;

use crate::{Mixtures, MixturesRule, Shape};

/// Each start gets so many updates before the best is chosen.
const TRIAL_ITERATIONS: usize = 10;

/// The settings for fitting a mixture.
#[derive(Clone, Debug, PartialEq)]
pub struct Fitting {
    /// The number of components.
    pub components: usize,
    /// The constraints on their covariances.
    pub shape: Shape,
    /// Priors, floors and frozen groups.
    pub regularisation: Regularisation,
    /// The number of k-means++ starts. Each runs briefly, and the best is continued.
    pub starts: usize,
    /// The most updates.
    pub iterations: usize,
    /// Fitting has converged when an update gains less than this much for each point.
    pub tolerance: f64,
}

impl Default for Fitting {
    fn default() -> Self {
        Self {
            components: 1,
            shape: Shape::default(),
            regularisation: Regularisation::default(),
            starts: 4,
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

/// A fit in progress.
struct Run {
    fitted: Fitted,
    /// The update of the fitted mixture.
    next: Mixtures,
}

impl Run {
    fn new(mixture: &Mixtures) -> Self {
        let fitted = Fitted { mixture: mixture.clone(), report: Report::default() };
        Self { fitted, next: mixture.clone() }
    }

    fn objective(&self) -> f64 {
        self.fitted.report.objectives.last().copied().unwrap_or(f64::NEG_INFINITY)
    }
}

impl Fitting {
    /// Fits a mixture to points, one a row. NaN is a missing value.
    pub fn fit(&self, points: ArrayView2<f64>, rng: &mut dyn Rng) -> Result<Fitted> {
        let data = Sequences::single(points);
        let template = Mixtures::standard(1, self.components, data.columns(), self.shape)?;
        let rule = self.rule(&template, &data)?;
        let assignment = vec![DensityId(0); data.rows()];
        let mut trial = || {
            let run = Run::new(&template.seed(data.frames(), &assignment, &rule, rng)?);
            self.advance(run, &data, &rule, self.iterations.min(TRIAL_ITERATIONS))
        };
        let mut best = trial()?;
        for _ in 1..if self.components > 1 { self.starts } else { 1 } {
            let run = trial()?;
            if run.objective() > best.objective() {
                best = run;
            }
        }
        Ok(self.advance(best, &data, &rule, self.iterations)?.fitted)
    }

    /// Trains a mixture from its present parameters, keeping its own components and shape.
    pub fn refit(&self, mixture: &Mixtures, points: ArrayView2<f64>) -> Result<Fitted> {
        let data = Sequences::single(points);
        let rule = self.rule(mixture, &data)?;
        Ok(self.advance(Run::new(mixture), &data, &rule, self.iterations)?.fitted)
    }

    fn rule(&self, mixture: &Mixtures, data: &Sequences) -> Result<MixturesRule> {
        mixture.check(data.frames())?;
        if data.frames().iter().all(|x| x.is_nan()) {
            return Err(Error::InvalidData("there are no values to fit a mixture to".into()));
        }
        mixture.rule(data, &self.regularisation)
    }

    /// Continues a run until it converges or has had so many updates.
    fn advance(
        &self,
        mut run: Run,
        data: &Sequences,
        rule: &MixturesRule,
        updates: usize,
    ) -> Result<Run> {
        let Fitted { mixture, report } = &mut run.fitted;
        while !report.converged && report.objectives.len() <= updates {
            let (next, log_likelihood) = run.next.em_step(data.frames(), rule)?;
            *mixture = std::mem::replace(&mut run.next, next);
            report.log_likelihood = log_likelihood;
            let objective = log_likelihood + mixture.log_prior(rule);
            let enough = self.tolerance * data.rows() as f64;
            report.converged =
                report.objectives.last().is_some_and(|last| objective - last < enough);
            report.objectives.push(objective);
        }
        Ok(run)
    }
}
