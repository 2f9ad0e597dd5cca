//! The overlaps of neural emissions, which have no closed form, measured on frames.

use hmm_core::{DensityId, Result};
use hmm_kernels::math::log_sum_exp;
use ndarray::{Array2, ArrayView2, Axis, aview1};
use rayon::prelude::*;

use crate::Hybrid;

/// The utterances are summed in this many parts, whatever the number of threads.
const PARTS: usize = 8;

impl Hybrid {
    /// ln W for W = SᵀS/T, where S holds the scaled likelihoods of some utterances' T frames. That
    /// estimates ∫ Πᵢ·Πⱼ / p(x), so it serves `shape` among these states on these frames alone.
    /// Each state's density is the mean of some of the hybrid's.
    pub fn log_overlaps(
        &self,
        utterances: &[ArrayView2<f32>],
        states: &[Vec<DensityId>],
    ) -> Result<Array2<f64>> {
        let sum = |part: &[ArrayView2<f32>]| {
            let mut total = Array2::zeros((states.len(), states.len()));
            for &frames in part {
                let mut scores = self.log_scores(frames)?;
                // An average of several estimators' logarithms is not quite a posterior.
                for mut row in scores.outer_iter_mut() {
                    let log_total =
                        log_sum_exp((&row + &aview1(self.priors.logs())).iter().copied());
                    row.mapv_inplace(|log| (log - log_total).exp());
                }
                let pooled =
                    Array2::from_shape_fn((scores.len_of(Axis(0)), states.len()), |(t, at)| {
                        let own = states[at].iter().map(|density| scores[[t, density.index()]]);
                        own.sum::<f64>() / states[at].len() as f64
                    });
                ndarray::linalg::general_mat_mul(1.0, &pooled.t(), &pooled, 1.0, &mut total);
            }
            Ok(total)
        };
        let parts = utterances.par_chunks(utterances.len().div_ceil(PARTS).max(1)).map(sum);
        let parts = parts.collect::<Result<Vec<_>>>()?.into_iter();
        let total = parts.fold(Array2::zeros((states.len(), states.len())), |a, b| a + b);
        let frames: usize = utterances.iter().map(ArrayView2::nrows).sum();
        Ok((total / frames.max(1) as f64).ln())
    }
}
