//! The program, run as a user runs it.

mod decode;
mod distance;
mod examples;
mod features;
mod fit;
mod folder;
mod recogniser;
mod roles;
mod speech;
mod whistles;
