//! Emissions.

mod count;
mod gamma;
mod multinomial;
mod negative_binomial;
mod octaves;
mod poisson;
mod special;
mod table;
mod von_mises;

pub use gamma::Gamma;
pub use multinomial::{Multinomial, MultinomialRule, Trials};
pub use negative_binomial::NegativeBinomial;
pub use poisson::Poisson;
pub use von_mises::VonMises;
