//! One estimator's pass over an epoch's examples.

use std::ops::Range;

use hmm_core::Result;
use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use crate::batches::{self, Batch};
use crate::mmi::Pull;
use crate::targets::Example;
use crate::{Corpus, Estimator, Optimiser, Outputs, Priors, Regularisers, Rival, Strand, schedule};

/// The size of the steps of gradient descent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Descent {
    /// About how many frames a step learns from.
    pub batch: usize,
    /// The highest learning rate. See [`schedule`].
    pub rate: f32,
    /// Dropout and weight decay.
    pub regularisers: Regularisers,
}

impl Default for Descent {
    fn default() -> Self {
        let regularisers = Regularisers { dropout: 0.2, weight_decay: 0.05 };
        Self { batch: 256, rate: 2e-3, regularisers }
    }
}

pub(crate) struct Learner {
    optimiser: Optimiser,
    pub outputs: Outputs,
    descent: Descent,
    rng: Xoshiro256PlusPlus,
}

impl Learner {
    pub fn new(estimator: &Estimator, descent: Descent, rng: &mut dyn Rng) -> Result<Self> {
        let Estimator { network, outputs } = estimator.clone();
        let optimiser = Optimiser::new(network, descent.regularisers, rng.next_u64())?;
        Ok(Self {
            optimiser,
            outputs,
            descent,
            rng: Xoshiro256PlusPlus::seed_from_u64(rng.next_u64()),
        })
    }

    pub fn estimator(&self) -> Estimator {
        Estimator { network: self.optimiser.network().clone(), outputs: self.outputs.clone() }
    }

    /// Learns the examples' targets, and returns the mean cross-entropy of a frame. `progress` is
    /// this pass's part of the whole training, within 0 to 1.
    pub fn imitate(&mut self, examples: &[Example], progress: Range<f32>) -> f64 {
        let shape = self.optimiser.network().shape();
        let (step, outputs) = (usize::from(shape.step), self.outputs.clone());
        let batches = batches::of_pieces(shape, examples, self.descent.batch, &mut self.rng);
        let mut total = 0.0;
        let loss = |strand: &Strand, rows: &mut [f32]| -> f32 {
            let (targets, frames) =
                (&examples[strand.utterance].targets, (strand.first..).step_by(step));
            let rows = rows.chunks_mut(outputs.width()).zip(frames);
            rows.map(|(row, t)| outputs.loss(row, targets.at(t), targets.at(t.saturating_sub(1))))
                .sum()
        };
        self.descend(&batches, progress, loss, |loss| total += f64::from(loss));
        total / batches.iter().flatten().flatten().map(|strand| strand.rows).sum::<usize>() as f64
    }

    /// Learns to tell the examples' graphs from the rival. It returns minus the mean criterion of a
    /// frame, and the pull on the transitions.
    pub fn compete(
        &mut self,
        (examples, corpus): (&[Example], &dyn Corpus),
        (rival, priors): (&Rival, &Priors),
        progress: Range<f32>,
    ) -> Result<(f64, Pull)> {
        let shape = self.optimiser.network().shape();
        let (step, outputs) = (usize::from(shape.step), self.outputs.clone());
        let batches = batches::of_utterances(shape, examples, self.descent.batch, &mut self.rng);
        let (mut total, mut pull, mut fault) =
            (0.0, Array2::zeros((2, outputs.densities())), Ok(()));
        let loss = |strand: &Strand, rows: &mut [f32]| {
            let Example { utterance, features, .. } = &examples[strand.utterance];
            rival.judge(
                corpus.graph(*utterance),
                (&outputs, priors),
                (features.nrows(), step),
                rows,
            )
        };
        self.descend(&batches, progress, loss, |judged| match judged {
            Ok(Some((criterion, more))) => {
                total -= criterion;
                pull += &more;
            }
            Ok(None) => {}
            Err(error) => fault = Err(error),
        });
        fault.map(|()| (total / pull.row(1).sum().max(1.0), pull))
    }

    fn descend<R: Send>(
        &mut self,
        batches: &[Batch],
        progress: Range<f32>,
        loss: impl Fn(&Strand, &mut [f32]) -> R + Sync,
        mut sink: impl FnMut(R),
    ) {
        for (at, batch) in batches.iter().enumerate() {
            let done = (at as f32 + 0.5) / batches.len() as f32;
            let rate = self.descent.rate
                * schedule(progress.start + done * (progress.end - progress.start));
            self.optimiser.step(batch, rate, &loss).into_iter().for_each(&mut sink);
        }
    }
}
