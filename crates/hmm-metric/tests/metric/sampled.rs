//! Sampled Kullback-Leibler against closed forms and sums over words.

use hmm_core::Categorical;
use hmm_metric::{Estimate, Sampling, sampled_kl, sampled_kl_matrix};
use ndarray::array;

use crate::models::*;
use crate::oracle::*;

fn assert_within_its_error(estimate: Estimate, exact: f64) {
    assert!(
        (estimate.value - exact).abs() < 4.0 * estimate.standard_error,
        "{estimate:?} is not {exact}"
    );
}

#[test]
fn gaussian_noise_has_a_known_divergence_and_spread() {
    let (a, b) = (noise(0.0, 1.0), noise(0.5, 1.0));
    let sampling = Sampling { sequences: 400, length: 25, seed: 3 };
    let found = sampled_kl(&a, &b, &sampling).unwrap();
    assert_within_its_error(found.symmetric, 0.125);
    assert_close(found.forward.standard_error, 0.5 / 100.0, 0.15);
    assert_eq!(
        sampled_kl_matrix([&a, &b], &sampling, &|| ()).unwrap().get(0, 1),
        found.symmetric.value
    );
}

#[test]
fn a_model_that_hangs_is_scaled_to_its_words() {
    let (a, b) = (discrete_a(), discrete_b());
    let (mut divergence, mut steps) = (0.0, 0.0);
    for (length, (a, b)) in
        (1..).zip(chances_by_length(&a, 18).iter().zip(chances_by_length(&b, 18)))
    {
        let b = b * 46.0 / 27.0;
        divergence += (&b * (&b / a).ln()).sum();
        steps += b.sum() * f64::from(length);
    }
    let found = sampled_kl(&a, &b, &Sampling { sequences: 20_000, ..Sampling::default() }).unwrap();
    assert_within_its_error(found.backward, divergence / steps);
}

#[test]
fn symbols_are_matched_by_name() {
    let a = discrete_a();
    let with = |symbols: [&str; 2]| {
        let other = a.with_emission(
            Categorical::new(symbols, array![[0.3, 0.7], [0.8, 0.2]].view()).unwrap(),
        );
        sampled_kl(&a, &other.unwrap(), &Sampling::default()).unwrap().symmetric.value
    };
    assert!(with(["1", "0"]).abs() < 1e-14);
    assert_eq!(with(["1", "x"]), f64::INFINITY);
}
