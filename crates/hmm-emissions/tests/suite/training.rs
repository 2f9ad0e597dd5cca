//! Training, for each family.

use hmm_core::{
    Alignment, Automaton, DensityId, Domain, Emission, Group, Hmm, Learn, Parameter, Parametric,
    Regularisation, Search, Sequences, Start, Training,
};
use hmm_emissions::Family;
use ndarray::{Array2, Axis, s};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::case::{Case, assert_near, assert_rising, chain, fit, one, scores, shape};

fn plain(regularisation: Regularisation, iterations: usize) -> Training {
    Training {
        regularisation,
        iterations,
        accelerated: false,
        tolerance: 0.0,
        ..Training::default()
    }
}

/// Moves one value within its domain. Both halves of a covariance move, and chances keep their sum.
fn nudge(parameter: &mut Parameter, k: usize, step: f64) {
    let values = &mut parameter.values;
    match parameter.domain {
        Domain::Real | Domain::Angle => values[k] += step,
        Domain::Positive => values[k] *= step.exp(),
        Domain::Simplex => {
            values[k] *= step.exp();
            let total: f64 = values.iter().sum();
            values.iter_mut().for_each(|value| *value /= total);
        }
        Domain::Covariance => {
            let side = values.len().isqrt();
            values[k] += step / 20.0;
            values[k % side * side + k / side] = values[k];
        }
    }
}

/// The case's model with every parameter well off.
fn disturbed(case: &Case, seed: u64) -> Hmm<Family> {
    let (mut parameters, mut rng) = (case.emission.parameters(), StdRng::seed_from_u64(seed));
    for parameter in &mut parameters {
        (0..parameter.values.len()).for_each(|k| nudge(parameter, k, rng.random_range(-0.8..0.8)));
    }
    chain(case.emission.with_parameters(&parameters).unwrap())
}

fn values(emission: &Family) -> Vec<f64> {
    emission.parameters().into_iter().flat_map(|parameter| parameter.values).collect()
}

pub fn never_falls(case: &Case) {
    let heavy = Regularisation { prior: Some(5.0), ..Regularisation::default() };
    for (seed, regularisation) in
        (0..).zip([Regularisation::default(), Regularisation::none(), heavy])
    {
        let frames = case.with_gaps(300, seed);
        let data = Sequences::new(frames.view(), &[200, 1, 99]).unwrap();
        let report = plain(regularisation, 25).fit(&disturbed(case, seed), &data).unwrap().report;
        assert_rising(&report.objectives);
        assert!(report.objectives[report.iterations()] > report.objectives[0] + 1.0);
    }
}

pub fn keeps_frozen_groups(case: &Case) {
    let (frames, first) = (case.with_gaps(300, 5), disturbed(case, 5));
    let before = first.emission().parameters();
    for group in Group::ALL.into_iter().filter(|&group| before.iter().any(|p| p.group == group)) {
        let frozen = Regularisation { frozen: vec![group], ..Regularisation::default() };
        let fit = plain(frozen, 10).fit(&first, &one(&frames)).unwrap();
        assert_rising(&fit.report.objectives);
        for (before, after) in before.iter().zip(fit.model.emission().parameters()) {
            let structural = before.domain == Domain::Simplex && before.values.contains(&1.0);
            assert_eq!(*before == after, before.group == group || structural, "{after:?}");
        }
    }
}

/// The slope of the objective, by finite differences, is 0 in every direction.
pub fn ends_where_no_parameter_can_gain(case: &Case) {
    const STEP: f64 = 1e-4;
    let frames = case.with_gaps(600, 6);
    for prior in [0.0, 3.0] {
        let regularisation = Regularisation { prior: Some(prior), ..Regularisation::none() };
        let training = Training { regularisation, tolerance: 1e-10, ..Training::default() };
        let model = training.fit(&case.model(), &one(&frames)).unwrap().model;
        let rule = model.rule(&one(&frames), Start::Auto, &training.regularisation).unwrap();
        let parameters = model.emission().parameters();
        let objective = |at: usize, k: usize, step: f64| {
            let mut parameters = parameters.clone();
            nudge(&mut parameters[at], k, step);
            let moved = model.with_emission(model.emission().with_parameters(&parameters).unwrap());
            let moved = moved.unwrap();
            moved.log_likelihood(&one(&frames)).unwrap() + moved.log_prior(&rule)
        };
        for (at, parameter) in parameters.iter().enumerate() {
            for k in 0..parameter.values.len() {
                let slope = (objective(at, k, STEP) - objective(at, k, -STEP)) / (2.0 * STEP);
                assert!(slope.abs() < 2e-3, "slope {slope} in value {k} of {parameter:?}");
            }
        }
    }
}

