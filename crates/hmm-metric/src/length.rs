//! The sum over words of one length: X₁ = W ∘ start·startᵀ and Xₜ₊₁ = W ∘ (Aᵀ·Xₜ·B).

use hmm_kernels::wide::Wide;
use ndarray::{Array2, ArrayView2};

use crate::graph::{Arcs, Graph, step};
use crate::series::{begin, finish, step_rounding};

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

/// ln ⟨A,B⟩ over words of `length` steps.
pub(crate) fn log_inner(a: &Graph, b: &Graph, w: ArrayView2<Wide>, length: usize) -> f64 {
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
