//! Fitting from nothing, standard errors and looking ahead, with continuous families.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use markova::emissions::{Equation, Family, Form, Kind, Regime, Regression};
use markova::gmm::{self, Mixtures, Shape, Tying};
use markova::{
    Automaton, DensityId, Entry, Found, Given, Group, Hmm, Regularisation, Sample, Search,
    Sequences, Training, Withheld,
};
use ndarray::{Array2, Axis, array, s};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

fn sticky<E: Sample>(states: usize, emission: E) -> Hmm<E> {
    Hmm::new(Automaton::ergodic(states, 0.95).unwrap(), emission).unwrap()
}

fn gaussians(means: Array2<f64>, variances: Array2<f64>) -> Hmm<Mixtures> {
    sticky(means.nrows(), Mixtures::diagonal(means.view(), variances.view()).unwrap())
}

fn draw<E: Sample>(model: &Hmm<E>, length: usize, seed: u64) -> Array2<f64> {
    model.sample(length, &mut StdRng::seed_from_u64(seed)).frames
}

fn fit(frames: &Array2<f64>, states: usize, form: gmm::Form, seed: u64) -> Found<Family> {
    let data = Sequences::single(frames.view());
    let kind = Kind::Gaussian { components: 1, shape: Shape { form, tying: Tying::Separate } };
    let shape = sticky(states, kind.template(&data, states).unwrap());
    Search { seed, ..Search::default() }.fit(&shape, &data).unwrap()
}

fn values(found: &Found<Family>, group: Group) -> Vec<f64> {
    found
        .model
        .quantities()
        .into_iter()
        .filter(|own| own.group == group)
        .map(|own| own.value)
        .collect()
}

#[test]
fn any_seed_finds_well_separated_regimes() {
    for (states, columns) in [(2, 1), (4, 1), (7, 1), (5, 3), (12, 2)] {
        for seed in 0..5 {
            // Means on an uneven grid, with unequal spreads.
            let rng = &mut StdRng::seed_from_u64(seed);
            let mut means =
                Array2::from_shape_simple_fn((states, columns), || rng.random_range(0.0..9.0));
            means.column_mut(0).map_inplace(|mean| *mean += 8.0);
            means.column_mut(0).accumulate_axis_inplace(Axis(0), |before, mean| *mean += before);
            let truth = gaussians(means.clone(), means.mapv(|_| rng.random_range(0.2..3.0)));
            let frames = draw(&truth, 400 * states, seed);
            let best = Training::default().fit(&truth, &Sequences::single(frames.view())).unwrap();
            let found = fit(&frames, states, gmm::Form::Diagonal, seed);
            assert_abs_diff_eq!(
                found.report.log_likelihood,
                best.report.log_likelihood,
                epsilon = 0.01
            );
        }
    }
}

#[test]
fn a_brief_regime_in_a_long_series_is_found() {
    let mut frames = draw(&gaussians(array![[0.0], [5.0]], array![[1.0], [1.0]]), 200_000, 0);
    frames.slice_mut(s![123_000..123_200, ..]).mapv_inplace(|x| x / 3.0 + 30.0);
    assert!(values(&fit(&frames, 3, gmm::Form::Diagonal, 0), Group::Means)[2] > 29.0);
}

#[test]
fn returns_are_ordered_by_variance_and_levels_by_mean() {
    let returns = gaussians(array![[0.1], [0.0], [-0.2]], array![[0.3], [1.5], [9.0]]);
    let levels = gaussians(array![[-5.0], [0.0], [6.0]], array![[4.0], [0.5], [1.0]]);
    for (truth, group) in [(returns, Group::Variances), (levels, Group::Means)] {
        for seed in 0..4 {
            let found = fit(&draw(&truth, 1000 << seed, 0), 3, gmm::Form::Full, seed);
            assert!(values(&found, group).is_sorted());
        }
    }
}

