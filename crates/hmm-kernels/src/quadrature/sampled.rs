//! Many dimensions, by importance sampling on randomly shifted Kronecker sequences.
//!
//! Each coordinate is drawn from Student's t with two degrees of freedom, whose centre and scale
//! a few trial rounds move onto the function. The spread among the shifts gives the error.

use ndarray::{Array1, Array2, Axis};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{Integral, NoIntegral, Range};
use crate::math::log_sum_exp;

const POINTS: usize = 1 << 13;
const TRIAL_ROUNDS: usize = 6;
const SHIFTS: usize = 16;
/// The error estimate is this many standard errors.
const STANDARD_ERRORS: f64 = 4.0;
/// A trial round narrows the search by at most this factor, since few of its points may count.
const MOST_NARROWING: f64 = 0.25;
/// With an error above this, single points decide the sum and the error itself is unknown.
const WORST_ERROR: f64 = 0.2;

struct Sampler<'a> {
    log_f: &'a dyn Fn(&[f64]) -> f64,
    ranges: &'a [Range],
    centres: Array1<f64>,
    scales: Array1<f64>,
    rng: StdRng,
}

pub(super) fn integrate(
    log_f: &dyn Fn(&[f64]) -> f64,
    ranges: &[Range],
) -> Result<Integral, NoIntegral> {
    let hulls = || ranges.iter().map(|range| range.hull(1.0));
    let centres = hulls().map(|(low, high)| f64::midpoint(low, high)).collect();
    let scales = hulls().map(|(low, high)| (high - low) / 2.0).collect();
    let mut sampler = Sampler { log_f, ranges, centres, scales, rng: StdRng::seed_from_u64(0) };
    for _ in 0..TRIAL_ROUNDS {
        sampler.adapt()?;
    }
    let logs =
        (0..SHIFTS).map(|_| Ok(log_mean(&sampler.round()?.1))).collect::<Result<Array1<_>, _>>()?;
    let log = log_mean(&logs);
    if log == f64::NEG_INFINITY {
        return Ok(Integral::ZERO);
    }
    let error = STANDARD_ERRORS * (logs - log).exp().std(1.0) / (SHIFTS as f64).sqrt();
    if error <= WORST_ERROR { Ok(Integral { log, error }) } else { Err(NoIntegral) }
}

fn log_mean(logs: &Array1<f64>) -> f64 {
    log_sum_exp(logs.iter().copied()) - (logs.len() as f64).ln()
}

impl Sampler<'_> {
    /// Points, and the logarithm of the function over the sampling density at each.
    fn round(&mut self) -> Result<(Array2<f64>, Array1<f64>), NoIntegral> {
        let dimensions = self.ranges.len();
        // The powers of the root of xᵈ⁺¹ = x + 1 spread points evenly in d dimensions.
        let root = (0..64).fold(1f64, |x, _| (x + 1.0).powf(1.0 / (dimensions + 1) as f64));
        let strides: Vec<_> = (1..=dimensions).map(|k| root.powi(-(k as i32))).collect();
        let mut place: Vec<f64> = (0..dimensions).map(|_| self.rng.random()).collect();
        let log_volume = self.scales.ln().sum();
        let (mut points, mut logs) = (Array2::zeros((POINTS, dimensions)), Array1::zeros(POINTS));
        for (mut point, log) in points.outer_iter_mut().zip(&mut logs) {
            for (k, u) in place.iter_mut().enumerate() {
                *u = (*u + strides[k]).fract().max(f64::EPSILON);
                let t = (2.0 * *u - 1.0) / (2.0 * *u * (1.0 - *u)).sqrt();
                point[k] = self.centres[k] + self.scales[k] * t;
                *log += 1.5 * (2.0 + t * t).ln();
            }
            let inside = point.iter().zip(self.ranges).all(|(&x, range)| range.contains(x));
            let log_f = if inside {
                (self.log_f)(point.as_slice().expect("a row"))
            } else {
                f64::NEG_INFINITY
            };
            *log += log_volume + Integral::exact(log_f)?.log;
        }
        Ok((points, logs))
    }

    /// Moves the centres and scales to the function's means and mean deviations.
    fn adapt(&mut self) -> Result<(), NoIntegral> {
        let (points, logs) = self.round()?;
        let log_total = log_sum_exp(logs.iter().copied());
        if log_total > f64::NEG_INFINITY {
            let weights = (logs - log_total).exp();
            self.centres = weights.dot(&points);
            let deviations =
                weights.dot(&(points - self.centres.view().insert_axis(Axis(0))).abs());
            self.scales
                .zip_mut_with(&deviations, |scale, &new| *scale = new.max(MOST_NARROWING * *scale));
        }
        Ok(())
    }
}
