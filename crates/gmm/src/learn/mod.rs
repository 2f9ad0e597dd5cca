//! Expectation-maximisation.

mod rule;
mod seed;
mod survey;
mod update;

use hmm_core::{DensityId, Emission, Error, Learn, Regularisation, Result, Sequences};
use ndarray::{ArrayView2, s};
use rand::Rng;
pub use rule::MixturesRule;

use crate::emission::flat;
use crate::{Form, Mixtures};

/// Where a component's sums lie.
pub(crate) struct Layout {
    columns: usize,
    full: bool,
}

/// One component's weighted sums, about its present mean.
pub(crate) struct Parts<C, V> {
    pub count: C,
    pub first: V,
    /// The diagonal, or a square whose lower triangle is in use.
    pub second: V,
    /// The weight of each column's missing values; empty for full covariances.
    pub absent: V,
}

impl Layout {
    fn second(&self) -> usize {
        if self.full { self.columns * self.columns } else { self.columns }
    }

    fn len(&self) -> usize {
        1 + self.columns + self.second() + if self.full { 0 } else { self.columns }
    }

    pub fn parts<'a>(&self, sums: &'a [f64], k: usize) -> Parts<f64, &'a [f64]> {
        let own = &sums[k * self.len()..][..self.len()];
        let (first, rest) = own[1..].split_at(self.columns);
        let (second, absent) = rest.split_at(self.second());
        Parts { count: own[0], first, second, absent }
    }

    pub fn parts_mut<'a>(
        &self,
        sums: &'a mut [f64],
        k: usize,
    ) -> Parts<&'a mut f64, &'a mut [f64]> {
        let (count, rest) = sums[k * self.len()..][..self.len()].split_at_mut(1);
        let (first, rest) = rest.split_at_mut(self.columns);
        let (second, absent) = rest.split_at_mut(self.second());
        Parts { count: &mut count[0], first, second, absent }
    }
}

impl Mixtures {
    pub(crate) fn layout(&self) -> Layout {
        Layout { columns: self.columns(), full: self.shape().form == Form::Full }
    }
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
        self.values.weights.len() * self.layout().len()
    }

    fn accumulate(&self, frames: ArrayView2<f64>, posteriors: ArrayView2<f64>, sums: &mut [f64]) {
        self.accumulate_incomplete(flat(frames), flat(posteriors), sums);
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
