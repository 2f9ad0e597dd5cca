//! The hybrid's predictive likelihood, its priors and its gradient.
//!
//! The product of the one-step predictive densities is the likelihood of an HMM whose arcs are scored
//! frame by frame, so its gradient is an expectation over the trellis's arc posteriors. Every number
//! has a Gaussian prior, which is what keeps the model of a short series small.

use hmm_core::{Alignment, Automaton, Result, Sequences, Trellis};
use hmm_emissions::Independent;
use ndarray::{Array1, Array2, s};

use crate::gate::{correction, factor};
use crate::regimes::{LEAST_FREEDOM, Regimes};

/// The widest regime is about so many times as wide as the narrowest.
const BREADTH: f64 = 2.5;
/// The odds of staying in a regime against those of any one move, and the degrees of freedom.
const USUAL: (f64, f64) = (3.0, 12.0);

/// The deviations of the priors. All but the first are of logarithms.
struct Doubts {
    location: f64,
    scale: f64,
    odds: f64,
    freedom: f64,
    weight: f64,
}
const DOUBTS: Doubts = Doubts { location: 0.4, scale: 0.25, odds: 1.0, freedom: 0.7, weight: 0.1 };

/// Where each kind of number lies in one vector: the regimes' locations and log scales, the log odds
/// of their moves, the log of the degrees of freedom above the least, and the scale's weights.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub regimes: usize,
    pub inputs: usize,
}

impl Layout {
    fn freedom(self) -> usize {
        self.regimes * (2 + self.regimes)
    }

    /// The mean and the deviation of each number's prior.
    pub fn priors(self) -> Vec<(f64, f64)> {
        let count = self.regimes;
        let rank =
            |regime: usize| (regime as f64 - (count - 1) as f64 / 2.0) / (count - 1).max(1) as f64;
        let mut priors = vec![(0.0, DOUBTS.location); count];
        priors.extend((0..count).map(|regime| (rank(regime) * BREADTH.ln() - 0.2, DOUBTS.scale)));
        let stays = |arc: usize| f64::from(arc / count == arc % count);
        priors.extend((0..count * count).map(|arc| (stays(arc) * USUAL.0.ln(), DOUBTS.odds)));
        priors.push(((USUAL.1 - LEAST_FREEDOM).ln(), DOUBTS.freedom));
        priors.extend(vec![(0.0, DOUBTS.weight); self.inputs]);
        priors
    }

    pub fn regimes(self, numbers: &[f64]) -> Regimes {
        let (count, freedom) = (self.regimes, LEAST_FREEDOM + numbers[self.freedom()].exp());
        let laws =
            (0..count).map(|regime| [numbers[regime], numbers[count + regime].exp(), freedom]);
        Regimes {
            laws: laws.collect(),
            odds: numbers[2 * count..self.freedom()].iter().map(|log| log.exp()).collect(),
        }
    }

    pub fn scaling(self, numbers: &[f64]) -> &[f64] {
        &numbers[self.freedom() + 1..]
    }

