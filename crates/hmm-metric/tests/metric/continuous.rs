//! Section 2 of the paper: general densities. These are exponential, so every integral is known.

use hmm_core::{DensityId, Hmm};
use hmm_metric::{
    Densities, Density, Range, Settings, distance, integrated_distance, product, trace_formula,
};
use ndarray::linalg::kron;
use ndarray::{Array2, array};

use crate::models::*;
use crate::oracle::*;

/// The mass and the rate of each state's density.
const FIRST: [(f64, f64); 2] = [(0.9, 0.5), (1.0, 0.9)];
const SECOND: [(f64, f64); 2] = [(1.0, 0.2), (0.7, 1.0)];

fn exponential(states: [(f64, f64); 2], pi: Array2<f64>) -> Hmm<Densities> {
    let densities = states.map(|(mass, rate)| {
        let range = Range::line(0.0, 1.0 / rate).within(0.0, f64::INFINITY);
        Density::new(move |x| (mass * rate).ln() - rate * x[0], [range]).unwrap()
    });
    Hmm::new(paper(pi), Densities::new(densities).unwrap()).unwrap()
}

fn first() -> Hmm<Densities> {
    exponential(FIRST, array![[0.5, 0.3, 0.1], [0.0, 0.4, 0.6], [0.0, 0.0, 0.0]])
}

fn second() -> Hmm<Densities> {
    exponential(SECOND, array![[0.2, 0.8, 0.0], [0.0, 0.7, 0.3], [0.0, 0.0, 0.0]])
}

fn density((mass, rate): (f64, f64), x: f64) -> f64 {
    mass * rate * (-rate * x).exp()
}

/// ur((E − π̂)⁻¹) of the product as the paper builds it, with every pair of its M × M states.
fn exact_inner(
    a: (&Hmm<Densities>, [(f64, f64); 2]),
    b: (&Hmm<Densities>, [(f64, f64); 2]),
) -> f64 {
    let overlap = |pair: usize| match (a.1.get(pair / 3), b.1.get(pair % 3)) {
        (Some((m, r)), Some((n, s))) => m * n * r * s / (r + s),
        _ => 0.0,
    };
    let pi = kron(&a.0.automaton().paper_form().unwrap(), &b.0.automaton().paper_form().unwrap());
    ur(&geometric_series(&(pi * Array2::from_shape_fn((9, 1), |(pair, _)| overlap(pair)))))
}

#[test]
fn lemma_2_1_the_word_function_sums_over_paths() {
    let (model, word) = (first(), array![[0.3], [2.0], [1.1]]);
    let by_paths =
        over_paths(model.automaton(), 3, &|step, state| density(FIRST[state], word[[step, 0]]));
    let steps =
        word.iter().map(|&x| scaled(model.automaton(), FIRST.map(|state| density(state, x))));
    assert_close(ur(&steps.reduce(|all, step| all.dot(&step)).unwrap()), by_paths, 1e-13);
    assert_close(model.word_function(word.view()).unwrap(), by_paths, 1e-13);
    assert_eq!(model.word_function(array![[-1.0]].view()).unwrap(), 0.0);
}

#[test]
fn lemmas_2_2_and_2_4_integrals_over_words_come_from_the_reduced_matrix() {
    let model = first();
    let reduced = scaled(model.automaton(), FIRST.map(|(mass, _)| mass));
    assert!(
        model.reduced_matrix().unwrap().abs_diff_eq(&reduced.slice(ndarray::s![..2, ..2]), 1e-12)
    );
    for length in 1..6 {
        let integral = over_paths(model.automaton(), length, &|_, state| FIRST[state].0);
        assert_close(model.length_probability(length).unwrap(), integral, 1e-11);
    }
    assert_close(model.finishing_probability().unwrap(), ur(&geometric_series(&reduced)), 1e-11);
}

#[test]
fn lemma_2_5_and_theorem_2_1_the_product_finishes_with_the_inner_product() {
    let (a, b) = (first(), second());
    let [aa, ab, bb] =
        [((&a, FIRST), (&a, FIRST)), ((&a, FIRST), (&b, SECOND)), ((&b, SECOND), (&b, SECOND))]
            .map(|(a, b)| exact_inner(a, b));
    let both = product(&a, &b, 0.0).unwrap();
    let density = |model: &Hmm<_>| model.word_function(array![[0.3], [2.0], [1.1]].view()).unwrap();
    assert_close(density(&both), density(&a) * density(&b), 1e-12);
    assert_close(trace_formula(&both).unwrap(), ab, 1e-11);

    let found = integrated_distance(&a, &b, &Settings::default()).unwrap();
    assert_eq!(found.distance, distance(&a, &b).unwrap());
    assert!((found.distance.log_inner - ab.ln()).abs() <= found.log_inner_error);
    assert!((found.distance.l2 - (aa + bb - 2.0 * ab).sqrt()).abs() <= found.l2_error);
    assert!((found.distance.cosine + (ab / (aa * bb).sqrt()).ln()).abs() <= found.cosine_error);
    assert!(found.l2_error.max(found.cosine_error).max(found.shape_error) < 1e-9);
}

#[test]
fn integration_finds_the_closed_form_of_mixtures() {
    let as_functions = |model: Hmm<gmm::Mixtures>| {
        let densities = [0, 1].map(|state| {
            let components = model.emission().components(DensityId(state));
            Density::new(
                move |x| plane_density(&components, x).ln(),
                vec![Range::line(1.0, 1.5); 2],
            )
            .unwrap()
        });
        model.with_emission(Densities::new(densities).unwrap()).unwrap()
    };
    let (c, d) = (as_functions(mixture_c()), as_functions(mixture_d()));
    let found = integrated_distance(&c, &d, &Settings::default()).unwrap();
    assert!((found.distance.l2 - 0.029_285_241_086_238_11).abs() <= found.l2_error);
    assert!((found.distance.shape - 0.593_993_439_329_927_7).abs() <= found.shape_error);
    assert!(found.shape_error < 1e-6);

    let gappy = array![[0.0, f64::NAN], [f64::NAN, f64::NAN], [2.0, 1.0]];
    assert_close(
        c.word_function(gappy.view()).unwrap(),
        mixture_c().word_function(gappy.view()).unwrap(),
        1e-8,
    );
}

#[test]
fn functions_that_are_no_densities_are_refused() {
    let unit = || [Range::between(0.0, 1.0)];
    let message = |result: hmm_core::Result<Density>| result.err().unwrap().to_string();
    assert!(message(Density::new(|_| 1.0, unit())).contains("more than 1"));
    assert!(message(Density::new(|_| f64::NEG_INFINITY, unit())).contains("no mass"));
    // 0.4·x^−0.6 has the mass 1, but its square has no integral.
    let pole = Density::new(|x| 0.4f64.ln() - 0.6 * x[0].ln(), unit()).unwrap();
    let model = discrete_b().with_emission(Densities::new([pole]).unwrap()).unwrap();
    assert!(distance(&model, &model).unwrap_err().to_string().contains("infinite"));
}
