//! The backward algorithm, βₜ = A·(bₜ₊₁ ∘ βₜ₊₁), and the posteriors γ ∝ α ∘ β that it gives.
//!
//! A long sequence is not kept whole. The forward pass leaves one vector before each block, and
//! the backward pass recomputes the block from it, so memory is that of a few blocks.

use hmm_kernels::chain::{Block, Shares};
use hmm_kernels::memory::{Scratch, zeros};
use hmm_kernels::transpose::narrow_rows;
use ndarray::{Array2, ArrayView2};

use super::Trellis;
use super::batch::{Batch, Batching, Round};
use super::forward::{Arithmetic, Forward, WARINESS, exactly};
use super::scores::{Arcs, matrix};
use super::threads::{Part, Sharing};
use crate::{Result, Sequences, StateId};

/// A batch of so many rounds is tried on its first, before all of it is scored at once.
const PROBED_ROUNDS: usize = 32;

/// The chance of each state at each step, given the whole sequence.
#[derive(Clone, Debug, PartialEq)]
pub struct Posteriors {
    /// Rows × states.
    pub probabilities: Array2<f64>,
    /// The log-likelihood of each sequence.
    pub log_likelihoods: Vec<f64>,
}

/// The posteriors of one block. They are 0 for an impossible sequence.
pub(super) struct Smoothed<'a> {
    pub round: &'a Round,
    pub frames: ArrayView2<'a, f64>,
    /// γ, in rows of `stride`.
    pub gammas: &'a [f64],
    pub stride: usize,
    /// When arcs vary: the scorer's inputs, and ξ for the arcs that leave each frame.
    pub arcs: Option<(ArrayView2<'a, f64>, ArrayView2<'a, f64>)>,
}

impl Smoothed<'_> {
    /// Writes some frames' posteriors as unpadded rows of `width`, adding each state's to the
    /// column that `owners` gives it.
    #[inline]
    pub fn collect<T: Copy + Into<usize>>(
        &self,
        frames: std::ops::Range<usize>,
        owners: Option<&[T]>,
        width: usize,
        out: &mut [f64],
    ) {
        let (gammas, out) = (
            &self.gammas[frames.start * self.stride..frames.end * self.stride],
            &mut out[..frames.len() * width],
        );
        let Some(owners) = owners else { return narrow_rows(gammas, self.stride, out, width) };
        out.fill(0.0);
        for (gamma, out) in gammas.chunks_exact(self.stride).zip(out.chunks_exact_mut(width)) {
            owners.iter().zip(gamma).for_each(|(&owner, gamma)| out[owner.into()] += gamma);
        }
    }
}

