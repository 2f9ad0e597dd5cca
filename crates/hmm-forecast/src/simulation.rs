//! Paths into the future, each of which feeds its own draws back into the model.

use hmm_core::family::Distribution;
use hmm_core::{Error, Result};
use ndarray::{Array2, ArrayViewMut2, Axis};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;

use crate::Forecaster;

/// The paths that share a generator, and go through a network together.
const BLOCK: usize = 256;
/// No path's scale grows beyond so many times the present one or the usual one. Volatility that
/// feeds on heavy tails can otherwise explode, as no series in the training data did.
const WILDEST: f64 = 10.0;

fn pick(chances: impl Iterator<Item = f64>, rng: &mut dyn Rng) -> usize {
    let (mut left, mut picked) = (rng.random::<f64>(), 0);
    for (at, chance) in chances.enumerate() {
        picked = if left >= 0.0 { at } else { picked };
        left -= chance;
    }
    picked
}

impl Forecaster {
    /// The most steps × paths of a simulation, which then takes 400 MB.
    pub const MAX_DRAWS: usize = 50_000_000;

    /// Draws of the next modelled values (paths × steps). The other columns are taken to be at their
    /// running means after the first step.
    pub fn simulate(&self, steps: usize, paths: usize, seed: u64) -> Result<Array2<f64>> {
        if !(1..=Self::MAX_DRAWS).contains(&steps.saturating_mul(paths)) {
            let most = Self::MAX_DRAWS;
            return Err(Error::Unsupported(format!(
                "{steps} steps × {paths} paths must be from 1 to {most}"
            )));
        }
        let mut draws = Array2::zeros((paths, steps));
        let blocks: Vec<_> = draws.axis_chunks_iter_mut(Axis(0), BLOCK).collect();
        blocks.into_par_iter().enumerate().for_each(|(at, block)| {
            self.fill(
                block,
                &mut Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32) ^ at as u64),
            );
        });
        Ok(draws)
    }

    /// The prices along some simulated log changes, unless the values themselves are modelled.
    pub fn prices(&self, changes: &Array2<f64>) -> Option<Array2<f64>> {
        self.model.returns.then(|| totals(changes).mapv_into(|total| self.state.last * total.exp()))
    }

    fn fill(&self, mut block: ArrayViewMut2<f64>, rng: &mut dyn Rng) {
        let (Self { model, state }, laws) = (self, self.model.regimes.densities());
        let usual = state.past.expected(&model.mean, state.last).1;
        let widest = WILDEST * model.place(&state.past, state.last).1.max(usual);
        let start =
            |_| (pick(state.next.iter().copied(), rng), state.past.clone(), state.rows.clone());
        let mut paths: Vec<_> = (0..block.nrows()).map(start).collect();
        for mut step in block.columns_mut() {
            for ((regime, past, rows), draw) in paths.iter_mut().zip(&mut step) {
                let (centre, unit) = model.place(past, state.last);
                *draw = centre + unit.min(widest) * laws[*regime].draw(rng);
                past.push(&model.mean, *draw, &[]);
                model.gate.iter().for_each(|gate| gate.extend(rows, past));
            }
            let factors = match &model.gate {
                Some(gate) => gate.factors(paths.iter().map(|path| &path.2[..])),
                None => Array2::ones((paths.len(), laws.len())),
            };
            for ((regime, ..), factors) in paths.iter_mut().zip(factors.outer_iter()) {
                *regime =
                    pick(model.regimes.after(*regime, factors.as_slice().expect("a row")), rng);
            }
        }
    }
}

/// Each path's running sums.
pub(crate) fn totals(changes: &Array2<f64>) -> Array2<f64> {
    let mut totals = changes.clone();
    totals.accumulate_axis_inplace(Axis(1), |before, total| *total += before);
    totals
}
