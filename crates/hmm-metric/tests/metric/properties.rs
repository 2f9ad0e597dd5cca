//! What holds for random automata of every kind.

use hmm_core::{Automaton, Duration, Hmm, Overlap, StateId};
use hmm_metric::{Comparison, Error, Measure, Settings, Words, distance, product, trace_formula};
use ndarray::{Array1, Array2, array};
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::models::*;
use crate::oracle::*;

fn over<'a, E: Overlap>(words: Words, a: &'a Hmm<E>, b: &'a Hmm<E>) -> Comparison<'a> {
    Comparison::new([a, b], &Settings::over(words)).unwrap()
}

#[test]
fn the_inner_product_is_that_of_the_explicit_product() {
    for_seeds(60, |rng| {
        let (a, b) = (random_mixture(Kind::Cyclic, 13, rng), random_mixture(Kind::Cyclic, 13, rng));
        let found = distance(&a, &b).unwrap();
        let both = product(&a, &b, found.log_kappa).unwrap();
        assert_close(found.log_inner.exp(), trace_formula(&both).unwrap(), 1e-11);
        assert_close(found.log_inner.exp(), both.finishing_probability().unwrap(), 1e-11);
    });
}

#[test]
fn words_of_one_length_are_summed() {
    for_seeds(30, |rng| {
        for kinds in
            [[Kind::Open, Kind::Open], [Kind::Open, Kind::Cyclic], [Kind::Paper, Kind::Cyclic]]
        {
            let [a, b] = kinds.map(|kind| random_discrete(kind, 20, rng));
            let (first, second) = (chances_by_length(&a, 9), chances_by_length(&b, 9));
            for length in [1, 2, 9] {
                let (first, second) = (&first[length - 1], &second[length - 1]);
                let found = over(Words::Length(length), &a, &b).distance(0, 1).unwrap();
                assert_close(found.log_inner.exp(), first.dot(second), 1e-12);
                assert!((found.l2.powi(2) - (first - second).pow2().sum()).abs() < 1e-14);
            }
        }
    });
}

#[test]
fn long_words_and_their_limit_follow_the_powers_of_the_product() {
    for_seeds(20, |rng| {
        let (a, b) = (random_mixture(Kind::Open, 5, rng), random_mixture(Kind::Open, 5, rng));
        let limit = over(Words::PerStep, &a, &b);
        let (mut weights, step, _) = kronecker(&a, &b, limit.log_kappa());
        let (mut log_total, mut log_growth) = (0.0, 0.0);
        for _ in 0..3000 {
            log_growth = weights.sum().ln();
            log_total += log_growth;
            weights = (&weights / weights.sum()).dot(&step);
        }
        assert_close(over(Words::Length(3000), &a, &b).log_inner(0, 1).unwrap(), log_total, 1e-11);
        assert!((limit.log_inner(0, 1).unwrap() - log_growth).abs() < 1e-11);
        let long = over(Words::Length(1_000_000), &a, &b).measure(0, 1, Measure::Shape).unwrap();
        assert!((limit.measure(0, 1, Measure::Shape).unwrap() - long / 1e6).abs() < 1e-5);
        assert!(limit.measure(0, 1, Measure::L2).is_err());
    });
}

#[test]
fn the_limit_counts_only_pairs_that_are_reached() {
    let swing =
        Automaton::new(array![1.0, 0.0].view(), array![[0.0, 1.0], [1.0, 0.0]].view(), None)
            .unwrap();
    let a = discrete(swing.clone(), array![[0.9, 0.1], [0.1, 0.9]]);
    let b = discrete(swing, array![[0.1, 0.9], [0.9, 0.1]]);
    assert_close(
        over(Words::PerStep, &a, &b).measure(0, 1, Measure::Cosine).unwrap(),
        (0.82f64 / 0.18).ln(),
        1e-11,
    );
}

#[test]
fn l2_is_a_metric() {
    for_seeds(100, |rng| {
        let models =
            [Kind::Paper, Kind::Cyclic, Kind::Cyclic].map(|kind| random_mixture(kind, 4, rng));
        let set = Comparison::new(&models, &Settings::default()).unwrap();
        let l2 = |a, b| set.measure(a, b, Measure::L2).unwrap();
        assert_eq!(l2(1, 1), 0.0);
        assert_close(l2(0, 1), l2(1, 0), 1e-10);
        for [a, b, c] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]] {
            assert!(l2(a, b) > 0.0 && l2(a, c) <= l2(a, b) + l2(b, c) + 1e-14);
        }
    });
}

/// The same process with its first state split in two, a state that nothing reaches, and all of
/// them shuffled.
pub fn disguised<E: Overlap + Clone>(model: &Hmm<E>, rng: &mut StdRng) -> Hmm<E> {
    let (old, transitions) = (model.automaton(), model.automaton().transitions());
    let mut parts: Vec<_> =
        (1..old.states()).map(|state| (state, 1.0)).chain([(0, 0.3), (0, 0.7), (0, 0.0)]).collect();
    parts.shuffle(rng);
    let start: Array1<_> = parts.iter().map(|&(state, share)| old.start()[state] * share).collect();
    let end = old.end().map(|end| Array1::from_iter(parts.iter().map(|&(state, _)| end[state])));
    let moves = Array2::from_shape_fn((parts.len(), parts.len()), |(from, to)| {
        transitions[[parts[from].0, parts[to].0]] * parts[to].1
    });
    let automaton =
        Automaton::new(start.view(), moves.view(), end.as_ref().map(|end| end.view())).unwrap();
    let ties = parts.iter().map(|&(state, _)| model.density(StateId::new(state))).collect();
    Hmm::tied(automaton.with_empty(old.empty()).unwrap(), model.emission().clone(), ties).unwrap()
}

