//! Embedded Viterbi training: align, count the priors, learn, and align again.
//!
//! An utterance that has no path through its graph is left out and reported. One epoch's features
//! are in memory at a time.

use hmm_core::{Error, Result};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

use crate::graph::check_targets;
use crate::{Corpus, Estimator, Example, Learner, Path, Priors};

/// How long to train.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EmbeddedViterbi {
    /// The number of alignments, the first included. Four are usually enough.
    pub rounds: usize,
    /// The passes over the data, which the rounds share evenly.
    pub epochs: usize,
}

/// The first alignment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// Each graph's states get equal shares of the frames.
    Uniform,
    /// A path for each utterance, from frame labels or another model. Utterances without one join
    /// in the second round.
    Given(Vec<Option<Path>>),
}

/// One pass over the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Epoch {
    /// Its number, from 1.
    pub number: usize,
    /// The round that it belongs to, from 0.
    pub round: usize,
    /// The mean cross-entropy of its frames.
    pub cross_entropy: f64,
}

/// What training leaves beside the learner's weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Trained {
    /// The priors of the last alignment.
    pub priors: Priors,
    /// The last alignment. It is `None` for an utterance that was left out.
    pub paths: Vec<Option<Path>>,
}

impl EmbeddedViterbi {
    /// Trains `learner`, and tells `observe` of each epoch.
    pub fn train(
        self,
        learner: &mut dyn Learner,
        corpus: &dyn Corpus,
        start: Start,
        rng: &mut dyn Rng,
        observe: &mut dyn FnMut(Epoch),
    ) -> Result<Trained> {
        if self.rounds == 0 || self.epochs == 0 {
            return Err(Error::Unsupported(
                "training needs at least one round and one epoch".into(),
            ));
        }
        let round_of = |epoch: usize| epoch * self.rounds.min(self.epochs) / self.epochs;
        let share = |epochs: usize| epochs as f32 / self.epochs as f32;
        let mut trained = Trained::new(start.paths(corpus)?, learner.densities())?;
        for epoch in 0..self.epochs {
            let round = round_of(epoch);
            if round != round_of(epoch.saturating_sub(1)) {
                trained = trained.realigned(learner, corpus)?;
            }
            let examples = trained.examples(corpus, rng.next_u64());
            let cross_entropy = learner.learn(&examples, share(epoch)..share(epoch + 1), rng)?;
            observe(Epoch { number: epoch + 1, round, cross_entropy });
        }
        Ok(trained)
    }
}

impl Start {
    fn paths(self, corpus: &dyn Corpus) -> Result<Vec<Option<Path>>> {
        let frames = |utterance| corpus.features(utterance).nrows();
        let Self::Given(paths) = self else {
            return align_all(corpus, |utterance| {
                corpus.graph(utterance).align_uniformly(frames(utterance))
            });
        };
        let fits = |(k, path): (usize, &Option<Path>)| {
            path.as_ref().is_none_or(|path| path.len() == frames(k))
        };
        if paths.len() != corpus.utterances() || !paths.par_iter().enumerate().all(fits) {
            let message =
                "the given alignment must have a path for each utterance, as long as its features";
            return Err(Error::InvalidData(message.into()));
        }
        Ok(paths)
    }
}

fn align_all(
    corpus: &dyn Corpus,
    align: impl Fn(usize) -> Result<Option<Path>> + Sync + Send,
) -> Result<Vec<Option<Path>>> {
    (0..corpus.utterances()).into_par_iter().map(align).collect()
}

impl Trained {
    fn new(paths: Vec<Option<Path>>, densities: usize) -> Result<Self> {
        if paths.iter().flatten().all(Vec::is_empty) {
            let message =
                "no utterance has a path through its graph; are they shorter than their models?";
            return Err(Error::InvalidData(message.into()));
        }
        paths.iter().flatten().try_for_each(|path| check_targets(path, path.len(), densities))?;
        Ok(Self {
            priors: Priors::count(paths.iter().flatten().flatten().copied(), densities)?,
            paths,
        })
    }

    fn realigned(&self, estimator: &dyn Estimator, corpus: &dyn Corpus) -> Result<Self> {
        let paths = align_all(corpus, |utterance| {
            let scores = self.priors.scale(estimator, corpus.features(utterance).view())?;
            corpus.graph(utterance).align(scores.view())
        });
        Self::new(paths?, estimator.densities())
    }

    /// Each utterance has a generator of its own, so the order of the threads changes nothing.
    fn examples(&self, corpus: &dyn Corpus, seed: u64) -> Vec<Example> {
        let example = |(utterance, path): (usize, &Option<Path>)| {
            let path = path.as_ref().filter(|path| !path.is_empty())?;
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed ^ utterance as u64);
            let features = corpus.varied_features(utterance, &mut rng);
            let frames = features.nrows();
            let targets =
                (0..frames).map(|t| path[(2 * t + 1) * path.len() / (2 * frames)]).collect();
            Some(Example { features, targets })
        };
        self.paths.par_iter().enumerate().filter_map(example).collect()
    }
}
