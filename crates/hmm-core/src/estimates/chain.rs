//! The parameters of the hidden chain, listed like an emission's.

use crate::training::stationary;
use crate::{
    Automaton, DensityId, Domain, Duration, Dynamics, Emission, Group, Hmm, Parameter, Result,
    StartRule, StateId,
};

pub(super) const EFFECT: &str = "effect";
pub(super) const TAIL: &str = "duration tail";
/// A negative binomial's mean is listed less the one step that every visit has.
pub(super) const MEAN_DURATION: &str = "mean duration";

/// The arcs whose effects are parameters: all but each state's self-loop, or else its first.
fn arcs_with_effects(automaton: &Automaton) -> impl Iterator<Item = usize> + '_ {
    automaton.state_ids().flat_map(|state| {
        let arcs = automaton.arc_range(state);
        let own = arcs.clone().find(|&arc| automaton.arcs()[arc].to == state);
        let reference = own.unwrap_or(arcs.start);
        arcs.filter(move |&arc| arc != reference)
    })
}

fn of_state(
    state: StateId,
    name: &str,
    group: Group,
    domain: Domain,
    values: Vec<f64>,
) -> Parameter {
    let owner = Some(DensityId(state.0));
    Parameter { name: name.into(), group, owner, domain, columns: Vec::new(), values }
}

fn of_duration(state: StateId, duration: &Duration) -> [Parameter; 2] {
    let new = |name, domain, values| of_state(state, name, Group::Durations, domain, values);
    match duration {
        Duration::Table { probabilities, stay } => [
            new("duration", Domain::Simplex, probabilities.clone()),
            new(TAIL, Domain::Simplex, vec![*stay, 1.0 - stay]),
        ],
        Duration::NegativeBinomial { mean, shape, .. } => [
            new(MEAN_DURATION, Domain::Positive, vec![mean - 1.0]),
            new("duration shape", Domain::Positive, vec![*shape]),
        ],
    }
}

impl<E: Emission> Hmm<E> {
    /// The start and the empty word; each state's arcs and end; then two parameters for each
    /// duration, or one for each arc with effects, whose `columns` holds the arc's target.
    pub(super) fn chain_parameters(&self) -> Vec<Parameter> {
        let automaton = self.automaton();
        let empty = automaton.end().map(|_| automaton.empty());
        let start = automaton.start().iter().copied().chain(empty).collect();
        let start = of_state(StateId(0), "start", Group::Start, Domain::Simplex, start);
        let mut list = vec![Parameter { owner: None, ..start }];
        list.extend(automaton.state_ids().map(|state| {
            let arcs = automaton.arcs_from(state).iter().map(|arc| arc.probability);
            let values = arcs.chain(automaton.end().map(|end| end[state.index()])).collect();
            of_state(state, "transition", Group::Transitions, Domain::Simplex, values)
        }));
        match self.dynamics() {
            Dynamics::Markov => {}
            Dynamics::Durations(durations) => {
                let states = automaton.state_ids().zip(durations);
                list.extend(states.flat_map(|(state, duration)| of_duration(state, duration)));
            }
            Dynamics::Covariates(covariates) => {
                list.extend(arcs_with_effects(automaton).map(|index| {
                    let (arc, values) =
                        (automaton.arcs()[index], covariates.effects[index].clone());
                    let effect =
                        of_state(arc.from, EFFECT, Group::Transitions, Domain::Real, values);
                    Parameter { columns: vec![arc.to.index()], ..effect }
                }));
            }
        }
        list
    }

    /// This model with other values in its [list](Self::chain_parameters), and any emission.
    pub(super) fn with_chain<F: Emission>(
        &self,
        list: &[Parameter],
        rule: &StartRule,
        emission: F,
    ) -> Result<Hmm<F>> {
        let (old, states) = (self.automaton(), self.states());
        let (rows, rest) = list[1..].split_at(states);
        let (mut arcs, mut end) = (old.arcs().to_vec(), old.end().map(<[f64]>::to_vec));
        for (state, row) in old.state_ids().zip(rows) {
            let arcs = arcs[old.arc_range(state)].iter_mut().map(|arc| &mut arc.probability);
            let targets = arcs.chain(end.as_mut().map(|end| &mut end[state.index()]));
            targets.zip(&row.values).for_each(|(target, &value)| *target = value);
        }
        let start = match rule {
            StartRule::Stationary => stationary(states, &arcs),
            _ => list[0].values[..states].to_vec(),
        };
        let mut dynamics = self.dynamics().clone();
        match &mut dynamics {
            Dynamics::Markov => {}
            Dynamics::Durations(durations) => {
                durations.iter_mut().zip(rest.as_chunks().0).for_each(set_duration);
            }
            Dynamics::Covariates(covariates) => arcs_with_effects(old)
                .zip(rest)
                .for_each(|(arc, effect)| covariates.effects[arc].clone_from(&effect.values)),
        }
        let empty = list[0].values.get(states).copied().unwrap_or(0.0);
        let automaton = Automaton::from_valid(start, arcs, end, empty);
        Hmm::from_parts(automaton, emission, self.ties().map(<[_]>::to_vec), dynamics)
    }
}

fn set_duration((duration, [first, second]): (&mut Duration, &[Parameter; 2])) {
    match duration {
        Duration::Table { probabilities, stay } => {
            probabilities.clone_from(&first.values);
            *stay = second.values[0];
        }
        // Taking 1 away and adding it again is exact, so an unchanged mean keeps its bits.
        Duration::NegativeBinomial { mean, shape, .. } => {
            (*mean, *shape) = (1.0 + first.values[0], second.values[0]);
        }
    }
}
