//! The online filter, prediction, other paths, residuals and the long run.

use std::assert_matches;

use approx::assert_abs_diff_eq;
use hmm_core::{
    Automaton, Categorical, Cumulative, DensityId, Duration, Emission, Error, Given, GivenScores,
    Hmm, Sequences, StateId,
};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, array, s};
use rand::RngExt;
use rand::rngs::StdRng;

use crate::oracle::Enumeration;
use crate::random::{self, SYMBOLS, for_seeds};

fn labels(
    rng: &mut StdRng,
    model: &Hmm<Categorical>,
    frames: &Array2<f64>,
) -> Vec<Option<StateId>> {
    let path = model.viterbi(&Sequences::single(frames.view())).unwrap().states;
    path.into_iter().map(|state| rng.random_bool(0.2).then_some(state)).collect()
}

#[test]
fn the_filter_agrees_with_the_trellis() {
    for_seeds(60, |rng| {
        let model = random::model(rng);
        let frames = random::frames(rng, &model, 12);
        let labels = labels(rng, &model, &frames);
        let data = Sequences::single(frames.view()).with_labels(labels.clone()).unwrap();
        let (filtered, mut filter) = (model.filtered(&data).unwrap(), model.filter());
        for (row, frame) in frames.outer_iter().enumerate() {
            filter.push_labelled(frame.as_slice().unwrap(), labels[row]).unwrap();
            assert_abs_diff_eq!(filter.probabilities(), filtered.row(row), epsilon = 1e-12);
        }
        let expected = model.log_likelihood(&data).unwrap();
        assert_abs_diff_eq!(filter.log_likelihood(), expected, epsilon = 1e-11);
    });
}

#[test]
fn predicting_is_filtering_of_missing_frames() {
    for_seeds(60, |rng| {
        let model = random::model(rng);
        let (mut frames, seen) = (random::frames(rng, &model, 7), rng.random_range(0..4));
        frames.slice_mut(s![seen.., 0]).fill(f64::NAN);
        let mut filter = model.filter();
        for frame in frames.outer_iter().take(seen) {
            filter.push(frame.as_slice().unwrap()).unwrap();
        }
        let filtered = model.filtered(&Sequences::single(frames.view())).unwrap();
        let predicted = filter.predict_given(frames.slice(s![seen.., 1..])).unwrap();
        assert_abs_diff_eq!(predicted, filtered.slice(s![seen.., ..]), epsilon = 1e-12);
        assert_eq!(filter.predict(3).unwrap().dim(), (3, model.states()));

        let mut next = frames.row(seen).to_vec();
        let going_on = filter.log_density(&next).unwrap();
        for (symbol, chance) in filter.next_symbols(&next[1..]).unwrap().indexed_iter() {
            next[0] = symbol as f64;
            let log_density = filter.log_density(&next).unwrap();
            assert_abs_diff_eq!(chance.ln(), log_density - going_on, epsilon = 1e-12);
        }
    });
}

#[test]
fn the_filter_keeps_a_state_that_has_faded() {
    let automaton = Automaton::new(array![0.5, 0.5].view(), Array2::eye(2).view(), None).unwrap();
    let model = Hmm::new(automaton, GivenScores { densities: 2 }).unwrap();
    let mut filter = model.filter();
    for x in [[0.0; 30].as_slice(), &[10.0; 40]].concat() {
        let score = |mean: f64| -0.5 * ((x - mean).powi(2) + std::f64::consts::TAU.ln());
        filter.push(&[score(0.0), score(10.0)]).unwrap();
    }
    assert_abs_diff_eq!(filter.log_likelihood(), -1565.018844504889, epsilon = 1e-9);
}

