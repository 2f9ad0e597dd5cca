//! The Viterbi algorithm: δₜ(j) = maxᵢ δₜ₋₁(i)·aᵢⱼ · bₜ(j), in logarithms.
//!
//! Of equally likely paths it gives the one with the lowest last state, then the lowest state
//! before that, and so on.

use std::ops::Range;

use hmm_kernels::chain::MaxPlus;
use hmm_kernels::memory::{Scratch, zeros};

use super::Trellis;
use super::batch::{Batching, Round};
use super::scores::Arcs;
use super::threads::{Part, Sharing};
use crate::{Result, Sequences, StateId};

/// The most likely path of each sequence.
#[derive(Clone, Debug, PartialEq)]
pub struct Paths {
    /// The state of each row.
    pub states: Vec<StateId>,
    /// For each sequence, the log probability of its path and its frames together.
    pub log_probabilities: Vec<f64>,
}

impl Trellis<'_> {
    /// The most likely path of each sequence. Of equally likely ones it gives that with the lowest
    /// last state, then the lowest state before it, and so on.
    pub fn viterbi(&self, data: &Sequences) -> Result<Paths> {
        let mut paths = self.viterbi_where_possible(data)?;
        self.refuse_impossible(data, &paths.log_probabilities)?;
        if self.shown_as.is_some() {
            paths.states.iter_mut().for_each(|state| *state = self.shown_state(*state));
        }
        Ok(paths)
    }

    /// Paths through the graph's own states. An impossible sequence has log probability −∞, and
    /// its states mean nothing.
    pub(super) fn viterbi_where_possible(&self, data: &Sequences) -> Result<Paths> {
        self.check(data)?;
        let (mut totals, mut states) = (zeros(data.count()), zeros(data.rows()));
        let work =
            |part: Part<StateId>| self.viterbi_part(data, part.sequences, part.totals, part.rows);
        let sharing = Sharing::new(self, data, Batching::singly(self), 0);
        sharing.run(Part::whole(&mut totals, &mut states), &work, &|(), ()| ())?;
        Ok(Paths { states, log_probabilities: totals })
    }

    fn viterbi_part(
        &self,
        data: &Sequences,
        sequences: Range<usize>,
        totals: &mut [f64],
        path: &mut [StateId],
    ) -> Result<()> {
        let graph = self.automaton.best_path(self.arc_scores.is_some());
        let (states, arcs, stride) =
            (self.automaton.states(), self.automaton.arcs().len(), graph.transitions.stride());
        let (first, first_row) = (sequences.start, data.range(sequences.start).start);
        let (mut round, width) = (Round::default(), graph.transitions.trail_width());
        for (total, sequence) in totals.iter_mut().zip(sequences.clone()) {
            *total = if data.range(sequence).is_empty() { self.log_empty() } else { 0.0 };
        }
        for batch in Batching::singly(self).batches(data, sequences) {
            let mut trail = Scratch::new((batch.longest * width).div_ceil(4));
            let trail = trail.as_u16();
            let mut memory = Scratch::new(stride + batch.most_frames() * states);
            let (delta, scores) = memory.split_at_mut(stride);
            for index in 0..batch.rounds() {
                batch.fill(&mut round, index);
                self.score_states(data, &round, self.frames(data, &round)?.view(), scores);
                let varying = self.score_arcs(data, &round)?;
                for (track, rows) in round.pieces() {
                    let total = &mut totals[batch.sequences.start - first + track.slot];
                    if index == 0 {
                        delta.copy_from_slice(&graph.start);
                    }
                    // No transition follows a sequence's last frame.
                    let moves = track.rows.len() - usize::from(track.ends);
                    let scores = &scores[track.rows.start * states..track.rows.end * states];
                    let varying =
                        Arcs::scores_of(&varying).get(track.rows.start * arcs..).unwrap_or(&[]);
                    let new = &mut trail[round.passed * width..][..moves * width];
                    *total += graph.transitions.sweep(delta, scores, varying, new);
                    if track.ends {
                        let (last, score) = best_end(delta, &scores[moves * states..], &graph.end);
                        *total += score;
                        if score > f64::NEG_INFINITY {
                            let path = &mut path
                                [rows.start - round.passed - first_row..rows.end - first_row];
                            trace_back(&graph.transitions, trail, last, path);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// The best state to end in, and its score.
#[inline]
fn best_end(delta: &[f64], scores: &[f64], end: &[f64]) -> (usize, f64) {
    // Taking out the largest score first keeps an outlier from rounding the differences away.
    let largest = scores.iter().fold(f64::MIN, |largest, &x| if x > largest { x } else { largest });
    let mut best = (0, f64::NEG_INFINITY);
    for (state, ((delta, score), end)) in delta.iter().zip(scores).zip(end).enumerate() {
        let total = delta + (score - largest) + end;
        if total > best.1 {
            best = (state, total);
        }
    }
    (best.0, best.1 + largest)
}

#[inline]
fn trace_back(transitions: &MaxPlus, trail: &[u16], mut state: usize, path: &mut [StateId]) {
    let moves = path.len() - 1;
    path[moves] = StateId::new(state);
    for step in (0..moves).rev() {
        state = transitions.origin(trail, step, state);
        path[step] = StateId::new(state);
    }
}
