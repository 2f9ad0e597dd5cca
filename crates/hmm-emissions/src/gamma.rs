//! Positive amounts, some of which may be exactly 0.
//!
//! Scores and sums go through the [`deviance`] of x from the mean, so they stay accurate for the
//! huge shapes of narrow data far from 0.

use hmm_core::family::{Distribution, Independent, Restraint, Scales};
use hmm_core::{Domain, Error, Group, Result, Sequences};
use hmm_kernels::elementwise::{add_weighted, all, for_each};
use hmm_kernels::math::{ln_in_place, log_sum_exp};
use hmm_kernels::memory::Scratch;
use rand::{Rng, RngExt};

use crate::count::average;
use crate::special::{climb, deviance, digamma_gap, gamma_remainder};
use crate::tails::gamma_tails;

/// Below this shape, a difference of logarithms is accurate enough for the deviance.
const NARROW_SHAPE: f64 = 1e3;
/// A chance of zero that is neither 0 nor 1 stays this far from both, so that it remains a free
/// parameter and no later value is impossible.
const LEAST_CHANCE: f64 = 1e-9;

/// The gamma distribution with a mass at zero. Its parameters are the `mean` and `shape` of the
/// positive values, and `zero`, the chance of exactly 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gamma {
    mean: f64,
    shape: f64,
    zero: f64,
    log_mean: f64,
    log_zero: f64,
    /// The log density of ln x at the mean.
    log_peak: f64,
}

/// An amount and its logarithm.
#[derive(Clone, Copy, Debug)]
pub struct Amount {
    x: f64,
    log: f64,
}

impl From<f64> for Amount {
    #[inline]
    fn from(x: f64) -> Self {
        Self { x, log: x.ln() }
    }
}

fn positive(sorted: &[f64]) -> &[f64] {
    &sorted[sorted.partition_point(|&x| x <= 0.0)..]
}

impl Gamma {
    /// A model of all the data's columns, to be seeded and trained. A column has a mass at zero
    /// only if it holds a zero.
    pub fn template(data: &Sequences, densities: usize) -> Result<Independent<Self>> {
        Independent::guessed(data, densities, |column, sample| {
            let mean = Some(average(positive(sample))).filter(|&mean| mean > 0.0).unwrap_or(1.0);
            let has_zero = data.frames().column(column).iter().any(|&x| x == 0.0);
            Self::from_parameters(&[mean, 1.0, if has_zero { 0.5 } else { 0.0 }])
        })
    }

    /// The mean of the positive values.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The shape: the positive values have the variance mean²/shape.
    pub fn shape(&self) -> f64 {
        self.shape
    }

    /// The chance of exactly 0.
    pub fn zero(&self) -> f64 {
        self.zero
    }

    #[inline]
    fn deviance(&self, amount: Amount) -> f64 {
        if self.is_narrow() { deviance(amount.x, self.mean) } else { self.rough_deviance(amount) }
    }

    #[inline]
    fn is_narrow(&self) -> bool {
        self.shape >= NARROW_SHAPE
    }

    #[inline]
    fn rough_deviance(&self, Amount { x, log }: Amount) -> f64 {
        x * (1.0 / self.mean) - 1.0 - (log - self.log_mean)
    }

    #[inline]
    fn score(&self, amount: Amount, deviance: f64) -> f64 {
        let positive = self.log_peak - amount.log - self.shape * deviance;
        if amount.x > 0.0 { positive } else { self.log_zero }
    }

    #[inline]
    fn terms(&self, amount: Amount, deviance: f64) -> [f64; 3] {
        if amount.x > 0.0 { [1.0, amount.x - self.mean, deviance] } else { [0.0; 3] }
    }

    /// The product of the two densities of positive values, scaled to total 1, and the log of its
    /// total before that.
    fn meeting(&self, other: &Self) -> Result<(Self, f64)> {
        let shape = self.shape + other.shape - 1.0;
        if shape <= 0.0 {
            return Err(Error::Unsupported(format!(
                "gamma emissions with shapes {} and {} cannot be compared: their overlap is \
                 infinite unless the shapes add up to more than 1",
                self.shape, other.shape
            )));
        }
        let mean = shape / (self.shape / self.mean + other.shape / other.mean);
        let (product, at) = (Self::from_parameters(&[mean, shape, 0.0]), Amount::from(mean));
        Ok((product, self.log_density(at) + other.log_density(at) - product.log_density(at)))
    }
}

