//! The crate's tests, in one program.

mod ctc;
mod decoder;
mod language;
mod training;
