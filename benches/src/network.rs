//! The network workloads: a perceptron, a recurrent net and a time-delay net of a recogniser's size.

use markova::hybrid::{Network, Optimiser, Outputs, Regularisers, Shape, Strand, Units, Window};
use markova::{DensityId, Result};
use ndarray::Array2;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const STATES: usize = 120;
const OUTPUTS: Outputs = Outputs::Tied(STATES);
/// Adam's usual learning rate.
const RATE: f32 = 1e-3;
const ONE_FRAME: Window = Window { reach: 0, spacing: 1 };

/// The workloads' names.
pub const NAMES: [&str; 3] = ["mlp", "rnn", "tdnn"];

/// A network with random weights, and frames with random targets.
pub struct Workload {
    /// The network before training.
    pub network: Network,
    /// Frames × inputs.
    pub frames: Array2<f32>,
    /// The state of each frame.
    pub targets: Vec<DensityId>,
    /// The sequences in a batch, and the frames in a sequence.
    pub batch: (usize, usize),
    /// The sequences that one thread takes.
    part: usize,
}

impl Workload {
    /// One of [`NAMES`]. The same seed gives the same workload.
    pub fn new(name: &str, seed: u64) -> Result<Self> {
        let frames = Shape::new(39, ONE_FRAME, 1);
        let (shape, batch, part, batches) = match name {
            "mlp" => (Shape::new(429, ONE_FRAME, 1).mlp(&[512; 2], STATES), (8, 32), 1, 16),
            "rnn" => {
                let state = frames.with(Units::Sigmoid, 256, &[(Some(0), -1), (None, 0)]);
                (state.then(Units::Linear, STATES, &[0]), (32, 100), 32, 2)
            }
            _ => (frames.tdnn(256, &[1, 2, 3], STATES), (32, 100), 8, 1),
        };
        let (mut rng, rows) = (StdRng::seed_from_u64(seed), batches * batch.0 * batch.1);
        let frames =
            Array2::from_shape_simple_fn((rows, shape.columns), || rng.sample(StandardNormal));
        let targets = (0..rows).map(|_| DensityId::new(rng.random_range(0..STATES))).collect();
        Ok(Self { network: Network::random(shape, &mut rng)?, frames, targets, batch, part })
    }

    fn strands(&self) -> Vec<Strand<'_>> {
        let (values, rows) = (self.frames.as_slice().expect("a new array"), self.batch.1);
        let sequences = values.chunks(rows * self.frames.ncols()).enumerate();
        sequences
            .map(|(utterance, features)| Strand { utterance, features, first: 0, rows })
            .collect()
    }

    /// Plain Adam, about to take its first step.
    pub fn optimiser(&self) -> Optimiser {
        Optimiser::new(self.network.clone(), Regularisers::default(), 0).expect("they are valid")
    }

    /// Takes a step on each batch.
    pub fn train(&self, optimiser: &mut Optimiser) {
        for batch in self.strands().chunks(self.batch.0) {
            let parts: Vec<_> = batch.chunks(self.part).map(<[_]>::to_vec).collect();
            optimiser.step(&parts, RATE, |strand, rows| {
                for (row, &target) in
                    rows.chunks_mut(STATES).zip(&self.targets[strand.utterance * strand.rows..])
                {
                    OUTPUTS.loss(row, &[(target, 1.0)], &[]);
                }
            });
        }
    }

    /// Finds the log posteriors of each batch, and returns the mean cross-entropy.
    pub fn infer(&self) -> f64 {
        let (mut total, mut targets) = (0.0, self.targets.iter());
        for batch in self.strands().chunks(self.batch.0) {
            let logs = OUTPUTS.scores(self.network.forward_strands(batch));
            let own =
                logs.outer_iter().zip(&mut targets).map(|(logs, target)| logs[target.index()]);
            total -= own.map(f64::from).sum::<f64>();
        }
        total / self.targets.len() as f64
    }
}