#[test]
fn a_refused_frame_leaves_the_filter_as_it_was() {
    let symbols = Categorical::new(["a", "b"], array![[1.0, 0.0]].view()).unwrap();
    let model = Hmm::new(Automaton::ergodic(1, 1.0).unwrap(), symbols).unwrap();
    let mut filter = model.filter();
    filter.push(&[0.0]).unwrap();
    assert_eq!(filter.push(&[1.0]), Err(Error::Impossible { sequence: 0, step: Some(1) }));
    assert_matches!(filter.push(&[7.0]), Err(Error::Value { row: 1, column: 0, .. }));
    assert_eq!(filter.push(&[0.0, 0.0]), Err(Error::Columns { expected: 1, found: 2 }));
    assert!(filter.push_labelled(&[0.0], Some(StateId(1))).is_err());
    assert!(filter.predict(usize::MAX).is_err());
    assert_eq!((filter.steps(), filter.push(&[0.0])), (1, Ok(0.0)));
}

#[test]
fn the_best_paths_are_the_first_of_all_paths_in_order() {
    for_seeds(60, |rng| {
        let model = random::model(rng);
        let (frames, count) = (random::frames(rng, &model, 7), rng.random_range(1..60));
        let data = Sequences::new(frames.view(), &[5, 1, 1]).unwrap();
        for (sequence, paths) in model.best_paths(&data, count).unwrap().into_iter().enumerate() {
            let all = Enumeration::new(&model, data.sequence(sequence));
            let mut logs: Vec<_> = all.paths.iter().map(|(_, log)| *log).collect();
            logs.retain(|log| log.is_finite());
            logs.sort_by(|a, b| b.total_cmp(a));
            assert_eq!(paths.len(), count.min(logs.len()));
            for (rank, (path, log)) in paths.iter().zip(logs).enumerate() {
                assert_abs_diff_eq!(path.log_probability, log, epsilon = 1e-10);
                assert_abs_diff_eq!(all.log_probability(&path.states), log, epsilon = 1e-10);
                assert!(paths[..rank].iter().all(|other| other.states != path.states));
            }
        }
    });
}

#[test]
fn paths_are_drawn_as_often_as_their_posterior() {
    const DRAWS: usize = 4000;
    for_seeds(20, |rng| {
        let model = random::model(rng);
        let frames = random::frames(rng, &model, 4);
        let labels = labels(rng, &model, &frames);
        let data = Sequences::single(frames.view()).with_labels(labels.clone()).unwrap();
        let draws = model.sample_paths(&data, DRAWS, rng).unwrap().mapv(StateId::index);
        let mut counts = std::collections::HashMap::new();
        draws.outer_iter().for_each(|path| *counts.entry(path.to_vec()).or_insert(0.0) += 1.0);
        for (path, chance) in Enumeration::new(&model, frames.view()).labelled(&labels).weighted() {
            let (expected, count) = (chance * DRAWS as f64, counts.remove(path).unwrap_or(0.0));
            assert!((count - expected).abs() <= 5.0 * expected.sqrt() + 2.0 * chance.ceil());
        }
        assert!(counts.is_empty());
    });
}

#[test]
fn an_impossible_sequence_has_no_paths() {
    let model =
        Hmm::new(Automaton::left_right(3, 0, 0.5).unwrap(), GivenScores { densities: 3 }).unwrap();
    let frames = Array2::zeros((5, 3));
    let data = Sequences::new(frames.view(), &[3, 2]).unwrap();
    let expected = Error::Impossible { sequence: 1, step: None };
    assert_eq!(model.best_paths(&data, 2).unwrap_err(), expected);
    assert_eq!(model.sample_paths(&data, 2, &mut rand::rng()).unwrap_err(), expected);
    assert_matches!(model.best_paths(&data, usize::MAX), Err(Error::Unsupported(_)));
}

/// Symbols that are counts, and so have an order.
struct Counts(Categorical);

impl Emission for Counts {
    fn densities(&self) -> usize {
        self.0.densities()
    }

    fn columns(&self) -> usize {
        1
    }

    fn log_scores(&self, frames: ArrayView2<f64>, scores: ArrayViewMut2<f64>) {
        self.0.log_scores(frames, scores);
    }
}

impl Cumulative for Counts {
    fn cumulative(&self, density: DensityId, frame: &[f64], _: usize) -> Option<(f64, f64)> {
        let below = |end: usize| self.0.table().slice(s![density.index(), ..end]).sum();
        (!frame[0].is_nan()).then(|| (below(frame[0] as usize), below(frame[0] as usize + 1)))
    }
}

