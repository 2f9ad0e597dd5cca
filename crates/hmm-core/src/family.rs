//! A family of one's own: implement [`Distribution`], and [`Independent`] is its emission model.

mod file;
mod independent;
mod run;
mod spread;
mod train;

use hmm_kernels::elementwise::for_each;
use rand::Rng;

use crate::{Domain, Group, Result};
pub use independent::Independent;
pub use spread::{Scales, sorted_sample};
pub use train::ColumnRule;

/// A distribution of one number. It never sees a missing value.
///
/// Only the items without a default need writing; the rest add a domain, a floor,
/// pseudo-residuals, distances and speed. The crate `hmm-emissions` has a complete one in `examples/own_family.rs`.
pub trait Distribution: Clone + Send + Sync {
    /// An observation: `f64`, or a type that holds costly functions of it, such as its logarithm.
    /// It is made once for each frame, and shared by all states.
    type Value: Copy + From<f64>;
    /// The family's name in messages.
    const NAME: &'static str;
    /// Each parameter's name, kind and range. Here [`Domain::Simplex`] means one probability.
    const PARAMETERS: &'static [(&'static str, Group, Domain)];
    /// The number of sums that [`accumulate`](Self::accumulate) gathers.
    const SUMS: usize;

    /// The distribution with these values, which lie in their ranges.
    fn from_parameters(values: &[f64]) -> Self;

    /// Its values, in the order of [`PARAMETERS`](Self::PARAMETERS).
    fn parameters(&self) -> Vec<f64>;

    /// The log density, which is never NaN or +∞.
    fn log_density(&self, x: Self::Value) -> f64;

    /// Adds an observation to the sums.
    fn accumulate(&self, x: Self::Value, weight: f64, sums: &mut [f64]);

    /// The parameters that best fit observations of total `weight` > 0, from the sums that this
    /// distribution gathered. Frozen parameters are put back afterwards, so heed `restraint` where
    /// the best value of one parameter depends on another. A result out of range is not taken.
    fn update(&self, weight: f64, sums: &[f64], restraint: &Restraint) -> Vec<f64>;

    /// Draws a value.
    fn draw(&self, rng: &mut dyn Rng) -> f64;

    /// The weight of the default prior, in imaginary observations for each density. They lie at
    /// the data's quantiles, and keep a state from closing in on one value.
    const PRIOR: f64 = 0.01;

    /// What an observation must be, to end the sentence "−1 is not …".
    const DOMAIN: &'static str = "a finite number";

    /// Whether a finite number is in the domain.
    fn accepts(_x: f64) -> bool {
        true
    }

    /// The value of [`Restraint::floor`], from a [`sorted_sample`] of the column and the share of
    /// its variance that the user asked for.
    fn floor(sample: &[f64], share: Option<f64>) -> f64 {
        Scales::of(sample.iter().copied()).floor(share, Restraint::DEFAULT_SHARE)
    }

    /// P(X < x) and P(X ≤ x).
    fn cumulative(&self, _x: f64) -> Option<(f64, f64)> {
        None
    }

    /// ln ∫ of the product of the two densities.
    fn log_overlap(&self, _other: &Self) -> Result<f64> {
        Err(crate::Error::Unsupported(format!(
            "{} emissions cannot be compared exactly: their overlap has no closed form",
            Self::NAME
        )))
    }

    /// The product of the two densities, scaled to total 1, if it belongs to the family.
    fn product(&self, _other: &Self) -> Option<Self> {
        None
    }

    /// Fills `values` with those of a run of observations.
    fn prepare(observations: &[f64], values: &mut [Self::Value]) {
        for_each(values, observations, |value, x| *value = x.into());
    }

    /// [`log_density`](Self::log_density) for a run of observations.
    fn log_densities(&self, values: &[Self::Value], scores: &mut [f64]) {
        for_each(scores, values, |score, x| *score = self.log_density(x));
    }

    /// [`accumulate`](Self::accumulate) for a run of observations, some of them of weight 0.
    fn accumulate_run(&self, values: &[Self::Value], weights: &[f64], sums: &mut [f64]) {
        for (&x, &weight) in values.iter().zip(weights).filter(|(_, weight)| **weight > 0.0) {
            self.accumulate(x, weight, sums);
        }
    }
}

/// The limits on the update of one column's distributions.
#[derive(Clone, Debug, PartialEq)]
pub struct Restraint {
    /// The least variance, unless the family's [`Distribution::floor`] gives it another meaning.
    pub floor: f64,
    /// Parameters that keep their values.
    pub frozen: Vec<Group>,
}

impl Restraint {
    /// The default floor, as a share of the data's [local](Scales::local) variance: a state may be
    /// about thirty times narrower than the tightest cluster.
    pub const DEFAULT_SHARE: f64 = 1e-3;

    /// `current` if the group is frozen, or else what `fit` gives.
    pub fn choose(&self, group: Group, current: f64, fit: impl FnOnce() -> f64) -> f64 {
        if self.frozen.contains(&group) { current } else { fit() }
    }
}

/// Whether a value lies in a parameter's range.
fn in_range(domain: Domain, value: f64) -> bool {
    match domain {
        Domain::Real | Domain::Angle => value.is_finite(),
        Domain::Positive | Domain::Covariance => value.is_finite() && value > 0.0,
        Domain::Simplex => (0.0..=1.0).contains(&value),
    }
}
