//! Which pairs of states carry an inner product.
//!
//! ⟨A,B⟩ is a sum over pairs of paths. Forward weight times backward weight, as in the
//! forward-backward algorithm, gives the steps that those paths spend in each pair of states.

use std::collections::BTreeMap;

use hmm_core::StateId;
use hmm_kernels::wide::Wide;
use ndarray::{Array2, ArrayView2, Zip};
use serde::Serialize;

use crate::error::unsupported;
use crate::graph::{Direction, Graph};
use crate::length::{first_step, next_step};
use crate::{Comparison, Measure, Result, Words, series};

/// The most forward weights that are kept for words of one length: 2 GB.
const MOST_KEPT: usize = 1 << 27;

/// The part that two states play in the overlap of their models.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct StatePair {
    /// The state of the first model.
    pub first: StateId,
    /// The state of the second.
    pub second: StateId,
    /// The mean number of steps that the models spend in these states together. It is also
    /// ∂ ln⟨A,B⟩ / ∂ ln Wᵢⱼ: how much the inner product gains from their overlap.
    pub steps: f64,
    /// Those steps as a part of all steps. The shares add up to 1.
    pub share: f64,
    /// −ln of the cosine between the two densities: what each such step adds to `shape`.
    pub mismatch: f64,
}

impl Comparison<'_> {
    /// The pairs of states that carry the inner product behind a measure, largest share first.
    /// There are none if the models have no word in common.
    pub fn explain(&self, a: usize, b: usize, measure: Measure) -> Result<Vec<StatePair>> {
        let (mut logs, mut w, mut unit) = (Vec::new(), Vec::new(), Vec::new());
        let w = self.weights(a, b, measure, |_, _| 0.0, &mut logs, &mut w)?;
        let cosines = self.weights(a, b, Measure::Shape, |_, _| 0.0, &mut logs, &mut unit)?;
        let [first, second] = [a, b].map(|model| &self.models[model]);
        let back = [first, second].map(|m| m.outline.graph(self.words(), Direction::Backward));
        let steps = occupancy([&first.graph, &second.graph], [&back[0], &back[1]], w, self.words())
            .map_err(|error| error.between(a, b))?;

        // A state with an explicit duration is several states of the graph.
        let mut merged = BTreeMap::new();
        for ((i, j), &steps) in steps.indexed_iter().filter(|(_, steps)| **steps > 0.0) {
            let states = (
                first.outline.shown(first.graph.origin[i]),
                second.outline.shown(second.graph.origin[j]),
            );
            merged.entry(states).or_insert((0.0, (-cosines[[i, j]].ln()).max(0.0))).0 += steps;
        }
        let total = steps.sum();
        let pair = |((first, second), (steps, mismatch))| StatePair {
            first,
            second,
            steps,
            share: steps / total,
            mismatch,
        };
        let mut pairs: Vec<_> = merged.into_iter().map(pair).collect();
        pairs.sort_by(|a, b| b.steps.total_cmp(&a.steps));
        Ok(pairs)
    }
}

/// The mean steps in each pair of states of the `forward` graphs.
fn occupancy(
    forward: [&Graph; 2],
    backward: [&Graph; 2],
    w: ArrayView2<Wide>,
    words: Words,
) -> Result<Array2<f64>> {
    let back_w = reordered(w, forward, backward);
    let mut visits = Array2::from_elem(w.dim(), Wide::ZERO);
    let mut meet = |before: &Array2<Wide>, after: &Array2<Wide>| {
        let after = reordered(after.view(), backward, forward);
        Zip::from(&mut visits).and(before).and(&after).for_each(|sum, &x, &y| *sum = *sum + x * y);
    };
    let last = match words {
        Words::All => {
            let before = solved(forward, w)?;
            meet(&before, &solved(backward, back_w.view())?);
            before
        }
        Words::Length(length) if length.saturating_mul(w.len()) <= MOST_KEPT => {
            let before: Vec<_> = stepped(forward, w).take(length).collect();
            before
                .iter()
                .rev()
                .zip(stepped(backward, back_w.view()))
                .for_each(|(x, y)| meet(x, &y));
            before.into_iter().next_back().expect("a length is at least 1")
        }
        _ => return unsupported("only words of a moderate length can be explained: give one"),
    };
    let total = series::finish(forward[0], forward[1], last.as_slice().expect("row-major"));
    // Both directions count the pair's own overlap.
    let steps =
        |visits: &Wide, &w: &Wide| if visits.is_zero() { 0.0 } else { visits.over(total * w) };
    Ok(Zip::from(&visits).and(w).map_collect(steps))
}

fn solved([a, b]: [&Graph; 2], w: ArrayView2<Wide>) -> Result<Array2<Wide>> {
    let mut x = Vec::new();
    series::solve(a, b, w, &mut x, &mut Vec::new())?;
    Ok(Array2::from_shape_vec(w.dim(), x).expect("one value for each pair"))
}

fn stepped([a, b]: [&Graph; 2], w: ArrayView2<Wide>) -> impl Iterator<Item = Array2<Wide>> {
    std::iter::successors(Some(first_step(a, b, w)), move |x| {
        Some(next_step(a.all(), b.all(), w, x))
    })
}

/// Values on pairs of states, moved from one numbering of the same states to another.
fn reordered(values: ArrayView2<Wide>, from: [&Graph; 2], to: [&Graph; 2]) -> Array2<Wide> {
    let [rows, columns] = [0, 1].map(|side| {
        let positions: BTreeMap<_, _> = from[side].origin.iter().zip(0usize..).collect();
        to[side].origin.iter().map(|state| positions[state]).collect::<Vec<_>>()
    });
    Array2::from_shape_fn(values.dim(), |(i, j)| values[[rows[i], columns[j]]])
}
