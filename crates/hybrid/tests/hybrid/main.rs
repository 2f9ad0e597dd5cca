//! The networks against plain formulas, and training against known paths.

mod embedded;
mod network;
