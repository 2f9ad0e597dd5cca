//! The training loop: Baum-Welch, or Viterbi training.

use std::ops::ControlFlow;

use super::{Rule, Start};
use crate::{Alignment, Error, Hmm, Learn, Regularisation, Result, Sequences};

/// The settings of a training run.
#[derive(Clone, Debug, PartialEq)]
pub struct Training {
    /// Soft for Baum-Welch, hard for Viterbi training.
    pub alignment: Alignment,
    /// How the start is estimated.
    pub start: Start,
    /// Priors, floors and frozen groups.
    pub regularisation: Regularisation,
    /// The most updates.
    pub iterations: usize,
    /// Training has converged when less than this much log-likelihood is still to be gained for
    /// every thousand frames, judging by how fast the gains shrink. It does not depend on units.
    pub tolerance: f64,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            alignment: Alignment::Soft,
            start: Start::Auto,
            regularisation: Regularisation::default(),
            iterations: 1000,
            tolerance: 1e-5,
        }
    }
}

/// How training went.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The last model's log-likelihood, or that of its best paths in Viterbi training.
    pub log_likelihood: f64,
    /// The log-likelihood plus the log prior, of the first model and after each update.
    pub objectives: Vec<f64>,
    /// Whether it met its tolerance.
    pub converged: bool,
    /// The sequences that the model cannot produce, which were left out.
    pub left_out: Vec<usize>,
}

impl Report {
    /// The number of updates.
    pub fn iterations(&self) -> usize {
        self.objectives.len().saturating_sub(1)
    }

    /// What further updates would gain if the gains kept shrinking at their latest rate.
    fn gain_to_come(&self) -> f64 {
        match *self.objectives {
            [.., before, last] if last <= before => 0.0,
            [.., first, before, last] if last - before < before - first => {
                (last - before) / (1.0 - (last - before) / (before - first))
            }
            _ => f64::INFINITY,
        }
    }
}

/// A trained model.
#[derive(Clone, Debug)]
pub struct Fit<E> {
    /// The model.
    pub model: Hmm<E>,
    /// How training went.
    pub report: Report,
}

impl Training {
    /// Trains a model from its present parameters.
    pub fn fit<E: Learn>(&self, model: &Hmm<E>, data: &Sequences) -> Result<Fit<E>> {
        let rule = model.rule(data, self.start, &self.regularisation)?;
        self.fit_by(model, data, &rule, &mut |_| ControlFlow::Continue(()))
    }

    /// As [`fit`](Self::fit), with a rule in place of these settings' start and regularisation.
    /// `watch` sees the report after each pass over the data, and can stop the run.
    pub fn fit_by<E: Learn>(
        &self,
        model: &Hmm<E>,
        data: &Sequences,
        rule: &Rule<E>,
        watch: &mut dyn FnMut(&Report) -> ControlFlow<()>,
    ) -> Result<Fit<E>> {
        if data.rows() == 0 {
            return Err(Error::InvalidData("there are no frames to train on".into()));
        }
        let tolerance = self.tolerance * (data.rows() as f64 / 1000.0).max(1.0);
        let (mut model, mut report) = (model.conformed(rule)?, Report::default());
        loop {
            let statistics = model.statistics(data, self.alignment)?;
            if statistics.left_out.len() == data.count() {
                return Err(model.trellis().impossible(data, 0));
            }
            report.objectives.push(statistics.log_likelihood + model.log_prior(rule));
            // A sequence that has just become possible lowers the objective, yet is progress.
            let same_data = report.left_out == statistics.left_out;
            report.converged = same_data && report.gain_to_come() < tolerance;
            report.log_likelihood = statistics.log_likelihood;
            report.left_out.clone_from(&statistics.left_out);
            if watch(&report).is_break()
                || report.converged
                || report.iterations() >= self.iterations
            {
                return Ok(Fit { model, report });
            }
            model = model.update(&statistics, rule)?;
        }
    }
}