#[test]
fn units_change_neither_the_fit_nor_its_errors() {
    let frames =
        draw(&gaussians(array![[0.0, 1.0], [1.5, 0.0]], array![[1.0, 2.0], [2.0, 1.0]]), 800, 0);
    let in_units = |scale: f64, shift: f64| {
        let frames = &frames * scale + shift;
        let (found, data) = (fit(&frames, 2, gmm::Form::Full, 0), Sequences::single(frames.view()));
        let estimates = found.model.estimates(&data, &found.rule, 0.95).unwrap().into_iter();
        let means = estimates.filter(|own| own.quantity.group == Group::Means);
        let means =
            means.flat_map(|own| [own.quantity.value - shift, own.uncertainty.unwrap().error]);
        (found.model.viterbi(&data).unwrap().states, means.map(|x| x / scale).collect::<Vec<_>>())
    };
    let (path, means) = in_units(1.0, 0.0);
    for (scale, shift) in [(1e-6, 0.0), (1e6, 0.0), (1.0, 1e9)] {
        let other = in_units(scale, shift);
        assert_eq!(other.0, path);
        assert_abs_diff_eq!(
            other.1[..],
            means[..],
            epsilon = if shift > 0.0 { 1e-4 } else { 1e-7 }
        );
    }
}

#[test]
fn one_gaussian_has_the_textbook_errors() {
    let mut frames = draw(&gaussians(array![[3.0, -1.0]], array![[4.0, 1.0]]), 500, 0);
    frames.accumulate_axis_inplace(Axis(1), |first, second| *second += first);
    let data = Sequences::single(frames.view());
    let training = Training { regularisation: Regularisation::none(), ..Training::default() };
    let shape = sticky(
        1,
        Mixtures::standard(1, 1, 2, Shape { form: gmm::Form::Full, tying: Tying::Separate })
            .unwrap(),
    );
    let found = Search { training, ..Search::default() }.fit(&shape, &data).unwrap();
    let sigma = found.model.emission().covariance(DensityId(0));
    let estimates = found.model.estimates(&data, &found.rule, 0.95).unwrap();
    assert_eq!(estimates.len(), 2 + 2 + 3);
    for estimate in &estimates[2..] {
        let variance = match estimate.quantity.entry {
            Entry::Column(i) => sigma[[i, i]],
            Entry::Columns(i, j) => sigma[[i, i]] * sigma[[j, j]] + sigma[[i, j]].powi(2),
            other => panic!("{other:?} is not an entry of a Gaussian"),
        };
        assert_relative_eq!(
            estimate.uncertainty.unwrap().error,
            (variance / 500.0).sqrt(),
            max_relative = 1e-5
        );
    }
}

#[test]
fn few_distinct_values_give_a_fit_whose_floored_variances_have_no_error() {
    let frames = Array2::from_shape_fn((200, 1), |(row, _)| (row / 20 % 2) as f64);
    let found = fit(&frames, 4, gmm::Form::Diagonal, 0);
    assert!(values(&found, Group::Variances).iter().all(|&variance| variance > 0.0));
    let estimates =
        found.model.estimates(&Sequences::single(frames.view()), &found.rule, 0.95).unwrap();
    let mut variances = estimates.iter().filter(|own| own.quantity.group == Group::Variances);
    assert!(variances.clone().all(|own| own.uncertainty.is_err()));
    assert!(variances.any(|own| own.uncertainty == Err(Withheld::Boundary)));
}

#[test]
fn lags_and_memory_are_filtered_and_their_residuals_are_standard_normal() {
    for form in [Form::Intercept, Form::Mean] {
        let regimes =
            [0.0, 3.0].map(|level| Regime::univariate(level, &[0.5, -0.2], &[], 1.0 + level));
        let equation = Equation { lags: 2, form, ..Equation::default() };
        let model = sticky(2, Regression::new(equation, regimes.to_vec()).unwrap());
        let mut frames = draw(&model, 4000, 0);
        frames[[17, 0]] = f64::NAN;
        let (data, mut filter) = (Sequences::single(frames.view()), model.filter());
        let (filtered, residuals) =
            (model.filtered(&data).unwrap(), model.residuals(&data, Given::Past).unwrap());
        for (row, &x) in frames.iter().enumerate().take(40) {
            let below = filter.cumulative(&[x], 0).unwrap().map_or(-1.0, |place| place.0);
            assert_abs_diff_eq!(below, residuals.below[[row, 0]].max(-1.0), epsilon = 1e-12);
            filter.push(&[x]).unwrap();
            assert_abs_diff_eq!(filter.probabilities(), filtered.row(row), epsilon = 1e-12);
        }
        let normal = residuals.normal().slice_move(s![30.., 0]);
        assert!(normal.mean().unwrap().abs() < 0.05 && (normal.std(0.0) - 1.0).abs() < 0.05);
        assert!(model.residuals(&data, Given::Rest).is_err());
        let best = &model.best_paths(&data, 3).unwrap()[0];
        assert_eq!(best[0].states, model.viterbi(&data).unwrap().states);
    }
}
