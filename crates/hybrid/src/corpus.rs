//! The data that the trainer takes.

use hmm_core::Result;
use ndarray::{Array2, s};
use rand::{Rng, RngExt};

use crate::{Graph, Path};

/// Numbered utterances, each with the graph of what was said.
pub trait Corpus: Sync {
    /// The number of utterances.
    fn utterances(&self) -> usize;

    /// The graph to align an utterance to.
    fn graph(&self, utterance: usize) -> Graph<'_>;

    /// An utterance as it is (frames × columns), for alignment.
    fn features(&self, utterance: usize) -> Array2<f32>;

    /// An utterance to learn from, asked for afresh each epoch: the place for augmentation.
    fn varied(&self, utterance: usize, _rng: &mut dyn Rng) -> Result<Varied> {
        Ok(self.features(utterance).into())
    }
}

/// An altered utterance. Its alignment is stretched evenly over the frames between its margins.
#[derive(Clone, Debug, PartialEq)]
pub struct Varied {
    /// Frames × columns.
    pub features: Array2<f32>,
    /// The densities of the frames that were added before it, and after it.
    pub margins: [Path; 2],
}

impl From<Array2<f32>> for Varied {
    fn from(features: Array2<f32>) -> Self {
        Self { features, margins: Default::default() }
    }
}

/// Sets random parts of standardised features to 0, so that a network relies on none alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Masks {
    /// The share of frames to hide, on average.
    pub frames: f32,
    /// The longest run of hidden frames.
    pub longest: usize,
    /// The chance that a column is hidden throughout.
    pub columns: f32,
}

impl Masks {
    /// Hides some frames and columns.
    pub fn apply(self, features: &mut Array2<f32>, rng: &mut dyn Rng) {
        let (frames, mean_run) = (features.nrows(), (self.longest + 1) as f32 / 2.0);
        for start in 0..frames {
            if rng.random::<f32>() < self.frames / mean_run {
                let end = frames.min(start + rng.random_range(1..=self.longest.max(1)));
                features.slice_mut(s![start..end, ..]).fill(0.0);
            }
        }
        let hidden =
            features.columns_mut().into_iter().filter(|_| rng.random::<f32>() < self.columns);
        hidden.for_each(|mut column| column.fill(0.0));
    }
}

/// Fixed features and their graph. A `Vec` of them is a [`Corpus`].
#[derive(Clone, Debug)]
pub struct Utterance<'a> {
    /// Frames × columns.
    pub features: Array2<f32>,
    /// What was said.
    pub graph: Graph<'a>,
}

impl Corpus for Vec<Utterance<'_>> {
    fn utterances(&self) -> usize {
        self.len()
    }

    fn graph(&self, utterance: usize) -> Graph<'_> {
        self[utterance].graph
    }

    fn features(&self, utterance: usize) -> Array2<f32> {
        self[utterance].features.clone()
    }
}
