//! The crate's tests, in one program.

mod decoder;
mod language;
mod training;
