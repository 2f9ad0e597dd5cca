//! Equations in an irreducible stochastic matrix A, by Grassmann, Taksar and Heyman's elimination.
//! It never subtracts, so even tiny shares of the stationary vector are accurate.

use crate::vectorised;

/// About 2⁻⁵¹¹, which stands in for a total of 0.
const LEAST: f64 = 1.5e-154;
/// A smaller matrix is done before vector code would be entered.
const LEAST_FOR_VECTORS: usize = 16;

/// A matrix from which the last row and column have been eliminated, again and again.
#[derive(Debug)]
pub struct Eliminated<'a> {
    size: usize,
    /// The multipliers above the diagonal, the rows as they were eliminated below it, and the
    /// inverses of their totals on it.
    values: &'a [f64],
}

#[inline(always)]
fn eliminate(values: &mut [f64], size: usize) {
    for last in (1..size).rev() {
        let (before, rest) = values.split_at_mut(last * size);
        let (removed, diagonal) = rest.split_at_mut(last);
        let scale = 1.0 / removed.iter().sum::<f64>().max(LEAST);
        diagonal[0] = scale;
        for row in 0..last {
            let row = &mut before[row * size..][..=last];
            row[last] *= scale;
            let through = row[last];
            if through > 0.0 {
                row.iter_mut()
                    .zip(&*removed)
                    .for_each(|(entry, onward)| *entry += through * onward);
            }
        }
    }
}

impl<'a> Eliminated<'a> {
    /// Eliminates a square matrix, given row by row, in place.
    #[inline]
    pub fn new(values: &'a mut [f64], size: usize) -> Self {
        if size < LEAST_FOR_VECTORS {
            eliminate(values, size);
        } else {
            vectorised!(_simd => eliminate(values, size));
        }
        Self { size, values }
    }

    /// Writes the π with π·A = π that adds up to 1.
    #[inline]
    pub fn stationary(&self, shares: &mut [f64]) {
        let mut total = 1.0;
        shares[0] = 1.0;
        for state in 1..self.size {
            let inflow = |from: usize| shares[from] * self.values[from * self.size + state];
            shares[state] = (0..state).map(inflow).sum();
            total += shares[state];
            // Scaling on the way keeps a steep chain from overflowing.
            if total > 1e100 || state + 1 == self.size {
                let scale = 1.0 / std::mem::replace(&mut total, 1.0);
                shares[..=state].iter_mut().for_each(|share| *share *= scale);
            }
        }
    }

    /// Replaces a vector r with π·r = 0 by the h with h − A·h = r whose first entry is 0.
    #[inline]
    pub fn solve(&self, vector: &mut [f64]) {
        let (size, values) = (self.size, self.values);
        for last in (1..size).rev() {
            for row in 0..last {
                vector[row] += values[row * size + last] * vector[last];
            }
        }
        vector[0] = 0.0;
        for row in 1..size {
            let known: f64 =
                values[row * size..].iter().zip(&vector[..row]).map(|(a, h)| a * h).sum();
            vector[row] = (vector[row] + known) * values[row * size + row];
        }
    }
}
