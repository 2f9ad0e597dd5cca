//! Slow computations that share nothing with the crate.

use hmm_core::{Automaton, Categorical, Hmm, Overlap, StateId};
use ndarray::linalg::kron;
use ndarray::{Array1, Array2, Axis};

#[track_caller]
pub fn assert_close(found: f64, expected: f64, relative: f64) {
    approx::assert_relative_eq!(found, expected, max_relative = relative, epsilon = 0.0);
}

/// The top right entry.
pub fn ur(matrix: &Array2<f64>) -> f64 {
    matrix[[0, matrix.ncols() - 1]]
}

/// π′: the paper's matrix with each row scaled by its state's value. The final state has none.
pub fn scaled(automaton: &Automaton, values: impl IntoIterator<Item = f64>) -> Array2<f64> {
    let values: Array1<_> = values.into_iter().chain([0.0]).collect();
    automaton.paper_form().unwrap() * values.insert_axis(Axis(1))
}

/// E + X + X² + …, up to the power 2²⁰ − 1.
pub fn geometric_series(matrix: &Array2<f64>) -> Array2<f64> {
    let (mut sum, mut power) = (Array2::eye(matrix.nrows()), matrix.clone());
    for _ in 0..20 {
        sum = &sum + &sum.dot(&power);
        power = power.dot(&power);
    }
    sum
}

/// Every word of two symbols with this length.
pub fn words(length: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..1usize << length).map(move |bits| (0..length).map(|at| (bits >> at) & 1).collect())
}

pub fn frames(word: &[usize]) -> Array2<f64> {
    Array2::from_shape_fn((word.len(), 1), |(at, _)| word[at] as f64)
}

/// The chance of a word, summed over every path. `emits(step, state)` is a density.
pub fn over_paths(
    automaton: &Automaton,
    length: usize,
    emits: &dyn Fn(usize, usize) -> f64,
) -> f64 {
    let (states, transitions) = (automaton.states(), automaton.transitions());
    let chance = |number: usize| {
        let path: Vec<_> =
            (0..length).map(|step| number / states.pow(step as u32) % states).collect();
        let moves: f64 = path.windows(2).map(|pair| transitions[[pair[0], pair[1]]]).product();
        let emissions: f64 =
            path.iter().enumerate().map(|(step, &state)| emits(step, state)).product();
        automaton.start()[path[0]]
            * moves
            * emissions
            * automaton.end().map_or(1.0, |end| end[path[length - 1]])
    };
    (0..states.pow(length as u32)).map(chance).sum()
}

/// The chances of all words of each length from 1 on.
pub fn chances_by_length(model: &Hmm<Categorical>, longest: usize) -> Vec<Array1<f64>> {
    let (automaton, table) = (model.automaton(), model.emission().table());
    let end =
        automaton.end().map_or_else(|| Array1::ones(model.states()), |end| end.to_vec().into());
    let mut prefixes = Array1::from(automaton.start().to_vec()).insert_axis(Axis(0));
    let extend = |_| {
        let [first, second] = [0, 1].map(|symbol| &prefixes * &table.column(symbol));
        let emitted = ndarray::concatenate![Axis(0), first, second];
        prefixes = emitted.dot(&automaton.transitions());
        emitted.dot(&end)
    };
    (0..longest).map(extend).collect()
}

/// The product automaton as dense arrays: start ∘ W, π ⊗ π with columns scaled by W, and end.
pub fn kronecker<E: Overlap>(
    a: &Hmm<E>,
    b: &Hmm<E>,
    log_kappa: f64,
) -> (Array1<f64>, Array2<f64>, Array1<f64>) {
    let logs = a.emission().log_overlaps(b.emission()).unwrap();
    let pairs = |value: &dyn Fn(usize, usize) -> f64| {
        Array1::from_shape_fn(a.states() * b.states(), |pair| {
            value(pair / b.states(), pair % b.states())
        })
    };
    let density = |model: &Hmm<E>, state| model.density(StateId::new(state)).index();
    let w = pairs(&|i, j| (logs[[density(a, i), density(b, j)]] - log_kappa).exp());
    let (a, b) = (a.automaton(), b.automaton());
    let end = |automaton: &Automaton, state: usize| automaton.end().map_or(1.0, |end| end[state]);
    let start = pairs(&|i, j| a.start()[i] * b.start()[j]) * &w;
    (start, kron(&a.transitions(), &b.transitions()) * &w, pairs(&|i, j| end(a, i) * end(b, j)))
}

/// ∫ over the plane of a smooth function that vanishes outside [−9, 9]², by the trapezoid rule.
pub fn over_plane(f: impl Fn(&[f64]) -> f64) -> f64 {
    const STEP: f64 = 0.25;
    let line = || (-36..=36).map(|k| f64::from(k) * STEP);
    line().flat_map(|x| line().map(move |y| [x, y])).map(|point| f(&point)).sum::<f64>()
        * STEP
        * STEP
}

/// The density of a mixture in the plane.
pub fn plane_density(components: &[gmm::Component], x: &[f64]) -> f64 {
    let term = |component: &gmm::Component| {
        let s = component.covariance.matrix();
        let (u, v) = (x[0] - component.mean[0], x[1] - component.mean[1]);
        let determinant = s[[0, 0]] * s[[1, 1]] - s[[0, 1]] * s[[0, 1]];
        let form = (s[[1, 1]] * u * u - 2.0 * s[[0, 1]] * u * v + s[[0, 0]] * v * v) / determinant;
        component.weight * (-form / 2.0).exp() / (std::f64::consts::TAU * determinant.sqrt())
    };
    components.iter().map(term).sum()
}
