//! Integrals of positive functions that are given by their logarithms, with error estimates.
//!
//! ```
//! use hmm_kernels::quadrature::{Range, integrate_line};
//!
//! let bell = integrate_line(|x| -5000.0 - x * x, &Range::line(0.0, 1.0))?;
//! assert!((bell.log + 5000.0 - std::f64::consts::PI.sqrt().ln()).abs() < 1e-10);
//! # Ok::<(), hmm_kernels::quadrature::NoIntegral>(())
//! ```

mod kronrod;
mod range;
mod sampled;

pub use range::Range;

/// The relative error aimed at in one, two and three dimensions. Each one nests another adaptive
/// rule, which multiplies the cost by about two hundred.
const TOLERANCES: [f64; 3] = [1e-11, 1e-9, 1e-5];

/// The value of an integral.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Integral {
    /// Its logarithm; −∞ if it is 0.
    pub log: f64,
    /// An estimate of its relative error, which is usually far above the true one.
    pub error: f64,
}

impl Integral {
    const ZERO: Self = Self { log: f64::NEG_INFINITY, error: 0.0 };

    fn exact(log: f64) -> Result<Self, NoIntegral> {
        if log < f64::INFINITY { Ok(Self { log, error: 0.0 }) } else { Err(NoIntegral) }
    }
}

/// An integral that could not be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the integral is infinite, does not settle, or meets a value that is not a number")]
pub struct NoIntegral;

/// ∫ e^`log_f`(x) dx over a range, by adaptive Gauss-Kronrod quadrature.
pub fn integrate_line(log_f: impl Fn(f64) -> f64, range: &Range) -> Result<Integral, NoIntegral> {
    integrate(&|x| log_f(x[0]), std::slice::from_ref(range))
}

/// The same over one range for each dimension. Beyond three dimensions it samples, and is good to
/// about three digits for a function with one hump.
pub fn integrate(log_f: &dyn Fn(&[f64]) -> f64, ranges: &[Range]) -> Result<Integral, NoIntegral> {
    if !ranges.iter().all(Range::is_valid) {
        return Err(NoIntegral);
    }
    let Some(&tolerance) = TOLERANCES.get(ranges.len().saturating_sub(1)) else {
        return sampled::integrate(log_f, ranges);
    };
    let spans: Vec<_> = ranges.iter().map(Range::spans).collect();
    let grain: f64 = ranges.iter().map(Range::grain).sum();
    let found = nested(log_f, &spans, &mut vec![0.0; ranges.len()], tolerance.max(grain))?;
    Ok(Integral { error: found.error + grain, ..found })
}

/// Integrates over the first coordinates of `point`, one for each list of spans.
fn nested(
    log_f: &dyn Fn(&[f64]) -> f64,
    spans: &[Vec<range::Span>],
    point: &mut [f64],
    tolerance: f64,
) -> Result<Integral, NoIntegral> {
    let Some((outer, inner)) = spans.split_last() else { return Integral::exact(log_f(point)) };
    let mut slice = |x| {
        point[inner.len()] = x;
        nested(log_f, inner, point, tolerance)
    };
    kronrod::integrate(&mut slice, outer, tolerance)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    fn assert_near(found: Result<Integral, NoIntegral>, log: f64, most_error: f64) {
        let found = found.unwrap();
        assert!(found.error <= most_error, "{found:?}");
        assert!((found.log - log).abs() <= found.error, "{found:?} is not {log}");
    }

    fn log_normal(x: f64, mean: f64, deviation: f64) -> f64 {
        -((x - mean) / deviation).powi(2) / 2.0 - deviation.ln() - (2.0 * PI).ln() / 2.0
    }

    #[test]
    fn heavy_tails_poles_and_jumps() {
        let line = Range::line(0.0, 1.0);
        assert_near(integrate_line(|x| -(x * x).ln_1p(), &line), PI.ln(), 1e-10);
        let positive = line.clone().within(0.0, f64::INFINITY);
        assert_near(
            integrate_line(|x| -x - 0.25 * x.ln(), &positive),
            0.203_280_951_431_295_4,
            1e-10,
        );
        let step = |x: f64| f64::from(x < 0.3).ln();
        assert_near(integrate_line(step, &Range::between(0.0, 1.0)), 0.3f64.ln(), 1e-10);
        assert_eq!(integrate_line(|x| -x - x.ln(), &positive), Err(NoIntegral));
        assert_eq!(integrate_line(|_| f64::NAN, &line), Err(NoIntegral));
    }

    #[test]
    fn products_of_far_and_of_unequal_bells() {
        for (mean, deviation) in [(300.0, 1.0), (0.7, 1e-5), (5.0, 1e6)] {
            let range = Range::line(0.0, 1.0).meet(&Range::line(mean, deviation));
            let found = integrate_line(
                |x| log_normal(x, 0.0, 1.0) + log_normal(x, mean, deviation),
                &range,
            );
            assert_near(found, log_normal(mean, 0.0, deviation.hypot(1.0)), 1e-9);
        }
    }

    #[test]
    fn correlated_bells_in_several_dimensions() {
        let chain = |x: &[f64]| {
            log_normal(x[0], 0.5, 1.0)
                + x.windows(2).map(|x| log_normal(x[1], x[0] / 2.0, 1.0)).sum::<f64>()
        };
        for (dimensions, most_error) in [(2, 1e-8), (3, 1e-4), (6, 2e-2)] {
            assert_near(
                integrate(&chain, &vec![Range::line(0.0, 1.0); dimensions]),
                0.0,
                most_error,
            );
        }
    }
}
