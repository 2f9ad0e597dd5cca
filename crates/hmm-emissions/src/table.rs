//! Matrices as slices and as the lists of rows in a file.

use std::ops::Range;

use hmm_core::{Error, Result, Sequences};
use ndarray::{Array2, ArrayView, ArrayView2, ArrayViewMut2, Dimension, s};

/// A block's values.
pub fn flat<D: Dimension>(block: ArrayView<'_, f64, D>) -> &[f64] {
    block.to_slice().expect("blocks are contiguous")
}

/// A block's values, to be changed.
pub fn flat_mut(block: ArrayViewMut2<'_, f64>) -> &mut [f64] {
    block.into_slice().expect("blocks are contiguous")
}

/// A matrix as a list of rows.
pub fn rows(matrix: ArrayView2<f64>) -> Vec<Vec<f64>> {
    matrix.outer_iter().map(|row| row.to_vec()).collect()
}

/// A list of rows as a matrix; `name` is its place in the file.
pub fn from_rows(rows: &[Vec<f64>], name: &str) -> Result<Array2<f64>> {
    let width = rows.first().map_or(0, Vec::len);
    if let Some(row) = rows.iter().position(|row| row.len() != width) {
        return Err(Error::InvalidModel(format!(
            "row {row} of {name} has {} numbers, but row 0 has {width}",
            rows[row].len()
        )));
    }
    Ok(Array2::from_shape_fn((rows.len(), width), |(i, j)| rows[i][j]))
}

/// The same sequences with only some of their columns.
pub fn select_columns(data: &Sequences, columns: Range<usize>) -> Result<Sequences<'static>> {
    if columns.end > data.columns() {
        return Err(Error::Columns { expected: columns.end, found: data.columns() });
    }
    let lengths: Vec<_> = data.ranges().map(|rows| rows.len()).collect();
    Sequences::owned(
        data.frames().slice(s![.., columns]).as_standard_layout().into_owned(),
        &lengths,
    )
}
