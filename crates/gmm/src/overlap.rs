//! Products of densities, and their integrals.

use hmm_core::{Emission, Error, Overlap, Product, Result, SUM_TOLERANCE};
use hmm_kernels::linalg::Singular;
use hmm_kernels::math::log_sum_exp;
use ndarray::Array2;

use crate::component::Meeting;
use crate::{Component, Mixtures};

pub(crate) fn ill_conditioned(_: Singular) -> Error {
    Error::Unsupported("the covariances are too nearly singular to be combined".into())
}

fn pairs<'a, T>(first: &'a [T], second: &'a [T]) -> impl Iterator<Item = (&'a T, &'a T)> {
    first.iter().flat_map(move |a| second.iter().map(move |b| (a, b)))
}

impl Mixtures {
    fn check_comparable(&self, other: &Self) -> Result<()> {
        if self.columns() == other.columns() {
            return Ok(());
        }
        Err(Error::Unsupported(format!(
            "one model has {} columns and the other {}, so they cannot be compared",
            self.columns(),
            other.columns()
        )))
    }
}

impl Overlap for Mixtures {
    fn log_overlaps(&self, other: &Self) -> Result<Array2<f64>> {
        self.check_comparable(other)?;
        let (first, second): (Vec<_>, Vec<_>) =
            (self.unpacked().collect(), other.unpacked().collect());
        let mut overlaps = Array2::zeros((first.len(), second.len()));
        for (overlap, (a, b)) in overlaps.iter_mut().zip(pairs(&first, &second)) {
            let terms = pairs(a, b)
                .map(|(a, b)| Ok(a.weight.ln() + b.weight.ln() + Meeting::of(a, b)?.log_overlap));
            *overlap = log_sum_exp(terms.collect::<Result<Vec<_>, _>>().map_err(ill_conditioned)?);
        }
        Ok(overlaps)
    }
}

impl Product for Mixtures {
    fn product(&self, other: &Self, log_kappa: f64) -> Result<Self> {
        self.check_comparable(other)?;
        let (first, second): (Vec<_>, Vec<_>) =
            (self.unpacked().collect(), other.unpacked().collect());
        let densities = pairs(&first, &second).map(|(a, b)| {
            let products = pairs(a, b).map(|(a, b)| a.product(b, log_kappa));
            let density: Vec<Component> = products.collect::<Result<_, _>>().map_err(ill_conditioned)?;
            let mass: f64 = density.iter().map(|component| component.weight).sum();
            if mass > 1.0 + SUM_TOLERANCE {
                return Err(Error::Unsupported(format!(
                    "a product of densities has the mass {mass}, which is more than 1; give a larger κ"
                )));
            }
            Ok(density)
        });
        Self::new(densities.collect::<Result<_>>()?)
    }
}
