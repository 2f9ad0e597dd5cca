//! The crate's tests, in one program.

mod automaton;
mod beyond;
mod enumeration;
mod errors;
mod long;
mod numerics;
mod oracle;
mod random;
mod sampling;
mod search;
mod training;
mod word;
