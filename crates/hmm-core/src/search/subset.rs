//! A small part of a large data set, on which starts are compared.
//!
//! The data is cut into pieces. Most of those chosen are evenly spaced; the rest are the least like
//! any chosen so far, so that a rare regime is not missed.

use std::ops::Range;

use ndarray::{Array2, Axis};

use super::features::Features;
use crate::{Emission, Hmm, Result, Sequences};

/// A subset has this share of the rows, within [`ROWS`].
const SHARE: usize = 16;
const ROWS: (usize, usize) = (1_000, 20_000);
/// Whatever those say, it has this many rows for each state, and this many values for each
/// parameter.
const ROWS_PER_STATE: usize = 150;
const VALUES_PER_PARAMETER: usize = 40;
/// Long sequences are cut so that a subset has about this many pieces.
const PIECES: usize = 32;
/// One in this many is chosen for being unusual.
const UNUSUAL: usize = 4;

/// The subset, or `None` when all the data is needed or is little more.
pub(super) fn of<E: Emission>(
    shape: &Hmm<E>,
    data: &Sequences,
    parameters: usize,
) -> Result<Option<Sequences<'static>>> {
    let columns = shape.emission().columns();
    let wanted = (data.rows() / SHARE)
        .clamp(ROWS.0, ROWS.1)
        .max(ROWS_PER_STATE * shape.states())
        .max(VALUES_PER_PARAMETER * parameters / columns.max(1));
    // A few labels can decide what every state means, so none may be dropped.
    if data.rows() < 2 * wanted || super::labelled_rows(data) > 0 {
        return Ok(None);
    }
    let pieces = pieces(shape, data, wanted / PIECES);
    let count = (wanted * pieces.len()).div_ceil(data.rows()).max(PIECES / UNUSUAL);
    if 2 * count > pieces.len() {
        return Ok(None);
    }
    let chosen = choose(&summaries(data, &pieces, columns), pieces.len(), count);
    Sequences::concatenate(chosen.into_iter().map(|piece| data.block(pieces[piece].clone())))
        .map(Some)
}

/// Whole sequences, unless the model can begin and stop anywhere.
fn pieces<E: Emission>(shape: &Hmm<E>, data: &Sequences, length: usize) -> Vec<Range<usize>> {
    let automaton = shape.automaton();
    let anywhere = automaton.end().is_none()
        && !automaton.start().contains(&0.0)
        && automaton.is_irreducible();
    let length = if anywhere { length + shape.emission().lags() } else { data.rows() };
    let cut = |rows: Range<usize>| {
        rows.clone().step_by(length).map(move |first| first..rows.end.min(first + length))
    };
    data.ranges().flat_map(cut).collect()
}

/// The least, the greatest and the mean of each column in each piece.
fn summaries(data: &Sequences, pieces: &[Range<usize>], columns: usize) -> Features {
    let mut table = Array2::zeros((pieces.len(), 3 * columns));
    for (rows, mut summary) in pieces.iter().zip(table.outer_iter_mut()) {
        for (index, column) in data.block(rows.clone()).axis_iter(Axis(1)).take(columns).enumerate()
        {
            let (mut least, mut most, mut sum) = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
            let mut count = 0usize;
            for &x in column.iter().filter(|x| !x.is_nan()) {
                (least, most) =
                    (if x < least { x } else { least }, if x > most { x } else { most });
                (sum, count) = (sum + x, count + 1);
            }
            (summary[3 * index], summary[3 * index + 1]) = (least, most);
            summary[3 * index + 2] = sum / count as f64;
        }
    }
    Features::new(table.view())
}

fn choose(summaries: &Features, pieces: usize, count: usize) -> Vec<usize> {
    let unusual = (count / UNUSUAL).min(PIECES / UNUSUAL);
    let even = count - unusual;
    let mut chosen: Vec<_> = (0..even).map(|place| (2 * place + 1) * pieces / (2 * even)).collect();
    let mut gaps = vec![f64::INFINITY; pieces];
    chosen.iter().for_each(|&piece| gaps[piece] = f64::NEG_INFINITY);
    let mut latest: Vec<_> = chosen.iter().copied().step_by(even.div_ceil(PIECES)).collect();
    for _ in 0..unusual {
        for piece in latest.drain(..) {
            let distances = summaries.distances(&summaries.row(piece));
            gaps.iter_mut().zip(distances).for_each(|(gap, distance)| *gap = gap.min(distance));
        }
        let farthest = (0..pieces).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b])).unwrap_or(0);
        gaps[farthest] = f64::NEG_INFINITY;
        latest.push(farthest);
        chosen.push(farthest);
    }
    chosen.sort_unstable();
    chosen
}
