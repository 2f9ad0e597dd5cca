use approx::assert_abs_diff_eq;
use hmm_core::{Automaton, DensityId};
use hybrid::{Durations, Graph, Outputs, Rival, Succession};
use ndarray::{Array1, Array2, Axis, array, s};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::paths;

fn ids<const N: usize>(numbers: [u32; N]) -> Vec<DensityId> {
    numbers.map(DensityId).to_vec()
}

fn succession() -> Succession {
    Succession::count([&ids([0, 0, 0, 1, 1, 2, 2, 2, 0, 2, 1, 1])[..]], 3)
}

fn random(dim: (usize, usize), seed: u64) -> Array2<f64> {
    let mut rng = StdRng::seed_from_u64(seed);
    Array2::from_shape_simple_fn(dim, || rng.random_range(-2.0..2.0))
}

fn normalised(weights: Array1<f64>) -> Array1<f64> {
    &weights / weights.sum()
}

/// With signed weights, as mutual information has, on every frame's scores.
#[test]
fn each_form_of_outputs_has_the_gradient_of_finite_differences() {
    const STEP: f32 = 1e-2;
    let factored = Outputs::Factored(vec![ids([2, 0]), ids([1])]);
    for outputs in [Outputs::Tied(3), factored, Outputs::PreviousState(succession())] {
        let [values, weights] = [(outputs.width(), 0), (3, 1)]
            .map(|(width, seed)| random((4, width), seed).mapv(|x| x as f32));
        let loss = |values: Array2<f32>| -(outputs.scores(values) * &weights).sum();
        let shares = |frame: usize| (0..).map(DensityId).zip(weights.row(frame).to_vec());
        let mut total = 0.0;
        for frame in 0..4 {
            let before = (0..4).filter(|&other| (other + 1).min(3) == frame).flat_map(shares);
            let mut slopes = values.row(frame).to_vec();
            total +=
                outputs.loss(&mut slopes, &Vec::from_iter(shares(frame)), &Vec::from_iter(before));
            for (column, slope) in slopes.into_iter().enumerate() {
                let moved = |by| {
                    let mut values = values.clone();
                    values[[frame, column]] += by;
                    loss(values)
                };
                assert_abs_diff_eq!(
                    slope,
                    (moved(STEP) - moved(-STEP)) / (2.0 * STEP),
                    epsilon = 2e-3
                );
            }
        }
        assert_abs_diff_eq!(total, loss(values), epsilon = 1e-4);
    }
}

#[test]
fn factored_outputs_are_a_class_times_a_density_within_it() {
    let outputs = Outputs::Factored(vec![ids([2, 0]), ids([1])]);
    let found = outputs.scores(array![[3.0f32, 1.0, 1.0, 4.0, 7.0]].ln()).exp();
    assert_abs_diff_eq!(found, array![[0.6, 0.25, 0.15]], epsilon = 1e-6);
}

/// The chain of [`succession`], and its stationary distribution.
fn chain() -> (Automaton, Array1<f64>) {
    let chance = |(i, j)| f64::from(succession().chance(DensityId::new(i), DensityId::new(j)));
    let transitions = Array2::from_shape_fn((3, 3), chance);
    let priors =
        (0..200).fold(array![1.0, 0.0, 0.0], |priors, _| normalised(priors.dot(&transitions)));
    (Automaton::new(priors.view(), transitions.view(), None).unwrap(), priors)
}

/// The posteriors and the best path of a previous-state network's outputs, by the usual trellis.
fn decoded(outputs: &Array2<f64>) -> (Array2<f64>, Vec<usize>) {
    let ((automaton, priors), densities) = (chain(), ids([0, 1, 2]));
    let scores = Outputs::PreviousState(succession()).scores(outputs.mapv(|x| x as f32));
    let (scores, graph) = (
        scores.mapv(f64::from) - priors.ln(),
        Graph { automaton: &automaton, densities: &densities },
    );
    let best = graph.align(scores.view()).unwrap().unwrap().iter().map(|own| own.index()).collect();
    (graph.occupancy(scores.view()).unwrap().unwrap().posteriors, best)
}

/// The same from a weight for every path, on top of its transitions.
fn enumerated(frames: usize, weight: impl Fn(&[usize]) -> f64) -> (Array2<f64>, Vec<usize>) {
    let (mut posteriors, mut best) = (Array2::zeros((frames, 3)), (0.0, Vec::new()));
    for (path, chance) in paths::all(&chain().0, frames) {
        let weight = chance * weight(&path);
        path.iter().enumerate().for_each(|(t, &state)| posteriors[[t, state]] += weight);
        best = if weight > best.0 { (weight, path) } else { best };
    }
    (&posteriors / &posteriors.sum_axis(Axis(1)).insert_axis(Axis(1)), best.1)
}

