//! Overlaps and products of independent parts are those of the parts, multiplied.

use hmm_core::{Emission, Error, Overlap, Product, Result};
use ndarray::{Array1, Array2};

use super::Mixed;

impl<E: Emission> Mixed<E> {
    fn pairs<'a>(&'a self, other: &'a Self) -> Result<impl Iterator<Item = (&'a E, &'a E)>> {
        let [own, others] =
            [self, other].map(|model| model.parts.iter().map(E::columns).collect::<Vec<_>>());
        if own != others {
            return Err(Error::Unsupported(format!(
                "mixed emissions whose parts have {own:?} and {others:?} columns cannot be compared"
            )));
        }
        Ok(self.parts.iter().zip(&other.parts))
    }
}

impl<E: Overlap> Overlap for Mixed<E> {
    fn log_overlaps(&self, other: &Self) -> Result<Array2<f64>> {
        let shape = (self.densities(), other.densities());
        let factors = Array2::from_elem(shape, self.log_factor + other.log_factor);
        self.pairs(other)?.try_fold(factors, |total, (a, b)| Ok(total + a.log_overlaps(b)?))
    }

    fn log_self_overlaps(&self) -> Result<Array1<f64>> {
        let factors = Array1::from_elem(self.densities(), 2.0 * self.log_factor);
        self.parts.iter().try_fold(factors, |total, part| Ok(total + part.log_self_overlaps()?))
    }
}

impl<E: Overlap + Product> Product for Mixed<E> {
    /// Each part takes the κ that keeps its own masses within 1, and a factor makes up the rest.
    fn product(&self, other: &Self, log_kappa: f64) -> Result<Self> {
        let (mut parts, mut log_factor) =
            (Vec::new(), self.log_factor + other.log_factor - log_kappa);
        for (a, b) in self.pairs(other)? {
            let own = a.log_overlaps(b)?.fold(0.0, |largest, &overlap| overlap.max(largest));
            parts.push(a.product(b, own)?);
            log_factor += own;
        }
        Self::scaled(parts, log_factor).map_err(|_| {
            Error::Unsupported("a product of densities has a mass above 1; give a larger κ".into())
        })
    }
}
