//! Frames as a network needs them: complete, and of a common size.

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// The share of values at each extreme that is pulled in before a mean and deviation are taken.
const TAIL: f64 = 0.002;
/// No input lies more deviations than this from the mean.
const FARTHEST: f64 = 10.0;

/// The mean and deviation of each feature in training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Scaler(Vec<(f64, f64)>);

impl Scaler {
    pub fn fit(sequences: &[Array2<f64>], width: usize) -> Self {
        let feature = |feature| {
            let values = sequences.iter().flat_map(|frames| frames.column(feature));
            centre_and_spread(values.copied().filter(|x| !x.is_nan()).collect())
        };
        Self((0..width).into_par_iter().map(feature).collect())
    }

    /// Whether it is one that [`fit`](Self::fit) could make for frames of this width.
    pub fn is_valid(&self, width: usize) -> bool {
        self.0.len() == width && self.0.iter().all(|&(_, spread)| spread > 0.0)
    }

    /// A missing value repeats the last one present, or is the mean if there was none.
    pub fn apply(&self, frames: ArrayView2<f64>) -> Array2<f32> {
        let mut latest = vec![0.0; self.0.len()];
        Array2::from_shape_fn(frames.dim(), |(t, feature)| {
            let (centre, spread) = self.0[feature];
            let scaled = (frames[[t, feature]] - centre) / spread;
            if !scaled.is_nan() {
                latest[feature] = scaled.clamp(-FARTHEST, FARTHEST) as f32;
            }
            latest[feature]
        })
    }
}

/// A mean and deviation that a few wild values cannot move, unless nothing else varies.
fn centre_and_spread(mut values: Vec<f64>) -> (f64, f64) {
    if values.is_empty() {
        return (0.0, 1.0);
    }
    let (tail, count) = ((TAIL * values.len() as f64).ceil() as usize, values.len());
    let mut ranked = |rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
    let (low, high) = (ranked(tail.min(count - 1)), ranked(count.saturating_sub(tail + 1)));
    let mut values = ndarray::Array1::from(values);
    if low < high {
        values.mapv_inplace(|x| x.clamp(low, high));
    }
    let spread = values.std(0.0);
    (values.sum() / count as f64, if spread.is_normal() { spread } else { 1.0 })
}