#[test]
fn the_previous_state_is_decoded_as_if_every_arc_were_scored() {
    let ((automaton, priors), frames) = (chain(), 6);
    let transitions = automaton.transitions();
    for outputs in (0..10).map(|seed| random((frames, 6), seed)) {
        let entering = |t: usize| outputs.slice(s![t, ..3]).exp();
        let next = |t, i: usize| normalised(entering(t) * transitions.row(i));
        let previous = |t: usize| normalised(outputs.slice(s![t, 3..]).exp());
        let arc = |t, i: usize, j: usize| {
            next(t, i)[j] * previous(t)[i] / (priors[i] * transitions[[i, j]])
        };
        let (expected, best) = enumerated(frames, |path| {
            let (arcs, last) =
                ((1..frames).map(|t| arc(t, path[t - 1], path[t])), path[frames - 1]);
            let end = previous(frames - 1)[last]
                / priors[last]
                / entering(frames - 1).dot(&transitions.row(last));
            entering(0)[path[0]] * arcs.product::<f64>() * end
        });
        let found = decoded(&outputs);
        assert_abs_diff_eq!(found.0, expected, epsilon = 1e-5);
        assert_eq!(found.1, best);
    }
}

#[test]
fn with_exact_posteriors_the_previous_state_gives_the_generative_model() {
    let ((automaton, priors), likelihoods) = (chain(), random((6, 3), 7).exp());
    let previous = likelihoods.dot(&automaton.transitions().t()) * priors;
    let found =
        decoded(&ndarray::concatenate![Axis(1), likelihoods, previous].as_standard_layout().ln());
    let expected =
        enumerated(6, |path| path.iter().enumerate().map(|(t, &j)| likelihoods[[t, j]]).product());
    assert_abs_diff_eq!(found.0, expected.0, epsilon = 1e-5);
    assert_eq!(found.1, expected.1);
}

/// Two words, of the densities 0 1 and 2 3. The first is said twice as often.
#[test]
fn mutual_information_is_the_log_posterior_and_has_the_gradient_of_finite_differences() {
    const STEP: f64 = 1e-6;
    let said = [ids([0, 0, 1, 1, 1]), ids([0, 1, 1]), ids([2, 2, 2, 3])];
    let durations = Durations::count(said.iter().map(Vec::as_slice), &[0, 1, 2, 3]);
    let (automaton, words) =
        (Automaton::left_right(2, 0, 0.5).unwrap(), [ids([0, 1]), ids([2, 3])]);
    let graph = |word: usize| Graph { automaton: &automaton, densities: &words[word] };
    let contest = |durations: &Durations, scores: &Array2<f64>| {
        let rival = Rival::new(said.iter().map(Vec::as_slice), durations).unwrap();
        rival.contest(graph(0), scores.view()).unwrap().unwrap()
    };
    let scores = random((5, 4), 3);
    let total = |word: usize| -> f64 {
        let paths = paths::all(&durations.apply(graph(word)).unwrap(), 5);
        let sound =
            |path: &[usize]| (0..5).map(|t| scores[[t, 2 * word + path[t]]]).sum::<f64>().exp();
        paths.iter().map(|(path, chance)| chance * sound(path)).sum()
    };
    let found = contest(&durations, &scores);
    assert_abs_diff_eq!(
        found.criterion.exp(),
        2.0 * total(0) / (2.0 * total(0) + total(1)),
        epsilon = 1e-12
    );
    for (place, slope) in found.by_scores.indexed_iter() {
        let moved = |by| {
            let mut scores = scores.clone();
            scores[place] += by;
            contest(&durations, &scores).criterion
        };
        assert_abs_diff_eq!(*slope, (moved(STEP) - moved(-STEP)) / (2.0 * STEP), epsilon = 1e-7);
    }
    for (density, slope) in found.by_stays.indexed_iter() {
        let moved = |by: f64| {
            contest(&durations.moved(|own| by * f64::from(own == density)), &scores).criterion
        };
        assert_abs_diff_eq!(*slope, (moved(STEP) - moved(-STEP)) / (2.0 * STEP), epsilon = 1e-7);
    }
}
