//! k-means, for a mixture's first components.

use std::f64::consts::TAU;

use hmm_core::chance::draw;
use hmm_core::{DensityId, Group, Learn, Regularisation, Result};
use ndarray::{Array1, Array2, ArrayView1, Axis, Zip};
use rand::{Rng, RngExt};

use super::survey::{Scales, Survey, chosen_rows, moments};
use crate::{Form, Mixtures, MixturesRule};

/// The centres move at most so many times.
const MOST_MOVES: usize = 10;
/// A column in which values crowd counts at most so many times as much as its variance says.
const MOST_EMPHASIS: f64 = 1e3;

/// Groups of points that have a variance near 1 in each column. NaN is a missing value.
pub(super) struct Clusters {
    pub centres: Array2<f64>,
    /// Each column's variance about the centres, or 1 where there is none.
    pub variances: Array1<f64>,
}

impl Clusters {
    /// Standard units squeeze the very columns in which groups lie far apart. So a second search
    /// measures each column where its values lie closest, and the tighter result wins.
    pub fn find(points: &Array2<f64>, count: usize, rng: &mut dyn Rng) -> Result<Self> {
        let units = Array1::ones(points.ncols());
        if points.is_empty() {
            return Ok(Self { centres: Array2::zeros((count, points.ncols())), variances: units });
        }
        let first = Search { points, units }.run(count, rng)?;
        if count == 1 || points.ncols() == 1 {
            return Ok(first);
        }
        let local = |own: &Scales| {
            if own.local > 0.0 { own.local.max(own.overall / MOST_EMPHASIS) } else { 1.0 }
        };
        let units = Survey::of(points.view()).scales.iter().map(local).collect();
        let second = Search { points, units }.run(count, rng)?;
        Ok(if second.variances.ln().sum() < first.variances.ln().sum() { second } else { first })
    }
}

struct Search<'a> {
    points: &'a Array2<f64>,
    /// The variance by which each column's squared distances are divided.
    units: Array1<f64>,
}

impl Search<'_> {
    fn run(&self, count: usize, rng: &mut dyn Rng) -> Result<Clusters> {
        let (mut model, mut owners) =
            (self.model(&self.scattered_centres(count, rng)?)?, Vec::new());
        let only_means =
            Regularisation { frozen: vec![Group::Variances], ..Regularisation::none() };
        let rule = MixturesRule::new(self.points.view(), Form::Diagonal, &only_means)?;
        for _ in 0..MOST_MOVES {
            let scores = model.log_densities(self.points.view())?;
            let nearest: Vec<_> = scores.outer_iter().map(position_of_largest).collect();
            if nearest == owners {
                break;
            }
            owners = nearest;
            let assignment: Vec<_> = owners.iter().copied().map(DensityId::new).collect();
            model = model.fit_assigned(self.points.view(), &assignment, &rule)?;
        }
        let centres = Array2::from_shape_vec((count, self.units.len()), model.values.means)
            .expect("each centre has a mean");
        let squares = (self.points - chosen_rows(centres.view(), &owners)).pow2();
        let variances = moments(squares.view()).0;
        let variances = variances.mapv(|v| if v > f64::EPSILON.powi(2) { v } else { 1.0 });
        Ok(Clusters { centres, variances })
    }

    /// Gaussians whose scores are minus half the squared distance, plus a constant for each point.
    fn model(&self, centres: &Array2<f64>) -> Result<Mixtures> {
        let units = self.units.broadcast(centres.dim()).expect("the columns are the same");
        Mixtures::diagonal(centres.view(), units)
    }

    /// Greedy k-means++: each centre is the best of a few points drawn by their squared distance
    /// from the centres so far.
    fn scattered_centres(&self, count: usize, rng: &mut dyn Rng) -> Result<Array2<f64>> {
        let means = moments(self.points.view()).0;
        let log_peaks = (&self.units * TAU).ln() * -0.5;
        let perfect = self.points.mapv(|x| f64::from(!x.is_nan())).dot(&log_peaks);
        let mut centres = Array2::zeros((count, means.len()));
        let mut gaps = Array1::from_elem(perfect.len(), f64::INFINITY);
        for mut centre in centres.rows_mut() {
            let total = gaps.sum();
            let trials = if total.is_normal() { 2 + (count as f64).ln() as usize } else { 1 };
            let row = |_| {
                let drawn =
                    total.is_normal().then(|| draw(gaps.iter().copied(), total, rng)).flatten();
                drawn.unwrap_or_else(|| rng.random_range(0..gaps.len()))
            };
            let mut candidates =
                self.points.select(Axis(0), &(0..trials).map(row).collect::<Vec<_>>());
            candidates.zip_mut_with(&means, |x, mean| *x = if x.is_nan() { *mean } else { *x });
            let scores = self.model(&candidates)?.log_densities(self.points.view())?;
            let left = |scores| {
                Zip::from(scores)
                    .and(&perfect)
                    .and(&gaps)
                    .map_collect(|score: &f64, perfect, gap| (perfect - score).clamp(0.0, *gap))
            };
            let mut options: Vec<_> = scores.columns().into_iter().map(left).collect();
            let best = position_of_largest(
                options.iter().map(|gaps| -gaps.sum()).collect::<Array1<_>>().view(),
            );
            centre.assign(&candidates.row(best));
            gaps = options.swap_remove(best);
        }
        Ok(centres)
    }
}

fn position_of_largest(values: ArrayView1<f64>) -> usize {
    let larger = |best: (usize, f64), (at, &value)| if value > best.1 { (at, value) } else { best };
    values.iter().enumerate().fold((0, f64::NEG_INFINITY), larger).0
}
