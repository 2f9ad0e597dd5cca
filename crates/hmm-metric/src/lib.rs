//! Exact distances between hidden Markov models, after Mazurenko.
//!
//! A model is a function on words, and two such functions have an inner product: the chance that
//! the product automaton finishes. It needs only the two graphs and the overlaps ∫ Πᵢ·Πⱼ of their
//! densities, so any emission that implements [`hmm_core::Overlap`] gets every measure.
//!
//! ```
//! use hmm_core::{Automaton, Categorical, Hmm};
//! use hmm_metric::{Linkage, Measure, distance, distance_matrix};
//! use ndarray::array;
//!
//! let coin = |heads: f64| {
//!     let tosses = Categorical::new(["heads", "tails"], array![[heads, 1.0 - heads]].view())?;
//!     Hmm::new(Automaton::left_right(1, 0, 0.9)?, tosses)
//! };
//! let coins = [coin(0.5)?, coin(0.9)?, coin(0.55)?];
//! assert_eq!(distance(&coins[0], &coins[0])?.l2, 0.0);
//!
//! let matrix = distance_matrix(&coins, Measure::Shape)?;
//! assert_eq!(matrix.nearest(0, 1), [2]);
//! assert_eq!(matrix.tree(Linkage::Average).cut(2)?, [0, 1, 0]);
//! # Ok::<(), hmm_metric::Error>(())
//! ```
//!
//! [`Comparison`] takes [`Settings`], reports progress and explains a distance. [`product`] and
//! [`trace_formula`] are the paper's own construction. [`Densities`] are emissions given as
//! functions, and [`sampled_kl`] is the usual, random baseline.

mod cluster;
mod comparison;
mod density;
mod distance;
mod error;
mod explain;
mod graph;
mod integrated;
mod length;
mod matrix;
mod outline;
mod product;
mod radius;
mod sampled;
mod series;
mod settings;
mod smoothing;

pub use cluster::{Linkage, Medoids, Merge, Tree};
pub use comparison::Comparison;
pub use density::{Densities, Density};
pub use distance::{Distance, distance};
pub use error::{Error, Result};
pub use explain::StatePair;
pub use hmm_kernels::quadrature::{Integral, Range};
pub use integrated::{IntegratedDistance, integrated_distance};
pub use matrix::{DistanceMatrix, distance_matrix};
pub use outline::Outline;
pub use product::{product, trace_formula};
pub use sampled::{Divergence, Estimate, Sampling, sampled_kl, sampled_kl_matrix};
pub use settings::{Measure, Settings, Words};
pub use smoothing::smoothed;
