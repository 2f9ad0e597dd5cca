//! Slow answers that share no code with the trellis.

use hmm_core::{Automaton, Duration, Dynamics, Emission, Hmm, StateId};
use ndarray::{Array1, Array2, ArrayView2, s};

pub fn log_sum(logs: impl IntoIterator<Item = f64>) -> f64 {
    let logs: Vec<_> = logs.into_iter().collect();
    let largest = logs.iter().copied().fold(f64::MIN, f64::max);
    largest + logs.iter().map(|log| (log - largest).exp()).sum::<f64>().ln()
}

/// Every list of `length` numbers below `count`, the first varying fastest.
pub fn tuples(count: usize, length: usize) -> impl Iterator<Item = Vec<usize>> {
    let digit = move |code: usize, place: usize| code / count.pow(place as u32) % count;
    (0..count.pow(length as u32)).map(move |code| (0..length).map(|t| digit(code, t)).collect())
}

/// Every path of a sequence with its joint log probability, for an emission without lags.
pub struct Enumeration {
    pub states: usize,
    pub paths: Vec<(Vec<usize>, f64)>,
}

impl Enumeration {
    pub fn new<E: Emission>(model: &Hmm<E>, frames: ArrayView2<f64>) -> Self {
        let (emission, states) = (model.emission(), model.states());
        let own = frames.slice(s![.., ..emission.columns()]).as_standard_layout().into_owned();
        let mut scores = Array2::zeros((frames.nrows(), emission.densities()));
        emission.log_scores(own.view(), scores.view_mut());
        let joint = |path: &[usize]| {
            let emitted = path.iter().enumerate();
            let emitted =
                emitted.map(|(t, &i)| scores[[t, model.density(StateId::new(i)).index()]]);
            emitted.sum::<f64>() + path_chance(model, frames, path).ln()
        };
        let paths = tuples(states, frames.nrows()).map(|path| (path.clone(), joint(&path)));
        Self { states, paths: paths.collect() }
    }

    /// Drops the paths that contradict a label.
    pub fn labelled(mut self, labels: &[Option<StateId>]) -> Self {
        let agrees = |(&state, label): (&usize, &Option<StateId>)| {
            label.is_none_or(|label| label.index() == state)
        };
        self.paths.retain(|(path, _)| path.iter().zip(labels).all(agrees));
        self
    }

    pub fn log_likelihood(&self) -> f64 {
        log_sum(self.paths.iter().map(|(_, log)| *log))
    }

    pub fn best(&self) -> f64 {
        self.paths.iter().map(|(_, log)| *log).fold(f64::NEG_INFINITY, f64::max)
    }

    pub fn log_probability(&self, states: &[StateId]) -> f64 {
        let same = |path: &[usize]| path.iter().copied().eq(states.iter().map(|s| s.index()));
        self.paths.iter().find(|(path, _)| same(path)).map_or(f64::NEG_INFINITY, |(_, log)| *log)
    }

    /// Each path with its chance given the sequence.
    pub fn weighted(&self) -> impl Iterator<Item = (&[usize], f64)> {
        let total = self.log_likelihood();
        self.paths.iter().map(move |(path, log)| (&path[..], (log - total).exp()))
    }

    pub fn posteriors(&self) -> Array2<f64> {
        let mut posteriors = Array2::zeros((self.paths[0].0.len(), self.states));
        for (path, weight) in self.weighted() {
            path.iter().enumerate().for_each(|(t, &state)| posteriors[[t, state]] += weight);
        }
        posteriors
    }

    /// The expected number of moves from each state to each.
    pub fn moves(&self) -> Array2<f64> {
        let mut moves = Array2::zeros((self.states, self.states));
        for (path, weight) in self.weighted() {
            path.windows(2).for_each(|pair| moves[[pair[0], pair[1]]] += weight);
        }
        moves
    }
}

fn path_chance<E: Emission>(model: &Hmm<E>, frames: ArrayView2<f64>, path: &[usize]) -> f64 {
    let (automaton, matrix) = (model.automaton(), model.automaton().transitions());
    let Some(&last) = path.last() else {
        return automaton.end().map_or(1.0, |_| automaton.empty());
    };
    let step = |t: usize| match model.dynamics() {
        Dynamics::Markov => matrix[[path[t - 1], path[t]]],
        Dynamics::Durations(_) if path[t - 1] == path[t] => 1.0,
        Dynamics::Durations(_) => matrix[[path[t - 1], path[t]]],
        Dynamics::Covariates(covariates) => {
            let given = frames.slice(s![t, model.emission().columns()..]);
            let shift = (&given - &Array1::from(covariates.centre.clone()))
                .mapv(|z| if z.is_nan() { 0.0 } else { z });
            let mut odds = vec![0.0; model.states()];
            for (arc, effects) in automaton.arcs().iter().zip(&covariates.effects) {
                if arc.from.index() == path[t - 1] {
                    let effect = shift.dot(&Array1::from(effects.clone()));
                    odds[arc.to.index()] = arc.probability * effect.exp();
                }
            }
            odds[path[t]] / odds.iter().sum::<f64>()
        }
    };
    let moves: f64 = (1..path.len()).map(step).product();
    let visits = match model.dynamics() {
        Dynamics::Durations(durations) => visit_chances(durations, path, automaton.end().is_none()),
        _ => 1.0,
    };
    automaton.start()[path[0]] * moves * visits * automaton.end().map_or(1.0, |end| end[last])
}

