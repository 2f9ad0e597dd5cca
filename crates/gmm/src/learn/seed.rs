//! A first model from frames that are assigned to densities.

use hmm_core::chance::draw;
use hmm_core::{DensityId, Emission, Error, Group, Learn, Result};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::MixturesRule;
use super::survey::{moments, variances, without_zeros};
use crate::values::Values;
use crate::{Component, Covariance, Mixtures};

/// k-means looks at so many frames for each centre.
const FRAMES_PER_CENTRE: usize = 256;
/// k-means moves its centres at most so many times.
const MOST_MOVES: usize = 10;
/// Updates with the densities' frames held fixed. The first only finds the scale of the variances.
const UPDATES: usize = 2;

pub(super) fn seed(
    template: &Mixtures,
    frames: ArrayView2<f64>,
    assignment: &[DensityId],
    rule: &MixturesRule,
    rng: &mut dyn Rng,
) -> Result<Mixtures> {
    if frames.ncols() != template.columns() {
        return Err(Error::Columns { expected: template.columns(), found: frames.ncols() });
    }
    if !rule.suits(template) {
        return Err(Error::InvalidData("the rule is another model's".into()));
    }
    if assignment.len() != frames.nrows()
        || assignment.iter().any(|own| own.index() >= template.densities())
    {
        return Err(Error::InvalidData(
            "each frame must be assigned to one of the densities".into(),
        ));
    }
    let mut rows = vec![Vec::new(); template.densities()];
    assignment.iter().enumerate().for_each(|(row, owner)| rows[owner.index()].push(row));
    let centre = frames.map_axis(Axis(0), |column| moments(column).0);
    let mut spread = without_zeros(&variances(frames), frames);
    spread
        .iter_mut()
        .zip(&rule.floors)
        .for_each(|(variance, floor)| *variance = variance.max(*floor));

    let mut densities = Vec::new();
    for (rows, given) in rows.iter().zip(template.unpacked()) {
        let sample: Vec<_> = rows.sample(rng, FRAMES_PER_CENTRE * given.len()).copied().collect();
        let points = (frames.select(Axis(0), &sample) - &centre) / spread.sqrt();
        let clusters = Clusters::find(points, given.len(), rng);
        let variances = clusters.variances() * &spread;
        let component = |(mean, given): (ArrayView1<f64>, &Component)| Component {
            weight: if given.weight > 0.0 { 1.0 / clusters.centres.nrows() as f64 } else { 0.0 },
            mean: &mean * spread.sqrt() + &centre,
            covariance: Covariance::Diagonal(variances.clone()),
        };
        densities.push(clusters.centres.outer_iter().zip(&given).map(component).collect());
    }
    let fresh = Mixtures::shaped(densities, template.shape())?.values;
    let source = |group| if rule.learns(group) { &fresh } else { &template.values };
    let mut values = Values {
        weights: source(Group::Weights).weights.clone(),
        means: source(Group::Means).means.clone(),
        covariances: source(Group::Variances).covariances.clone(),
        ..template.values.clone()
    };
    if rule.learns(Group::Variances) {
        let (width, step) = (values.width(), values.shape.form.diagonal_step(values.columns));
        for covariance in values.covariances.chunks_mut(width) {
            covariance
                .iter_mut()
                .step_by(step)
                .zip(&rule.floors)
                .for_each(|(own, floor)| *own = own.max(*floor));
        }
    }
    (0..UPDATES).try_fold(values.build()?, |model, _| model.fit_assigned(frames, assignment, rule))
}

/// Points in standard units, grouped by k-means.
struct Clusters {
    points: Array2<f64>,
    centres: Array2<f64>,
    owners: Vec<usize>,
}

fn distance(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    ndarray::Zip::from(a).and(b).fold(0.0, |sum, a, b| sum + (a - b) * (a - b))
}

impl Clusters {
    fn find(mut points: Array2<f64>, count: usize, rng: &mut dyn Rng) -> Self {
        for mut column in points.columns_mut() {
            let mean = moments(column.view()).0;
            column.mapv_inplace(|x| if x.is_finite() { x } else { mean });
        }
        let centres = scattered_centres(&points, count, rng);
        let mut clusters = Self { owners: vec![usize::MAX; points.nrows()], points, centres };
        for _ in 0..MOST_MOVES {
            if !clusters.assign() {
                break;
            }
            clusters.recentre();
        }
        clusters
    }

    /// Gives each point to its nearest centre, and says whether any changed hands.
    fn assign(&mut self) -> bool {
        let nearest = |point: ArrayView1<f64>| {
            let distances = self.centres.outer_iter().map(|centre| distance(point, centre));
            distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at)
        };
        let owners: Vec<_> = self.points.outer_iter().map(nearest).collect();
        std::mem::replace(&mut self.owners, owners) != self.owners
    }

    fn recentre(&mut self) {
        let mut counts = vec![0.0; self.centres.nrows()];
        for (point, &owner) in self.points.outer_iter().zip(&self.owners) {
            counts[owner] += 1.0;
            self.centres
                .row_mut(owner)
                .zip_mut_with(&point, |mean, x| *mean += (x - *mean) / counts[owner]);
        }
    }

    /// Each column's variance about the centres, or 1 where there is none.
    fn variances(&self) -> Array1<f64> {
        let residuals = &self.points - self.centres.select(Axis(0), &self.owners);
        let variances = residuals.pow2().sum_axis(Axis(0)) / self.owners.len() as f64;
        variances.mapv(|variance| if variance > f64::EPSILON.powi(2) { variance } else { 1.0 })
    }
}

/// Greedy k-means++: each centre is the best of a few points drawn by their squared distance from
/// the centres so far.
fn scattered_centres(points: &Array2<f64>, count: usize, rng: &mut dyn Rng) -> Array2<f64> {
    if points.is_empty() {
        return Array2::zeros((count, points.ncols()));
    }
    let (mut chosen, mut gaps) = (Vec::new(), vec![f64::INFINITY; points.nrows()]);
    for _ in 0..count {
        let total: f64 = gaps.iter().sum();
        let trials = if chosen.is_empty() { 1 } else { 2 + (count as f64).ln() as usize };
        let trial = |_| {
            let drawn = total.is_normal().then(|| draw(gaps.iter().copied(), total, rng)).flatten();
            let row = drawn.unwrap_or_else(|| rng.random_range(0..points.nrows()));
            let nearer = |(point, gap): (_, &f64)| gap.min(distance(point, points.row(row)));
            let gaps: Vec<_> = points.outer_iter().zip(&gaps).map(nearer).collect();
            (gaps.iter().sum::<f64>(), row, gaps)
        };
        let best =
            (0..trials).map(trial).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a trial");
        chosen.push(best.1);
        gaps = best.2;
    }
    points.select(Axis(0), &chosen)
}
