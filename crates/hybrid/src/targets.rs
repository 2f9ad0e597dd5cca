//! What a network should say at each frame.

use hmm_core::DensityId;
use ndarray::{Array2, ArrayView2};

/// A smaller weight is not worth learning from.
const NEGLIGIBLE: f32 = 1e-4;

/// A density, and how much a frame belongs to it. In discriminative training that may be negative.
pub type Share = (DensityId, f32);

/// Some [`Share`]s for each frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Targets {
    shares: Vec<Share>,
    ends: Vec<usize>,
}

/// An utterance with its targets.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Example {
    /// Its number in the corpus.
    pub utterance: usize,
    /// Frames × columns, in the standard layout.
    pub features: Array2<f32>,
    pub targets: Targets,
}

impl Targets {
    /// Each frame wholly in one density.
    pub fn hard(path: impl IntoIterator<Item = DensityId>) -> Self {
        path.into_iter().map(|density| [(density, 1.0)]).collect()
    }

    /// From a weight for each frame and density.
    pub fn soft(weights: ArrayView2<f64>) -> Self {
        let rows = weights.outer_iter().map(|row| {
            let shares = (0..).map(DensityId).zip(row.into_iter().map(|&weight| weight as f32));
            shares.filter(|(_, weight)| weight.abs() > NEGLIGIBLE)
        });
        rows.collect()
    }

    /// The number of frames.
    pub fn frames(&self) -> usize {
        self.ends.len()
    }

    /// The shares of some frames, one after another.
    pub fn of(&self, frames: std::ops::Range<usize>) -> &[Share] {
        let before = |frame: usize| frame.checked_sub(1).map_or(0, |last| self.ends[last]);
        &self.shares[before(frames.start)..before(frames.end)]
    }

    /// The shares of one frame.
    pub fn at(&self, frame: usize) -> &[Share] {
        self.of(frame..frame + 1)
    }
}

impl<F: IntoIterator<Item = Share>> FromIterator<F> for Targets {
    fn from_iter<I: IntoIterator<Item = F>>(frames: I) -> Self {
        let mut targets = Self::default();
        for shares in frames {
            targets.shares.extend(shares);
            targets.ends.push(targets.shares.len());
        }
        targets
    }
}
