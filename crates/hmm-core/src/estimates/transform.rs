//! Coordinates for one parameter, in which every point is valid.
//!
//! | domain | coordinates |
//! | --- | --- |
//! | real, angle | the values |
//! | positive | their logarithms |
//! | simplex | the log odds of each value above 0 against the largest |
//! | covariance L·Lᵀ | ln Lᵢᵢ and Lᵢⱼ/Lᵢᵢ |
//!
//! Each function takes the parameter at the origin, which fixes the zeros and the largest value.

use std::f64::consts::TAU;

use hmm_kernels::linalg::cholesky;
use ndarray::{Array2, ArrayView2};

use crate::{Domain, Parameter};

/// What a change of 1 in a coordinate means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scale {
    /// That depends on the data's units.
    Units,
    /// A large change: the coordinate is a logarithm, a ratio or an angle.
    Pure,
    /// The coordinate is the log odds of this chance.
    Odds(f64),
}

/// The place of a simplex's largest value.
pub(super) fn reference(values: &[f64]) -> usize {
    (1..values.len()).fold(0, |best, at| if values[at] > values[best] { at } else { best })
}

/// The places in a simplex that have coordinates.
pub(super) fn free_places(values: &[f64]) -> impl Iterator<Item = usize> + '_ {
    let reference = reference(values);
    (0..values.len()).filter(move |&at| at != reference && values[at] > 0.0)
}

/// The rows and columns of a covariance's lower triangle.
pub(super) fn triangle(origin: &Parameter) -> impl Iterator<Item = (usize, usize)> + use<> {
    (0..origin.values.len().isqrt()).flat_map(|row| (0..=row).map(move |column| (row, column)))
}

/// Appends the scale of each coordinate.
pub(super) fn push_scales(origin: &Parameter, out: &mut Vec<Scale>) {
    let values = &origin.values;
    match origin.domain {
        Domain::Real => out.extend(values.iter().map(|_| Scale::Units)),
        Domain::Positive | Domain::Angle => out.extend(values.iter().map(|_| Scale::Pure)),
        Domain::Simplex => out.extend(free_places(values).map(|at| Scale::Odds(values[at]))),
        Domain::Covariance => out.extend(triangle(origin).map(|_| Scale::Pure)),
    }
}

/// Appends the coordinates of `values`. They are not finite outside the domain.
pub(super) fn push_coordinates(origin: &Parameter, values: &[f64], out: &mut Vec<f64>) {
    match origin.domain {
        Domain::Real => out.extend(values),
        Domain::Positive => out.extend(values.iter().map(|value| value.ln())),
        Domain::Angle => {
            let nearest =
                |(angle, near): (&f64, &f64)| angle - TAU * ((angle - near) / TAU).round();
            out.extend(values.iter().zip(&origin.values).map(nearest));
        }
        Domain::Simplex if values.is_empty() => {}
        Domain::Simplex => {
            let largest = values[reference(&origin.values)];
            out.extend(free_places(&origin.values).map(|at| (values[at] / largest).ln()));
        }
        Domain::Covariance => {
            let size = values.len().isqrt();
            let matrix = ArrayView2::from_shape((size, size), values).ok();
            let factor = matrix.and_then(|matrix| cholesky(matrix).ok());
            out.extend(triangle(origin).map(|(row, column)| match &factor {
                Some(factor) if row == column => factor[[row, row]].ln(),
                Some(factor) => factor[[row, column]] / factor[[row, row]],
                None => f64::NAN,
            }));
        }
    }
}

/// The values at some coordinates.
pub(super) fn values(origin: &Parameter, coordinates: &[f64]) -> Vec<f64> {
    match origin.domain {
        Domain::Real => coordinates.to_vec(),
        Domain::Positive => coordinates.iter().map(|log| log.exp()).collect(),
        Domain::Angle => {
            coordinates.iter().map(|angle| angle - TAU * (angle / TAU).round()).collect()
        }
        Domain::Simplex => {
            let mut odds = vec![0.0; origin.values.len()];
            odds[reference(&origin.values)] = 1.0;
            for (at, log) in free_places(&origin.values).zip(coordinates) {
                odds[at] = log.exp().max(f64::MIN_POSITIVE);
            }
            let scale = origin.values.iter().sum::<f64>() / odds.iter().sum::<f64>();
            odds.iter().map(|odds| odds * scale).collect()
        }
        Domain::Covariance => {
            let size = origin.values.len().isqrt();
            let mut factor = Array2::zeros((size, size));
            for ((row, column), &coordinate) in triangle(origin).zip(coordinates) {
                factor[[row, column]] = if row == column { 1.0 } else { coordinate };
                if row == column {
                    factor.row_mut(row).mapv_inplace(|ratio| ratio * coordinate.exp());
                }
            }
            let product = factor.dot(&factor.t());
            product.indexed_iter().map(|((i, j), _)| product[[i.max(j), i.min(j)]]).collect()
        }
    }
}
