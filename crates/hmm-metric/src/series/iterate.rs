//! Large blocks of pairs, by iteration.
//!
//! One sweep sums over all paths that take no lagged arc. Call its result c, and let G take one
//! lagged step and sweep again: then X = c + G·X. The series c + G·c + G²·c + … is summed while it
//! falls quickly. If it lingers, its sum so far gives each pair a scale, and GMRES finishes in
//! those units, at a cost that hardly depends on how near to 1 the spectral radius is.
//!
//! Either way a result is accepted only if it is positive and every pair's equation holds to
//! rounding. It is then the exact sum of a convergent series whose weights differ from the true
//! ones by rounding alone.

use hmm_kernels::{gmres::gmres, wide::Wide};
use ndarray::{Array1, Array2, ArrayView2, Zip};

use super::{LEAST_MARGIN, step_rounding, sweep};
use crate::graph::{Component, step};
use crate::{Error, Result};

/// A series that needs more terms than this goes to GMRES.
const PLAIN_TERMS: usize = 24;
/// The sum so far can serve as a scale once no term is more than this part of it.
const SCALE_FOUND: f64 = 0.25;
/// The most terms, for each state, that finding those scales may take.
const TERMS_FOR_EACH_STATE: usize = 50;
const MOST_RESTARTS: usize = 40;
/// The steps between restarts: as many as fit in this many numbers, within the range below.
const BASIS_NUMBERS: usize = 1 << 25;
const BASIS_VECTORS: (usize, usize) = (20, 300);
/// How far one run of GMRES shrinks the residual. Rounding allows little more near divergence.
const REDUCTION: f64 = 1e-9;

struct Block<'a> {
    a: &'a Component,
    b: &'a Component,
    w: ArrayView2<'a, Wide>,
}

/// Solves X = W ∘ (arriving + Aᵀ·X·B).
pub(super) fn solve(
    a: &Component,
    b: &Component,
    w: ArrayView2<Wide>,
    arriving: Array2<Wide>,
) -> Result<Array2<Wide>> {
    let block = Block { a, b, w: w.view() };
    let first = block.swept(arriving)?;
    let (mut sum, mut term) = (first.clone(), first.clone());
    for terms in 1..TERMS_FOR_EACH_STATE * (w.nrows() + w.ncols()) {
        term = block.next(&term)?;
        // Then G·sum = sum − first + term ≥ sum, so the spectral radius is at least 1.
        if Zip::from(&term)
            .and(&first)
            .all(|term, first| first.is_zero() || term.over(*first) >= 1.0)
        {
            return Err(Error::Divergent);
        }
        let mut largest = 0f64;
        Zip::from(&mut sum).and(&term).for_each(|sum, &term| {
            *sum = (*sum + term).normalised();
            largest = largest.max(relative(term, *sum));
        });
        if largest <= f64::EPSILON {
            return Ok(sum);
        }
        if terms >= PLAIN_TERMS && largest <= SCALE_FOUND {
            return block.refined(&first, sum);
        }
    }
    Err(Error::Unsettled)
}

fn relative(value: Wide, scale: Wide) -> f64 {
    if scale.is_zero() { 0.0 } else { value.over(scale) }
}

/// The values in units of the scales.
fn in_units(values: &Array2<Wide>, scales: &Array2<Wide>) -> Array1<f64> {
    values.iter().zip(scales).map(|(&value, &scale)| relative(value, scale)).collect()
}

fn from_units(units: &Array1<f64>, scales: &Array2<Wide>) -> Array2<Wide> {
    let mut values = scales.clone();
    values
        .iter_mut()
        .zip(units)
        .for_each(|(value, &factor)| *value = (*value * factor).normalised());
    values
}

impl Block<'_> {
    fn swept(&self, mut arriving: Array2<Wide>) -> Result<Array2<Wide>> {
        let x = arriving.as_slice_mut().expect("row-major");
        sweep(&self.a.moves, &self.b.moves, self.w, x, &mut Vec::new())?;
        Ok(arriving)
    }

    /// G·X: a step in which either automaton takes a lagged arc, and all that a sweep adds to it.
    fn next(&self, x: &Array2<Wide>) -> Result<Array2<Wide>> {
        let (a, b) = (self.a, self.b);
        self.swept(step(&a.lagged, &b.all, x.view()) + step(&a.ordered, &b.lagged, x.view()))
    }

    /// Restarted GMRES from `scales`, which is positive on just the pairs that can be reached.
    fn refined(&self, first: &Array2<Wide>, mut scales: Array2<Wide>) -> Result<Array2<Wide>> {
        let tolerance = step_rounding(self.a.all.fan_in() + self.b.all.fan_in());
        let steps = (BASIS_NUMBERS / first.len()).clamp(BASIS_VECTORS.0, BASIS_VECTORS.1);
        let mut x = in_units(&scales, &scales);
        for _ in 0..MOST_RESTARTS {
            let apply = |x: &Array1<f64>| -> Result<_> {
                Ok(x - in_units(&self.next(&from_units(x, &scales))?, &scales))
            };
            let constant = in_units(first, &scales);
            let residual = &constant - apply(&x)?;
            let worst =
                Zip::from(&residual).and(&x).fold(0f64, |worst, r, x| worst.max((r / x).abs()));
            let positive = x.iter().all(|&x| x >= 0.0);
            if worst <= tolerance && positive {
                // A constant that vanishes beside X leaves an eigenvector, of eigenvalue 1.
                let fed = Zip::from(&constant).and(&x).any(|c, x| *c > LEAST_MARGIN * x);
                return if fed { Ok(from_units(&x, &scales)) } else { Err(Error::Divergent) };
            }
            if worst <= REDUCTION && !positive {
                return Err(Error::Divergent);
            }
            let reduction = REDUCTION.max(f64::EPSILON / worst / 16.0);
            x += &gmres(apply, &residual, steps, reduction)?;
            if !x.iter().all(|x| x.is_finite()) {
                break;
            }
            if Zip::from(&x)
                .and(&in_units(&scales, &scales))
                .all(|&x, &unit| x > 0.0 || unit == 0.0)
            {
                scales = from_units(&x, &scales);
                x = in_units(&scales, &scales);
            }
        }
        Err(Error::Unsettled)
    }
}