impl Distribution for Gamma {
    type Value = Amount;
    const NAME: &'static str = "gamma";
    const PARAMETERS: &'static [(&'static str, Group, Domain)] = &[
        ("mean", Group::Means, Domain::Positive),
        ("shape", Group::Shapes, Domain::Positive),
        ("zero", Group::Weights, Domain::Simplex),
    ];
    const SUMS: usize = 3;
    const PRIOR: f64 = 0.0;
    const DOMAIN: &'static str = "an amount that a gamma can take: it must be finite and 0 or more";

    fn from_parameters(values: &[f64]) -> Self {
        let (mean, shape, zero) = (values[0], values[1], values[2]);
        let log_peak = (-zero).ln_1p() - gamma_remainder(shape);
        Self { mean, shape, zero, log_mean: mean.ln(), log_zero: zero.ln(), log_peak }
    }

    fn parameters(&self) -> Vec<f64> {
        vec![self.mean, self.shape, self.zero]
    }

    #[inline]
    fn log_density(&self, amount: Amount) -> f64 {
        self.score(amount, self.deviance(amount))
    }

    #[inline]
    fn accumulate(&self, amount: Amount, weight: f64, sums: &mut [f64]) {
        let terms = self.terms(amount, self.deviance(amount));
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
    }

    fn prepare(observations: &[f64], amounts: &mut [Amount]) {
        for_each(amounts, observations, |amount, x| amount.x = x);
        let mut logs = Scratch::new(observations.len());
        logs.copy_from_slice(observations);
        if all(observations, |x| (x == 0.0) | (x >= f64::MIN_POSITIVE)) {
            ln_in_place(&mut logs);
        } else {
            logs.iter_mut().for_each(|x| *x = x.ln());
        }
        for_each(amounts, &logs, |amount, log| amount.log = log);
    }

    fn log_densities(&self, amounts: &[Amount], scores: &mut [f64]) {
        if self.is_narrow() {
            for_each(scores, amounts, |score, x| *score = self.log_density(x));
        } else {
            for_each(scores, amounts, |score, x| *score = self.score(x, self.rough_deviance(x)));
        }
    }

    fn accumulate_run(&self, amounts: &[Amount], weights: &[f64], sums: &mut [f64]) {
        if self.is_narrow() {
            add_weighted(sums, (amounts, weights), |x| self.terms(x, self.deviance(x)));
        } else {
            add_weighted(sums, (amounts, weights), |x| self.terms(x, self.rough_deviance(x)));
        }
    }

    fn update(&self, weight: f64, sums: &[f64], restraint: &Restraint) -> Vec<f64> {
        let zero = if self.zero == 0.0 || self.zero == 1.0 {
            self.zero
        } else {
            let least = if restraint.floor > 0.0 { LEAST_CHANCE } else { f64::EPSILON };
            (1.0 - sums[0] / weight).clamp(least.min(self.zero), (1.0 - least).max(self.zero))
        };
        if sums[0] < f64::MIN_POSITIVE {
            return vec![self.mean, self.shape, zero];
        }
        // A step down by more than the sums' precision is taken in parts.
        let average = (self.mean + sums[1] / sums[0]).max(self.mean * f64::EPSILON);
        let mean = restraint.choose(Group::Means, self.mean, || average);
        let spread = sums[2] / sums[0] - deviance(mean, self.mean);
        let slope = |shape| digamma_gap(shape) - spread;
        vec![mean, climb(slope, self.shape, (0.0, 1.0 / restraint.floor)), zero]
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        if rng.random_bool(self.zero) {
            return 0.0;
        }
        let gamma = rand_distr::Gamma::new(self.shape, self.mean / self.shape);
        gamma.map_or(self.mean, |gamma| rng.sample(gamma)).max(f64::MIN_POSITIVE)
    }

    #[inline]
    fn accepts(x: f64) -> bool {
        x >= 0.0
    }

    /// The least 1/shape, which is about the variance of ln x.
    fn floor(sample: &[f64], share: Option<f64>) -> f64 {
        Scales::of(positive(sample).iter().map(|x| x.ln())).floor(share, Restraint::DEFAULT_SHARE)
    }

    fn cumulative(&self, x: f64) -> Option<(f64, f64)> {
        let below = gamma_tails(x / self.mean * self.shape, self.shape).0;
        let chance = self.zero + (1.0 - self.zero) * below;
        Some((if x > 0.0 { chance } else { 0.0 }, chance))
    }

    /// The product of the masses at zero, plus the integral of the densities.
    fn log_overlap(&self, other: &Self) -> Result<f64> {
        Ok(log_sum_exp([self.log_zero + other.log_zero, self.meeting(other)?.1]))
    }

    fn product(&self, other: &Self) -> Option<Self> {
        let ((product, positive), zeros) =
            (self.meeting(other).ok()?, self.log_zero + other.log_zero);
        let zero = if zeros.is_finite() { 1.0 / (1.0 + (positive - zeros).exp()) } else { 0.0 };
        Some(Self::from_parameters(&[product.mean, product.shape, zero]))
    }
}
