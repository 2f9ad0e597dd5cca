//! Seeded random models and data.

use hmm_core::{
    Automaton, Categorical, Covariates, DensityId, Duration, Dynamics, Hmm, StateId, Transition,
};
use ndarray::Array2;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

pub const SYMBOLS: usize = 3;

/// Runs a check with each of `cases` seeds, and names the one that fails.
pub fn for_seeds(cases: u64, check: impl Fn(&mut StdRng)) {
    for seed in 0..cases {
        let case = std::panic::AssertUnwindSafe(|| check(&mut StdRng::seed_from_u64(seed)));
        assert!(std::panic::catch_unwind(case).is_ok(), "seed {seed} failed");
    }
}

/// Positive numbers that add up to `total`.
pub fn chances(rng: &mut StdRng, count: usize, total: f64) -> Vec<f64> {
    let weights: Vec<f64> = (0..count).map(|_| rng.random_range(0.05..1.0)).collect();
    let sum: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / sum * total).collect()
}

/// An automaton with the arcs that `allowed` picks.
pub fn automaton(
    rng: &mut StdRng,
    states: usize,
    ends: bool,
    allowed: impl Fn(&mut StdRng, usize, usize) -> bool,
) -> Automaton {
    let (mut arcs, mut end) = (Vec::new(), Vec::new());
    for from in 0..states {
        let targets: Vec<_> = (0..states).filter(|&to| allowed(rng, from, to)).collect();
        let row = chances(rng, targets.len() + usize::from(ends), 1.0);
        end.extend(row.get(targets.len()));
        arcs.extend(targets.into_iter().zip(row).map(|(to, probability)| Transition {
            from: StateId::new(from),
            to: StateId::new(to),
            probability,
        }));
    }
    Automaton::from_arcs(chances(rng, states, 1.0), arcs, ends.then_some(end)).unwrap()
}

pub fn categorical(rng: &mut StdRng, densities: usize, mass: f64) -> Categorical {
    let values = (0..densities).flat_map(|_| chances(rng, SYMBOLS, mass)).collect();
    let table = Array2::from_shape_vec((densities, SYMBOLS), values).unwrap();
    Categorical::new(0..SYMBOLS, table.view()).unwrap()
}

/// A small model of any kind: open-ended or not, tied or not, with durations or covariates.
pub fn model(rng: &mut StdRng) -> Hmm<Categorical> {
    let (states, kind) = (rng.random_range(2..=4), rng.random_range(0..4));
    let ends = kind != 1 && rng.random_bool(0.5);
    let graph = automaton(rng, states, ends, |rng, from, to| {
        to == (from + 1) % states || (rng.random_bool(0.7) && (kind != 0 || from != to))
    });
    let dynamics = match kind {
        0 => Dynamics::Durations((0..states).map(|_| duration(rng)).collect()),
        1 => Dynamics::Covariates(Covariates {
            centre: vec![0.5],
            effects: graph.arcs().iter().map(|_| vec![rng.random_range(-1.0..1.0)]).collect(),
        }),
        _ => Dynamics::Markov,
    };
    let densities = rng.random_range(states - 1..=states);
    let ties = (0..states).map(|state| DensityId::new(state % densities)).collect();
    let emission = categorical(rng, densities, 1.0);
    Hmm::from_parts(graph, emission, (densities < states).then_some(ties), dynamics).unwrap()
}

fn duration(rng: &mut StdRng) -> Duration {
    if rng.random_bool(0.5) {
        return Duration::Table { probabilities: chances(rng, 3, 1.0), stay: 0.4 };
    }
    let (mean, shape) = (rng.random_range(1.5..4.0), rng.random_range(0.5..5.0));
    Duration::NegativeBinomial { mean, shape, steps: 8 }
}

/// Symbols, and any covariates that the model reads, with some of each missing.
pub fn frames(rng: &mut StdRng, model: &Hmm<Categorical>, length: usize) -> Array2<f64> {
    Array2::from_shape_simple_fn((length, model.trellis().columns()), || {
        if rng.random_bool(0.1) { f64::NAN } else { rng.random_range(0..SYMBOLS) as f64 }
    })
}
