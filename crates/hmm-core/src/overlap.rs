//! What the distance asks of an emission model.

use ndarray::{Array1, Array2};

use crate::{Emission, Result};

/// An emission model whose densities have inner products.
pub trait Overlap: Emission {
    /// ln ∫ Πᵢ·Πⱼ for each density i of this model and j of the other (a sum, for symbols).
    fn log_overlaps(&self, other: &Self) -> Result<Array2<f64>>;

    /// ln ∫ Πᵢ² for each density.
    fn log_self_overlaps(&self) -> Result<Array1<f64>> {
        Ok(self.log_overlaps(self)?.diag().to_owned())
    }
}

/// An emission model that is closed under the pointwise product.
pub trait Product: Emission + Sized {
    /// The model whose density i·m + j is Πᵢ·Πⱼ / κ, where the other model has m densities.
    /// `log_kappa` is 0 unless densities exceed 1, when a mass could exceed 1 without it.
    fn product(&self, other: &Self, log_kappa: f64) -> Result<Self>;
}
