//! The arithmetic beneath Markova: run-time vector dispatch, elementary functions, transposes and
//! factorisations. Nothing here knows what an HMM is.
//!
//! ```
//! let mut values = [0.0, 1.0, f64::NEG_INFINITY];
//! hmm_kernels::math::exp_in_place(&mut values);
//! assert!((values[1] - std::f64::consts::E).abs() < 1e-15);
//! assert_eq!(values[2], 0.0);
//! ```

pub mod chain;
pub mod dense;
pub mod elementwise;
pub mod gaussian;
pub mod gmres;
pub mod linalg;
pub mod lookup;
pub mod math;
pub mod memory;
pub mod quadrature;
pub mod sandwich;
pub mod series;
pub mod simd;
pub mod spectrum;
pub mod stochastic;
pub mod transpose;
pub mod wide;
