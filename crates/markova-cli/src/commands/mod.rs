//! One file for each command, with its `Arguments` and its `run`.

pub mod cluster;
pub mod convert;
pub mod demo;
pub mod distance;
pub mod recognize;
pub mod train;
