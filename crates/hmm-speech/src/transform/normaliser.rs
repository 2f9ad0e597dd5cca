//! Taking the gain and the channel out of one utterance, using no audio but its own.
//!
//! Loudness is measured from the utterance's peak, which silence around it does not move. The other
//! columns lose their mean over the loud frames. A short clip's mean says more about its word than
//! about its microphone, so that mean is drawn towards the training data's.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, aview1, s};
use serde::{Deserialize, Serialize};

/// A frame within this many decibels of the peak is loud.
const LOUD_DECIBELS: f32 = 25.0;
/// The training data's mean counts as this many frames.
const PRIOR_FRAMES: f32 = 100.0;
/// The peak is the highest mean loudness of this many frames, so a click does not set it.
const PEAK_FRAMES: usize = 5;
/// Voices and gains change within more frames than the first number. Each block of as many as the
/// second is then normalised by what lies within the third of it.
const LOCAL: (usize, usize, usize) = (3000, 50, 150);

/// Mean and variance normalisation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Normaliser {
    /// If the first column is loudness, how far below its peak a frame still counts as loud.
    loud_range: Option<f32>,
    /// How many frames the training data's mean counts as.
    prior_frames: f32,
    means: Vec<f32>,
    deviations: Vec<f32>,
}

impl Normaliser {
    /// Learns the means and deviations of utterances. `decibel` is one decibel in the units of the
    /// first column, if that is loudness.
    pub(crate) fn fit(utterances: &[ArrayView2<f32>], decibel: Option<f32>) -> Self {
        let columns = utterances.first().map_or(0, ArrayView2::ncols);
        let mut normaliser = Self {
            loud_range: decibel.map(|decibel| LOUD_DECIBELS * decibel),
            prior_frames: PRIOR_FRAMES,
            means: vec![0.0; columns],
            deviations: vec![1.0; columns],
        };
        let (mut count, mut sums, mut squares) =
            (0.0, Array1::zeros(columns), Array1::zeros(columns));
        for &frames in utterances {
            let loud = normaliser
                .levelled(frames)
                .select(Axis(0), &normaliser.loud(frames))
                .mapv(f64::from);
            count += loud.nrows() as f64;
            sums += &loud.sum_axis(Axis(0));
            squares += &loud.pow2().sum_axis(Axis(0));
        }
        let means: Array1<f64> = sums / f64::max(count, 1.0);
        let deviations = (squares / f64::max(count, 1.0) - means.pow2()).sqrt();
        normaliser.means = means.iter().map(|&mean| mean as f32).collect();
        normaliser.deviations =
            deviations.iter().map(|&d| if d > 1e-20 { d as f32 } else { 1.0 }).collect();
        normaliser
    }

    /// The number of columns that it takes, unless it is malformed.
    pub(crate) fn columns(&self) -> Option<usize> {
        let mut positive =
            self.deviations.iter().chain([&self.prior_frames]).chain(&self.loud_range);
        let valid = positive.all(|&x| x > 0.0) && self.means.len() == self.deviations.len();
        valid.then_some(self.means.len())
    }

    /// The normalised frames of an utterance.
    pub fn apply(&self, frames: ArrayView2<f32>) -> Array2<f32> {
        if frames.nrows() <= LOCAL.0 {
            return self.apply_to_all(frames);
        }
        let mut all = Array2::zeros(frames.dim());
        for (start, mut block) in
            (0..).step_by(LOCAL.1).zip(all.axis_chunks_iter_mut(Axis(0), LOCAL.1))
        {
            let start: usize = start;
            let (first, end) =
                (start.saturating_sub(LOCAL.2), frames.nrows().min(start + LOCAL.1 + LOCAL.2));
            let near = self.apply_to_all(frames.slice(s![first..end, ..]));
            let rows = start - first..start - first + block.nrows();
            block.assign(&near.slice(s![rows, ..]));
        }
        all
    }

    fn apply_to_all(&self, frames: ArrayView2<f32>) -> Array2<f32> {
        let (centred, loud) = (self.levelled(frames) - aview1(&self.means), self.loud(frames));
        let mut own = centred.select(Axis(0), &loud).sum_axis(Axis(0))
            / (loud.len() as f32 + self.prior_frames);
        if self.loud_range.is_some() {
            own[0] = 0.0;
        }
        (centred - own) / aview1(&self.deviations)
    }

    /// The frames from the first loud one to the last, if loudness is known.
    pub(crate) fn speech(&self, frames: ArrayView2<f32>) -> Option<Range<usize>> {
        let loud = self.loud_range.map(|_| self.loud(frames))?;
        Some(*loud.first()?..loud.last()? + 1)
    }

    fn levelled(&self, frames: ArrayView2<f32>) -> Array2<f32> {
        let mut levelled = frames.as_standard_layout().into_owned();
        if self.loud_range.is_some() {
            let peak = peak(frames.column(0));
            levelled.column_mut(0).mapv_inplace(|level| level - peak);
        }
        levelled
    }

    fn loud(&self, frames: ArrayView2<f32>) -> Vec<usize> {
        let least = self.loud_range.map_or(f32::MIN, |range| peak(frames.column(0)) - range);
        (0..frames.nrows()).filter(|&frame| frames[[frame, 0]] >= least).collect()
    }
}

fn peak(loudness: ArrayView1<f32>) -> f32 {
    let span = PEAK_FRAMES.min(loudness.len()).max(1);
    loudness.windows(span).into_iter().map(|run| run.sum() / span as f32).fold(f32::MIN, f32::max)
}