/// With default settings and no hint of the truth.
pub fn recovers_the_parameters(case: &Case) {
    let (frames, fresh) = (case.draw(6000, 7).0, case.draw(500, 8).0);
    let (model, report) = fit(&case.kind(), &frames, 2);
    assert!(report.converged);
    assert!(report.log_likelihood >= case.model().log_likelihood(&one(&frames)).unwrap() - 1.0);
    let [found, truth] = [&model, &case.model()].map(|m| m.log_likelihood(&one(&fresh)).unwrap());
    assert!((found - truth).abs() < 5.0, "{found} is not {truth}");

    // Components and states may come in any order.
    let sorted = |emission| {
        let mut values = values(emission);
        values.sort_by(f64::total_cmp);
        values
    };
    assert_eq!(values(model.emission()).len(), values(&case.emission).len());
    for (found, truth) in sorted(model.emission()).into_iter().zip(sorted(&case.emission)) {
        assert_near(found, truth, 0.15);
    }
}

pub fn merges_batches(case: &Case) {
    let (frames, model) = (case.with_gaps(700, 9), case.model());
    let whole = Sequences::new(frames.view(), &[450, 250]).unwrap();
    let gather = |data: &Sequences| model.statistics(data, Alignment::Soft).unwrap();
    let mut merged = gather(&Sequences::single(whole.sequence(0)));
    merged.merge(&gather(&Sequences::single(whole.sequence(1)))).unwrap();
    let rule = model.rule(&whole, Start::Free, &Regularisation::default()).unwrap();
    let [a, b] =
        [merged, gather(&whole)].map(|sums| values(model.update(&sums, &rule).unwrap().emission()));
    a.into_iter().zip(b).for_each(|(a, b)| assert_near(a, b, 1e-8));
}

pub fn survives_a_state_without_data(case: &Case) {
    let frames = case.with_gaps(100, 10);
    let stuck = Automaton::new(ndarray::aview1(&[1.0, 0.0]), Array2::eye(2).view(), None).unwrap();
    let first = Hmm::new(stuck, case.emission.clone()).unwrap();
    for regularisation in [Regularisation::default(), Regularisation::none()] {
        let fit = plain(regularisation, 5).fit(&first, &one(&frames)).unwrap();
        assert_rising(&fit.report.objectives);
        let revived = chain(fit.model.emission().clone());
        assert!(values(revived.emission()).iter().all(|value| value.is_finite()));
        assert!(revived.log_likelihood(&one(&frames)).unwrap().is_finite());
    }
}

/// One value throughout, two values for three states, a few rows, and an empty column.
pub fn survives_degenerate_data(case: &Case) {
    let frames = case.draw(60, 11).0;
    let repeated =
        |values: usize| frames.select(Axis(0), &Vec::from_iter((0..60).map(|t| t / 7 % values)));
    let mut blank = frames.clone();
    blank.slice_mut(s![.., ..usize::from(frames.ncols() > 1)]).fill(f64::NAN);
    let few = frames.slice(s![..case.emission.lags() + 2, ..]).to_owned();
    for (which, data) in [repeated(1), repeated(2), few, blank].iter().enumerate() {
        let found = case.kind().template(&one(data), 3).and_then(|template| {
            Search::default().fit(&Hmm::new(Automaton::ergodic(3, 0.8)?, template)?, &one(data))
        });
        match found {
            Ok(found) => {
                assert_rising(&found.report.objectives);
                assert!(found.report.log_likelihood.is_finite(), "data set {which}");
                assert!(values(found.model.emission()).iter().all(|value| value.is_finite()));
            }
            Err(error) => assert!(error.to_string().contains("fewer"), "data set {which}: {error}"),
        }
    }
}

pub fn lists_and_selects_parameters(case: &Case) {
    let (emission, frames) = (&case.emission, case.draw(50, 12).0);
    assert_eq!(&emission.with_parameters(&emission.parameters()).unwrap(), emission);
    let lagged = case.model().trellis().emission_frames(&one(&frames)).unwrap();
    let swapped = emission.select(&[DensityId(1), DensityId(0)]).unwrap();
    let [before, after] = [emission, &swapped].map(|model| scores(model, lagged.view()));
    before.iter().zip(after.slice(s![.., ..;-1])).for_each(|(&a, &b)| assert_near(a, b, 1e-12));

    let template = shape(&case.kind(), &frames, 2);
    assert_eq!(template.emission().sums(), emission.sums());
}
