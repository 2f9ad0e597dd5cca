//! The library's tests, in one program.

mod grammars;
mod hmmlearn;
mod model;
mod published;
mod recogniser;
mod search;
