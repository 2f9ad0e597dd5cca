//! The markova program.

fn main() {}
