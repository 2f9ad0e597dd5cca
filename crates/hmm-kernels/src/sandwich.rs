//! The map X ↦ W ∘ (Aᵀ·X·B), repeated on matrices small enough to stay in registers.

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::{simd::*, vectorised};

/// The longest side of a matrix.
pub const MAX_SIDE: usize = 16;

/// Applies the map to `x` so many times. `a` and `b` are square, and `w` has the shape of `x`.
pub fn repeat([a, b, w]: [ArrayView2<f64>; 3], x: ArrayViewMut2<f64>, times: usize) {
    vectorised!(simd => match x.nrows().max(x.ncols()) {
        ..=4 => padded::<_, f64x4<_>, 4, 1>(simd, [a, b, w], x, times),
        5..=8 => padded::<_, f64x8<_>, 8, 1>(simd, [a, b, w], x, times),
        _ => padded::<_, f64x8<_>, MAX_SIDE, 2>(simd, [a, b, w], x, times),
    })
}

/// On matrices padded with zeros to the side N, each row of which is R vectors.
#[inline(always)]
fn padded<S: Simd, V: Lanes<S>, const N: usize, const R: usize>(
    simd: S,
    [a, b, w]: [ArrayView2<f64>; 3],
    mut x: ArrayViewMut2<f64>,
    times: usize,
) {
    let (a, b, w, mut now) = (square::<N>(a.t()), square(b), square::<N>(w), square(x.view()));
    for _ in 0..times {
        let moved = product::<S, V, N, R>(simd, &now, &b);
        now = product::<S, V, N, R>(simd, &a, &moved);
        for (row, w) in now.iter_mut().zip(&w) {
            for at in (0..R).map(|r| r * V::LEN) {
                (V::load(simd, row, at) * V::load(simd, w, at)).store(row, at);
            }
        }
    }
    x.indexed_iter_mut().for_each(|((i, j), value)| *value = now[i][j]);
}

#[inline(always)]
fn square<const N: usize>(matrix: ArrayView2<f64>) -> [[f64; N]; N] {
    let mut square = [[0.0; N]; N];
    for (i, row) in square.iter_mut().enumerate().take(matrix.nrows()) {
        for (j, value) in row[..matrix.ncols()].iter_mut().enumerate() {
            *value = matrix[[i, j]];
        }
    }
    square
}

#[inline(always)]
fn product<S: Simd, V: Lanes<S>, const N: usize, const R: usize>(
    simd: S,
    left: &[[f64; N]; N],
    right: &[[f64; N]; N],
) -> [[f64; N]; N] {
    let mut product = [[0.0; N]; N];
    for (row, factors) in product.iter_mut().zip(left) {
        for at in (0..R).map(|r| r * V::LEN) {
            let mut sum = V::splat(simd, 0.0);
            for (&factor, other) in factors.iter().zip(right) {
                sum = V::load(simd, other, at).mul_add(factor, sum);
            }
            sum.store(row, at);
        }
    }
    product
}
