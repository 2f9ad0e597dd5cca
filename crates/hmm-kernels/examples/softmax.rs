//! Writes a kernel once and runs it on this processor's widest vectors.

use hmm_kernels::math::exp;
use hmm_kernels::simd::*;
use hmm_kernels::vectorised;

#[inline(always)]
fn softmax<S: Simd>(simd: S, values: &mut [f64; 8]) {
    let logs = f64x8::load(simd, values, 0);
    let weights = exp(logs - logs.reduce_max());
    (weights / weights.reduce_sum()).store(values, 0);
}

fn main() {
    let mut values = [1000.0, 1001.0, 999.0, 0.0, 998.5, 1000.5, 990.0, f64::NEG_INFINITY];
    vectorised!(simd => softmax(simd, &mut values));
    println!("{values:.4?}");
}
