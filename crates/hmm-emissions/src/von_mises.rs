//! Angles, in radians.
//!
//! 1 − cos(x − μ) is taken as half the squared chord between the two directions, which stays
//! accurate for any concentration.

use std::f64::consts::{PI, TAU};

use hmm_core::family::{Distribution, Independent, Restraint};
use hmm_core::{Domain, Group, Result, Sequences};
use hmm_kernels::elementwise::{add_weighted, sin_cos};
use rand::{Rng, RngExt};

use crate::special::{bessel, climb};
use crate::tails::normal_cdf;

/// Angles may lie in −π…π or 0…2π, rounded to one decimal. Larger ones are likely to be degrees.
const LARGEST_ANGLE: f64 = 6.3;
/// The least concentration, at which the distribution is uniform to eight digits.
const LEAST_CONCENTRATION: f64 = 1e-8;
/// From here on 2√κ·sin(x/2) is Gaussian to seven digits.
const GAUSSIAN_CONCENTRATION: f64 = 1e6;

/// The von Mises distribution, with the parameters `mean` and `concentration`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VonMises {
    mean: f64,
    concentration: f64,
    direction: Direction,
    log_peak: f64,
}

/// An angle as a point of the unit circle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Direction {
    cos: f64,
    sin: f64,
}

impl From<f64> for Direction {
    #[inline(always)]
    fn from(angle: f64) -> Self {
        let (sin, cos) = sin_cos(angle);
        Self { cos, sin }
    }
}

impl Direction {
    /// 1 − cos of the angle between the two.
    #[inline]
    fn versine(self, other: Self) -> f64 {
        0.5 * ((self.cos - other.cos).powi(2) + (self.sin - other.sin).powi(2))
    }

    /// 1 − cos and sin of the angle from the other to this.
    #[inline]
    fn offset(self, other: Self) -> [f64; 2] {
        [self.versine(other), self.sin * other.cos - self.cos * other.sin]
    }
}

/// The same direction in −π…π.
fn wrapped(angle: f64) -> f64 {
    angle - TAU * (angle / TAU).round_ties_even()
}

impl VonMises {
    /// A model of all the data's columns, to be seeded and trained.
    pub fn template(data: &Sequences, densities: usize) -> Result<Independent<Self>> {
        Independent::guessed(data, densities, |_, _| Self::from_parameters(&[0.0, 1.0]))
    }

    /// The mean direction.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The concentration, which when large is the inverse of the variance.
    pub fn concentration(&self) -> f64 {
        self.concentration
    }
}

