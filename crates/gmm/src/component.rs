//! One weighted Gaussian.

use std::f64::consts::TAU;

use hmm_kernels::linalg::{Singular, cholesky, invert_lower};
use ndarray::{Array1, Array2, ArrayView1, Axis};

use crate::values::log_product;

/// A covariance matrix.
#[derive(Clone, Debug, PartialEq)]
pub enum Covariance {
    /// The variances of independent columns.
    Diagonal(Array1<f64>),
    /// A symmetric positive-definite matrix.
    Full(Array2<f64>),
}

impl Covariance {
    /// Each column's variance.
    pub fn variances(&self) -> ArrayView1<'_, f64> {
        match self {
            Self::Diagonal(variances) => variances.view(),
            Self::Full(matrix) => matrix.diag(),
        }
    }

    /// The whole matrix.
    pub fn matrix(&self) -> Array2<f64> {
        match self {
            Self::Diagonal(variances) => Array2::from_diag(variances),
            Self::Full(matrix) => matrix.clone(),
        }
    }

    /// A diagonal matrix of the same variant as this one.
    pub(crate) fn like(&self, variances: Array1<f64>) -> Self {
        match self {
            Self::Diagonal(_) => Self::Diagonal(variances),
            Self::Full(_) => Self::Full(Array2::from_diag(&variances)),
        }
    }

    /// v·vᵀ, or its diagonal if this is diagonal.
    pub(crate) fn outer_like(&self, v: &Array1<f64>) -> Self {
        match self {
            Self::Diagonal(_) => Self::Diagonal(v * v),
            Self::Full(_) => Self::Full(&v.view().insert_axis(Axis(1)) * v),
        }
    }

    /// This plus `factor` times another.
    pub(crate) fn plus(&self, factor: f64, other: &Self) -> Self {
        match (self, other) {
            (Self::Diagonal(a), Self::Diagonal(b)) => Self::Diagonal(b * factor + a),
            _ => Self::Full(other.matrix() * factor + self.matrix()),
        }
    }

    /// The product with a vector.
    pub(crate) fn times(&self, v: &Array1<f64>) -> Array1<f64> {
        match self {
            Self::Diagonal(variances) => variances * v,
            Self::Full(matrix) => matrix.dot(v),
        }
    }

    /// The inverse, and the logarithm of this matrix's determinant.
    pub(crate) fn inverse(&self) -> Result<(Self, f64), Singular> {
        match self {
            Self::Diagonal(variances) if variances.iter().all(|v| v.is_normal() && *v > 0.0) => {
                Ok((Self::Diagonal(variances.recip()), 2.0 * log_product(variances.sqrt().iter())))
            }
            Self::Diagonal(_) => Err(Singular),
            Self::Full(matrix) => {
                let whitening = invert_lower(cholesky(matrix.view())?.view())?;
                let log_determinant = -2.0 * log_product(whitening.diag().iter());
                Ok((Self::Full(whitening.t().dot(&whitening)), log_determinant))
            }
        }
    }
}

/// A Gaussian with its weight in a mixture.
#[derive(Clone, Debug, PartialEq)]
pub struct Component {
    /// Its weight, from 0 to 1.
    pub weight: f64,
    /// Its mean.
    pub mean: Array1<f64>,
    /// Its covariance.
    pub covariance: Covariance,
}

impl Component {
    /// The Gaussian with the total weight, mean and covariance of some components, of which there is
    /// at least one. It is diagonal if they are. Components without any weight count equally.
    pub(crate) fn merged(parts: &[Self]) -> Self {
        let weight: f64 = parts.iter().map(|part| part.weight).sum();
        let share = |part: &Self| {
            if weight > 0.0 { part.weight / weight } else { 1.0 / parts.len() as f64 }
        };
        let first = &parts[0];
        let mean = parts
            .iter()
            .fold(first.mean.clone(), |mean, part| mean + (&part.mean - &first.mean) * share(part));
        let zero = first.covariance.like(Array1::zeros(mean.len()));
        let covariance = parts.iter().fold(zero, |sum, part| {
            let between = part.covariance.outer_like(&(&part.mean - &mean));
            sum.plus(share(part), &part.covariance.plus(1.0, &between))
        });
        Self { weight, mean, covariance }
    }

    /// The pointwise product, with its weight divided by κ:
    /// N(μ₁,Σ₁)·N(μ₂,Σ₂) = N(μ₁−μ₂; 0, Σ₁+Σ₂)·N(μ,Σ), where Σ = (Σ₁⁻¹+Σ₂⁻¹)⁻¹ and
    /// μ = μ₁ + Σ₁(Σ₁+Σ₂)⁻¹(μ₂−μ₁).
    pub(crate) fn product(&self, other: &Self, log_kappa: f64) -> Result<Self, Singular> {
        let meeting = Meeting::of(self, other)?;
        let precision = self.covariance.inverse()?.0.plus(1.0, &other.covariance.inverse()?.0);
        Ok(Self {
            weight: (self.weight.ln() + other.weight.ln() + meeting.log_overlap - log_kappa).exp(),
            mean: self.covariance.times(&meeting.pull) + &self.mean,
            covariance: precision.inverse()?.0,
        })
    }
}

/// What the integral of two Gaussians' product is made of. Their weights play no part.
pub(crate) struct Meeting {
    /// ln N(μ₁−μ₂; 0, Σ₁+Σ₂).
    pub log_overlap: f64,
    /// (Σ₁+Σ₂)⁻¹(μ₂−μ₁).
    pub pull: Array1<f64>,
    /// (Σ₁+Σ₂)⁻¹.
    pub precision: Covariance,
}

impl Meeting {
    pub fn of(first: &Component, second: &Component) -> Result<Self, Singular> {
        let (precision, log_determinant) =
            first.covariance.plus(1.0, &second.covariance).inverse()?;
        let gap = &second.mean - &first.mean;
        let pull = precision.times(&gap);
        let log_overlap = -0.5 * (gap.len() as f64 * TAU.ln() + log_determinant + gap.dot(&pull));
        Ok(Self { log_overlap, pull, precision })
    }
}
