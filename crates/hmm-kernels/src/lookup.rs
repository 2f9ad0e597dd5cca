//! Tables whose rows are chosen by numbers held as `f64`. NaN chooses the last row.

use crate::vectorised;

/// Whether every value is NaN or a whole number below `count`.
pub fn all_indices(values: &[f64], count: usize) -> bool {
    let valid = |x: f64| x.is_nan() | ((x >= 0.0) & (x < count as f64) & (x == x.trunc()));
    vectorised!(_simd => values.iter().fold(true, |all, &x| all & valid(x)))
}

/// Copies, for each index, that row of `table` to the next row of `out`.
pub fn copy_rows(table: &[f64], width: usize, indices: &[f64], out: &mut [f64]) {
    let last = table.len() / width - 1;
    with_width!(width => for (&index, row) in indices.iter().zip(out.chunks_exact_mut(width)) {
        row.copy_from_slice(&table[position(index, last) * width..][..width]);
    });
}

/// Adds, for each index, the next row of `rows` to that row of `table`.
pub fn add_rows(table: &mut [f64], width: usize, indices: &[f64], rows: &[f64]) {
    let last = table.len() / width - 1;
    with_width!(width => for (&index, row) in indices.iter().zip(rows.chunks_exact(width)) {
        let sums = &mut table[position(index, last) * width..][..width];
        sums.iter_mut().zip(row).for_each(|(sum, x)| *sum += x);
    });
}

#[inline(always)]
fn position(index: f64, last: usize) -> usize {
    // Adding 2⁵² leaves a whole number in the low bits, and NaN far above any row.
    const SHIFT: f64 = (1u64 << 52) as f64;
    ((index + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits())).min(last as u64) as usize
}

/// Runs a loop with a short row's width as a constant, so that a row is a few instructions.
macro_rules! with_width {
    ($width:ident => $body:expr) => {
        with_width!($width => $body, 2 3 4 5 6 7 8)
    };
    ($width:ident => $body:expr, $($constant:literal)*) => {
        vectorised!(_simd => match $width {
            $($constant => {
                let $width = $constant;
                $body
            })*
            _ => $body,
        })
    };
}
use with_width;
