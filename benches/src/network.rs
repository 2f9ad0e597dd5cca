//! The network workload: a multilayer perceptron of a speech recogniser's size.

use markova::hybrid::{Network, Optimiser, Regularisers};
use markova::{DensityId, Result};
use ndarray::Array2;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// Eleven frames of 39 features in, 120 states out.
pub const WIDTHS: [usize; 4] = [429, 512, 512, 120];
/// The frames in a batch.
pub const BATCH: usize = 256;
/// The batches in a pass.
pub const BATCHES: usize = 16;
/// Adam's usual learning rate.
const RATE: f32 = 1e-3;

/// A network with random weights, and frames with random targets.
pub struct Workload {
    /// The network before training.
    pub network: Network,
    /// Frames × inputs.
    pub frames: Array2<f32>,
    /// The state of each frame.
    pub targets: Vec<DensityId>,
}

impl Workload {
    /// The same seed gives the same workload.
    pub fn new(seed: u64) -> Result<Self> {
        let mut rng = StdRng::seed_from_u64(seed);
        let (network, rows) = (Network::random(&WIDTHS, &mut rng)?, BATCH * BATCHES);
        let frames =
            Array2::from_shape_simple_fn((rows, network.inputs()), || rng.sample(StandardNormal));
        let targets =
            (0..rows).map(|_| DensityId::new(rng.random_range(0..network.outputs()))).collect();
        Ok(Self { network, frames, targets })
    }

    fn batches(&self) -> impl Iterator<Item = (ndarray::ArrayView2<'_, f32>, &[DensityId])> {
        self.frames.axis_chunks_iter(ndarray::Axis(0), BATCH).zip(self.targets.chunks(BATCH))
    }

    /// Plain Adam, about to take its first step.
    pub fn optimiser(&self) -> Optimiser {
        Optimiser::new(self.network.clone(), Regularisers::default(), 0).expect("they are valid")
    }

    /// Takes a step on each batch.
    pub fn train(&self, optimiser: &mut Optimiser) {
        for (batch, targets) in self.batches() {
            optimiser.step(batch, targets, RATE).expect("the shapes fit");
        }
    }

    /// Finds the log posteriors of each batch, and returns the mean cross-entropy.
    pub fn infer(&self) -> f64 {
        let mut total = 0.0;
        for (batch, targets) in self.batches() {
            let logs = self.network.forward(batch).expect("the shapes fit");
            let own = targets.iter().enumerate().map(|(row, target)| logs[[row, target.index()]]);
            total -= own.map(f64::from).sum::<f64>();
        }
        total / self.targets.len() as f64
    }
}
