//! How a whole model is updated: its priors, its start and its frozen groups.

use super::covariates::EffectRule;
use crate::{Dynamics, Error, Group, Hmm, Learn, Regularisation, Result, Sequences};

/// The default imaginary count of each arc. It keeps a transition that the data never took
/// possible, and costs the log-likelihood no more than this for each.
const DEFAULT_ARC_COUNT: f64 = 1e-4;
/// By default a larger model does not use its stationary distribution, which takes cubic time.
const MOST_STATES_FOR_STATIONARY: usize = 256;

/// How to estimate the start probabilities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// From the data, but not from a few first steps alone. One sequence gets the stationary
    /// start, and several lean on it. Where there is none, each allowed state gets one imaginary
    /// start.
    #[default]
    Auto,
    /// By maximum likelihood, which for one sequence puts everything on one state.
    Free,
    /// As the stationary distribution of the transitions. With durations, the data is taken to
    /// begin with a new visit.
    Stationary,
}

/// A [`Start`], settled for one model and data set.
#[derive(Clone, Debug, PartialEq)]
pub enum StartRule {
    /// The probabilities keep their values.
    Frozen,
    /// They are free, with these imaginary counts.
    Counts(Vec<f64>),
    /// They are free, with this many imaginary sequences that start in the stationary distribution.
    Leaning(f64),
    /// They are the stationary distribution, and so not parameters.
    Stationary,
}

/// Everything that an update needs besides the statistics.
#[derive(Clone)]
pub struct Rule<E: Learn> {
    /// How the start is estimated.
    pub start: StartRule,
    /// The imaginary count of each arc. A state's end, and each step of its duration, get the mean
    /// of those of its arcs.
    pub arc_counts: Vec<f64>,
    /// The groups that keep their values.
    pub frozen: Vec<Group>,
    /// The emission's own rule.
    pub emission: E::Rule,
    pub(super) effects: EffectRule,
}

// An emission's rule need not be printable.
impl<E: Learn> std::fmt::Debug for Rule<E> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (formatter.debug_struct("Rule"))
            .field("start", &self.start)
            .field("arc_counts", &self.arc_counts)
            .field("frozen", &self.frozen)
            .finish_non_exhaustive()
    }
}

impl<E: Learn> Rule<E> {
    /// Whether a group keeps its values.
    pub fn freezes(&self, group: Group) -> bool {
        self.frozen.contains(&group)
    }

    /// The imaginary count of each choice that a state has besides its arcs.
    pub(super) fn count_beside(&self, arcs: std::ops::Range<usize>) -> f64 {
        let counts = if arcs.is_empty() { &self.arc_counts[..] } else { &self.arc_counts[arcs] };
        counts.iter().sum::<f64>() / counts.len().max(1) as f64
    }
}

impl<E: Learn> Hmm<E> {
    /// Settles how this model is updated on some data. Batches of that data share the one rule.
    pub fn rule(
        &self,
        data: &Sequences,
        start: Start,
        regularisation: &Regularisation,
    ) -> Result<Rule<E>> {
        let (automaton, expected) = (self.automaton(), self.trellis().columns());
        if data.columns() != expected {
            return Err(Error::Columns { expected, found: data.columns() });
        }
        if let Some(value) = [regularisation.prior, regularisation.floor]
            .into_iter()
            .flatten()
            .find(|x| !(x.is_finite() && *x >= 0.0))
        {
            return Err(Error::Unsupported(format!(
                "a prior or floor must be 0 or more, not {value}"
            )));
        }
        crate::refuse_infinite(data.frames())?;
        let count = |arc: &crate::Transition| match regularisation.prior {
            Some(weight) => weight / automaton.arc_range(arc.from).len() as f64,
            None => DEFAULT_ARC_COUNT,
        };
        Ok(Rule {
            start: self.start_rule(data, start, regularisation)?,
            arc_counts: automaton.arcs().iter().map(count).collect(),
            frozen: regularisation.frozen.clone(),
            emission: self.emission().rule(data, regularisation)?,
            effects: EffectRule::new(self, data, regularisation)?,
        })
    }

    pub(crate) fn check_rule(&self, rule: &Rule<E>) -> Result<()> {
        if rule.arc_counts.len() == self.automaton().arcs().len() {
            return Ok(());
        }
        Err(Error::Unsupported("the rule was settled for a model of another shape".into()))
    }

    fn start_rule(
        &self,
        data: &Sequences,
        start: Start,
        regularisation: &Regularisation,
    ) -> Result<StartRule> {
        let (automaton, states) = (self.automaton(), self.states());
        let obstacle = || {
            if automaton.end().is_some() {
                Some("the model ends")
            } else if matches!(self.dynamics(), Dynamics::Covariates(_)) {
                Some("its transitions depend on covariates")
            } else {
                (!automaton.is_irreducible())
                    .then_some("some of its states do not lead to all the others")
            }
        };
        let suits = || {
            states <= MOST_STATES_FOR_STATIONARY
                && !automaton.start().contains(&0.0)
                && obstacle().is_none()
        };
        Ok(match start {
            _ if regularisation.freezes(Group::Start) => StartRule::Frozen,
            Start::Free => StartRule::Counts(vec![0.0; states]),
            Start::Stationary => match obstacle() {
                Some(why) => {
                    return Err(Error::Unsupported(format!(
                        "the start cannot be stationary: {why}"
                    )));
                }
                None => StartRule::Stationary,
            },
            Start::Auto if !suits() => StartRule::Counts(vec![1.0; states]),
            Start::Auto if data.count() == 1 => StartRule::Stationary,
            Start::Auto => StartRule::Leaning(states as f64),
        })
    }
}
