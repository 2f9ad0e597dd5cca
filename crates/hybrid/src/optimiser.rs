//! Back-propagation of any loss, and Adam.
//!
//! A step has two parallel phases. First each part of the batch goes forward and back alone. Then
//! each panel of weights sums its gradient over the parts in order, and is updated. No sum depends
//! on the number of threads.

use hmm_core::{Error, Result};
use hmm_kernels::dense::{AdamStep, Moments, Weights};
use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

use crate::tape::Tape;
use crate::{Network, Strand};

/// What keeps a network from learning its training data by heart.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Regularisers {
    /// The share of rectified units that each row loses, from 0 to below 1.
    pub dropout: f32,
    /// The share of each weight that a step removes, per unit of the learning rate.
    pub weight_decay: f32,
}

/// A [`Network`] in training.
///
/// A batch is some parts, each of which one thread takes. A part has at least one strand, and for a
/// recurrent network at most 32. The loss gets each strand with its outputs (rows × outputs), which
/// it replaces by its derivatives; what it returns is collected in order.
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
        let moments = network.weights.iter_mut().map(at_rest).collect();
        Ok(Self { network, regularisers, moments, tapes: Vec::new(), steps: 0, seed })
    }

    /// The network as it is now.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// One step of Adam at the learning rate `rate`, on the mean loss of a row.
    pub fn step<R: Send>(
        &mut self,
        batch: &[Vec<Strand>],
        rate: f32,
        loss: impl Fn(&Strand, &mut [f32]) -> R + Sync,
    ) -> Vec<R> {
        let results = self.propagate(batch, loss);
        self.steps += 1;
        let rows = batch.iter().flatten().map(|strand| strand.rows).sum();
        let adam = AdamStep::new(self.steps, rate, self.regularisers.weight_decay, rows);
        let tapes = &self.tapes[..batch.len()];
        let layers = self.network.weights.par_iter_mut().zip(&mut self.moments).enumerate();
        layers.for_each(|(at, (layer, moments))| {
            let strips: Vec<_> = tapes.iter().flat_map(|tape| tape.factors(at)).collect();
            let panel_len = layer.panel_len();
            let panels = layer.lines_mut().par_chunks_mut(panel_len).with_max_len(1);
            panels.zip(moments.par_chunks_mut(panel_len)).enumerate().for_each(
                |(panel, (weights, moments))| {
                    Weights::gradient(panel, &strips, &mut |line, gradient| {
                        adam.apply(gradient, &mut moments[line..], &mut weights[line..]);
                    });
                },
            );
        });
        results
    }

    /// The gradient of the summed loss, shaped like [`Network::layers`], with the units dropped that
    /// the next step will drop.
    pub fn gradient<R: Send>(
        &mut self,
        batch: &[Vec<Strand>],
        loss: impl Fn(&Strand, &mut [f32]) -> R + Sync,
    ) -> (Vec<R>, Vec<Array2<f32>>) {
        let (results, mut sums) = (self.propagate(batch, loss), self.network.clone());
        for (at, layer) in sums.weights.iter_mut().enumerate() {
            let strips = self.tapes[..batch.len()].iter().flat_map(|tape| tape.factors(at));
            let (strips, panel_len) = (strips.collect::<Vec<_>>(), layer.panel_len());
            for (panel, lines) in layer.lines_mut().chunks_mut(panel_len).enumerate() {
                Weights::gradient(panel, &strips, &mut |line, gradient| {
                    lines[line..][..gradient.len()].copy_from_slice(gradient);
                });
            }
        }
        (results, sums.layers())
    }

    fn propagate<R: Send>(
        &mut self,
        batch: &[Vec<Strand>],
        loss: impl Fn(&Strand, &mut [f32]) -> R + Sync,
    ) -> Vec<R> {
        self.tapes.resize_with(batch.len().max(self.tapes.len()), Tape::default);
        let dropout = self.regularisers.dropout;
        let parts = self.tapes.par_iter_mut().zip(batch).with_max_len(1).enumerate();
        let run = |(part, (tape, strands)): (usize, (&mut Tape, &Vec<Strand>))| {
            let place = (self.steps << 32) + part as u64;
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed ^ place);
            tape.forward(&self.network, strands, Some((dropout, &mut || rng.next_u32())));
            tape.backward(&self.network, strands, dropout, &loss)
        };
        parts.map(run).collect::<Vec<_>>().into_iter().flatten().collect()
    }
}

/// The share of the highest learning rate to use when a share `done` of training is over. It rises
/// from 0 while Adam's moments settle, and falls to 0 along half a cosine.
pub fn schedule(done: f32) -> f32 {
    const WARM_UP: f32 = 0.03;
    (done / WARM_UP).min(1.0) * (1.0 + (std::f32::consts::PI * done).cos()) / 2.0
}
