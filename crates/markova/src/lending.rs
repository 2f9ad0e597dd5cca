//! Values for a column in which some part of the data has none at all. A model of that part then
//! finds in the column what is usual elsewhere, and not what its template happened to hold.

use ndarray::{ArrayView1, ArrayViewMut1};

/// No more values than about this are lent from one source.
const MOST: usize = 1000;
/// A prime, so that stepping by it visits the values in no order of theirs.
const STRIDE: usize = 7919;

/// Some of the values present.
pub(crate) fn donors(column: ArrayView1<f64>) -> Vec<f64> {
    let present = || column.iter().copied().filter(|x| !x.is_nan());
    present().step_by(present().count().div_ceil(MOST).max(1)).collect()
}

pub(crate) fn is_blank(column: ArrayView1<f64>) -> bool {
    column.iter().all(|x| x.is_nan())
}

/// Fills a column from the donors, if there are any.
pub(crate) fn fill(mut column: ArrayViewMut1<f64>, donors: &[f64]) {
    if !donors.is_empty() {
        column
            .indexed_iter_mut()
            .for_each(|(row, value)| *value = donors[row * STRIDE % donors.len()]);
    }
}
