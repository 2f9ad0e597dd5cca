//! Comparing two models of one family.

use std::borrow::Cow;

use gmm::{Component, Covariance, Mixtures};
use hmm_core::{Emission, Error, Overlap, Product, Result};
use ndarray::{Array1, Array2, Axis};

use super::Family;
use crate::{Multinomial, Regime};

/// Runs an expression on two models of the same one of the listed families.
macro_rules! both {
    ($pair:expr, $($variant:ident)|*, ($a:ident, $b:ident) => $body:expr, $other:pat => $rest:expr) => {
        match $pair {
            $((Family::$variant($a), Family::$variant($b)) => $body,)*
            $other => $rest,
        }
    };
}

impl Family {
    /// The form in which this model is compared: a regression on nothing is a Gaussian, and any
    /// other is refused.
    pub fn comparable(&self) -> Result<Cow<'_, Self>> {
        let Self::Regression(model) = self else { return Ok(Cow::Borrowed(self)) };
        if model.lags() > 0 || model.equation().regressors > 0 {
            return Err(Error::Unsupported(
                "regression emissions cannot be compared exactly: they depend on lags or regressors"
                    .into(),
            ));
        }
        let gaussian = |regime: &Regime| {
            let covariance = match model.equation().diagonal {
                true => Covariance::Diagonal(regime.covariance.diag().to_owned()),
                false => Covariance::Full(regime.covariance.clone()),
            };
            vec![Component { weight: 1.0, mean: regime.level.column(0).to_owned(), covariance }]
        };
        Ok(Cow::Owned(Mixtures::new(model.regimes().iter().map(gaussian).collect())?.into()))
    }

    /// The [comparable](Self::comparable) model whose column k is this one's `order[k]`. The
    /// columns of a part of a mixed model must stay next to each other.
    pub fn reordered(&self, order: &[usize]) -> Result<Self> {
        let mut sorted = order.to_vec();
        sorted.sort_unstable();
        if !sorted.into_iter().eq(0..self.columns()) {
            let message = format!("{order:?} is not an order of {} columns", self.columns());
            return Err(Error::Unsupported(message));
        }
        Ok(match &*self.comparable()? {
            Self::GaussianMixture(model) => model.marginal(order)?.into(),
            Self::Poisson(model) => model.marginal(order)?.into(),
            Self::NegativeBinomial(model) => model.marginal(order)?.into(),
            Self::StudentT(model) => model.marginal(order)?.into(),
            Self::Gamma(model) => model.marginal(order)?.into(),
            Self::VonMises(model) => model.marginal(order)?.into(),
            Self::Multinomial(model) => {
                Multinomial::new(model.table().select(Axis(1), order).view(), model.trials())?
                    .into()
            }
            Self::Mixed(model) => {
                let reader = |column: &usize| model.layout().find(|(own, _)| own.contains(column));
                let runs = order.chunk_by(|a, b| reader(a).is_some_and(|(own, _)| own.contains(b)));
                let parts = runs.map(|run| match reader(&run[0]) {
                    Some((own, part)) if own.len() == run.len() => {
                        part.reordered(&run.iter().map(|column| column - own.start).collect::<Vec<_>>())
                    }
                    _ => Err(Error::Unsupported(
                        "mixed emissions cannot be compared when their columns are grouped differently"
                            .into(),
                    )),
                });
                model.with_parts(parts)?.into()
            }
            one_column => one_column.clone(),
        })
    }

    fn mismatch(&self, other: &Self) -> Error {
        let (a, b) = (self.name(), other.name());
        Error::Unsupported(format!("{a} emissions cannot be compared exactly with {b} emissions"))
    }
}

impl Overlap for Family {
    fn log_overlaps(&self, other: &Self) -> Result<Array2<f64>> {
        both!(
            (&*self.comparable()?, &*other.comparable()?),
            Categorical | GaussianMixture | Multinomial | Poisson | NegativeBinomial | StudentT
                | Gamma | VonMises | Mixed,
            (a, b) => a.log_overlaps(b),
            _ => Err(self.mismatch(other))
        )
    }

    fn log_self_overlaps(&self) -> Result<Array1<f64>> {
        let model = self.comparable()?;
        both!(
            (&*model, &*model),
            GaussianMixture | Poisson | NegativeBinomial | StudentT | Gamma | VonMises | Mixed,
            (a, _same) => a.log_self_overlaps(),
            _ => Ok(self.log_overlaps(self)?.diag().to_owned())
        )
    }
}

impl Product for Family {
    fn product(&self, other: &Self, log_kappa: f64) -> Result<Self> {
        both!(
            (&*self.comparable()?, &*other.comparable()?),
            Categorical | GaussianMixture | Gamma | VonMises | Mixed,
            (a, b) => a.product(b, log_kappa).map(Self::from),
            (a, b) => Err(if a.name() == b.name() {
                Error::Unsupported(format!("a product of {0} emissions is not {0}", a.name()))
            } else {
                self.mismatch(other)
            })
        )
    }
}
