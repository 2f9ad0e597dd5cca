//! Products of densities, and their integrals.

use hmm_core::{Emission, Error, Overlap, Product, Result, SUM_TOLERANCE};
use hmm_kernels::linalg::Singular;
use ndarray::{Array1, Array2};

use crate::{Component, Form, Mixtures};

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

    fn log_overlaps_alike(&self, other: &Self) -> Array2<f64> {
        let (rows, columns) = (self.densities(), other.densities());
        let mut overlaps = Array2::zeros((rows, columns));
        let out = overlaps.as_slice_mut().expect("a new array is contiguous");
        self.gaussians().log_overlaps(0..rows, (&other.gaussians(), 0..columns), out);
        overlaps
    }
}

impl Overlap for Mixtures {
    fn log_overlaps(&self, other: &Self) -> Result<Array2<f64>> {
        self.check_comparable(other)?;
        let full = |model: &Self| model.with_shape(Form::Full.into());
        Ok(match (self.gaussians().correlated(), other.gaussians().correlated()) {
            (false, true) => full(self)?.log_overlaps_alike(other),
            (true, false) => self.log_overlaps_alike(&full(other)?),
            _ => self.log_overlaps_alike(other),
        })
    }

    fn log_self_overlaps(&self) -> Result<Array1<f64>> {
        let gaussians = self.gaussians();
        Ok(Array1::from_shape_fn(self.densities(), |density| {
            let (own, mut overlap) = (density..density + 1, [0.0]);
            gaussians.log_overlaps(own.clone(), (&gaussians, own), &mut overlap);
            overlap[0]
        }))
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
