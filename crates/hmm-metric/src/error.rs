//! What can go wrong.

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why models could not be compared.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The models or their emissions refused.
    #[error(transparent)]
    Core(#[from] hmm_core::Error),
    /// The sum over all words is infinite, or within rounding of being so.
    #[error(
        "the sum over all words diverges, because densities exceed κ or chances add up to more \
         than 1: give a larger κ, correct the chances, or compare words of one length"
    )]
    Divergent,
    /// An iteration used up its steps without proving a result.
    #[error(
        "the iteration over the models' cycles did not settle: compare words of one length instead"
    )]
    Unsettled,
    /// An open-ended model has no sum over all words.
    #[error(
        "it is open-ended, so it has no sum over all words: give the length of those to compare"
    )]
    NeedsLength,
    /// A model whose steps depend on more than its state, as said here.
    #[error("its {0}, which the exact distance does not cover")]
    Inexact(&'static str),
    /// A request that these models or settings cannot meet.
    #[error("{0}")]
    Unsupported(String),
    /// A failure that belongs to two models of a set, or to one if both numbers are the same.
    #[error("{}", self.naming(|model| format!("model {}", model + 1)))]
    Between {
        /// Their positions in the set, counted from 0.
        models: [usize; 2],
        /// What went wrong.
        cause: Box<Error>,
    },
}

impl Error {
    pub(crate) fn between(self, first: usize, second: usize) -> Self {
        match self {
            Self::Between { .. } => self,
            cause => Self::Between { models: [first, second], cause: Box::new(cause) },
        }
    }

    /// The message, with each model called by the name that `name` gives to its position.
    pub fn naming(&self, name: impl Fn(usize) -> String) -> String {
        match self {
            Self::Between { models: [a, b], cause } if a == b => format!("{}: {cause}", name(*a)),
            Self::Between { models: [a, b], cause } => {
                format!("{} and {}: {cause}", name(*a), name(*b))
            }
            other => other.to_string(),
        }
    }

    /// What went wrong, without the models to which it happened.
    pub fn cause(&self) -> &Self {
        match self {
            Self::Between { cause, .. } => cause,
            other => other,
        }
    }
}

pub(crate) fn unsupported<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Unsupported(message.into()))
}
