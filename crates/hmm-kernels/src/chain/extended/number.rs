//! Numbers with an exponent of their own, and vectors of them.

use crate::math::{exp_parts, power_of_two, split};
use crate::memory::Aligned;
use crate::simd::*;

/// The exponent of 0. Being finite, it needs no special case in a difference.
pub const ZERO: f64 = -1e300;

/// A number in each lane. A long vector is taken eight at a time, and a short one at once.
#[derive(Clone, Copy)]
pub struct Number<V> {
    pub mantissa: V,
    pub exponent: V,
}

impl<V> Number<V> {
    /// Reads from a vector whose two halves are its mantissas and its exponents.
    #[inline(always)]
    pub fn load<S: Simd>(simd: S, vector: &[f64], at: usize) -> Self
    where
        V: Lanes<S>,
    {
        Self {
            mantissa: V::load(simd, vector, at),
            exponent: V::load(simd, vector, vector.len() / 2 + at),
        }
    }

    #[inline(always)]
    pub fn store<S: Simd>(self, vector: &mut [f64], at: usize)
    where
        V: Lanes<S>,
    {
        self.mantissa.store(vector, at);
        self.exponent.store(vector, vector.len() / 2 + at);
    }

    /// The products of some entries of two vectors.
    #[inline(always)]
    pub fn product<S: Simd>(simd: S, left: &[f64], right: &[f64], at: usize) -> Self
    where
        V: Lanes<S>,
    {
        let (left, right) = (Self::load(simd, left, at), Self::load(simd, right, at));
        Self { mantissa: left.mantissa * right.mantissa, exponent: left.exponent + right.exponent }
    }

    /// The same numbers, with mantissas in [1, 2).
    #[inline(always)]
    pub fn normalised<S: Simd>(self) -> Self
    where
        V: Lanes<S>,
    {
        let (mantissa, exponent) = split(self.mantissa);
        Self { mantissa, exponent: self.exponent.max(ZERO) + exponent }
    }
}

/// Turns the logarithms in the first half of a vector into the vector.
#[inline(always)]
pub fn from_logs<S: Simd, V: Lanes<S>>(simd: S, vector: &mut [f64]) {
    for at in (0..vector.len() / 2).step_by(8) {
        let (mantissa, exponent) = exp_parts(V::load(simd, vector, at).max(ZERO));
        Number { mantissa, exponent }.store(vector, at);
    }
}

/// Writes each value as a mantissa and an exponent, in two halves of `padded` each.
pub fn encode(padded: usize, values: impl Iterator<Item = (usize, f64)>) -> Aligned {
    const LIFT: f64 = (1u64 << 60) as f64;
    let mut vector = Aligned::filled(2 * padded, ZERO);
    vector[..padded].fill(1.0);
    for (at, value) in values.filter(|&(_, value)| value > 0.0) {
        // Lifting makes a subnormal value normal.
        let exponent = ((value * LIFT).to_bits() >> 52) as i32 - 1023;
        (vector[at], vector[padded + at]) =
            (value * LIFT / 2f64.powi(exponent), f64::from(exponent - 60));
    }
    vector
}

/// Writes the products of two vectors' entries, relative to the largest, and returns their sum and
/// the exponent that they are relative to.
#[inline(always)]
pub fn relative_products<S: Simd, V: Lanes<S>>(
    simd: S,
    left: &[f64],
    right: &[f64],
    out: &mut [f64],
) -> (f64, f64) {
    let mut largest = V::splat(simd, ZERO);
    for at in (0..out.len()).step_by(8) {
        largest = largest.max(Number::<V>::product(simd, left, right, at).exponent);
    }
    let (largest, mut sum) = (largest.reduce_max(), V::splat(simd, 0.0));
    for at in (0..out.len()).step_by(8) {
        let product = Number::<V>::product(simd, left, right, at);
        let value = product.mantissa * power_of_two(product.exponent - largest);
        value.store(out, at);
        sum += value;
    }
    (if largest > ZERO / 2.0 { sum.reduce_sum() } else { 0.0 }, largest)
}
