//! From a guess at each row's state to a model to start from.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, s};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};

use super::features::Features;
use super::guess::{Guess, Recipe};
use super::{labelled_rows, matching};
use crate::chance::reestimate;
use crate::{
    Automaton, DensityId, Domain, Duration, Dynamics, Group, Hmm, Learn, Regularisation, Result,
    Sequences, StateId,
};

/// The weight of the prior in a start for symbols, whose chances grow only slowly from near 0.
const TABLE_PRIOR: f64 = 0.5;
/// Each state gets this many imaginary steps, spread as in the shape.
const IMAGINED_STEPS: f64 = 1.0;
/// A state that a guess leaves out takes this many rows from the others.
const BORROWED_ROWS: usize = 4;
/// No duration starts with a lower mean.
const SHORTEST_MEAN: f64 = 1.5;

/// Makes starting models of one shape for some data.
pub(super) struct Seeder<'a, E: Learn> {
    pub shape: &'a Hmm<E>,
    pub data: &'a Sequences<'a>,
    /// The rows as the emission reads them.
    pub frames: Array2<f64>,
    pub features: Features,
    /// Whether it matters which class becomes which state.
    pub particular: bool,
    /// The recipes of successive starts.
    pub recipes: &'static [Recipe],
    keeping: Regularisation,
    rule: E::Rule,
}

impl<'a, E: Learn> Seeder<'a, E> {
    /// The groups that `keeping` freezes stay as the shape has them.
    pub fn new(
        shape: &'a Hmm<E>,
        data: &'a Sequences,
        mut keeping: Regularisation,
    ) -> Result<Self> {
        let frames = shape.trellis().emission_frames(data)?;
        // A start needs the family's safeguards, and training would keep a zero that it had.
        let is_table = is_table(shape);
        keeping.prior = is_table.then_some(TABLE_PRIOR);
        keeping.floor = keeping.floor.filter(|&floor| floor > 0.0);
        let is_ordered = shape.automaton().arcs().iter().all(|arc| arc.from <= arc.to);
        Ok(Self {
            recipes: match (is_ordered, is_table && shape.emission().columns() == 1) {
                (true, _) => &Recipe::ORDERED,
                (false, true) => &Recipe::SYMBOLIC,
                (false, false) => &Recipe::RECURRENT,
            },
            features: Features::new(frames.slice(s![.., ..shape.emission().columns()])),
            particular: labelled_rows(data) > 0 || matching::tells_states_apart(shape, &keeping),
            rule: shape.emission().rule(data, &keeping)?,
            shape,
            data,
            frames,
            keeping,
        })
    }

    /// Some rows of [`frames`](Self::frames).
    pub fn rows(&self, rows: &[usize]) -> Array2<f64> {
        let shape = (rows.len(), self.frames.ncols());
        Array2::from_shape_fn(shape, |(at, column)| self.frames[[rows[at], column]])
    }

    /// The model that the labelled rows alone suggest.
    pub fn labelled(&self) -> Result<Hmm<E>> {
        let labels = self.data.labels().unwrap_or_default();
        // A row without a label goes on in the state of the last one that has.
        let path: Vec<_> = (labels.iter())
            .scan(StateId(0), |state, label| {
                *state = label.unwrap_or(*state);
                Some(*state)
            })
            .collect();
        let known: Vec<_> = (0..labels.len()).filter(|&row| labels[row].is_some()).collect();
        let densities = self.densities(&path);
        let densities: Vec<_> = known.iter().map(|&row| densities[row]).collect();
        let frames = self.rows(&known);
        self.assemble(&path, frames.view(), &densities, &mut Xoshiro256PlusPlus::seed_from_u64(0))
    }

    /// The model that a recipe suggests.
    pub fn guessed(&self, recipe: Recipe, rng: &mut dyn Rng) -> Result<Hmm<E>> {
        let ties = self.shape.ties().filter(|_| !recipe.is_ordered());
        let count = ties.map_or(self.shape.states(), |_| self.shape.emission().densities());
        let Guess { mut classes, trusted } = recipe.guess(self.data, &self.features, count, rng);
        match ties {
            Some(ties) => share_among_tied(&mut classes, ties, count, rng),
            None if self.particular && !recipe.is_ordered() => {
                matching::renumber(&mut classes, self.shape, self.data);
            }
            None => {}
        }
        self.following(&classes, trusted, rng)
    }

    /// The model that follows a state for each row. Its densities fit the `trusted` rows.
    pub fn following(
        &self,
        states: &[usize],
        trusted: Range<usize>,
        rng: &mut dyn Rng,
    ) -> Result<Hmm<E>> {
        let mut path: Vec<_> = states.iter().map(|&state| StateId::new(state)).collect();
        self.visit_every_state(&mut path[trusted.clone()], rng);
        for (state, label) in path.iter_mut().zip(self.data.labels().unwrap_or_default()) {
            *state = label.unwrap_or(*state);
        }
        let densities = &self.densities(&path)[trusted.clone()];
        self.assemble(&path, self.frames.slice(s![trusted, ..]), densities, rng)
    }

    fn visit_every_state(&self, path: &mut [StateId], rng: &mut dyn Rng) {
        let mut sizes = vec![0; self.shape.states()];
        path.iter().for_each(|state| sizes[state.index()] += 1);
        for empty in self.shape.automaton().state_ids() {
            if sizes[empty.index()] > 0 {
                continue;
            }
            let first = rng.random_range(0..path.len());
            for row in (first..path.len()).chain(0..first) {
                if sizes[empty.index()] >= BORROWED_ROWS {
                    break;
                }
                if sizes[path[row].index()] > sizes[empty.index()] + 1 {
                    sizes[std::mem::replace(&mut path[row], empty).index()] -= 1;
                    sizes[empty.index()] += 1;
                }
            }
        }
    }

