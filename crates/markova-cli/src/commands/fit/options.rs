//! The options that say what model to fit, and how.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Args, ValueEnum, value_parser};
use markova::emissions::{Form, Term};
use markova::fitting::{self, Chain, Emissions, Fitter, Labels, Law};
use markova::{Alignment, Criterion, Group, Model, Regularisation, Search, Training, gmm};

use super::values::{amount, family, group, groups, level, pair, range};

#[derive(Args)]
#[command(next_help_heading = "The states")]
pub struct StateOptions {
    /// Their number, or a range such as 2-5 [default: from 1 up, while that fits better]
    #[arg(long, value_name = "N|A-B", value_parser = range)]
    states: Option<RangeInclusive<usize>>,
    /// Choose among a range by AIC and not by BIC
    #[arg(long)]
    aic: bool,
    /// Their names, in the order in which the fit numbers them
    #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
    state_names: Vec<String>,
    /// Do not take the tags of tagged words as known states; --label-column gives those of a table
    #[arg(long)]
    ignore_labels: bool,
    /// The moves between them [default: ergodic]
    #[arg(long, value_enum, conflicts_with = "arcs")]
    topology: Option<Topology>,
    /// How many states a left-right move may pass over
    #[arg(long, value_name = "N", conflicts_with = "arcs")]
    skips: Option<usize>,
    /// The only moves besides staying, such as 0-1,1-2,2-0
    #[arg(long, value_delimiter = ',', value_name = "FROM-TO,…", value_parser = pair)]
    arcs: Vec<(usize, usize)>,
    /// Model where sequences end, as for words and gestures
    #[arg(long, conflicts_with = "covariates")]
    ends: bool,
    /// The density of each state, such as 0,1,0 for a third state that emits as the first
    #[arg(long, value_delimiter = ',', value_name = "N,…")]
    ties: Vec<usize>,
    /// Give the time in each state a distribution other than the geometric
    #[arg(long, value_enum, value_name = "KIND", conflicts_with = "covariates")]
    durations: Option<Durations>,
    /// The steps for which it is exact; its tail is geometric [default: 60, or 20 for a table]
    #[arg(long, value_name = "N", requires = "durations")]
    duration_steps: Option<usize>,
    /// Columns on which the transitions depend
    #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
    covariates: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "The emissions")]
pub struct EmissionOptions {
    /// The family of all columns of numbers, of each column, or of some as COLUMN=FAMILY
    ///
    /// The families are gaussian, categorical, multinomial, poisson, negative-binomial, student-t,
    /// gamma and von-mises. By default each column's values decide.
    #[arg(long, value_delimiter = ',', value_name = "FAMILY,…", value_parser = family)]
    emission: Vec<(Option<String>, Law)>,
    /// The Gaussians' covariances [default: full if there are rows enough, or else diagonal]
    #[arg(long, value_enum, value_name = "KIND")]
    covariance: Option<Covariance>,
    /// The Gaussians in each state [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    mixtures: Option<u16>,
    /// Regress the Gaussian columns on so many earlier rows
    #[arg(long, value_name = "P", default_value_t = 0)]
    ar: usize,
    /// Regress them on these columns
    #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
    regressors: Vec<String>,
    /// The terms of the regression that differ between states [default: all, with an intercept]
    #[arg(long, value_enum, value_delimiter = ',', value_name = "TERM,…")]
    switching: Vec<Switching>,
    /// Model log changes: of all columns of numbers, or of some as in --returns=close
    #[arg(long, value_delimiter = ',', value_name = "NAME,…", num_args = 0.., require_equals = true)]
    returns: Option<Vec<String>>,
}

