//! Quick, robust summaries of a column, for priors and floors.

use ndarray::ArrayView1;

/// Enough values to place a floor, and few enough to sort in microseconds.
const SAMPLE: usize = 1024;
/// A window spans this share of the distinct values, so most lie within one cluster.
const WINDOWS: usize = 10;
/// A Gaussian's deviation, in widths of its lower-quartile window.
const WINDOW_TO_DEVIATION: f64 = 3.6;

/// About a thousand of a column's finite values, evenly spaced through it, in ascending order.
pub fn sorted_sample(column: ArrayView1<f64>) -> Vec<f64> {
    let finite = || column.iter().copied().filter(|x| x.is_finite());
    let step = finite().count().div_ceil(SAMPLE).max(1);
    let mut sample: Vec<f64> = finite().step_by(step).collect();
    sample.sort_unstable_by(f64::total_cmp);
    sample
}

/// The variance of a typical cluster in a sorted sample, and at most that of the whole.
///
/// It ignores outliers, repeated values and the gaps between clusters. It is always positive: 1
/// when all values are the same.
pub fn local_variance(sorted: &[f64]) -> f64 {
    let mut distinct = sorted.to_vec();
    distinct.dedup();
    let span = distinct.len().div_ceil(WINDOWS);
    let mut widths: Vec<f64> = distinct.windows(span + 1).map(|w| w[span] - w[0]).collect();
    if distinct.len() < 2 {
        return 1.0;
    }
    let quartile = widths.len() / 4;
    let width = *widths.select_nth_unstable_by(quartile, f64::total_cmp).1;
    let count = sorted.len() as f64;
    let mean = sorted.iter().sum::<f64>() / count;
    let variance = sorted.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count;
    variance.min((WINDOW_TO_DEVIATION * width).powi(2)).max(f64::MIN_POSITIVE)
}
