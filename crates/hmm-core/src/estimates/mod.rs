//! A whole model's parameters: their list, their number and their standard errors.

mod chain;
mod chart;
mod transform;

pub(crate) use chart::Chart;
pub(crate) use transform::Scale;
