//! The standard normal distribution's quantiles.

use std::f64::consts::{SQRT_2, TAU};

/// The z with Φ(z) = `chance`. It is finite: between −37.1 and 8.3.
pub(crate) fn quantile(chance: f64) -> f64 {
    let tail =
        if chance > 0.5 { (1.0 - chance).max(f64::EPSILON / 4.0) } else { chance.max(1e-300) };
    // ln Φ is concave, so Newton's method climbs to the root from this point below it.
    let mut z = -(-2.0 * (2.0 * tail).ln()).sqrt();
    loop {
        let below = 0.5 * libm::erfc(-z / SQRT_2);
        let step = (tail / below).ln() * below * TAU.sqrt() * (0.5 * z * z).exp();
        z += step;
        if step < 1e-8 {
            return if chance > 0.5 { -z } else { z };
        }
    }
}
