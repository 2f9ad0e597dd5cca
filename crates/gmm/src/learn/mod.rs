//! Expectation-maximisation.

mod beliefs;
mod clusters;
mod contrast;
mod rule;
mod seed;
mod survey;
mod update;

pub use beliefs::Beliefs;
use hmm_core::{DensityId, Emission, Error, Learn, Regularisation, Result, Sequences};
use hmm_kernels::math::any_nan;
use ndarray::{ArrayView2, s};
use rand::Rng;
pub use rule::MixturesRule;

use crate::Mixtures;
use crate::emission::flat;

fn too_large() -> Error {
    Error::InvalidData("the data is too large for its squares to be added up; rescale it".into())
}

impl Learn for Mixtures {
    type Rule = MixturesRule;

    fn rule(&self, data: &Sequences, regularisation: &Regularisation) -> Result<MixturesRule> {
        if data.columns() < self.columns() {
            return Err(Error::Columns { expected: self.columns(), found: data.columns() });
        }
        let frames = data.frames().slice_move(s![.., ..self.columns()]);
        MixturesRule::new(frames, self.shape().form, regularisation)
    }

    fn sums(&self) -> usize {
        self.values.weights.len() * self.gaussians().moments()
    }

    fn accumulate(&self, frames: ArrayView2<f64>, posteriors: ArrayView2<f64>, sums: &mut [f64]) {
        let (frames, posteriors, gaussians) = (flat(frames), flat(posteriors), self.gaussians());
        if gaussians.correlated() && any_nan(frames) {
            gaussians.accumulate(
                frames,
                &self.accumulate_incomplete(frames, posteriors, sums),
                sums,
            );
        } else {
            gaussians.accumulate(frames, posteriors, sums);
        }
    }

    fn update(&self, sums: &[f64], rule: &MixturesRule) -> Result<Self> {
        update::update(self, sums, rule)
    }

    fn log_prior(&self, rule: &MixturesRule) -> f64 {
        rule.log_prior(self)
    }

    fn seed(
        &self,
        frames: ArrayView2<f64>,
        assignment: &[DensityId],
        rule: &MixturesRule,
        rng: &mut dyn Rng,
    ) -> Result<Self> {
        seed::seed(self, frames, assignment, rule, rng)
    }
}
