//! Models that are Markov only on a larger graph: a state for each history of states, or for each
//! step of a visit.

use super::Duration;
use crate::{Automaton, DensityId, Error, Result, StateId, Transition};

/// The larger graph, and what each of its parts stands for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Expansion {
    pub automaton: Automaton,
    /// The model's state for each of the graph's.
    pub states: Vec<StateId>,
    pub densities: Option<Vec<DensityId>>,
    /// The model's arc for each of the graph's, or `None` for one that continues a visit.
    pub arcs: Vec<Option<usize>>,
}

impl Expansion {
    /// A state for each history of `memory` + 1 states. Before the start, the first state is taken
    /// to have held all along.
    pub fn of_histories(base: &Automaton, memory: usize) -> Result<Self> {
        let n = base.states();
        let histories = checked_size(n.saturating_pow(memory as u32 + 1), "histories of states")?;
        let states: Vec<_> = (0..histories).map(|history| StateId::new(history % n)).collect();
        let mut arcs = Vec::new();
        for (history, &state) in states.iter().enumerate() {
            for origin in base.arc_range(state) {
                let arc = base.arcs()[origin];
                let next = arc.to.index() + history * n % histories;
                arcs.push((transition(history, next, arc.probability), Some(origin)));
            }
        }
        let constant: usize = (0..=memory as u32).map(|age| n.pow(age)).sum();
        let entries = (0..n).map(|state| state * constant);
        Ok(Self::assemble(base, states, entries, arcs, |_| 1.0, None))
    }

    /// A chain of states for each state, in which the kth is the kth step of a visit and the last
    /// stands for all later ones.
    pub fn of_durations(
        base: &Automaton,
        ties: Option<&[DensityId]>,
        durations: &[Duration],
    ) -> Result<Self> {
        if durations.len() != base.states() {
            return Err(Error::InvalidModel(format!(
                "it has {} states, but {} durations",
                base.states(),
                durations.len()
            )));
        }
        if let Some(arc) = base.arcs().iter().find(|arc| arc.from == arc.to) {
            return Err(Error::InvalidModel(format!(
                "state {} has both a duration and a self-loop",
                arc.from
            )));
        }
        checked_size(
            durations.iter().map(Duration::steps).fold(0, usize::saturating_add),
            "steps of durations",
        )?;
        let mut steps = Vec::new();
        for (state, duration) in base.state_ids().zip(durations) {
            duration.check(state)?;
            steps.extend(
                duration
                    .hazards()
                    .into_iter()
                    .enumerate()
                    .map(|(age, hazard)| (state, age, hazard)),
            );
        }
        // Nearly all arcs enter a first step, so those lie side by side, where one vector holds them.
        steps.sort_by_key(|&(_, age, _)| age > 0);
        let (states, hazards): (Vec<_>, Vec<_>) =
            steps.iter().map(|&(state, _, hazard)| (state, hazard)).unzip();
        let mut arcs = Vec::new();
        for (step, &(state, age, hazard)) in steps.iter().enumerate() {
            let next = match age {
                _ if age + 1 == durations[state.index()].steps() => step,
                0 => base.states() + states[base.states()..].partition_point(|&own| own < state),
                _ => step + 1,
            };
            arcs.push((transition(step, next, 1.0 - hazard), None));
            for origin in base.arc_range(state) {
                let arc = base.arcs()[origin];
                arcs.push((
                    transition(step, arc.to.index(), hazard * arc.probability),
                    Some(origin),
                ));
            }
        }
        let densities = states
            .iter()
            .map(|state| ties.map_or(DensityId(state.0), |ties| ties[state.index()]))
            .collect();
        Ok(Self::assemble(
            base,
            states,
            0..base.states(),
            arcs,
            |step| hazards[step],
            Some(densities),
        ))
    }

    /// `entries` are where the model's states start, and `leaving` is the chance that a visit is
    /// over after a state of the graph.
    fn assemble(
        base: &Automaton,
        states: Vec<StateId>,
        entries: impl Iterator<Item = usize>,
        mut arcs: Vec<(Transition, Option<usize>)>,
        leaving: impl Fn(usize) -> f64,
        densities: Option<Vec<DensityId>>,
    ) -> Self {
        let mut start = vec![0.0; states.len()];
        entries.zip(base.start()).for_each(|(entry, &chance)| start[entry] = chance);
        let end = base.end().map(|end| {
            states.iter().enumerate().map(|(k, state)| leaving(k) * end[state.index()]).collect()
        });
        arcs.sort_by_key(|(arc, _)| (arc.from, arc.to));
        let (transitions, arcs) = arcs.into_iter().unzip();
        Self {
            automaton: Automaton::from_valid(start, transitions, end, base.empty()),
            states,
            densities,
            arcs,
        }
    }
}

fn transition(from: usize, to: usize, probability: f64) -> Transition {
    Transition { from: StateId::new(from), to: StateId::new(to), probability }
}

fn checked_size(size: usize, what: &str) -> Result<usize> {
    if size <= Automaton::MAX_STATES {
        return Ok(size);
    }
    Err(Error::InvalidModel(format!(
        "it has {size} {what}; the limit is {}",
        Automaton::MAX_STATES
    )))
}
