//! The most arithmetic that one core can do.

use std::hint::black_box;

use hmm_kernels::simd::*;
use hmm_kernels::vectorised;
use markova_benches::timing::seconds;

/// Enough independent sums to keep every unit busy, and few enough for the registers.
const SUMS: usize = 12;
const ROUNDS: usize = 1_000_000;

/// Billions of operations a second on `f64`, where a multiply-add counts as two.
pub fn gigaflops() -> f64 {
    let call = || vectorised!(simd => multiply_add(simd));
    call() as f64 / seconds(call) / 1e9
}

/// Returns the number of operations.
#[inline(always)]
fn multiply_add<S: Simd>(simd: S) -> usize {
    let half = S::f64s::splat(simd, black_box(0.5));
    let mut sums = black_box([half; SUMS]);
    for _ in 0..ROUNDS {
        for sum in &mut sums {
            *sum = sum.mul_add(half, half);
        }
    }
    black_box(sums);
    2 * S::f64s::LEN * SUMS * ROUNDS
}
