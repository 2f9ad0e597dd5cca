//! Project tasks: tests, benchmarks and accuracy tables.

fn main() {}
