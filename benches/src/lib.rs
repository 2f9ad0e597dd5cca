//! Seeded workloads, shared by the criterion benchmarks and the comparison with other libraries.

pub mod distance;
pub mod mixtures;
pub mod network;
pub mod workloads;
