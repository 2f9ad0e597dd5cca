//! Scores, moments and overlaps of Gaussian mixtures.
//!
//! Every kernel subtracts a component's own mean before anything is multiplied, so it is as accurate
//! as the direct formula wherever the data lies. There are two layouts. Plain diagonal Gaussians lie
//! *abreast* in the lanes of a vector, which reads and writes blocks as they are. For all else the
//! lanes hold frames, in a transposed *strip*, which is as efficient for any number of components.

mod abreast;
mod gather;
mod moments;
mod overlap;
mod strip;
mod terms;

use std::ops::Range;
use std::sync::OnceLock;

pub use moments::Moments;
use strip::{HEIGHT, Lines};

use crate::math::any_nan;
use crate::memory::Aligned;

/// Gaussian mixtures, with the values of all components one after another.
///
/// A covariance L·Lᵀ and its whitening factor L⁻¹ are both whole squares, or both only diagonals.
/// With diagonals, NaN in a frame is a missing value. With squares, such a frame gets arbitrary
/// scores and must have no weight.
#[derive(Clone, Copy, Debug)]
pub struct Gaussians<'a> {
    /// The number of values in a frame.
    pub columns: usize,
    /// The first component of each density, then the number of components.
    pub bounds: &'a [usize],
    /// Each component's mean.
    pub means: &'a [f64],
    /// Each component's covariance.
    pub covariances: &'a [f64],
    /// Each component's whitening factor.
    pub whitening: &'a [f64],
    /// The logarithm of each component's weight.
    pub log_weights: &'a [f64],
    /// The logarithm of each component's weighted density at its mean.
    pub log_peaks: &'a [f64],
    /// Room for what the kernels derive from these values, and only from these.
    pub tables: &'a Tables,
}

/// What the kernels derive from some [`Gaussians`] when they first need it.
#[derive(Debug, Default)]
pub struct Tables {
    abreast: OnceLock<Aligned>,
    abreast_gapped: OnceLock<Aligned>,
    log_spreads: OnceLock<Vec<f64>>,
    /// The largest |log₂ σ²|.
    octaves: OnceLock<f64>,
}

/// A copy derives its own.
impl Clone for Tables {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<'a> Gaussians<'a> {
    /// Whether covariances have entries off the diagonal.
    #[inline]
    pub fn correlated(&self) -> bool {
        self.whitening.len() > self.means.len()
    }

    #[inline]
    fn densities(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The components of some densities.
    #[inline]
    fn components(&self, densities: Range<usize>) -> Range<usize> {
        self.bounds[densities.start]..self.bounds[densities.end]
    }

    /// The number of values in a covariance.
    #[inline]
    fn width(&self) -> usize {
        if self.correlated() { self.columns * self.columns } else { self.columns }
    }

    #[inline(always)]
    fn mean(&self, component: usize) -> &'a [f64] {
        &self.means[component * self.columns..][..self.columns]
    }

    /// Fills `scores` (frames × densities) with log densities. It returns whether any value is NaN.
    #[inline]
    pub fn log_scores(&self, frames: &[f64], scores: &mut [f64]) -> bool {
        if !abreast::suits(self, frames) {
            return self.score_strips(frames, scores);
        }
        let incomplete = any_nan(frames);
        abreast::log_scores(self, frames, incomplete, scores);
        incomplete
    }

    /// ln 2πσ² for each variance.
    fn log_spreads(&self) -> &'a [f64] {
        let logs =
            || self.covariances.iter().map(|v| v.ln() + std::f64::consts::TAU.ln()).collect();
        self.tables.log_spreads.get_or_init(logs)
    }

    fn score_strips(&self, frames: &[f64], scores: &mut [f64]) -> bool {
        let (columns, densities) = (self.columns, self.densities());
        let (mut strip, mut incomplete) = (Lines::new(columns), false);
        let mut terms = strip::room_for_terms(self, 0..densities);
        for (index, rows) in frames.chunks(HEIGHT * columns).enumerate() {
            let first = index * HEIGHT;
            let height = strip.load_rows(frames, columns, first);
            let frames = terms::Frames { strip: &strip, height, incomplete: any_nan(rows) };
            let out = &mut scores[first * densities..];
            strip::tabulate(self, 0..densities, height, &mut terms, out, |components, terms| {
                terms::fill(self, components.start, frames, terms);
            });
            incomplete |= frames.incomplete;
        }
        incomplete
    }

    /// Adds frames to each component's [`Moments`], weighted by `posteriors` (frames × densities)
    /// and by the component's share of its density.
    #[inline]
    pub fn accumulate(&self, frames: &[f64], posteriors: &[f64], sums: &mut [f64]) {
        let incomplete = any_nan(frames);
        if !incomplete && abreast::suits(self, frames) {
            return abreast::accumulate(self, frames, posteriors, sums);
        }
        gather::Gathering::new(self, frames, incomplete).add_all(posteriors, sums);
    }

    /// As [`accumulate`](Self::accumulate) with all the weight on the first density, whose
    /// log-likelihood it returns.
    pub fn expect(&self, frames: &[f64], sums: &mut [f64]) -> f64 {
        gather::Gathering::new(self, frames, any_nan(frames)).add_to_first(sums)
    }
}
