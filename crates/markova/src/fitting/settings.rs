//! What a user can ask of a fit.

use std::ops::RangeInclusive;

use gmm::{Form, Shape};
use hmm_core::{Criterion, Group, Search};
use hmm_emissions::Term;
use hmm_io::Options;

use crate::Model;

/// The settings of a fit to a file. Whatever is not given comes from the data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fitter {
    /// The numbers of states to try.
    pub states: Option<RangeInclusive<usize>>,
    /// What chooses among them.
    pub criterion: Criterion,
    /// The name of each state.
    pub state_names: Vec<String>,
    /// How the columns are emitted.
    pub emissions: Emissions,
    /// How states follow one another.
    pub chain: Chain,
    /// The columns of which the log changes are modelled. An empty list means every observed column
    /// of numbers.
    pub returns: Option<Vec<String>>,
    /// Whether the data's labels are known states.
    pub labels: Labels,
    /// A model to go on from. It gives the graph, the families, and the order and names of the states.
    pub init: Option<Model>,
    /// Starts, iterations, priors and frozen groups. With `init`, an empty
    /// [`given`](Search::given) stands for [`Group::ALL`].
    pub search: Search,
    /// Whether to find standard errors. `None` does so where it is quick.
    pub errors: Option<bool>,
    /// The level of their intervals. `None` is 0.95.
    pub level: Option<f64>,
}

/// The families of the observed columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Emissions {
    /// One family for all columns of numbers, or one for each column in order.
    pub families: Vec<Law>,
    /// The families of some columns, by name.
    pub by_column: Vec<(String, Law)>,
    /// The constraints on Gaussians' covariances.
    pub covariance: Option<Covariance>,
    /// The Gaussians in each state.
    pub components: Option<usize>,
    /// How many earlier rows the Gaussian columns depend on.
    pub lags: usize,
    /// Further columns that they depend on.
    pub regressors: Vec<String>,
    /// Where the level of such a regression enters.
    pub form: hmm_emissions::Form,
    /// Its terms that differ between states. An empty list means all.
    pub switching: Vec<Term>,
}

/// A family of distributions for a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Law {
    /// Numbers. The Gaussian columns are modelled together.
    Gaussian,
    /// Symbols.
    Categorical,
    /// Counts of several categories, a column for each.
    Multinomial,
    /// Counts.
    Poisson,
    /// Counts that vary more than a Poisson's.
    NegativeBinomial,
    /// Numbers with heavy tails.
    StudentT,
    /// Amounts, with a mass at zero if there are zeros.
    Gamma,
    /// Angles in radians.
    VonMises,
}

/// The constraints on Gaussians' covariances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Covariance {
    /// Each Gaussian has its own, of this form.
    Own(Form),
    /// As [`Shape::tied`].
    Tied,
}

/// How states follow one another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Chain {
    /// The moves that are allowed.
    pub topology: Topology,
    /// Whether the model has end probabilities, and so a distribution of lengths.
    pub ends: bool,
    /// Each state's density. An empty list gives each its own.
    pub ties: Vec<usize>,
    /// The distribution of the time in a state, if it is not geometric.
    pub durations: Option<Durations>,
    /// For how many steps that distribution is followed exactly.
    pub duration_steps: Option<usize>,
    /// The columns on which the transitions depend.
    pub covariates: Vec<String>,
}

/// The moves that a model allows. A state can always stay.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Topology {
    /// From any state to any other.
    #[default]
    Ergodic,
    /// From the first state on to later ones.
    LeftRight {
        /// How many states a move may pass over.
        skips: usize,
    },
    /// From the first to the second state of each pair.
    Arcs(Vec<(usize, usize)>),
}

/// A kind of [`Duration`](hmm_core::Duration).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durations {
    /// A mean and a shape.
    NegativeBinomial,
    /// A chance for each length.
    Table,
}

/// What becomes of the data's labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Labels {
    /// The tags of tagged words, and a column that the reading options name, are known states. One
    /// that only looks like labels is not: it may be the truth that a fit is to be tested against.
    #[default]
    IfNamed,
    /// They are known states.
    Known,
    /// They are not used.
    Ignored,
}

impl Fitter {
    /// `options`, with the further columns that this fit reads.
    pub fn reading_options(&self, options: &Options) -> Options {
        if let Some(init) = &self.init {
            return init.reading_options(options);
        }
        let (emissions, mut options) = (&self.emissions, options.clone());
        options.extras =
            emissions.regressors.iter().chain(&self.chain.covariates).cloned().collect();
        options.all_text |=
            emissions.families == [Law::Categorical] && emissions.by_column.is_empty();
        options
    }

    pub(super) fn search(&self) -> Search {
        let is_whole = self.init.is_some() && self.search.given.is_empty();
        let given = if is_whole { Group::ALL.to_vec() } else { self.search.given.clone() };
        Search { given, ..self.search.clone() }
    }
}

impl Emissions {
    pub(super) fn is_regression(&self) -> bool {
        self.lags > 0 || !self.regressors.is_empty() || !self.switching.is_empty()
    }

    /// Whether anything is asked for that only Gaussians have.
    pub(super) fn wants_gaussians(&self) -> bool {
        self.is_regression()
            || self.covariance.is_some()
            || self.components.is_some_and(|count| count > 1)
    }
}

impl Law {
    /// Every family.
    pub const ALL: [Self; 8] = [
        Self::Gaussian,
        Self::Categorical,
        Self::Multinomial,
        Self::Poisson,
        Self::NegativeBinomial,
        Self::StudentT,
        Self::Gamma,
        Self::VonMises,
    ];

    /// Its name in options and messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gaussian => "gaussian",
            Self::Categorical => "categorical",
            Self::Multinomial => "multinomial",
            Self::Poisson => "poisson",
            Self::NegativeBinomial => "negative-binomial",
            Self::StudentT => "student-t",
            Self::Gamma => "gamma",
            Self::VonMises => "von-mises",
        }
    }
}

impl std::str::FromStr for Law {
    type Err = String;

    /// Takes a [name](Self::name) in any letter case, with or without its hyphen, or a usual other one.
    fn from_str(text: &str) -> Result<Self, String> {
        let plain = |name: &str| name.to_lowercase().replace(['-', '_', ' ', '\''], "");
        match plain(text).as_str() {
            "normal" | "gaussianmixture" | "gmm" => Ok(Self::Gaussian),
            "discrete" => Ok(Self::Categorical),
            "t" | "student" | "studentst" => Ok(Self::StudentT),
            "negbin" | "nbinom" => Ok(Self::NegativeBinomial),
            name => Self::ALL.into_iter().find(|law| plain(law.name()) == name).ok_or_else(|| {
                format!(
                    "no family is named {text:?}; they are {}",
                    Self::ALL.map(Self::name).join(", ")
                )
            }),
        }
    }
}

impl Covariance {
    pub(super) fn shape(self, components: usize) -> Shape {
        match self {
            Self::Own(form) => form.into(),
            Self::Tied => Shape::tied(components),
        }
    }
}
