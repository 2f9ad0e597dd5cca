//! Exponentials and logarithms on vectors, good to about two units in the last place.

use std::f64::consts::{LOG2_E, SQRT_2};

use crate::{simd::*, vectorised};

/// Adding this rounds to an integer and leaves that integer in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
/// ln 2 in two parts; the first has so few bits that its product with an exponent is exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
const FRACTION_BITS: u64 = (1 << 52) - 1;

/// The Taylor coefficients of eˣ, enough for |x| ≤ ln √2.
const EXP_SERIES: [f64; 13] = inverse_factorials();

/// 1/k!, from k = 0 on.
pub(crate) const fn inverse_factorials<const N: usize>() -> [f64; N] {
    let (mut series, mut k) = ([1.0; N], 1);
    while k < N {
        series[k] = series[k - 1] / k as f64;
        k += 1;
    }
    series
}

/// 2ᵏ for a whole k ≤ 1024. It is 0 from −1023 down and infinite at 1024.
#[inline(always)]
pub fn power_of_two<S: Simd, V: Lanes<S>>(k: V) -> V {
    V::from_bits((k.max(-1023.0) + (ROUNDER + 1023.0)).to_bits() << 52)
}

/// Writes a positive normal number as m·2ᵏ with m in [1, 2), and returns (m, k).
#[inline(always)]
pub fn split<S: Simd, V: Lanes<S>>(x: V) -> (V, V) {
    let bits = x.to_bits();
    let mantissa = V::from_bits((bits & FRACTION_BITS) | 1f64.to_bits());
    let exponent = V::from_bits((bits >> 52) | ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    (mantissa, exponent)
}

/// Writes eˣ as m·2ᵏ with m near 1 and k whole, and returns (m, k). No finite x is out of range.
#[inline(always)]
pub(crate) fn exp_parts<S: Simd, V: Lanes<S>>(x: V) -> (V, V) {
    let k = (x * LOG2_E).round_ties_even();
    // Beyond 2⁵³ the remainder is rounding noise, which must not leave the range of the series.
    (exp_series(remainder(x, k).max(-0.5).min(0.5)), k)
}

#[inline(always)]
fn remainder<S: Simd, V: Lanes<S>>(x: V, k: V) -> V {
    k.mul_add(-LN_2_LOW, k.mul_add(-LN_2_HIGH, x))
}

#[inline(always)]
fn exp_series<S: Simd, V: Lanes<S>>(r: V) -> V {
    // Two interleaved Horner chains halve the latency.
    let square = r * r;
    let mut even = V::splat(r.token(), EXP_SERIES[12]);
    let mut odd = V::splat(r.token(), EXP_SERIES[11]);
    even = even.mul_add(square, EXP_SERIES[10]);
    for k in [8, 6, 4, 2] {
        even = even.mul_add(square, EXP_SERIES[k]);
        odd = odd.mul_add(square, EXP_SERIES[k + 1]);
    }
    odd.mul_add(r, even).mul_add(square, r) + 1.0
}

/// eˣ. Results below about 1e-308 are 0, and those above 1e308 are infinite. `x` is not NaN.
#[inline(always)]
pub fn exp<S: Simd, V: Lanes<S>>(x: V) -> V {
    let x = x.max(-709.0).min(709.7);
    let rounded = x.mul_add(LOG2_E, ROUNDER + 1023.0);
    let k = rounded - (ROUNDER + 1023.0);
    exp_series(remainder(x, k)) * V::from_bits(rounded.to_bits() << 52)
}

/// ln x for a finite x ≥ 0. Zero and subnormal numbers give −∞.
#[inline(always)]
pub fn ln<S: Simd, V: Lanes<S>>(x: V) -> V {
    let simd = x.token();
    let (m, k) = split(x);
    let high = m.simd_gt(SQRT_2);
    let (m, k) = (high.select(m * 0.5, m), high.select(k + 1.0, k));
    // ln m = 2·artanh s = 2·(s + s³/3 + s⁵/5 + …)
    let s = (m - 1.0) / (m + 1.0);
    let square = s * s;
    let mut series = V::splat(simd, 2.0 / 19.0);
    for divisor in [17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0] {
        series = series.mul_add(square, 2.0 / divisor);
    }
    let small = (s * square).mul_add(series, k.mul_add(LN_2_LOW, s + s));
    let result = k.mul_add(LN_2_HIGH, small);
    x.simd_lt(f64::MIN_POSITIVE).select(V::splat(simd, f64::NEG_INFINITY), result)
}

/// Applies a vector function to every entry of a slice.
macro_rules! map_in_place {
    ($function:ident, $values:expr) => {
        vectorised!(simd => {
            let (whole, rest) = $values.as_chunks_mut::<8>();
            for chunk in whole {
                $function(f64x8::load(simd, chunk, 0)).store(chunk, 0);
            }
            if !rest.is_empty() {
                let mut last = [1.0; 8];
                last[..rest.len()].copy_from_slice(rest);
                let result = $function(f64x8::load(simd, &last, 0));
                rest.copy_from_slice(&result.as_slice()[..rest.len()]);
            }
        })
    };
}

/// Replaces each value by its [`exp`].
pub fn exp_in_place(values: &mut [f64]) {
    map_in_place!(exp, values);
}

/// Replaces each value by its [`ln`].
pub fn ln_in_place(values: &mut [f64]) {
    map_in_place!(ln, values);
}

/// ln Σ eˣ without overflow or underflow; −∞ for no values.
pub fn log_sum_exp(values: impl IntoIterator<Item = f64, IntoIter: Clone>) -> f64 {
    let values = values.into_iter();
    let largest = values.clone().fold(f64::NEG_INFINITY, f64::max);
    if largest.is_infinite() {
        return largest;
    }
    largest + values.map(|x| (x - largest).exp()).sum::<f64>().ln()
}

/// Whether any value is +∞ or −∞.
pub fn any_infinite(values: &[f64]) -> bool {
    vectorised!(_simd => values.iter().fold(false, |found, x| found | x.is_infinite()))
}

/// Whether any value is NaN.
pub fn any_nan(values: &[f64]) -> bool {
    vectorised!(_simd => values.iter().fold(false, |found, x| found | x.is_nan()))
}
