//! Sharing sequences among threads.
//!
//! The sequences are halved until a part is small, and results are merged up the same tree. The
//! tree depends only on the model and the data.

use std::ops::Range;

use super::Trellis;
use super::batch::Batching;
use crate::{Result, Sequences};

/// A part of about this many multiplications outweighs the cost of waking a thread.
const GRAIN: usize = 1 << 23;
/// What a frame costs, in multiplications, however small the model.
const FRAME_OVERHEAD: usize = 128;
/// Clearing and merging one sum costs about this many multiplications, and should be a small
/// share of the work.
const SUM_OVERHEAD: usize = 256;

/// Neighbouring sequences, with their share of the results.
pub(super) struct Part<'a, T> {
    pub sequences: Range<usize>,
    /// One value for each sequence.
    pub totals: &'a mut [f64],
    /// The same number of values, possibly none, for each row.
    pub rows: &'a mut [T],
}

impl<'a, T> Part<'a, T> {
    #[inline]
    pub fn whole(totals: &'a mut [f64], rows: &'a mut [T]) -> Self {
        Self { sequences: 0..totals.len(), totals, rows }
    }
}

pub(super) struct Sharing<'a> {
    data: &'a Sequences<'a>,
    /// A part of at most this many frames is not divided.
    frames: usize,
    abreast: usize,
}

impl<'a> Sharing<'a> {
    /// `sums` is the size of each part's own result.
    #[inline]
    pub fn new(trellis: &Trellis, data: &'a Sequences, batching: Batching, sums: usize) -> Self {
        let scoring = 2 * trellis.emission.densities() * trellis.emission.columns();
        let cost = FRAME_OVERHEAD + trellis.automaton.arcs().len() + scoring;
        Self { data, frames: (GRAIN + SUM_OVERHEAD * sums) / cost, abreast: batching.abreast }
    }

    pub fn run<T: Send, R: Send>(
        &self,
        part: Part<T>,
        work: &(impl Fn(Part<T>) -> Result<R> + Sync),
        merge: &(impl Fn(R, R) -> R + Sync),
    ) -> Result<R> {
        let Range { start: first, end } = part.sequences;
        let row = |sequence: usize| self.data.range(sequence).start;
        let (groups, frames) =
            ((end - first) / self.abreast, self.data.range(end - 1).end - row(first));
        if groups < 2 || frames <= self.frames {
            return work(part);
        }
        let nearer_the_middle =
            |group: &usize| (2 * (row(first + group * self.abreast) - row(first))).abs_diff(frames);
        let middle = first + (1..groups).min_by_key(nearer_the_middle).unwrap_or(1) * self.abreast;
        let totals = part.totals.split_at_mut(middle - first);
        let rows = part.rows.split_at_mut(part.rows.len() / frames * (row(middle) - row(first)));
        let mut left = || {
            self.run(Part { sequences: first..middle, totals: totals.0, rows: rows.0 }, work, merge)
        };
        let mut right = || {
            self.run(Part { sequences: middle..end, totals: totals.1, rows: rows.1 }, work, merge)
        };
        let (left, right) = if rayon::current_num_threads() > 1 {
            rayon::join(left, right)
        } else {
            (left(), right())
        };
        Ok(merge(left?, right?))
    }
}
