//! One file for each command, with its `Arguments` and its `run`.

pub mod adapt;
pub mod align;
pub mod cluster;
pub mod completions;
pub mod convert;
pub mod decode;
pub mod demo;
pub mod distance;
mod estimators;
pub mod features;
pub mod fit;
pub mod forecast;
pub mod listen;
pub mod recognize;
pub mod sample;
pub mod score;
pub mod show;
pub mod speech;
pub mod train;
