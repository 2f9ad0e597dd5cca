//! Gaussians whose mean is linear in earlier frames and in other columns.

mod design;
mod file;
mod learn;
mod least_squares;
mod means;
mod noise;
mod parameters;
mod predict;

use hmm_core::{Automaton, Error, Group, Result, Sequences};
use hmm_kernels::linalg::invert;
use ndarray::{Array1, Array2, ArrayView1, Axis, aview1, s};
use serde::{Deserialize, Serialize};

pub use learn::RegressionRule;
use noise::Noise;

/// Where the level enters an autoregression.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// yₜ = c + B·xₜ + Σ Aₗ·yₜ₋ₗ + ε. After a switch the series drifts to its new level.
    #[default]
    Intercept,
    /// Hamilton's: yₜ − mₜ = Σ Aₗ·(yₜ₋ₗ − mₜ₋ₗ) + ε, where mₜ = μ + B·xₜ in the state of step t.
    /// After a switch the series jumps, and the chain runs on histories of states.
    Mean,
}

/// A part of a [`Regression`], which states either share or have for themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// The intercept or the mean.
    Level,
    /// The coefficients of the lags.
    Ar,
    /// The coefficients of the regressors.
    Coefficients,
    /// The covariance of the noise.
    Variance,
}

impl Term {
    /// All four.
    pub const ALL: [Self; 4] = [Self::Level, Self::Ar, Self::Coefficients, Self::Variance];

    fn group(self) -> Group {
        match self {
            Self::Level => Group::Means,
            Self::Ar | Self::Coefficients => Group::Coefficients,
            Self::Variance => Group::Variances,
        }
    }
}

/// The shape of a [`Regression`]. A frame holds the responses, and after them the regressors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Equation {
    /// The number of earlier frames whose responses enter.
    pub lags: usize,
    /// The number of columns that are given, not modelled.
    pub regressors: usize,
    /// Where the level enters.
    pub form: Form,
    /// The terms that differ between states.
    pub switching: Vec<Term>,
    /// Whether the noises of the responses are independent.
    pub diagonal: bool,
}

impl Default for Equation {
    /// No lags or regressors, an intercept, full covariances, and everything switching.
    fn default() -> Self {
        let switching = Term::ALL.to_vec();
        Self { lags: 0, regressors: 0, form: Form::Intercept, switching, diagonal: false }
    }
}

impl Equation {
    /// Whether a term differs between states.
    pub fn switches(&self, term: Term) -> bool {
        self.switching.contains(&term)
    }

    /// Whether a term has any values.
    fn has(&self, term: Term) -> bool {
        match term {
            Term::Ar => self.lags > 0,
            Term::Coefficients => self.regressors > 0,
            Term::Level | Term::Variance => true,
        }
    }

    /// The shape of a term's matrix.
    fn dim(&self, term: Term, responses: usize) -> (usize, usize) {
        let columns = match term {
            Term::Level => 1,
            Term::Ar => self.lags * responses,
            Term::Coefficients => self.regressors,
            Term::Variance => responses,
        };
        (responses, columns)
    }

    /// How many earlier frames' regressors and means enter.
    fn lagged_means(&self) -> usize {
        if self.form == Form::Mean { self.lags } else { 0 }
    }

    fn memory(&self) -> usize {
        let moves = self.switches(Term::Level) || self.switches(Term::Coefficients);
        if moves { self.lagged_means() } else { 0 }
    }

    /// What files and reports call a term.
    fn name(&self, term: Term) -> &'static str {
        match term {
            Term::Level if self.form == Form::Mean => "mean",
            Term::Level => "intercept",
            Term::Ar => "ar",
            Term::Coefficients => "coefficients",
            Term::Variance if self.diagonal => "variance",
            Term::Variance => "covariance",
        }
    }
}

/// One state's equation: for each [`Term`] a matrix with a row for each response.
#[derive(Clone, Debug, PartialEq)]
pub struct Regime {
    /// One column.
    pub level: Array2<f64>,
    /// A column for each response of the frame before, then for each of the one before that, ….
    pub ar: Array2<f64>,
    /// A column for each regressor.
    pub coefficients: Array2<f64>,
    /// A column for each response.
    pub covariance: Array2<f64>,
}

impl Regime {
    /// The equation of a single response.
    pub fn univariate(level: f64, ar: &[f64], coefficients: &[f64], variance: f64) -> Self {
        let row = |values: &[f64]| aview1(values).insert_axis(Axis(0)).to_owned();
        let (level, covariance) = (row(&[level]), row(&[variance]));
        Self { level, ar: row(ar), coefficients: row(coefficients), covariance }
    }

    /// White noise of variance 1 about 0.
    fn standard(equation: &Equation, responses: usize) -> Self {
        let [level, ar, coefficients, _] =
            Term::ALL.map(|term| Array2::zeros(equation.dim(term, responses)));
        Self { level, ar, coefficients, covariance: Array2::eye(responses) }
    }

    fn term(&self, term: Term) -> &Array2<f64> {
        [&self.level, &self.ar, &self.coefficients, &self.covariance][term as usize]
    }

    fn term_mut(&mut self, term: Term) -> &mut Array2<f64> {
        match term {
            Term::Level => &mut self.level,
            Term::Ar => &mut self.ar,
            Term::Coefficients => &mut self.coefficients,
            Term::Variance => &mut self.covariance,
        }
    }

    /// The level at which an intercept's series settles, unless it is all but a random walk.
    fn long_run_mean(&self) -> Option<Array1<f64>> {
        const LARGEST_GAIN: f64 = 1e4;
        let responses = self.level.len();
        let lags = self.ar.axis_chunks_iter(Axis(1), responses);
        let gain = invert(lags.fold(Array2::eye(responses), |rest, lag| rest - lag).view()).ok()?;
        gain.iter().all(|x| x.abs() < LARGEST_GAIN).then(|| gain.dot(&self.level.column(0)))
    }
}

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
    /// The most lags and regressors that one response may depend on.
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
    pub fn with_centre(self, centre: Vec<f64>) -> Result<Self> {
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

    /// The state `lag` steps back in a density's history.
    fn state(&self, density: usize, lag: usize) -> usize {
        (0..lag).fold(density, |rest, _| rest / self.regimes.len()) % self.regimes.len()
    }
}

fn check_size(equation: &Equation, states: usize, responses: usize) -> Result<()> {
    let Equation { lags, regressors, .. } = *equation;
    let inputs = lags.saturating_mul(responses + regressors).saturating_add(regressors);
    let histories = || states.saturating_pow(equation.memory() as u32 + 1);
    Err(Error::InvalidModel(if states == 0 || responses == 0 {
        "a regression needs a state, and a column that is not a regressor".into()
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
