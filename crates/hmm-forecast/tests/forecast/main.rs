//! Forecasts against known models, numerical integrals and their own simulations.

mod calibration;
mod causality;
mod figures;
mod refusals;

use hmm_forecast::{Estimator, Settings};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const ESTIMATORS: [Estimator; 4] =
    [Estimator::Hmm, Estimator::Mlp, Estimator::Tdnn, Estimator::Rnn];
/// The deviations of the known model's regimes, and its chance of a switch.
const KNOWN: ([f64; 2], f64) = ([0.01, 0.03], 0.03);

fn with(estimator: Estimator) -> Settings {
    Settings { estimator, ..Settings::default() }
}

fn normals(count: usize, seed: u64) -> Vec<f64> {
    StdRng::seed_from_u64(seed).sample_iter(StandardNormal).take(count).collect()
}

/// Values from the known model.
fn switching(count: usize, seed: u64) -> Vec<f64> {
    let (mut rng, mut regime) = (StdRng::seed_from_u64(!seed), 0);
    let value = |normal: f64| {
        regime ^= usize::from(rng.random_bool(KNOWN.1));
        KNOWN.0[regime] * normal
    };
    normals(count, seed).into_iter().map(value).collect()
}

fn prices(changes: &[f64]) -> Vec<f64> {
    let step = |price: &mut f64, change: &f64| {
        *price *= change.exp();
        Some(*price)
    };
    changes.iter().scan(100.0, step).collect()
}
