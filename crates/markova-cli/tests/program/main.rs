//! The program, run as a user runs it.

mod align;
mod commands;
mod decode;
mod distance;
mod examples;
mod features;
mod fit;
mod folder;
mod forecast;
mod hybrids;
mod recogniser;
mod released;
mod roles;
mod scores;
mod speech;
mod strokes;
mod whistles;
