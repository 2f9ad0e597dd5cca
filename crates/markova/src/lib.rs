//! Hidden Markov models: fast inference, hybrid recognisers and exact distances.

mod error;
mod model;

pub use error::{Error, Result};
pub use gmm;
pub use hmm_core::Error as HmmError;
pub use hmm_core::*;
pub use hmm_emissions as emissions;
pub use hmm_io as io;
pub use hmm_metric as metric;
pub use hmm_speech as speech;
pub use hybrid;
pub use model::{Model, Notes, Record, Role};
