//! Standard errors, against formulas and against differences of the likelihood itself.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use hmm_core::{
    Automaton, Categorical, Covariates, DensityId, Duration, Dynamics, Entry, Estimate, Group, Hmm,
    Regularisation, Sequences, Start, StateId, Training, Withheld,
};
use hmm_kernels::linalg::invert;
use ndarray::{Array2, array};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::training::{drawn, plain};

fn fitted(model: &Hmm<Categorical>, data: &Sequences, training: &Training) -> Vec<Estimate> {
    let fit = training.fit(model, data).unwrap();
    let rule = model.rule(data, training.start, &training.regularisation).unwrap();
    fit.model.estimates(data, &rule, 0.95).unwrap()
}

/// A parameter's name, owner and entry, with its true value.
type Named = (&'static str, Option<usize>, Entry, f64);

/// Compares the errors of the parameters that `build` takes with those from second differences.
fn assert_curvature(
    named: &[Named],
    start: Start,
    lengths: &[usize],
    build: impl Fn(&[f64]) -> Hmm<Categorical>,
) {
    const STEP: f64 = 2e-4;
    let truth = build(&named.iter().map(|named| named.3).collect::<Vec<_>>());
    let (data, states) = drawn(&mut StdRng::seed_from_u64(1), &truth, lengths);
    let labels = states.into_iter().enumerate().map(|(row, state)| (row % 9 == 3).then_some(state));
    let data = data.with_labels(labels.collect()).unwrap();
    let estimates = fitted(&truth, &data, &Training { start, tolerance: 1e-9, ..plain() });
    let find = |&(name, owner, entry, _): &Named| {
        let key = |own: &&Estimate| {
            (&*own.quantity.name, own.quantity.owner, own.quantity.entry) == (name, owner, entry)
        };
        estimates.iter().find(key).unwrap()
    };
    let at = |moves: [(usize, f64); 2]| {
        let mut values: Vec<_> = named.iter().map(|named| find(named).quantity.value).collect();
        moves.into_iter().for_each(|(index, by)| values[index] += by * STEP);
        build(&values).log_likelihood(&data).unwrap()
    };
    let information = Array2::from_shape_fn((named.len(), named.len()), |(i, j)| {
        let corner = |a: f64, b: f64| -a * b * at([(i, a), (j, b)]) / (4.0 * STEP * STEP);
        corner(1.0, 1.0) + corner(1.0, -1.0) + corner(-1.0, 1.0) + corner(-1.0, -1.0)
    });
    for (named, variance) in named.iter().zip(invert(information.view()).unwrap().diag()) {
        let interval = find(named).uncertainty.unwrap_or_else(|why| panic!("{named:?} is {why}"));
        assert_relative_eq!(interval.error, variance.sqrt(), max_relative = 1e-3);
    }
}

fn to(state: u32) -> Entry {
    Entry::State(StateId(state))
}

const SHARED: [Named; 3] = [
    ("probability", Some(0), Entry::Index(0), 0.85),
    ("probability", Some(1), Entry::Index(0), 0.2),
    ("start", None, Entry::State(StateId(0)), 0.4),
];

fn symbols(values: &[f64]) -> Categorical {
    let table = array![[values[0], 1.0 - values[0]], [values[1], 1.0 - values[1]]];
    Categorical::new(0..2, table.view()).unwrap()
}

fn chain(first: f64, [a, b]: [f64; 2]) -> Automaton {
    let transitions = array![[1.0 - a, a], [b, 1.0 - b]];
    Automaton::new(array![first, 1.0 - first].view(), transitions.view(), None).unwrap()
}

const MOVES: [Named; 2] = [
    ("transition", Some(0), Entry::State(StateId(1)), 0.1),
    ("transition", Some(1), Entry::State(StateId(0)), 0.2),
];

#[test]
fn with_a_stationary_start() {
    assert_curvature(&[&SHARED[..2], &MOVES].concat(), Start::Stationary, &[6; 300], |x| {
        Hmm::new(chain(x[3] / (x[2] + x[3]), [x[2], x[3]]), symbols(x)).unwrap()
    });
}

#[test]
fn with_ends_and_ties() {
    let more = [("transition", Some(1), to(2), 0.2), ("transition", Some(2), Entry::End, 0.15)];
    assert_curvature(&[&SHARED[..], &MOVES[..1], &more].concat(), Start::Free, &[500; 200], |x| {
        let moves =
            array![[1.0 - x[3], x[3], 0.0], [0.0, 1.0 - x[4], x[4]], [0.0, 0.0, 1.0 - x[5]]];
        let (start, end) = (array![x[2], 1.0 - x[2], 0.0], array![0.0, 0.0, x[5]]);
        let graph = Automaton::new(start.view(), moves.view(), Some(end.view())).unwrap();
        Hmm::tied(graph, symbols(x), [0, 1, 0].map(DensityId).to_vec()).unwrap()
    });
}

#[test]
fn with_durations() {
    let more = [
        ("mean duration", Some(0), Entry::Only, 7.0),
        ("duration shape", Some(0), Entry::Only, 2.0),
        ("duration", Some(1), Entry::Index(0), 0.3),
        ("duration tail", Some(1), Entry::Only, 0.8),
    ];
    assert_curvature(&[&SHARED[..], &more].concat(), Start::Free, &[100; 60], |x| {
        let durations = vec![
            Duration::NegativeBinomial { mean: x[3], shape: x[4], steps: 12 },
            Duration::Table { probabilities: vec![x[5], 1.0 - x[5]], stay: x[6] },
        ];
        Hmm::new(chain(x[2], [0.5, 0.5]), symbols(x)).unwrap().with_durations(durations).unwrap()
    });
}

#[test]
fn with_covariates() {
    let effect =
        |from: usize, size| ("effect", Some(from), Entry::Effect(StateId::new(1 - from), 1), size);
    let named = [&SHARED[..], &MOVES, &[effect(0, 0.8), effect(1, -0.5)]].concat();
    assert_curvature(&named, Start::Free, &[50; 60], |x| {
        let effects = vec![vec![0.0], vec![x[5]], vec![x[6]], vec![0.0]];
        let dynamics = Dynamics::Covariates(Covariates { centre: vec![1.0], effects });
        Hmm::from_parts(chain(x[2], [x[3], x[4]]), symbols(x), None, dynamics).unwrap()
    });
}

#[test]
fn a_proportion_has_the_binomial_error_and_the_logit_interval() {
    let frames = Array2::from_shape_fn((50, 1), |(row, _)| f64::from(row >= 2));
    let symbols = Categorical::uniform(0..3, 1).unwrap();
    let model = Hmm::new(Automaton::ergodic(1, 1.0).unwrap(), symbols).unwrap();
    let estimates = fitted(&model, &Sequences::single(frames.view()), &plain());
    let reasons: Vec<_> = estimates.iter().map(|own| own.uncertainty.err()).collect();
    let fixed = Some(Withheld::Fixed);
    assert_eq!(reasons, [fixed, fixed, None, None, Some(Withheld::Boundary)]);
    let interval = estimates[2].uncertainty.unwrap();
    assert_relative_eq!(interval.error, (0.04f64 * 0.96 / 50.0).sqrt(), max_relative = 1e-5);
    let odds = 2.0 / 48.0 * (-1.959964 * (1.0f64 / 2.0 + 1.0 / 48.0).sqrt()).exp();
    assert_abs_diff_eq!(interval.lower, odds / (1.0 + odds), epsilon = 1e-7);
}

#[test]
fn boundaries_and_ridges_get_a_reason_in_place_of_an_error() {
    let truth = Hmm::new(chain(0.5, [0.1, 0.2]), symbols(&[0.9, 0.1])).unwrap();
    let (data, _) = drawn(&mut StdRng::seed_from_u64(0), &truth, &[2000]);
    let reasons = |model: &Hmm<Categorical>, training: &Training, group: Group| -> Vec<_> {
        let estimates = fitted(model, &data, training).into_iter();
        estimates
            .filter(|own| own.quantity.group == group)
            .map(|own| own.uncertainty.err())
            .collect()
    };
    assert_eq!(reasons(&truth, &plain(), Group::Start), [Some(Withheld::Boundary); 2]);
    assert_eq!(reasons(&truth, &plain(), Group::Transitions), [None; 4]);
    assert_eq!(reasons(&truth, &Training::default(), Group::Start), [None; 2]);
    let regularisation = Regularisation { frozen: vec![Group::Weights], ..Default::default() };
    let frozen = Training { regularisation, ..Training::default() };
    assert_eq!(reasons(&truth, &frozen, Group::Weights), [Some(Withheld::Fixed); 4]);

    let one_density = Categorical::uniform(0..2, 1).unwrap();
    let alike = Hmm::tied(chain(0.5, [0.1, 0.2]), one_density, vec![DensityId(0); 2]).unwrap();
    let training = Training::default();
    assert_eq!(reasons(&alike, &training, Group::Transitions), [Some(Withheld::Unidentified); 4]);
    assert_eq!(reasons(&alike, &training, Group::Weights), [None; 2]);
}
