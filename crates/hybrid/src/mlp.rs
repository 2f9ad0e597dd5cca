//! Bourlard's estimator: a multilayer perceptron on a window of frames.

use std::f32::consts::PI;
use std::ops::Range;

use hmm_core::{Error, Result};
use ndarray::{Array2, ArrayView2, CowArray, Ix2};
use rand::Rng;
use rand::seq::SliceRandom;

use crate::graph::check_targets;
use crate::window::check_features;
use crate::{Estimator, Example, Learner, Network, Optimiser, Regularisers, Window};

/// The share of training over which the learning rate rises from 0, while Adam's moments settle.
const WARM_UP: f32 = 0.03;

/// A [`Network`] that reads a [`Window`] of frames.
#[derive(Clone, Debug, PartialEq)]
pub struct Mlp {
    window: Window,
    network: Network,
}

impl Mlp {
    /// Joins a window to a network whose inputs are whole frames of it.
    pub fn new(window: Window, network: Network) -> Result<Self> {
        if !network.inputs().is_multiple_of(window.frames()) {
            return Err(Error::InvalidModel(format!(
                "the network's {} inputs do not make a window of {} frames",
                network.inputs(),
                window.frames()
            )));
        }
        Ok(Self { window, network })
    }

    /// The frames that it sees.
    pub fn window(&self) -> Window {
        self.window
    }

    /// The layers.
    pub fn network(&self) -> &Network {
        &self.network
    }
}

impl Estimator for Mlp {
    fn columns(&self) -> usize {
        self.network.inputs() / self.window.frames()
    }

    fn densities(&self) -> usize {
        self.network.outputs()
    }

    fn log_posteriors(&self, features: ArrayView2<f32>) -> Result<Array2<f32>> {
        slide(self.window, &self.network, features)
    }
}

fn slide(window: Window, network: &Network, features: ArrayView2<f32>) -> Result<Array2<f32>> {
    let columns = network.inputs() / window.frames();
    check_features(features, columns)?;
    let features = features.as_standard_layout();
    let values = row_major(&features);
    Ok(network
        .forward_rows(features.nrows(), &|frame, row| window.fill(values, columns, frame, row)))
}

fn row_major<'a>(features: &'a CowArray<f32, Ix2>) -> &'a [f32] {
    features.as_slice().expect("the standard layout")
}

/// The shape of an [`Mlp`], and how it learns.
#[derive(Clone, Debug, PartialEq)]
pub struct MlpSettings {
    /// The frames that it sees.
    pub window: Window,
    /// The widths of the hidden layers.
    pub hidden: Vec<usize>,
    /// Dropout and weight decay.
    pub regularisers: Regularisers,
    /// The frames in a step.
    pub batch: usize,
    /// The highest learning rate. The rate falls from it to 0 along half a cosine.
    pub rate: f32,
}

impl Default for MlpSettings {
    fn default() -> Self {
        Self {
            window: Window { reach: 4, spacing: 1 },
            hidden: vec![256, 256],
            regularisers: Regularisers { dropout: 0.2, weight_decay: 0.05 },
            batch: 256,
            rate: 2e-3,
        }
    }
}

/// An [`Mlp`] in training. Its batches are frames drawn from all utterances.
#[derive(Clone, Debug)]
pub struct MlpLearner {
    optimiser: Optimiser,
    settings: MlpSettings,
}

impl MlpLearner {
    /// A learner with random weights, for frames of `columns` values.
    pub fn new(
        columns: usize,
        densities: usize,
        settings: &MlpSettings,
        rng: &mut dyn Rng,
    ) -> Result<Self> {
        if settings.batch == 0 || !(0.0..=1.0).contains(&settings.rate) {
            let message =
                "a batch needs at least one frame, and the learning rate must be from 0 to 1";
            return Err(Error::Unsupported(message.into()));
        }
        let inputs = columns.saturating_mul(settings.window.frames());
        let network =
            Network::random(&[&[inputs], &settings.hidden[..], &[densities]].concat(), rng)?;
        let optimiser = Optimiser::new(network, settings.regularisers, rng.next_u64())?;
        Ok(Self { optimiser, settings: settings.clone() })
    }

    /// What it has learnt.
    pub fn finish(self) -> Mlp {
        Mlp { window: self.settings.window, network: self.optimiser.network().clone() }
    }

    fn check(&self, example: &Example) -> Result<()> {
        let (frames, densities) = (example.features.nrows(), self.densities());
        check_targets(&example.targets, frames, densities)?;
        check_features(example.features.view(), self.columns())
    }

    fn rate(&self, progress: f32) -> f32 {
        self.settings.rate * (progress / WARM_UP).min(1.0) * (1.0 + (PI * progress).cos()) / 2.0
    }
}

impl Estimator for MlpLearner {
    fn columns(&self) -> usize {
        self.optimiser.network().inputs() / self.settings.window.frames()
    }

    fn densities(&self) -> usize {
        self.optimiser.network().outputs()
    }

    fn log_posteriors(&self, features: ArrayView2<f32>) -> Result<Array2<f32>> {
        slide(self.settings.window, self.optimiser.network(), features)
    }
}

impl Learner for MlpLearner {
    fn learn(
        &mut self,
        examples: &[Example],
        progress: Range<f32>,
        rng: &mut dyn Rng,
    ) -> Result<f64> {
        examples.iter().try_for_each(|example| self.check(example))?;
        let features: Vec<_> = examples.iter().map(|e| e.features.as_standard_layout()).collect();
        let mut frames = Vec::new();
        for (example, features) in examples.iter().zip(&features) {
            frames.extend(
                example.targets.iter().enumerate().map(|(t, &to)| (row_major(features), t, to)),
            );
        }
        frames.shuffle(rng);

        let (window, columns) = (self.settings.window, self.columns());
        let steps = frames.len().div_ceil(self.settings.batch);
        let (mut targets, mut loss) = (Vec::new(), 0.0);
        rayon::scope(|_| {
            for step in 0..steps {
                // Even batches, since a last one of a few frames would be a step of pure noise.
                let batch = &frames[step * frames.len() / steps..(step + 1) * frames.len() / steps];
                targets.clear();
                targets.extend(batch.iter().map(|&(_, _, target)| target));
                let done = (step as f32 + 0.5) / steps as f32;
                let rate = self.rate(progress.start + done * (progress.end - progress.start));
                let source =
                    |k: usize, row: &mut [f32]| window.fill(batch[k].0, columns, batch[k].1, row);
                loss += self.optimiser.step_rows(&source, &targets, rate) / steps as f64;
            }
        });
        Ok(loss)
    }
}
