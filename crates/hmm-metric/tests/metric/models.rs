//! Models for the tests: four small ones with known distances, and random ones.

use gmm::{Component, Covariance, Mixtures};
use hmm_core::{Automaton, Categorical, Hmm};
use ndarray::{Array1, Array2, array};
use rand::{RngExt, SeedableRng, rngs::StdRng};

pub fn paper(pi: Array2<f64>) -> Automaton {
    Automaton::from_paper_form(pi.view()).unwrap()
}

pub fn discrete(automaton: Automaton, table: Array2<f64>) -> Hmm<Categorical> {
    Hmm::new(automaton, Categorical::new(0..table.ncols(), table.view()).unwrap()).unwrap()
}

pub fn discrete_a() -> Hmm<Categorical> {
    discrete(
        paper(array![[0.5, 0.3, 0.2], [0.0, 0.4, 0.6], [0.0, 0.0, 0.0]]),
        array![[0.7, 0.3], [0.2, 0.8]],
    )
}

pub fn discrete_b() -> Hmm<Categorical> {
    discrete(paper(array![[0.6, 0.3], [0.0, 0.0]]), array![[0.5, 0.4]])
}

pub fn mixture_c() -> Hmm<Mixtures> {
    let full =
        |weight, mean, matrix| Component { weight, mean, covariance: Covariance::Full(matrix) };
    let first = vec![
        full(0.6, array![0.0, 0.0], array![[1.0, 0.3], [0.3, 0.5]]),
        full(0.4, array![1.0, -1.0], array![[0.8, 0.0], [0.0, 0.8]]),
    ];
    let second = vec![full(0.9, array![2.0, 1.0], array![[0.5, -0.2], [-0.2, 1.0]])];
    let automaton = paper(array![[0.6, 0.4, 0.0], [0.0, 0.7, 0.3], [0.0, 0.0, 0.0]]);
    Hmm::new(automaton, Mixtures::new(vec![first, second]).unwrap()).unwrap()
}

pub fn mixture_d() -> Hmm<Mixtures> {
    let automaton = paper(array![[0.5, 0.4, 0.1], [0.0, 0.8, 0.2], [0.0, 0.0, 0.0]]);
    gaussian(automaton, &array![[0.5, 0.0], [1.5, 1.5]], &array![[1.0, 1.0], [0.6, 0.9]])
}

pub fn gaussian(
    automaton: Automaton,
    means: &Array2<f64>,
    variances: &Array2<f64>,
) -> Hmm<Mixtures> {
    Hmm::new(automaton, Mixtures::diagonal(means.view(), variances.view()).unwrap()).unwrap()
}

/// One state that emits from one Gaussian on the line, and never ends.
pub fn noise(mean: f64, variance: f64) -> Hmm<Mixtures> {
    gaussian(Automaton::ergodic(1, 1.0).unwrap(), &array![[mean]], &array![[variance]])
}

pub fn for_seeds(count: u64, test: impl Fn(&mut StdRng)) {
    (0..count).for_each(|seed| test(&mut StdRng::seed_from_u64(seed)));
}

pub fn uniform(shape: (usize, usize), low: f64, high: f64, rng: &mut StdRng) -> Array2<f64> {
    Array2::from_shape_simple_fn(shape, || rng.random_range(low..high))
}

/// Scales each row to add up to 1 or, half of the time if it `may_hang`, to less.
fn stochastic(mut rows: Array2<f64>, may_hang: bool, rng: &mut StdRng) -> Array2<f64> {
    for mut row in rows.outer_iter_mut() {
        let total = if may_hang && rng.random() { rng.random_range(0.7..1.0) } else { 1.0 };
        row *= total / row.sum().max(1e-9);
    }
    rows
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Upper triangular, from the first state.
    Paper,
    /// Any arcs, any start and an empty word; some states may be useless.
    Cyclic,
    /// Every arc, and no end.
    Open,
}

pub fn automaton(kind: Kind, states: usize, rng: &mut StdRng) -> Automaton {
    // The last column is the end and the last row the start, so the corner is the empty word.
    let mut chances = uniform((states + 1, states + 1), 0.1, 1.0, rng);
    let density = rng.random_range(0.25..1.0);
    for ((from, to), chance) in chances.indexed_iter_mut() {
        let kept = match kind {
            Kind::Paper if from == states => to == 0,
            Kind::Paper => to >= from,
            Kind::Cyclic => {
                [(states, 0), (0, states)].contains(&(from, to)) || rng.random_bool(density)
            }
            Kind::Open => to < states,
        };
        *chance *= f64::from(kept);
    }
    let mut chances = stochastic(chances, kind != Kind::Open, rng);
    if kind == Kind::Paper {
        chances[[states, 0]] = 1.0;
    }
    let (start, end) = (chances.slice(ndarray::s![-1, ..-1]), chances.slice(ndarray::s![..-1, -1]));
    let automaton = Automaton::new(
        start,
        chances.slice(ndarray::s![..-1, ..-1]),
        (kind != Kind::Open).then_some(end),
    );
    automaton.unwrap().with_empty(chances[[states, states]]).unwrap()
}

pub fn random_discrete(kind: Kind, most_states: usize, rng: &mut StdRng) -> Hmm<Categorical> {
    let states = rng.random_range(1..=most_states);
    let table = stochastic(uniform((states, 2), 0.05, 1.0, rng), kind != Kind::Open, rng);
    discrete(automaton(kind, states, rng), table)
}

/// Two components a state in two dimensions, whose densities may exceed 1.
pub fn random_mixture(kind: Kind, most_states: usize, rng: &mut StdRng) -> Hmm<Mixtures> {
    let states = rng.random_range(1..=most_states);
    let weights = stochastic(uniform((states, 2), 0.1, 1.0, rng), kind != Kind::Open, rng);
    let full: bool = rng.random();
    let mut component = |weight| {
        let factor = uniform((2, 2), -0.5, 0.5, rng);
        let matrix = factor.t().dot(&factor) + Array2::<f64>::eye(2) * 0.02;
        let covariance = if full {
            Covariance::Full(matrix)
        } else {
            Covariance::Diagonal(matrix.diag().to_owned())
        };
        Component {
            weight,
            mean: Array1::from_shape_simple_fn(2, || rng.random_range(-0.5..0.5)),
            covariance,
        }
    };
    let densities =
        weights.outer_iter().map(|row| row.iter().copied().map(&mut component).collect()).collect();
    Hmm::new(automaton(kind, states, rng), Mixtures::new(densities).unwrap()).unwrap()
}
