//! The scales of a column, to which priors and floors are relative.
//!
//! A column's variance is a poor scale for a default: one outlier, or two narrow states far apart,
//! make it many orders too large. So defaults go by how closely distinct values lie where they lie
//! closest, and by how much room a much-repeated value has.

use ndarray::ArrayView1;

/// Enough values to place a floor, and few enough to sort in microseconds.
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

/// About a thousand of a column's finite values, evenly spaced through it, in ascending order.
pub fn sorted_sample(column: ArrayView1<f64>) -> Vec<f64> {
    let finite = || column.iter().copied().filter(|x| x.is_finite());
    let step = finite().count().div_ceil(SAMPLE).max(1);
    let mut sample: Vec<f64> = finite().step_by(step).collect();
    sample.sort_unstable_by(f64::total_cmp);
    sample
}

/// The scales of one column, as variances. All are 0 if it is constant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scales {
    /// The variance of its sample.
    pub overall: f64,
    /// That of a Gaussian as dense as its densest crowd of distinct values, if that is less.
    pub local: f64,
    /// That of an even spread over the room of its most repeated value.
    pub grain: f64,
}

fn variance(values: &[f64]) -> f64 {
    let count = values.len().max(1) as f64;
    let mean = values.iter().sum::<f64>() / count;
    values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count
}

impl Scales {
    /// The scales of the finite ones among some values.
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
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

    /// These scales, or for a constant column those of a variance of 1.
    pub fn or_unit(self) -> Self {
        if self.local > 0.0 { self } else { Self { overall: 1.0, local: 1.0, grain: 0.0 } }
    }

    /// The least variance of a state: the user's share of the overall one, or else a default share
    /// of the local one, and no less than the grain.
    pub fn floor(self, share: Option<f64>, default: f64) -> f64 {
        let Self { overall, local, grain } = self.or_unit();
        share.map_or(grain.max(default * local), |share| share * overall)
    }
}
