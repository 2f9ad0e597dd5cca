//! Data that breaks naive Gaussians, under default settings.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use gmm::{Fitted, Fitting, Form, Mixtures, Shape};
use hmm_core::{Automaton, DensityId, Hmm, Learn, Regularisation, Sequences, Start, Training};
use ndarray::{Array2, Axis, array, s};

use crate::oracle::*;

fn fit(points: &Array2<f64>, components: usize, shape: impl Into<Shape>) -> Fitted {
    let fitting = Fitting { components, shape: shape.into(), ..Fitting::default() };
    let fitted = fitting.fit(points.view(), &mut seeded(0)).unwrap();
    assert!(fitted.report.log_likelihood.is_finite());
    fitted
}

fn least_variance(mixture: &Mixtures) -> f64 {
    let variances =
        mixture.components(FIRST).into_iter().flat_map(|own| own.covariance.variances().to_vec());
    variances.fold(f64::INFINITY, f64::min)
}

/// Two overlapping groups of 100 and 300 points.
fn groups(columns: usize) -> Array2<f64> {
    let mut points = normal((400, columns), &mut seeded(1));
    points.slice_mut(s![..100, ..]).mapv_inplace(|x| 0.7 * x + 3.0);
    points
}

fn shares(points: &Array2<f64>, shape: Shape) -> Array2<f64> {
    let fitted = fit(points, 2, shape);
    assert_never_falls(&fitted.report.objectives);
    let mut shares = fitted.mixture.responsibilities(FIRST, points.view()).unwrap();
    if shares.column(0).sum() > shares.column(1).sum() {
        shares.invert_axis(Axis(1));
    }
    shares
}

#[test]
fn units_and_shifts_do_not_change_the_fit() {
    for shape in shapes() {
        let plain = shares(&groups(2), shape);
        for changed in [groups(2) * 1e-6, groups(2) * 1e6, groups(2) * 1e-100, groups(2) + 1e9] {
            assert_close(&shares(&changed, shape), &plain, 1e-3);
        }
    }
}

#[test]
fn narrow_states_far_apart_keep_their_scores_and_variances() {
    let mut points = normal((1000, 2), &mut seeded(2));
    points.slice_mut(s![500.., ..]).mapv_inplace(|x| x + 1e7);
    for form in [Form::Diagonal, Form::Full] {
        let mixture = fit(&points, 2, form).mixture;
        for part in mixture.components(FIRST) {
            let own = if part.mean[0] < 1e6 {
                points.slice(s![..500, ..])
            } else {
                points.slice(s![500.., ..])
            };
            assert_close(
                &part.covariance.variances().to_owned(),
                &own.var_axis(Axis(0), 0.0),
                1e-4,
            );
        }
        assert_close(
            &mixture.log_densities(points.view()).unwrap(),
            &log_densities(&mixture, &points),
            1e-13,
        );
    }
}

#[test]
fn one_wild_value_does_not_widen_the_others() {
    let mut points = normal((500, 1), &mut seeded(3));
    let variance = points.slice(s![1.., ..]).var(0.0);
    for wild in [1e6, 1e15] {
        points[[0, 0]] = wild;
        let parts = fit(&points, 2, Form::Diagonal).mixture.components(FIRST);
        let bulk = parts.iter().find(|part| part.weight > 0.9).unwrap();
        assert_relative_eq!(bulk.covariance.variances()[0], variance, max_relative = 1e-4);
    }
}

#[test]
fn a_state_of_exact_zeros_does_not_widen_narrow_ones() {
    let mut points = normal((900, 1), &mut seeded(7)) * 0.1 + 100.0;
    points.slice_mut(s![..300, ..]).fill(0.0);
    points.slice_mut(s![600.., ..]).mapv_inplace(|x| x + 1.0);
    for part in fit(&points, 3, Form::Diagonal).mixture.components(FIRST) {
        assert_abs_diff_eq!(part.weight, 1.0 / 3.0, epsilon = 1e-3);
        let expected = if part.mean[0] > 1.0 { 0.01 } else { 0.0 };
        assert_abs_diff_eq!(part.covariance.variances()[0], expected, epsilon = 0.002);
    }
}

