//! An automaton joined with its emissions.

mod covariates;
mod durations;
mod expansion;
mod file;
mod sample;
mod word;

use std::borrow::Cow;

use ndarray::Array2;

pub use covariates::Covariates;
pub(crate) use covariates::Logits;
pub use durations::Duration;
pub(crate) use expansion::Expansion;
pub use sample::{Drawn, Outcome};

use crate::{
    Automaton, DensityId, Emission, Error, Paths, Posteriors, Result, Sequences, StateId, Trellis,
};

/// What decides when and where a model moves.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Dynamics {
    /// The automaton alone, so the time spent in a state is geometric.
    #[default]
    Markov,
    /// Each state has a distribution of durations. The automaton has no self-loops, and says where
    /// a visit leads once it is over.
    Durations(Vec<Duration>),
    /// Further columns of the data shift the automaton's transition probabilities.
    Covariates(Covariates),
}

/// The form in which a model meets the trellis.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Graph {
    Own,
    Expanded(Box<Expansion>),
    Varying(Box<Logits>),
}

/// A hidden Markov model: an [`Automaton`] whose states emit from the densities of `E`.
#[derive(Clone, Debug, PartialEq)]
pub struct Hmm<E> {
    automaton: Automaton,
    ties: Option<Vec<DensityId>>,
    dynamics: Dynamics,
    emission: E,
    graph: Graph,
}

impl<E: Emission> Hmm<E> {
    /// A model in which each state has a density of its own.
    pub fn new(automaton: Automaton, emission: E) -> Result<Self> {
        Self::from_parts(automaton, emission, None, Dynamics::Markov)
    }

    /// A model in which state k emits from the density `ties[k]`.
    pub fn tied(automaton: Automaton, emission: E, ties: Vec<DensityId>) -> Result<Self> {
        Self::from_parts(automaton, emission, Some(ties), Dynamics::Markov)
    }

    /// A model from all its parts.
    pub fn from_parts(
        automaton: Automaton,
        emission: E,
        ties: Option<Vec<DensityId>>,
        dynamics: Dynamics,
    ) -> Result<Self> {
        let (states, densities, memory) =
            (automaton.states(), emission.densities(), emission.memory());
        let invalid = |message: String| Err(Error::InvalidModel(message));
        match &ties {
            Some(ties)
                if ties.len() != states
                    || ties.iter().any(|density| density.index() >= densities) =>
            {
                return invalid(format!(
                    "`ties` needs a density below {densities} for each of the {states} states"
                ));
            }
            None if states.checked_pow(memory as u32 + 1) != Some(densities) => {
                return invalid(format!("it has {states} states, but emissions for {densities}"));
            }
            _ => {}
        }
        let graph = match &dynamics {
            Dynamics::Markov if memory == 0 => Graph::Own,
            Dynamics::Markov if ties.is_none() => {
                Graph::Expanded(Expansion::of_histories(&automaton, memory)?.into())
            }
            _ if memory > 0 => {
                return invalid("emissions that depend on earlier states cannot be combined with ties, durations or covariates".into());
            }
            Dynamics::Markov => unreachable!("the arms above cover every memory"),
            Dynamics::Durations(durations) => Graph::Expanded(
                Expansion::of_durations(&automaton, ties.as_deref(), durations)?.into(),
            ),
            Dynamics::Covariates(covariates) => {
                Graph::Varying(Logits::new(&automaton, covariates)?.into())
            }
        };
        Ok(Self { automaton, ties, dynamics, emission, graph })
    }

    /// Gives each state a distribution of durations in place of its self-loop.
    pub fn with_durations(self, durations: Vec<Duration>) -> Result<Self> {
        let automaton = durations::without_self_loops(&self.automaton)?;
        Self::from_parts(automaton, self.emission, self.ties, Dynamics::Durations(durations))
    }

    /// Lets the transitions depend on columns that follow the emission's in the data. They have no
    /// effect until training finds one. `centre` holds their typical values, such as their means.
    pub fn with_covariates(self, centre: Vec<f64>) -> Result<Self> {
        let effects = vec![vec![0.0; centre.len()]; self.automaton.arcs().len()];
        Self::from_parts(
            self.automaton,
            self.emission,
            self.ties,
            Dynamics::Covariates(Covariates { centre, effects }),
        )
    }

