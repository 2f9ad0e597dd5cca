//! Frames as a network needs them: complete, and of a common size.

use ndarray::{Array1, Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::front_end::ranked;

/// The share of values at each extreme that is pulled in before a mean and deviation are taken.
const TAIL: f64 = 0.002;
/// No input lies more deviations than this from the mean.
const FARTHEST: f64 = 10.0;
/// The share of sequences that count as quiet, and as lively.
const EXTREME_SHARE: f64 = 0.1;
/// A feature is compressed if it moves this many times more in lively sequences than in quiet ones.
const WIDE_RANGE: f64 = 30.0;

/// How each feature is scaled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Scaler(Vec<Scale>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Scale {
    /// Comes first, if the quiet sequences would otherwise all look alike.
    #[serde(skip_serializing_if = "Option::is_none")]
    compression: Option<Compression>,
    centre: f64,
    spread: f64,
}

/// asinh((x − median)/knee), which is linear within the knee and logarithmic beyond it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Compression {
    median: f64,
    knee: f64,
}

impl Scaler {
    pub fn fit(sequences: &[Array2<f64>], width: usize) -> Self {
        let feature = |feature| {
            let present = |frames: &Array2<f64>| {
                frames.column(feature).into_iter().copied().filter(|x| !x.is_nan()).collect()
            };
            Scale::fit(&sequences.iter().map(present).collect::<Vec<_>>())
        };
        Self((0..width).into_par_iter().map(feature).collect())
    }

    /// Whether it is one that [`fit`](Self::fit) could make for frames of this width.
    pub fn is_valid(&self, width: usize) -> bool {
        let valid = |scale: &Scale| {
            scale.spread > 0.0 && scale.compression.is_none_or(|own| own.knee > 0.0)
        };
        self.0.len() == width && self.0.iter().all(valid)
    }

    /// A missing value repeats the last one present, or is the mean if there was none.
    pub fn apply(&self, frames: ArrayView2<f64>) -> Array2<f32> {
        let mut latest = vec![0.0; self.0.len()];
        Array2::from_shape_fn(frames.dim(), |(t, feature)| {
            let Scale { compression, centre, spread } = self.0[feature];
            let scaled = (compressed(frames[[t, feature]], compression) - centre) / spread;
            if !scaled.is_nan() {
                latest[feature] = scaled.clamp(-FARTHEST, FARTHEST) as f32;
            }
            latest[feature]
        })
    }
}

impl Scale {
    /// From each sequence's values. A few wild ones do not move it, unless nothing else varies.
    fn fit(sequences: &[Array1<f64>]) -> Self {
        let mut values: Vec<_> = sequences.iter().flatten().copied().collect();
        if values.is_empty() {
            return Self { compression: None, centre: 0.0, spread: 1.0 };
        }
        let compression =
            knee(sequences).map(|knee| Compression { median: ranked(&mut values, 0.5), knee });
        let (low, high) = (ranked(&mut values, TAIL), ranked(&mut values, 1.0 - TAIL));
        let tame =
            |x: f64| compressed(if low < high { x.clamp(low, high) } else { x }, compression);
        let values = Array1::from(values).mapv_into(tame);
        let spread = Some(values.std(0.0)).filter(|spread| spread.is_normal()).unwrap_or(1.0);
        Self { compression, centre: values.sum() / values.len() as f64, spread }
    }
}

/// The deviation within a quiet sequence, if that is far below a lively one's.
fn knee(sequences: &[Array1<f64>]) -> Option<f64> {
    let deviations = sequences.iter().filter(|own| own.len() > 1).map(|own| own.std(0.0));
    let mut deviations: Vec<_> = deviations.filter(|deviation| deviation.is_normal()).collect();
    let quiet = (!deviations.is_empty()).then(|| ranked(&mut deviations, EXTREME_SHARE))?;
    (ranked(&mut deviations, 1.0 - EXTREME_SHARE) > WIDE_RANGE * quiet).then_some(quiet)
}

fn compressed(x: f64, compression: Option<Compression>) -> f64 {
    compression.map_or(x, |Compression { median, knee }| ((x - median) / knee).asinh())
}
