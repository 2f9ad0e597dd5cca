//! From a sequence's steps to the frames that its models see.
//!
//! Long sequences are averaged over blocks of steps. A frame holds each column's level and slope
//! and, since averaging hides vibration, its roughness at several lags. Nothing is normalised within
//! a sequence, so a level or a scale that marks a class survives.

use std::ops::RangeInclusive;

use hmm_core::{Error, Result, Sequences};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

/// Blocks are as long as leaves a sequence of median length at least this many frames.
const LEAST_FRAMES: usize = 48;
/// The frames on each side from which a slope is taken.
pub(super) const SLOPE_REACH: usize = 2;
/// The longest lag, in steps, is 2 to one less than this power.
const MOST_LAGS: u32 = 8;
/// A mean square change below this share of the column's is not told from stillness.
const STILLNESS: f64 = 1e-6;
/// A value is credible up to this share of the training data's range beyond its ends.
const MARGIN: f64 = 0.5;
/// At most one in so many of a sequence's values is a fault.
const FAULTS_ARE_ONE_IN: usize = 8;
/// Larger values would overflow when they are squared and summed.
const LARGEST_VALUE: f64 = 1e100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FrontEnd {
    /// The columns that varied in training.
    columns: Vec<Source>,
    /// The steps in a frame.
    pub stride: usize,
    /// The frames on each side from which a slope is taken.
    slope_reach: usize,
    /// The distances, in steps, over which roughness is measured.
    lags: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Source {
    column: usize,
    /// Added to a mean square change before its logarithm is taken.
    stillness: f64,
    /// Values outside these are a sensor's faults, and count as missing.
    credible: RangeInclusive<f64>,
}

impl Source {
    /// Its column without the faults. Where many values are not credible, they are no faults: the
    /// sequence lies further out than any in training.
    fn values(&self, steps: ArrayView2<f64>) -> Vec<f64> {
        let mut values = steps.column(self.column).to_vec();
        let is_stray = |x: &f64| !x.is_nan() && !self.credible.contains(x);
        if values.iter().filter(|x| is_stray(x)).count() <= values.len() / FAULTS_ARE_ONE_IN {
            values.iter_mut().filter(|x| is_stray(x)).for_each(|x| *x = f64::NAN);
        }
        values
    }
}

impl FrontEnd {
    pub fn fit(data: &Sequences) -> Result<Self> {
        let source = |column| {
            let values = data.frames().index_axis_move(Axis(1), column);
            let change = mean_square_change(values.iter().copied().filter(|x| !x.is_nan()));
            let stillness = STILLNESS * change;
            let (low, high) =
                values.fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
            let credible = low - MARGIN * (high - low)..=high + MARGIN * (high - low);
            stillness.is_normal().then_some(Source { column, stillness, credible })
        };
        let columns: Vec<_> = (0..data.columns()).filter_map(source).collect();
        if columns.is_empty() {
            let message = "no column varies, so nothing tells the classes apart";
            return Err(Error::InvalidData(message.into()));
        }
        let lengths = (0..data.count()).map(|k| observed(data.sequence(k)).nrows());
        let stride = (quantile(lengths, 0.5) / LEAST_FRAMES).max(1);
        let lags = (0..MOST_LAGS).map(|power| 1 << power).filter(|&lag| lag < stride).collect();
        Ok(Self { columns, stride, slope_reach: SLOPE_REACH, lags })
    }

    /// Whether it is one that [`fit`](Self::fit) could make from so many columns.
    pub fn is_valid(&self, columns: usize) -> bool {
        let valid = |source: &Source| source.column < columns && source.stillness > 0.0;
        self.columns.iter().all(valid)
            && (1..=u32::MAX as usize).contains(&self.stride)
            && self.slope_reach <= LEAST_FRAMES
            && self.lags.len() <= MOST_LAGS as usize
    }

    /// The columns that it reads.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().map(|source| source.column)
    }

    /// The values in a frame.
    pub fn width(&self) -> usize {
        self.columns.len() * (2 + self.lags.len())
    }

    /// What each value of a frame is, given the names of all columns.
    pub fn names(&self, columns: &[String]) -> Vec<String> {
        let over =
            if self.stride > 1 { format!(" over {} steps", self.stride) } else { String::new() };
        let mut kinds = vec![format!("level{over}"), "slope".to_owned()];
        kinds.extend(self.lags.iter().map(|lag| format!("roughness at lag {lag}")));
        let named = |kind| self.columns().map(move |column| format!("{}: {kind}", columns[column]));
        kinds.iter().flat_map(named).collect()
    }

    /// How many values it takes for faults.
    pub fn strays(&self, steps: ArrayView2<f64>) -> usize {
        let strays = |source: &Source| {
            let pairs = source.values(steps).into_iter().zip(steps.column(source.column));
            pairs.filter(|(taken, given)| taken.is_nan() && !given.is_nan()).count()
        };
        self.columns.iter().map(strays).sum()
    }

    /// At least one frame. What cannot be computed from the values present is NaN.
    pub fn frames(&self, steps: ArrayView2<f64>) -> Array2<f64> {
        let steps = observed(steps);
        let (count, sources) = (steps.nrows().div_ceil(self.stride).max(1), self.columns.len());
        // Blocks of nearly one length, so that the last is no stub.
        let edge = |frame: usize| frame.min(count) * steps.nrows() / count;
        let mut frames = Array2::zeros((count, self.width()));
        for (place, source) in self.columns.iter().enumerate() {
            let values = source.values(steps);
            let level = |t| mean(values[edge(t)..edge(t + 1)].iter().copied());
            let levels = Array1::from_shape_fn(count, level);
            for (t, frame) in frames.outer_iter_mut().enumerate() {
                let mut frame = frame.slice_move(s![place..;sources]);
                frame[0] = levels[t];
                frame[1] = slope(levels.view(), t, self.slope_reach);
                let near = &values[edge(t.saturating_sub(1))..edge(t + 2)];
                for (k, &lag) in self.lags.iter().enumerate() {
                    let changes =
                        near.iter().zip(near.iter().skip(lag)).map(|(a, b)| (b - a).powi(2));
                    frame[2 + k] = (mean(changes) + source.stillness).ln();
                }
            }
        }
        frames
    }
}

