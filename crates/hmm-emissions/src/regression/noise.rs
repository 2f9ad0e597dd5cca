//! The Gaussian noise of one regime.

use std::f64::consts::TAU;

use hmm_kernels::linalg::{cholesky, invert_lower, symmetric_eigen};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

/// A covariance in the forms that scoring, drawing and training need.
#[derive(Clone, Debug, PartialEq)]
pub struct Noise {
    /// The lower triangular L with L·Lᵀ = Σ.
    pub factor: Array2<f64>,
    /// L⁻¹.
    pub whitener: Array2<f64>,
    /// Σ⁻¹.
    pub precision: Array2<f64>,
    /// The log density at 0.
    pub log_peak: f64,
}

/// What the known residuals of a frame say about the missing ones.
pub struct Gap {
    /// Their expectation is this matrix times the known ones.
    pub slopes: Array2<f64>,
    /// Their covariance about it.
    pub covariance: Array2<f64>,
    /// The log of the marginal density over the joint one at the expectation.
    pub log_volume: f64,
}

impl Noise {
    /// The error ends a sentence about the covariance.
    pub fn new(covariance: ArrayView2<f64>, diagonal: bool) -> Result<Self, &'static str> {
        const SYMMETRY: f64 = 1e-9;
        for ((i, j), &x) in covariance.indexed_iter().filter(|((i, j), _)| i != j) {
            let scale = (covariance[[i, i]] * covariance[[j, j]]).abs().sqrt();
            if diagonal && x != 0.0 {
                return Err("must be diagonal");
            } else if (x - covariance[[j, i]]).abs() > SYMMETRY * scale {
                return Err("must be symmetric");
            }
        }
        let fault = if diagonal { "must be above 0" } else { "must be positive definite" };
        let factor = cholesky(covariance).map_err(|_| fault)?;
        let whitener = invert_lower(factor.view()).map_err(|_| fault)?;
        let log_peak = -factor.diag().iter().map(|x| (x * TAU.sqrt()).ln()).sum::<f64>();
        Ok(Self { precision: whitener.t().dot(&whitener), factor, whitener, log_peak })
    }

    /// The gap that is left when only some responses are known. It is `None` if the covariance is
    /// singular to rounding.
    pub fn gap(&self, known: &[usize], missing: &[usize]) -> Option<Gap> {
        let rows = self.precision.select(Axis(0), missing);
        let inverse = Self::new(rows.select(Axis(1), missing).view(), false).ok()?;
        Some(Gap {
            slopes: -inverse.precision.dot(&rows.select(Axis(1), known)),
            log_volume: inverse.log_peak + missing.len() as f64 * TAU.ln(),
            covariance: inverse.precision,
        })
    }
}

/// The most likely covariance for a mean square, among those at or above a diagonal floor. The
/// floor gives way as far as needed to allow the current covariance, so the result is no worse.
pub fn floored(
    mut square: Array2<f64>,
    floor: ArrayView1<f64>,
    current: ArrayView2<f64>,
    diagonal: bool,
) -> Option<Array2<f64>> {
    if diagonal {
        let variance = |i: usize| square[[i, i]].max(floor[i].min(current[[i, i]]));
        let variances = Array1::from_shape_fn(floor.len(), variance);
        return variances.iter().all(|&x| x > 0.0).then(|| Array2::from_diag(&variances));
    }
    if cholesky((&square - &Array2::from_diag(&floor)).view()).is_err() {
        let roots = floor.sqrt();
        let units = &roots * &roots.view().insert_axis(Axis(1));
        let least = symmetric_eigen((&current / &units).view()).ok()?.0[0].min(1.0);
        let (values, vectors) = symmetric_eigen((&square / &units).view()).ok()?;
        square += &((&vectors * &values.mapv(|x| (least - x).max(0.0))).dot(&vectors.t()) * units);
    }
    let symmetric = (&square + &square.t()) / 2.0;
    cholesky(symmetric.view()).is_ok().then_some(symmetric)
}
