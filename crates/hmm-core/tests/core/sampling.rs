//! Draws against the probabilities that they should follow.

use hmm_core::{Hmm, Outcome};
use ndarray::Array2;

use crate::oracle::{Enumeration, tuples};
use crate::random::{self, SYMBOLS, automaton, categorical, for_seeds};

const DRAWS: usize = 4000;

fn assert_frequency(count: usize, chance: f64) {
    let deviation = (chance * (1.0 - chance) * DRAWS as f64).sqrt();
    assert!(
        (count as f64 - chance * DRAWS as f64).abs() <= 5.0 * deviation + 1.0,
        "{count}, {chance}"
    );
}

#[test]
fn words_come_as_often_as_their_probability() {
    for_seeds(20, |rng| {
        let model = random::model(rng);
        let mut frames = random::frames(rng, &model, 3);
        let drawn: Vec<_> =
            (0..DRAWS).map(|_| model.sample_given(frames.view(), rng).unwrap()).collect();
        for word in tuples(SYMBOLS, 3) {
            frames.column_mut(0).iter_mut().zip(word).for_each(|(x, symbol)| *x = symbol as f64);
            let same = |found: &Array2<f64>| found.column(0) == frames.column(0);
            let count = drawn.iter().filter(|d| d.outcome == Outcome::Finished && same(&d.frames));
            let chance = Enumeration::new(&model, frames.view()).log_likelihood().exp();
            assert_frequency(count.count(), chance);
        }
    });
}

#[test]
fn a_model_hangs_as_often_as_it_does_not_finish() {
    for_seeds(5, |rng| {
        let graph = automaton(rng, 3, true, |_, from, to| to >= from);
        let model = Hmm::new(graph, categorical(rng, 3, 0.8)).unwrap();
        let hung = (0..DRAWS).filter(|_| model.sample(10_000, rng).outcome == Outcome::Hung);
        assert_frequency(hung.count(), 1.0 - model.finishing_probability().unwrap());
    });
}
