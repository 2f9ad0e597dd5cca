//! Hidden Markov models: fast inference, hybrid recognisers and exact distances.
//!
//! Train a recogniser, use it, and measure how far apart two of its models are:
//!
//! ```
//! use markova::recogniser::{Labelled, Recogniser, Settings};
//! use markova::{Sequences, metric::distance};
//! use ndarray::Array2;
//!
//! // Strokes of one column, which rise or fall with a wobble.
//! let stroke = |slope: f64, steps: usize| {
//!     Array2::from_shape_fn((steps, 1), |(t, _)| slope * t as f64 + ((t * steps) as f64).sin())
//! };
//! let strokes: Vec<_> = (12..20).flat_map(|n| [stroke(1.0, n), stroke(-1.0, n)]).collect();
//! let sequences = Sequences::concatenate(strokes.iter().map(|own| own.view()))?;
//! let data = Labelled::new(sequences, ["up", "down"].repeat(8))?;
//!
//! let recogniser = Recogniser::train(&data, &Settings::default())?;
//! let new = stroke(-0.9, 25);
//! assert_eq!(recogniser.recognise(&Sequences::single(new.view()))?.hypotheses(), ["down"]);
//!
//! let models: Vec<_> = recogniser.class_models().map(|(_, model)| model).collect();
//! assert!(distance(models[0], models[1])?.shape > 1.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod container;
pub mod decoding;
mod description;
mod error;
pub mod features;
pub mod fitting;
pub mod forecast;
mod lending;
mod model;
mod observations;
mod priors;
pub mod recogniser;
mod sampling;
pub mod set;
pub mod speech;

pub use description::{Description, Figure};
pub use error::{Error, Result};
pub use gmm;
pub use hmm_core::Error as HmmError;
pub use hmm_core::*;
pub use hmm_emissions as emissions;
pub use hmm_io as io;
pub use hmm_metric as metric;
pub use hybrid;
pub use model::{Model, Notes, Record, Role};
pub use observations::{Observations, Tally};
pub use priors::read_priors;
pub use sampling::Sampled;

/// The manual's examples are tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/audio.md")]
#[doc = include_str!("../../../docs/distance.md")]
#[doc = include_str!("../../../docs/emissions.md")]
#[doc = include_str!("../../../docs/inference.md")]
#[doc = include_str!("../../../docs/mixtures.md")]
#[doc = include_str!("../../../docs/training.md")]
struct Manual;
