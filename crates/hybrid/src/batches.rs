//! Cutting an epoch's utterances into batches that suit a network.

use hmm_kernels::dense::SIDE;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::targets::Example;
use crate::{Shape, Strand};

/// Pieces of utterances are at most so many steps long, so that a batch hears many voices.
const PIECE: usize = 48;
const RECURRENT_PIECE: usize = 24;
/// The rows in a part of a batch, for a network that reads its hidden layers at offsets.
const PART: usize = 4 * SIDE;
/// The strands in a part, for a recurrent network.
const LANES: usize = SIDE / 2;

/// The parts of one step.
pub(crate) type Batch<'a> = Vec<Vec<Strand<'a>>>;

fn strand<'a>(at: usize, example: &'a Example, first: usize, step: usize) -> Strand<'a> {
    let features = example.features.as_slice().expect("the standard layout");
    let rows = example.features.nrows().saturating_sub(first).div_ceil(step);
    Strand { utterance: at, features, first, rows }
}

/// Shuffled pieces of one strand from each example, in batches of about `size` rows.
pub(crate) fn of_pieces<'a>(
    shape: &Shape,
    examples: &'a [Example],
    size: usize,
    rng: &mut dyn Rng,
) -> Vec<Batch<'a>> {
    let (step, mut pieces) = (usize::from(shape.step), Vec::new());
    let (longest, part) = match (shape.is_recurrent(), shape.reach()) {
        (true, _) => (RECURRENT_PIECE, 0),
        (false, 0) => (1, SIDE),
        (false, _) => (PIECE, PART),
    };
    for (at, example) in examples.iter().enumerate() {
        let first = rng.random_range(0..step.min(example.features.nrows()).max(1));
        let whole = strand(at, example, first, step);
        let count = whole.rows.div_ceil(longest);
        let edge = |piece: usize| piece * whole.rows / count;
        pieces.extend((0..count).map(|piece| whole.part(edge(piece)..edge(piece + 1), step)));
    }
    pieces.shuffle(rng);
    if shape.is_recurrent() {
        return batched(pieces.chunks(LANES).map(<[_]>::to_vec).collect(), size);
    }
    // A piece is cut where a part is full, so that no strip has idle rows.
    let (mut parts, mut room) = (Vec::<Vec<Strand>>::new(), 0);
    for mut piece in pieces {
        while piece.rows > 0 {
            if room == 0 {
                room = part;
                parts.push(Vec::new());
            }
            let taken = room.min(piece.rows);
            parts.last_mut().expect("there is one").push(piece.part(0..taken, step));
            (piece, room) = (piece.part(taken..piece.rows, step), room - taken);
        }
    }
    batched(parts, size)
}

/// Whole examples in random order, each by the frames in the middles of its steps.
pub(crate) fn of_utterances<'a>(
    shape: &Shape,
    examples: &'a [Example],
    size: usize,
    rng: &mut dyn Rng,
) -> Vec<Batch<'a>> {
    let step = usize::from(shape.step);
    let strands = examples.iter().enumerate().map(|(at, own)| strand(at, own, step / 2, step));
    let mut strands: Vec<_> = strands.filter(|strand| strand.rows > 0).collect();
    strands.shuffle(rng);
    let (mut parts, mut rows) = (Vec::<Vec<Strand>>::new(), 0);
    let full = if shape.is_recurrent() { size } else { PART };
    for strand in strands {
        match parts.last_mut().filter(|last| rows < full && last.len() < LANES) {
            Some(last) => last.push(strand),
            None => {
                parts.push(vec![strand]);
                rows = 0;
            }
        }
        rows += strand.rows;
    }
    batched(parts, size)
}

/// Batches of an even number of parts, and of even sizes: a last one of a few rows would be noise.
fn batched(parts: Vec<Vec<Strand>>, size: usize) -> Vec<Batch> {
    let rows: usize = parts.iter().flatten().map(|strand| strand.rows).sum();
    let each = 2 * (size * parts.len() + rows).checked_div(2 * rows).unwrap_or(1).max(1);
    let (count, all) = (parts.len().div_ceil(each), parts.len());
    let mut parts = parts.into_iter();
    let take = |batch: usize| {
        parts.by_ref().take((batch + 1) * all / count - batch * all / count).collect()
    };
    (0..count).map(take).collect()
}