#[test]
fn a_constant_or_copied_column_changes_nothing() {
    let one = groups(1);
    let plain = shares(&one, Form::Full.into());
    let beside = |column: Array2<f64>| ndarray::concatenate![Axis(1), one, column];
    for form in [Form::Diagonal, Form::Full] {
        for constant in [0.0, 0.1, f64::NAN] {
            assert_close(
                &shares(&beside(Array2::from_elem(one.dim(), constant)), form.into()),
                &plain,
                0.01,
            );
        }
    }
    assert_close(&shares(&beside(one.clone()), Form::Full.into()), &plain, 0.01);
}

#[test]
fn too_few_points_or_values_still_give_a_model() {
    let rng = &mut seeded(4);
    let few = [
        normal((3, 10), rng),
        normal((1, 2), rng),
        Array2::zeros((9, 2)),
        normal((50, 1), rng).signum(),
    ];
    for (points, shape) in few.iter().flat_map(|points| shapes().map(move |shape| (points, shape)))
    {
        for components in [1, 4] {
            let fitted = fit(points, components, shape);
            assert_never_falls(&fitted.report.objectives);
            assert!(least_variance(&fitted.mixture) > 1e-9);
            let regularisation = Regularisation::none();
            let plain = Fitting { components, shape, regularisation, ..Fitting::default() };
            assert!(plain.fit(points.view(), rng).unwrap().report.log_likelihood.is_finite());
        }
    }
}

#[test]
fn repeated_values_draw_no_component_to_a_point() {
    let noise = normal((2000, 1), &mut seeded(5));
    let mut idle = noise.clone();
    idle.slice_mut(s![..;3, ..]).fill(0.0);
    assert!(least_variance(&fit(&idle, 3, Form::Diagonal).mixture) > 1e-4);
    let rounded = (noise * 3.0).round();
    assert!(least_variance(&fit(&rounded, 12, Form::Diagonal).mixture) > 5e-3);
}

#[test]
fn a_density_or_component_without_data_stays_valid() {
    let (points, rng) = (groups(2), &mut seeded(6));
    for (shape, settings) in shapes()
        .flat_map(|shape| [(shape, Regularisation::none()), (shape, Regularisation::default())])
    {
        let mut parts = densities(&model(&[2, 2], 2, shape, rng));
        parts[0][1].mean.fill(1e5);
        let old = Mixtures::new(parts).unwrap().with_shape(shape).unwrap();
        let rule = old.rule(&Sequences::single(points.view()), &settings).unwrap();
        let new = old.fit_assigned(points.view(), &[FIRST; 400], &rule).unwrap();
        assert_eq!(new.components(FIRST)[1].mean, array![1e5, 1e5]);
        assert_eq!(new.components(DensityId(1))[0].mean, old.components(DensityId(1))[0].mean);
        let seeded = old.seed(points.view(), &[FIRST; 400], &rule, rng).unwrap();
        for model in [new, seeded] {
            assert!(
                model.log_densities(points.view()).unwrap().iter().all(|score| score.is_finite())
            );
        }
    }
}

#[test]
#[ignore = "needs MARKOVA_DATA"]
fn the_default_prior_reaches_the_published_fit_of_the_federal_funds_rate() {
    let folder = std::path::PathBuf::from(std::env::var_os("MARKOVA_DATA").unwrap());
    let text = std::fs::read_to_string(folder.join("timeseries/fedfunds.csv")).unwrap();
    let column =
        text.lines().next().unwrap().split(',').position(|name| name == "fedfunds").unwrap();
    let rates =
        text.lines().skip(1).map(|line| line.split(',').nth(column).unwrap().parse().unwrap());
    let rates = rates.collect::<ndarray::Array1<f64>>().insert_axis(Axis(1));
    let emission =
        Mixtures::diagonal(array![[3.0], [8.0]].view(), array![[4.0], [4.0]].view()).unwrap();
    let model =
        Hmm::new(Automaton::ergodic(2, 0.9).unwrap(), emission.with_shape(Shape::tied(1)).unwrap())
            .unwrap();
    let training = Training { start: Start::Stationary, ..Training::default() };
    let fit = training.fit(&model, &Sequences::single(rates.view())).unwrap();
    assert_abs_diff_eq!(fit.report.log_likelihood, -508.6359, epsilon = 1e-3);
    assert_abs_diff_eq!(fit.model.emission().mean(DensityId(1))[0], 9.5568, epsilon = 1e-3);
}
