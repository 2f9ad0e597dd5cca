//! The data that the trainer takes.

use ndarray::Array2;
use rand::Rng;

use crate::Graph;

/// Numbered utterances, each with the graph of what was said.
pub trait Corpus: Sync {
    /// The number of utterances.
    fn utterances(&self) -> usize;

    /// The graph to align an utterance to.
    fn graph(&self, utterance: usize) -> Graph<'_>;

    /// An utterance as it is (frames × columns), for alignment.
    fn features(&self, utterance: usize) -> Array2<f32>;

    /// An utterance to learn from, asked for afresh each epoch: the place for augmentation. If it
    /// has another length than its [`features`](Self::features), its path is stretched evenly.
    fn varied_features(&self, utterance: usize, _rng: &mut dyn Rng) -> Array2<f32> {
        self.features(utterance)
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
