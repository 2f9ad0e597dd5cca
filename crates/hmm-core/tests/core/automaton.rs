//! Building, checking and saving automata and models.

use approx::assert_abs_diff_eq;
use hmm_core::{Automaton, Categorical, Hmm};
use ndarray::array;

use crate::random::{self, automaton, for_seeds};

#[test]
fn the_papers_form_goes_in_and_out() {
    let pi = array![[0.5, 0.3, 0.1], [0.0, 0.4, 0.6], [0.0, 0.0, 0.0]];
    assert_eq!(Automaton::from_paper_form(pi.view()).unwrap().paper_form().unwrap(), pi);
    assert!(Automaton::from_paper_form(pi.t()).is_err());
    assert!(Automaton::ergodic(2, 0.5).unwrap().paper_form().is_err());
}

#[test]
fn an_invalid_automaton_is_refused_with_the_cause() {
    for (text, cause) in [
        (r#"{"start": [1], "transitions": [[1.2]]}"#, "not a probability"),
        (r#"{"start": [1], "transitions": [[0.7]], "end": [0.7]}"#, "state 0 add up to 1.4"),
        (r#"{"start": [1, 0], "transitions": [[1, 0]]}"#, "`transitions` has 1 rows"),
        (r#"{"start": [1], "arcs": [[0, 3, 1]]}"#, "the last state is 0"),
        (r#"{"start": [0.5], "transitions": [[1]], "empty": 0.5}"#, "`empty` needs `end`"),
        (r#"{"start": [1], "transitions": [[0.5]], "ends": [0.5]}"#, "unknown field `ends`"),
        (r#"{"start": [], "transitions": []}"#, "0 states"),
    ] {
        let message = serde_json::from_str::<Automaton>(text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn rows_may_be_rounded_to_six_digits() {
    let row = array![[0.666667, 0.333334], [0.0, 1.0]];
    assert_eq!(Automaton::new(array![1.0, 0.0].view(), row.view(), None).unwrap().states(), 2);
}

#[test]
fn models_are_saved_exactly() {
    for_seeds(50, |rng| {
        let model = random::model(rng);
        let text = serde_json::to_string(&model).unwrap();
        assert_eq!(serde_json::from_str::<Hmm<Categorical>>(&text).unwrap(), model);
        let sparse = automaton(rng, 40, true, |_, from, to| to == from || to == from + 1);
        let text = serde_json::to_string(&sparse).unwrap();
        assert_eq!(serde_json::from_str::<Automaton>(&text).unwrap(), sparse);
    });
}

#[test]
fn the_stationary_distribution_is_unmoved_by_a_step() {
    for_seeds(20, |rng| {
        // Nothing leads back to state 0.
        let graph = automaton(rng, 6, false, |_, _, to| to > 0);
        let shares = graph.stationary().unwrap();
        assert_abs_diff_eq!(shares.dot(&graph.transitions()), shares, epsilon = 1e-15);
        assert_abs_diff_eq!(shares.sum(), 1.0, epsilon = 1e-15);
    });
    assert!(Automaton::ergodic(2, 1.0).unwrap().stationary().is_err());
}
