//! Cutting sequences into blocks.
//!
//! A batch is a few neighbouring sequences. Short ones fill one block together, which keeps
//! scoring efficient; long ones take several rounds, each with the next piece of every sequence.

use std::ops::Range;

use arrayvec::ArrayVec;
use hmm_kernels::chain::{LOCKSTEP, Track, stride};

use super::Trellis;
use crate::Sequences;

/// The most sequences in a batch.
const MOST_SEQUENCES: usize = 32;
/// Frames × states in a block, so that its few arrays stay in the nearest caches.
const BLOCK_CELLS: usize = 4096;
/// The fewest frames that are worth a call to an emission model.
const LEAST_FRAMES: usize = 64;
/// A backward pass keeps a batch of up to this many cells whole. Of a larger one it keeps only the
/// vector before each block, and scores the block a second time.
const KEPT_CELLS: usize = 1 << 21;

/// How a trellis batches some data.
#[derive(Clone, Copy)]
pub(super) struct Batching {
    /// Values held for each frame.
    cells: usize,
    /// The fewest sequences in a batch.
    pub abreast: usize,
}

impl Batching {
    /// Batches with one long sequence at a time.
    #[inline]
    pub fn singly(trellis: &Trellis) -> Self {
        let arcs = trellis.arc_scores.map_or(0, |_| trellis.automaton.arcs().len());
        Self {
            cells: stride(trellis.automaton.states()).max(trellis.emission.densities()) + arcs,
            abreast: 1,
        }
    }

    /// Batches with long sequences abreast, where that is faster and leaves work for a second
    /// thread.
    #[inline]
    pub fn for_sums(trellis: &Trellis, data: &Sequences) -> Self {
        let pays = trellis.automaton.states() > 8
            && data.count() >= 2 * LOCKSTEP
            && trellis.scaled().is_some();
        Self { abreast: if pays { LOCKSTEP } else { 1 }, ..Self::singly(trellis) }
    }

    #[inline]
    pub fn batches<'a>(
        self,
        data: &'a Sequences<'a>,
        mut sequences: Range<usize>,
    ) -> impl Iterator<Item = Batch<'a>> {
        let block = (BLOCK_CELLS / self.cells).max(LEAST_FRAMES);
        std::iter::from_fn(move || {
            let first = sequences.next()?;
            let rows = data.range(first);
            let (mut end, mut longest) = (rows.end, rows.len());
            while !sequences.is_empty() && sequences.start - first < MOST_SEQUENCES {
                let next = data.range(sequences.start);
                let whole_groups = (sequences.start - first).is_multiple_of(self.abreast);
                if next.end - rows.start > block && whole_groups {
                    break;
                }
                (end, longest) = (next.end, longest.max(next.len()));
                sequences.start += 1;
            }
            let (sequences, rows) = (first..sequences.start, rows.start..end);
            Some(Batch { data, sequences, rows, longest, piece: block, cells: self.cells })
        })
    }
}

/// Neighbouring sequences that pass through the trellis together.
pub(super) struct Batch<'a> {
    pub data: &'a Sequences<'a>,
    pub sequences: Range<usize>,
    pub rows: Range<usize>,
    pub longest: usize,
    /// The frames that a round takes from each sequence.
    piece: usize,
    cells: usize,
}

impl Batch<'_> {
    /// The batch in a single round, if the memory for that is modest.
    #[inline]
    pub fn kept_whole(self) -> Self {
        if self.rows.len() * self.cells <= KEPT_CELLS {
            Self { piece: self.longest, ..self }
        } else {
            self
        }
    }

    #[inline]
    pub fn rounds(&self) -> usize {
        if self.longest <= self.piece {
            self.longest.min(1)
        } else {
            self.longest.div_ceil(self.piece)
        }
    }

    /// No round has more frames than this.
    #[inline]
    pub fn most_frames(&self) -> usize {
        self.rows.len().min(self.piece * self.sequences.len())
    }

    /// Makes `round` this batch's round number `index`.
    #[inline]
    pub fn fill(&self, round: &mut Round, index: usize) {
        round.tracks.clear();
        round.origins.clear();
        (round.frames, round.passed) = (0, index * self.piece);
        for (slot, sequence) in self.sequences.clone().enumerate() {
            let rows = self.data.range(sequence);
            let (first, rest) =
                (rows.start + round.passed, rows.len().saturating_sub(round.passed));
            if rest > 0 {
                let end = round.frames + rest.min(self.piece);
                round.tracks.push(Track {
                    slot,
                    rows: round.frames..end,
                    ends: rest <= self.piece,
                });
                round.origins.push(first);
                round.frames = end;
            }
        }
    }
}

/// One block: a piece of each sequence of a batch that is not yet finished.
#[derive(Default)]
pub(super) struct Round {
    pub tracks: ArrayVec<Track, MOST_SEQUENCES>,
    /// The data's row at which each piece begins.
    origins: ArrayVec<usize, MOST_SEQUENCES>,
    pub frames: usize,
    /// The frames of each sequence that earlier rounds took.
    pub passed: usize,
}

impl Round {
    /// Each piece, with its rows in the data.
    #[inline]
    pub fn pieces(&self) -> impl Iterator<Item = (&Track, Range<usize>)> {
        self.tracks
            .iter()
            .zip(&self.origins)
            .map(|(track, &origin)| (track, origin..origin + track.rows.len()))
    }

    /// The data's row for each frame of the block.
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.pieces().flat_map(|(_, rows)| rows)
    }

    /// The block's rows in the data, if they are consecutive.
    #[inline]
    pub fn consecutive(&self) -> Option<Range<usize>> {
        let (first, (_, last)) = (self.origins[0], self.pieces().last()?);
        (last.end - first == self.frames).then_some(first..last.end)
    }
}