    /// A piece's log-likelihood and its derivatives by the numbers. The network's `outputs` become
    /// the derivatives of minus it. A piece begins in any regime alike.
    pub fn gradient(
        self,
        numbers: &[f64],
        (inputs, errors): (&[f32], &[f64]),
        outputs: &mut [f32],
    ) -> Result<(f64, Array1<f64>)> {
        let (count, regimes) = (self.regimes, self.regimes(numbers));
        let inputs = |row: usize| {
            inputs[row * self.inputs..][..self.inputs].iter().map(|&input| f64::from(input))
        };
        // A row holds an error, the factors and its own number, after one row that holds no value.
        let (mut table, mut corrections) = (Array2::ones((errors.len() + 1, count + 2)), 0.0);
        table[[0, 0]] = f64::NAN;
        for (row, (error, outputs)) in errors.iter().zip(outputs.chunks(count)).enumerate() {
            let correction = correction(self.scaling(numbers), inputs(row));
            let cells = [error * (-correction).exp()]
                .into_iter()
                .chain(outputs.iter().map(|&own| factor(own)));
            table
                .row_mut(row + 1)
                .into_iter()
                .zip(cells.chain([row as f64]))
                .for_each(|(cell, own)| *cell = own);
            corrections += correction;
        }
        let (log_likelihood, moves) = moves(&regimes, &table)?;

        let (mut slopes, freedom) = (Array1::zeros(numbers.len()), regimes.laws[0][2]);
        let by_peak = hmm_emissions::StudentT::log_peak_slope(freedom);
        for (row, (moves, outputs)) in
            moves.chunks(count * count).zip(outputs.chunks_mut(count)).enumerate()
        {
            let cells = table.slice(s![row + 1, ..=count]).to_slice().expect("a row is contiguous");
            outputs.fill(0.0);
            for (from, moves) in moves.chunks(count).enumerate() {
                let left: f64 = moves.iter().sum();
                for (to, chance) in regimes.after(from, &cells[1..]).enumerate() {
                    slopes[(2 + from) * count + to] += moves[to] - left * chance;
                    outputs[to] -= (moves[to] - left * chance) as f32;
                }
            }
            let mut by_correction = -1.0;
            for (regime, &[location, scale, _]) in regimes.laws.iter().enumerate() {
                let (share, z) = (
                    moves[regime..].iter().step_by(count).sum::<f64>(),
                    (cells[0] - location) / scale,
                );
                let pull = share * (freedom + 1.0) * z / (freedom + z * z);
                let by_freedom = share * (by_peak - (z * z / freedom).ln_1p() / 2.0)
                    + pull * z / (2.0 * freedom);
                slopes[regime] += pull / scale;
                slopes[count + regime] += pull * z - share;
                slopes[self.freedom()] += by_freedom * (freedom - LEAST_FREEDOM);
                by_correction += pull * cells[0] / scale;
            }
            let by_scaling = slopes.iter_mut().skip(self.freedom() + 1).zip(inputs(row));
            by_scaling.for_each(|(slope, input)| *slope += by_correction * input);
        }
        Ok((log_likelihood - corrections, slopes))
    }
}

/// A table's log-likelihood, and the posterior of each move into each row after the first.
fn moves(regimes: &Regimes, table: &Array2<f64>) -> Result<(f64, Vec<f64>)> {
    let (count, arcs) = (regimes.count(), regimes.odds.len());
    let (automaton, emission) =
        (Automaton::ergodic(count, 0.5)?, Independent::new(regimes.densities())?);
    let trellis = Trellis::new(&automaton, &emission).with_arc_scores(regimes);
    let data = Sequences::single(table.view());
    let mut gathered =
        trellis.gather(&data, Alignment::Soft, (table.nrows() - 1) * arcs, &|block, sums| {
            let (inputs, posteriors) = block.arcs.expect("the arcs are scored");
            for (inputs, posteriors) in inputs.outer_iter().zip(posteriors.outer_iter()) {
                sums[inputs[count] as usize * arcs..]
                    .iter_mut()
                    .zip(posteriors)
                    .for_each(|(sum, own)| *sum += own);
            }
        })?;
    Ok((gathered.log_likelihoods[0], gathered.sums.split_off(2 * count + arcs)))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_gradient_is_that_of_finite_differences() {
        let (layout, mut rng) =
            (Layout { regimes: 3, inputs: 2 }, rand::rngs::StdRng::seed_from_u64(0));
        let mut draw = |count: usize| -> Vec<f32> {
            (0..count).map(|_| rng.random_range(-1.0..1.0)).collect()
        };
        let (inputs, outputs) = (draw(14), draw(21));
        let [numbers, errors] =
            [draw(18), draw(7)].map(|own| own.into_iter().map(f64::from).collect::<Vec<_>>());
        let run = |numbers: &[f64], mut outputs: Vec<f32>| {
            let (log, slopes) = layout.gradient(numbers, (&inputs, &errors), &mut outputs).unwrap();
            (log, slopes, outputs)
        };
        let (_, slopes, by_outputs) = run(&numbers, outputs.clone());
        for at in 0..numbers.len() + outputs.len() {
            let moved = |by: f32| {
                let (mut numbers, mut outputs) = (numbers.clone(), outputs.clone());
                match at.checked_sub(numbers.len()) {
                    None => numbers[at] += f64::from(by),
                    Some(at) => outputs[at] += by,
                }
                run(&numbers, outputs).0
            };
            let found = at
                .checked_sub(numbers.len())
                .map_or_else(|| slopes[at], |at| -f64::from(by_outputs[at]));
            approx::assert_abs_diff_eq!(found, (moved(1e-3) - moved(-1e-3)) / 2e-3, epsilon = 1e-4);
        }
    }
}
