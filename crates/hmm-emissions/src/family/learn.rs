//! Training whichever family the enum holds.

use std::any::Any;
use std::sync::Arc;

use hmm_core::{DensityId, Error, Learn, Parameter, Parametric, Regularisation, Result, Sequences};
use ndarray::ArrayView2;
use rand::Rng;

use super::{Family, each};

/// How a [`Family`] is updated: the rule of the model that it holds.
#[derive(Clone, Debug)]
pub struct FamilyRule(Arc<dyn Any + Send + Sync>);

impl FamilyRule {
    /// Wraps a family's own rule, such as a [`CategoricalRule`](hmm_core::CategoricalRule).
    pub fn new(rule: impl Any + Send + Sync) -> Self {
        Self(Arc::new(rule))
    }

    fn of<E: Learn<Rule: 'static>>(&self, _model: &E) -> Result<&E::Rule> {
        let fault = || Error::Unsupported("the rule was settled for another family".into());
        self.0.downcast_ref().ok_or_else(fault)
    }
}

impl Learn for Family {
    type Rule = FamilyRule;

    fn rule(&self, data: &Sequences, regularisation: &Regularisation) -> Result<FamilyRule> {
        each!(self, model => model.rule(data, regularisation).map(FamilyRule::new))
    }

    fn sums(&self) -> usize {
        each!(self, model => model.sums())
    }

    fn accumulate(&self, frames: ArrayView2<f64>, posteriors: ArrayView2<f64>, sums: &mut [f64]) {
        each!(self, model => model.accumulate(frames, posteriors, sums));
    }

    fn update(&self, sums: &[f64], rule: &FamilyRule) -> Result<Self> {
        each!(self, model => model.update(sums, rule.of(model)?).map(Self::from))
    }

    fn log_prior(&self, rule: &FamilyRule) -> f64 {
        each!(self, model => rule.of(model).map_or(0.0, |rule| model.log_prior(rule)))
    }

    fn seed(
        &self,
        frames: ArrayView2<f64>,
        assignment: &[DensityId],
        rule: &FamilyRule,
        rng: &mut dyn Rng,
    ) -> Result<Self> {
        each!(self, model => model.seed(frames, assignment, rule.of(model)?, rng).map(Self::from))
    }
}

impl Parametric for Family {
    fn parameters(&self) -> Vec<Parameter> {
        each!(self, model => model.parameters())
    }

    fn with_parameters(&self, parameters: &[Parameter]) -> Result<Self> {
        each!(self, model => model.with_parameters(parameters).map(Self::from))
    }

    fn select(&self, owners: &[DensityId]) -> Result<Self> {
        each!(self, model => model.select(owners).map(Self::from))
    }
}