#[test]
fn residuals_are_ratios_of_likelihoods() {
    for_seeds(40, |rng| {
        let model = random::model(rng);
        let frames = random::frames(rng, &model, 7);
        let labels = labels(rng, &model, &frames);
        let data = Sequences::single(frames.view()).with_labels(labels.clone()).unwrap();
        let model = model.with_emission(Counts(model.emission().clone())).unwrap();
        for (given, row) in [Given::Past, Given::Rest]
            .into_iter()
            .flat_map(|given| (0..7).map(move |row| (given, row)))
        {
            let residuals = model.residuals(&data, given).unwrap();
            let found = [residuals.below[[row, 0]], residuals.up_to[[row, 0]]];
            if frames[[row, 0]].is_nan() {
                assert!(found[0].is_nan() && residuals.normal()[[row, 0]].is_nan());
                continue;
            }
            let likelihood = |symbol: usize| {
                let mut frames = frames.clone();
                frames[[row, 0]] = symbol as f64;
                let data = Sequences::single(frames.view()).with_labels(labels.clone()).unwrap();
                let mut filter = model.filter();
                let steps = frames.outer_iter().zip(&labels).take(row + 1);
                let mut push = |(frame, label): (ndarray::ArrayView1<f64>, &_)| {
                    filter.push_labelled(&frame.to_vec(), *label).unwrap()
                };
                match given {
                    Given::Past => steps.map(&mut push).sum::<f64>().exp(),
                    Given::Rest => model.log_likelihood(&data).unwrap().exp(),
                }
            };
            let below = |end: usize| (0..end).map(likelihood).sum::<f64>();
            let expected =
                [0, 1].map(|more| below(frames[[row, 0]] as usize + more) / below(SYMBOLS));
            assert_abs_diff_eq!(found[..], expected[..], epsilon = 1e-11);
        }
    });
}

#[test]
fn normal_residuals_are_the_tabled_quantiles() {
    let chances = array![[0.5, 0.975, 1e-10, 0.0, 1.0]];
    let z = hmm_core::Residuals { below: chances.clone(), up_to: chances }.normal();
    let expected = array![0.0, 1.959963984540054, -6.361340902404056];
    assert_abs_diff_eq!(z.slice(s![0, ..3]), expected, epsilon = 1e-13);
    assert!((-38.0..-37.0).contains(&z[[0, 3]]) && (8.0..9.0).contains(&z[[0, 4]]));
}

#[test]
fn the_long_run_is_where_prediction_leads() {
    for_seeds(40, |rng| {
        let model = random::model(rng);
        if model.automaton().end().is_some() {
            return assert!(model.stationary().is_err());
        }
        let ahead = model.filter().predict(1200).unwrap();
        let late = ahead.slice(s![600.., ..]).mean_axis(Axis(0)).unwrap();
        assert_abs_diff_eq!(model.stationary().unwrap(), late, epsilon = 1e-8);
        if let Ok(plain) = model.at_covariates(&[2.0]) {
            let given = model.filter().predict_given(Array2::from_elem((3, 1), 2.0).view());
            assert_abs_diff_eq!(
                plain.filter().predict(3).unwrap(),
                given.unwrap(),
                epsilon = 1e-13
            );
        }
    });
}

#[test]
fn visits_last_as_long_as_expected() {
    let model =
        Hmm::new(Automaton::ergodic(2, 0.75).unwrap(), GivenScores { densities: 2 }).unwrap();
    assert_eq!(model.expected_durations(), array![4.0, 4.0]);
    let table = Duration::Table { probabilities: vec![0.5, 0.5], stay: 0.0 };
    let model = model.with_durations(vec![table, Duration::geometric_table(6.0, 3)]).unwrap();
    assert_abs_diff_eq!(model.expected_durations(), array![1.5, 6.0], epsilon = 1e-12);
    assert_abs_diff_eq!(model.stationary().unwrap(), array![0.2, 0.8], epsilon = 1e-12);
}
