//! A model in words and figures.

use hmm_core::{
    DensityId, Dynamics, Emission, Entry, Estimate, Group, Interval, Quantity, Withheld,
};
use hmm_emissions::Family;
use ndarray::{Array1, Array2};

use crate::{Model, Role};

/// Square matrices are given for up to this many states.
const MOST_STATES: usize = 1024;

/// What can be said about a model without data. A figure that it does not have is `None`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Description {
    /// Each column's name, and its family or its role as a regressor or covariate.
    pub columns: Vec<(String, String)>,
    /// The transition matrix, unless it is very large.
    pub transitions: Option<Array2<f64>>,
    /// The long-run share of steps in each state.
    pub stationary: Option<Array1<f64>>,
    /// The mean number of steps in a visit to each state.
    pub expected_durations: Array1<f64>,
    /// The chance of finishing at all.
    pub finishing_probability: Option<f64>,
    /// Mazurenko's upper triangular matrix π.
    pub paper_form: Option<Array2<f64>>,
    /// Every parameter.
    pub figures: Vec<Figure>,
}

/// One number of a model, named for people.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Figure {
    /// The parameter, such as `transition` or `mean`.
    pub name: String,
    /// Its kind.
    pub group: Group,
    /// Its state, or those that are tied. It is empty if all share it.
    pub states: Vec<usize>,
    /// The columns that it describes, by position: two for a covariance, and none for the chain.
    pub columns: Vec<usize>,
    /// The state that a move leads to, the symbol, or the number of a component or duration.
    pub of: Option<String>,
    /// The number.
    pub value: f64,
    /// Its standard error and interval, or why it has none, if those were sought.
    pub uncertainty: Option<Result<Interval, Withheld>>,
}

impl Model {
    /// Describes the model. `estimates` from its fit give the figures their errors.
    pub fn describe(&self, estimates: Option<&[Estimate]>) -> Description {
        let (hmm, automaton) = (&self.hmm, self.hmm.automaton());
        let is_small = hmm.states() <= MOST_STATES;
        let is_plain =
            is_small && *hmm.dynamics() == Dynamics::Markov && hmm.emission().memory() == 0;
        let figures = match estimates {
            Some(all) => {
                self.figures(all.iter().map(|own| (own.quantity.clone(), Some(own.uncertainty))))
            }
            None => self.figures(hmm.quantities().into_iter().map(|quantity| (quantity, None))),
        };
        Description {
            columns: self.column_names().into_iter().zip(self.column_kinds()).collect(),
            transitions: is_small.then(|| automaton.transitions()),
            stationary: is_small.then(|| hmm.stationary().ok()).flatten(),
            expected_durations: hmm.expected_durations(),
            finishing_probability: automaton
                .end()
                .filter(|_| is_small)
                .and_then(|_| hmm.finishing_probability().ok()),
            paper_form: is_plain.then(|| automaton.paper_form().ok()).flatten(),
            figures,
        }
    }

    fn column_kinds(&self) -> Vec<String> {
        let parts = self.hmm.emission().parts();
        let kind = |(column, role): (usize, Role)| {
            let family = match parts.iter().find(|(columns, _)| columns.contains(&column)) {
                None => "covariate".to_owned(),
                Some(_) if role == Role::Regressor => "regressor".to_owned(),
                Some((_, Family::GaussianMixture(mixtures))) => {
                    match mixtures.component_count(DensityId(0)) {
                        1 => "gaussian".to_owned(),
                        count => format!("mixture of {count} gaussians"),
                    }
                }
                Some((_, part @ Family::Regression(_))) if part.lags() > 0 => {
                    format!("autoregression of order {}", part.lags())
                }
                Some((_, part)) => part.name().to_owned(),
            };
            family + if self.takes_returns(column) { ", of its log changes" } else { "" }
        };
        self.roles().into_iter().enumerate().map(kind).collect()
    }

