//! The N most likely paths.
//!
//! One Viterbi pass gives the best way into every state at every row. Any other path is one that
//! was found before it, up to a row where it takes a detour, and the best way from there back to
//! the start. Tracing a path offers its detours, and the cheapest on offer is the next path.

use std::collections::BTreeMap;
use std::ops::Range;

use hmm_kernels::memory::Scratch;
use ndarray::Array2;

use super::draws::check_count;
use super::incoming::Incoming;
use crate::{Emission, Hmm, Result, Sequences, StateId, Trellis};

/// A path of one sequence.
#[derive(Clone, Debug, PartialEq)]
pub struct RankedPath {
    /// The state of each step.
    pub states: Vec<StateId>,
    /// The log probability of the path and the frames together.
    pub log_probability: f64,
}

/// A path that follows an earlier one from the end back to a step, where it has another state.
#[derive(Clone, Copy)]
struct Detour {
    parent: usize,
    step: usize,
    state: usize,
}

/// Turns a sequence's scores into δ, less a constant for each row. Returns the last row's constant.
fn fill_deltas(
    trellis: &Trellis,
    incoming: &Incoming,
    scores: &mut Array2<f64>,
    rows: Range<usize>,
) -> f64 {
    let graph = trellis.automaton().best_path(incoming.varying.is_some());
    let (mut delta, width) = (graph.start.clone(), graph.transitions.trail_width());
    let mut trail = Scratch::new(width);
    let trail = &mut trail.as_u16()[..width];
    let (mut before, mut total) = (delta.clone(), 0.0);
    for row in rows.clone() {
        let scores = scores.row_mut(row).into_slice().expect("rows are contiguous");
        let largest = scores.iter().copied().fold(f64::MIN, f64::max);
        before.copy_from_slice(&delta);
        total += match &incoming.varying {
            _ if row + 1 == rows.end => largest,
            Some(arcs) => {
                let varying = arcs.row(row).to_slice().expect("rows are contiguous");
                graph.transitions.sweep(&mut delta, scores, varying, trail)
            }
            None => graph.transitions.sweep(&mut delta, scores, &[], trail),
        };
        scores
            .iter_mut()
            .zip(&before)
            .for_each(|(score, before)| *score = *score - largest + before);
    }
    total
}

/// The paths of one sequence through the graph's own states, each with what it loses to the best.
fn rank(
    incoming: &Incoming,
    deltas: &Array2<f64>,
    rows: Range<usize>,
    count: usize,
) -> Vec<(Vec<StateId>, f64)> {
    let mut found: Vec<(Vec<StateId>, f64)> = Vec::new();
    // The bits of a loss, which is at least 0, are in the order of its value.
    let mut offers = BTreeMap::from([((0.0f64.to_bits(), 0), None::<Detour>)]);
    let mut serial = 0u64;
    while found.len() < count
        && let Some(((loss, _), detour)) = offers.pop_first()
    {
        let (loss, room) = (f64::from_bits(loss), count - found.len() - 1);
        let mut path = match detour {
            Some(detour) => found[detour.parent].0.clone(),
            None => vec![StateId(0); rows.len()],
        };
        detour.iter().for_each(|detour| path[detour.step] = StateId::new(detour.state));
        let mut worst = f64::INFINITY;
        for step in (0..detour.map_or(rows.len(), |detour| detour.step)).rev() {
            let ways = incoming.ways(
                deltas,
                rows.start + step,
                path.get(step + 1).map(|next| next.index()),
            );
            let best = ways.clone().reduce(|best, way| if way.1 > best.1 { way } else { best });
            let (taken, score) = best.expect("a state on a path has a way into it");
            path[step] = StateId::new(taken);
            for (state, other) in ways.filter(|&(state, _)| state != taken) {
                let loss = loss + (score - other);
                if loss < worst {
                    serial += 1;
                    offers.insert(
                        (loss.to_bits(), serial),
                        Some(Detour { parent: found.len(), step, state }),
                    );
                }
                if offers.len() > room {
                    worst = offers.pop_last().map_or(worst, |((loss, _), _)| f64::from_bits(loss));
                }
            }
        }
        found.push((path, loss));
    }
    found
}

impl<E: Emission> Hmm<E> {
    /// For each sequence, its `count` most likely paths, best first, or all that are possible if
    /// there are fewer. Equally likely paths come in an order that depends only on the input.
    pub fn best_paths(&self, data: &Sequences, count: usize) -> Result<Vec<Vec<RankedPath>>> {
        check_count(count, data)?;
        let trellis = self.trellis();
        let (mut deltas, incoming) = (trellis.log_scores(data)?, Incoming::new(&trellis, data)?);
        let sequence = |(sequence, rows): (usize, Range<usize>)| {
            let offset = fill_deltas(&trellis, &incoming, &mut deltas, rows.clone());
            let best = offset
                + match rows.clone().next_back() {
                    Some(last) => incoming
                        .ways(&deltas, last, None)
                        .fold(f64::NEG_INFINITY, |a, b| a.max(b.1)),
                    None => self.filter().log_likelihood(),
                };
            if best == f64::NEG_INFINITY || best.is_nan() {
                return Err(trellis.impossible(data, sequence));
            }
            let shown = |(path, loss): (Vec<StateId>, f64)| RankedPath {
                states: path.into_iter().map(|state| trellis.shown_state(state)).collect(),
                log_probability: best - loss,
            };
            Ok(rank(&incoming, &deltas, rows, count).into_iter().map(shown).collect())
        };
        data.ranges().enumerate().map(sequence).collect()
    }
}
