//! The library's tests, in one program.

mod hmmlearn;
mod published;
mod search;
