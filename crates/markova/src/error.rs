//! What can go wrong in any of the crates.

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An impossible step is shown with its values if it has no more than this.
const MOST_VALUES_SHOWN: usize = 6;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A fault in a model, or in data given to it.
    #[error(transparent)]
    Hmm(#[from] hmm_core::Error),
    /// A fault at a place in a file.
    #[error(transparent)]
    File(#[from] hmm_io::Error),
    /// Models that could not be compared.
    #[error("{message}")]
    Distance {
        /// What went wrong, and to which models.
        message: String,
        /// The kind of failure.
        cause: hmm_metric::Error,
    },
}

impl From<hmm_metric::Error> for Error {
    fn from(error: hmm_metric::Error) -> Self {
        Self::Distance { message: error.to_string(), cause: error.cause().clone() }
    }
}

impl Error {
    /// Places a fault that a model found in the rows of `data` at its line and column in the file.
    pub fn in_data(error: hmm_core::Error, data: &hmm_io::Dataset) -> Self {
        Self::File(match &error {
            hmm_core::Error::Value { row, column, reason } => {
                data.error_at(*row, Some(*column), reason)
            }
            hmm_core::Error::Impossible { sequence, step } if *sequence < data.sequences.len() => {
                let rows = &data.sequences[*sequence].rows;
                let row = step.map_or(rows.end - 1, |step| rows.start + step);
                let value = |column: &hmm_io::Column| {
                    Some(format!("{} is {}", column.name, column.text(row)?))
                };
                let values: Vec<_> = data.columns.iter().filter_map(value).collect();
                let reason = match values.len() {
                    1..=MOST_VALUES_SHOWN if step.is_some() => {
                        format!("{error}, where {}", values.join(", "))
                    }
                    _ => error.to_string(),
                };
                data.error_at(row, None, reason)
            }
            _ => hmm_io::Error::new(error.to_string()).in_file(&data.path),
        })
    }
}
