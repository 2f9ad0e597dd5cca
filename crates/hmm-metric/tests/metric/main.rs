//! The distance against independent computations.

mod continuous;
mod discrete;
mod extremes;
mod mixtures;
mod models;
mod oracle;
mod properties;
mod sampled;
mod sets;
