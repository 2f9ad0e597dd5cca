//! Numbering states so that a refit keeps their numbers.
//!
//! Each value that all states have, such as one column's mean, is a key. Differences in a key are
//! measured by the Fisher information of one frame, so that means, variances and probabilities
//! compare, whatever the units.

use ndarray::{Array2, Axis};

use crate::{
    Automaton, DensityId, Domain, Dynamics, Error, Group, Hmm, Learn, Parameter, Result, Sequences,
    StateId, Transition,
};

/// The information is measured on up to this many rows, in up to this many pieces.
const ROWS: usize = 512;
const PIECES: usize = 32;
/// It is measured by moving a key this share of its range.
const NUDGE: f64 = 1e-3;
/// The first key that separates this share as well as the best is taken, since chance decides
/// among near equals.
const NEARLY_BEST: f64 = 0.6;
/// Neighbours whose squared distance is below this share of the group's range are ordered by a
/// further key, if one separates them this many times better.
const TIED: f64 = 0.01;
const CLEARER: f64 = 10.0;

/// One value of each state, on a scale where equal steps matter about equally.
struct Key {
    values: Vec<f64>,
    /// The inverse of one frame's information about it, in each state.
    variances: Vec<f64>,
}

impl Key {
    fn distance(&self, a: usize, b: usize) -> f64 {
        let variance = self.variances[a] + self.variances[b] + f64::MIN_POSITIVE;
        (self.values[a] - self.values[b]).powi(2) / variance
    }

    fn separation(&self, states: &[usize]) -> f64 {
        states.iter().flat_map(|&a| states.iter().map(move |&b| self.distance(a, b))).sum()
    }
}

fn best_key<'k>(keys: &'k [Key], states: &[usize]) -> Option<&'k Key> {
    let separations: Vec<_> = keys.iter().map(|key| key.separation(states)).collect();
    let most = separations.iter().copied().fold(0.0, f64::max);
    separations.iter().position(|&own| own > 0.0 && own >= NEARLY_BEST * most).map(|at| &keys[at])
}

fn sort(states: &mut [usize], key: &Key, keys: &[Key]) {
    states.sort_by(|&a, &b| key.values[a].total_cmp(&key.values[b]));
    let (count, range) = (states.len(), key.distance(states[0], states[states.len() - 1]));
    let tied = |a: &usize, b: &usize| key.distance(*a, *b) < (TIED * range).min(0.5);
    for group in states.chunk_by_mut(tied).filter(|group| (2..count).contains(&group.len())) {
        let clearer = |other: &&Key| other.separation(group) > CLEARER * key.separation(group);
        if let Some(other) = best_key(keys, group).filter(clearer) {
            sort(group, other, keys);
        }
    }
}

/// `mean` for `component 2 mean`.
fn without_component(name: &str) -> &str {
    let numbered = name.strip_prefix("component ").and_then(|rest| rest.split_once(' '));
    numbered.map_or(name, |(_, rest)| rest)
}

/// For each state, the places in the list of its parameters of one kind: one, or one for each
/// component of a mixture.
fn kinds(list: &[Parameter], states: usize) -> Vec<Vec<Vec<usize>>> {
    let kind =
        |at: usize| (without_component(&list[at].name), &list[at].columns, list[at].values.len());
    let mut kinds: Vec<(usize, Vec<Vec<usize>>)> = Vec::new();
    for (at, owner) in list.iter().enumerate().filter_map(|(at, own)| Some((at, own.owner?))) {
        let place =
            kinds.iter().position(|&(first, _)| kind(first) == kind(at)).unwrap_or_else(|| {
                kinds.push((at, vec![Vec::new(); states]));
                kinds.len() - 1
            });
        kinds[place].1[owner.index()].push(at);
    }
    kinds.sort_by_key(|&(first, _)| list[first].group != Group::Means);
    let complete = |places: &Vec<Vec<usize>>| places.iter().all(|own| !own.is_empty());
    kinds.into_iter().map(|(_, places)| places).filter(complete).collect()
}

