//! The overlap of two multinomials of n trials.
//!
//! With sₖ = √(pₖ·qₖ) and S = Σ sₖ it is S²ⁿ·Σₓ M(x)², where M is the multinomial of s/S. M is a
//! product of Poissons divided by the Poisson of their total, so the sum is a convolution.

use hmm_core::{Emission, Error, Overlap, Result};
use ndarray::{Array2, ArrayView1};

use super::{Multinomial, Trials};
use crate::count::log_factorial;

/// A convolution costs about 20·n^1.5 for each category.
const MOST_TRIALS: u64 = 10_000;
/// Terms below this change no digit of the sum.
const NEGLIGIBLE: f64 = 1e-40;

impl Overlap for Multinomial {
    fn log_overlaps(&self, other: &Self) -> Result<Array2<f64>> {
        let refuse = |reason: String| {
            Err(Error::Unsupported(format!("multinomial emissions cannot be compared {reason}")))
        };
        let (Trials::Fixed(trials), Trials::Fixed(others)) = (self.trials, other.trials) else {
            return refuse("unless their number of trials is fixed".into());
        };
        if (trials, self.columns()) != (others, other.columns()) {
            let (a, b) = (self.columns(), other.columns());
            return refuse(format!("between {trials} trials in {a} columns and {others} in {b}"));
        }
        if trials > MOST_TRIALS {
            return refuse(format!("at {trials} trials: the limit is {MOST_TRIALS}"));
        }
        Ok(Array2::from_shape_fn((self.densities(), other.densities()), |(i, j)| {
            log_overlap(self.probabilities.row(i), other.probabilities.row(j), trials as usize)
        }))
    }
}

fn log_overlap(p: ArrayView1<f64>, q: ArrayView1<f64>, trials: usize) -> f64 {
    let roots = (&p * &q).mapv_into(f64::sqrt);
    let (total, n) = (roots.sum(), trials as f64);
    if trials == 0 {
        return 0.0;
    }
    let log_poisson = |x: f64, rate: f64| x * rate.ln() - rate - log_factorial(x);
    let mut sums = vec![0.0; trials + 1];
    sums[0] = 1.0;
    let mut log_scale = 2.0 * (n * total.ln() - log_poisson(n, n));
    for rate in roots.iter().filter(|&&root| root > 0.0).map(|root| n * root / total) {
        let mut next = vec![0.0; trials + 1];
        for x in 0..=trials {
            let square = (2.0 * log_poisson(x as f64, rate)).exp();
            if square > NEGLIGIBLE {
                next[x..].iter_mut().zip(&sums).for_each(|(next, sum)| *next += square * sum);
            }
        }
        let scale: f64 = next.iter().sum();
        log_scale += scale.ln();
        sums = next.iter().map(|sum| sum / scale).collect();
    }
    log_scale + sums[trials].ln()
}
