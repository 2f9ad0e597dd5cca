//! Counts that vary more than a Poisson's.
//!
//! The sums hold a histogram of small counts and the [`octaves`] of larger ones, so the update
//! finds the best size itself, with no latent variable.

use hmm_core::family::{Distribution, Independent, Restraint};
use hmm_core::{Domain, Error, Group, Result, Sequences};
use hmm_kernels::elementwise::{all, for_each};
use hmm_kernels::math::ln_in_place;
use rand::{Rng, RngExt};

use crate::count::{Count, LARGE};
use crate::special::{climb, deviance, digamma_gap, gamma_remainder};
use crate::tails::beta_tails;
use crate::{count, octaves};

/// Counts below this are scored from a table and gathered in a histogram.
const SMALL: usize = 128;
/// The octaves from `SMALL` to the largest count.
const OCTAVES: usize = 45;
/// The least size; a state of zeros would drive it to 0.
const LEAST_SIZE: f64 = 1e-4;
/// The largest size, in units of 1 + mean. The variance is then a Poisson's to six digits.
const LARGEST_SIZE: f64 = 1e6;
/// The most terms in the series of an overlap, which has a few for each unit of the means.
const MOST_TERMS: u32 = 10_000_000;

/// The negative binomial distribution, with the parameters `mean` and `size`. Its variance is
/// mean + mean²/size.
#[derive(Clone, Debug, PartialEq)]
pub struct NegativeBinomial {
    mean: f64,
    size: f64,
    size_remainder: f64,
    small_scores: [f64; SMALL],
}

impl NegativeBinomial {
    /// A model of all the data's columns, to be seeded and trained.
    pub fn template(data: &Sequences, densities: usize) -> Result<Independent<Self>> {
        let guess = |_, sample: &[f64]| Self::from_parameters(&[count::first_mean(sample), 1.0]);
        Independent::guessed(data, densities, guess)
    }

    /// The mean count.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The inverse of the dispersion.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// The saddle-point form (Loader, 2000), in which nothing cancels.
    fn large_score(&self, x: f64) -> f64 {
        let (mean, size) = (self.mean, self.size);
        let ratio = (x + size) / (mean + size);
        gamma_remainder(x + size)
            - self.size_remainder
            - gamma_remainder(x)
            - x.ln()
            - x * deviance(mean * ratio, x)
            - size * deviance(x + size, mean + size)
    }

    /// The chance of one more event.
    fn odds(&self) -> f64 {
        self.mean / (self.mean + self.size)
    }
}