fn key_value(parameter: &Parameter, index: usize) -> f64 {
    let values = &parameter.values;
    match parameter.domain {
        Domain::Real | Domain::Angle => values[index],
        Domain::Positive => values[index].ln(),
        Domain::Simplex => 2.0 * values[index].sqrt(),
        Domain::Covariance => values[index * (values.len().isqrt() + 1)].ln(),
    }
}

fn nudge(parameter: &mut Parameter, index: usize, step: f64) {
    let size = parameter.values.len().isqrt();
    match parameter.domain {
        Domain::Real | Domain::Angle | Domain::Simplex => parameter.values[index] += step,
        Domain::Positive => parameter.values[index] *= step.exp(),
        Domain::Covariance => {
            for at in (0..size).flat_map(|other| [index * size + other, other * size + index]) {
                parameter.values[at] *= (step / 2.0).exp();
            }
        }
    }
}

/// Some frames, their scores, and each state's posteriors.
struct Probe<'a, E> {
    hmm: &'a Hmm<E>,
    frames: Array2<f64>,
    scores: Array2<f64>,
    /// For each state, the density that it has when it has held for long, and its frames' weights.
    states: Vec<(usize, ndarray::Array1<f64>)>,
}

impl<'a, E: Learn> Probe<'a, E> {
    fn new(hmm: &'a Hmm<E>, data: &Sequences) -> Result<Self> {
        let (emission, rows) = (hmm.emission(), data.rows());
        let length = ROWS / PIECES + emission.lags();
        let firsts = (0..rows).step_by((rows / PIECES).max(length));
        let pieces =
            Sequences::concatenate(firsts.map(|row| data.block(row..rows.min(row + length))))?;
        let frames = hmm.trellis().emission_frames(&pieces)?;
        let mut scores = Array2::zeros((frames.nrows(), emission.densities()));
        emission.log_scores(frames.view(), scores.view_mut());
        let constant: usize = (0..=emission.memory() as u32).map(|age| hmm.states().pow(age)).sum();
        let mut weights =
            scores.select(Axis(1), &Vec::from_iter((0..hmm.states()).map(|s| s * constant)));
        for mut row in weights.outer_iter_mut() {
            let total = hmm_kernels::math::log_sum_exp(row.iter().copied()).max(f64::MIN);
            row.mapv_inplace(|score| (score - total).exp());
        }
        let state = |state: usize| (state * constant, weights.column(state).to_owned());
        Ok(Self { hmm, frames, scores, states: (0..hmm.states()).map(state).collect() })
    }

    /// The inverse information, from the scores of parameters in which a key has moved by `step`.
    fn variances(&self, moved: &[Parameter], step: f64) -> Option<Vec<f64>> {
        let mut changes = Array2::zeros(self.scores.dim());
        let emission = self.hmm.emission().with_parameters(moved).ok()?;
        emission.log_scores(self.frames.view(), changes.view_mut());
        changes -= &self.scores;
        changes
            .mapv_inplace(|change| if change.is_finite() { (change / step).powi(2) } else { 0.0 });
        let sums = self
            .states
            .iter()
            .map(|(at, weights)| (weights.sum(), weights.dot(&changes.column(*at))));
        let (weights, squares): (Vec<_>, Vec<_>) = sums.unzip();
        // A state that the frames miss takes the others' mean.
        let pooled = squares.iter().sum::<f64>() / weights.iter().sum::<f64>();
        let variance =
            |(weight, squares): (&f64, &f64)| (weight + 1e-9) / (squares + 1e-9 * pooled);
        (pooled > 0.0).then(|| weights.iter().zip(&squares).map(variance).collect())
    }

