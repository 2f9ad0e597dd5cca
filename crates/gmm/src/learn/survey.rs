//! The scales of a data set, to which priors and floors are relative.
//!
//! A column's variance is a poor scale for a default: one outlier, or two narrow states far apart,
//! make it many orders too large. So defaults go by how closely distinct values lie where they lie
//! closest, and by how much room a much-repeated value has.

use ndarray::{Array1, Array2, ArrayView2, Axis};

/// Columns are summed over so many rows at a time, which stay in the cache.
const BLOCK: usize = 64;
/// Scales are measured on at most so many rows.
const SAMPLE: usize = 1024;
/// A crowd is this share of the distinct values …
const CROWD_SHARE: usize = 64;
/// … or this many, if that is more and there are enough of them.
const LEAST_CROWD: usize = 8;
/// Values closer than this share of the range of the middle three quarters differ only by rounding.
const ROUNDING: f64 = 1e-11;
/// The height of the standard normal density.
const NORMAL_PEAK: f64 = 0.4;
/// A repeated value's room ends where it has one neighbour for every so many repeats.
const REPEATS_PER_NEIGHBOUR: usize = 8;
/// The floor for a repeated value is at most this share of the variance …
const MOST_GRAIN: f64 = 1e-3;
/// … and this share of the local variance, since its room may be the gap to narrow states.
const MOST_LOCAL_GRAIN: f64 = 1e-2;

/// The scales of one column, as variances. All are 0 if it is constant.
#[derive(Clone, Copy, Default)]
pub(super) struct Scales {
    /// The variance of its sample.
    pub overall: f64,
    /// That of a Gaussian as dense as its densest crowd of distinct values, if that is less.
    pub local: f64,
    /// That of an even spread over the room of its most repeated value.
    pub grain: f64,
}

/// Some rows of a matrix; several times faster than `select` when rows are short.
pub(super) fn chosen_rows(matrix: ArrayView2<f64>, rows: &[usize]) -> Array2<f64> {
    Array2::from_shape_fn((rows.len(), matrix.ncols()), |(i, j)| matrix[[rows[i], j]])
}

/// Positions spread over a length by the golden ratio, so as to keep step with no period.
fn spread(length: usize) -> Vec<usize> {
    if length <= SAMPLE {
        return (0..length).collect();
    }
    let golden = (5f64.sqrt() - 1.0) / 2.0;
    let start = |part: usize| part * length / SAMPLE;
    let within =
        |part: usize| (part as f64 * golden).fract() * (start(part + 1) - start(part)) as f64;
    (0..SAMPLE).map(|part| start(part) + within(part) as usize).collect()
}

fn variance(values: &[f64]) -> f64 {
    let count = values.len().max(1) as f64;
    let mean = values.iter().sum::<f64>() / count;
    values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count
}

impl Scales {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = values.filter(|x| x.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let overall = variance(&sorted);
        let bulk = &sorted[sorted.len() / 8..sorted.len() - sorted.len() / 8];
        let tolerance = ROUNDING * bulk.last().map_or(0.0, |last| last - bulk[0]);
        let runs: Vec<_> = sorted.chunk_by(|a, b| b - a <= tolerance).collect();
        if runs.len() < 2 {
            return Self::default();
        }
        let crowd = (runs.len() / CROWD_SHARE).max(LEAST_CROWD.min(runs.len() / 4)).max(1);
        let tightest = runs
            .windows(crowd + 1)
            .map(|run| run[crowd][0] - run[0][0])
            .fold(f64::INFINITY, f64::min);
        let deviation = NORMAL_PEAK * tightest * runs.len() as f64 / crowd as f64;
        let commonest = runs.iter().max_by_key(|run| run.len()).expect("there are runs");
        let room = if commonest.len() == 1 {
            0.0
        } else {
            let mut distances: Vec<_> = sorted.iter().map(|x| (x - commonest[0]).abs()).collect();
            let reach = commonest.len() + commonest.len() / REPEATS_PER_NEIGHBOUR;
            *distances.select_nth_unstable_by(reach.min(sorted.len() - 1), f64::total_cmp).1
        };
        let local = overall.min(deviation * deviation);
        let most = (MOST_GRAIN * overall).min(MOST_LOCAL_GRAIN * local);
        Self { overall, local, grain: (room * room / 12.0).min(most) }
    }
}

