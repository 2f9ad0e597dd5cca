//! The forward algorithm: αₜ = (αₜ₋₁·A) ∘ bₜ.

use hmm_kernels::chain::{Block, Extended, Scaled, SumProduct};

use hmm_kernels::memory::{Scratch, zeros};
use ndarray::ArrayView2;

use super::Trellis;
use super::batch::{Batch, Batching, Round};
use super::scores::{Arcs, Frames, matrix_mut};
use super::threads::{Part, Sharing};
use crate::{Emission, Error, Result, Sequences};

/// An arithmetic for the forward and backward passes.
pub(super) trait Arithmetic: SumProduct {
    /// Fills the block straight from an emission's probabilities, if both can.
    fn load_probabilities(
        &self,
        _: &dyn Emission,
        _: ArrayView2<f64>,
        _: &mut Block,
        _spare: &mut [f64],
    ) -> bool {
        false
    }
}

impl Arithmetic for Extended {}

impl Arithmetic for Scaled {
    #[inline]
    fn load_probabilities(
        &self,
        emission: &dyn Emission,
        frames: ArrayView2<f64>,
        block: &mut Block,
        spare: &mut [f64],
    ) -> bool {
        self.load_plain(block, spare, |out| {
            emission.probabilities(frames, matrix_mut(out, frames.nrows(), emission.densities()))
        })
    }
}

/// After scaled arithmetic has failed, so many batches do without it, since a try scores them twice.
pub(super) const WARINESS: usize = 15;

/// Evaluates `$pass`, which says whether it was exact, in the fastest arithmetic for which it is.
/// `$wary` counts the batches until the next try.
macro_rules! exactly {
    ($trellis:expr, $wary:ident, |$arithmetic:ident| $pass:expr) => {
        let exact = match $trellis.scaled().filter(|_| $wary == 0) {
            Some($arithmetic) => $pass,
            None => false,
        };
        $wary = if exact { 0 } else { $wary.checked_sub(1).unwrap_or(super::forward::WARINESS) };
        if !exact {
            let $arithmetic = $trellis.automaton.extended();
            $pass;
        }
    };
}
pub(super) use exactly;

/// The forward pass over a batch, a block at a time.
pub(super) struct Forward<'a, A> {
    trellis: &'a Trellis<'a>,
    arithmetic: &'a A,
    batch: &'a Batch<'a>,
    /// The latest block.
    pub round: &'a mut Round,
    pub frames: Option<Frames<'a>>,
    pub arcs: Option<Arcs>,
    /// αₜ₋₁·A for each sequence's next frame.
    pub carried: &'a mut [f64],
    pub emissions: &'a mut [f64],
    pub alphas: &'a mut [f64],
    /// A row of the arithmetic's stride for each frame, which is free between blocks.
    pub spare: &'a mut [f64],
}

impl<'a, A: Arithmetic> Forward<'a, A> {
    /// The working memory that a pass needs.
    #[inline]
    pub fn memory(arithmetic: &A, batch: &Batch) -> usize {
        let (frames, width) = (batch.most_frames().next_multiple_of(4), arithmetic.width());
        frames * (2 * width + arithmetic.stride()) + batch.sequences.len() * width
    }

    #[inline]
    pub fn new(
        trellis: &'a Trellis,
        arithmetic: &'a A,
        batch: &'a Batch,
        round: &'a mut Round,
        memory: &'a mut [f64],
    ) -> Self {
        let (frames, width) = (batch.most_frames().next_multiple_of(4), arithmetic.width());
        let (emissions, memory) = memory.split_at_mut(frames * width);
        let (alphas, memory) = memory.split_at_mut(frames * width);
        let (spare, carried) = memory.split_at_mut(frames * arithmetic.stride());
        carried
            .chunks_exact_mut(width)
            .for_each(|vector| vector.copy_from_slice(arithmetic.first()));
        Self {
            trellis,
            arithmetic,
            batch,
            round,
            frames: None,
            arcs: None,
            carried,
            emissions,
            alphas,
            spare,
        }
    }

    /// Scores one round and finds its α. Returns whether that was exact.
    #[inline]
    pub fn advance(&mut self, index: usize, totals: &mut [f64]) -> Result<bool> {
        let (trellis, arithmetic, data) = (self.trellis, self.arithmetic, self.batch.data);
        self.batch.fill(self.round, index);
        let frames = self.frames.insert(trellis.frames(data, self.round)?).view();
        self.arcs = trellis.score_arcs(data, self.round)?;
        let cells = self.round.frames * arithmetic.width();
        let mut block = Block {
            tracks: &self.round.tracks,
            diagonals: &mut self.emissions[..cells],
            prefixes: &mut self.alphas[..cells],
            varying: Arcs::scores_of(&self.arcs),
        };
        let scores = &mut self.spare[..self.round.frames * trellis.automaton.states()];
        if !(trellis.scores_directly(data)
            && arithmetic.load_probabilities(trellis.emission, frames, &mut block, scores))
        {
            trellis.score_states(data, self.round, frames, scores);
            arithmetic.load(scores, &mut block, totals);
        }
        Ok(arithmetic.forward(&mut block, self.carried, totals))
    }

