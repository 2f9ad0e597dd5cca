//! A network that estimates P(density | frames).

use hmm_core::{Error, Result};
use ndarray::{Array2, ArrayView2};

use crate::{Network, Outputs};

/// A network, and what its outputs mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimator {
    pub(crate) network: Network,
    pub(crate) outputs: Outputs,
}

impl Estimator {
    /// Joins a network to as many outputs as it has.
    pub fn new(network: Network, outputs: Outputs) -> Result<Self> {
        let (has, needs) = (network.shape().outputs(), outputs.width());
        if has != needs {
            return Err(Error::InvalidModel(format!("its network has {has} outputs, not {needs}")));
        }
        outputs.check()?;
        Ok(Self { network, outputs })
    }

    /// The layers.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// What their outputs mean.
    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// The log posteriors (frames × densities) of one utterance, whose values must be finite.
    pub fn log_posteriors(&self, features: ArrayView2<f32>) -> Result<Array2<f32>> {
        Ok(self.outputs.scores(self.network.forward(features)?))
    }
}
