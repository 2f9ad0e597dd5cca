//! Choosing among models by an information criterion.

use std::ops::ControlFlow;

use super::{Found, Search, Watch};
use crate::{Error, Hmm, Learn, Report, Result, Rule, Sequences};

/// A way to weigh a model's fit against its size. Lower is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Criterion {
    /// Akaike's: 2k − 2·ln L.
    Aic,
    /// Schwarz's: k·ln n − 2·ln L.
    #[default]
    Bic,
}

/// A fitted model's likelihood and size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Criteria {
    /// Its number of states.
    pub states: usize,
    /// ln L.
    pub log_likelihood: f64,
    /// k, its number of [free parameters](Hmm::free_parameters).
    pub parameters: usize,
    /// n, the rows in the likelihood: not those that are wholly missing, that serve only as lags
    /// or that are in a sequence left out.
    pub observations: usize,
}

impl Criteria {
    /// Counts on the shape, since a zero that training arrives at is an estimate.
    pub(super) fn new<E: Learn>(
        shape: &Hmm<E>,
        data: &Sequences,
        rule: &Rule<E>,
        report: &Report,
    ) -> Self {
        let (columns, lags) = (shape.emission().columns(), shape.emission().lags());
        let used = (0..data.count()).filter(|index| report.left_out.binary_search(index).is_err());
        let frames = used.flat_map(|sequence| {
            data.values(data.range(sequence)).chunks_exact(data.columns().max(1)).skip(lags)
        });
        Self {
            states: shape.states(),
            log_likelihood: report.log_likelihood,
            parameters: shape.free_parameters(rule),
            observations: frames
                .filter(|frame| frame[..columns].iter().any(|x| !x.is_nan()))
                .count(),
        }
    }

    /// Akaike's information criterion.
    pub fn aic(&self) -> f64 {
        2.0 * (self.parameters as f64 - self.log_likelihood)
    }

    /// The Bayesian information criterion.
    pub fn bic(&self) -> f64 {
        self.parameters as f64 * (self.observations.max(1) as f64).ln() - 2.0 * self.log_likelihood
    }

    /// One or the other.
    pub fn by(&self, criterion: Criterion) -> f64 {
        match criterion {
            Criterion::Aic => self.aic(),
            Criterion::Bic => self.bic(),
        }
    }
}

/// The best of several fitted models.
#[derive(Clone, Debug)]
pub struct Choice<E: Learn> {
    /// The best.
    pub best: Found<E>,
    /// Its place among the shapes.
    pub index: usize,
    /// For each shape that was tried, in order, how it did or why it could not be fitted.
    pub table: Vec<Result<Criteria>>,
}

impl Search {
    /// Fits each shape and keeps the best by a criterion, or the first of equals. One that leaves
    /// out fewer sequences is always better. It fails, with the first error, only if all do.
    pub fn choose<E: Learn>(
        &self,
        shapes: impl IntoIterator<Item = Hmm<E>>,
        data: &Sequences,
        criterion: Criterion,
        watch: Watch,
    ) -> Result<Choice<E>> {
        let rank = |found: &Found<E>| (found.report.left_out.len(), found.criteria.by(criterion));
        let (mut best, mut table) = (None::<(usize, Found<E>)>, Vec::new());
        let mut flow = ControlFlow::Continue(());
        for (index, shape) in shapes.into_iter().enumerate() {
            let found = self.fit_watched(&shape, data, &mut |progress| {
                flow = watch(progress);
                flow
            });
            table.push(found.as_ref().map(|found| found.criteria).map_err(Error::clone));
            if let Ok(found) = found
                && best.as_ref().is_none_or(|(_, best)| rank(&found) < rank(best))
            {
                best = Some((index, found));
            }
            if flow.is_break() {
                break;
            }
        }
        match best {
            Some((index, best)) => Ok(Choice { best, index, table }),
            None => Err(table.into_iter().find_map(Result::err).unwrap_or_else(|| {
                Error::Unsupported("there are no models to choose among".into())
            })),
        }
    }
}
