//! Estimators and priors that together score frames in place of emission densities.

use hmm_core::{Error, Result};
use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::{Estimator, Priors, Segmental};

/// No mixture counts as further below a frame's best than this, since a Gaussian's tails are too
/// thin to be believed about one odd frame.
const FARTHEST: f64 = 40.0;

/// One or more estimators, averaged in the log domain, and the priors that turn their posteriors
/// into emission scores.
#[derive(Clone, Debug, PartialEq)]
pub struct Hybrid {
    pub(crate) estimators: Vec<Estimator>,
    pub(crate) priors: Priors,
    /// The weight with which [`combined`](Self::combined) adds another model's log scores.
    pub mixtures: f64,
    /// A network that judges whole segments, to choose among the best hypotheses.
    pub segmental: Option<Segmental>,
}

impl Hybrid {
    /// Joins estimators of the same frames and densities to a prior for each density.
    pub fn new(estimators: Vec<Estimator>, priors: Priors) -> Result<Self> {
        let size = |own: &Estimator| (own.network.shape().columns, own.outputs.densities());
        let first = estimators.first().map(size);
        let fault = match first {
            Some(_) if estimators.iter().any(|own| Some(size(own)) != first) => {
                "its estimators differ in their columns or densities".to_owned()
            }
            Some((_, densities)) if densities != priors.logs().len() => {
                format!("there are {} priors for {densities} states", priors.logs().len())
            }
            Some(_) => return Ok(Self { estimators, priors, mixtures: 0.0, segmental: None }),
            None => "a hybrid needs an estimator".to_owned(),
        };
        Err(Error::InvalidModel(fault))
    }

    /// The same estimators with other priors. They need no new training.
    pub fn with_priors(self, priors: Priors) -> Result<Self> {
        let Self { estimators, mixtures, segmental, .. } = self;
        Ok(Self { mixtures, segmental, ..Self::new(estimators, priors)? })
    }

    /// The estimators.
    pub fn estimators(&self) -> &[Estimator] {
        &self.estimators
    }

    /// The priors.
    pub fn priors(&self) -> &Priors {
        &self.priors
    }

    /// The number of values in a frame.
    pub fn columns(&self) -> usize {
        self.estimators[0].network.shape().columns
    }

    /// The number of scores for each frame.
    pub fn densities(&self) -> usize {
        self.priors.logs().len()
    }

    /// The log scaled likelihoods (frames × densities) of one utterance.
    pub fn log_scores(&self, features: ArrayView2<f32>) -> Result<Array2<f64>> {
        let mut total = self.estimators[0].log_posteriors(features)?;
        for estimator in &self.estimators[1..] {
            total += &estimator.log_posteriors(features)?;
        }
        let share = 1.0 / self.estimators.len() as f64;
        Ok(total.mapv(|log| f64::from(log) * share) - ArrayView1::from(self.priors.logs()))
    }

    /// Those, plus the `mixtures`' log scores of the same frames times a `weight`, which is usually its own.
    pub fn combined(
        &self,
        features: ArrayView2<f32>,
        weight: f64,
        mixtures: impl FnOnce(&mut Array2<f64>),
    ) -> Result<Array2<f64>> {
        let mut scores = self.log_scores(features)?;
        if weight > 0.0 {
            let mut others = Array2::zeros(scores.dim());
            mixtures(&mut others);
            for (mut row, others) in scores.outer_iter_mut().zip(others.outer_iter()) {
                let best = others.fold(f64::MIN, |best, &x| if x > best { x } else { best });
                row.zip_mut_with(&others, |score, x| *score += weight * (x - best).max(-FARTHEST));
            }
        }
        Ok(scores)
    }
}
