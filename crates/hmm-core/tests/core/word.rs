//! The word function and its sums over words.

use approx::assert_relative_eq;
use hmm_core::{Automaton, Categorical, Hmm};
use ndarray::{Array2, array};

use crate::oracle::tuples;
use crate::random::{SYMBOLS, automaton, categorical, for_seeds};

fn from_paper(pi: Array2<f64>, table: Array2<f64>) -> Hmm<Categorical> {
    let emission = Categorical::new(["a", "b"], table.view()).unwrap();
    Hmm::new(Automaton::from_paper_form(pi.view()).unwrap(), emission).unwrap()
}

#[test]
fn values_worked_out_in_fractions() {
    let first = from_paper(
        array![[0.5, 0.3, 0.2], [0.0, 0.4, 0.6], [0.0, 0.0, 0.0]],
        array![[0.7, 0.3], [0.2, 0.8]],
    );
    let second = from_paper(array![[0.6, 0.3], [0.0, 0.0]], array![[0.5, 0.4]]);
    let word = first.emission().encode(["a", "b"]).unwrap();
    for (model, chance, finishing) in [(&first, 0.1218, 1.0), (&second, 0.036, 27.0 / 46.0)] {
        assert_relative_eq!(
            model.word_function(word.view()).unwrap(),
            chance,
            max_relative = 1e-13
        );
        assert_relative_eq!(
            model.finishing_probability().unwrap(),
            finishing,
            max_relative = 1e-13
        );
    }
    assert_relative_eq!(second.reduced_matrix().unwrap(), array![[0.54]]);
}

#[test]
fn the_chance_of_a_length_is_the_sum_over_its_words() {
    for_seeds(30, |rng| {
        let graph = automaton(rng, 3, true, |_, _, _| true);
        let start = graph.start().iter().map(|p| 0.8 * p).collect();
        let graph = graph.with_start(start).unwrap().with_empty(0.1).unwrap();
        let model = Hmm::new(graph, categorical(rng, 3, 0.9)).unwrap();
        for length in 0..4 {
            let chance = |word: Vec<usize>| {
                let frames = Array2::from_shape_fn((length, 1), |(t, _)| word[t] as f64);
                model.word_function(frames.view()).unwrap()
            };
            let sum: f64 = tuples(SYMBOLS, length).map(chance).sum();
            assert_relative_eq!(
                model.length_probability(length).unwrap(),
                sum,
                max_relative = 1e-12
            );
        }
        let sum: f64 = (0..250).map(|length| model.length_probability(length).unwrap()).sum();
        assert_relative_eq!(model.finishing_probability().unwrap(), sum, max_relative = 1e-10);
    });
}
