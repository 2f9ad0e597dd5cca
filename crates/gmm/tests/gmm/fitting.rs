//! Fitting a mixture alone.

use std::assert_matches;

use approx::assert_relative_eq;
use gmm::{Fitting, Form, Mixtures};
use hmm_core::{Error, Regularisation};
use ndarray::{Array2, array};

use crate::oracle::*;

/// Four well-separated components, in the order of their first means.
fn separated(shape: gmm::Shape) -> Mixtures {
    let mut parts = model(&[4], 3, shape, &mut seeded(1)).components(FIRST);
    for (k, part) in parts.iter_mut().enumerate() {
        part.mean[0] = 9.0 * k as f64;
        part.weight = 0.1 * (k + 1) as f64;
    }
    Mixtures::new(vec![parts]).unwrap()
}

#[test]
fn every_shape_is_recovered_from_its_draws_with_any_seed() {
    for (seed, shape) in (0..18).zip(shapes().chain(shapes())) {
        let (truth, rng) = (separated(shape), &mut seeded(seed));
        let points = with_gaps(&draw(&truth, 6000, rng), if seed < 9 { 0.0 } else { 0.1 }, rng);
        let fitted =
            Fitting { components: 4, shape, ..Fitting::default() }.fit(points.view(), rng).unwrap();
        assert!(fitted.report.converged);
        assert_never_falls(&fitted.report.objectives);
        let log_likelihood = fitted.mixture.log_densities(points.view()).unwrap().sum();
        assert_relative_eq!(fitted.report.log_likelihood, log_likelihood, max_relative = 1e-12);
        let mut found = fitted.mixture.components(FIRST);
        found.sort_by(|a, b| a.mean[0].total_cmp(&b.mean[0]));
        for (found, truth) in found.iter().zip(truth.components(FIRST)) {
            assert_relative_eq!(found.weight, truth.weight, epsilon = 0.025);
            assert_close(&found.mean, &truth.mean, 0.25);
            assert_close(&found.covariance.matrix(), &truth.covariance.matrix(), 0.3);
        }
    }
}

#[test]
fn the_objective_never_falls_under_any_restraint() {
    let heavy = Regularisation { prior: Some(5.0), floor: Some(0.4), frozen: Vec::new() };
    for (seed, shape) in (0..).zip(shapes()) {
        for regularisation in [Regularisation::none(), Regularisation::default(), heavy.clone()] {
            let rng = &mut seeded(seed);
            let points = with_gaps(&(normal((150, 3), rng) * 3.0), 0.1 * (seed % 2) as f64, rng);
            let fitting = Fitting { regularisation, iterations: 40, ..Fitting::default() };
            // The heavy floor lies above this model's variances.
            let report = fitting.refit(&model(&[3], 3, shape, rng), points.view()).unwrap().report;
            assert!(report.iterations() > 2);
            assert_never_falls(&report.objectives);
        }
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let points = draw(&separated(Form::Full.into()), 50_000, &mut seeded(2));
    let fit = |threads| {
        let fitting = Fitting { components: 3, starts: 1, iterations: 3, ..Fitting::default() };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fitting.fit(points.view(), &mut seeded(3))).unwrap().mixture
    };
    assert_eq!(fit(1), fit(3));
}

#[test]
fn what_cannot_be_fitted_is_refused() {
    let fit = |fitting: Fitting, points: Array2<f64>| {
        fitting.fit(points.view(), &mut seeded(4)).unwrap_err()
    };
    let (plain, two) = (Fitting::default, || array![[0.0], [1.0]]);
    assert_matches!(fit(plain(), Array2::zeros((0, 2))), Error::InvalidData(_));
    assert_matches!(fit(plain(), array![[f64::NAN]]), Error::InvalidData(_));
    assert_matches!(fit(plain(), array![[0.0], [f64::INFINITY]]), Error::Value { row: 1, .. });
    assert!(fit(plain(), two() * 1e200).to_string().contains("rescale"));
    assert_matches!(fit(Fitting { components: 0, ..plain() }, two()), Error::InvalidModel(_));
    let regularisation = Regularisation { prior: Some(-1.0), ..Regularisation::default() };
    assert_matches!(fit(Fitting { regularisation, ..plain() }, two()), Error::Unsupported(_));
}
