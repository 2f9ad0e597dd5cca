//! Counts whose variance equals their mean.

use hmm_core::family::{Distribution, Independent, Restraint};
use hmm_core::{Domain, Group, Result, Sequences};
use hmm_kernels::elementwise::{add_weighted, all, for_each};
use rand::Rng;

use crate::count::{self, Count, LARGE};
use crate::special::{bessel, deviance};
use crate::tails::gamma_tails;

/// The Poisson distribution, with the parameter `rate`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Poisson {
    rate: f64,
    log_rate: f64,
}

impl Poisson {
    /// A model of all the data's columns, to be seeded and trained.
    pub fn template(data: &Sequences, densities: usize) -> Result<Independent<Self>> {
        let guess = |_, sample: &[f64]| Self::from_parameters(&[count::first_mean(sample)]);
        Independent::guessed(data, densities, guess)
    }

    /// The mean count.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    #[inline]
    fn small_score(&self, Count { x, base }: Count) -> f64 {
        x * self.log_rate - self.rate + base
    }
}

impl Distribution for Poisson {
    type Value = Count;
    const NAME: &'static str = "poisson";
    const PARAMETERS: &'static [(&'static str, Group, Domain)] =
        &[("rate", Group::Means, Domain::Positive)];
    const SUMS: usize = 1;
    const PRIOR: f64 = 0.0;
    const DOMAIN: &'static str = count::DOMAIN;

    fn from_parameters(values: &[f64]) -> Self {
        Self { rate: values[0], log_rate: values[0].ln() }
    }

    fn parameters(&self) -> Vec<f64> {
        vec![self.rate]
    }

    #[inline]
    fn log_density(&self, count @ Count { x, base }: Count) -> f64 {
        if x < LARGE { self.small_score(count) } else { base - x * deviance(self.rate, x) }
    }

    #[inline]
    fn accumulate(&self, count: Count, weight: f64, sums: &mut [f64]) {
        sums[0] += weight * count.x;
    }

    fn log_densities(&self, counts: &[Count], scores: &mut [f64]) {
        if all(counts, |count| count.x < LARGE) {
            for_each(scores, counts, |score, count| *score = self.small_score(count));
        } else {
            for_each(scores, counts, |score, count| *score = self.log_density(count));
        }
    }

    fn accumulate_run(&self, counts: &[Count], weights: &[f64], sums: &mut [f64]) {
        add_weighted(sums, (counts, weights), |count| [count.x]);
    }

    fn update(&self, weight: f64, sums: &[f64], restraint: &Restraint) -> Vec<f64> {
        vec![count::floored(sums[0] / weight, restraint.floor, self.rate)]
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        count::draw(self.rate, rng)
    }

    #[inline]
    fn accepts(x: f64) -> bool {
        count::accepts(x)
    }

    fn floor(sample: &[f64], share: Option<f64>) -> f64 {
        count::least_mean(sample, share)
    }

    fn cumulative(&self, x: f64) -> Option<(f64, f64)> {
        let below = |x| if x > 0.0 { gamma_tails(self.rate, x).1 } else { 0.0 };
        Some((below(x), below(x + 1.0)))
    }

    /// Σ = exp(−a − b)·I₀(2√(ab))
    fn log_overlap(&self, other: &Self) -> Result<f64> {
        let (a, b) = (self.rate.sqrt(), other.rate.sqrt());
        Ok(bessel(2.0 * a * b).0.ln() - (a - b).powi(2))
    }
}
