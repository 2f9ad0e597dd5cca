//! What the families of counts share.

use std::sync::LazyLock;

use rand::{Rng, RngExt};

use crate::special::gamma_remainder;

/// What a count must be. Up to 2⁵² every whole number is exact and easy to recognise.
pub const DOMAIN: &str = "a count: it must be a whole number from 0 to 4.5e15";
pub const LARGEST: f64 = (1u64 << 52) as f64;

/// Counts below this have their factorial in a table.
const TABULATED: usize = 1024;

static LOG_FACTORIALS: LazyLock<[f64; TABULATED]> =
    LazyLock::new(|| std::array::from_fn(|x| libm::lgamma(x as f64 + 1.0)));

/// From here on a log probability would lose more than 1e-10 to cancellation with ln x!.
pub const LARGE: f64 = 32768.0;

/// A count, with the part of its log probability that depends on no parameter.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub(crate) x: f64,
    /// −ln x!, to which x·ln x − x is added if x is [`LARGE`].
    pub(crate) base: f64,
}

impl From<f64> for Count {
    #[inline]
    fn from(x: f64) -> Self {
        Self { x, base: if x < LARGE { -log_factorial(x) } else { -gamma_remainder(x) - x.ln() } }
    }
}

/// Whether a number is a count.
#[inline]
pub fn accepts(x: f64) -> bool {
    (0.0..LARGEST).contains(&x) & ((x + LARGEST) - LARGEST == x)
}

/// ln x! for a count.
#[inline]
pub fn log_factorial(x: f64) -> f64 {
    match LOG_FACTORIALS.get(x as u32 as usize) {
        Some(&value) => value,
        None => gamma_remainder(x) + (x + 1.0) * x.ln() - x,
    }
}

/// The average of a sample, or 0 for none.
pub fn average(sample: &[f64]) -> f64 {
    sample.iter().sum::<f64>() / sample.len().max(1) as f64
}

/// The least mean of a state. It is tiny, so that a state of zeros costs the likelihood nothing,
/// but leaves later counts possible.
pub fn least_mean(sample: &[f64], share: Option<f64>) -> f64 {
    const DEFAULT_SHARE: f64 = 1e-6;
    share.unwrap_or(DEFAULT_SHARE) * first_mean(sample).min(1.0)
}

/// A mean to start from: the sample's, and as if it held one event when it has none.
pub fn first_mean(sample: &[f64]) -> f64 {
    average(sample).max(1.0 / sample.len().max(1) as f64)
}

/// Raises an estimate to its floor, unless the current value is lower still.
pub fn floored(estimate: f64, floor: f64, current: f64) -> f64 {
    estimate.max(floor.min(current)).max(f64::MIN_POSITIVE)
}

/// Draws a Poisson count.
pub fn draw(rate: f64, rng: &mut dyn Rng) -> f64 {
    let poisson = rand_distr::Poisson::new(rate.min(LARGEST / 2.0));
    poisson.map_or(0.0, |poisson| rng.sample(poisson))
}
