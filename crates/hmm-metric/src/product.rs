//! The paper's construction, written out: the product automaton and the trace formula.
//!
//! They cost the square and the cube of the number of pairs, and work in plain `f64`. The measures
//! of this crate give the same number without either.

use hmm_core::{Automaton, DensityId, Emission, Hmm, Product, StateId, Transition};
use hmm_kernels::linalg::invert;
use ndarray::{Array1, Array2, Axis};
use ndarray_linalg::Trace;

use crate::error::unsupported;
use crate::graph::{Direction, Graph};
use crate::{Error, Result};

/// The most arcs of a product automaton: 1 GB.
const MOST_ARCS: usize = 1 << 26;
/// The most states whose matrix the trace formula inverts.
const MOST_INVERTED_STATES: usize = 4096;

/// The automaton A × B. Its state i·m + j is the pair (i, j), where B has m states, and emits from
/// Πᵢ·Πⱼ / κ. Its chance of finishing is ⟨A,B⟩.
///
/// `log_kappa` may be 0 unless densities exceed 1; [`Comparison::log_kappa`](crate::Comparison::log_kappa)
/// gives a value that always serves. The product is open-ended only if both models are.
pub fn product<E: Product + Clone>(a: &Hmm<E>, b: &Hmm<E>, log_kappa: f64) -> Result<Hmm<E>> {
    let (a, b) = (&*a.plain()?, &*b.plain()?);
    let automaton = product_graph(a.automaton(), b.automaton())?;
    let emission = a.emission().product(b.emission(), log_kappa)?;
    if a.ties().is_none() && b.ties().is_none() {
        return Ok(Hmm::new(automaton, emission)?);
    }
    let densities = |model: &Hmm<E>| {
        Vec::from_iter(model.automaton().state_ids().map(|s| model.density(s).index()))
    };
    let ties = pairs(&densities(a), &densities(b), |i, j| {
        DensityId::new(i * b.emission().densities() + j)
    });
    Ok(Hmm::tied(automaton, emission, ties)?)
}

fn pairs<T: Copy, U>(first: &[T], second: &[T], join: impl Fn(T, T) -> U) -> Vec<U> {
    let join = &join;
    first.iter().flat_map(|&x| second.iter().map(move |&y| join(x, y))).collect()
}

fn product_graph(a: &Automaton, b: &Automaton) -> Result<Automaton> {
    let (states, arcs) = (a.states() * b.states(), a.arcs().len() * b.arcs().len());
    if states > Automaton::MAX_STATES || arcs > MOST_ARCS {
        return unsupported(format!(
            "the product would have {states} states and {arcs} arcs, and the limits are {} and \
             {MOST_ARCS}; the distance does not need it",
            Automaton::MAX_STATES
        ));
    }
    let pair = |i: StateId, j: StateId| StateId::new(i.index() * b.states() + j.index());
    let arcs = pairs(a.arcs(), b.arcs(), |x, y| Transition {
        from: pair(x.from, y.from),
        to: pair(x.to, y.to),
        probability: x.probability * y.probability,
    });
    let end = match (a.end(), b.end()) {
        (Some(first), Some(second)) => Some(pairs(first, second, |x, y| x * y)),
        (None, None) => None,
        _ => return unsupported("only one of the models ends, so their product is no automaton"),
    };
    let start = pairs(a.start(), b.start(), |x, y| x * y);
    Ok(Automaton::from_arcs(start, arcs, end)?.with_empty(a.empty() * b.empty())?)
}

/// The trace formula tr((E − π̂)⁻¹·C), plus the chance of the empty word: the chance that a model
/// finishes. For a [`product`] that is the inner product of its factors.
///
/// π̂ is the reduced matrix, and C = (mass ∘ end)·startᵀ leads from the end back to the start.
/// Without C the trace would count paths that return to where they began, not those that finish.
pub fn trace_formula<E: Emission>(model: &Hmm<E>) -> Result<f64> {
    let reduced = model.reduced()?;
    let Some(end) = reduced.end() else { return unsupported("an open-ended model never finishes") };
    // States that cannot finish could make the matrix singular.
    let kept = Graph::new(&reduced, &|_| true, Direction::Forward).origin;
    if kept.len() > MOST_INVERTED_STATES {
        return unsupported(format!(
            "the trace formula inverts up to {MOST_INVERTED_STATES} states, and this has {}",
            kept.len()
        ));
    }
    if kept.is_empty() {
        return Ok(reduced.empty());
    }
    let column =
        |values: &[f64]| Array1::from_iter(kept.iter().map(|&s| values[s])).insert_axis(Axis(1));
    let closing = column(end).dot(&column(reduced.start()).t());
    let matrix = Array2::eye(kept.len()) - transitions_among(&reduced, &kept);
    let inverse = invert(matrix.view()).map_err(|_| Error::Divergent)?;
    // The inverse is the sum of the powers of π̂ exactly when its rows have positive sums.
    if inverse.sum_axis(Axis(1)).iter().any(|&visits| visits <= 0.0) {
        return Err(Error::Divergent);
    }
    Ok(inverse.dot(&closing).trace().expect("a square matrix") + reduced.empty())
}

fn transitions_among(automaton: &Automaton, states: &[usize]) -> Array2<f64> {
    Array2::from_shape_fn((states.len(), states.len()), |(from, to)| {
        let arcs = automaton.arcs_from(StateId::new(states[from]));
        arcs.binary_search_by_key(&states[to], |arc| arc.to.index())
            .map_or(0.0, |at| arcs[at].probability)
    })
}
