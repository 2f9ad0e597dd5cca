//! Kaldi's compressed matrices.
//!
//! A header gives the range of all values. `CM2` and `CM3` divide it evenly among 16-bit and 8-bit
//! codes, row by row. `CM` has, column by column, 8-bit codes that interpolate between that column's
//! least value, its quartiles and its greatest.

use std::io::{self, BufRead, Write};

use ndarray::{Array2, ArrayView2};

use super::kaldi::{matrix, take, unknown};
use super::{bounds, numbers};
use crate::Result;

/// The codes of a column's four marks.
const KNOTS: [f32; 4] = [0.0, 64.0, 192.0, 255.0];

/// The bytes that those marks take, as 16-bit codes.
const MARKS: usize = 2 * KNOTS.len();

const WIDE: f32 = u16::MAX as f32;
const NARROW: f32 = u8::MAX as f32;

/// The value at `x` on the broken line through four points.
fn interpolate(x: f32, from: [f32; 4], to: [f32; 4]) -> f32 {
    let piece = usize::from(x > from[1]) + usize::from(x > from[2]);
    let share = (x - from[piece]) / (from[piece + 1] - from[piece]);
    to[piece] + (to[piece + 1] - to[piece]) * share
}

/// Reads what follows the name of the type.
pub(super) fn read(name: &[u8], reader: &mut dyn BufRead) -> Result<Array2<f64>> {
    if !matches!(name, b"CM " | b"CM2 " | b"CM3 ") {
        return Err(unknown());
    }
    let scale = numbers(&take(reader, 8)?, f32::from_le_bytes);
    let value = |code: f32, top: f32| scale[0] as f32 + scale[1] as f32 * (code / top);
    let wide = |bytes| value(u16::from_le_bytes(bytes).into(), WIDE);
    let shape = numbers(&take(reader, 8)?, u32::from_le_bytes);
    let (rows, columns) = (shape[0] as usize, shape[1] as usize);
    let count = rows.saturating_mul(columns);
    let values = match name {
        b"CM2 " => numbers(&take(reader, count.saturating_mul(2))?, wide),
        b"CM3 " => numbers(&take(reader, count)?, |[code]| value(code.into(), NARROW)),
        _ => {
            let marks = numbers(&take(reader, columns.saturating_mul(MARKS))?, wide);
            let marks: Vec<_> =
                marks.as_chunks().0.iter().map(|four| four.map(|x| x as f32)).collect();
            let codes = take(reader, count)?;
            let at = |place: usize| {
                let (row, column) = (place / columns, place % columns);
                f64::from(interpolate(codes[column * rows + row].into(), KNOTS, marks[column]))
            };
            (0..count).map(at).collect()
        }
    };
    Ok(matrix((rows, columns), values))
}

/// Writes a matrix that is not empty, from the name of its type on.
pub(super) fn write(frames: ArrayView2<f64>, file: &mut dyn Write) -> io::Result<()> {
    let (least, greatest) = bounds(frames)?;
    let range = if greatest > least { greatest - least } else { 1.0 };
    let code = |value: f64| ((value as f32 - least) / range * WIDE).round() as u16;
    // With so few rows, the marks would cost more than the wider codes.
    let is_short = frames.nrows() <= MARKS;
    file.write_all(if is_short { b"CM2 " } else { b"CM " })?;
    let (rows, columns) = (frames.nrows() as u32, frames.ncols() as u32);
    file.write_all(
        [least.to_bits(), range.to_bits(), rows, columns].map(u32::to_le_bytes).as_flattened(),
    )?;
    if is_short {
        return frames.iter().try_for_each(|&value| file.write_all(&code(value).to_le_bytes()));
    }
    let mut codes = Vec::with_capacity(frames.len());
    for column in frames.columns() {
        let marks = marks(column.iter().map(|&value| code(value)).collect());
        file.write_all(marks.map(u16::to_le_bytes).as_flattened())?;
        let narrow = |&value| interpolate(code(value).into(), marks.map(f32::from), KNOTS).round();
        codes.extend(column.iter().map(|value| narrow(value) as u8));
    }
    file.write_all(&codes)
}

/// The least code, the quartiles and the greatest, moved apart until they all differ.
fn marks(mut codes: Vec<u16>) -> [u16; 4] {
    codes.sort_unstable();
    let count = codes.len();
    let mut marks = [0, count / 4, 3 * count / 4, count - 1].map(|rank| codes[rank]);
    let mut lowest = 0;
    for (mark, room) in marks.iter_mut().zip([3, 2, 1, 0]) {
        *mark = (*mark).clamp(lowest, u16::MAX - room);
        lowest = mark.saturating_add(1);
    }
    marks
}
