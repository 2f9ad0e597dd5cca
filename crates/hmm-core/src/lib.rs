//! Hidden Markov automata: inference, sampling and training, for any kind of emission.

mod automaton;
mod categorical;
pub mod chance;
mod emission;
mod error;
pub mod family;
mod hmm;
mod id;
mod overlap;
mod parameters;
mod sequences;
mod training;
mod trellis;

pub use automaton::{Automaton, SUM_TOLERANCE, Transition};
pub use categorical::{Categorical, CategoricalRule};
pub use emission::{Cumulative, Emission, GivenScores, Sample, refuse_infinite};
pub use error::{Error, Result};
pub use hmm::{Covariates, Drawn, Duration, Dynamics, Hmm, Outcome};
pub use id::{DensityId, StateId};
pub use overlap::{Overlap, Product};
pub use parameters::{Domain, Group, Parameter, Parametric};
pub use sequences::Sequences;
pub use training::{
    Fit, Learn, Regularisation, Report, Rule, Start, StartRule, Statistics, Training,
};
pub use trellis::{Aligned, Alignment, ArcScores, Gathered, Paths, Posteriors, Trellis};
