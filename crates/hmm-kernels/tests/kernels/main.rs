//! The crate's tests, in one program. Chain products are tested through `hmm-core`'s trellis.

mod linalg;
mod math;
mod transpose;
