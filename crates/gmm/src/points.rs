//! Mixtures on a matrix of points, without a sequence model.

use std::ops::Range;

use hmm_core::{DensityId, Emission, Error, Learn, Result, Sequences};
use hmm_kernels::math::{any_nan, log_sum_exp};
use ndarray::{Array2, ArrayView2};

use crate::emission::flat;
use crate::{Mixtures, MixturesRule};

/// Points are read so many at a time, which keeps them in the cache between passes.
const BLOCK: usize = 512;
/// A thread takes at most so many points at a time.
const GRAIN: usize = 32 * BLOCK;

impl Mixtures {
    pub(crate) fn points<'a>(&self, points: ArrayView2<'a, f64>) -> Result<Sequences<'a>> {
        if points.ncols() != self.columns() {
            return Err(Error::Columns { expected: self.columns(), found: points.ncols() });
        }
        Ok(Sequences::single(points))
    }

    /// The log density of each point under each density (points × densities). NaN is a missing
    /// value.
    pub fn log_densities(&self, points: ArrayView2<f64>) -> Result<Array2<f64>> {
        let data = self.points(points)?;
        self.check(data.frames())?;
        let mut scores = Array2::zeros((data.rows(), self.densities()));
        self.log_scores(data.frames(), scores.view_mut());
        Ok(scores)
    }

    /// The chance that each point came from each component of a density (points × components).
    /// They are all 0 for a point that the density cannot produce.
    pub fn responsibilities(
        &self,
        density: DensityId,
        points: ArrayView2<f64>,
    ) -> Result<Array2<f64>> {
        let apart = self.components(density).into_iter().map(|component| vec![component]);
        let mut terms = Self::new(apart.collect())?.log_densities(points)?;
        for mut row in terms.rows_mut() {
            let total = log_sum_exp(row.iter().copied()).max(f64::MIN);
            row.mapv_inplace(|term| (term - total).exp());
        }
        Ok(terms)
    }

    /// One step of expectation-maximisation for a model of one density: the next model, and this
    /// one's log-likelihood. The result is the same on any number of threads.
    pub fn em_step(&self, points: ArrayView2<f64>, rule: &MixturesRule) -> Result<(Self, f64)> {
        if self.densities() != 1 {
            return Err(Error::Unsupported("points are fitted by a model of one density".into()));
        }
        let data = self.points(points)?;
        let Some((sums, log_likelihood)) = self.expect(&data, 0..data.rows()) else {
            return Err(self.check(data.frames()).expect_err("one of its blocks was refused"));
        };
        Ok((self.update(&sums, rule)?, log_likelihood))
    }

    /// The sums and the log-likelihood of some rows, unless one of them is refused.
    fn expect(&self, data: &Sequences, rows: Range<usize>) -> Option<(Vec<f64>, f64)> {
        if rows.len() > GRAIN {
            let middle = rows.start + (rows.len() / 2).next_multiple_of(BLOCK);
            let (left, right) =
                (|| self.expect(data, rows.start..middle), || self.expect(data, middle..rows.end));
            let (left, right) = if rayon::current_num_threads() > 1 {
                rayon::join(left, right)
            } else {
                (left(), right())
            };
            let ((mut sums, first), (more, second)) = (left?, right?);
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
            return Some((sums, first + second));
        }
        let (gaussians, mut sums, mut total) = (self.gaussians(), vec![0.0; self.sums()], 0.0);
        for first in rows.clone().step_by(BLOCK) {
            let block = data.block(first..rows.end.min(first + BLOCK));
            self.check(block).ok()?;
            total += if gaussians.correlated() && any_nan(flat(block)) {
                self.accumulate(block, Array2::ones((block.nrows(), 1)).view(), &mut sums);
                self.log_densities(block).ok()?.sum()
            } else {
                gaussians.expect(flat(block), &mut sums)
            };
        }
        Some((sums, total))
    }
}
