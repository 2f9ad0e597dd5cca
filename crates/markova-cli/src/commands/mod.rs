//! One file for each command, with its `Arguments` and its `run`.

pub mod demo;
pub mod recognize;
pub mod train;
