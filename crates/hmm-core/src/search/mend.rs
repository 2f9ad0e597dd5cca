//! Mending a common fault of a fit: two states share one regime while one state covers two.
//! This is the split-and-merge move of Ueda, Nakano, Ghahramani and Hinton.

use ndarray::Array2;
use rand::Rng;

use super::features::Features;
use super::seed::Seeder;
use crate::{DensityId, Emission, Hmm, Learn, Result};

/// A model's best path, and how every state scores each row.
pub(super) struct Diagnosis<'a, E: Learn> {
    seeder: &'a Seeder<'a, E>,
    path: Vec<usize>,
    scores: Array2<f64>,
    /// The rows of each state.
    rows: Vec<Vec<usize>>,
}

fn scores(emission: &impl Emission, frames: &Array2<f64>) -> Array2<f64> {
    let mut scores = Array2::zeros((frames.nrows(), emission.densities()));
    emission.log_scores(frames.view(), scores.view_mut());
    scores
}

impl<'a, E: Learn> Diagnosis<'a, E> {
    /// The model has a density for each state.
    pub fn new(seeder: &'a Seeder<'a, E>, model: &Hmm<E>) -> Result<Self> {
        let path: Vec<_> =
            model.viterbi(seeder.data)?.states.into_iter().map(usize::from).collect();
        let mut rows = vec![Vec::new(); model.states()];
        path.iter().enumerate().for_each(|(row, &state)| rows[state].push(row));
        Ok(Self { seeder, path, scores: scores(model.emission(), &seeder.frames), rows })
    }

    /// A path in which the least needed state takes over half of the one that gains most from being
    /// divided by some features, if any gains.
    pub fn mended(&self, features: &Features, rng: &mut dyn Rng) -> Result<Option<Vec<usize>>> {
        let halves: Vec<_> = self.rows.iter().map(|rows| features.halves(rows)).collect();
        let gains = self.gains(&halves, rng)?;
        let states = 0..self.rows.len();
        let divided = states.clone().max_by(|&a, &b| gains[a].total_cmp(&gains[b]));
        let Some(divided) = divided.filter(|&state| gains[state] > 0.0) else { return Ok(None) };
        let losses: Vec<_> = states.clone().map(|state| self.loss(state)).collect();
        let others = states.filter(|&state| state != divided);
        let Some(spare) = others.min_by(|&a, &b| losses[a].total_cmp(&losses[b])) else {
            return Ok(None);
        };
        let mut path = self.path.clone();
        self.rows[spare].iter().for_each(|&row| path[row] = self.runner_up(row));
        halves[divided][1].iter().for_each(|&row| path[row] = spare);
        Ok(Some(path))
    }

    /// The best state for a row but its own.
    fn runner_up(&self, row: usize) -> usize {
        let others = (0..self.rows.len()).filter(|&state| state != self.path[row]);
        others.max_by(|&a, &b| self.scores[[row, a]].total_cmp(&self.scores[[row, b]])).unwrap_or(0)
    }

    /// What a state's rows would lose without it.
    fn loss(&self, state: usize) -> f64 {
        let loss =
            |&row: &usize| self.scores[[row, state]] - self.scores[[row, self.runner_up(row)]];
        self.rows[state].iter().map(loss).sum()
    }

    /// What each state's rows gain from a mixture of its halves' densities.
    fn gains(&self, halves: &[[Vec<usize>; 2]], rng: &mut dyn Rng) -> Result<Vec<f64>> {
        let mut side = |side: usize| -> Result<Array2<f64>> {
            let rows: Vec<_> =
                halves.iter().flat_map(|halves| halves[side].iter().copied()).collect();
            let owners: Vec<_> = rows.iter().map(|&row| DensityId::new(self.path[row])).collect();
            let frames = self.seeder.rows(&rows);
            Ok(scores(&self.seeder.emission(frames.view(), &owners, rng)?, &self.seeder.frames))
        };
        let sides = [side(0)?, side(1)?];
        let gain = |(state, rows): (usize, &Vec<usize>)| {
            if halves[state].iter().any(Vec::is_empty) {
                return 0.0;
            }
            let share = halves[state][0].len() as f64 / rows.len() as f64;
            let ratio =
                |row, side: usize| (sides[side][[row, state]] - self.scores[[row, state]]).exp();
            rows.iter()
                .map(|&row| (share * ratio(row, 0) + (1.0 - share) * ratio(row, 1)).ln())
                .sum()
        };
        Ok(self.rows.iter().enumerate().map(gain).collect())
    }
}
