//! The priors by which posteriors become scaled likelihoods: p(x | q)/p(x) = P(q | x)/P(q).

use hmm_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::Share;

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

    /// The same for each of so many densities, which leaves the posteriors as they are.
    pub fn uniform(densities: usize) -> Result<Self> {
        Self::new(vec![1.0; densities])
    }

    /// The frequencies of frames' shares, with one frame added for each density.
    pub(crate) fn count<'a>(
        shares: impl Iterator<Item = &'a Share>,
        densities: usize,
    ) -> Result<Self> {
        let mut counts = vec![1.0; densities];
        shares.for_each(|&(density, weight)| counts[density.index()] += f64::from(weight));
        Self::new(counts)
    }

    /// ln P(q) for each density.
    pub fn logs(&self) -> &[f64] {
        &self.logs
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
