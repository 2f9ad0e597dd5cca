//! The maximisation step.

use std::borrow::Cow;

use super::statistics::Sums;
use super::{Rule, StartRule, Statistics, covariates, durations, start, tied};
use crate::chance::reestimate;
use crate::hmm::Graph;
use crate::{Automaton, Dynamics, Emission, Group, Hmm, Learn, Result, Transition};

/// Expected counts for the model's own states and arcs.
struct Counts<'a> {
    starts: Cow<'a, [f64]>,
    ends: Cow<'a, [f64]>,
    arcs: Cow<'a, [f64]>,
}

impl<E: Learn> Hmm<E> {
    /// The maximisation step: the next model, from statistics that this one gathered. Its
    /// log-likelihood plus [`log_prior`](Self::log_prior) is no lower. Structural zeros stay zero,
    /// and a state that got no data keeps valid parameters.
    pub fn update(&self, statistics: &Statistics, rule: &Rule<E>) -> Result<Self> {
        let (sums, automaton) = (self.sums(statistics, self.emission().sums())?, self.automaton());
        self.check_rule(rule)?;
        let counts = self.own_counts(&sums);
        let (mut arcs, mut end) = (automaton.arcs().to_vec(), automaton.end().map(<[f64]>::to_vec));
        let (mut dynamics, mut shares) = (self.dynamics().clone(), None);
        let observed = |arc: usize| counts.arcs[arc] + rule.arc_counts[arc];
        match (&mut dynamics, self.graph(), &rule.start) {
            _ if rule.freezes(Group::Transitions) => {}
            (Dynamics::Covariates(covariates), Graph::Varying(logits), _) => {
                covariates::update(logits, sums.effects, rule, &mut arcs, covariates);
            }
            (_, _, StartRule::Stationary | StartRule::Leaning(_)) => {
                let arc_counts = (0..arcs.len()).map(observed);
                shares = Some(tied::update_transitions(
                    &mut arcs,
                    arc_counts,
                    &counts.starts,
                    &rule.start,
                ));
            }
            _ => {
                self.update_transitions(&mut arcs, end.as_deref_mut(), observed, &counts.ends, rule)
            }
        }
        if let (Dynamics::Durations(durations), Graph::Expanded(expansion)) =
            (&mut dynamics, self.graph())
            && !rule.freezes(Group::Durations)
        {
            durations::update(durations, expansion, &sums, |state| {
                rule.count_beside(automaton.arc_range(state))
            });
        }
        let (start, empty) = start::update(
            automaton,
            (&arcs, shares),
            (&counts.starts, statistics.empty),
            &rule.start,
        );
        let emission = self.emission().update(sums.emission, &rule.emission)?;
        Self::from_parts(
            Automaton::from_valid(start, arcs, end, empty),
            emission,
            self.ties().map(<[_]>::to_vec),
            dynamics,
        )
    }

    /// The log density of the rule's priors at these parameters, up to a constant.
    pub fn log_prior(&self, rule: &Rule<E>) -> f64 {
        self.emission().log_prior(&rule.emission) + self.chain_log_prior(rule)
    }

    /// This model with the start that the rule prescribes, if it prescribes one.
    pub fn conformed(&self, rule: &Rule<E>) -> Result<Self> {
        let automaton = self.automaton().clone();
        match rule.start {
            StartRule::Stationary => {
                let automaton = automaton.open_ended()?;
                let start = start::stationary(automaton.states(), automaton.arcs());
                self.with_automaton(automaton.with_start(start)?)
            }
            _ => self.with_automaton(automaton),
        }
    }

    fn own_counts<'a>(&self, sums: &Sums<'a>) -> Counts<'a> {
        let Graph::Expanded(expansion) = self.graph() else {
            return Counts {
                starts: sums.starts.into(),
                ends: sums.ends.into(),
                arcs: sums.arcs.into(),
            };
        };
        let by_state = |counts: &[f64]| {
            let mut totals = vec![0.0; self.states()];
            expansion
                .states
                .iter()
                .zip(counts)
                .for_each(|(state, count)| totals[state.index()] += count);
            totals.into()
        };
        let mut arcs = vec![0.0; self.automaton().arcs().len()];
        for (origin, count) in expansion.arcs.iter().zip(sums.arcs) {
            origin.iter().for_each(|&arc| arcs[arc] += count);
        }
        Counts { starts: by_state(sums.starts), ends: by_state(sums.ends), arcs: arcs.into() }
    }

    /// Makes each state's arcs and end proportional to their counts.
    fn update_transitions(
        &self,
        arcs: &mut [Transition],
        mut end: Option<&mut [f64]>,
        observed: impl Fn(usize) -> f64 + Copy,
        end_counts: &[f64],
        rule: &Rule<E>,
    ) {
        let mut chances = Vec::with_capacity(self.states() + 1);
        for state in self.automaton().state_ids() {
            let range = self.automaton().arc_range(state);
            let end = end.as_deref_mut().map(|end| &mut end[state.index()]);
            let ending =
                end.as_ref().map(|_| end_counts[state.index()] + rule.count_beside(range.clone()));
            chances.clear();
            chances.extend(
                arcs[range.clone()]
                    .iter()
                    .map(|arc| arc.probability)
                    .chain(end.as_deref().copied()),
            );
            reestimate(&mut chances, range.clone().map(observed).chain(ending));
            let targets = arcs[range].iter_mut().map(|arc| &mut arc.probability).chain(end);
            targets.zip(&chances).for_each(|(target, &chance)| *target = chance);
        }
    }
}

impl<F: Emission> Hmm<F> {
    /// The part of the log prior that is not the emission's.
    pub(crate) fn chain_log_prior<E: Learn>(&self, rule: &Rule<E>) -> f64 {
        let automaton = self.automaton();
        let mut total = start::log_prior(automaton, &rule.start);
        let beside = |state| rule.count_beside(automaton.arc_range(state));
        if !rule.freezes(Group::Transitions) {
            total += weighted_logs(
                automaton
                    .arcs()
                    .iter()
                    .zip(&rule.arc_counts)
                    .map(|(arc, &count)| (count, arc.probability)),
            );
            let ends = automaton.state_ids().zip(automaton.end().unwrap_or_default());
            total += weighted_logs(ends.map(|(state, &end)| (beside(state), end)));
        }
        match self.dynamics() {
            Dynamics::Covariates(covariates) => total + rule.effects.log_prior(covariates),
            Dynamics::Durations(all) if !rule.freezes(Group::Durations) => {
                total
                    + automaton
                        .state_ids()
                        .zip(all)
                        .map(|(state, duration)| durations::log_prior(duration, beside(state)))
                        .sum::<f64>()
            }
            _ => total,
        }
    }
}

/// Σ count·ln chance, leaving out structural zeros.
pub(super) fn weighted_logs(terms: impl Iterator<Item = (f64, f64)>) -> f64 {
    terms
        .filter(|&(count, chance)| count > 0.0 && chance > 0.0)
        .map(|(count, chance)| count * chance.ln())
        .sum()
}
