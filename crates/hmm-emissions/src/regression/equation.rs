//! The shape of a regression, and one state's values in it.

use hmm_core::Group;
use hmm_kernels::linalg::invert;
use ndarray::{Array1, Array2, Axis, aview1};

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

/// A part of a [`Regression`](super::Regression), which states either share or have for themselves.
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

    pub(super) fn group(self) -> Group {
        match self {
            Self::Level => Group::Means,
            Self::Ar | Self::Coefficients => Group::Coefficients,
            Self::Variance => Group::Variances,
        }
    }
}

/// The shape of a [`Regression`](super::Regression). A frame holds the responses, and after them the regressors.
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
    pub(super) fn has(&self, term: Term) -> bool {
        match term {
            Term::Ar => self.lags > 0,
            Term::Coefficients => self.regressors > 0,
            Term::Level | Term::Variance => true,
        }
    }

    /// The shape of a term's matrix.
    pub(super) fn dim(&self, term: Term, responses: usize) -> (usize, usize) {
        let columns = match term {
            Term::Level => 1,
            Term::Ar => self.lags * responses,
            Term::Coefficients => self.regressors,
            Term::Variance => responses,
        };
        (responses, columns)
    }

    /// How many earlier frames' regressors and means enter.
    pub(super) fn lagged_means(&self) -> usize {
        if self.form == Form::Mean { self.lags } else { 0 }
    }

    pub(super) fn memory(&self) -> usize {
        let moves = self.switches(Term::Level) || self.switches(Term::Coefficients);
        if moves { self.lagged_means() } else { 0 }
    }

    /// What files and reports call a term.
    pub(super) fn name(&self, term: Term) -> &'static str {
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
    pub(super) fn standard(equation: &Equation, responses: usize) -> Self {
        let [level, ar, coefficients, _] =
            Term::ALL.map(|term| Array2::zeros(equation.dim(term, responses)));
        Self { level, ar, coefficients, covariance: Array2::eye(responses) }
    }

    pub(super) fn term(&self, term: Term) -> &Array2<f64> {
        [&self.level, &self.ar, &self.coefficients, &self.covariance][term as usize]
    }

    pub(super) fn term_mut(&mut self, term: Term) -> &mut Array2<f64> {
        match term {
            Term::Level => &mut self.level,
            Term::Ar => &mut self.ar,
            Term::Coefficients => &mut self.coefficients,
            Term::Variance => &mut self.covariance,
        }
    }

    /// The level at which an intercept's series settles, unless it is all but a random walk.
    pub(super) fn long_run_mean(&self) -> Option<Array1<f64>> {
        const LARGEST_GAIN: f64 = 1e4;
        let responses = self.level.len();
        let lags = self.ar.axis_chunks_iter(Axis(1), responses);
        let gain = invert(lags.fold(Array2::eye(responses), |rest, lag| rest - lag).view()).ok()?;
        gain.iter().all(|x| x.abs() < LARGEST_GAIN).then(|| gain.dot(&self.level.column(0)))
    }
}
