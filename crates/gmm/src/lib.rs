//! Gaussians and their mixtures, alone or as the emissions of a hidden Markov model.
//!
//! [`Mixtures`] is a set of densities, each a Gaussian mixture. It implements every emission trait
//! of `hmm-core`, and [`Fitting`] fits a single mixture to a matrix of points.
//!
//! ```
//! use gmm::Fitting;
//! use hmm_core::DensityId;
//! use ndarray::array;
//! use rand::{SeedableRng, rngs::StdRng};
//!
//! let points = array![[0.9], [1.0], [1.1], [4.8], [5.0], [5.2], [f64::NAN]];
//! let fitting = Fitting { components: 2, ..Fitting::default() };
//! let mixture = fitting.fit(points.view(), &mut StdRng::seed_from_u64(0))?.mixture;
//! let components = mixture.components(DensityId(0));
//! assert!(components.iter().any(|component| (component.mean[0] - 5.0).abs() < 1e-6));
//! # Ok::<(), hmm_core::Error>(())
//! ```

mod background;
mod component;
mod emission;
mod file;
mod fitting;
mod learn;
mod missing;
mod mixtures;
mod overlap;
mod parameters;
mod points;
mod reduce;
mod shape;
mod transform;
mod values;

pub use background::Background;
pub use component::{Component, Covariance};
pub use fitting::{Fitted, Fitting};
pub use learn::{Beliefs, MixturesRule};
pub use mixtures::Mixtures;
pub use shape::{Form, Shape, Tying};