    fn figures(
        &self,
        all: impl Iterator<Item = (Quantity, Option<Result<Interval, Withheld>>)>,
    ) -> Vec<Figure> {
        let all: Vec<_> = all.collect();
        let same =
            |a: &Quantity, b: &Quantity| (&a.name, a.owner, a.entry) == (&b.name, b.owner, b.entry);
        let (mut figures, states, columns) = (Vec::new(), self.state_names(), self.column_names());
        // In a model of mixed columns, a run of values is marked only with their column.
        for run in all.chunk_by(|a, b| same(&a.0, &b.0)) {
            // A chance of zero comes with its complement.
            let run = if run[0].0.name == "zero" { &run[..1] } else { run };
            for (at, (quantity, uncertainty)) in run.iter().enumerate() {
                let (own, of) = self.subject(quantity, (run.len() > 1).then_some(at), &states);
                let is_tied =
                    !matches!(quantity.group, Group::Start | Group::Transitions | Group::Durations);
                let ties = self.hmm.ties().filter(|_| is_tied);
                let states = match (quantity.owner, ties) {
                    (Some(owner), Some(ties)) => {
                        (0..ties.len()).filter(|&at| ties[at].index() == owner).collect()
                    }
                    (owner, _) => Vec::from_iter(owner),
                };
                let name = self.parameter_name(quantity, &own, &columns);
                let (group, value, uncertainty) = (quantity.group, quantity.value, *uncertainty);
                figures.push(Figure { name, group, states, columns: own, of, value, uncertainty });
            }
        }
        figures
    }

    /// A quantity's columns, and what else it is about. `place` is that in a run of its like.
    fn subject(
        &self,
        quantity: &Quantity,
        place: Option<usize>,
        states: &[String],
    ) -> (Vec<usize>, Option<String>) {
        let item = |column: usize, at: usize| match self.alphabet(column) {
            Some(symbols) if quantity.name == "probability" => symbols[at].clone(),
            _ => at.to_string(),
        };
        match quantity.entry {
            Entry::Index(at) if quantity.group == Group::Durations => {
                (vec![], Some((at + 1).to_string()))
            }
            Entry::Index(at) => (vec![], Some(item(0, at))),
            Entry::Only => (vec![], None),
            Entry::Column(column) => (vec![column], place.map(|at| item(column, at))),
            Entry::Columns(a, b) if a == b => (vec![a], None),
            Entry::Columns(a, b) => (vec![b, a], None),
            Entry::State(state) => (vec![], Some(states[state.index()].clone())),
            Entry::End => (vec![], Some("(end)".into())),
            Entry::Effect(state, column) => (vec![column], Some(states[state.index()].clone())),
        }
    }

    /// `variance` for a covariance of one column, and a regressor's name for its number.
    fn parameter_name(&self, quantity: &Quantity, own: &[usize], columns: &[String]) -> String {
        let regressor = || {
            let number: usize = quantity.name.strip_prefix("coefficient")?.parse().ok()?;
            let later = self
                .hmm
                .emission()
                .regressors()
                .into_iter()
                .filter(|column| Some(column) > own.first());
            later.map(|column| format!("coefficient of {}", columns[column])).nth(number - 1)
        };
        match own.len() {
            1 => regressor().unwrap_or_else(|| quantity.name.replace("covariance", "variance")),
            _ => quantity.name.clone(),
        }
    }
}

impl Description {
    /// The figure of each state's mean, rate or location in each observed column of numbers, if
    /// every state has exactly one.
    pub fn means(&self) -> Option<Vec<Vec<&Figure>>> {
        let is_mean =
            |figure: &&Figure| matches!(figure.name.as_str(), "mean" | "rate" | "location");
        let all: Vec<_> = self.figures.iter().filter(is_mean).collect();
        let of_state = |state| {
            let mut own: Vec<_> = all
                .iter()
                .copied()
                .filter(|figure| figure.states.is_empty() || figure.states.contains(&state))
                .collect();
            own.sort_by_key(|figure| figure.columns.first());
            (!own.is_empty()).then_some(own)
        };
        self.transitions
            .as_ref()
            .and_then(|_| (0..self.expected_durations.len()).map(of_state).collect())
    }
}
