//! What the classes lend each other: a covariance to lean on where their own frames are few.
//!
//! Class c leans on D·R·D. D holds its own deviations, so classes of very different scales stay
//! apart. R is the covariance within a state, in each class's own units, pooled over all classes.

use gmm::{Covariance, Form};
use hmm_core::Sequences;
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use super::mixtures::{Size, even_shares};

/// The weight, in sequences, of the other classes' deviations beside a class's own.
const LENT_SEQUENCES: f64 = 1.0;
/// Their weight in frames, which counts if the sequences are so short that it is more.
const LENT_FRAMES: f64 = 20.0;
/// A feature that is constant in this many sequences of a class is believed to be so.
const CONVINCING_SEQUENCES: usize = 3;
/// This share of a class's variance is added to R's diagonal, which makes it positive definite.
const RIDGE: f64 = 0.01;
/// The correlations in R are shrunk to this share.
const CORRELATION_KEPT: f64 = 0.8;

/// The covariance that each class leans on.
pub(super) fn prior_covariances(classes: &[Sequences], size: Size) -> Vec<Covariance> {
    let own = |data: &Sequences| deviations(&residuals(data, 1));
    let own: Vec<_> = classes.par_iter().map(own).collect();
    let typical = Array1::from_shape_fn(own[0].len(), |feature| {
        let logs: Array1<f64> =
            own.iter().map(|own| own[feature].ln()).filter(|x| x.is_finite()).collect();
        logs.mean().map_or(0.0, f64::exp)
    });
    let pooled = pooled_covariance(classes, &own, size);
    let prior = |(data, own): (&Sequences, Array1<f64>)| {
        let share = |lent: f64, own: usize| lent / (lent + own as f64);
        let lent = share(LENT_SEQUENCES, data.count()).max(share(LENT_FRAMES, data.rows()));
        let scale = ndarray::Zip::from(&own).and(&typical).map_collect(|&own, &typical| {
            if own > 0.0 || data.count() >= CONVINCING_SEQUENCES {
                own.powf(1.0 - lent) * typical.powf(lent)
            } else {
                typical
            }
        });
        match &pooled {
            Covariance::Diagonal(variances) => Covariance::Diagonal(variances * scale.pow2()),
            Covariance::Full(matrix) => {
                Covariance::Full(matrix * (&scale.view().insert_axis(Axis(1)) * &scale))
            }
        }
    };
    classes.iter().zip(own).map(prior).collect()
}

/// R, given each class's deviations.
fn pooled_covariance(classes: &[Sequences], units: &[Array1<f64>], size: Size) -> Covariance {
    let rows: usize = classes.iter().map(Sequences::rows).sum();
    let width = units[0].len();
    let scaled = classes.iter().zip(units).map(|(data, units)| {
        let scaled = residuals(data, size.states) / (units * (rows as f64).sqrt());
        scaled.mapv_into(|x| if x.is_finite() { x } else { 0.0 })
    });
    if size.form == Form::Full {
        let pooled = scaled.fold(Array2::eye(width) * RIDGE, |sum, x| sum + x.t().dot(&x));
        Covariance::Full(
            &pooled * CORRELATION_KEPT
                + Array2::from_diag(&pooled.diag()) * (1.0 - CORRELATION_KEPT),
        )
    } else {
        Covariance::Diagonal(
            scaled.fold(Array1::from_elem(width, RIDGE), |sum, x| sum + x.pow2().sum_axis(Axis(0))),
        )
    }
}

/// The frames less the mean of their state, when the states share each sequence evenly.
fn residuals(data: &Sequences, states: usize) -> Array2<f64> {
    let shares = even_shares(data, states);
    let mut means = Array2::<f64>::zeros((states, data.columns()));
    let mut counts = means.clone();
    for (frame, state) in data.frames().outer_iter().zip(&shares) {
        let (means, counts) = (means.row_mut(state.index()), counts.row_mut(state.index()));
        // A running mean is exact for a constant feature.
        ndarray::azip!((mean in means, count in counts, &x in frame) if !x.is_nan() {
            *count += 1.0;
            *mean += (x - *mean) / *count;
        });
    }
    let mut residuals = data.frames().to_owned();
    for (mut frame, state) in residuals.outer_iter_mut().zip(&shares) {
        frame -= &means.row(state.index());
    }
    residuals
}

/// Each column's root mean square over the values present, or 0 if there are none.
fn deviations(residuals: &Array2<f64>) -> Array1<f64> {
    let total = |term: fn(f64) -> f64| {
        residuals.fold_axis(Axis(0), 0.0, |sum, &x| if x.is_nan() { *sum } else { sum + term(x) })
    };
    (total(|x| x * x) / total(|_| 1.0).mapv(|count| count.max(1.0))).sqrt()
}
