//! Hidden Markov automata: inference, sampling and training, for any kind of emission.
//!
//! An [`Hmm`] joins an [`Automaton`], which says how states follow one another, with an
//! [`Emission`], which scores frames. [`Sequences`] holds the data, and [`Search`] fits a model.
//!
//! ```
//! use hmm_core::{Automaton, Categorical, Hmm, Sequences};
//! use ndarray::array;
//!
//! let symbols = Categorical::new(["dry", "wet"], array![[0.8, 0.2], [0.2, 0.8]].view())?;
//! let model = Hmm::new(Automaton::ergodic(2, 0.9)?, symbols)?;
//! let frames = model.emission().encode(["dry", "dry", "wet"])?;
//! let data = Sequences::single(frames.view());
//!
//! assert!((model.filtered(&data)?[[2, 1]] - 0.44074844).abs() < 1e-8);
//! assert_eq!(model.viterbi(&data)?.states[2].index(), 0);
//! # Ok::<(), hmm_core::Error>(())
//! ```
//!
//! Everything is `f64` and free of underflow at any length, and no result depends on the number of
//! threads. The notation is Rabiner's (1989), with the end probabilities of Mazurenko's automata.

mod automaton;
mod categorical;
pub mod chance;
mod emission;
mod error;
mod estimates;
pub mod family;
mod hmm;
mod id;
mod inference;
mod normal;
mod overlap;
mod parameters;
mod search;
mod sequences;
mod training;
mod trellis;

pub use automaton::{Automaton, SUM_TOLERANCE, Transition};
pub use categorical::{Categorical, CategoricalRule};
pub use emission::{Cumulative, Emission, GivenScores, Sample, refuse_infinite};
pub use error::{Error, Result};
pub use estimates::{Entry, Estimate, Interval, Quantity, Withheld};
pub use hmm::{Covariates, Drawn, Duration, Dynamics, Hmm, Outcome};
pub use id::{DensityId, StateId};
pub use inference::{Filter, Given, RankedPath, Residuals};
pub use overlap::{Overlap, Product};
pub use parameters::{Domain, Group, Parameter, Parametric};
pub use search::{Choice, Criteria, Criterion, Found, Progress, Search};
pub use sequences::Sequences;
pub use training::{
    Fit, Learn, Regularisation, Report, Rule, Start, StartRule, Statistics, Training,
};
pub use trellis::{Aligned, Alignment, ArcScores, Gathered, Paths, Posteriors, Trellis};
