//! Robinson's cycle: align, count the priors and the durations, learn, and align again.
//!
//! An utterance that has no path through its graph is left out and reported. One epoch's features
//! are in memory at a time.

use hmm_core::{Error, Result};
use rand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::aligned::Aligned;
use crate::learner::Learner;
use crate::targets::Example;
use crate::{
    Corpus, Descent, Durations, Hybrid, Outputs, Path, Priors, Rival, Start, Succession, Targets,
};

/// The share of the epochs, at the end, that mutual information takes over from cross-entropy.
const MMI_SHARE: f64 = 0.35;
/// In adaptation, the share of each target that is what the hybrid itself said before.
const LOYALTY: f64 = 0.25;

/// What training makes as large as it can.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Criterion {
    /// The log posterior of each frame's state on the best path: embedded Viterbi training.
    #[default]
    Viterbi,
    /// The same, over the states' posteriors given the whole utterance (Hennebert).
    ForwardBackward,
    /// The log posterior of what was said, over the network and the transitions together. It takes
    /// over for the last third of Viterbi training.
    Mmi,
}

/// How to train.
#[derive(Clone, Debug, PartialEq)]
pub struct Training {
    /// The number of alignments, the first included. Four are usually enough.
    pub rounds: usize,
    /// The passes over the data, which the rounds share evenly. A pass takes one strand of each
    /// utterance: see [`Shape::step`](crate::Shape::step).
    pub epochs: usize,
    /// What to make large.
    pub criterion: Criterion,
    /// The size of the steps.
    pub descent: Descent,
    /// For each density, the lowest-numbered one whose duration it shares. Empty if none do.
    pub ties: Vec<usize>,
}

impl Default for Training {
    fn default() -> Self {
        let (criterion, descent, ties) = Default::default();
        Self { rounds: 4, epochs: 20, criterion, descent, ties }
    }
}

/// One pass over the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Epoch {
    /// Its number, from 1.
    pub number: usize,
    /// The round that it belongs to, from 0.
    pub round: usize,
    /// Minus the criterion, for each frame.
    pub loss: f64,
}

/// What training makes.
#[derive(Clone, Debug, PartialEq)]
pub struct Trained {
    /// The estimators, with the priors of the last epoch.
    pub hybrid: Hybrid,
    /// The durations, to [apply](Durations::apply) to the models.
    pub durations: Durations,
    /// The last alignment. It is `None` for an utterance that was left out.
    pub paths: Vec<Option<Path>>,
}

impl Training {
    /// Trains a hybrid's estimators on from their present weights, and tells `observe` of each epoch.
    pub fn train(
        &self,
        mut hybrid: Hybrid,
        (corpus, start): (&dyn Corpus, Start),
        rng: &mut dyn Rng,
        observe: &mut dyn FnMut(Epoch),
    ) -> Result<Trained> {
        let (densities, mut learners) = (hybrid.densities(), self.learners(&hybrid, rng)?);
        let ties = if self.ties.is_empty() { (0..densities).collect() } else { self.ties.clone() };
        let mut aligned = Aligned::first(start, corpus, densities)?;
        let mut durations = Durations::count(aligned.paths(), &ties);
        let round_of = |epoch: usize| epoch * self.rounds.min(self.epochs) / self.epochs;
        for epoch in 0..self.epochs {
            let (round, progress) = (round_of(epoch), self.share(epoch)..self.share(epoch + 1));
            let fresh = epoch == 0 || round != round_of(epoch - 1);
            if fresh && epoch > 0 {
                let soft = self.criterion == Criterion::ForwardBackward;
                aligned = Aligned::by(&hybrid, &durations, corpus, soft)?;
                durations = Durations::count(aligned.paths(), &ties);
            }
            let (examples, paths) = aligned.examples(corpus, &hybrid, rng.next_u64())?;
            let paths = paths.iter().map(Vec::as_slice);
            let shares = examples.iter().flat_map(|own| own.targets.of(0..own.targets.frames()));
            hybrid.priors = Priors::count(shares, densities)?;
            for learner in learners.iter_mut().filter(|_| fresh) {
                if let Outputs::PreviousState(succession) = &mut learner.outputs {
                    *succession = Succession::count(paths.clone(), densities);
                }
            }
            let competes =
                self.criterion == Criterion::Mmi && f64::from(progress.end) > 1.0 - MMI_SHARE;
            let loss: f64 = if competes {
                let rival = Rival::new(paths, &durations)?;
                let compete = |own: &mut Learner| {
                    own.compete((&examples, corpus), (&rival, &hybrid.priors), progress.clone())
                };
                let (losses, pulls): (Vec<_>, Vec<_>) =
                    learners.par_iter_mut().map(compete).collect::<Result<_>>()?;
                durations =
                    rival.improved(&pulls.into_iter().reduce(|a, b| a + b).expect("some learn"));
                losses.iter().sum()
            } else {
                imitate(&mut learners, &examples, progress)
            };
            hybrid.estimators = learners.iter().map(Learner::estimator).collect();
            observe(Epoch { number: epoch + 1, round, loss: loss / learners.len() as f64 });
        }
        let paths = aligned.0.into_iter().map(|own| own.map(|(path, _)| path)).collect();
        Ok(Trained { hybrid, durations, paths })
    }

