//! Which class of rows becomes which state, when the graph, given values or labels care.

use ndarray::Array2;

use crate::{Dynamics, Group, Hmm, Learn, Regularisation, Sequences};

/// The log probability that stands in for a move that the graph lacks, or a label that is not met.
const FORBIDDEN: f64 = -10.0;
/// A sweep of swaps takes cubic time, so larger models keep their classes' numbers.
const MOST_STATES: usize = 128;

/// Whether renumbering the states would change what the user asked for.
pub(super) fn tells_states_apart<E: Learn>(shape: &Hmm<E>, keeping: &Regularisation) -> bool {
    let (automaton, states) = (shape.automaton(), shape.states());
    let loops = !matches!(shape.dynamics(), Dynamics::Durations(_));
    let has_zero = |chances: &[f64]| chances.contains(&0.0);
    let kept = [Group::Start, Group::Transitions, Group::Durations].map(|g| keeping.freezes(g));
    shape.ties().is_some()
        || automaton.arcs().len() != states * (states - usize::from(!loops))
        || has_zero(automaton.start())
        || automaton.end().is_some_and(has_zero)
        || kept.contains(&true)
        || shape.emission().parameters().iter().any(|parameter| {
            let has_zeros =
                parameter.domain == crate::Domain::Simplex && has_zero(&parameter.values);
            parameter.owner.is_some() && (keeping.freezes(parameter.group) || has_zeros)
        })
}

/// Renumbers classes, by swaps, so that their starts, moves and labels suit a model without ties.
pub(super) fn renumber<E: Learn>(classes: &mut [usize], shape: &Hmm<E>, data: &Sequences) {
    let (automaton, n) = (shape.automaton(), shape.states());
    if n > MOST_STATES {
        return;
    }
    let log = |chance: f64| chance.ln().max(FORBIDDEN);
    let arcs = automaton.transitions().mapv_into(log);
    // `alone` scores a class as a state, and `moves` counts the changes from class to class.
    let (mut alone, mut moves) = (Array2::<f64>::zeros((n, n)), Array2::<f64>::zeros((n, n)));
    for rows in data.ranges().filter(|rows| !rows.is_empty()) {
        let (path, length) = (&classes[rows.clone()], rows.len() as f64);
        for state in 0..n {
            alone[[path[0], state]] += log(automaton.start()[state]);
        }
        for (step, pair) in path.windows(2).enumerate() {
            moves[[pair[0], pair[1]]] += f64::from(pair[0] != pair[1]);
            // Where nothing else decides, early classes become early states.
            alone.row_mut(pair[0]).iter_mut().enumerate().for_each(|(state, score)| {
                *score += state as f64 / n as f64 * step as f64 / (length * length);
            });
        }
    }
    for (&class, label) in classes.iter().zip(data.labels().unwrap_or_default()) {
        label.iter().for_each(|label| alone[[class, label.index()]] -= FORBIDDEN);
    }
    let around = |states: &[usize], pair: [usize; 2]| -> f64 {
        let between = |a: usize, b: usize| moves[[a, b]] * arcs[[states[a], states[b]]];
        let with =
            |a: usize, b: usize| between(a, b) + f64::from(!pair.contains(&b)) * between(b, a);
        pair.iter().map(|&a| alone[[a, states[a]]] + (0..n).map(|b| with(a, b)).sum::<f64>()).sum()
    };
    let mut states: Vec<_> = (0..n).collect();
    for _ in 0..n {
        let before = states.clone();
        for (a, b) in (0..n).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let score = around(&states, [a, b]);
            states.swap(a, b);
            if around(&states, [a, b]) <= score {
                states.swap(a, b);
            }
        }
        if states == before {
            break;
        }
    }
    classes.iter_mut().for_each(|class| *class = states[*class]);
}
