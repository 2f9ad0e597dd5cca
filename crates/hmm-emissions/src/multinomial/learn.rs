//! Training a multinomial, with a Dirichlet prior.

use hmm_core::chance::reestimate;
use hmm_core::{
    Categorical, DensityId, Emission, Group, Learn, Parameter, Parametric, Regularisation, Result,
    Sequences,
};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, ArrayView2, ArrayViewMut2, Axis};

use super::{LOG_ZERO, Multinomial, MultinomialFile, filled, pooled_shares};
use crate::table::rows;

/// How a [`Multinomial`] is updated.
#[derive(Clone, Debug, PartialEq)]
pub struct MultinomialRule {
    /// Imaginary counts of each category, for every density that allows it.
    imagined: Array1<f64>,
    frozen: bool,
}

impl Learn for Multinomial {
    type Rule = MultinomialRule;

    fn rule(&self, data: &Sequences, regularisation: &Regularisation) -> Result<MultinomialRule> {
        let shares = pooled_shares(data.frames().split_at(Axis(1), self.columns()).0);
        let imagined = shares * regularisation.prior.unwrap_or(Categorical::DEFAULT_PRIOR);
        Ok(MultinomialRule { imagined, frozen: regularisation.freezes(Group::Weights) })
    }

    fn sums(&self) -> usize {
        self.probabilities.len()
    }

    fn accumulate(&self, frames: ArrayView2<f64>, posteriors: ArrayView2<f64>, sums: &mut [f64]) {
        let mut sums = ArrayViewMut2::from_shape(self.logs.dim(), sums).expect("a sum each");
        let (counts, incomplete) = filled(frames);
        general_mat_mul(1.0, &posteriors.t(), &counts, 1.0, &mut sums);
        for row in incomplete {
            let frame = frames.row(row);
            for (density, weight) in posteriors.row(row).iter().enumerate() {
                let rate = weight * self.incomplete(frame, density).rate();
                for k in (0..frame.len()).filter(|&k| frame[k].is_nan()) {
                    sums[[density, k]] += rate * self.probabilities[[density, k]];
                }
            }
        }
    }

    fn update(&self, sums: &[f64], rule: &MultinomialRule) -> Result<Self> {
        let mut table = self.probabilities.clone();
        let rows = table.outer_iter_mut().zip(sums.chunks_exact(self.columns()));
        for (row, observed) in rows.filter(|_| !rule.frozen) {
            let counts = observed.iter().zip(&rule.imagined).map(|(real, prior)| real + prior);
            reestimate(row.into_slice().expect("rows are contiguous"), counts);
        }
        Self::new(table.view(), self.trials)
    }

    fn log_prior(&self, rule: &MultinomialRule) -> f64 {
        self.logs.mapv(|log| if log > LOG_ZERO { log } else { 0.0 }).dot(&rule.imagined).sum()
    }
}

impl Parametric for Multinomial {
    fn parameters(&self) -> Vec<Parameter> {
        let parameter = |(density, values)| Parameter {
            name: "probability".into(),
            group: Group::Weights,
            owner: Some(DensityId(density)),
            domain: hmm_core::Domain::Simplex,
            columns: (0..self.columns()).collect(),
            values,
        };
        (0..).zip(rows(self.table())).map(parameter).collect()
    }

    fn with_parameters(&self, parameters: &[Parameter]) -> Result<Self> {
        let probabilities = parameters.iter().map(|parameter| parameter.values.clone()).collect();
        MultinomialFile { trials: self.trials, probabilities }.try_into()
    }

    fn select(&self, owners: &[DensityId]) -> Result<Self> {
        let rows: Vec<_> = owners.iter().map(|owner| owner.index()).collect();
        Self::new(self.probabilities.select(Axis(0), &rows).view(), self.trials)
    }
}
