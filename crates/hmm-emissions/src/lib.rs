//! Emission families for hidden Markov models, beyond the symbols of `hmm-core` and the Gaussian
//! mixtures of `gmm`.
//!
//! | data | family |
//! | --- | --- |
//! | counts | [`Poisson`], [`NegativeBinomial`], [`Multinomial`] |
//! | heavy tails, amounts, angles | [`StudentT`], [`Gamma`], [`VonMises`] |
//! | numbers that depend on their past or on other columns | [`Regression`] |
//! | columns of different kinds | [`Mixed`] |
//! | any of these, chosen at run time or read from a file | [`Family`], made by a [`Kind`] |
//!
//! The families of one number are [`Distribution`]s, as one's own can be, and [`Independent`] makes
//! an emission model of any of them.
//!
//! ```
//! use hmm_core::{Automaton, DensityId, Hmm, Sequences, Training};
//! use hmm_emissions::{Independent, Poisson};
//!
//! let counts = ndarray::array![[1.0], [0.0], [2.0], [f64::NAN], [19.0], [22.0], [20.0], [19.0]];
//! let emission = Independent::<Poisson>::from_values(&[[3.0], [10.0]])?;
//! let first = Hmm::new(Automaton::ergodic(2, 0.9)?, emission)?;
//! let fit = Training::default().fit(&first, &Sequences::single(counts.view()))?;
//! let busy = fit.model.emission().distribution(DensityId(1), 0);
//! assert!((busy.rate() - 20.0).abs() < 1e-3);
//! # Ok::<(), hmm_core::Error>(())
//! ```

mod count;
mod family;
mod gamma;
mod mixed;
mod multinomial;
mod negative_binomial;
mod octaves;
mod poisson;
mod regression;
mod special;
mod student;
mod table;
mod tails;
mod von_mises;

pub use family::{Family, FamilyRule, Kind};
pub use gamma::Gamma;
pub use hmm_core::family::{Distribution, Independent, Restraint};
pub use mixed::Mixed;
pub use multinomial::{Multinomial, MultinomialRule, Trials};
pub use negative_binomial::NegativeBinomial;
pub use poisson::Poisson;
pub use regression::{Equation, Form, Regime, Regression, RegressionRule, Term};
pub use student::StudentT;
pub use von_mises::VonMises;