/// A sample of a data set's rows, and each column's scales.
pub(super) struct Survey {
    sample: Array2<f64>,
    pub scales: Vec<Scales>,
}

impl Survey {
    pub fn of(frames: ArrayView2<f64>) -> Self {
        let sample = chosen_rows(frames, &spread(frames.nrows()));
        let scales = sample.columns().into_iter().zip(frames.columns()).map(|(some, all)| {
            let scales = Scales::of(some.iter().copied());
            if scales.overall > 0.0 || some.len() == all.len() {
                return scales;
            }
            // The sample may have missed the few values that are present or different.
            let mut changes: Vec<_> = all.iter().copied().filter(|x| x.is_finite()).collect();
            changes.dedup();
            Scales::of(spread(changes.len()).into_iter().map(|at| changes[at]))
        });
        Self { scales: scales.collect(), sample }
    }

    /// The sample's covariance, with missing values at the mean.
    pub fn covariance(&self) -> Array2<f64> {
        let centred = &self.sample - moments(self.sample.view()).0;
        let centred = centred.mapv_into(|x| if x.is_finite() { x } else { 0.0 });
        centred.t().dot(&centred) / centred.nrows().max(1) as f64
    }
}

/// The first value that is present in each column, or else the given one.
pub(super) fn first_values(frames: ArrayView2<f64>, otherwise: &Array1<f64>) -> Array1<f64> {
    let columns = frames.columns().into_iter().zip(otherwise);
    columns
        .map(|(own, otherwise)| *own.iter().find(|x| x.is_finite()).unwrap_or(otherwise))
        .collect()
}

/// The mean and variance of the values that are present in each column; zeros if there are none.
pub(super) fn moments(frames: ArrayView2<f64>) -> (Array1<f64>, Array1<f64>) {
    let first = first_values(frames, &Array1::zeros(frames.ncols()));
    let means = average(frames, &first, |gap| gap) + first;
    let variances = average(frames, &means, |gap| gap * gap);
    (means, variances)
}

/// Each column's mean of a function of its values' distances from a centre.
fn average(
    frames: ArrayView2<f64>,
    centre: &Array1<f64>,
    term: impl Fn(f64) -> f64,
) -> Array1<f64> {
    let mut totals = vec![(0.0, 0.0); centre.len()];
    for block in frames.axis_chunks_iter(Axis(0), BLOCK) {
        for ((total, column), centre) in totals.iter_mut().zip(block.columns()).zip(centre) {
            let add = |(sum, count), x: &f64| {
                if x.is_finite() { (sum + term(x - centre), count + 1.0) } else { (sum, count) }
            };
            *total = column.fold(*total, add);
        }
    }
    totals.into_iter().map(|(sum, count)| sum / f64::max(count, 1.0)).collect()
}

/// Gives constant columns, which have no scale, the mean of the others'. If all are constant, it is
/// the mean square of their values, or else 1.
pub(super) fn without_zeros(variances: &Array1<f64>, frames: ArrayView2<f64>) -> Array1<f64> {
    let varying = variances.iter().filter(|variance| **variance > 0.0).count();
    let stand_in = match varying {
        0 => moments(frames).0.pow2().mean().unwrap_or(0.0),
        _ => variances.sum() / varying as f64,
    };
    let stand_in = if stand_in.is_normal() { stand_in } else { 1.0 };
    variances.mapv(|variance| if variance > 0.0 { variance } else { stand_in })
}
