//! The networks and their training, against plain formulas, finite differences and enumeration.

mod criteria;
mod network;
mod paths;
mod training;
