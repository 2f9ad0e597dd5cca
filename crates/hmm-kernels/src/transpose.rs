//! Matrix transposes in 8×8 register tiles.

use ndarray::Array2;

use crate::{simd::*, vectorised};

/// Transposes the `rows` × `columns` matrix whose row r begins at `from[r * from_stride]`, so that
/// its column c begins at `to[c * to_stride]`.
///
/// Entries of `to` between and after the written rows are scratch: they may receive copies of
/// other entries of `from`, or zeros. That lets every tile be one of full width.
pub fn transpose(
    from: &[f64],
    from_stride: usize,
    (rows, columns): (usize, usize),
    to: &mut [f64],
    to_stride: usize,
) {
    if (columns == 1 && from_stride == 1) || (rows == 1 && to_stride == 1) {
        to[..rows * columns].copy_from_slice(&from[..rows * columns]);
        return;
    }
    vectorised!(simd => {
        // A ragged tile spills into the next row of `to`, so it goes before the tile that owns it.
        for row in (0..rows.div_ceil(8)).rev().map(|tile| tile * 8) {
            let height = (rows - row).min(8);
            for column in (0..columns.div_ceil(8)).map(|tile| tile * 8) {
                let source = (&from[row * from_stride + column..], from_stride, height);
                let lines = turn(load_tile(simd, source));
                let width = (columns - column).min(8);
                store_tile(lines, (&mut to[column * to_stride + row..], to_stride, width));
            }
        }
    });
}

#[inline(always)]
fn load_tile<S: Simd>(simd: S, (from, stride, count): (&[f64], usize, usize)) -> [f64x8<S>; 8] {
    let mut lines = [f64x8::splat(simd, 0.0); 8];
    for (i, line) in lines.iter_mut().enumerate() {
        if i < count {
            *line = load_up_to(simd, &from[i * stride..]);
        }
    }
    lines
}

#[inline(always)]
fn store_tile<S: Simd>(lines: [f64x8<S>; 8], (to, stride, count): (&mut [f64], usize, usize)) {
    for (i, line) in lines.into_iter().enumerate() {
        if i < count {
            store_up_to(line, &mut to[i * stride..]);
        }
    }
}

/// Three perfect shuffles turn rows into columns.
#[inline(always)]
pub(crate) fn turn<S: Simd>(mut lines: [f64x8<S>; 8]) -> [f64x8<S>; 8] {
    for _ in 0..3 {
        let before = lines;
        for i in 0..4 {
            (lines[2 * i], lines[2 * i + 1]) = before[i].interleave(before[i + 4]);
        }
    }
    lines
}

/// Copies the first `width` entries of each row of `stride` to rows that follow without a gap.
pub fn narrow_rows(from: &[f64], stride: usize, to: &mut [f64], width: usize) {
    if width == stride {
        return to.copy_from_slice(from);
    }
    vectorised!(simd => for (row, values) in from.chunks_exact(stride).enumerate() {
        // A whole register spills into the next row, which is written after this one.
        match stride {
            4 => store_up_to(f64x4::load(simd, values, 0), &mut to[row * width..]),
            8 => store_up_to(f64x8::load(simd, values, 0), &mut to[row * width..]),
            _ => to[row * width..][..width].copy_from_slice(&values[..width]),
        }
    });
}

/// The row-major matrix that has these columns, each of so many rows.
pub fn side_by_side(rows: usize, columns: &[impl AsRef<[f64]>]) -> Array2<f64> {
    let mut values = crate::memory::zeros(rows * columns.len());
    for (row, frame) in values.chunks_exact_mut(columns.len().max(1)).enumerate() {
        frame.iter_mut().zip(columns).for_each(|(value, column)| *value = column.as_ref()[row]);
    }
    Array2::from_shape_vec((rows, columns.len()), values).expect("the rows are whole")
}
