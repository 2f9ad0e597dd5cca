//! The crate's tests, against direct formulas, quadrature and hand computation.

mod files;
mod fitting;
mod hard_cases;
mod learning;
mod oracle;
mod overlaps;
mod scoring;
