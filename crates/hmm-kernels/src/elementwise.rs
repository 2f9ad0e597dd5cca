//! Loops over a caller's scalar function, compiled for the best vector instructions. The function
//! is vectorised if it is inlined and makes no calls.

use crate::vectorised;

const LANES: usize = 8;

/// Calls `set` with each target and its value.
#[inline]
pub fn for_each<T, V: Copy>(targets: &mut [T], values: &[V], set: impl Fn(&mut T, V)) {
    vectorised!(_simd => for (target, &value) in targets.iter_mut().zip(values) {
        set(target, value);
    });
}

/// Whether every value passes a test.
#[inline]
pub fn all<V: Copy>(values: &[V], test: impl Fn(V) -> bool) -> bool {
    vectorised!(_simd => {
        let mut passed = true;
        for &value in values {
            passed &= test(value);
        }
        passed
    })
}

/// Adds Σ weight·terms(value) to the first N sums. A value of weight 0 adds nothing, even if its
/// terms are not finite.
#[inline]
pub fn add_weighted<V: Copy, const N: usize>(
    sums: &mut [f64],
    (values, weights): (&[V], &[f64]),
    terms: impl Fn(V) -> [f64; N],
) {
    let mut totals = [[0.0; LANES]; N];
    let ((values, last_values), (weights, last_weights)) =
        (values.as_chunks::<LANES>(), weights.as_chunks::<LANES>());
    vectorised!(_simd => {
        for (values, weights) in values.iter().zip(weights) {
            add_lanes(&mut totals, values, weights, &terms);
        }
        add_lanes(&mut totals, last_values, last_weights, &terms);
    });
    sums.iter_mut().zip(totals).for_each(|(sum, lanes)| *sum += lanes.iter().sum::<f64>());
}

#[inline(always)]
fn add_lanes<V: Copy, const N: usize>(
    totals: &mut [[f64; LANES]; N],
    values: &[V],
    weights: &[f64],
    terms: &impl Fn(V) -> [f64; N],
) {
    for (lane, (&value, &weight)) in (0..LANES).zip(values.iter().zip(weights)) {
        for (total, term) in totals.iter_mut().zip(terms(value)) {
            total[lane] += if weight > 0.0 { weight * term } else { 0.0 };
        }
    }
}

/// The sine and cosine of an angle between −2π and 2π or a little beyond, to within 1e-15.
#[inline(always)]
pub fn sin_cos(angle: f64) -> (f64, f64) {
    use std::f64::consts::PI;
    /// Enough for angles up to π/2.
    const SERIES: [f64; 22] = crate::math::inverse_factorials();
    let half = angle / 2.0;
    let half = if angle.abs() > PI { half - PI.copysign(angle) } else { half };
    let (mut sin, mut cos) = (0.0, 0.0);
    for &[even, odd] in SERIES.as_chunks::<2>().0.iter().rev() {
        (sin, cos) = (odd - sin * (half * half), even - cos * (half * half));
    }
    let sin = sin * half;
    (2.0 * sin * cos, (cos - sin) * (cos + sin))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sines_and_cosines_are_the_library_ones() {
        for angle in (-6300..=6300).map(|k| f64::from(k) / 1000.0) {
            let (sin, cos) = sin_cos(angle);
            assert!((sin - angle.sin()).abs().max((cos - angle.cos()).abs()) < 1e-15, "{angle}");
        }
    }

    #[test]
    fn weightless_values_add_nothing() {
        let values: Vec<_> = (0..21).map(f64::from).collect();
        let (weights, mut sums) = (values.clone(), [1.0, 0.0]);
        add_weighted(&mut sums, (&values, &weights), |x| [1.0 / x, x]);
        assert_eq!(sums, [21.0, 2870.0]);
    }
}
