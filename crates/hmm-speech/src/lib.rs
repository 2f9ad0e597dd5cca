//! Speech for hidden Markov models.

pub mod errors;
pub mod features;
