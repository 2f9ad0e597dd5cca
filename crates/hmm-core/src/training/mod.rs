//! Expectation-maximisation: align the data, add up statistics, update the model.

mod covariates;
mod durations;
mod fit;
mod leap;
mod learn;
mod rule;
mod run;
mod start;
mod statistics;
mod tied;
mod update;

pub(crate) use covariates::regressions;
pub use fit::{Fit, Report, Training};
pub use learn::{Learn, Regularisation};
pub use rule::{Rule, Start, StartRule};
pub(crate) use run::Run;
pub(crate) use start::stationary;
pub use statistics::Statistics;
