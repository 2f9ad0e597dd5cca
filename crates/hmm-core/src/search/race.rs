//! Short runs side by side. Those that fall behind are dropped.

use std::cmp::Ordering;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::guess::NEAR;
use super::mend::Diagnosis;
use super::seed::Seeder;
use super::{Progress, Search, Watch, labelled_rows};
use crate::training::Run;
use crate::{Hmm, Learn, Result, Rule, Training};

/// The usual number of starts.
const STARTS: usize = 8;
/// There are this many more for lags, and again for few rows: each makes for more optima.
const MORE_STARTS: usize = 4;
const FEW_ROWS: usize = 500;
/// The updates in each round. After each, at most half of the unfinished runs go on.
const ROUNDS: [usize; 6] = [2, 3, 3, 6, 8, 12];
/// So many runs may go on in any case.
const FINALISTS: usize = 2;
/// A run is dropped when it is behind by this many times what its last two updates gained.
const HOPE: f64 = 20.0;
/// A short run is over with this much left to gain in a thousand frames.
const TOLERANCE: f64 = 0.05;
/// A mended model has this many updates to gain this much.
const MENDING_UPDATES: usize = 12;
const LEAST_MENDING: f64 = 0.5;
/// Rows × states below which a round is over before another thread would wake.
const LEAST_SHARED: usize = 2_000;

/// A comparison of starts on one data set.
pub(super) struct Race<'a, E: Learn> {
    search: &'a Search,
    seeder: &'a Seeder<'a, E>,
    rule: &'a Rule<E>,
    training: Training,
}

/// Puts the better run first.
fn compare<E: Learn>(a: &Run<E>, b: &Run<E>) -> Ordering {
    let left_out = |run: &Run<E>| run.report().left_out.len();
    left_out(a).cmp(&left_out(b)).then(b.objective().total_cmp(&a.objective()))
}

fn may_reach<E: Learn>(run: &Run<E>, objective: f64) -> bool {
    !run.is_over() && run.objective() + HOPE * run.gain(2) > objective
}

/// Continues a run for a while, and returns it if it passes an objective.
fn overtake<E: Learn>(mut run: Run<E>, objective: f64) -> Option<Run<E>> {
    while run.report().iterations() < MENDING_UPDATES && may_reach(&run, objective) {
        run.step().ok()?;
    }
    (run.objective() > objective && run.report().left_out.is_empty()).then_some(run)
}

impl<'a, E: Learn> Race<'a, E> {
    pub fn new(search: &'a Search, seeder: &'a Seeder<'a, E>, rule: &'a Rule<E>) -> Self {
        let training = Training { tolerance: TOLERANCE, ..search.training.clone() };
        Self { search, seeder, rule, training }
    }

    /// The best model found.
    pub fn winner(&self, watch: Watch) -> Result<Hmm<E>> {
        let runs = self.each((0..self.starts()).collect(), |index| self.start(index))?;
        let best = self.best_of(runs, watch)?;
        Ok(self.mend(best, watch).model().clone())
    }

    /// Tries to improve on the best run by dividing one state and giving up another.
    fn mend<'r>(&'r self, mut best: Run<'r, E>, watch: Watch) -> Run<'r, E> {
        let (seeder, states) = (self.seeder, self.seeder.shape.states());
        if states < 3
            || seeder.particular
            || seeder.shape.emission().memory() > 0
            || self.starts() == 1
        {
            return best;
        }
        let (rng, near) = (&mut self.rng(self.starts()), seeder.features.neighbourhoods(NEAR));
        for _ in 0..states {
            let Ok(diagnosis) = Diagnosis::new(seeder, best.model()) else { break };
            let better = [&seeder.features, &near].into_iter().find_map(|features| {
                watch(Progress::Searching { states, running: 1 }).continue_value()?;
                let path = diagnosis.mended(features, rng).ok()??;
                let model = seeder.following(&path, 0..path.len(), rng).ok()?;
                let run = Run::new(&self.training, &model, seeder.data, self.rule).ok()?;
                overtake(run, best.objective() + LEAST_MENDING)
            });
            match better {
                Some(run) => best = run,
                None => break,
            }
        }
        best
    }

    fn starts(&self) -> usize {
        let (shape, rows) = (self.seeder.shape, self.seeder.data.rows());
        let causes = usize::from(rows <= FEW_ROWS) + usize::from(shape.emission().lags() > 0);
        self.search.starts.unwrap_or(match shape.states() {
            1 => 1,
            _ => self.seeder.recipes.len().min(STARTS) + causes * MORE_STARTS,
        })
    }

    /// Each start has a stream of its own, so that threads change nothing.
    fn rng(&self, index: usize) -> Xoshiro256PlusPlus {
        Xoshiro256PlusPlus::seed_from_u64(self.search.seed ^ (index as u64).reverse_bits())
    }

    fn start(&self, index: usize) -> Result<Run<'_, E>> {
        let recipes = self.seeder.recipes;
        let model = match index.checked_sub(usize::from(labelled_rows(self.seeder.data) > 0)) {
            Some(turn) => {
                self.seeder.guessed(recipes[turn % recipes.len()], &mut self.rng(index))?
            }
            None => self.seeder.labelled()?,
        };
        Run::new(&self.training, &model, self.seeder.data, self.rule)
    }

    /// Does a job for each item, dropping those that fail. It fails only if all do.
    fn each<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        job: impl Fn(T) -> Result<R> + Send + Sync,
    ) -> Result<Vec<R>> {
        let cells = self.seeder.data.rows() * self.seeder.shape.trellis().automaton().states();
        let results: Vec<_> = if cells < LEAST_SHARED || rayon::current_num_threads() == 1 {
            items.into_iter().map(job).collect()
        } else {
            items.into_par_iter().map(job).collect()
        };
        if results.iter().any(Result::is_ok) {
            return Ok(results.into_iter().flatten().collect());
        }
        results.into_iter().collect()
    }

    fn best_of<'r>(&self, mut runs: Vec<Run<'r, E>>, watch: Watch) -> Result<Run<'r, E>> {
        let (states, mut places) = (self.seeder.shape.states(), runs.len());
        runs.sort_by(compare);
        for updates in ROUNDS {
            let running = runs.iter().filter(|run| !run.is_over()).count();
            if running == 0 || watch(Progress::Searching { states, running }).is_break() {
                break;
            }
            runs = self.each(runs, |mut run| {
                for _ in 0..updates {
                    if !run.is_over() {
                        run.step()?;
                    }
                }
                Ok(run)
            })?;
            runs.sort_by(compare);
            places = places.div_ceil(2).max(FINALISTS);
            let (best, rivals) = (runs[0].objective(), runs.split_off(1));
            runs.extend(rivals.into_iter().filter(|run| may_reach(run, best)).take(places - 1));
            if runs.len() == 1 {
                break;
            }
        }
        Ok(runs.swap_remove(0))
    }
}