    /// Runs every round, leaving each sequence's log-likelihood in `totals`.
    #[inline]
    pub fn run(&mut self, totals: &mut [f64], mut visit: impl FnMut(&Self)) -> Result<bool> {
        for (total, sequence) in totals.iter_mut().zip(self.batch.sequences.clone()) {
            *total = if self.batch.data.range(sequence).is_empty() {
                self.trellis.log_empty()
            } else {
                0.0
            };
        }
        for index in 0..self.batch.rounds() {
            if !self.advance(index, totals)? {
                return Ok(false);
            }
            visit(self);
        }
        Ok(true)
    }
}

/// The form in which α is handed out, up to a factor for each row.
#[derive(Clone, Copy)]
pub(super) enum Alphas {
    Plain,
    Logarithms,
}

/// A form, and what receives each row of the data with its α.
type Filtered<'a> = (Alphas, &'a mut dyn FnMut(usize, &[f64]));

impl Trellis<'_> {
    #[inline]
    pub(super) fn scaled(&self) -> Option<&Scaled> {
        self.automaton.scaled().filter(|_| self.arc_scores.is_none())
    }

    /// The log-likelihood of all the sequences together. It is −∞ if one is impossible.
    pub fn log_likelihood(&self, data: &Sequences) -> Result<f64> {
        let mut totals = Scratch::new(data.count());
        self.score_into(data, &mut totals)?;
        Ok(totals.iter().sum())
    }

    /// The log-likelihood of each sequence, which is the logarithm of the word function.
    pub fn log_likelihoods(&self, data: &Sequences) -> Result<Vec<f64>> {
        let mut totals = zeros(data.count());
        self.score_into(data, &mut totals)?;
        Ok(totals)
    }

    fn score_into(&self, data: &Sequences, totals: &mut [f64]) -> Result<()> {
        self.check(data)?;
        let batching = Batching::for_sums(self, data);
        let work =
            |part: Part<()>| self.forward_part(data, batching, part.sequences, part.totals, None);
        Sharing::new(self, data, batching, 0).run(Part::whole(totals, &mut []), &work, &|(), ()| ())
    }

    /// Fails on the first sequence whose log probability is −∞.
    #[inline]
    pub(super) fn refuse_impossible(&self, data: &Sequences, totals: &[f64]) -> Result<()> {
        match totals.iter().position(|&total| total == f64::NEG_INFINITY) {
            Some(sequence) => Err(self.impossible(data, sequence)),
            None => Ok(()),
        }
    }

    /// The error that names the first impossible step of a sequence of probability 0.
    #[cold]
    pub fn impossible(&self, data: &Sequences, sequence: usize) -> Error {
        let (first, mut step) = (data.range(sequence).start, None);
        let mut watch = |row: usize, alpha: &[f64]| {
            if step.is_none() && alpha.iter().all(|&alpha| alpha == f64::NEG_INFINITY) {
                step = Some(row - first);
            }
        };
        match self.forward_part(
            data,
            Batching::singly(self),
            sequence..sequence + 1,
            &mut [0.0],
            Some((Alphas::Logarithms, &mut watch)),
        ) {
            Ok(()) => Error::Impossible { sequence, step },
            Err(error) => error,
        }
    }

    pub(super) fn forward_part(
        &self,
        data: &Sequences,
        batching: Batching,
        sequences: std::ops::Range<usize>,
        totals: &mut [f64],
        mut filtered: Option<Filtered>,
    ) -> Result<()> {
        let (first, mut round, mut wary) = (sequences.start, Round::default(), 0usize);
        for batch in batching.batches(data, sequences) {
            let totals = &mut totals[batch.sequences.start - first..batch.sequences.end - first];
            exactly!(self, wary, |arithmetic| {
                let mut memory = Scratch::new(Forward::memory(arithmetic, &batch));
                Forward::new(self, arithmetic, &batch, &mut round, &mut memory).run(
                    totals,
                    |pass| {
                        if let Some(filtered) = &mut filtered {
                            pass.report(filtered);
                        }
                    },
                )?
            });
        }
        Ok(())
    }
}

impl<A: Arithmetic> Forward<'_, A> {
    fn report(&self, (form, receive): &mut Filtered) {
        let mut values = Scratch::new(self.trellis.automaton.states());
        for (row, alpha) in self.round.rows().zip(self.alphas.chunks_exact(self.arithmetic.width()))
        {
            match form {
                Alphas::Plain => self.arithmetic.relative(alpha, &mut values),
                Alphas::Logarithms => (0..)
                    .zip(values.iter_mut())
                    .for_each(|(state, log)| *log = self.arithmetic.log(alpha, state)),
            }
            receive(row, &values);
        }
    }
}
