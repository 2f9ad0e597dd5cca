//! Hybrids.

mod network;
mod optimiser;

pub use network::Network;
pub use optimiser::{Optimiser, Regularisers};