#[test]
fn equivalent_automata_are_at_distance_zero() {
    for_seeds(100, |rng| {
        for kind in [Kind::Paper, Kind::Cyclic, Kind::Open] {
            let model = random_mixture(kind, 14, rng);
            let found = distance(&model, &disguised(&model, rng)).unwrap();
            assert_eq!((found.l2, found.cosine, found.shape), (0.0, 0.0, 0.0));
        }
    });
}

#[test]
fn only_shape_tells_a_mixture_from_parallel_states() {
    let parallel = Automaton::new(
        array![0.5, 0.5].view(),
        Array2::from_elem((2, 2), 0.3).view(),
        Some(array![0.4, 0.4].view()),
    );
    let parallel = discrete(parallel.unwrap(), array![[0.9, 0.1], [0.4, 0.6]]);
    let mixed = discrete(Automaton::left_right(1, 0, 0.6).unwrap(), array![[0.65, 0.35]]);
    let found = distance(&parallel, &mixed).unwrap();
    assert_eq!((found.l2, found.cosine), (0.0, 0.0));
    assert!(found.shape > 1e-3);
}

#[test]
fn the_empty_word_counts_in_l2_alone() {
    let b = discrete_b();
    let tee = |empty: f64| {
        let automaton = b.automaton().clone().with_start(vec![0.2]).unwrap();
        b.with_automaton(automaton.with_empty(empty).unwrap()).unwrap()
    };
    let found = distance(&tee(0.8), &tee(0.5)).unwrap();
    assert_close(found.l2, 0.3, 1e-14);
    assert_close(found.log_inner.exp(), 0.4 + 0.04 * 369.0 / 8524.0, 1e-14);
    assert_eq!((found.cosine, found.shape), (0.0, 0.0));
}

#[test]
fn a_length_is_needed_when_only_one_model_ends() {
    let b = discrete_b();
    let open = b.with_automaton(b.automaton().open_ended().unwrap()).unwrap();
    assert!(distance(&b, &open).unwrap_err().to_string().contains("give the length"));
    assert_eq!(distance(&open, &open).unwrap().words, Words::Length(20));
}

#[test]
fn durations_are_compared_through_their_chains() {
    let a = discrete_a();
    let timed = a
        .clone()
        .with_durations(vec![Duration::Table { probabilities: vec![0.2, 0.5, 0.3], stay: 0.1 }; 2])
        .unwrap();
    let expected = trace_formula(&product(&timed, &a, 0.0).unwrap()).unwrap();
    let set = Comparison::new([&timed, &a], &Settings::default()).unwrap();
    assert_close(set.log_inner(0, 1).unwrap().exp(), expected, 1e-12);
    assert_eq!(set.explain(0, 1, Measure::L2).unwrap().len(), 4);
}

#[test]
fn a_divergent_series_never_gives_a_number() {
    for_seeds(30, |rng| {
        let model = random_mixture(Kind::Cyclic, 14, rng);
        let limit = Comparison::new(
            [&model],
            &Settings { words: Some(Words::PerStep), log_kappa: Some(0.0) },
        );
        let Ok(critical @ -50.0..) = limit.unwrap().log_inner(0, 0) else { return };
        let with = |log_kappa| {
            Comparison::new([&model], &Settings { words: None, log_kappa: Some(log_kappa) })
                .unwrap()
                .log_inner(0, 0)
        };
        for gap in [3.0, 1e-2, 1e-6] {
            assert_eq!(with(critical - gap).unwrap_err().cause(), &Error::Divergent);
        }
        for gap in [1e-1, 1e-4] {
            let (start, step, end) = kronecker(&model, &model, critical + gap);
            // Useless pairs may diverge; the cap keeps them from turning 0 into NaN.
            let (mut sum, mut power) = (start, step);
            for _ in 0..20 {
                sum = (&sum + &sum.dot(&power)).clamp(0.0, 1e100);
                power = power.dot(&power).clamp(0.0, 1e100);
            }
            assert_close(
                with(critical + gap).unwrap().exp(),
                sum.dot(&end) + model.automaton().empty().powi(2),
                1e-8,
            );
        }
    });
}

#[test]
fn an_explanation_is_the_gradient_of_the_inner_product() {
    for_seeds(10, |rng| {
        for (kind, words) in
            [(Kind::Paper, Words::All), (Kind::Cyclic, Words::All), (Kind::Open, Words::Length(5))]
        {
            let [a, b] = [(); 2].map(|()| random_discrete(kind, 4, rng));
            let (start, step, end) = kronecker(&a, &b, 0.0);
            let log_inner = |pair: usize, change: f64| {
                let factors =
                    Array1::from_shape_fn(start.len(), |at| (f64::from(at == pair) * change).exp());
                let (start, step) = (&start * &factors, &step * &factors);
                let last = match words {
                    Words::All => start.dot(&geometric_series(&step)),
                    _ => (1..5).fold(start, |weights, _| weights.dot(&step)),
                };
                last.dot(&end).ln()
            };
            let pairs = over(words, &a, &b).explain(0, 1, Measure::L2).unwrap();
            assert_close(pairs.iter().map(|pair| pair.share).sum(), 1.0, 1e-12);
            for pair in pairs {
                let at = pair.first.index() * b.states() + pair.second.index();
                assert!(
                    (pair.steps - (log_inner(at, 1e-5) - log_inner(at, -1e-5)) / 2e-5).abs() < 1e-8
                );
            }
        }
    });
}
