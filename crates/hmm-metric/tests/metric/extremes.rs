//! Large models, many dimensions, and numbers outside the range of `f64`.

use hmm_core::Automaton;
use hmm_metric::{Distance, distance};
use ndarray::array;
use rand::{SeedableRng, rngs::StdRng};

use crate::models::*;
use crate::oracle::assert_close;
use crate::properties::disguised;

fn assert_apart(found: Distance) {
    let positive =
        [found.l2, found.cosine, found.shape].iter().all(|value| value.is_finite() && *value > 0.0);
    assert!(positive && found.log_l2.is_finite() && found.log_inner.is_finite(), "{found:?}");
}

/// A disguise is at distance 0, while a thousandth of a deviation and another model are not.
fn check(automaton: &Automaton, columns: usize, deviation: f64) {
    let rng = &mut StdRng::seed_from_u64(1);
    let shape = (automaton.states(), columns);
    let means = uniform(shape, -2.0, 2.0, rng) * deviation;
    let variances = uniform(shape, 0.9, 1.1, rng) * deviation * deviation;
    let with_means = |means| gaussian(automaton.clone(), means, &variances);
    let model = with_means(&means);
    let same = distance(&model, &disguised(&model, rng)).unwrap();
    assert_eq!((same.l2, same.cosine, same.shape), (0.0, 0.0, 0.0));

    let mut moved = means.clone();
    moved[[shape.0 / 2, 0]] += 1e-3 * variances[[shape.0 / 2, 0]].sqrt();
    assert_apart(distance(&model, &with_means(&moved)).unwrap());
    assert_apart(distance(&model, &with_means(&-&means)).unwrap());
}

#[test]
fn a_thousand_states_in_a_row() {
    check(&Automaton::left_right(1000, 0, 0.6).unwrap(), 2, 1.0);
}

#[test]
fn many_states_with_cycles() {
    let rng = &mut StdRng::seed_from_u64(2);
    check(&automaton(Kind::Cyclic, 100, rng), 2, 1.0);
    check(&automaton(Kind::Open, 100, rng), 2, 1.0);
}

#[test]
fn two_hundred_dimensions_in_any_units() {
    for deviation in [1e-6, 1.0, 1e6] {
        check(&Automaton::left_right(8, 0, 0.8).unwrap(), 200, deviation);
        check(&Automaton::ergodic(4, 0.8).unwrap(), 200, deviation);
    }
}

#[test]
fn far_models_keep_their_digits() {
    assert_close(
        distance(&noise(0.0, 1.0), &noise(1e6, 1.0)).unwrap().shape,
        20.0 * 1e12 / 4.0,
        1e-13,
    );
    let once =
        |mean| gaussian(paper(array![[0.0, 1.0], [0.0, 0.0]]), &array![[mean]], &array![[1.0]]);
    assert_close(distance(&once(0.0), &once(1e4)).unwrap().cosine, 1e8 / 4.0, 1e-13);
}
