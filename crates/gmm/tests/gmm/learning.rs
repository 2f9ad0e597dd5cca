//! One step of expectation-maximisation, against the textbook's.

use approx::assert_relative_eq;
use gmm::{Component, Covariance, Form, Mixtures, Shape, Tying};
use hmm_core::{Emission, Group, Learn, Parametric, Regularisation, Sequences};
use ndarray::{Array1, Array2, Axis, array};
use rand::RngExt;

use crate::oracle::*;
use crate::scoring::COUNTS;

fn step(
    model: &Mixtures,
    points: &Array2<f64>,
    posteriors: &Array2<f64>,
    settings: &Regularisation,
) -> Mixtures {
    let mut sums = vec![0.0; model.sums()];
    model.accumulate(points.view(), posteriors.view(), &mut sums);
    model.update(&sums, &model.rule(&Sequences::single(points.view()), settings).unwrap()).unwrap()
}

/// Each point's share in each component.
fn shares(parts: &[Component], points: &Array2<f64>) -> Array2<f64> {
    let height = |(row, k): (usize, usize)| see(&parts[k], points.row(row)).log_density.exp();
    let heights = Array2::from_shape_fn((points.nrows(), parts.len()), height);
    &heights / &heights.sum_axis(Axis(1)).insert_axis(Axis(1))
}

/// The component that fits weighted points, with their total weight as its own.
fn textbook(old: &Component, points: &Array2<f64>, weights: &Array1<f64>) -> Component {
    let (weight, columns) = (weights.sum(), points.ncols());
    if let Covariance::Diagonal(_) = old.covariance {
        let present = weights.dot(&points.mapv(|x| f64::from(!x.is_nan())));
        let average = |values: Array2<f64>| {
            weights.dot(&values.mapv(|x| if x.is_nan() { 0.0 } else { x })) / &present
        };
        let mean = average(points.clone());
        return Component {
            weight,
            covariance: Covariance::Diagonal(average((points - &mean).pow2())),
            mean,
        };
    }
    let (mut mean, mut square) = (Array1::zeros(columns), Array2::zeros((columns, columns)));
    for (point, share) in points.outer_iter().zip(weights / weight) {
        let (expected, spread) = see(old, point).expected;
        square.scaled_add(share, &(outer(&expected) + spread));
        mean.scaled_add(share, &expected);
    }
    Component { weight, covariance: Covariance::Full(square - outer(&mean)), mean }
}

fn check_step(counts: &[usize], (rows, columns): (usize, usize), form: Form, gaps: f64) {
    let rng = &mut seeded((rows * columns) as u64);
    let model = model(counts, columns, form, rng);
    let mut points = with_gaps(&normal((rows, columns), rng), gaps, rng);
    points.column_mut(0).mapv_inplace(|x| if x.is_nan() && form == Form::Full { 0.5 } else { x });
    let posteriors = Array2::from_shape_simple_fn((rows, counts.len()), || {
        rng.random_range(-0.2..1.0f64).max(0.0)
    });
    let updated = densities(&step(&model, &points, &posteriors, &Regularisation::none()));
    for ((old, new), posteriors) in densities(&model).iter().zip(updated).zip(posteriors.columns())
    {
        let shares = shares(old, &points);
        for (k, new) in new.iter().enumerate() {
            let expected = textbook(&old[k], &points, &(&shares.column(k) * &posteriors));
            assert_relative_eq!(
                new.weight,
                expected.weight / posteriors.sum(),
                max_relative = 1e-11
            );
            assert_close(&new.mean, &expected.mean, 1e-11);
            assert_close(&new.covariance.matrix(), &expected.covariance.matrix(), 1e-11);
        }
    }
}

#[test]
fn an_update_is_the_textbooks_at_every_size() {
    for counts in COUNTS {
        for size in [(37, 1), (350, 2), (45, 3), (50, 9)] {
            for (form, gaps) in
                [(Form::Diagonal, 0.0), (Form::Full, 0.0), (Form::Diagonal, 0.1), (Form::Full, 0.1)]
            {
                check_step(counts, size, form, gaps);
            }
        }
    }
    for columns in [24, 31, 39, 47, 77] {
        check_step(&[2], (20, columns), Form::Diagonal, 0.0);
        check_step(&[1], (20, columns), Form::Diagonal, 0.1);
    }
    check_step(&[1], (60, 27), Form::Full, 0.0);
    check_step(&[2], (200, 16), Form::Full, 0.0);
}

#[test]
fn shared_covariances_are_the_weighted_means_of_separate_ones() {
    let rng = &mut seeded(1);
    let (points, posteriors) = (normal((90, 3), rng), normal((90, 2), rng).abs());
    for shape in shapes() {
        let tied = model(&[2, 3], 3, shape, rng);
        let free = step(
            &tied.with_shape(Form::Full.into()).unwrap(),
            &points,
            &posteriors,
            &Regularisation::none(),
        );
        let mut parts = densities(&free);
        for (density, own) in parts.iter_mut().zip(posteriors.columns()) {
            density.iter_mut().for_each(|part| part.weight *= own.sum() / posteriors.sum());
        }
        let expected =
            densities(&Mixtures::new(parts).unwrap().with_shape(shape).unwrap()).concat();
        let found = step(&tied, &points, &posteriors, &Regularisation::none());
        assert_eq!(found.shape(), shape);
        for (found, expected) in densities(&found).concat().iter().zip(expected) {
            assert_close(&found.covariance.matrix(), &expected.covariance.matrix(), 1e-12);
        }
    }
}

