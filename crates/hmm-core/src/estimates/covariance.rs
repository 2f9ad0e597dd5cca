//! Inverting the information, as far as it has an inverse.

use hmm_kernels::linalg::symmetric_eigen;
use ndarray::{Array1, Array2, Axis};

use super::complete::Complete;
use super::{Scale, Withheld};
use crate::{Error, Result};

/// A logarithm with less complete information than this is held still. For a chance, that is about
/// its expected count.
const LEAST_INFORMATION: f64 = 0.25;
/// A chance that is held, and is below this, lies on the boundary.
const NEAR_ZERO: f64 = 0.05;
/// A coordinate whose gradient is more standard errors than this from 0 is not at a maximum.
const MOST_PULL: f64 = 2.0;
/// Coordinates are collinear below this eigenvalue of the complete information's correlations.
const COLLINEAR: f64 = 1e-8;
/// A direction is flat if the observed information is less than this share of the complete one.
const FLAT: f64 = 1e-3;
/// A quantity is unidentified if flat directions hold more than this share of it.
const MOST_FLAT_SHARE: f64 = 1e-2;

/// The covariance of the coordinates, in their steps.
pub(super) struct Covariance {
    /// Why each coordinate is held still, if it is.
    held: Vec<Option<Withheld>>,
    /// Coordinates × directions, each of complete information 1, and uncorrelated in the observed.
    directions: Array2<f64>,
    /// The observed information along each direction.
    information: Array1<f64>,
}

fn hold(scale: Scale, step: f64, gradient: f64, information: f64) -> Option<Withheld> {
    let scant = information < LEAST_INFORMATION * step * step;
    match scale {
        Scale::Odds(chance) if scant && chance < NEAR_ZERO => Some(Withheld::Boundary),
        Scale::Pure if gradient.abs() > LEAST_INFORMATION * step && scant => {
            Some(Withheld::Boundary)
        }
        Scale::Odds(_) | Scale::Pure if scant => Some(Withheld::Unidentified),
        // A step of one frame's worth has 10⁻⁶.
        Scale::Units if information < 1e-6 * LEAST_INFORMATION * NEAR_ZERO => {
            Some(Withheld::Unidentified)
        }
        _ if gradient * gradient > MOST_PULL * MOST_PULL * information => Some(Withheld::Boundary),
        _ => None,
    }
}

fn eigen(matrix: &Array2<f64>) -> Result<(Array1<f64>, Array2<f64>)> {
    if matrix.is_empty() {
        return Ok((Array1::zeros(0), matrix.clone()));
    }
    symmetric_eigen(((matrix + &matrix.t()) / 2.0).view()).map_err(|_| {
        Error::Unsupported("the likelihood has no finite curvature at this model".into())
    })
}

impl Covariance {
    pub fn new(
        complete: &Complete,
        observed: &Array2<f64>,
        scales: &[Scale],
        steps: &[f64],
    ) -> Result<Self> {
        let own = |at: usize| complete.information[[at, at]];
        let reason = |at: usize| hold(scales[at], steps[at], complete.gradient[at], own(at));
        let held: Vec<_> = (0..scales.len()).map(reason).collect();
        let free: Vec<_> = (0..held.len()).filter(|&at| held[at].is_none()).collect();
        let scaled = |matrix: &Array2<f64>| {
            Array2::from_shape_fn((free.len(), free.len()), |(row, column)| {
                matrix[[free[row], free[column]]] / (own(free[row]) * own(free[column])).sqrt()
            })
        };
        let (sizes, axes) = eigen(&scaled(&complete.information))?;
        let whitening = axes / sizes.mapv(|size| size.max(COLLINEAR).sqrt());
        let mut shares = whitening.t().dot(&scaled(observed)).dot(&whitening);
        for collinear in (0..free.len()).filter(|&axis| sizes[axis] < COLLINEAR) {
            shares.row_mut(collinear).fill(0.0);
            shares.column_mut(collinear).fill(0.0);
        }
        let (information, turn) = eigen(&shares)?;
        let mut directions = Array2::zeros((held.len(), free.len()));
        for (&at, row) in free.iter().zip(whitening.dot(&turn).axis_iter(Axis(0))) {
            directions.row_mut(at).scaled_add(own(at).sqrt().recip(), &row);
        }
        Ok(Self { held, directions, information })
    }

    /// The standard error of a quantity with these slopes along some coordinates.
    pub fn error(&self, slopes: &[(usize, f64)]) -> Result<f64, Withheld> {
        let steepest = slopes.iter().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        if let Some(reason) = self.held[steepest.ok_or(Withheld::Fixed)?.0] {
            return Err(reason);
        }
        let mut along = Array1::zeros(self.information.len());
        slopes.iter().for_each(|&(at, slope)| along.scaled_add(slope, &self.directions.row(at)));
        let (mut variance, mut flat) = (0.0, 0.0);
        for (slope, &information) in along.iter().zip(&self.information) {
            match information > FLAT {
                true => variance += slope * slope / information,
                false => flat += slope * slope,
            }
        }
        match flat < MOST_FLAT_SHARE * along.dot(&along) {
            true => Ok(variance.sqrt()),
            false => Err(Withheld::Unidentified),
        }
    }
}
