//! What can go wrong.

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Fields count from 0, like indices; messages count rows, columns, steps and
/// sequences from 1, and states and densities from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Parameters that describe no model.
    #[error("invalid model: {0}")]
    InvalidModel(String),
    /// Data that does not suit the request as a whole.
    #[error("{0}")]
    InvalidData(String),
    /// A request that this model or these settings cannot meet.
    #[error("{0}")]
    Unsupported(String),
    /// Data of another width than the model's.
    #[error("the model expects {expected} columns, but the data has {found}")]
    Columns {
        /// The model's width.
        expected: usize,
        /// The data's width.
        found: usize,
    },
    /// One observation outside the emission's domain.
    #[error("row {}, column {}: {reason}", row + 1, column + 1)]
    Value {
        /// The row, counted through all sequences.
        row: usize,
        /// The column.
        column: usize,
        /// What is wrong with it.
        reason: String,
    },
    /// A sequence of probability 0, which has no path and no posteriors.
    #[error("the model cannot produce sequence {}: {}", sequence + 1, match step {
        Some(step) => format!("no path reaches step {}", step + 1),
        None => "no path ends after its last step".to_owned(),
    })]
    Impossible {
        /// The sequence.
        sequence: usize,
        /// The first impossible step, or `None` when only stopping after the last one is.
        step: Option<usize>,
    },
}
