//! The crate's tests, in one program.

mod automaton;
mod enumeration;
mod long;
mod numerics;
mod oracle;
mod random;
mod sampling;
mod word;