    /// This model with another emission of the same size.
    pub fn with_emission<F: Emission>(&self, emission: F) -> Result<Hmm<F>> {
        Hmm::from_parts(self.automaton.clone(), emission, self.ties.clone(), self.dynamics.clone())
    }

    /// This model with another automaton of the same shape.
    pub fn with_automaton(&self, automaton: Automaton) -> Result<Self>
    where
        E: Clone,
    {
        Self::from_parts(automaton, self.emission.clone(), self.ties.clone(), self.dynamics.clone())
    }

    /// The same process as an automaton and tied densities alone: durations become chains of
    /// states. A model with covariates or memory has no such form.
    pub fn plain(&self) -> Result<Cow<'_, Self>>
    where
        E: Clone,
    {
        let (automaton, densities) = self.plain_graph()?;
        if std::ptr::eq(automaton, &self.automaton) {
            return Ok(Cow::Borrowed(self));
        }
        Self::from_parts(
            automaton.clone(),
            self.emission.clone(),
            densities.map(<[_]>::to_vec),
            Dynamics::Markov,
        )
        .map(Cow::Owned)
    }

    fn plain_graph(&self) -> Result<(&Automaton, Option<&[DensityId]>)> {
        let refuse = |what| {
            Err(Error::Unsupported(format!("this needs a plain automaton, but the model's {what}")))
        };
        match &self.graph {
            Graph::Own => Ok((&self.automaton, self.ties())),
            Graph::Expanded(_) if self.emission.memory() > 0 => {
                refuse("emissions depend on earlier states")
            }
            Graph::Expanded(expansion) => {
                Ok((&expansion.automaton, expansion.densities.as_deref()))
            }
            Graph::Varying(_) => refuse("transitions depend on covariates"),
        }
    }

    /// The graph.
    pub fn automaton(&self) -> &Automaton {
        &self.automaton
    }

    /// The densities.
    pub fn emission(&self) -> &E {
        &self.emission
    }

    /// What decides when and where the model moves.
    pub fn dynamics(&self) -> &Dynamics {
        &self.dynamics
    }

    pub(crate) fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.automaton.states()
    }

    /// Each state's density, if states are tied.
    pub fn ties(&self) -> Option<&[DensityId]> {
        self.ties.as_deref()
    }

    /// The density from which a state emits.
    pub fn density(&self, state: StateId) -> DensityId {
        self.ties.as_ref().map_or(DensityId(state.0), |ties| ties[state.index()])
    }

    /// The model as a graph and its scores.
    #[inline]
    pub fn trellis(&self) -> Trellis<'_> {
        let own = Trellis::new(&self.automaton, &self.emission);
        let (trellis, densities) = match &self.graph {
            Graph::Own => (own, self.ties()),
            Graph::Varying(logits) => (own.with_arc_scores(&**logits), self.ties()),
            Graph::Expanded(expansion) => {
                let trellis = Trellis::new(&expansion.automaton, &self.emission);
                (trellis.shown_as(&expansion.states, self.states()), expansion.densities.as_deref())
            }
        };
        densities.map_or(trellis, |densities| trellis.tied(densities))
    }

    /// The log-likelihood of all the sequences together. It is −∞ if one is impossible.
    pub fn log_likelihood(&self, data: &Sequences) -> Result<f64> {
        self.trellis().log_likelihood(data)
    }

    /// The log-likelihood of each sequence.
    pub fn log_likelihoods(&self, data: &Sequences) -> Result<Vec<f64>> {
        self.trellis().log_likelihoods(data)
    }

    /// The most likely path of each sequence; see [`Trellis::viterbi`] for ties.
    pub fn viterbi(&self, data: &Sequences) -> Result<Paths> {
        self.trellis().viterbi(data)
    }

    /// The chance of each state at each step, given the whole sequence, the future included.
    pub fn posteriors(&self, data: &Sequences) -> Result<Posteriors> {
        self.trellis().posteriors(data)
    }

    /// The chance of each state at each step (rows × states), given only the frames so far.
    pub fn filtered(&self, data: &Sequences) -> Result<Array2<f64>> {
        self.trellis().filtered(data)
    }
}
