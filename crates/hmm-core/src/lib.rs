//! Hidden Markov automata: inference, sampling and training, for any kind of emission.

mod automaton;
mod categorical;
pub mod chance;
mod emission;
mod error;
mod hmm;
mod id;
mod learn;
mod overlap;
mod parameters;
mod sequences;

pub use automaton::{Automaton, SUM_TOLERANCE, Transition};
pub use categorical::{Categorical, CategoricalRule};
pub use emission::{Cumulative, Emission, GivenScores, Sample, refuse_infinite};
pub use error::{Error, Result};
pub use hmm::Hmm;
pub use id::{DensityId, StateId};
pub use learn::{Learn, Regularisation};
pub use overlap::{Overlap, Product};
pub use parameters::{Domain, Group, Parameter, Parametric};
pub use sequences::Sequences;
