//! Training the hybrid's network: its size, its schedule and the variations that it learns from.

use hmm_core::Result;
use hybrid::{
    Corpus, EmbeddedViterbi, Graph, Hybrid, Mlp, MlpLearner, MlpSettings, Regularisers, Start,
    Window,
};
use ndarray::{Array1, Array2, Axis};
use rand::{Rng, RngExt};

use super::Progress;
use super::folds::members;
use super::front_end::{SLOPE_REACH, quantile};

/// With its slopes, a window reaches this share of a typical sequence to each side.
const CONTEXT: f64 = 0.2;
/// The most frames on each side of a window. A wider one spaces them out.
const MOST_REACH: usize = 3;
/// A window has fewer frames if they would make more inputs than this.
const MOST_INPUTS: usize = 1024;
const HIDDEN_LAYERS: usize = 2;
const HIDDEN_WIDTH: usize = 256;
const DROPOUT: f32 = 0.2;
const WEIGHT_DECAY: f32 = 0.05;
const BATCH: usize = 256;
const RATE: f32 = 0.006;
/// The number of alignments, that of the mixtures included.
const ROUNDS: usize = 2;
/// Training takes enough epochs for this many steps, within the range below.
const STEPS: usize = 1500;
/// With many outputs it takes this many steps for each instead.
const STEPS_PER_OUTPUT: usize = 10;
const LEAST_EPOCHS: usize = 8;
const MOST_EPOCHS: usize = 200;
/// A variation adds up to this many times another sequence's offset, or takes it away.
const SHIFT: f32 = 2.5;

/// Scaled sequences with their classes.
pub(super) struct Examples<'a> {
    sequences: Vec<Array2<f32>>,
    classes: &'a [usize],
    graphs: &'a [Graph<'a>],
    /// How each sequence's mean differs from its class's: the mark of a speaker or a session.
    offsets: Vec<Array1<f32>>,
}

impl<'a> Examples<'a> {
    pub fn new(sequences: Vec<Array2<f32>>, classes: &'a [usize], graphs: &'a [Graph<'a>]) -> Self {
        let mean = |frames: &Array2<f32>| frames.sum_axis(Axis(0)) / frames.nrows() as f32;
        let mut offsets: Vec<_> = sequences.iter().map(mean).collect();
        for members in members(classes) {
            let mut centre = Array1::zeros(sequences[0].ncols());
            members
                .iter()
                .for_each(|&k| centre.scaled_add(1.0 / members.len() as f32, &offsets[k]));
            members.iter().for_each(|&k| offsets[k] -= &centre);
        }
        Self { sequences, classes, graphs, offsets }
    }

    /// Embedded Viterbi training, for the given number of epochs or else for as many as suit.
    pub fn train(
        &self,
        start: Start,
        epochs: Option<usize>,
        rng: &mut dyn Rng,
        watch: &mut dyn FnMut(Progress),
    ) -> Result<Hybrid<Mlp>> {
        let settings = MlpSettings {
            window: self.window(),
            hidden: vec![HIDDEN_WIDTH; HIDDEN_LAYERS],
            regularisers: Regularisers { dropout: DROPOUT, weight_decay: WEIGHT_DECAY },
            batch: BATCH,
            rate: RATE,
        };
        let densities = self.graphs.iter().map(|graph| graph.densities.len()).sum();
        let mut learner = MlpLearner::new(self.sequences[0].ncols(), densities, &settings, rng)?;
        let batches = self.sequences.iter().map(Array2::nrows).sum::<usize>().div_ceil(BATCH);
        let steps = STEPS.max(STEPS_PER_OUTPUT * densities);
        let epochs = epochs.unwrap_or(steps.div_ceil(batches).clamp(LEAST_EPOCHS, MOST_EPOCHS));
        let training = EmbeddedViterbi { rounds: ROUNDS, epochs };
        watch(Progress::Network { epoch: 0, epochs });
        let trained = training.train(&mut learner, self, start, rng, &mut |done| {
            watch(Progress::Network { epoch: done.number, epochs });
        })?;
        Hybrid::new(learner.finish(), trained.priors)
    }

    fn window(&self) -> Window {
        let length = quantile(self.sequences.iter().map(Array2::nrows), 0.5);
        let span = ((CONTEXT * length as f64).round() as usize).saturating_sub(SLOPE_REACH).max(1);
        let reach = span.min(MOST_REACH).min(MOST_INPUTS / self.sequences[0].ncols() / 2);
        let spacing = (span as f64 / reach.max(1) as f64).round();
        Window { reach: reach as u16, spacing: spacing as u16 }
    }
}

impl Corpus for Examples<'_> {
    fn utterances(&self) -> usize {
        self.sequences.len()
    }

    fn graph(&self, utterance: usize) -> Graph<'_> {
        self.graphs[self.classes[utterance]]
    }

    fn features(&self, utterance: usize) -> Array2<f32> {
        self.sequences[utterance].clone()
    }

    /// Offsets are differences within a class, so a level that marks a class is left to mark it.
    fn varied_features(&self, utterance: usize, rng: &mut dyn Rng) -> Array2<f32> {
        let offset = &self.offsets[rng.random_range(0..self.offsets.len())];
        &self.sequences[utterance] + offset * rng.random_range(-SHIFT..SHIFT)
    }
}
