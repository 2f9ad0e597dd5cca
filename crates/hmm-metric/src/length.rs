//! The sum over words of one length: X₁ = W ∘ start·startᵀ and Xₜ₊₁ = W ∘ (Aᵀ·Xₜ·B).

use hmm_kernels::{sandwich, wide::Wide};
use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use crate::graph::{Arcs, Graph, step};
use crate::series::{begin, finish, step_rounding};

/// Longer words go the general way, which stops once the steps have become alike.
const LONGEST_PLAIN: usize = 1000;
/// A sum above this has lost nothing to underflow, since no step makes a loss grow.
const TRUSTED: f64 = 1e-250;

/// X₁.
pub(crate) fn first_step(a: &Graph, b: &Graph, w: ArrayView2<Wide>) -> Array2<Wide> {
    let mut x = Vec::new();
    begin(a, b, &mut x);
    emitted(Array2::from_shape_vec(w.dim(), x).expect("one value for each pair"), w)
}

/// Xₜ₊₁ from Xₜ.
pub(crate) fn next_step(a: &Arcs, b: &Arcs, w: ArrayView2<Wide>, x: &Array2<Wide>) -> Array2<Wide> {
    emitted(step(a, b, x.view()), w)
}

fn emitted(mut x: Array2<Wide>, w: ArrayView2<Wide>) -> Array2<Wide> {
    x.zip_mut_with(&w, |x, &overlap| *x = (*x * overlap).normalised());
    x
}

/// ln ⟨A,B⟩ over words of `length` steps. `room` is to work in.
pub(crate) fn log_inner(
    a: &Graph,
    b: &Graph,
    w: ArrayView2<Wide>,
    length: usize,
    room: &mut Vec<f64>,
) -> f64 {
    let is_small = w.nrows().max(w.ncols()) <= sandwich::MAX_SIDE && length <= LONGEST_PLAIN;
    let plain = is_small.then(|| in_plain_numbers(a, b, w, length, room)).flatten();
    plain.unwrap_or_else(|| in_wide_numbers(a, b, w, length))
}

/// In units of the largest overlap; `None` if the sum is too small for those.
fn in_plain_numbers(
    a: &Graph,
    b: &Graph,
    w: ArrayView2<Wide>,
    length: usize,
    room: &mut Vec<f64>,
) -> Option<f64> {
    let (shape, w) = (w.dim(), w.to_slice().expect("row-major"));
    let scale = Wide::scale_of(w.iter().copied());
    let largest = w
        .iter()
        .map(|overlap| overlap.over(scale))
        .reduce(f64::max)
        .filter(|&largest| largest > 0.0)?;
    let unit = scale * largest;
    room.clear();
    room.extend(w.iter().map(|overlap| overlap.over(unit)));
    room.resize(2 * w.len(), 0.0);
    let (w, x) = room.split_at_mut(w.len());
    let w = ArrayView2::from_shape(shape, w).expect("one value for each pair");
    let mut x = ArrayViewMut2::from_shape(shape, x).expect("one value for each pair");
    for (at, chance) in pairs(&a.starts, &b.starts) {
        x[at] = chance * w[at];
    }
    sandwich::repeat([a.matrix().view(), b.matrix().view(), w.view()], x.view_mut(), length - 1);
    let sum: f64 = pairs(&a.ends, &b.ends).map(|(at, chance)| x[at] * chance).sum();
    (sum > TRUSTED).then(|| sum.ln() + length as f64 * unit.ln())
}

fn pairs(
    first: &[(usize, Wide)],
    second: &[(usize, Wide)],
) -> impl Iterator<Item = ([usize; 2], f64)> {
    first
        .iter()
        .flat_map(move |&(i, p)| second.iter().map(move |&(j, q)| ([i, j], (p * q).to_f64())))
}

fn in_wide_numbers(a: &Graph, b: &Graph, w: ArrayView2<Wide>, length: usize) -> f64 {
    let tolerance = step_rounding(0) / 2.0;
    let mut x = first_step(a, b, w);
    let mut log_rest = 0.0;
    for left in (0..length - 1).rev() {
        let next = next_step(a.all(), b.all(), w, &x);
        let previous = std::mem::replace(&mut x, next);
        // Once a step multiplies all pairs by one factor, so does every later step.
        if let Some(log_factor) = log_common_factor(&x, &previous, tolerance) {
            log_rest = left as f64 * log_factor;
            break;
        }
    }
    finish(a, b, x.as_slice().expect("row-major")).ln() + log_rest
}

fn log_common_factor(new: &Array2<Wide>, old: &Array2<Wide>, tolerance: f64) -> Option<f64> {
    let mut pairs = new.iter().zip(old).filter(|(new, old)| !new.is_zero() || !old.is_zero());
    let Some((&top, &bottom)) = pairs.next() else { return Some(0.0) };
    let common = !top.is_zero()
        && !bottom.is_zero()
        && pairs.all(|(&new, &old)| ((new * bottom).over(old * top) - 1.0).abs() <= tolerance);
    common.then(|| top.ln_over(bottom))
}
