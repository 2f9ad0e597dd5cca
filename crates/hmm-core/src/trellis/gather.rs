//! Aligning data to a graph and adding up what a learner wants to know about it.

use std::ops::Range;

use hmm_kernels::memory::{Scratch, zeros};
use ndarray::ArrayView2;

use super::Trellis;
use super::backward::Smoothed;
use super::batch::{Batching, Round};
use super::scores::matrix;
use super::threads::{Part, Sharing};
use super::viterbi::Paths;
use crate::{Result, Sequences, StateId};

/// How frames are shared among states in training.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Alignment {
    /// By their posteriors, as in Baum-Welch training.
    #[default]
    Soft,
    /// Each to its state on the best path, as in Viterbi training.
    Hard,
}

/// A block of frames with their alignment. Frames of an impossible sequence have weight 0.
#[derive(Debug)]
pub struct Aligned<'a> {
    /// The frames, as the emission reads them.
    pub frames: ArrayView2<'a, f64>,
    /// Frames × densities.
    pub posteriors: ArrayView2<'a, f64>,
    /// When arcs are scored frame by frame: the scorer's inputs, and the chance that each arc was
    /// taken given them (frames × arcs).
    pub arcs: Option<(ArrayView2<'a, f64>, ArrayView2<'a, f64>)>,
}

/// What an alignment adds up to.
#[derive(Clone, Debug, PartialEq)]
pub struct Gathered {
    /// Each sequence's log-likelihood, or that of its best path. It is −∞ for one left out.
    pub log_likelihoods: Vec<f64>,
    /// The expected number of sequences that start in each state, of sequences that end in each
    /// state, and of uses of each arc; then the learner's own sums.
    pub sums: Vec<f64>,
}

/// A learner: it adds what it wants from a block to its sums.
type Learner<'a> = &'a (dyn Fn(&Aligned, &mut [f64]) + Sync);

impl Trellis<'_> {
    /// Aligns the data and hands it, block by block, to `learner`, which adds to `len` sums.
    /// Threads have sums of their own, which are added in a fixed order.
    pub fn gather(
        &self,
        data: &Sequences,
        alignment: Alignment,
        len: usize,
        learner: Learner,
    ) -> Result<Gathered> {
        self.check(data)?;
        let (states, arcs) = (self.automaton.states(), self.automaton.arcs().len());
        let (batching, len) = (Batching::for_sums(self, data), 2 * states + arcs + len);
        let paths = (alignment == Alignment::Hard)
            .then(|| self.viterbi_where_possible(data))
            .transpose()?;
        let mut totals = zeros(data.count());
        let work = |part: Part<()>| {
            let mut sums = zeros(len);
            let (boundaries, rest) = sums.split_at_mut(2 * states);
            let (arc_counts, own) = rest.split_at_mut(arcs);
            let sink = &mut |block: &Smoothed| {
                count_boundaries(block, boundaries);
                self.hand_over(block, learner, own);
            };
            match &paths {
                None => {
                    self.smooth_part(data, batching, part.sequences, part.totals, arc_counts, sink)?
                }
                Some(paths) => self.replay_part(data, paths, part.sequences, arc_counts, sink)?,
            }
            Ok(sums)
        };
        let add = |mut sums: Vec<f64>, more: Vec<f64>| {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
            sums
        };
        let sums = Sharing::new(self, data, batching, len).run(
            Part::whole(&mut totals, &mut []),
            &work,
            &add,
        )?;
        Ok(Gathered {
            log_likelihoods: paths.map_or(totals, |paths| paths.log_probabilities),
            sums,
        })
    }

    #[inline]
    fn hand_over(&self, block: &Smoothed, learner: Learner, sums: &mut [f64]) {
        let (frames, densities) = (block.round.frames, self.emission.densities());
        let mut collected;
        let posteriors = if self.densities.is_none() && densities == block.stride {
            block.gammas
        } else {
            collected = Scratch::new(frames * densities);
            block.collect(0..frames, self.densities, densities, &mut collected);
            &collected
        };
        let arcs = block.arcs.as_ref().map(|(inputs, xis)| (inputs.view(), xis.view()));
        learner(
            &Aligned {
                frames: block.frames.view(),
                posteriors: matrix(posteriors, frames, densities),
                arcs,
            },
            sums,
        );
    }

    /// As [`smooth_part`](Self::smooth_part), with all the weight on the given paths.
    fn replay_part(
        &self,
        data: &Sequences,
        paths: &Paths,
        sequences: Range<usize>,
        arc_counts: &mut [f64],
        sink: &mut dyn FnMut(&Smoothed),
    ) -> Result<()> {
        let (states, arcs) = (self.automaton.states(), self.automaton.arcs());
        let arc_between = |from: StateId, to: StateId| {
            arcs.partition_point(|arc| (arc.from, arc.to) < (from, to))
        };
        let (mut round, mut gammas, mut xis) = (Round::default(), Vec::new(), Vec::new());
        for batch in Batching::singly(self).batches(data, sequences) {
            for index in 0..batch.rounds() {
                batch.fill(&mut round, index);
                let (frames, varying) =
                    (self.frames(data, &round)?, self.score_arcs(data, &round)?);
                for (table, width) in
                    [(&mut gammas, states), (&mut xis, varying.as_ref().map_or(0, |_| arcs.len()))]
                {
                    table.clear();
                    table.resize(round.frames * width, 0.0);
                }
                let possible = |slot: usize| {
                    paths.log_probabilities[batch.sequences.start + slot] > f64::NEG_INFINITY
                };
                for (track, rows) in round.pieces().filter(|(track, _)| possible(track.slot)) {
                    for (frame, row) in track.rows.clone().zip(rows.clone()) {
                        gammas[frame * states + paths.states[row].index()] = 1.0;
                        if !(track.ends && row + 1 == rows.end) {
                            let arc = arc_between(paths.states[row], paths.states[row + 1]);
                            arc_counts[arc] += 1.0;
                            if let Some(xi) = xis.get_mut(frame * arcs.len() + arc) {
                                *xi = 1.0;
                            }
                        }
                    }
                }
                let arcs = varying
                    .as_ref()
                    .map(|varying| (varying.inputs.view(), matrix(&xis, round.frames, arcs.len())));
                sink(&Smoothed {
                    round: &round,
                    frames: frames.view(),
                    gammas: &gammas,
                    stride: states,
                    arcs,
                });
            }
        }
        Ok(())
    }
}

/// Adds the posteriors of sequences' first frames to one half of `counts`, and of their last frames
/// to the other.
#[inline]
fn count_boundaries(block: &Smoothed, counts: &mut [f64]) {
    let (starts, ends) = counts.split_at_mut(counts.len() / 2);
    let add = |counts: &mut [f64], frame: usize| {
        counts
            .iter_mut()
            .zip(&block.gammas[frame * block.stride..])
            .for_each(|(count, gamma)| *count += gamma);
    };
    for track in &block.round.tracks {
        if block.round.passed == 0 {
            add(starts, track.rows.start);
        }
        if track.ends {
            add(ends, track.rows.end - 1);
        }
    }
}