#[test]
fn priors_floors_and_frozen_means_match_hand_computation() {
    // The data's variance is 5; the first state has 0 and 2, the second 4 and 6.
    let points = array![[0.0], [2.0], [4.0], [6.0]];
    let posteriors = array![[1.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.0, 1.0]];
    let model =
        Mixtures::diagonal(array![[0.0], [5.0]].view(), array![[9.0], [9.0]].view()).unwrap();
    let variance =
        |settings| step(&model, &points, &posteriors, &settings).covariance(FIRST)[[0, 0]];
    let none = Regularisation::none;
    assert_relative_eq!(variance(none()), 1.0);
    assert_relative_eq!(
        variance(Regularisation { prior: Some(2.0), ..none() }),
        (2.0 + 2.0 * 5.0) / 4.0
    );
    assert_relative_eq!(variance(Regularisation { floor: Some(0.5), ..none() }), 2.5);
    assert_relative_eq!(variance(Regularisation { frozen: vec![Group::Means], ..none() }), 2.0);

    let mut sums = vec![0.0; model.sums()];
    model.accumulate(points.view(), posteriors.view(), &mut sums);
    let rule = model.rule(&Sequences::single(points.view()), &none()).unwrap();
    let shrunk = rule.towards(&Covariance::Diagonal(array![10.0]), 1.0);
    assert_relative_eq!(model.update(&sums, &shrunk).unwrap().covariance(FIRST)[[0, 0]], 4.0);
}

#[test]
fn frozen_groups_and_weights_of_zero_survive_seeding_and_updates() {
    let rng = &mut seeded(2);
    let points = normal((80, 2), rng);
    for (shape, group) in
        shapes().zip([Group::Means, Group::Variances, Group::Weights].into_iter().cycle())
    {
        let mut parts = densities(&model(&[3], 2, shape, rng));
        parts[0][1].weight = 0.0;
        let old = Mixtures::new(parts).unwrap().with_shape(shape).unwrap();
        let settings = Regularisation { frozen: vec![group], ..Regularisation::default() };
        let rule = old.rule(&Sequences::single(points.view()), &settings).unwrap();
        let new = old.seed(points.view(), &[FIRST; 80], &rule, rng).unwrap();
        for (before, after) in old.parameters().iter().zip(new.parameters()) {
            assert_eq!(*before == after, before.group == group, "{before:?}");
        }
        assert_eq!(new.components(FIRST)[1].weight, 0.0);
    }
}

#[test]
fn an_update_is_a_maximum_of_its_objective() {
    let rng = &mut seeded(3);
    let points = normal((30, 2), rng);
    let settings = Regularisation { prior: Some(3.0), ..Regularisation::none() };
    for form in [Form::Spherical, Form::Diagonal, Form::Full] {
        let old = model(&[1, 1], 2, Shape { form, tying: Tying::All }, rng);
        let posteriors = normal((30, old.densities()), rng).abs();
        let rule = old.rule(&Sequences::single(points.view()), &settings).unwrap();
        let objective = |model: &Mixtures| {
            (log_densities(model, &points) * &posteriors).sum() + model.log_prior(&rule)
        };
        let new = step(&old, &points, &posteriors, &settings);
        for (index, factor) in
            (0..new.parameters().len()).flat_map(|index| [(index, 0.999), (index, 1.001)])
        {
            let mut parameters = new.parameters();
            parameters[index].values.iter_mut().for_each(|value| *value *= factor);
            assert!(objective(&new.with_parameters(&parameters).unwrap()) < objective(&new));
        }
    }
}

#[test]
fn a_contrast_moves_towards_some_points_and_away_from_others() {
    let model = Mixtures::diagonal(array![[1.0]].view(), array![[4.0]].view()).unwrap();
    let sums = |points: Array2<f64>| {
        let mut sums = vec![0.0; model.sums()];
        model.accumulate(points.view(), Array2::ones(points.dim()).view(), &mut sums);
        sums
    };
    let new = model.contrasted(&sums(array![[3.0], [4.0]]), &sums(array![[0.0]]), 7.0).unwrap();
    // The old Gaussian counts as 7 + 2·1 points, and the unwanted one as −1.
    let (mean, square) = ((3.0 + 4.0 - 0.0 + 9.0) / 10.0, (9.0 + 16.0 - 0.0 + 9.0 * 5.0) / 10.0);
    let density = hmm_core::DensityId(0);
    assert_relative_eq!(new.mean(density)[0], mean, max_relative = 1e-12);
    assert_relative_eq!(
        new.covariance(density)[[0, 0]],
        square - mean * mean,
        max_relative = 1e-12
    );
}