impl Distribution for NegativeBinomial {
    type Value = Count;
    const NAME: &'static str = "negative-binomial";
    const PARAMETERS: &'static [(&'static str, Group, Domain)] =
        &[("mean", Group::Means, Domain::Positive), ("size", Group::Shapes, Domain::Positive)];
    const SUMS: usize = 1 + SMALL + OCTAVES * octaves::MOMENTS;
    const PRIOR: f64 = 0.0;
    const DOMAIN: &'static str = count::DOMAIN;

    fn from_parameters(values: &[f64]) -> Self {
        let (mean, size) = (values[0], values[1]);
        let mut small_scores =
            std::array::from_fn(|x| (x as f64 + size) / (mean + size) / (x as f64 + 1.0));
        ln_in_place(&mut small_scores);
        let (mut score, log_mean) = (-size * (mean / size).ln_1p(), mean.ln());
        for entry in &mut small_scores {
            score += log_mean + std::mem::replace(entry, score);
        }
        Self { mean, size, size_remainder: gamma_remainder(size), small_scores }
    }

    fn parameters(&self) -> Vec<f64> {
        vec![self.mean, self.size]
    }

    #[inline]
    fn log_density(&self, Count { x, .. }: Count) -> f64 {
        self.small_scores.get(x as u32 as usize).copied().unwrap_or_else(|| self.large_score(x))
    }

    /// Counts of middling size take Stirling's series for ln Γ(x + size), a whole run at once.
    fn log_densities(&self, counts: &[Count], scores: &mut [f64]) {
        let (mean, size) = (self.mean, self.size);
        if all(counts, |count| count.x < SMALL as f64)
            || !all(counts, |count| count.x + size < LARGE)
        {
            return for_each(scores, counts, |score, count| *score = self.log_density(count));
        }
        let log_odds = -(size / mean).ln_1p();
        let constant = self.small_scores[0] - libm::lgamma(size) + 0.5 * std::f64::consts::TAU.ln();
        for_each(scores, counts, move |score, count| *score = count.x + size);
        ln_in_place(scores);
        for_each(scores, counts, move |score, Count { x, base }| {
            let (z, inverse) = (x + size, 1.0 / (x + size));
            let series = inverse * (1.0 / 12.0 - inverse * inverse * (1.0 / 360.0));
            *score = (z - 0.5) * *score - z + series + base + x * log_odds + constant;
        });
        for_each(scores, counts, |score, count| {
            *score = *self.small_scores.get(count.x as u32 as usize).unwrap_or(score);
        });
    }

    #[inline]
    fn accumulate(&self, Count { x, .. }: Count, weight: f64, sums: &mut [f64]) {
        sums[0] += weight * x;
        if x < SMALL as f64 {
            sums[1 + x as u32 as usize] += weight;
        } else {
            octaves::add(&mut sums[1 + SMALL..], x / SMALL as f64, weight);
        }
    }

    fn update(&self, weight: f64, sums: &[f64], restraint: &Restraint) -> Vec<f64> {
        let mean = restraint.choose(Group::Means, self.mean, || {
            count::floored(sums[0] / weight, restraint.floor, self.mean)
        });
        let small = (0..).map(f64::from).zip(sums[1..=SMALL].iter().copied());
        let large = octaves::nodes(&sums[1 + SMALL..]).map(|(z, w)| (z * SMALL as f64, w));
        let counts: Vec<_> = small.filter(|(_, w)| *w > 0.0).chain(large).collect();
        let slope = |size: f64| {
            let gap = digamma_gap(size);
            let term = |x: f64| gap - digamma_gap(x + size) - deviance(x + size, mean + size);
            size * counts.iter().map(|&(x, w)| w * term(x)).sum::<f64>()
        };
        let limits = (LEAST_SIZE, LARGEST_SIZE * (1.0 + mean));
        vec![mean, restraint.choose(Group::Shapes, self.size, || climb(slope, self.size, limits))]
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        let rates = rand_distr::Gamma::new(self.size, self.mean / self.size);
        count::draw(rates.map_or(self.mean, |rates| rng.sample(rates)), rng)
    }

    #[inline]
    fn accepts(x: f64) -> bool {
        count::accepts(x)
    }

    fn floor(sample: &[f64], share: Option<f64>) -> f64 {
        count::least_mean(sample, share)
    }

    fn cumulative(&self, x: f64) -> Option<(f64, f64)> {
        let below =
            |x| if x > 0.0 { beta_tails([self.mean, self.size], x, self.size).1 } else { 0.0 };
        Some((below(x), below(x + 1.0)))
    }

    /// The hypergeometric series Σₓ P(x)·Q(x), summed until a geometric bound on its tail is lost
    /// in rounding.
    fn log_overlap(&self, other: &Self) -> Result<f64> {
        const RESCALE: f64 = 1e100;
        let odds = self.odds() * other.odds();
        let mut log_scale = self.small_scores[0] + other.small_scores[0];
        let (mut term, mut sum) = (1.0, 1.0);
        for x in (0..MOST_TERMS).map(f64::from) {
            let [a, b] = [self.size, other.size].map(|size| (x + size) / (x + 1.0));
            if term <= f64::EPSILON * sum * (1.0 - odds * a.max(1.0) * b.max(1.0)) {
                return Ok(log_scale + sum.ln());
            }
            term *= odds * a * b;
            sum += term;
            if sum > RESCALE {
                (log_scale, term, sum) = (log_scale + sum.ln(), term / sum, 1.0);
            }
        }
        Err(Error::Unsupported(format!(
            "negative-binomial emissions with means of {} and {} are too wide to compare: their \
             overlap has over {MOST_TERMS} terms. Model such counts as gamma",
            self.mean, other.mean
        )))
    }
}
