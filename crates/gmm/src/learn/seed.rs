//! A first model from frames that are assigned to densities.

use hmm_core::{DensityId, Emission, Error, Group, Learn, Result, Sequences};
use ndarray::{Array1, ArrayView1, ArrayView2};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::clusters::Clusters;
use super::survey::{chosen_rows, first_values, moments, without_zeros};
use super::{MixturesRule, too_large};
use crate::values::Values;
use crate::{Component, Covariance, Mixtures};

/// k-means looks at so many frames for each centre.
const FRAMES_PER_CENTRE: usize = 256;

/// k-means on a sample of each density's frames, then one update on them all.
pub(super) fn seed(
    template: &Mixtures,
    frames: ArrayView2<f64>,
    assignment: &[DensityId],
    rule: &MixturesRule,
    rng: &mut dyn Rng,
) -> Result<Mixtures> {
    let data = template.points(frames)?;
    template.check(data.frames())?;
    rule.check_suits(template)?;
    let foreign = |owner: &DensityId| owner.index() >= template.densities();
    if assignment.len() != data.rows() || assignment.iter().any(foreign) {
        return Err(Error::InvalidData(
            "each frame must be assigned to one of the densities".into(),
        ));
    }
    let fresh =
        Mixtures::shaped(clustered(template, &data, assignment, rule, rng)?, template.shape())?;
    let source = |group| if rule.learns(group) { &fresh.values } else { &template.values };
    let values = Values {
        weights: source(Group::Weights).weights.clone(),
        means: source(Group::Means).means.clone(),
        covariances: source(Group::Variances).covariances.clone(),
        ..template.values.clone()
    };
    values.build()?.fit_assigned(data.frames(), assignment, rule)
}

/// Diagonal components of equal weight. A density without frames is like the data as a whole.
fn clustered(
    template: &Mixtures,
    data: &Sequences,
    assignment: &[DensityId],
    rule: &MixturesRule,
    rng: &mut dyn Rng,
) -> Result<Vec<Vec<Component>>> {
    let mut rows = vec![Vec::new(); template.densities()];
    assignment.iter().enumerate().for_each(|(row, owner)| rows[owner.index()].push(row));
    let samples: Vec<_> = (rows.iter().zip(template.values.ranges()))
        .map(|(rows, own)| {
            rows.sample(rng, FRAMES_PER_CENTRE * own.len()).copied().collect::<Vec<_>>()
        })
        .collect();
    let all = chosen_rows(data.frames(), &samples.concat());
    let (centre, variances) = moments(all.view());
    if variances.iter().any(|variance| !variance.is_finite()) {
        return Err(too_large());
    }
    let units = without_zeros(&variances, all.view()).sqrt();
    let density = |(rows, given): (&Vec<usize>, Vec<Component>)| {
        let own = chosen_rows(data.frames(), rows);
        // An origin among the density's own frames keeps their digits, wherever the others lie.
        let origin = first_values(own.view(), &centre);
        let points = (own - &origin) / &units;
        let clusters = Clusters::find(&points, given.len(), rng)?;
        let mut variances: Array1<f64> = clusters.variances * units.pow2();
        variances.iter_mut().zip(&rule.floors).for_each(|(own, floor)| *own = own.max(*floor));
        let alive = given.iter().filter(|own| own.weight > 0.0).count() as f64;
        let component = |(mean, given): (ArrayView1<f64>, &Component)| Component {
            weight: if given.weight > 0.0 { alive.recip() } else { 0.0 },
            mean: &mean * &units + &origin,
            covariance: Covariance::Diagonal(variances.clone()),
        };
        Ok(clusters.centres.outer_iter().zip(&given).map(component).collect())
    };
    samples.iter().zip(template.unpacked()).map(density).collect()
}
