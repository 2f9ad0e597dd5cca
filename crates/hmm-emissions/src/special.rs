//! Special functions, in the forms that do not cancel for large counts, shapes and concentrations.

use std::f64::consts::TAU;

/// From here on the asymptotic series of ln Γ and ψ are good to rounding.
const ASYMPTOTIC_GAMMA: f64 = 20.0;
/// From here on the asymptotic series of the Bessel functions are good to rounding.
const ASYMPTOTIC_BESSEL: f64 = 25.0;

/// u − ln(1 + u) for u = a/b − 1: it is 0 at a = b and positive elsewhere.
pub fn deviance(a: f64, b: f64) -> f64 {
    let u = (a - b) / b;
    if u.abs() > 0.1 {
        return u - (a.ln() - b.ln());
    }
    // ln(1 + u) = 2·artanh s, and u − 2s = u·s.
    let s = u / (2.0 + u);
    let series = [13.0, 11.0, 9.0, 7.0, 5.0, 3.0].iter().fold(0.0, |sum, k| sum * s * s + 2.0 / k);
    s * (u - s * s * series)
}

/// ln Γ(x) − (x·ln x − x), which is near ½·ln(2π/x).
pub fn gamma_remainder(x: f64) -> f64 {
    if x < ASYMPTOTIC_GAMMA {
        return libm::lgamma(x) - x * x.ln() + x;
    }
    let terms = [1.0 / 1188.0, -1.0 / 1680.0, 1.0 / 1260.0, -1.0 / 360.0, 1.0 / 12.0];
    0.5 * (TAU / x).ln() + terms.iter().fold(0.0, |sum, term| sum / (x * x) + term) / x
}

/// ln x − ψ(x), which falls from ∞ to 0 like 1/(2x).
pub fn digamma_gap(x: f64) -> f64 {
    let (mut far, mut reciprocals) = (x, 0.0);
    while far < ASYMPTOTIC_GAMMA {
        reciprocals += 1.0 / far;
        far += 1.0;
    }
    let terms = [1.0 / 132.0, -1.0 / 240.0, 1.0 / 252.0, -1.0 / 120.0, 1.0 / 12.0];
    let square = 1.0 / (far * far);
    let series = 0.5 / far + square * terms.iter().fold(0.0, |sum, term| sum * square + term);
    if far == x { series } else { series + reciprocals + (x / far).ln() }
}

/// e⁻ˣ·I₀(x), and 1 − I₁(x)/I₀(x), for x ≥ 0.
pub fn bessel(x: f64) -> (f64, f64) {
    let (mut term0, mut term1) = (1.0, if x < ASYMPTOTIC_BESSEL { x / 2.0 } else { 1.0 });
    let (mut sum, mut difference) = (term0, term0 - term1);
    for k in (1..).map(f64::from) {
        if x < ASYMPTOTIC_BESSEL {
            term0 *= x * x / (4.0 * k * k);
            term1 *= x * x / (4.0 * k * (k + 1.0));
        } else {
            let odd = (2.0 * k - 1.0).powi(2);
            term0 *= odd / (8.0 * k * x);
            term1 *= (odd - 4.0) / (8.0 * k * x);
        }
        sum += term0;
        difference += term0 - term1;
        if term0 <= f64::EPSILON * difference {
            break;
        }
    }
    let scale = if x < ASYMPTOTIC_BESSEL { (-x).exp() } else { 1.0 / (TAU.sqrt() * x.sqrt()) };
    (sum * scale, difference / sum)
}

/// The first peak uphill from `start` of a function of a positive number, given its slope or
/// anything of that sign. The search stays between `low` and `high`, widened to take in `start`,
/// so the result is never worse than `start`.
pub fn climb(slope: impl Fn(f64) -> f64, start: f64, (low, high): (f64, f64)) -> f64 {
    const FIRST_STEP: f64 = 1.05;
    const TOLERANCE: f64 = 1e-13;
    const MOST_STEPS: usize = 60;
    let (low, high) = (low.min(start).max(f64::MIN_POSITIVE), high.max(start).min(1e300));
    let mut near = (start, slope(start));
    let mut step = if near.1 > 0.0 { FIRST_STEP } else { 1.0 / FIRST_STEP };
    let mut far = near;
    while far.1.signum() == near.1.signum() {
        near = far;
        let next = (near.0 * step).min(high).max(low);
        if next == near.0 || near.1 == 0.0 {
            return near.0;
        }
        (far, step) = ((next, slope(next)), step * step);
    }
    // The Illinois method, on the logarithm.
    for _ in 0..MOST_STEPS {
        let width = (near.0 / far.0).ln();
        let next = far.0 * (width * far.1 / (far.1 - near.1)).exp();
        if !next.is_finite() {
            return start;
        }
        if width.abs() < TOLERANCE || next == far.0 {
            break;
        }
        let value = slope(next);
        near = if value.signum() == far.1.signum() { (near.0, near.1 / 2.0) } else { far };
        far = (next, value);
    }
    far.0
}
