//! Every number of a model, each with its meaning.

use super::chain::{EFFECT, MEAN_DURATION};
use crate::{Domain, Emission, Group, Hmm, Parameter, Parametric, StateId};

/// Which of a parameter's values a [`Quantity`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// Its only one.
    Only,
    /// The one at this place, from 0: a symbol, a component, or a duration less 1.
    Index(usize),
    /// That of a column of the data.
    Column(usize),
    /// The covariance of two columns.
    Columns(usize, usize),
    /// The chance of starting in this state, or of moving to it.
    State(StateId),
    /// The chance of ending; for the start, that of the empty word.
    End,
    /// The effect of a column of the data on the log odds of moving to a state.
    Effect(StateId, usize),
}

/// One number of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantity {
    /// Its parameter's name, such as `transition` or `mean`.
    pub name: String,
    /// Its parameter's kind.
    pub group: Group,
    /// The state that it belongs to, or the density if states are tied and it is an emission's.
    pub owner: Option<usize>,
    /// Which of the parameter's values it is.
    pub entry: Entry,
    /// The number.
    pub value: f64,
}

/// The places of the values that are reported: of a covariance the lower triangle, and of a
/// duration's tail only the chance of staying.
pub(super) fn reported(parameter: &Parameter) -> impl Iterator<Item = usize> + '_ {
    let size = parameter.values.len().isqrt();
    (0..parameter.values.len()).filter(move |at| match parameter.domain {
        Domain::Covariance => at % size <= at / size,
        _ => *at == 0 || parameter.name != super::chain::TAIL,
    })
}

impl<E: Emission + Parametric> Hmm<E> {
    /// Every number of the model: the start, the transitions and ends, the durations or the
    /// effects of covariates, then the emission's parameters.
    pub fn quantities(&self) -> Vec<Quantity> {
        let parameters = self.chain_parameters().into_iter().chain(self.emission().parameters());
        let mut quantities = Vec::new();
        for parameter in parameters {
            quantities.extend(reported(&parameter).map(|at| Quantity {
                name: parameter.name.clone(),
                group: parameter.group,
                owner: parameter.owner.map(usize::from),
                entry: self.entry(&parameter, at),
                value: parameter.values[at] + f64::from(parameter.name == MEAN_DURATION),
            }));
        }
        quantities
    }

    fn entry(&self, parameter: &Parameter, at: usize) -> Entry {
        let column = |index: usize| parameter.columns.get(index).copied().unwrap_or(index);
        match (parameter.group, parameter.owner) {
            (Group::Start, _) if at < self.states() => Entry::State(StateId::new(at)),
            (Group::Start, _) => Entry::End,
            (Group::Transitions, _) if parameter.name == EFFECT => {
                Entry::Effect(StateId::new(column(0)), self.emission().columns() + at)
            }
            (Group::Transitions, Some(state)) => {
                let arc = self.automaton().arcs_from(StateId(state.0)).get(at);
                arc.map_or(Entry::End, |arc| Entry::State(arc.to))
            }
            _ if parameter.domain == Domain::Covariance => {
                let size = parameter.values.len().isqrt();
                Entry::Columns(column(at / size), column(at % size))
            }
            _ if at < parameter.columns.len() => Entry::Column(column(at)),
            _ if reported(parameter).nth(1).is_none() => Entry::Only,
            _ => Entry::Index(at),
        }
    }
}
