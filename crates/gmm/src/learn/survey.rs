//! The scales and moments of a data set's columns, to which priors and floors are relative.

pub(super) use hmm_core::family::Scales;
use ndarray::{Array1, Array2, ArrayView2, Axis};

/// Columns are summed over so many rows at a time, which stay in the cache.
const BLOCK: usize = 64;
/// Scales are measured on at most so many rows.
const SAMPLE: usize = 1024;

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