    /// The density of each row of a path.
    pub fn densities(&self, path: &[StateId]) -> Vec<DensityId> {
        let (states, memory) = (self.shape.states(), self.shape.emission().memory());
        if memory == 0 {
            return path.iter().map(|&state| self.shape.density(state)).collect();
        }
        let history = |row: usize, first: usize| {
            let ages = (0..=memory).rev().map(|age| path[row.saturating_sub(age).max(first)]);
            DensityId::new(ages.fold(0, |history, state| history * states + state.index()))
        };
        self.data
            .ranges()
            .flat_map(|rows| rows.clone().map(move |row| history(row, rows.start)))
            .collect()
    }

    pub fn emission(
        &self,
        frames: ArrayView2<f64>,
        densities: &[DensityId],
        rng: &mut dyn Rng,
    ) -> Result<E> {
        self.shape.emission().seed(frames, densities, &self.rule, rng)
    }

    fn assemble(
        &self,
        path: &[StateId],
        frames: ArrayView2<f64>,
        densities: &[DensityId],
        rng: &mut dyn Rng,
    ) -> Result<Hmm<E>> {
        let mut dynamics = self.shape.dynamics().clone();
        if let Dynamics::Durations(durations) = &mut dynamics
            && !self.keeping.freezes(Group::Durations)
        {
            set_durations(durations, path);
        }
        let automaton = match self.keeping.freezes(Group::Transitions) {
            true => self.shape.automaton().clone(),
            false => self.automaton(path),
        };
        let (emission, ties) = (self.emission(frames, densities, rng)?, self.shape.ties());
        Hmm::from_parts(automaton, emission, ties.map(<[_]>::to_vec), dynamics)
    }

    /// The shape's graph, with the frequencies of those of a path's moves that it allows.
    fn automaton(&self, path: &[StateId]) -> Automaton {
        let shape = self.shape.automaton();
        let ranges: Vec<_> = shape.state_ids().map(|state| shape.arc_range(state)).collect();
        let (mut arcs, mut end) = (shape.arcs().to_vec(), shape.end().map(<[f64]>::to_vec));
        let (mut moves, mut ends) = (vec![0.0; arcs.len()], vec![0.0; shape.states()]);
        for path in self.data.ranges().map(|rows| &path[rows]) {
            for [from, to] in path.array_windows() {
                let range = &ranges[from.index()];
                if let Ok(at) = arcs[range.clone()].binary_search_by_key(to, |arc| arc.to) {
                    moves[range.start + at] += 1.0;
                }
            }
            path.last().into_iter().for_each(|last| ends[last.index()] += 1.0);
        }
        for (state, range) in ranges.into_iter().enumerate() {
            let own = arcs[range.clone()].iter_mut().map(|arc| &mut arc.probability);
            let targets: Vec<_> = own.chain(end.as_mut().map(|end| &mut end[state])).collect();
            let old: Vec<_> = targets.iter().map(|chance| **chance).collect();
            let (counts, mut new) = (moves[range].iter().chain([&ends[state]]), old.clone());
            reestimate(&mut new, counts.zip(&old).map(|(count, old)| count + IMAGINED_STEPS * old));
            targets.into_iter().zip(new).for_each(|(target, chance)| *target = chance);
        }
        Automaton::from_valid(shape.start().to_vec(), arcs, end, shape.empty())
    }
}

/// Whether the emission is only tables of chances, which one update fits whatever they were.
pub(super) fn is_table<E: Learn>(shape: &Hmm<E>) -> bool {
    shape.emission().parameters().iter().all(|parameter| parameter.domain == Domain::Simplex)
}

/// Turns each run of one density into a visit to one of the states that have it.
fn share_among_tied(classes: &mut [usize], ties: &[DensityId], count: usize, rng: &mut dyn Rng) {
    let mut owners = vec![Vec::new(); count];
    ties.iter().enumerate().for_each(|(state, density)| owners[density.index()].push(state));
    for run in classes.chunk_by_mut(|a, b| a == b) {
        run.fill(owners[run[0]].choose(rng).copied().unwrap_or(0));
    }
}

/// Makes durations geometric, with the means of a path's visits. Structural zeros stay.
fn set_durations(durations: &mut [Duration], path: &[StateId]) {
    let mut visits = vec![(0.0, 0.0); durations.len()];
    for visit in path.chunk_by(|a, b| a == b) {
        let (steps, count) = &mut visits[visit[0].index()];
        (*steps, *count) = (*steps + visit.len() as f64, *count + 1.0);
    }
    for (duration, (steps, count)) in durations.iter_mut().zip(visits) {
        let mean = f64::max(steps / count, SHORTEST_MEAN);
        let hazard = |old: f64| if old > 0.0 && old < 1.0 { 1.0 / mean } else { old };
        *duration = match *duration {
            Duration::Table { .. } => Duration::from_hazards(
                &duration.hazards().into_iter().map(hazard).collect::<Vec<_>>(),
            ),
            Duration::NegativeBinomial { steps, .. } => {
                Duration::NegativeBinomial { mean, shape: 1.0, steps }
            }
        };
    }
}
