//! Training the hybrid's network: its size, its schedule and the variations that it learns from.

use hmm_core::Result;
use hybrid::{
    Corpus, Descent, Design, Graph, Hybrid, Kind, Regularisers, Segment, Segmental, Size, Start,
    Trained, Training, Varied, Window,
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
/// A perceptron has a hidden layer for each dilation of a convolution.
const DILATIONS: [i16; 2] = [1, 2];
/// The units in a perceptron's hidden layers, and in those of the costlier networks.
const WIDTHS: (usize, usize) = (256, 128);
const DESCENT: Descent = Descent {
    batch: 256,
    rate: 0.006,
    regularisers: Regularisers { dropout: 0.2, weight_decay: 0.05 },
};
/// The weight of the mixtures' scores beside a network's.
const MIXTURES: f64 = 0.1;
/// Adaptation takes about this many steps, at this share of the learning rate.
const ADAPTATION: (usize, f32) = (200, 0.1);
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

/// The design that measures best on held-out sequences.
pub(super) fn best() -> Design {
    Design { mixtures: true, ..Design::of(Kind::Mlp) }
}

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

    /// Trains for the given number of epochs, or else for as many as suit.
    pub fn train(
        &self,
        design: &Design,
        start: Start,
        epochs: Option<usize>,
        rng: &mut dyn Rng,
        watch: &mut dyn FnMut(Progress),
    ) -> Result<Trained> {
        let plain = design.kinds.iter().all(|kind| matches!(kind, Kind::Mlp | Kind::TdnnState));
        let size = Size {
            columns: self.sequences[0].ncols(),
            window: self.window(),
            step: 1,
            width: if plain { WIDTHS.0 } else { WIDTHS.1 },
            dilations: DILATIONS.to_vec(),
            classes: self.graphs.iter().map(|graph| graph.densities.to_vec()).collect(),
            mixtures: MIXTURES,
        };
        let untrained = design.untrained(&size, rng)?;
        let epochs =
            epochs.unwrap_or(self.epochs(STEPS.max(STEPS_PER_OUTPUT * untrained.densities())));
        let (criterion, ties) = (design.criterion, Vec::new());
        let training = Training { rounds: ROUNDS, epochs, criterion, descent: DESCENT, ties };
        watch(Progress::Network { epoch: 0, epochs });
        let mut trained = training.train(untrained, (self, start), rng, &mut |done| {
            watch(Progress::Network { epoch: done.number, epochs });
        })?;
        if design.segmental {
            let whole = |(own, &unit): (&Array2<f32>, &usize)| {
                vec![Segment { frames: 0..own.nrows(), unit }]
            };
            let segments: Vec<_> = self.sequences.iter().zip(self.classes).map(whole).collect();
            trained.hybrid.segmental =
                Some(Segmental::train(self, &segments, self.graphs.len(), rng)?);
        }
        Ok(trained)
    }

    /// A hybrid that has learnt a little more from these sequences.
    pub fn adapt(&self, hybrid: &Hybrid, rng: &mut dyn Rng) -> Result<Hybrid> {
        let descent = Descent { rate: DESCENT.rate * ADAPTATION.1, ..DESCENT };
        Training { epochs: self.epochs(ADAPTATION.0), descent, ..Training::default() }
            .adapt(hybrid, self, rng)
    }

    fn epochs(&self, steps: usize) -> usize {
        let batches =
            self.sequences.iter().map(Array2::nrows).sum::<usize>().div_ceil(DESCENT.batch);
        steps.div_ceil(batches).clamp(LEAST_EPOCHS, MOST_EPOCHS)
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
    fn varied(&self, utterance: usize, rng: &mut dyn Rng) -> Result<Varied> {
        let offset = &self.offsets[rng.random_range(0..self.offsets.len())];
        Ok((&self.sequences[utterance] + offset * rng.random_range(-SHIFT..SHIFT)).into())
    }
}
