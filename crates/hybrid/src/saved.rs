//! A hybrid taken apart for a file: a description, and matrices of weights.

use hmm_core::{Error, Result};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{Estimator, Hybrid, Network, Outputs, Priors, Segmental, Shape};

/// All of a [`Hybrid`] but its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    estimators: Vec<(Shape, Outputs)>,
    priors: Priors,
    mixtures: f64,
    segmental: Option<(Shape, Outputs)>,
}

impl Description {
    /// The number of matrices that belong to it.
    pub fn layers(&self) -> usize {
        self.estimators.iter().chain(&self.segmental).map(|(shape, _)| shape.layers.len()).sum()
    }
}

impl Hybrid {
    /// Its description, and each network's [layers](Network::layers) in turn.
    pub fn to_parts(&self) -> (Description, Vec<Array2<f32>>) {
        let describe = |own: &Estimator| (own.network.shape().clone(), own.outputs.clone());
        let segmental = self.segmental.as_ref().map(Segmental::estimator);
        let description = Description {
            estimators: self.estimators.iter().map(describe).collect(),
            priors: self.priors.clone(),
            mixtures: self.mixtures,
            segmental: segmental.map(describe),
        };
        let all = self.estimators.iter().chain(segmental);
        (description, all.flat_map(|own| own.network.layers()).collect())
    }

    /// Checks and joins what [`to_parts`](Self::to_parts) gave.
    pub fn from_parts(description: Description, mut layers: &[Array2<f32>]) -> Result<Self> {
        let Description { estimators, priors, mixtures, segmental } = description;
        let mut build = |(shape, outputs): (Shape, Outputs)| {
            let own = layers.split_off(..shape.layers.len()).unwrap_or_default();
            Estimator::new(Network::from_layers(shape, own)?, outputs)
        };
        let hybrid =
            Self::new(estimators.into_iter().map(&mut build).collect::<Result<_>>()?, priors)?;
        let segmental = segmental.map(|own| Segmental::new(build(own)?, hybrid.columns()));
        if !(0.0..=1.0).contains(&mixtures) {
            return Err(Error::InvalidModel("the mixtures' weight is not from 0 to 1".into()));
        }
        Ok(Self { mixtures, segmental: segmental.transpose()?, ..hybrid })
    }
}
