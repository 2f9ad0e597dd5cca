//! Distribution functions that keep their relative accuracy in both tails, and at any shape that a
//! count or a narrow state can give.

use crate::special::{deviance, gamma_remainder};

/// From here on the cube root of a gamma is Gaussian to eight digits.
const GAUSSIAN_SHAPE: f64 = 1e6;
/// A continued fraction takes about the square root of its smaller shape in terms, at worst.
const MOST_TERMS: u32 = 1_000_000;

/// The standard Gaussian's distribution function.
pub fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z * std::f64::consts::FRAC_1_SQRT_2)
}

/// first + a₁/(b₁ + a₂/(b₂ + …)), by Lentz's method, given each (aₖ, bₖ).
fn continued_fraction(first: f64, term: impl Fn(u32) -> (f64, f64)) -> f64 {
    let nonzero = |x: f64| if x == 0.0 { 1e-150 } else { x };
    let (mut value, mut c, mut d) = (first, first, 0.0);
    for (a, b) in (1..MOST_TERMS).map(term) {
        (c, d) = (nonzero(b + a / c), 1.0 / nonzero(b + a * d));
        value *= c * d;
        if (c * d - 1.0).abs() <= 2.0 * f64::EPSILON {
            break;
        }
    }
    value
}

fn with_complement(chance: f64) -> (f64, f64) {
    (chance.min(1.0), 1.0 - chance.min(1.0))
}

/// The chances below and above x, in the gamma with this shape and a scale of 1.
pub fn gamma_tails(x: f64, shape: f64) -> (f64, f64) {
    if shape > GAUSSIAN_SHAPE {
        let root = ((x - shape) / shape).ln_1p() / 3.0;
        let z = (root.exp_m1() + 1.0 / (9.0 * shape)) * 3.0 * shape.sqrt();
        return (normal_cdf(z), normal_cdf(-z));
    }
    // xˢ·e⁻ˣ/Γ(s)
    let factor = (-shape * deviance(x, shape) - gamma_remainder(shape)).exp();
    if factor == 0.0 || factor.is_nan() {
        return with_complement(f64::from(x > shape));
    }
    if x < shape + 1.0 {
        let (mut term, mut sum, mut divisor) = (1.0, 1.0, shape);
        while term > f64::EPSILON * sum {
            divisor += 1.0;
            term *= x / divisor;
            sum += term;
        }
        return with_complement(factor * sum / shape);
    }
    let first = x + 1.0 - shape;
    let term = |k| (f64::from(k) * (shape - f64::from(k)), first + 2.0 * f64::from(k));
    let (above, below) = with_complement(factor / continued_fraction(first, term));
    (below, above)
}

/// The chances below and above the point p/(p + q), in the beta with shapes a and b.
pub fn beta_tails([p, q]: [f64; 2], a: f64, b: f64) -> (f64, f64) {
    let (x, y) = (1.0 / (1.0 + q / p), 1.0 / (1.0 + p / q));
    if x * (b + 1.0) <= y * (a + 1.0) {
        return with_complement(lower_beta(x, y, a, b));
    }
    let (above, below) = with_complement(lower_beta(y, x, b, a));
    (below, above)
}

/// The chance below x = 1 − y, which is not above the mean by much.
fn lower_beta(x: f64, y: f64, a: f64, b: f64) -> f64 {
    let total = a + b;
    // ln(xᵃ·yᵇ/B(a, b))
    let log_factor = gamma_remainder(total)
        - gamma_remainder(a)
        - gamma_remainder(b)
        - a * deviance(x * total, a)
        - b * deviance(y * total, b);
    let term = |k: u32| {
        let (m, depth) = (f64::from(k / 2), a + f64::from(k));
        let product = if k.is_multiple_of(2) { m * (b - m) } else { -(a + m) * (total + m) };
        (product * x / (depth * (depth - 1.0)), 1.0)
    };
    log_factor.exp() / (a * continued_fraction(1.0, term))
}