/// Refuses a value that is infinite, or too large to compute with.
pub(super) fn check_values(data: &Sequences) -> Result<()> {
    match data.frames().iter().enumerate().find(|(_, x)| x.abs() > LARGEST_VALUE) {
        None => Ok(()),
        Some((at, x)) => Err(Error::Value {
            row: at / data.columns(),
            column: at % data.columns(),
            reason: format!("{x:e} is beyond ±{LARGEST_VALUE:e}; leave a missing value empty"),
        }),
    }
}

/// A sequence without the wholly missing steps at its ends, which are padding.
pub(super) fn observed(steps: ArrayView2<f64>) -> ArrayView2<f64> {
    let present = |step: ArrayView1<f64>| step.iter().any(|x| !x.is_nan());
    let end = steps.outer_iter().rposition(present).map_or(0, |last| last + 1);
    let start = steps.outer_iter().position(present).unwrap_or(0);
    steps.slice_move(s![start..end, ..])
}

/// Frames repeated evenly, if they are too few to pass through so many states.
pub(super) fn stretched<T: Clone>(
    frames: ArrayView2<T>,
    states: usize,
) -> ndarray::CowArray<T, ndarray::Ix2> {
    if frames.nrows() >= states {
        return frames.into();
    }
    let rows: Vec<_> = (0..states).map(|state| state * frames.nrows() / states).collect();
    frames.select(Axis(0), &rows).into()
}

/// The length that a `share` of the lengths falls below.
pub(super) fn quantile(lengths: impl Iterator<Item = usize>, share: f64) -> usize {
    ranked(&mut lengths.map(|length| length as f64).collect::<Vec<_>>(), share) as usize
}

/// The value that a `share` of the values falls below. It reorders them.
pub(super) fn ranked(values: &mut [f64], share: f64) -> f64 {
    let place = ((values.len() - 1) as f64 * share).round() as usize;
    *values.select_nth_unstable_by(place, f64::total_cmp).1
}

/// The mean of the values present.
fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let present = values.filter(|x| !x.is_nan());
    let (sum, count) = present.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    sum / count
}

fn mean_square_change(values: impl Iterator<Item = f64> + Clone) -> f64 {
    mean(values.clone().zip(values.skip(1)).map(|(a, b)| (b - a).powi(2)))
}

/// The slope of the least-squares line through the levels present about frame `t`.
fn slope(levels: ArrayView1<f64>, t: usize, reach: usize) -> f64 {
    let (mut n, mut x, mut xx, mut y, mut xy) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for other in t.saturating_sub(reach)..levels.len().min(t + reach + 1) {
        let (run, rise) = (other as f64 - t as f64, levels[other] - levels[t]);
        if !rise.is_nan() {
            (n, x, xx, y, xy) = (n + 1.0, x + run, xx + run * run, y + rise, xy + run * rise);
        }
    }
    (n * xy - x * y) / (n * xx - x * x)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    const NAN: f64 = f64::NAN;

    #[test]
    fn slopes_bridge_gaps_and_padding_and_constant_columns_go() {
        let steps = array![[7., 1.], [7., 3.], [7., NAN], [7., 7.], [NAN, NAN]];
        let front_end = FrontEnd::fit(&Sequences::single(steps.view())).unwrap();
        let frames = front_end.frames(steps.view()).mapv(|x| if x.is_nan() { -1.0 } else { x });
        assert_eq!(frames, array![[1., 2.], [3., 2.], [-1., -1.], [7., 2.]]);
    }

    #[test]
    fn roughness_keeps_what_averaging_hides() {
        let steps = Array2::from_shape_fn((4 * LEAST_FRAMES, 1), |(t, _)| (t % 2) as f64 * 3.0);
        let front_end = FrontEnd::fit(&Sequences::single(steps.view())).unwrap();
        let frames = front_end.frames(steps.view());
        assert_eq!(frames.dim(), (LEAST_FRAMES, 4));
        let expected = array![1.5, 0.0, 9f64.ln(), (9.0 * STILLNESS).ln()];
        approx::assert_abs_diff_eq!(frames.row(5), expected, epsilon = 1e-5);
    }
}
