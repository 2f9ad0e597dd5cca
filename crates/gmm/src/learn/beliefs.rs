//! A conjugate prior with values of its own for each component, and its most probable parameters.

use hmm_core::{Error, Group, Result};
use ndarray::{Array1, Array2, Array3, Axis};

use super::MixturesRule;
use crate::values::Values;
use crate::{Component, Covariance, Mixtures};

/// What is believed before any data. Each array has an entry for each component of each density in
/// turn. Components that share a covariance take the first one's scatter.
#[derive(Clone, Debug, PartialEq)]
pub struct Beliefs {
    /// The imaginary frames in each weight.
    pub weights: Array1<f64>,
    /// The means.
    pub means: Array2<f64>,
    /// How many frames each of those counts as.
    pub mean_counts: Array1<f64>,
    /// A matrix to add to the frames' scatter. Only its diagonal counts unless covariances are full.
    pub scatters: Array3<f64>,
    /// What to add to the number of those frames.
    pub scatter_counts: Array1<f64>,
    /// No variance is below this.
    pub least_variance: f64,
}

impl Beliefs {
    fn check(&self, components: usize, columns: usize) -> Result<()> {
        let counts = [&self.weights, &self.mean_counts, &self.scatter_counts];
        let sound = counts.iter().all(|own| own.len() == components)
            && self.means.dim() == (components, columns)
            && self.scatters.dim() == (components, columns, columns)
            && self.weights.iter().chain(&self.mean_counts).all(|&count| count >= 0.0);
        let fault = || {
            Error::Unsupported("the prior does not fit the model, or has a count below 0".into())
        };
        sound.then_some(()).ok_or_else(fault)
    }

    /// The most probable model, given the likeliest one and the frames behind each component.
    pub(super) fn weighed(
        &self,
        likeliest: &Values,
        counts: &[f64],
        rule: &MixturesRule,
    ) -> Result<Mixtures> {
        self.check(counts.len(), likeliest.columns)?;
        let mut all: Vec<_> = (0..counts.len()).map(|k| likeliest.component(k)).collect();
        for sharers in likeliest.sharers() {
            let mut scatter = self.scatters.index_axis(Axis(0), sharers.start).to_owned();
            for k in sharers.clone() {
                let (Component { mean, covariance, .. }, believed) =
                    (&mut all[k], self.means.row(k));
                let (seen, share) =
                    (mean.clone(), self.mean_counts[k] / (self.mean_counts[k] + counts[k]));
                if rule.learns(Group::Means) && share > 0.0 {
                    mean.scaled_add(share, &(&believed - &seen));
                }
                scatter.scaled_add(counts[k], &(covariance.matrix() + outer(seen - &*mean)));
                scatter.scaled_add(self.mean_counts[k], &outer(&*mean - &believed));
            }
            let count =
                self.scatter_counts[sharers.start] + counts[sharers.clone()].iter().sum::<f64>();
            if rule.learns(Group::Variances) && count > 0.0 {
                let mut covariance = scatter / count;
                covariance.diag_mut().mapv_inplace(|variance| variance.max(self.least_variance));
                all[sharers]
                    .iter_mut()
                    .for_each(|own| own.covariance = Covariance::Full(covariance.clone()));
            }
        }
        for range in likeliest.ranges().filter(|_| rule.learns(Group::Weights)) {
            let mut weights = likeliest.weights[range.clone()].to_vec();
            hmm_core::chance::reestimate(
                &mut weights,
                range.clone().map(|k| counts[k] + self.weights[k]),
            );
            all[range].iter_mut().zip(weights).for_each(|(own, weight)| own.weight = weight);
        }
        Mixtures::shaped(
            likeliest.ranges().map(|range| all[range].to_vec()).collect(),
            likeliest.shape,
        )
    }
}

fn outer(vector: Array1<f64>) -> Array2<f64> {
    &vector.view().insert_axis(Axis(1)) * &vector
}
