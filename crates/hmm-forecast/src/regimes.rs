//! The regimes: a density for each, and the chances of moving between them.

use hmm_core::ArcScores;
use hmm_core::family::Distribution;
use hmm_emissions::StudentT;
use hmm_kernels::math::log_sum_exp;
use ndarray::{ArrayView2, ArrayViewMut2};
use serde::{Deserialize, Serialize};

/// The most regimes.
pub(crate) const MOST: usize = 12;
/// The fewest degrees of freedom, so that a forecast has a variance.
pub(crate) const LEAST_FREEDOM: f64 = 3.0;

/// Regimes of standardised errors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Regimes {
    /// Each one's location, scale and degrees of freedom.
    pub laws: Vec<[f64; 3]>,
    /// The odds of each move, row by row, before a network has its say.
    pub odds: Vec<f64>,
}

impl Regimes {
    pub fn count(&self) -> usize {
        self.laws.len()
    }

    pub fn densities(&self) -> Vec<StudentT> {
        self.laws.iter().map(|law| StudentT::from_parameters(law)).collect()
    }

    pub fn is_valid(&self) -> bool {
        (1..=MOST).contains(&self.count())
            && self.odds.len() == self.count().pow(2)
            && self.odds.iter().all(|odds| (1e-100..=1e100).contains(odds))
            && self.laws.iter().all(|law| law[1] > 0.0 && (LEAST_FREEDOM..=1e6).contains(&law[2]))
    }

    /// The chance of each regime after one, given a network's factor for each.
    pub fn after(&self, from: usize, factors: &[f64]) -> impl Iterator<Item = f64> {
        let odds = self.odds[from * self.count()..]
            .iter()
            .zip(factors)
            .map(|(odds, factor)| odds * factor);
        let total: f64 = odds.clone().sum();
        odds.map(move |odds| odds / total)
    }

    /// The chances one step after some `chances`.
    pub fn advance(&self, chances: &[f64], factors: &[f64]) -> Vec<f64> {
        let mut next = vec![0.0; self.count()];
        for (from, chance) in chances.iter().enumerate() {
            next.iter_mut()
                .zip(self.after(from, factors))
                .for_each(|(next, step)| *next += chance * step);
        }
        next
    }

    /// Some chances, once an error has been seen.
    pub fn given(&self, chances: &[f64], error: f64) -> Vec<f64> {
        let log = |(chance, law): (&f64, StudentT)| chance.ln() + law.log_density(error);
        let logs: Vec<_> = chances.iter().zip(self.densities()).map(log).collect();
        let total = log_sum_exp(logs.iter().copied());
        logs.into_iter().map(|log| (log - total).exp()).collect()
    }
}

/// A row holds the factors, and then one more number, which is its own.
impl ArcScores for Regimes {
    fn columns(&self) -> usize {
        self.count() + 1
    }

    fn log_scores(&self, inputs: ArrayView2<f64>, mut scores: ArrayViewMut2<f64>) {
        let (inputs, scores) =
            (inputs.as_slice().expect("contiguous"), scores.as_slice_mut().expect("contiguous"));
        for (row, scores) in inputs.chunks(self.columns()).zip(scores.chunks_mut(self.odds.len())) {
            let chances = (0..self.count()).flat_map(|from| self.after(from, &row[..self.count()]));
            scores.iter_mut().zip(chances).for_each(|(score, chance)| *score = chance);
        }
        hmm_kernels::math::ln_in_place(scores);
    }
}