fn visit_chances(durations: &[Duration], path: &[usize], last_may_go_on: bool) -> f64 {
    let visits: Vec<_> = path.chunk_by(|a, b| a == b).collect();
    let chance = |(index, visit): (usize, &&[usize])| {
        let exactly = |length| duration_chance(&durations[visit[0]], length);
        if last_may_go_on && index + 1 == visits.len() {
            1.0 - (1..visit.len()).map(exactly).sum::<f64>()
        } else {
            exactly(visit.len())
        }
    };
    visits.iter().enumerate().map(chance).product()
}

/// The chance of a visit of exactly this length, which for a negative binomial is at most `steps`.
pub fn duration_chance(duration: &Duration, length: usize) -> f64 {
    match duration {
        Duration::Table { probabilities, .. } if length < probabilities.len() => {
            probabilities[length - 1]
        }
        Duration::Table { probabilities, stay } => {
            let beyond = (length - probabilities.len()) as i32;
            probabilities[probabilities.len() - 1] * stay.powi(beyond) * (1.0 - stay)
        }
        Duration::NegativeBinomial { mean, shape, .. } => {
            let p = shape / (shape + mean - 1.0);
            let ways: f64 = (0..length - 1).map(|k| (shape + k as f64) / (k + 1) as f64).product();
            ways * p.powf(*shape) * (1.0 - p).powi(length as i32 - 1)
        }
    }
}

/// The textbook recursions in logarithms, for sequences too long to enumerate.
pub struct Textbook {
    pub log_likelihood: f64,
    pub best: f64,
    pub filtered: Array2<f64>,
    pub posteriors: Array2<f64>,
    /// The expected uses of each arc.
    pub arcs: Vec<f64>,
}

impl Textbook {
    pub fn new(automaton: &Automaton, scores: ArrayView2<f64>) -> Self {
        let (steps, states) = scores.dim();
        let arcs: Vec<_> = (automaton.arcs().iter())
            .map(|arc| (arc.from.index(), arc.to.index(), arc.probability.ln()))
            .collect();
        let add = |sum: &mut f64, log: f64| *sum = log_sum([*sum, log]);
        let mut alpha = Array2::from_elem((steps, states), f64::NEG_INFINITY);
        let (mut beta, mut delta) = (alpha.clone(), alpha.clone());
        for i in 0..states {
            alpha[[0, i]] = automaton.start()[i].ln() + scores[[0, i]];
            delta[[0, i]] = alpha[[0, i]];
            beta[[steps - 1, i]] = automaton.end().map_or(0.0, |end| end[i].ln());
        }
        for (t, back) in (1..steps).zip((1..steps).rev()) {
            for &(i, j, a) in &arcs {
                let forward = alpha[[t - 1, i]] + a + scores[[t, j]];
                let backward = a + scores[[back, j]] + beta[[back, j]];
                add(&mut alpha[[t, j]], forward);
                add(&mut beta[[back - 1, i]], backward);
                delta[[t, j]] = delta[[t, j]].max(delta[[t - 1, i]] + a + scores[[t, j]]);
            }
        }
        // Each step has its own total, in which the rounding of a long recursion cancels.
        let joint = &alpha + &beta;
        let totals: Vec<_> = joint.outer_iter().map(|row| log_sum(row.to_vec())).collect();
        let uses = |&(i, j, a): &(usize, usize, f64)| -> f64 {
            let joint = |t: usize| alpha[[t - 1, i]] + a + scores[[t, j]] + beta[[t, j]];
            (1..steps).map(|t| (joint(t) - totals[t]).exp()).sum()
        };
        Self {
            log_likelihood: totals[0],
            best: (&delta.row(steps - 1) + &beta.row(steps - 1)).fold(f64::MIN, |a, &b| a.max(b)),
            arcs: arcs.iter().map(uses).collect(),
            filtered: normalised(alpha),
            posteriors: normalised(joint),
        }
    }
}

fn normalised(mut logs: Array2<f64>) -> Array2<f64> {
    for mut row in logs.outer_iter_mut() {
        let total = log_sum(row.to_vec());
        row.mapv_inplace(|log| (log - total).exp());
    }
    logs
}
