//! Scaled likelihoods: by Bayes's rule, p(x | q)/p(x) = P(q | x)/P(q).

use hmm_core::{DensityId, Error, Result};
use ndarray::{Array2, ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::Estimator;

/// The share of frames that belongs to each density. Only the ratios matter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>", into = "Vec<f64>")]
pub struct Priors {
    shares: Vec<f64>,
    logs: Vec<f64>,
}

impl Priors {
    /// Priors in proportion to positive `shares`.
    pub fn new(shares: Vec<f64>) -> Result<Self> {
        let total: f64 = shares.iter().sum();
        if !total.is_normal() || shares.iter().any(|&share| share <= 0.0) {
            return Err(Error::InvalidModel("priors must be positive, finite numbers".into()));
        }
        let logs = shares.iter().map(|share| share.ln() - total.ln()).collect();
        Ok(Self { shares, logs })
    }

    /// The frequencies of frames' `targets`, with one frame added for each density.
    pub(crate) fn count(
        targets: impl Iterator<Item = DensityId>,
        densities: usize,
    ) -> Result<Self> {
        let mut counts = vec![1.0; densities];
        targets.for_each(|target| counts[target.index()] += 1.0);
        Self::new(counts)
    }

    /// ln P(q) for each density.
    pub fn logs(&self) -> &[f64] {
        &self.logs
    }

    /// The log scaled likelihoods of an utterance, given an estimator of as many densities.
    pub(crate) fn scale(
        &self,
        estimator: &dyn Estimator,
        features: ArrayView2<f32>,
    ) -> Result<Array2<f64>> {
        Ok(estimator.log_posteriors(features)?.mapv(f64::from) - ArrayView1::from(&self.logs))
    }
}

impl TryFrom<Vec<f64>> for Priors {
    type Error = Error;

    fn try_from(shares: Vec<f64>) -> Result<Self> {
        Self::new(shares)
    }
}

impl From<Priors> for Vec<f64> {
    fn from(priors: Priors) -> Self {
        priors.shares
    }
}

/// An estimator with the priors that turn its posteriors into emission scores.
#[derive(Clone, Debug, PartialEq)]
pub struct Hybrid<E> {
    estimator: E,
    priors: Priors,
}

impl<E: Estimator> Hybrid<E> {
    /// Joins an estimator to a prior for each of its densities.
    pub fn new(estimator: E, priors: Priors) -> Result<Self> {
        let (densities, given) = (estimator.densities(), priors.logs.len());
        if densities != given {
            return Err(Error::InvalidModel(format!(
                "there are {given} priors for {densities} densities"
            )));
        }
        Ok(Self { estimator, priors })
    }

    /// The same estimator with other priors. It needs no new training.
    pub fn with_priors(self, priors: Priors) -> Result<Self> {
        Self::new(self.estimator, priors)
    }

    /// The network.
    pub fn estimator(&self) -> &E {
        &self.estimator
    }

    /// The priors.
    pub fn priors(&self) -> &Priors {
        &self.priors
    }

    /// The log scaled likelihoods (frames × densities) of one utterance.
    pub fn log_scores(&self, features: ArrayView2<f32>) -> Result<Array2<f64>> {
        self.priors.scale(&self.estimator, features)
    }
}
