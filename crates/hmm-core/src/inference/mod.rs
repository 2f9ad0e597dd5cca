//! Questions beyond the trellis's own: the next step, other paths, residuals and the long run.

mod best;
mod draws;
mod filter;
mod incoming;
mod long_run;
mod residuals;
mod step;

pub use best::RankedPath;
pub use filter::Filter;
pub use residuals::{Given, Residuals};