#[derive(Args)]
#[command(next_help_heading = "Training")]
pub struct TrainingOptions {
    /// How the first state's chances are found [default: stationary for one sequence]
    #[arg(long, value_enum)]
    start: Option<Start>,
    /// Go on from this model, keeping its shape and the order and names of its states
    #[arg(long, value_name = "MODEL")]
    pub init: Option<PathBuf>,
    /// Groups of parameters that keep the values of --init
    #[arg(long, value_delimiter = ',', value_name = "GROUP,…", requires = "init", value_parser = group)]
    #[arg(long_help = format!("Groups of parameters that keep the values of --init: {}", groups()))]
    freeze: Vec<Group>,
    /// Imaginary observations in each state; 0 is maximum likelihood [default: a trace]
    #[arg(long, value_name = "WEIGHT", value_parser = amount)]
    prior: Option<f64>,
    /// The least variance of a state, as a share of the data's [default: from the data]
    #[arg(long, value_name = "SHARE", value_parser = amount)]
    floor: Option<f64>,
    /// How many starting points to try [default: from the data]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..), conflicts_with = "init")]
    starts: Option<u16>,
    /// The most updates
    #[arg(long, value_name = "N", default_value_t = Training::default().iterations)]
    iterations: usize,
    /// Stop when this much log-likelihood is left to gain in a thousand rows
    #[arg(long, value_name = "GAIN", default_value_t = Training::default().tolerance, value_parser = amount)]
    tolerance: f64,
    /// Train on the most likely path alone
    #[arg(long)]
    viterbi: bool,
    /// Whether to find standard errors and intervals [default: if that is quick]
    #[arg(long, value_name = "yes|no", num_args = 0..=1, default_missing_value = "yes", hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), alias = "standard-errors")]
    errors: Option<bool>,
    /// The level of the intervals [default: 0.95]
    #[arg(long, value_name = "SHARE", value_parser = level)]
    level: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Topology {
    Ergodic,
    #[value(alias = "left-to-right", alias = "bakis")]
    LeftRight,
}

#[derive(Clone, Copy, ValueEnum)]
enum Durations {
    NegativeBinomial,
    Table,
}

#[derive(Clone, Copy, ValueEnum)]
enum Covariance {
    Spherical,
    #[value(alias = "diag")]
    Diagonal,
    Full,
    Tied,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switching {
    /// The level, to which the series drifts after a switch
    Intercept,
    /// The level in Hamilton's form, to which it jumps
    Mean,
    /// The coefficients of the lags
    Ar,
    /// The coefficients of the regressors
    Coefficients,
    /// The noise
    Variance,
}

#[derive(Clone, Copy, ValueEnum)]
enum Start {
    /// By maximum likelihood
    Free,
    /// As the long-run shares of the states
    Stationary,
}

fn conflict<T>(message: &str) -> Result<T> {
    Err(clap::Error::raw(ErrorKind::ArgumentConflict, format!("{message}\n")).into())
}

impl StateOptions {
    fn chain(&self) -> Result<Chain> {
        let topology = match (self.topology, self.skips) {
            _ if !self.arcs.is_empty() => fitting::Topology::Arcs(self.arcs.clone()),
            (Some(Topology::Ergodic), Some(_)) => {
                return conflict("--skips is for --topology left-right");
            }
            (Some(Topology::Ergodic) | None, None) => fitting::Topology::Ergodic,
            (_, skips) => fitting::Topology::LeftRight { skips: skips.unwrap_or(0) },
        };
        Ok(Chain {
            topology,
            ends: self.ends,
            ties: self.ties.clone(),
            durations: self.durations.map(|kind| match kind {
                Durations::NegativeBinomial => fitting::Durations::NegativeBinomial,
                Durations::Table => fitting::Durations::Table,
            }),
            duration_steps: self.duration_steps,
            covariates: self.covariates.clone(),
        })
    }
}

impl EmissionOptions {
    fn emissions(&self) -> Result<Emissions> {
        let has_mean = self.switching.contains(&Switching::Mean);
        if has_mean && self.switching.contains(&Switching::Intercept) {
            return conflict(
                "--switching takes intercept or mean, which are two forms of the level",
            );
        }
        let term = |switching: &Switching| match switching {
            Switching::Intercept | Switching::Mean => Term::Level,
            Switching::Ar => Term::Ar,
            Switching::Coefficients => Term::Coefficients,
            Switching::Variance => Term::Variance,
        };
        Ok(Emissions {
            families: self.emission.iter().filter(|own| own.0.is_none()).map(|own| own.1).collect(),
            by_column: self
                .emission
                .iter()
                .filter_map(|(name, law)| Some((name.clone()?, *law)))
                .collect(),
            covariance: self.covariance.map(|kind| match kind {
                Covariance::Spherical => fitting::Covariance::Own(gmm::Form::Spherical),
                Covariance::Diagonal => fitting::Covariance::Own(gmm::Form::Diagonal),
                Covariance::Full => fitting::Covariance::Own(gmm::Form::Full),
                Covariance::Tied => fitting::Covariance::Tied,
            }),
            components: self.mixtures.map(usize::from),
            lags: self.ar,
            regressors: self.regressors.clone(),
            form: if has_mean { Form::Mean } else { Form::Intercept },
            switching: self.switching.iter().map(term).collect(),
        })
    }
}

impl TrainingOptions {
    fn search(&self, seed: u64) -> Search {
        let training = Training {
            alignment: if self.viterbi { Alignment::Hard } else { Alignment::Soft },
            start: match self.start {
                None => markova::Start::Auto,
                Some(Start::Free) => markova::Start::Free,
                Some(Start::Stationary) => markova::Start::Stationary,
            },
            regularisation: Regularisation {
                prior: self.prior,
                floor: self.floor,
                frozen: self.freeze.clone(),
            },
            iterations: self.iterations,
            tolerance: self.tolerance,
            ..Training::default()
        };
        Search { training, seed, starts: self.starts.map(usize::from), ..Search::default() }
    }
}

/// The options as the library takes them.
pub fn fitter(
    states: &StateOptions,
    emissions: &EmissionOptions,
    training: &TrainingOptions,
    seed: u64,
) -> Result<Fitter> {
    Ok(Fitter {
        states: states.states.clone(),
        criterion: if states.aic { Criterion::Aic } else { Criterion::Bic },
        state_names: states.state_names.clone(),
        emissions: emissions.emissions()?,
        chain: states.chain()?,
        returns: emissions.returns.clone(),
        labels: if states.ignore_labels { Labels::Ignored } else { Labels::IfNamed },
        init: training.init.as_ref().map(Model::load).transpose()?,
        search: training.search(seed),
        errors: training.errors,
        level: training.level,
    })
}
