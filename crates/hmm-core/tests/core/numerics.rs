//! Inputs on which a plain scaled recursion goes wrong.

use std::assert_matches;
use std::f64::consts::TAU;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use hmm_core::{Automaton, Categorical, Error, GivenScores, Hmm, Sequences, StateId, Training};
use ndarray::{Array2, Axis, array};

/// The log densities of N(0, 1) and N(10, 1).
fn two_normals(values: &[f64]) -> Array2<f64> {
    Array2::from_shape_fn((values.len(), 2), |(t, state)| {
        -0.5 * (TAU.ln() + (values[t] - 10.0 * state as f64).powi(2))
    })
}

fn on_scores(transitions: Array2<f64>) -> Hmm<GivenScores> {
    let graph = Automaton::new(array![0.5, 0.5].view(), transitions.view(), None).unwrap();
    Hmm::new(graph, GivenScores { densities: 2 }).unwrap()
}

#[test]
fn a_state_that_fades_can_come_back() {
    let scores = two_normals(&[vec![0.0; 30], vec![10.0; 40]].concat());
    let data = Sequences::single(scores.view());
    // The second graph has an arc back, so it begins in scaled arithmetic.
    for back in [0.0, 1e-300] {
        let model = on_scores(array![[1.0, 0.0], [back, 1.0]]);
        let found = model.posteriors(&data).unwrap();
        assert_relative_eq!(found.log_likelihoods[0], -1565.018844504889, max_relative = 1e-13);
        assert_eq!(model.log_likelihood(&data).unwrap(), found.log_likelihoods[0]);
        assert_abs_diff_eq!(found.probabilities[[0, 1]], 1.0, epsilon = 1e-12);
    }
}

#[test]
fn a_far_outlier_leaves_finite_results() {
    let scores = two_normals(&[0.0, 0.5, 1e6, 10.0, 4.0]);
    let (model, data) =
        (on_scores(array![[0.9, 0.1], [0.1, 0.9]]), Sequences::single(scores.view()));
    let found = model.posteriors(&data).unwrap();
    assert_relative_eq!(found.log_likelihoods[0], scores[[2, 1]], max_relative = 1e-9);
    assert_abs_diff_eq!(
        found.probabilities.sum_axis(Axis(1)),
        array![1.0, 1.0, 1.0, 1.0, 1.0],
        epsilon = 1e-14
    );
    assert_eq!(model.viterbi(&data).unwrap().states, [0, 0, 1, 1, 0].map(StateId));
}

#[test]
fn ten_million_steps_do_not_underflow() {
    const STEPS: usize = 10_000_000;
    let model =
        Hmm::new(Automaton::ergodic(2, 0.9).unwrap(), Categorical::uniform(0..4, 2).unwrap());
    let (model, frames) = (model.unwrap(), Array2::zeros((STEPS, 1)));
    let score = model.log_likelihood(&Sequences::single(frames.view())).unwrap();
    assert_relative_eq!(score, STEPS as f64 * 0.25f64.ln(), max_relative = 1e-11);
}

fn a_then_b() -> Hmm<Categorical> {
    let emission = Categorical::new(["a", "b"], array![[1.0, 0.0], [0.0, 1.0]].view()).unwrap();
    Hmm::new(Automaton::left_right(2, 0, 0.5).unwrap(), emission).unwrap()
}

#[test]
fn an_impossible_sequence_is_named_with_its_first_impossible_step() {
    let model = a_then_b();
    for (word, step) in [("abab", Some(2)), ("b", Some(0)), ("aa", None), ("", None)] {
        let frames = model.emission().encode(word.chars().map(String::from)).unwrap();
        let (data, error) =
            (Sequences::single(frames.view()), Error::Impossible { sequence: 0, step });
        assert_eq!(model.log_likelihood(&data), Ok(f64::NEG_INFINITY));
        assert_eq!(model.viterbi(&data), Err(error.clone()));
        assert_eq!(model.posteriors(&data), Err(error));
    }
}

#[test]
fn training_leaves_out_an_impossible_sequence() {
    let frames = array![[0.0], [0.0], [1.0], [1.0], [0.0], [0.0], [1.0]];
    let data = Sequences::new(frames.view(), &[3, 2, 2]).unwrap();
    let fit = Training::default().fit(&a_then_b(), &data).unwrap();
    assert_eq!(fit.report.left_out, [1]);
    assert_abs_diff_eq!(fit.model.automaton().transitions()[[0, 0]], 1.0 / 3.0, epsilon = 1e-3);
}

#[test]
fn of_tied_paths_the_lowest_states_win() {
    for states in [2, 5, 20] {
        let graph = Automaton::new(
            ndarray::Array1::from_elem(states, 1.0 / states as f64).view(),
            Array2::from_elem((states, states), 1.0 / states as f64).view(),
            None,
        );
        let model = Hmm::new(graph.unwrap(), GivenScores { densities: states }).unwrap();
        let scores = Array2::zeros((3000, states));
        let path = model.viterbi(&Sequences::single(scores.view())).unwrap().states;
        assert!(path.iter().all(|&state| state == StateId(0)));
    }
}

#[test]
fn bad_frames_are_refused_with_their_place() {
    let (model, mut scores) = (on_scores(array![[0.9, 0.1], [0.1, 0.9]]), Array2::zeros((9000, 2)));
    scores[[8000, 1]] = f64::INFINITY;
    let error = model.log_likelihood(&Sequences::new(scores.view(), &[10, 8990]).unwrap());
    assert_matches!(error, Err(Error::Value { row: 8000, column: 1, .. }));
    let error = model.viterbi(&Sequences::single(Array2::zeros((4, 3)).view()));
    assert_eq!(error, Err(Error::Columns { expected: 2, found: 3 }));
}
