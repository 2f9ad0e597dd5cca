//! The library's tests, in one program.

mod published;
mod search;
