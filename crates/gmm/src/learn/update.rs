//! The maximisation step.

use std::ops::Range;

use hmm_core::chance::reestimate;
use hmm_core::{Error, Group, Learn, Result};
use hmm_kernels::gaussian::{Gaussians, Moments};
use hmm_kernels::linalg::{Singular, cholesky, symmetric_eigen};
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1};

use super::{MixturesRule, too_large};
use crate::values::square;
use crate::{Covariance, Form, Mixtures};

/// Less weight than this is no data.
const NO_DATA: f64 = 1e-200;
/// What is left of a sum below this share of it is rounding.
const CANCELLATION: f64 = 1e-13;
/// A full covariance's floor is at least this share of its own variances, so that it factorises.
const CONDITIONING: f64 = 1e-11;

type Sums<'a> = Moments<f64, &'a [f64]>;

/// The weight of a column's values, or 0 if it is negligible.
fn present(sums: &Sums, column: usize) -> f64 {
    let present = sums.count - sums.absent[column];
    if present > NO_DATA.max(CANCELLATION * sums.count) { present } else { 0.0 }
}

/// How far the mean moves in a column.
fn shift(sums: &Sums, column: usize, rule: &MixturesRule) -> f64 {
    let present = present(sums, column);
    if present > 0.0 && rule.learns(Group::Means) { sums.first[column] / present } else { 0.0 }
}

pub(super) fn update(model: &Mixtures, sums: &[f64], rule: &MixturesRule) -> Result<Mixtures> {
    let (old, gaussians) = (&model.values, &model.gaussians());
    rule.check_suits(model)?;
    if sums.len() != model.sums() {
        return Err(Error::InvalidData("the statistics are another model's".into()));
    }
    if sums.iter().any(|sum| !sum.is_finite()) {
        return Err(too_large());
    }
    let mut new = old.clone();
    if rule.learns(Group::Weights) {
        for range in old.ranges() {
            let counts = range.clone().map(|k| Moments::of(gaussians, sums, k).count + rule.prior);
            reestimate(&mut new.weights[range], counts);
        }
    }
    for (k, mean) in new.means.chunks_mut(old.columns).enumerate() {
        let parts = Moments::of(gaussians, sums, k);
        mean.iter_mut().enumerate().for_each(|(column, mean)| *mean += shift(&parts, column, rule));
    }
    if rule.learns(Group::Variances) {
        let mut covariance = vec![0.0; old.width()];
        for sharers in old.sharers() {
            covariance.copy_from_slice(old.covariance(sharers.start));
            let pool = Pool { gaussians, sums, rule, sharers: sharers.clone() };
            match old.shape.form {
                Form::Spherical => pool.update_variances(&mut covariance, 0..old.columns),
                Form::Diagonal => {
                    (0..old.columns).for_each(|j| pool.update_variances(&mut covariance, j..j + 1))
                }
                Form::Full => pool.update_matrix(&mut covariance),
            }
            new.share(sharers, &covariance);
        }
    }
    let Some(beliefs) = &rule.beliefs else { return new.build() };
    let counts: Vec<_> =
        (0..new.weights.len()).map(|k| Moments::of(gaussians, sums, k).count).collect();
    beliefs.weighed(&new, &counts, rule)
}

/// The components that share a covariance.
///
/// The covariance stays as it is when there is no data, when the best one is singular and there is
/// no floor, and when it lies below the floor already and fits better there. So no update loses.
struct Pool<'a> {
    gaussians: &'a Gaussians<'a>,
    sums: &'a [f64],
    rule: &'a MixturesRule,
    sharers: Range<usize>,
}

impl Pool<'_> {
    fn parts(&self) -> impl Iterator<Item = Sums<'_>> {
        self.sharers.clone().map(|k| Moments::of(self.gaussians, self.sums, k))
    }

    /// Updates the one variance of some columns.
    #[inline(always)]
    fn update_variances(&self, variances: &mut [f64], columns: Range<usize>) {
        let rule = self.rule;
        let (mut count, mut scatter) = (0.0, 0.0);
        for j in columns.clone() {
            count += rule.prior;
            scatter += rule.prior * rule.imagined.get(j).unwrap_or(&0.0);
            for parts in self.parts() {
                count += present(&parts, j);
                let about_the_mean = parts.second[j] - shift(&parts, j, rule) * parts.first[j];
                scatter += about_the_mean.max(f64::EPSILON * parts.second[j]);
            }
        }
        let (best, old) = (scatter / count, variances[columns.start]);
        let floor = *rule.floors.get(columns.start).unwrap_or(&0.0);
        let misfit = |variance: f64| variance.ln() + best / variance;
        let new = best.max(floor);
        if count > 0.0 && new.is_normal() && (old >= floor || misfit(new) <= misfit(old)) {
            variances[columns].fill(new);
        }
    }

    fn update_matrix(&self, covariance: &mut [f64]) {
        let (rule, columns) = (self.rule, self.gaussians.columns);
        let count = rule.prior + self.parts().map(|parts| present(&parts, 0)).sum::<f64>();
        if count == 0.0 {
            return;
        }
        let mut best = Array2::zeros((columns, columns));
        for i in 0..columns {
            for j in 0..=i {
                let at = i * columns + j;
                let seen =
                    self.parts().map(|own| own.second[at] - shift(&own, i, rule) * own.first[j]);
                let imagined = rule.prior * rule.imagined.get(at).unwrap_or(&0.0);
                best[[i, j]] = (imagined + seen.sum::<f64>()) / count;
                best[[j, i]] = best[[i, j]];
            }
        }
        if let Ok(new) = restrained(best, &rule.floors, square(covariance, columns)) {
            covariance.iter_mut().zip(new).for_each(|(old, new)| *old = new);
        }
    }
}

/// The covariance that best fits a scatter without being narrower than the floors in any direction,
/// or `old` if that fits better.
fn restrained(
    best: Array2<f64>,
    floors: &[f64],
    old: ArrayView2<f64>,
) -> Result<Array2<f64>, Singular> {
    let mut least = best.diag().abs() * CONDITIONING;
    if floors.is_empty() {
        return cholesky((&best - Array2::from_diag(&(least * 1e-3))).view()).map(|_| best);
    }
    least.zip_mut_with(&aview1(floors), |least, floor| *least = least.max(*floor));
    if cholesky((&best - Array2::from_diag(&least)).view()).is_ok() {
        return Ok(best);
    }
    let new = raised(&best, &least.sqrt())?;
    let misfit = |candidate: Array2<f64>| {
        let (precision, log_determinant) = Covariance::Full(candidate).inverse()?;
        Ok(log_determinant + (precision.matrix() * &best).sum())
    };
    // An old matrix on the floor is among those that `new` is the best of.
    let too_narrow = cholesky((&old - Array2::from_diag(&(least * 0.999))).view()).is_err();
    Ok(if too_narrow && misfit(old.to_owned())? < misfit(new.clone())? {
        old.to_owned()
    } else {
        new
    })
}

/// Raises a matrix's eigenvalues to 1, measured in the given unit for each column.
fn raised(matrix: &Array2<f64>, units: &Array1<f64>) -> Result<Array2<f64>, Singular> {
    let squares = &units.view().insert_axis(Axis(1)) * units;
    let (values, vectors) = symmetric_eigen((matrix / &squares).view())?;
    let lift = (&vectors * &values.mapv(|value| (1.0 - value).max(0.0))).dot(&vectors.t());
    Ok((&lift + &lift.t()) * 0.5 * squares + matrix)
}