    fn keys(&self) -> Vec<Key> {
        let list = self.hmm.emission().parameters();
        let kinds = kinds(&list, self.hmm.states());
        let is_mixture = kinds.iter().flatten().any(|places| places.len() > 1);
        let mut keys = Vec::new();
        for places in &kinds {
            let first = &list[places[0][0]];
            let count = match first.domain {
                // The components of a mixture come in no order.
                Domain::Simplex if is_mixture => 0,
                Domain::Covariance => first.values.len().isqrt(),
                _ => first.values.len(),
            };
            keys.extend((0..count).filter_map(|index| self.key(&list, places, index)));
        }
        keys
    }

    fn key(&self, list: &[Parameter], places: &[Vec<usize>], index: usize) -> Option<Key> {
        let values: Vec<f64> = places.iter().map(|own| mean_key(list, own, index)).collect();
        if list[places[0][0]].domain == Domain::Simplex {
            return Some(Key { variances: vec![1.0; values.len()], values });
        }
        let step = NUDGE * values.iter().map(|value| (value - values[0]).abs()).fold(0.0, f64::max);
        let mut moved = list.to_vec();
        places.iter().flatten().for_each(|&at| nudge(&mut moved[at], index, step));
        Some(Key { variances: self.variances(&moved, step)?, values })
    }
}

/// A state's value of a key: the mean over its components, by their weights.
fn mean_key(list: &[Parameter], places: &[usize], index: usize) -> f64 {
    let weighs = |other: &&Parameter| {
        (other.domain, other.owner) == (Domain::Simplex, list[places[0]].owner)
            && other.values.len() == places.len()
    };
    let weights = (places.len() > 1).then(|| list.iter().find(weighs)).flatten();
    let weight = |k: usize| weights.map_or(1.0 / places.len() as f64, |weights| weights.values[k]);
    places.iter().enumerate().map(|(k, &at)| weight(k) * key_value(&list[at], index)).sum()
}

impl<E: Learn> Hmm<E> {
    /// This model with its states in ascending order of the parameter that separates them most on
    /// some data. States that it hardly tells apart are ordered by the next best.
    pub fn ordered(&self, data: &Sequences) -> Result<Self> {
        if self.ties().is_some() {
            return Err(Error::Unsupported(
                "tied states cannot be ordered by their densities".into(),
            ));
        }
        let mut states: Vec<_> = (0..self.states()).collect();
        let keys = Probe::new(self, data)?.keys();
        if let Some(key) = best_key(&keys, &states) {
            sort(&mut states, key, &keys);
        }
        self.renumbered(&states)
    }

    /// The model whose state k is this one's `old[k]`. It has no ties.
    fn renumbered(&self, old: &[usize]) -> Result<Self> {
        let (automaton, mut new) = (self.automaton(), vec![StateId(0); old.len()]);
        old.iter().enumerate().for_each(|(state, &old)| new[old] = StateId::new(state));
        let moved = |arc: usize| {
            let arc = automaton.arcs()[arc];
            Transition { from: new[arc.from.index()], to: new[arc.to.index()], ..arc }
        };
        let mut arcs: Vec<_> = (0..automaton.arcs().len()).collect();
        arcs.sort_by_key(|&arc| (moved(arc).from, moved(arc).to));
        let mut dynamics = self.dynamics().clone();
        match &mut dynamics {
            Dynamics::Markov => {}
            Dynamics::Durations(durations) => *durations = pick(durations, old),
            Dynamics::Covariates(covariates) => {
                covariates.effects = pick(&covariates.effects, &arcs)
            }
        }
        let (start, end) =
            (pick(automaton.start(), old), automaton.end().map(|end| pick(end, old)));
        let arcs = arcs.into_iter().map(moved).collect();
        let owners: Vec<_> = old.iter().map(|&state| DensityId::new(state)).collect();
        let automaton = Automaton::from_valid(start, arcs, end, automaton.empty());
        Self::from_parts(automaton, self.emission().select(&owners)?, None, dynamics)
    }
}

fn pick<T: Clone>(values: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| values[place].clone()).collect()
}