impl Trellis<'_> {
    /// The chance of each state at each step, given the whole sequence, the future included.
    pub fn posteriors(&self, data: &Sequences) -> Result<Posteriors> {
        self.check(data)?;
        let (width, batching) = (self.shown_states(), Batching::for_sums(self, data));
        let owners: Option<&[StateId]> = self.shown_as.map(|(states, _)| states);
        let (mut totals, mut values) = (zeros(data.count()), zeros(data.rows() * width));
        let work = |part: Part<f64>| {
            let first = data.range(part.sequences.start).start;
            self.smooth_part(data, batching, part.sequences, part.totals, &mut [], &mut |block| {
                for (track, rows) in block.round.pieces() {
                    block.collect(
                        track.rows.clone(),
                        owners,
                        width,
                        &mut part.rows[(rows.start - first) * width..],
                    );
                }
            })
        };
        Sharing::new(self, data, batching, 0).run(
            Part::whole(&mut totals, &mut values),
            &work,
            &|(), ()| (),
        )?;
        self.refuse_impossible(data, &totals)?;
        let probabilities =
            Array2::from_shape_vec((data.rows(), width), values).expect("the length is right");
        Ok(Posteriors { probabilities, log_likelihoods: totals })
    }

    /// Hands each block's posteriors to `sink`, and adds each arc's expected uses to `arc_counts`
    /// unless that is empty.
    pub(super) fn smooth_part(
        &self,
        data: &Sequences,
        batching: Batching,
        sequences: std::ops::Range<usize>,
        totals: &mut [f64],
        arc_counts: &mut [f64],
        sink: &mut dyn FnMut(&Smoothed),
    ) -> Result<()> {
        let (first, mut wary) = (sequences.start, 0usize);
        for batch in batching.batches(data, sequences) {
            let totals = &mut totals[batch.sequences.start - first..batch.sequences.end - first];
            if wary == 0 && batch.rounds() >= PROBED_ROUNDS && self.fails_at_once(&batch, totals)? {
                wary = WARINESS;
            }
            let batch = batch.kept_whole();
            exactly!(self, wary, |arithmetic| self
                .smooth_batch(arithmetic, &batch, totals, arc_counts, sink)?);
        }
        Ok(())
    }

    /// Whether scaled arithmetic gives up in a batch's first round.
    fn fails_at_once(&self, batch: &Batch, totals: &mut [f64]) -> Result<bool> {
        let Some(scaled) = self.scaled() else { return Ok(false) };
        let (mut round, mut memory) =
            (Round::default(), Scratch::new(Forward::memory(scaled, batch)));
        Ok(!Forward::new(self, scaled, batch, &mut round, &mut memory).advance(0, totals)?)
    }

    /// Returns false, before `sink` has seen anything, if the arithmetic is not exact here.
    #[inline]
    fn smooth_batch<A: Arithmetic>(
        &self,
        arithmetic: &A,
        batch: &Batch,
        totals: &mut [f64],
        arc_counts: &mut [f64],
        sink: &mut dyn FnMut(&Smoothed),
    ) -> Result<bool> {
        let (rounds, slots, stride) = (batch.rounds(), batch.sequences.len(), arithmetic.stride());
        let tally_len = if arc_counts.is_empty() { 0 } else { arithmetic.tally_len() };
        let forward_len = Forward::memory(arithmetic, batch);
        let mut memory = Scratch::new(forward_len + tally_len + slots * (2 * stride + 1));
        let (memory, rest) = memory.split_at_mut(forward_len);
        let (tally, rest) = rest.split_at_mut(tally_len);
        let (betas, ignored) = rest.split_at_mut(slots * 2 * stride);
        tally.fill(0.0);

        let mut round = Round::default();
        let mut pass = Forward::new(self, arithmetic, batch, &mut round, memory);
        let mut checkpoints = if rounds > 1 { pass.carried.to_vec() } else { Vec::new() };
        let keep = |pass: &Forward<A>| {
            checkpoints.extend_from_slice(if rounds > 1 { pass.carried } else { &[] })
        };
        if !pass.run(totals, keep)? {
            return Ok(false);
        }
        for index in (0..rounds).rev() {
            if index + 1 < rounds {
                let len = pass.carried.len();
                pass.carried.copy_from_slice(&checkpoints[index * len..][..len]);
                pass.advance(index, ignored)?;
            }
            pass.retreat(arithmetic, betas, tally, sink);
        }
        for (index, (count, arc)) in arc_counts.iter_mut().zip(self.automaton.arcs()).enumerate() {
            *count += arithmetic.share(tally, index, arc.entry());
        }
        Ok(true)
    }
}

impl<A: Arithmetic> Forward<'_, A> {
    /// Takes β back through the latest block.
    #[inline]
    fn retreat(
        &mut self,
        arithmetic: &A,
        betas: &mut [f64],
        tally: &mut [f64],
        sink: &mut dyn FnMut(&Smoothed),
    ) {
        let (frames, stride, varying) =
            (self.round.frames, arithmetic.stride(), Arcs::scores_of(&self.arcs));
        let cells = frames * arithmetic.width();
        let mut block = Block {
            tracks: &self.round.tracks,
            diagonals: &mut self.emissions[..cells],
            prefixes: &mut self.alphas[..cells],
            varying,
        };
        let mut xis = vec![0.0; if tally.is_empty() { 0 } else { varying.len() }];
        let gammas = &mut self.spare[..frames * stride];
        arithmetic.backward(
            &mut block,
            betas,
            &mut Shares { diagonals: gammas, tally, varying: &mut xis },
        );
        sink(&Smoothed {
            round: self.round,
            frames: self.frames.as_ref().expect("a block was scored").view(),
            gammas,
            stride,
            arcs: self
                .arcs
                .as_ref()
                .map(|arcs| (arcs.inputs.view(), matrix(&xis, frames, xis.len() / frames))),
        });
    }
}
