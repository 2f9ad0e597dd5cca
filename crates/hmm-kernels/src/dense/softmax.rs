//! The softmax of a row of `f32`.

use std::f32::consts::LOG2_E;

use super::block::LANES;
use crate::{simd::*, vectorised};

/// Chances below e to this power count as that, which keeps slow subnormals out of the products.
const LEAST_LOG_CHANCE: f32 = -40.0;

/// eˣ for |x| ≤ 80, good to about two units in the last place.
#[inline(always)]
pub(super) fn exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    /// Adding this rounds to an integer, and leaves that and the exponent's bias in the low bits.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    const LN_2: (f32, f32) = (0.693_359_4, -2.121_944_4e-4);
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let k = rounded - ROUNDER;
    let r = k.mul_add(-LN_2.1, k.mul_add(-LN_2.0, x));
    let mut series = f32x16::splat(x.token(), 1.0 / 720.0);
    for factorial in [120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series.mul_add(r, 1.0 / factorial);
    }
    series * f32x16::from_bits(rounded.to_bits() << 23)
}

/// Fewer values than a vector has lanes, followed by `filler`.
#[inline(always)]
fn padded<S: Simd>(simd: S, values: &[f32], filler: f32) -> f32x16<S> {
    let mut lanes = [filler; LANES];
    lanes[..values.len()].copy_from_slice(values);
    f32x16::from_slice(simd, &lanes)
}

/// Subtracts from some values the logarithm of the sum of their exponentials.
pub fn log_softmax(values: &mut [f32]) {
    vectorised!(simd => {
        let (whole, rest) = values.as_chunks::<LANES>();
        let rest = padded(simd, rest, f32::MIN);
        let mut largest = rest;
        for chunk in whole {
            largest = largest.max(f32x16::from_slice(simd, chunk));
        }
        let largest = largest.reduce_max();
        let mut total = exp((rest - largest).max(LEAST_LOG_CHANCE));
        for chunk in whole {
            total += exp((f32x16::from_slice(simd, chunk) - largest).max(LEAST_LOG_CHANCE));
        }
        let log_total = total.reduce_sum().ln();
        for value in values.iter_mut() {
            *value = *value - largest - log_total;
        }
    });
}

/// Replaces each log chance by its chance times `factor`.
pub fn chances(values: &mut [f32], factor: f32) {
    vectorised!(simd => {
        let (whole, rest) = values.as_chunks_mut::<LANES>();
        for chunk in whole {
            (exp(f32x16::from_slice(simd, chunk).max(LEAST_LOG_CHANCE)) * factor).store_slice(chunk);
        }
        let last = exp(padded(simd, rest, 0.0).max(LEAST_LOG_CHANCE)) * factor;
        rest.copy_from_slice(&last.as_slice()[..rest.len()]);
    });
}
