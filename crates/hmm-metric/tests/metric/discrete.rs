//! Section 1 of Mazurenko's paper: discrete automata.

use hmm_core::{Categorical, Hmm};
use hmm_metric::{distance, product, trace_formula};
use ndarray::{Array2, array};

use crate::models::*;
use crate::oracle::*;

/// Words longer than this have a negligible part in the inner products below.
const LONGEST: usize = 18;

fn reduced(model: &Hmm<Categorical>) -> Array2<f64> {
    scaled(model.automaton(), model.emission().table().outer_iter().map(|row| row.sum()))
}

fn summed_over_words(a: &Hmm<Categorical>, b: &Hmm<Categorical>) -> f64 {
    chances_by_length(a, LONGEST)
        .iter()
        .zip(chances_by_length(b, LONGEST))
        .map(|(a, b)| a.dot(&b))
        .sum()
}

#[test]
fn reference_values() {
    let (a, b) = (discrete_a(), discrete_b());
    let inner = |a, b| distance(a, b).unwrap().log_inner.exp();
    assert_close(inner(&a, &a), 415_889.0 / 7_334_019.0, 1e-13);
    assert_close(inner(&b, &b), 369.0 / 8524.0, 1e-13);
    assert_close(inner(&a, &b), 79_383.0 / 1_931_032.0, 1e-13);
    let found = distance(&a, &b).unwrap();
    assert_close(found.l2, 0.133_334_754_854_162_6, 1e-12);
    assert_close(found.cosine, 0.186_673_169_107_017_67, 1e-12);
    assert_close(found.shape, 0.160_264_225_357_089_12, 1e-12);
    assert_eq!(found.kappa, 1.0);
    assert_close(a.word_function(frames(&[0, 1]).view()).unwrap(), 0.1218, 1e-13);
    assert_close(b.word_function(frames(&[0, 1]).view()).unwrap(), 0.036, 1e-13);
    assert_close(trace_formula(&a).unwrap(), 1.0, 1e-13);
    assert_close(trace_formula(&b).unwrap(), 27.0 / 46.0, 1e-13);
}

#[test]
fn lemma_1_1_the_word_function_is_a_product_of_matrices() {
    for_seeds(10, |rng| {
        let model = random_discrete(Kind::Paper, 3, rng);
        let table = model.emission().table();
        for word in (1..5).flat_map(words) {
            let steps =
                word.iter().map(|&symbol| scaled(model.automaton(), table.column(symbol).to_vec()));
            let by_paths = over_paths(model.automaton(), word.len(), &|step, state| {
                table[[state, word[step]]]
            });
            assert_close(ur(&steps.reduce(|all, step| all.dot(&step)).unwrap()), by_paths, 1e-13);
            assert_close(model.word_function(frames(&word).view()).unwrap(), by_paths, 1e-12);
        }
    });
}

#[test]
fn lemma_1_2_words_of_one_length_add_up_to_a_power_of_the_reduced_matrix() {
    for_seeds(10, |rng| {
        let model = random_discrete(Kind::Paper, 4, rng);
        let mut power = reduced(&model);
        for (length, chances) in (1..).zip(chances_by_length(&model, 8)) {
            assert_close(ur(&power), chances.sum(), 1e-13);
            assert_close(model.length_probability(length).unwrap(), chances.sum(), 1e-13);
            power = power.dot(&reduced(&model));
        }
    });
}

#[test]
fn lemmas_1_3_and_2_3_the_chance_of_finishing_is_the_sum_of_those_powers() {
    for_seeds(20, |rng| {
        let model = random_discrete(Kind::Paper, 5, rng);
        let (series, unit) = (geometric_series(&reduced(&model)), Array2::eye(model.states() + 1));
        // The series is (E − π̂)⁻¹ itself, without the "E +" that the paper prints.
        assert!(series.dot(&(&unit - &reduced(&model))).abs_diff_eq(&unit, 1e-13));
        assert!(ur(&series) <= 1.0 + 1e-13);
        assert_close(model.finishing_probability().unwrap(), ur(&series), 1e-12);
        assert_close(trace_formula(&model).unwrap(), ur(&series), 1e-12);
    });
}

#[test]
fn lemma_1_4_and_theorem_1_1_the_product_finishes_with_the_inner_product() {
    for_seeds(6, |rng| {
        let (a, b) = (random_discrete(Kind::Paper, 3, rng), random_discrete(Kind::Paper, 3, rng));
        let both = product(&a, &b, 0.0).unwrap();
        assert!(both.automaton().paper_form().is_ok());
        let chance = |model: &Hmm<_>| model.word_function(frames(&[1, 0, 0]).view()).unwrap();
        assert_close(chance(&both), chance(&a) * chance(&b), 1e-12);
        let by_words = summed_over_words(&a, &b);
        assert_close(both.finishing_probability().unwrap(), by_words, 1e-7);
        assert_close(trace_formula(&both).unwrap(), by_words, 1e-7);
        assert_close(distance(&a, &b).unwrap().log_inner.exp(), by_words, 1e-7);
    });
}

#[test]
fn corollary_1_1_rho_is_the_euclidean_distance_between_word_functions() {
    let (a, b) = (discrete_a(), discrete_b());
    let gaps = chances_by_length(&a, LONGEST).into_iter().zip(chances_by_length(&b, LONGEST));
    let squares: f64 = gaps.map(|(a, b)| (a - b).pow2().sum()).sum();
    assert_close(distance(&a, &b).unwrap().l2, squares.sqrt(), 1e-11);
}

#[test]
fn the_trace_needs_c() {
    let plain_rho_squared = |a: &Hmm<Categorical>, b: &Hmm<Categorical>| {
        let trace = |a, b| geometric_series(&reduced(&product(a, b, 0.0).unwrap())).diag().sum();
        trace(a, a) + trace(b, b) - 2.0 * trace(a, b)
    };
    let b = discrete_b();
    let other_exit = discrete(paper(array![[0.6, 0.1], [0.0, 0.0]]), array![[0.5, 0.4]]);
    assert_eq!(plain_rho_squared(&b, &other_exit), 0.0);
    assert!(distance(&b, &other_exit).unwrap().l2 > 0.1);

    let padded = paper(array![[0.6, 0.0, 0.3], [0.0, 0.5, 0.5], [0.0, 0.0, 0.0]]);
    let padded = discrete(padded, array![[0.5, 0.4], [0.5, 0.5]]);
    assert_close(plain_rho_squared(&b, &padded), 8.0 / 7.0, 1e-12);
    assert_eq!(distance(&b, &padded).unwrap().l2, 0.0);
}

#[test]
fn symbols_are_matched_by_name() {
    let a = discrete_a();
    let renamed =
        Categorical::new(["1", "unused", "0"], array![[0.3, 0.0, 0.7], [0.8, 0.0, 0.2]].view());
    let found = distance(&a, &a.with_emission(renamed.unwrap()).unwrap()).unwrap();
    assert_eq!((found.l2, found.cosine, found.shape), (0.0, 0.0, 0.0));

    let foreign = Categorical::new(["x", "y"], a.emission().table());
    let found = distance(&a, &a.with_emission(foreign.unwrap()).unwrap()).unwrap();
    assert_eq!((found.log_inner, found.shape), (f64::NEG_INFINITY, f64::INFINITY));
    assert_close(found.l2, (2.0 * 415_889.0 / 7_334_019f64).sqrt(), 1e-13);
}
