//! k-means, for a mixture's first components.

use std::f64::consts::TAU;

use hmm_core::Result;
use hmm_core::chance::draw;
use ndarray::{Array1, Array2, ArrayView1, Axis, Zip};
use rand::{Rng, RngExt};

use super::survey::{Scales, Survey, moments};
use crate::Mixtures;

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
        let (mut centres, mut owners) = (self.scattered_centres(count, rng)?, Vec::new());
        for _ in 0..MOST_MOVES {
            let nearest: Vec<_> =
                self.scores(&centres)?.outer_iter().map(position_of_largest).collect();
            if nearest == owners {
                break;
            }
            owners = nearest;
            self.recentre(&mut centres, &owners);
        }
        let squares = (self.points - centres.select(Axis(0), &owners)).pow2();
        let variances = moments(squares.view()).0;
        let variances = variances.mapv(|v| if v > f64::EPSILON.powi(2) { v } else { 1.0 });
        Ok(Clusters { centres, variances })
    }

    /// Points × centres: minus half the squared distance, plus a constant for each point.
    fn scores(&self, centres: &Array2<f64>) -> Result<Array2<f64>> {
        let units = self.units.broadcast(centres.dim()).expect("the columns are the same");
        Mixtures::diagonal(centres.view(), units)?.log_densities(self.points.view())
    }

    fn recentre(&self, centres: &mut Array2<f64>, owners: &[usize]) {
        let (mut sums, mut counts) = (Array2::zeros(centres.dim()), Array2::zeros(centres.dim()));
        for (point, &owner) in self.points.outer_iter().zip(owners) {
            Zip::from(sums.row_mut(owner)).and(counts.row_mut(owner)).and(point).for_each(
                |sum: &mut f64, count: &mut f64, x| {
                    *sum += if x.is_nan() { 0.0 } else { *x };
                    *count += f64::from(!x.is_nan());
                },
            );
        }
        Zip::from(centres).and(&sums).and(&counts).for_each(|centre, sum, &count| {
            if count > 0.0 {
                *centre = sum / count;
            }
        });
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
            let scores = self.scores(&candidates)?;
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
