//! The growth of ⟨A,B⟩ for each step: the spectral radius of T: X ↦ W ∘ (Aᵀ·X·B), over the pairs
//! of states that can be reached.
//!
//! It is the largest radius of any pair of components. For a positive X the radius lies between the
//! least and the greatest entry of T·X / X (Collatz and Wielandt). Replacing X by √(X ∘ T·X) closes
//! that gap even if the chain is periodic. A small block that mixes slowly goes on by bisection
//! instead: the radius is the least λ for which the series of T/λ converges.

use hmm_kernels::wide::Wide;
use ndarray::{Array2, ArrayView2, Zip, s};

use crate::graph::{Arcs, Graph};
use crate::length::next_step;
use crate::series::{eliminate, solve};
use crate::{Error, Result};

/// The error allowed in the logarithm of a radius, for each unit of that logarithm's size.
pub(crate) const TOLERANCE: f64 = 1e-13;
/// An overlap so small that any series converges at once.
const FAINT: f64 = 1e-100;
const STEPS_BETWEEN_BOUNDS: usize = 8;
/// The largest block for bisection, whose every round costs the cube of this.
const MOST_BISECTED_PAIRS: usize = 400;
/// The updates of single pairs that a larger block may take: a minute or two.
const MOST_UPDATES: usize = 1 << 31;

/// The logarithm of the radius; −∞ if the automata have no long words in common.
pub(crate) fn log_radius(a: &Graph, b: &Graph, w: ArrayView2<Wide>) -> Result<f64> {
    let w = reachable_only(a, b, w)?;
    let mut largest = f64::NEG_INFINITY;
    for rows in a.components() {
        for columns in b.components() {
            let block = w.slice(s![rows.states.clone(), columns.states.clone()]);
            largest = largest.max(log_block_radius(&rows.all, &columns.all, block)?);
        }
    }
    Ok(largest)
}

/// The overlaps, with 0 for each pair that no common word reaches.
fn reachable_only(a: &Graph, b: &Graph, w: ArrayView2<Wide>) -> Result<Array2<Wide>> {
    let faint = w.map(|overlap| if overlap.is_zero() { Wide::ZERO } else { Wide::new(FAINT) });
    let mut x = Vec::new();
    solve(a, b, faint.view(), &mut x, &mut Vec::new())?;
    let mut w = w.to_owned();
    w.iter_mut().zip(x).filter(|(_, x)| x.is_zero()).for_each(|(overlap, _)| *overlap = Wide::ZERO);
    Ok(w)
}

fn settled((low, high): (f64, f64)) -> bool {
    high == f64::NEG_INFINITY || high - low <= TOLERANCE * high.abs().max(1.0)
}

fn log_block_radius(a: &Arcs, b: &Arcs, w: ArrayView2<Wide>) -> Result<f64> {
    if w.len() == 1 {
        return Ok(a.gather(0, |_| b.gather(0, |_| w[[0, 0]])).ln());
    }
    let small = w.len() <= MOST_BISECTED_PAIRS;
    let most_steps = if small { w.len() * w.len() / 4 } else { MOST_UPDATES / w.len() };
    let mut x = w.map(|overlap| if overlap.is_zero() { Wide::ZERO } else { Wide::ONE });
    let mut bounds = (f64::NEG_INFINITY, f64::INFINITY);
    for steps in 0..=most_steps {
        let next = next_step(a, b, w, &x);
        if steps % STEPS_BETWEEN_BOUNDS == 0 {
            bounds = log_bounds(a, b, w, &x, &next);
            if settled(bounds) {
                return Ok(bounds.1);
            }
        }
        let scale = Wide::scale_of(x.iter().zip(&next).map(|(&x, &next)| x * next)).recip();
        x.zip_mut_with(&next, |x, &next| *x = (*x * next * scale).sqrt());
    }
    if small { Ok(bisect(a, b, w, bounds)) } else { Err(Error::Unsettled) }
}

/// Bounds from X and `next` = T·X. Any part of X gives a lower bound, so it takes the part that
/// grows fastest: the rest may belong to a slower class of pairs.
fn log_bounds(
    a: &Arcs,
    b: &Arcs,
    w: ArrayView2<Wide>,
    x: &Array2<Wide>,
    next: &Array2<Wide>,
) -> (f64, f64) {
    let growth = |next: &Wide, x: &Wide| (!x.is_zero()).then(|| next.ln_over(*x));
    let rates = Zip::from(next).and(x).map_collect(growth);
    let high = rates.iter().flatten().copied().fold(f64::NEG_INFINITY, f64::max);
    let fastest = Zip::from(x).and(&rates).map_collect(|&x, rate| match rate {
        Some(rate) if settled((*rate, high)) => x,
        _ => Wide::ZERO,
    });
    let alone = next_step(a, b, w, &fastest);
    let low =
        alone.iter().zip(&fastest).filter_map(|(next, x)| growth(next, x)).fold(high, f64::min);
    (low, high)
}

fn bisect(a: &Arcs, b: &Arcs, w: ArrayView2<Wide>, (mut low, mut high): (f64, f64)) -> f64 {
    let converges = |log_radius: f64| {
        let scale = Wide::exp(-log_radius);
        let scaled = w.map(|&overlap| overlap * scale);
        eliminate(a, b, scaled.view(), Array2::from_elem(w.dim(), Wide::ZERO)).is_ok()
    };
    // Without a lower bound, it searches downwards in steps that double.
    let mut reach = 1.0;
    while !settled((low, high)) {
        let middle = f64::midpoint(low, high).max(high - reach);
        reach *= 2.0;
        if middle == f64::NEG_INFINITY || converges(middle) { high = middle } else { low = middle }
    }
    high
}
