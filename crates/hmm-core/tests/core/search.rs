//! Fitting from nothing, and choosing a size.

use std::assert_matches;
use std::ops::ControlFlow;

use approx::assert_abs_diff_eq;
use hmm_core::{
    Automaton, Categorical, Criterion, Error, Group, Hmm, Progress, Regularisation, Search,
    Sequences, Start, StateId, Training,
};
use ndarray::{Array2, array};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::random::{self, for_seeds};
use crate::training::{drawn, plain};

/// Each state prefers two symbols of its own.
fn regimes(automaton: Automaton) -> Hmm<Categorical> {
    let states = automaton.states();
    let table = Array2::from_shape_fn((states, 2 * states), |(state, symbol)| {
        0.1 / states as f64 + if symbol % states == state { 0.4 } else { 0.0 }
    });
    Hmm::new(automaton, Categorical::new(0..2 * states, table.view()).unwrap()).unwrap()
}

fn blank(model: &Hmm<Categorical>) -> Hmm<Categorical> {
    let (densities, symbols) = model.emission().table().dim();
    model.with_emission(Categorical::uniform(0..symbols, densities).unwrap()).unwrap()
}

fn ergodic(states: usize, symbols: usize) -> Hmm<Categorical> {
    let symbols = Categorical::uniform(0..symbols, states).unwrap();
    Hmm::new(Automaton::ergodic(states, 0.5).unwrap(), symbols).unwrap()
}

/// Every seed does as well as training from the truth.
fn assert_found(truth: &Hmm<Categorical>, shape: &Hmm<Categorical>, lengths: &[usize]) {
    for_seeds(8, |rng| {
        let (data, _) = drawn(rng, truth, lengths);
        let best = Training::default().fit(truth, &data).unwrap().report.log_likelihood;
        let found = Search { seed: rng.random(), ..Search::default() }.fit(shape, &data).unwrap();
        assert!(found.report.log_likelihood > best - 0.5, "{:?} is not {best}", found.report);
        let used: f64 = found
            .model
            .log_likelihoods(&data)
            .unwrap()
            .into_iter()
            .filter(|log| log.is_finite())
            .sum();
        assert_abs_diff_eq!(used, found.report.log_likelihood, epsilon = 1e-7);
    });
}

#[test]
fn any_seed_finds_regimes_that_last() {
    for (states, length) in [(2, 300), (3, 1000), (5, 3000), (3, 30_000)] {
        let truth = regimes(Automaton::ergodic(states, 0.95).unwrap());
        assert_found(&truth, &ergodic(states, 2 * states), &[length]);
    }
}

#[test]
fn any_seed_finds_regimes_that_alternate() {
    assert_found(&regimes(Automaton::ergodic(2, 0.1).unwrap()), &ergodic(2, 4), &[1000]);
}

#[test]
fn any_seed_follows_a_given_graph() {
    let forward = regimes(Automaton::left_right(4, 1, 0.9).unwrap());
    assert_found(&forward, &blank(&forward), &[400; 30]);
    let ring =
        Array2::from_shape_fn((4, 4), |(from, to)| [0.9, 0.1, 0.0, 0.0][(4 + to - from) % 4]);
    let ring =
        regimes(Automaton::new(array![0.25, 0.25, 0.25, 0.25].view(), ring.view(), None).unwrap());
    assert_found(&ring, &blank(&ring), &[1500]);
}

#[test]
fn every_kind_of_model_is_fitted_in_its_own_shape() {
    for_seeds(24, |rng| {
        let truth = random::model(rng);
        let (data, _) = drawn(rng, &truth, &[60, 1, 40, 70, 30]);
        let training = Training { iterations: 60, ..Training::default() };
        let found = Search { training, starts: Some(4), ..Search::default() }
            .fit(&blank(&truth), &data)
            .unwrap();
        assert_eq!(found.model.automaton().arcs().len(), truth.automaton().arcs().len());
        assert_eq!(found.model.ties(), truth.ties());
        let own = |model: &Hmm<_>| model.log_likelihood(&data).unwrap();
        assert_abs_diff_eq!(own(&found.model), found.report.log_likelihood, epsilon = 1e-9);
        assert!(own(&found.model) > own(&truth) - 3.0);
    });
}

