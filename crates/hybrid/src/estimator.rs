//! What decoding and training ask of a network.

use std::ops::Range;

use hmm_core::Result;
use ndarray::{Array2, ArrayView2};
use rand::Rng;

use crate::Path;

/// A model of P(density | frames). It sees a whole utterance, so it may use any context.
pub trait Estimator: Send + Sync {
    /// The number of values in a frame.
    fn columns(&self) -> usize;

    /// The number of posteriors for each frame.
    fn densities(&self) -> usize;

    /// The log posteriors (frames × densities) of one utterance, whose values must be finite.
    fn log_posteriors(&self, features: ArrayView2<f32>) -> Result<Array2<f32>>;
}

/// An utterance with a target for each frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    /// Frames × columns.
    pub features: Array2<f32>,
    /// The density of each frame.
    pub targets: Path,
}

/// An estimator in training. It cuts utterances into batches as suits it.
pub trait Learner: Estimator {
    /// Learns from one pass over `examples`, and returns their mean cross-entropy. `progress` is
    /// this pass's part of the whole training, within 0 to 1, from which the learning rate follows.
    fn learn(
        &mut self,
        examples: &[Example],
        progress: Range<f32>,
        rng: &mut dyn Rng,
    ) -> Result<f64>;
}
