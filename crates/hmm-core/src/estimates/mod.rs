//! A whole model's parameters: their list, their number and their standard errors.

mod chain;
mod chart;
mod complete;
mod counts;
mod covariance;
mod errors;
mod missing;
mod quantity;
mod transform;

pub(crate) use chart::Chart;
pub use errors::{Estimate, Interval, Withheld};
pub use quantity::{Entry, Quantity};
pub(crate) use transform::Scale;