#[test]
fn the_thread_count_changes_no_bit() {
    let truth = regimes(Automaton::ergodic(3, 0.9).unwrap());
    let (data, _) = drawn(&mut StdRng::seed_from_u64(0), &truth, &[2000; 40]);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let found = Search::default().fit(&blank(&truth), &data).unwrap();
            (found.model.estimates(&data, &found.rule, 0.95).unwrap(), found.report)
        })
    };
    let one = on(1);
    assert!(one == on(2) && one == on(5));
}

#[test]
fn states_keep_their_numbers_on_more_data() {
    let truth = regimes(Automaton::ergodic(3, 0.95).unwrap());
    let favourites = |seed: u64, length| {
        let (data, _) = drawn(&mut StdRng::seed_from_u64(seed), &truth, &[length]);
        let found = Search { seed, ..Search::default() }.fit(&blank(&truth), &data).unwrap();
        found.model.emission().table().mapv(|chance| chance > 0.2)
    };
    let first = favourites(0, 20_000);
    (1..8).for_each(|seed| assert_eq!(favourites(seed, 3000 * seed as usize), first));
}

#[test]
fn given_parameters_are_started_from_and_frozen_ones_kept() {
    let rng = &mut StdRng::seed_from_u64(0);
    let truth = regimes(Automaton::ergodic(3, 0.9).unwrap());
    let (data, _) = drawn(rng, &truth, &[2000]);
    let all =
        Search { given: Group::ALL.to_vec(), ..Search::default() }.fit(&truth, &data).unwrap();
    assert_eq!(all.model, Training::default().fit(&truth, &data).unwrap().model);

    let some =
        Search { given: vec![Group::Weights], ..Search::default() }.fit(&truth, &data).unwrap();
    assert_ne!(some.model.emission(), truth.emission());
    assert_abs_diff_eq!(some.model.emission().table(), truth.emission().table(), epsilon = 0.08);

    let regularisation = Regularisation { frozen: vec![Group::Transitions], ..Default::default() };
    let search = Search { training: Training { regularisation, ..plain() }, ..Search::default() };
    let frozen = search.fit(&blank(&truth), &data).unwrap();
    assert_eq!(frozen.model.automaton().arcs(), truth.automaton().arcs());
    assert_eq!(frozen.criteria.parameters, 2 + 3 * 5);
}

#[test]
fn labels_for_every_row_give_the_counted_model() {
    let frames = array![[0.0], [1.0], [1.0], [1.0], [0.0], [1.0]];
    let labels = [1, 1, 0, 0, 1, 0].map(|state| Some(StateId(state))).to_vec();
    let data = Sequences::new(frames.view(), &[3, 1, 2]).unwrap().with_labels(labels).unwrap();
    let found =
        Search { training: plain(), ..Search::default() }.fit(&ergodic(3, 2), &data).unwrap();
    let (automaton, third) = (found.model.automaton(), 1.0 / 3.0);
    assert_abs_diff_eq!(automaton.start(), &[third, 2.0 * third, 0.0][..], epsilon = 1e-15);
    assert_abs_diff_eq!(
        automaton.transitions().row(1),
        array![2.0 * third, third, 0.0],
        epsilon = 1e-15
    );
    assert_abs_diff_eq!(
        found.model.emission().table().row(1),
        array![2.0 * third, third],
        epsilon = 1e-15
    );
    assert!(found.report.converged && found.report.iterations() <= 2);
}

#[test]
fn a_few_labels_name_the_states() {
    let truth = regimes(Automaton::ergodic(4, 0.95).unwrap());
    for_seeds(8, |rng| {
        let (data, states) = drawn(rng, &truth, &[2000]);
        let labels =
            states.into_iter().map(|state| (state.0 > 0 && rng.random_bool(0.01)).then_some(state));
        let found =
            Search::default().fit(&blank(&truth), &data.with_labels(labels.collect()).unwrap());
        assert_abs_diff_eq!(
            found.unwrap().model.emission().table(),
            truth.emission().table(),
            epsilon = 0.15
        );
    });
}

