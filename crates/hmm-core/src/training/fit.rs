//! The training loop: Baum-Welch, or Viterbi training.

use std::ops::ControlFlow;

use super::{Rule, Run, Start};
use crate::{Alignment, Hmm, Learn, Regularisation, Result, Sequences};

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
    /// Whether slow Baum-Welch training leaps ahead along its last two steps. A leap that gains
    /// counts as one update, and one that does not is dropped. The first two updates are plain.
    pub accelerated: bool,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            alignment: Alignment::Soft,
            start: Start::Auto,
            regularisation: Regularisation::default(),
            iterations: 1000,
            tolerance: 1e-6,
            accelerated: true,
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
    /// `watch` sees the report at first and after each update, and can stop the run.
    pub fn fit_by<E: Learn>(
        &self,
        model: &Hmm<E>,
        data: &Sequences,
        rule: &Rule<E>,
        watch: &mut dyn FnMut(&Report) -> ControlFlow<()>,
    ) -> Result<Fit<E>> {
        let mut run = Run::new(self, model, data, rule)?;
        while watch(run.report()).is_continue() && !run.is_over() {
            run.step()?;
        }
        Ok(run.into_fit())
    }
}
