//! Gaussians whose mean is linear in earlier frames and in other columns.

mod design;
mod equation;
mod file;
mod learn;
mod least_squares;
mod means;
mod noise;
mod parameters;
mod predict;

use hmm_core::{Automaton, Error, Result, Sequences};
use ndarray::{Array1, ArrayView1, s};
use serde::{Deserialize, Serialize};

pub use equation::{Equation, Form, Regime, Term};
pub use learn::RegressionRule;
use noise::Noise;

/// Switching regressions and autoregressions of one or several responses, with Gaussian noise.
///
/// A missing response is marginalised. A row that lacks a regressor or a lag is treated as missing
/// as a whole, so the likelihood is conditional on it, as it is on the first rows of a sequence;
/// [`skipped_rows`](Self::skipped_rows) counts them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "file::File", into = "file::File")]
pub struct Regression {
    equation: Equation,
    regimes: Vec<Regime>,
    centre: Array1<f64>,
    noises: Vec<Noise>,
}

impl Regression {
    /// The most responses, and the most lags and regressors that one may depend on.
    pub const MAX_INPUTS: usize = 2000;

    /// A model from each state's equation. Terms that do not switch must be the same in all.
    pub fn new(mut equation: Equation, regimes: Vec<Regime>) -> Result<Self> {
        let responses = regimes.first().map_or(0, |regime| regime.level.nrows());
        check_size(&equation, regimes.len(), responses)?;
        let present = |term: &Term| equation.has(*term) && equation.switches(*term);
        equation.switching = Term::ALL.into_iter().filter(present).collect();
        equation.diagonal |= responses == 1;
        let mut centre = Array1::zeros(responses + equation.regressors);
        let mut model = Self::assemble(equation, regimes, centre.clone())?;
        for regime in &model.regimes {
            let level = match model.equation.form {
                Form::Intercept => regime.long_run_mean(),
                Form::Mean => Some(regime.level.column(0).to_owned()),
            };
            let share = 1.0 / model.regimes.len() as f64;
            level
                .iter()
                .for_each(|level| centre.slice_mut(s![..responses]).scaled_add(share, level));
        }
        model.centre = centre;
        Ok(model)
    }

    /// A model of all the data's columns, to be seeded and trained.
    pub fn template(data: &Sequences, states: usize, equation: Equation) -> Result<Self> {
        let responses = data.columns().saturating_sub(equation.regressors);
        check_size(&equation, states, responses)?;
        let regimes = vec![Regime::standard(&equation, responses); states];
        Self::new(equation, regimes)?.spread_over(data)
    }

    /// This model with another [`centre`](Self::centre).
    pub(crate) fn with_centre(self, centre: Vec<f64>) -> Result<Self> {
        if centre.len() != self.centre.len() || !centre.iter().all(|x| x.is_finite()) {
            let message = format!("`centre` must have {} finite numbers", self.centre.len());
            return Err(Error::InvalidModel(message));
        }
        Ok(Self { centre: centre.into(), ..self })
    }

    fn assemble(equation: Equation, regimes: Vec<Regime>, centre: Array1<f64>) -> Result<Self> {
        let mut noises: Vec<Noise> = Vec::with_capacity(regimes.len());
        for (state, regime) in regimes.iter().enumerate() {
            Term::ALL
                .into_iter()
                .try_for_each(|term| check_term(&equation, &regimes, state, term))?;
            noises.push(match noises.first() {
                Some(shared) if !equation.switches(Term::Variance) => shared.clone(),
                _ => Noise::new(regime.covariance.view(), equation.diagonal).map_err(|fault| {
                    let name = equation.name(Term::Variance);
                    Error::InvalidModel(format!("`{name}` of state {state} {fault}"))
                })?,
            });
        }
        Ok(Self { equation, regimes, centre, noises })
    }

    /// The model's shape.
    pub fn equation(&self) -> &Equation {
        &self.equation
    }

    /// Each state's equation.
    pub fn regimes(&self) -> &[Regime] {
        &self.regimes
    }

    /// The number of columns that are modelled.
    pub fn responses(&self) -> usize {
        self.centre.len() - self.equation.regressors
    }

    /// A typical value of each column; training makes it the median. Sums are taken about it, and
    /// a sample uses it for lags before its start and for regressors that were not given.
    pub fn centre(&self) -> ArrayView1<'_, f64> {
        self.centre.view()
    }

    /// The states that a density stands for, latest first, and then state 0 without end.
    fn history(&self, density: usize) -> impl Iterator<Item = usize> + use<> {
        let (mut rest, states) = (density as u32, self.regimes.len() as u32);
        std::iter::repeat_with(move || {
            let state = rest % states;
            rest /= states;
            state as usize
        })
    }

    /// The state `lag` steps back in a density's history.
    fn state(&self, density: usize, lag: usize) -> usize {
        self.history(density).nth(lag).unwrap_or(0)
    }
}

fn check_size(equation: &Equation, states: usize, responses: usize) -> Result<()> {
    let Equation { lags, regressors, .. } = *equation;
    let inputs = lags.saturating_mul(responses + regressors).saturating_add(regressors);
    let histories = || states.saturating_pow(equation.memory() as u32 + 1);
    Err(Error::InvalidModel(if states == 0 || responses == 0 {
        "a regression needs a state, and a column that is not a regressor".into()
    } else if responses > Regression::MAX_INPUTS {
        format!("it has over {} responses, the limit", Regression::MAX_INPUTS)
    } else if inputs > Regression::MAX_INPUTS {
        let limit = Regression::MAX_INPUTS;
        format!("{lags} lags and {regressors} regressors make over {limit} inputs, the limit")
    } else if histories() > Automaton::MAX_STATES {
        format!(
            "a switching mean with {states} states and {lags} lags has over {} histories of \
             states, the limit; use fewer, or a switching intercept",
            Automaton::MAX_STATES
        )
    } else {
        return Ok(());
    }))
}

fn check_term(equation: &Equation, regimes: &[Regime], state: usize, term: Term) -> Result<()> {
    let values = regimes[state].term(term);
    let (found, expected) = (values.dim(), equation.dim(term, regimes[0].level.nrows()));
    let fault = if found != expected {
        format!("is {} × {}, but must be {} × {}", found.0, found.1, expected.0, expected.1)
    } else if !values.iter().all(|x| x.is_finite()) {
        "is not finite".into()
    } else if !equation.switches(term) && values != regimes[0].term(term) {
        "differs from that of state 0, but does not switch".into()
    } else {
        return Ok(());
    };
    Err(Error::InvalidModel(format!("`{}` of state {state} {fault}", equation.name(term))))
}