#[test]
fn too_little_data_gives_a_fit_or_the_reason() {
    let frames = Array2::zeros((30, 1));
    let found = Search::default().fit(&ergodic(5, 2), &Sequences::single(frames.view())).unwrap();
    assert!(found.model.quantities().iter().all(|quantity| quantity.value.is_finite()));
    let error =
        Search::default().fit(&ergodic(31, 2), &Sequences::single(frames.view())).unwrap_err();
    assert_eq!(error.to_string(), "31 states cannot be fitted to 30 rows; ask for fewer states");
}

#[test]
fn a_bad_value_or_label_is_refused_in_its_own_row() {
    let mut frames = Array2::zeros((50_000, 1));
    frames[[41_234, 0]] = 9.0;
    let error =
        Search::default().fit(&ergodic(2, 2), &Sequences::single(frames.view())).unwrap_err();
    assert!(matches!(error, Error::Value { row: 41_234, .. }), "{error}");
    let frames = Array2::zeros((3, 1));
    let data = Sequences::single(frames.view()).with_labels(vec![Some(StateId(2)); 3]).unwrap();
    assert_matches!(Search::default().fit(&ergodic(2, 2), &data), Err(Error::InvalidData(_)));
}

#[test]
fn a_symbol_that_the_short_runs_never_see_stays_possible() {
    let code = |row: usize| if row == 777 { 1 } else { 2 * (row / 50 % 2) };
    let frames = Array2::from_shape_fn((60_000, 1), |(row, _)| code(row) as f64);
    let search = Search { training: plain(), ..Search::default() };
    let found = search.fit(&ergodic(2, 3), &Sequences::single(frames.view())).unwrap();
    assert_abs_diff_eq!(
        found.model.emission().table().column(1).sum(),
        1.0 / 30_000.0,
        epsilon = 1e-8
    );
}

#[test]
fn a_watcher_can_stop_a_fit() {
    let truth = regimes(Automaton::ergodic(3, 0.9).unwrap());
    let (data, _) = drawn(&mut StdRng::seed_from_u64(0), &truth, &[9000]);
    let mut calls = 0;
    let found = Search::default().fit_watched(&blank(&truth), &data, &mut |progress| {
        assert_matches!(progress, Progress::Searching { states: 3, running: 8 });
        calls += 1;
        ControlFlow::Break(())
    });
    let report = found.unwrap().report;
    assert_eq!((calls, report.converged, report.iterations()), (1, false, 0));
}

#[test]
fn the_criteria_count_free_parameters_and_choose_the_true_size() {
    let truth = regimes(Automaton::ergodic(3, 0.95).unwrap());
    let (data, _) = drawn(&mut StdRng::seed_from_u64(0), &truth, &[1500]);
    let shapes = (1..=4).map(|states| ergodic(states, 6));
    let choice = Search::default()
        .choose(shapes, &data, Criterion::Bic, &mut |_| ControlFlow::Continue(()))
        .unwrap();
    assert_eq!((choice.index, choice.table.len()), (2, 4));
    let criteria = choice.best.criteria;
    assert_eq!((criteria.parameters, criteria.observations), (6 + 15, 1500 - 88));
    assert_abs_diff_eq!(criteria.aic(), 42.0 - 2.0 * criteria.log_likelihood, epsilon = 1e-9);
    assert_abs_diff_eq!(
        criteria.bic() - criteria.aic(),
        21.0 * (1412f64.ln() - 2.0),
        epsilon = 1e-9
    );

    let forward = regimes(Automaton::left_right(3, 0, 0.5).unwrap());
    let rule = forward.rule(&data, Start::Free, &Regularisation::none()).unwrap();
    assert_eq!(forward.free_parameters(&rule), 3 + 15);
}
