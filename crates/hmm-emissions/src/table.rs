//! Matrices as slices and as the lists of rows in a file.

use hmm_core::{Error, Result};
use ndarray::{Array2, ArrayView2};

/// A block's values.
pub fn flat(block: ArrayView2<'_, f64>) -> &[f64] {
    block.to_slice().expect("blocks are contiguous")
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
