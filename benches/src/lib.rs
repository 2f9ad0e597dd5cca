//! Seeded workloads, shared by the criterion benchmarks and the comparisons with other libraries.

pub mod distance;
pub mod mixtures;
pub mod network;
pub mod peers;
pub mod reading;
pub mod timing;
pub mod workloads;
