//! Numbers with the precision of an `f64` and an exponent that never runs out.
//!
//! Sums and products leave the mantissa as it falls, so a recursion calls
//! [`normalised`](Wide::normalised) once for each value that it stores.

use std::f64::consts::LN_2;
use std::iter::Sum;
use std::ops::{Add, Mul};

use crate::{math::exp_parts, simd::*, vectorised};

/// The exponent of zero: below every other, yet finite when a few are added up.
const NO_EXPONENT: f64 = -1e300;
/// Logarithms below this count as −∞, which keeps real exponents clear of [`NO_EXPONENT`].
const LEAST_LOG: f64 = -1e280;
const EXPONENT_BITS: u64 = 0x7ff << 52;
/// Subnormal numbers are multiplied by 2 to this power before their exponent is read.
const SUBNORMAL_SHIFT: f64 = 64.0;

/// The number mantissa · 2^exponent.
#[derive(Clone, Copy, Debug)]
pub struct Wide {
    mantissa: f64,
    exponent: f64,
}

/// 2ᵏ for a whole k ≤ 1024. It is 0 from −1023 down and infinite at 1024.
#[inline(always)]
fn power_of_two(k: f64) -> f64 {
    const ROUNDER: f64 = (1u64 << 52) as f64;
    let k = if k > -1023.0 { k } else { -1023.0 };
    f64::from_bits((k + (ROUNDER + 1023.0)).to_bits() << 52)
}

impl Wide {
    /// 0.
    pub const ZERO: Self = Self { mantissa: 0.0, exponent: NO_EXPONENT };
    /// 1.
    pub const ONE: Self = Self { mantissa: 1.0, exponent: 0.0 };

    /// A finite `f64`.
    #[inline]
    pub fn new(value: f64) -> Self {
        let shift = if value.is_subnormal() { SUBNORMAL_SHIFT } else { 0.0 };
        Self { mantissa: value * power_of_two(shift), exponent: -shift }.normalised()
    }

    /// eˣ, for an x that is not NaN or +∞.
    pub fn exp(x: f64) -> Self {
        let mut result = [Self::ZERO];
        exp_into(&[x], &mut result);
        result[0]
    }

    /// The same number with a mantissa of size 1 to 2.
    #[inline]
    pub fn normalised(self) -> Self {
        let bits = self.mantissa.to_bits();
        if bits & EXPONENT_BITS == 0 {
            return Self::ZERO;
        }
        Self {
            mantissa: f64::from_bits((bits & !EXPONENT_BITS) | 1f64.to_bits()),
            exponent: self.exponent + f64::from(((bits & EXPONENT_BITS) >> 52) as i32 - 1023),
        }
    }

    /// Whether it is 0.
    #[inline]
    pub fn is_zero(self) -> bool {
        self.mantissa == 0.0
    }

    /// The nearest `f64`, which may be 0 or infinite.
    #[inline]
    pub fn to_f64(self) -> f64 {
        self.mantissa * power_of_two(if self.exponent < 1024.0 { self.exponent } else { 1024.0 })
    }

    /// This number over a non-zero one, as an `f64`.
    #[inline]
    pub fn over(self, other: Self) -> f64 {
        Self { mantissa: self.mantissa / other.mantissa, exponent: self.exponent - other.exponent }
            .to_f64()
    }

    /// The logarithm of this number over a positive one, accurate when they are close.
    #[inline]
    pub fn ln_over(self, other: Self) -> f64 {
        (self * other.recip()).ln()
    }

    /// 1 over a non-zero number.
    #[inline]
    pub fn recip(self) -> Self {
        Self { mantissa: self.mantissa.recip(), exponent: -self.exponent }
    }

    /// The natural logarithm.
    #[inline]
    pub fn ln(self) -> f64 {
        self.mantissa.ln() + self.exponent * LN_2
    }

    /// The square root.
    #[inline]
    pub fn sqrt(self) -> Self {
        let exponent = (self.exponent / 2.0).floor();
        let mantissa = (self.mantissa * power_of_two(self.exponent - 2.0 * exponent)).sqrt();
        Self { mantissa, exponent }.normalised()
    }

    /// A power of two near the size of the largest value; a tiny one if all are 0.
    #[inline]
    pub fn scale_of(values: impl IntoIterator<Item = Self>) -> Self {
        let exponent = values.into_iter().fold(NO_EXPONENT, |top, value| top.max(value.exponent));
        Self { mantissa: 1.0, exponent }
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let exponent = if self.exponent > other.exponent { self.exponent } else { other.exponent };
        let aligned = |term: Self| term.mantissa * power_of_two(term.exponent - exponent);
        Self { mantissa: aligned(self) + aligned(other), exponent }
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }
}

/// Scales the mantissa, by a factor of moderate size.
impl Mul<f64> for Wide {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self { mantissa: self.mantissa * factor, ..self }
    }
}

impl Sum for Wide {
    #[inline]
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.reduce(Add::add).unwrap_or(Self::ZERO)
    }
}

/// Fills `results` with eˣ for each x of `logs`, none of which is NaN or +∞.
pub fn exp_into(logs: &[f64], results: &mut [Wide]) {
    vectorised!(simd => {
        for (logs, results) in logs.chunks(8).zip(results.chunks_mut(8)) {
            let x: f64x8<_> = load_up_to(simd, logs);
            let (mantissas, exponents) = exp_parts(x.max(LEAST_LOG));
            let zero = x.simd_lt(LEAST_LOG);
            let mantissas = zero.select(f64x8::splat(simd, 0.0), mantissas);
            let exponents = zero.select(f64x8::splat(simd, NO_EXPONENT), exponents);
            for (lane, result) in results.iter_mut().enumerate() {
                *result = Wide { mantissa: mantissas[lane], exponent: exponents[lane] };
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::Wide;

    #[test]
    fn arithmetic_holds_far_outside_the_range_of_f64() {
        let (small, smaller) = (Wide::exp(-5000.0), Wide::exp(-5001.0));
        assert!(((small + smaller).over(small) - (1.0 + (-1f64).exp())).abs() < 1e-14);
        assert!(((small * smaller).sqrt().ln() + 5000.5).abs() < 1e-11);
        assert!((Wide::new(5e-324).ln() - 5e-324f64.ln()).abs() < 1e-12);
        assert_eq!((Wide::exp(f64::NEG_INFINITY) * small + Wide::new(-0.3)).to_f64(), -0.3);
        assert_eq!(Wide::ZERO.ln(), f64::NEG_INFINITY);
    }
}
