//! A family and its size, before there are parameters.

use gmm::{Mixtures, Shape};
use hmm_core::{Categorical, Emission, Error, Result, Sequences};

use super::Family;
use crate::table::select_columns;
use crate::{
    Equation, Gamma, Mixed, Multinomial, NegativeBinomial, Poisson, Regression, StudentT, VonMises,
};

/// What a [`Family`] is to be.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Kind {
    /// One column of these symbols.
    Categorical(Vec<String>),
    /// Gaussians, or mixtures of them.
    Gaussian {
        /// The number in each state.
        components: usize,
        /// The constraints on their covariances.
        shape: Shape,
    },
    /// A column of counts for each category.
    Multinomial,
    /// Independent counts.
    Poisson,
    /// Independent counts that vary more than a Poisson's.
    NegativeBinomial,
    /// Independent numbers with heavy tails.
    StudentT,
    /// Independent amounts of 0 or more.
    Gamma,
    /// Independent angles.
    VonMises,
    /// A regression or autoregression.
    Regression(Equation),
    /// Parts, each with its number of columns.
    Mixed(Vec<(Kind, usize)>),
}

impl Kind {
    /// A model of all the data's columns in which the states are still alike: the shape that a
    /// search for starts [seeds](hmm_core::Learn::seed). A value outside the family's domain is
    /// refused with its row and column.
    pub fn template(&self, data: &Sequences, states: usize) -> Result<Family> {
        let family: Family = match self {
            Self::Categorical(symbols) => Categorical::uniform(symbols, states)?.into(),
            &Self::Gaussian { components, shape } => {
                Mixtures::standard(states, components, data.columns(), shape)?.into()
            }
            Self::Multinomial => Multinomial::template(data, states)?.into(),
            Self::Poisson => Poisson::template(data, states)?.into(),
            Self::NegativeBinomial => NegativeBinomial::template(data, states)?.into(),
            Self::StudentT => StudentT::template(data, states)?.into(),
            Self::Gamma => Gamma::template(data, states)?.into(),
            Self::VonMises => VonMises::template(data, states)?.into(),
            Self::Regression(equation) => {
                Regression::template(data, states, equation.clone())?.into()
            }
            Self::Mixed(parts) => mixed(parts, data, states)?.into(),
        };
        if family.columns() != data.columns() {
            return Err(Error::Columns { expected: family.columns(), found: data.columns() });
        }
        if matches!(self, Self::Categorical(_) | Self::Gaussian { .. }) {
            family.check(data.frames())?;
        }
        Ok(family)
    }
}

fn mixed(parts: &[(Kind, usize)], data: &Sequences, states: usize) -> Result<Mixed<Family>> {
    let mut end = 0;
    let parts = parts.iter().map(|(kind, columns)| {
        let own = end..end + columns;
        end = own.end;
        let part = kind.template(&select_columns(data, own.clone())?, states);
        part.map_err(|error| crate::mixed::relocate(error, &own))
    });
    Mixed::new(parts.collect::<Result<_>>()?)
}
