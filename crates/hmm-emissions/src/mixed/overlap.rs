//! Overlaps and products of independent parts are those of the parts, multiplied.

use hmm_core::{Emission, Error, Overlap, Product, Result};
use ndarray::{Array, Array1, Array2, Dimension};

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

/// Adds up the parts' logs, which have the same shape unless a part has a memory.
fn total<D: Dimension>(
    parts: impl Iterator<Item = Result<Array<f64, D>>>,
    log_factor: f64,
) -> Result<Array<f64, D>> {
    let parts = parts.collect::<Result<Vec<_>>>()?;
    if parts.iter().any(|part| part.dim() != parts[0].dim()) {
        let message = "mixed emissions that depend on earlier states cannot be compared";
        return Err(Error::Unsupported(message.into()));
    }
    Ok(parts[1..].iter().fold(&parts[0] + log_factor, |total, part| total + part))
}

impl<E: Overlap> Overlap for Mixed<E> {
    fn log_overlaps(&self, other: &Self) -> Result<Array2<f64>> {
        let parts = self.pairs(other)?.map(|(a, b)| a.log_overlaps(b));
        total(parts, self.log_factor + other.log_factor)
    }

    fn log_self_overlaps(&self) -> Result<Array1<f64>> {
        total(self.parts.iter().map(E::log_self_overlaps), 2.0 * self.log_factor)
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
