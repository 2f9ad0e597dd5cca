//! Section 3 of the paper: Gaussian mixtures, against integration on a grid.

use gmm::Mixtures;
use hmm_core::{DensityId, Hmm};
use hmm_metric::{Comparison, Error, Settings, distance, product, smoothed, trace_formula};
use ndarray::{Array2, array};

use crate::models::*;
use crate::oracle::*;

fn density(model: &Hmm<Mixtures>, state: usize) -> impl Fn(&[f64]) -> f64 + use<> {
    let components = model.emission().components(DensityId::new(state));
    move |x| plane_density(&components, x)
}

#[test]
fn reference_values() {
    let (c, d) = (mixture_c(), mixture_d());
    let inner = |a, b| distance(a, b).unwrap().log_inner.exp();
    assert_close(inner(&c, &c), 1.248_088_705_860_472_8e-4, 1e-12);
    assert_close(inner(&d, &d), 8.985_584_899_456_105e-4, 1e-12);
    assert_close(inner(&c, &d), 8.287_100_752_628_446e-5, 1e-12);
    let found = distance(&c, &d).unwrap();
    assert_close(found.l2, 0.029_285_241_086_238_11, 1e-12);
    assert_close(found.cosine, 1.396_502_393_925_587_6, 1e-12);
    assert_close(found.shape, 0.593_993_439_329_927_7, 1e-12);
    let word = array![[0.0, 0.0], [1.0, 0.0], [2.0, 1.0]];
    assert_close(c.word_function(word.view()).unwrap().ln(), -7.811_760_697_360_524_5, 1e-12);
    assert_close(trace_formula(&c).unwrap(), 27.0 / 37.0, 1e-12);
}

#[test]
fn lemma_3_1_the_reduced_matrix_takes_the_sum_of_the_weights() {
    let c = mixture_c();
    let masses = Array2::from_shape_fn((2, 1), |(state, _)| over_plane(density(&c, state)));
    assert!(
        c.reduced_matrix().unwrap().abs_diff_eq(&(c.automaton().transitions() * masses), 1e-11)
    );
}

#[test]
fn lemmas_3_2_and_3_3_a_product_of_mixtures_is_a_mixture() {
    for_seeds(10, |rng| {
        let (a, b) = (random_mixture(Kind::Paper, 3, rng), random_mixture(Kind::Paper, 3, rng));
        let both = product(&a, &b, 3.0).unwrap();
        for (pair, x) in uniform((both.states(), 2), -0.5, 0.5, rng).outer_iter().enumerate() {
            let x = x.to_vec();
            let pointwise = density(&a, pair / b.states())(&x) * density(&b, pair % b.states())(&x);
            assert_close(density(&both, pair)(&x) * 3f64.exp(), pointwise, 1e-11);
        }
    });
}

#[test]
fn theorem_3_1_the_inner_product_has_a_closed_form() {
    let (c, d) = (mixture_c(), mixture_d());
    let both = product(&c, &d, 0.0).unwrap();
    let masses = (0..4).map(|pair| {
        let (first, second) = (density(&c, pair / 2), density(&d, pair % 2));
        over_plane(|x| first(x) * second(x))
    });
    let integrated = ur(&geometric_series(&scaled(both.automaton(), masses)));
    assert_close(trace_formula(&both).unwrap(), integrated, 1e-11);
    assert_close(distance(&c, &d).unwrap().log_inner.exp(), integrated, 1e-11);
}

#[test]
fn kappa_is_a_change_of_units() {
    let in_units = |unit: f64| {
        let (means, variances) = (array![[0.0, 1.0], [2.0, 0.0]], array![[1.0, 2.0], [0.5, 1.0]]);
        [0.0, 0.4].map(|shift| {
            gaussian(
                mixture_d().automaton().clone(),
                &((&means + shift) * unit),
                &(&variances * unit * unit),
            )
        })
    };
    let (plain, small) = (in_units(1.0), in_units(1e-3));
    let with = |log_kappa| {
        Comparison::new(&small, &Settings { log_kappa, words: None }).unwrap().distance(0, 1)
    };
    let expected = distance(&plain[0], &plain[1]).unwrap();
    assert_close(with(Some(1e6f64.ln())).unwrap().l2, expected.l2, 1e-12);
    assert_close(with(None).unwrap().shape, expected.shape, 1e-12);
    assert_close(
        with(None).unwrap().kappa,
        1e6 / (4.0 * std::f64::consts::PI * 0.5f64.sqrt()),
        1e-12,
    );
    assert_eq!(with(Some(0.0)).unwrap_err().cause(), &Error::Divergent);
}

#[test]
fn smoothing_adds_the_pooled_variance_to_every_overlap() {
    let models = smoothed(&[noise(0.0, 1.0), noise(4.0, 3.0)], 2.0).unwrap();
    // The pooled variance is 2, so the variances become 3 and 5; a word has 20 steps.
    let each_step = 16.0 / (2.0 * 8.0) + (8.0 / 60f64.sqrt()).ln() / 2.0;
    assert_close(distance(&models[0], &models[1]).unwrap().shape, 20.0 * each_step, 1e-12);
}