impl Distribution for VonMises {
    type Value = Direction;
    const NAME: &'static str = "von-mises";
    const PARAMETERS: &'static [(&'static str, Group, Domain)] = &[
        ("mean", Group::Means, Domain::Angle),
        ("concentration", Group::Variances, Domain::Positive),
    ];
    const SUMS: usize = 2;
    const PRIOR: f64 = 0.0;
    const DOMAIN: &'static str =
        "an angle in radians: it must lie between −2π and 2π (multiply degrees by π/180)";

    fn from_parameters(values: &[f64]) -> Self {
        let (mean, concentration) = (values[0], values[1]);
        let log_peak = -(TAU * bessel(concentration).0).ln();
        Self { mean, concentration, direction: wrapped(mean).into(), log_peak }
    }

    fn parameters(&self) -> Vec<f64> {
        vec![self.mean, self.concentration]
    }

    #[inline]
    fn log_density(&self, x: Direction) -> f64 {
        self.log_peak - self.concentration * x.versine(self.direction)
    }

    #[inline]
    fn accumulate(&self, x: Direction, weight: f64, sums: &mut [f64]) {
        sums.iter_mut().zip(x.offset(self.direction)).for_each(|(sum, term)| *sum += weight * term);
    }

    fn accumulate_run(&self, directions: &[Direction], weights: &[f64], sums: &mut [f64]) {
        add_weighted(sums, (directions, weights), |x| x.offset(self.direction));
    }

    fn update(&self, weight: f64, sums: &[f64], restraint: &Restraint) -> Vec<f64> {
        let (versine, sine) = (sums[0] / weight, sums[1] / weight);
        let turn = restraint.choose(Group::Means, 0.0, || sine.atan2(1.0 - versine));
        // The average 1 − cos about the new mean.
        let spread = 2.0 * (turn / 2.0).sin().powi(2) + versine * turn.cos() - sine * turn.sin();
        let slope = |concentration| bessel(concentration).1 - spread;
        let limits = (LEAST_CONCENTRATION, 1.0 / restraint.floor);
        vec![wrapped(self.mean + turn), climb(slope, self.concentration, limits)]
    }

    /// Rejection from a wrapped Cauchy (Best and Fisher, 1979).
    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        let kappa = self.concentration.max(LEAST_CONCENTRATION);
        if kappa > GAUSSIAN_CONCENTRATION {
            let z: f64 = rng.sample(rand_distr::StandardNormal);
            return wrapped(self.mean + 2.0 * (z / (2.0 * kappa.sqrt())).asin());
        }
        let r = (1.0 + (2.0 * kappa).hypot(1.0)) / (2.0 * kappa);
        loop {
            let proposal: f64 = rng.random_range(-PI..PI);
            let cosine = (1.0 + r * proposal.cos()) / (r + proposal.cos());
            let c = kappa * (r - cosine);
            if rng.random::<f64>() <= c * (1.0 - c).exp() {
                return wrapped(self.mean + cosine.clamp(-1.0, 1.0).acos().copysign(proposal));
            }
        }
    }

    #[inline]
    fn accepts(x: f64) -> bool {
        x.abs() <= LARGEST_ANGLE
    }

    /// The circle is cut at ±π for every state, as mixing their distribution functions needs.
    fn cumulative(&self, x: f64) -> Option<(f64, f64)> {
        let integral = |angle: f64| self.integral(angle - self.mean);
        let chance = (integral(wrapped(x)) - integral(-PI)).clamp(0.0, 1.0);
        Some((chance, chance))
    }

    /// The product of two densities is a multiple of one whose vector is the sum of theirs.
    fn log_overlap(&self, other: &Self) -> Result<f64> {
        let total = self.concentration + other.concentration;
        let loss = 2.0 * self.concentration * other.concentration;
        let loss = loss * self.direction.versine(other.direction);
        let length = (total * total - loss).max(0.0).sqrt();
        let log_peak = -(TAU * bessel(length).0).ln();
        Ok(self.log_peak + other.log_peak - log_peak - loss / (total + length))
    }

    fn product(&self, other: &Self) -> Option<Self> {
        let (a, b) = (self.direction, other.direction);
        let sum = |a: f64, b: f64| self.concentration * a + other.concentration * b;
        let (sin, cos) = (sum(a.sin, b.sin), sum(a.cos, b.cos));
        Some(Self::from_parameters(&[sin.atan2(cos), sin.hypot(cos).max(f64::MIN_POSITIVE)]))
    }
}

impl VonMises {
    /// The integral of the density from the mean over an angle, by its Fourier series.
    fn integral(&self, angle: f64) -> f64 {
        let kappa = self.concentration;
        if kappa > GAUSSIAN_CONCENTRATION {
            let z = 2.0 * kappa.sqrt() * (wrapped(angle) / 2.0).sin();
            return (angle - wrapped(angle)) / TAU + normal_cdf(z) - 0.5;
        }
        // Iⱼ/I₀ is near exp(−j²/2κ); its ratios come from the backward recurrence.
        let terms = 20 + (9.0 * kappa.sqrt()) as u32;
        let (mut ratio, mut series) = (0.0, 0.0);
        for j in (1..=terms).rev().map(f64::from) {
            ratio = 1.0 / (2.0 * j / kappa + ratio);
            series = ratio * ((j * angle).sin() / j + series);
        }
        angle / TAU + series / PI
    }
}
