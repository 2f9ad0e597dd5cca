//! Linear discriminant analysis: the directions along which classes differ most for their spread.

use hmm_core::DensityId;
use hmm_kernels::linalg::{Singular, cholesky, invert_lower, symmetric_eigen};
use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate, s};

use super::Affine;

/// Added to each variance within classes, in units of their mean, so that none is 0.
const RIDGE: f64 = 1e-4;

/// The sums that the analysis needs.
pub(crate) struct Scatter {
    counts: Array1<f64>,
    /// Classes × columns.
    sums: Array2<f64>,
    products: Array2<f64>,
}

impl Scatter {
    pub fn new(classes: usize, columns: usize) -> Self {
        let (sums, products) =
            (Array2::zeros((classes, columns)), Array2::zeros((columns, columns)));
        Self { counts: Array1::zeros(classes), sums, products }
    }

    pub fn add(&mut self, frames: ArrayView2<f32>, classes: impl Iterator<Item = DensityId>) {
        let frames = frames.mapv(f64::from);
        self.products += &frames.t().dot(&frames);
        for (frame, class) in frames.outer_iter().zip(classes) {
            self.counts[class.index()] += 1.0;
            self.sums.row_mut(class.index()).scaled_add(1.0, &frame);
        }
    }

    /// The map to the best `outputs` directions, with mean 0 and variance 1 within classes.
    pub fn discriminants(&self, outputs: usize) -> Result<Affine, Singular> {
        let total = self.counts.sum();
        let mean = (self.sums.sum_axis(Axis(0)) / total).insert_axis(Axis(1));
        let class_means =
            &self.sums / &self.counts.mapv(|count| count.max(1.0)).insert_axis(Axis(1));
        let of_means = class_means.t().dot(&self.sums) / total;
        let (mut within, between) =
            (&self.products / total - &of_means, of_means - mean.dot(&mean.t()));
        let ridge = RIDGE * within.diag().mean().unwrap_or(0.0);
        within.diag_mut().mapv_inplace(|variance| variance + ridge);
        let whitening = invert_lower(cholesky(within.view())?.view())?;
        let (_, vectors) = symmetric_eigen(whitening.dot(&between).dot(&whitening.t()).view())?;
        let linear = vectors.slice(s![.., ..;-1]).slice(s![.., ..outputs]).t().dot(&whitening);
        Ok(Affine::new(concatenate![Axis(1), linear, -linear.dot(&mean)].view()))
    }
}
