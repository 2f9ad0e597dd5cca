//! Back-propagation of the cross-entropy, and Adam.
//!
//! A step has two parallel phases. First each strip of 32 rows goes forward and back alone. Then
//! each panel of weights sums its gradient over the strips in order, and is updated. No sum depends
//! on the number of threads.

use hmm_core::{DensityId, Error, Result};
use hmm_kernels::dense::{AdamStep, Line, Moments, SIDE, Strip, Weights};
use ndarray::{Array2, ArrayView2};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

use crate::graph::check_targets;
use crate::network::{Activations, Network, RowSource, rows_of};

/// What keeps a network from learning its training data by heart.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Regularisers {
    /// The share of hidden units that each row loses, from 0 to below 1.
    pub dropout: f32,
    /// The share of each weight that a step removes, per unit of the learning rate.
    pub weight_decay: f32,
}

/// A [`Network`] in training. After the first step of a size, steps allocate nothing.
#[derive(Clone, Debug)]
pub struct Optimiser {
    network: Network,
    regularisers: Regularisers,
    moments: Vec<Vec<Moments>>,
    tapes: Vec<Tape>,
    steps: u64,
    seed: u64,
}

impl Optimiser {
    /// Starts from a network's weights. `seed` decides which units drop out.
    pub fn new(mut network: Network, regularisers: Regularisers, seed: u64) -> Result<Self> {
        let Regularisers { dropout, weight_decay } = regularisers;
        if !(0.0..1.0).contains(&dropout) || !(0.0..f32::INFINITY).contains(&weight_decay) {
            return Err(Error::Unsupported(format!(
                "dropout ({dropout}) must be from 0 to below 1, and weight decay ({weight_decay}) 0 or more"
            )));
        }
        let at_rest = |layer: &mut Weights| vec![Moments::default(); layer.lines_mut().len()];
        let moments = network.layers.iter_mut().map(at_rest).collect();
        Ok(Self { network, regularisers, moments, tapes: Vec::new(), steps: 0, seed })
    }

    /// The network as it is now.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// One step of Adam at the learning rate `rate`, on a batch (rows × inputs) with a target for
    /// each row. It returns the mean cross-entropy before the step.
    pub fn step(
        &mut self,
        batch: ArrayView2<f32>,
        targets: &[DensityId],
        rate: f32,
    ) -> Result<f64> {
        self.check(batch, targets)?;
        // One visit to the thread pool serves every phase.
        Ok(rayon::scope(|_| self.step_rows(&rows_of(batch), targets, rate)))
    }

    /// The mean cross-entropy of a batch and its gradient, shaped like [`Network::layers`], with
    /// the units dropped that the next step will drop.
    pub fn gradient(
        &mut self,
        batch: ArrayView2<f32>,
        targets: &[DensityId],
    ) -> Result<(f64, Vec<Array2<f32>>)> {
        self.check(batch, targets)?;
        let loss = self.propagate(&rows_of(batch), targets);
        let tapes = &self.tapes[..targets.len().div_ceil(SIDE)];
        let mut sums = self.network.clone();
        for (number, layer) in sums.layers.iter_mut().enumerate() {
            let panel_len = layer.panel_len();
            for (panel, lines) in layer.lines_mut().chunks_mut(panel_len).enumerate() {
                panel_gradient(tapes, number, panel, &mut |at, gradient| {
                    lines[at..][..gradient.len()].copy_from_slice(gradient);
                });
            }
        }
        Ok((loss, sums.layers().into_iter().map(|sum| sum / targets.len() as f32).collect()))
    }

    fn check(&self, batch: ArrayView2<f32>, targets: &[DensityId]) -> Result<()> {
        self.network.check(batch)?;
        if batch.is_empty() {
            return Err(Error::InvalidData("a batch needs at least one row".into()));
        }
        check_targets(targets, batch.nrows(), self.network.outputs())
    }

    /// [`step`](Self::step) on rows that are made on demand.
    pub(crate) fn step_rows(
        &mut self,
        source: &RowSource,
        targets: &[DensityId],
        rate: f32,
    ) -> f64 {
        let loss = self.propagate(source, targets);
        self.steps += 1;
        let adam = AdamStep::new(self.steps, rate, self.regularisers.weight_decay, targets.len());
        let tapes = &self.tapes[..targets.len().div_ceil(SIDE)];
        let layers = self.network.layers.par_iter_mut().zip(&mut self.moments).enumerate();
        layers.for_each(|(number, (layer, moments))| {
            let panel_len = layer.panel_len();
            let panels = layer.lines_mut().par_chunks_mut(panel_len).with_max_len(1);
            panels.zip(moments.par_chunks_mut(panel_len)).enumerate().for_each(
                |(panel, (weights, moments))| {
                    panel_gradient(tapes, number, panel, &mut |at, gradient| {
                        adam.apply(gradient, &mut moments[at..], &mut weights[at..]);
                    });
                },
            );
        });
        loss
    }

    /// Takes every strip forward and back, and returns the mean cross-entropy.
    fn propagate(&mut self, source: &RowSource, targets: &[DensityId]) -> f64 {
        let strips = targets.len().div_ceil(SIDE);
        if self.tapes.len() < strips {
            self.tapes.resize_with(strips, || Tape::new(&self.network));
        }
        let tapes = self.tapes.par_iter_mut().zip(targets.par_chunks(SIDE)).with_max_len(1);
        tapes.enumerate().for_each(|(strip, (tape, targets))| {
            let place = (self.steps << 32) + strip as u64;
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed ^ place);
            tape.activations.load(strip * SIDE, targets.len(), source);
            tape.record(&self.network, targets, self.regularisers.dropout, &mut rng);
        });
        self.tapes[..strips].iter().map(|tape| tape.loss).sum::<f64>() / targets.len() as f64
    }
}

fn panel_gradient(
    tapes: &[Tape],
    layer: usize,
    panel: usize,
    sink: &mut dyn FnMut(usize, &[Line]),
) {
    let strip = |k: usize| (&tapes[k].activations.strips[layer], &tapes[k].errors[layer]);
    Weights::gradient(panel, tapes.len(), &strip, sink);
}

/// One strip's way forward and back.
#[derive(Clone, Debug)]
struct Tape {
    activations: Activations,
    /// For each layer, the derivative of the loss by its outputs before their non-linearity.
    errors: Vec<Strip>,
    scratch: Strip,
    loss: f64,
}

impl Tape {
    fn new(network: &Network) -> Self {
        let outputs = network.layers.iter().map(Weights::outputs);
        Self {
            activations: Activations::new(network),
            errors: outputs.clone().map(Strip::new).collect(),
            scratch: Strip::new(outputs.max().unwrap_or(0)),
            loss: 0.0,
        }
    }

    fn record(
        &mut self,
        network: &Network,
        targets: &[DensityId],
        dropout: f32,
        rng: &mut impl Rng,
    ) {
        let top = network.layers.len() - 1;
        let log_posteriors = self.activations.forward(network, dropout, || rng.next_u32());
        self.errors[top].set_chances(log_posteriors);
        self.loss = 0.0;
        for (row, target) in targets.iter().enumerate() {
            self.loss -= f64::from(*log_posteriors.entry(row, target.index()));
            *self.errors[top].entry(row, target.index()) -= 1.0;
        }
        // Nothing needs the derivative by the first layer's inputs.
        for number in (1..=top).rev() {
            let (below, above) = self.errors.split_at_mut(number);
            network.layers[number].backward(&above[0], &mut below[number - 1], &mut self.scratch);
            below[number - 1].rectify_back(&self.activations.strips[number], dropout);
        }
    }
}