    /// A hybrid fitted to a little data from one speaker or place, with its own alignment and priors.
    /// Part of each target is its old posterior, so it keeps the states that the data lacks.
    pub fn adapt(&self, hybrid: &Hybrid, corpus: &dyn Corpus, rng: &mut dyn Rng) -> Result<Hybrid> {
        let mut learners = self.learners(hybrid, rng)?;
        let aligned = Aligned::by(hybrid, &Durations::count([], &[]), corpus, false)?;
        let priors = ndarray::aview1(hybrid.priors.logs());
        for epoch in 0..self.epochs {
            let (mut examples, _) = aligned.examples(corpus, hybrid, rng.next_u64())?;
            examples.par_iter_mut().try_for_each(|Example { features, targets, .. }| {
                let mut weights = hybrid.log_scores(features.view())? + priors;
                for (frame, mut row) in weights.outer_iter_mut().enumerate() {
                    let total = hmm_kernels::math::log_sum_exp(row.iter().copied());
                    row.mapv_inplace(|log| LOYALTY * (log - total).exp());
                    row[targets.at(frame)[0].0.index()] += 1.0 - LOYALTY;
                }
                *targets = Targets::soft(weights.view());
                Ok::<_, Error>(())
            })?;
            imitate(&mut learners, &examples, self.share(epoch)..self.share(epoch + 1));
        }
        Ok(Hybrid {
            estimators: learners.iter().map(Learner::estimator).collect(),
            ..hybrid.clone()
        })
    }

    fn share(&self, epochs: usize) -> f32 {
        epochs as f32 / self.epochs as f32
    }

    fn learners(&self, hybrid: &Hybrid, rng: &mut dyn Rng) -> Result<Vec<Learner>> {
        let Descent { batch, rate, .. } = self.descent;
        let tied = self.ties.len() == hybrid.densities()
            && self.ties.iter().all(|&tie| tie < self.ties.len());
        if [self.rounds, self.epochs, batch].contains(&0) || !(0.0..=1.0).contains(&rate) {
            let message =
                "training needs a round, an epoch, a batch, and a learning rate from 0 to 1";
            return Err(Error::Unsupported(message.into()));
        } else if !self.ties.is_empty() && !tied {
            return Err(Error::Unsupported(
                "each density needs one to share its duration with".into(),
            ));
        }
        hybrid.estimators.iter().map(|own| Learner::new(own, self.descent, rng)).collect()
    }
}

/// The sum of the learners' mean losses.
fn imitate(learners: &mut [Learner], examples: &[Example], progress: std::ops::Range<f32>) -> f64 {
    let losses = learners.par_iter_mut().map(|own| own.imitate(examples, progress.clone()));
    // One visit to the thread pool serves every step.
    rayon::scope(|_| losses.collect::<Vec<_>>()).iter().sum()
}
