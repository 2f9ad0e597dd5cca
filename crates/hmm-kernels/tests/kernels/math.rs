//! Vector functions against the standard library's.

use approx::assert_relative_eq;
use hmm_kernels::math::{exp_in_place, ln_in_place, log_sum_exp};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

#[test]
fn exp_and_ln_are_good_to_a_few_units_in_the_last_place() {
    let mut rng = StdRng::seed_from_u64(0);
    for range in [1e-9, 1.0, 700.0] {
        let logs: Vec<f64> = (0..1003).map(|_| rng.random_range(-range..range)).collect();
        let mut values = logs.clone();
        exp_in_place(&mut values);
        let mut back = values.clone();
        ln_in_place(&mut back);
        for ((log, value), back) in logs.into_iter().zip(values).zip(back) {
            assert_relative_eq!(value, log.exp(), epsilon = 0.0, max_relative = 1e-15);
            assert_relative_eq!(back, value.ln(), epsilon = 0.0, max_relative = 1e-15);
        }
    }
}

#[test]
fn the_ends_of_the_range() {
    let mut values = [f64::NEG_INFINITY, -1e300, -750.0, 0.0, 1e3];
    exp_in_place(&mut values);
    assert_eq!(values, [0.0, 0.0, 0.0, 1.0, f64::INFINITY]);
    ln_in_place(&mut values[2..4]);
    assert_eq!(values[2..4], [f64::NEG_INFINITY, 0.0]);
    assert_eq!(log_sum_exp([]), f64::NEG_INFINITY);
    assert_relative_eq!(log_sum_exp([-2000.0; 2]), 2f64.ln() - 2000.0);
}
