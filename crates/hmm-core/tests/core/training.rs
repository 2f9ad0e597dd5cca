//! Updates and whole runs from given parameters.

use approx::assert_abs_diff_eq;
use hmm_core::{
    Alignment, Automaton, Categorical, Dynamics, Group, Hmm, Regularisation, Sequences, Start,
    StateId, Statistics, Training,
};
use ndarray::{Array1, Array2, Axis, array, s};
use rand::RngExt;
use rand::rngs::StdRng;

use crate::oracle::Enumeration;
use crate::random::{self, SYMBOLS, for_seeds};

pub fn plain() -> Training {
    Training { start: Start::Free, regularisation: Regularisation::none(), ..Training::default() }
}

/// Sequences drawn from a model, with random covariates and some symbols missing, and their states.
pub fn drawn(
    rng: &mut StdRng,
    model: &Hmm<Categorical>,
    lengths: &[usize],
) -> (Sequences<'static>, Vec<StateId>) {
    let (mut sequences, mut states) = (Vec::new(), Vec::new());
    for &length in lengths {
        let inputs = random::frames(rng, model, length);
        let mut drawn = model.sample_given(inputs.view(), rng).unwrap();
        drawn.frames.column_mut(0).iter_mut().skip(5).step_by(17).for_each(|x| *x = f64::NAN);
        sequences.push(drawn.frames);
        states.extend(drawn.states);
    }
    (Sequences::concatenate(sequences.iter().map(|frames| frames.view())).unwrap(), states)
}

#[test]
fn the_objective_never_falls() {
    for_seeds(240, |rng| {
        let model = random::model(rng);
        let lengths = if rng.random() { &[80][..] } else { &[40, 1, 25, 2, 30] };
        let (mut data, states) = drawn(rng, &model, lengths);
        if rng.random_bool(0.3) {
            let labels = states.into_iter().map(|state| rng.random_bool(0.3).then_some(state));
            data = data.with_labels(labels.collect()).unwrap();
        }
        let may_be_stationary = model.rule(&data, Start::Stationary, &Default::default()).is_ok();
        let starts = [Start::Auto, Start::Free, Start::Stationary];
        let training = Training {
            alignment: if rng.random_bool(0.2) { Alignment::Hard } else { Alignment::Soft },
            start: starts[rng.random_range(0..2 + usize::from(may_be_stationary))],
            regularisation: Regularisation {
                prior: [None, Some(0.0), Some(2.0)][rng.random_range(0..3)],
                floor: None,
                frozen: Group::ALL.into_iter().filter(|_| rng.random_bool(0.15)).collect(),
            },
            iterations: 30,
            tolerance: 0.0,
            accelerated: rng.random(),
        };
        let fit = training.fit(&model, &data).unwrap();
        assert_eq!(fit.report.iterations(), 30);
        for [before, after] in fit.report.objectives.array_windows() {
            assert!(*after >= before - 1e-9, "{before} fell to {after} in {training:?}");
        }
        let old = model.quantities().into_iter().zip(fit.model.quantities());
        for (old, new) in old.filter(|(old, _)| training.regularisation.freezes(old.group)) {
            // A stationary start makes each row add up to exactly 1.
            assert_abs_diff_eq!(old.value, new.value, epsilon = 1e-15);
        }
    });
}

fn normalised(counts: Array2<f64>) -> Array2<f64> {
    &counts / &counts.sum_axis(Axis(1)).insert_axis(Axis(1))
}

#[test]
fn an_update_follows_the_enumerated_counts() {
    for_seeds(60, |rng| {
        let model = random::model(rng);
        let (frames, states) = (random::frames(rng, &model, 10), model.states());
        let data = Sequences::new(frames.view(), &[5, 1, 4]).unwrap();
        let (mut starts, mut moves) = (Array1::zeros(states), Array2::zeros((states, states + 1)));
        let mut symbols = Array2::zeros(model.emission().table().dim());
        for frames in (0..3).map(|sequence| data.sequence(sequence)) {
            let all = Enumeration::new(&model, frames);
            let gammas = all.posteriors();
            starts.scaled_add(1.0 / 3.0, &gammas.row(0));
            moves.slice_mut(s![.., ..states]).scaled_add(1.0, &all.moves());
            let ends = f64::from(model.automaton().end().is_some());
            moves.column_mut(states).scaled_add(ends, &gammas.row(frames.nrows() - 1));
            for ((t, state), gamma) in
                gammas.indexed_iter().filter(|((t, _), _)| !frames[[*t, 0]].is_nan())
            {
                symbols[[model.density(StateId::new(state)).index(), frames[[t, 0]] as usize]] +=
                    gamma;
            }
        }
        let next = Training { iterations: 1, ..plain() }.fit(&model, &data).unwrap().model;
        assert_abs_diff_eq!(next.automaton().start(), starts.as_slice().unwrap(), epsilon = 1e-12);
        assert_abs_diff_eq!(next.emission().table(), normalised(symbols), epsilon = 1e-12);
        match model.dynamics() {
            Dynamics::Covariates(_) => return,
            Dynamics::Durations(_) => moves.diag_mut().fill(0.0),
            Dynamics::Markov => {}
        }
        let expected = normalised(moves).slice_move(s![.., ..states]);
        assert_abs_diff_eq!(next.automaton().transitions(), expected, epsilon = 1e-12);
    });
}

