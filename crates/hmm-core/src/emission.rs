//! What inference asks of an emission model.

use hmm_kernels::math::any_infinite;
use ndarray::{ArrayView2, ArrayViewMut2};
use rand::Rng;

use crate::{DensityId, Error, Result};

/// A set of distributions over frames, scored a block at a time.
///
/// Every block given to these methods is row-major and contiguous, so `as_slice` succeeds. A frame
/// has [`columns`](Self::columns) values, followed by those of the [`lags`](Self::lags) frames
/// before it, latest first. NaN is a missing value, as is a lag before the start of a sequence.
pub trait Emission: Send + Sync {
    /// The number of distributions.
    fn densities(&self) -> usize;

    /// The number of values observed at each step, regressors included.
    fn columns(&self) -> usize;

    /// Fills `scores` (frames × densities) with log densities, which are never NaN or +∞.
    /// Missing values are marginalised. The frames have passed [`check`](Self::check).
    fn log_scores(&self, frames: ArrayView2<f64>, scores: ArrayViewMut2<f64>);

    /// Refuses, with an [`Error::Value`] counted from the block's first row, an observation that
    /// lies outside the domain.
    fn check(&self, frames: ArrayView2<f64>) -> Result<()> {
        refuse_infinite(frames)
    }

    /// A shortcut for a model that holds plain probabilities: it fills `probabilities` (frames ×
    /// densities) with them and returns true, which spares an exponential for each.
    fn probabilities(&self, _frames: ArrayView2<f64>, _probabilities: ArrayViewMut2<f64>) -> bool {
        false
    }

    /// The total probability of a distribution. The rest is the chance that the automaton hangs.
    fn mass(&self, _density: DensityId) -> f64 {
        1.0
    }

    /// How many earlier frames a density depends on.
    fn lags(&self) -> usize {
        0
    }

    /// How many earlier states a density depends on. With N states and a memory of m there are
    /// Nᵐ⁺¹ densities, and the one for states s₀ (now), s₁ (before), … is s₀ + N·s₁ + N²·s₂ + ….
    fn memory(&self) -> usize {
        0
    }
}

/// Refuses the first infinite value in a block.
pub fn refuse_infinite(frames: ArrayView2<f64>) -> Result<()> {
    if frames.as_slice().is_some_and(|values| !any_infinite(values)) {
        return Ok(());
    }
    match frames.indexed_iter().find(|(_, x)| x.is_infinite()) {
        None => Ok(()),
        Some(((row, column), x)) => {
            Err(Error::Value { row, column, reason: format!("{x} is not a finite number") })
        }
    }
}

/// An emission model that can be drawn from.
pub trait Sample: Emission {
    /// Draws from a distribution, scaled to total 1, into `frame`. Its regressors and lags are
    /// filled in already, and stay as they are.
    fn sample(&self, density: DensityId, frame: &mut [f64], rng: &mut dyn Rng);

    /// The symbols that a column's numbers stand for, by which another model can read a draw.
    fn alphabet(&self, _column: usize) -> Option<&[String]> {
        None
    }
}

/// An emission model whose columns have distribution functions, as pseudo-residuals need.
pub trait Cumulative: Emission {
    /// P(X < x) and P(X ≤ x) for one column's value x, given the frame's regressors and lags.
    /// It is `None` for a missing value, a regressor or a column without an order.
    fn cumulative(&self, density: DensityId, frame: &[f64], column: usize) -> Option<(f64, f64)>;
}

/// The emission model for frames that already are log scores, one column for each density, such
/// as the output of a network. −∞ rules a density out; NaN is a score of 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GivenScores {
    /// The number of columns.
    pub densities: usize,
}

impl Emission for GivenScores {
    fn densities(&self) -> usize {
        self.densities
    }

    fn columns(&self) -> usize {
        self.densities
    }

    fn log_scores(&self, frames: ArrayView2<f64>, mut scores: ArrayViewMut2<f64>) {
        scores.zip_mut_with(&frames, |score, &x| *score = if x.is_nan() { 0.0 } else { x });
    }

    fn check(&self, frames: ArrayView2<f64>) -> Result<()> {
        if frames.fold(true, |fine, &x| fine & (x != f64::INFINITY)) {
            return Ok(());
        }
        refuse_infinite(frames.mapv(|x| x.max(0.0)).view())
    }
}