#[test]
fn a_tied_start_ends_at_a_maximum() {
    for_seeds(12, |rng| {
        let graph = random::automaton(rng, 3, false, |_, _, _| true);
        let symbols = Categorical::new(0..3, (Array2::eye(3) * 0.85 + 0.05).view()).unwrap();
        let model = Hmm::new(graph, symbols).unwrap();
        let (data, _) = drawn(rng, &model, &[3; 60]);
        let regularisation = Regularisation { frozen: vec![Group::Weights], ..Default::default() };
        for start in [Start::Stationary, Start::Auto] {
            let rule = model.rule(&data, start, &regularisation).unwrap();
            let training = Training {
                start,
                regularisation: regularisation.clone(),
                tolerance: 1e-9,
                ..plain()
            };
            let best = training.fit(&model, &data).unwrap().model;
            let objective =
                |model: &Hmm<_>| model.log_likelihood(&data).unwrap() + model.log_prior(&rule);
            for _ in 0..20 {
                let moved =
                    best.automaton().transitions().mapv(|a| a * rng.random_range(0.999..1.001));
                let start = Array1::from(best.automaton().start().to_vec());
                let graph = Automaton::new(start.view(), normalised(moved).view(), None).unwrap();
                let other = best.with_automaton(graph).unwrap().conformed(&rule).unwrap();
                assert!(objective(&other) < objective(&best) + 1e-8);
            }
        }
    });
}

#[test]
fn batches_merge_to_the_whole_and_survive_saving() {
    for_seeds(30, |rng| {
        let model = random::model(rng);
        let (data, _) = drawn(rng, &model, &[30, 1, 20, 45]);
        let batch = |sequence| {
            let part = Sequences::single(data.sequence(sequence));
            let statistics = model.statistics(&part, Alignment::Soft).unwrap();
            let loaded: Statistics =
                serde_json::from_str(&serde_json::to_string(&statistics).unwrap()).unwrap();
            assert_eq!(loaded, statistics);
            loaded
        };
        let mut merged = batch(0);
        (1..4).for_each(|sequence| merged.merge(&batch(sequence)).unwrap());
        let whole = model.statistics(&data, Alignment::Soft).unwrap();
        assert_abs_diff_eq!(merged.log_likelihood, whole.log_likelihood, epsilon = 1e-10);
        let rule = model.rule(&data, Start::Auto, &Regularisation::default()).unwrap();
        let [a, b] = [merged, whole].map(|sums| model.update(&sums, &rule).unwrap().quantities());
        // Durations are found by a search of this precision.
        a.iter().zip(b).for_each(|(a, b)| {
            approx::assert_relative_eq!(
                a.value,
                b.value,
                epsilon = 1e-10,
                max_relative = if a.group == Group::Durations { 1e-3 } else { 1e-9 }
            )
        });
    });
}

#[test]
fn leaps_reach_the_same_optimum_in_fewer_updates() {
    for_seeds(4, |rng| {
        let symbols = Categorical::new(0..SYMBOLS, array![[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]].view());
        let model = Hmm::new(Automaton::ergodic(2, 0.9).unwrap(), symbols.unwrap()).unwrap();
        let (data, _) = drawn(rng, &model, &[5000]);
        let [slow, quick] = [false, true].map(|accelerated| {
            Training { accelerated, ..Training::default() }.fit(&model, &data).unwrap().report
        });
        assert!(slow.converged && quick.converged);
        assert_abs_diff_eq!(slow.log_likelihood, quick.log_likelihood, epsilon = 0.02);
        assert!(2 * quick.iterations() < slow.iterations(), "{quick:?} {slow:?}");
    });
}

#[test]
fn states_without_data_or_seen_last_stay_valid() {
    let table = array![[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let symbols = Categorical::new(0..3, table.view()).unwrap();
    let model = Hmm::new(Automaton::ergodic(3, 0.5).unwrap(), symbols).unwrap();
    let frames = array![[0.0], [0.0], [0.0], [1.0]];
    for training in [plain(), Training::default(), Training { start: Start::Stationary, ..plain() }]
    {
        let fit = training.fit(&model, &Sequences::single(frames.view())).unwrap();
        let sums = fit.model.automaton().transitions().sum_axis(Axis(1));
        assert_abs_diff_eq!(sums, Array1::ones(3), epsilon = 1e-12);
        assert_eq!(fit.model.emission().table(), table);
    }
}

#[test]
fn the_start_is_not_fitted_to_a_few_first_steps() {
    let symbols = Categorical::new(0..2, array![[0.95, 0.05], [0.05, 0.95]].view()).unwrap();
    let model = Hmm::new(Automaton::ergodic(2, 0.8).unwrap(), symbols).unwrap();
    let frames = Array2::from_shape_fn((120, 1), |(row, _)| (row / 10 % 2) as f64);
    let other = |training: Training, lengths: &[usize]| {
        let fit = training.fit(&model, &Sequences::new(frames.view(), lengths).unwrap());
        fit.unwrap().model.automaton().start()[1]
    };
    assert!(other(plain(), &[120]) < 1e-6);
    assert!((0.4..0.6).contains(&other(Training::default(), &[120])));
    assert!((0.1..0.4).contains(&other(Training::default(), &[40, 40, 40])));
}
