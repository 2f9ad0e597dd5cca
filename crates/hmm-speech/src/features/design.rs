//! The window, the mel filters and the cosine transform that some settings call for.

use std::f64::consts::{PI, TAU};

use hmm_kernels::spectrum::{Analyser, Design};
use ndarray::{Array1, Array2};

use super::{Kind, Settings, Window};

/// Full scale in 16-bit audio. Other tools take their logarithms in those units.
const FULL_SCALE: f64 = 32768.0;

/// What is worked out once for a front end.
#[derive(Debug)]
pub(super) struct Tables {
    pub analyser: Analyser,
    /// The features of white noise whose level is 0.
    noise: Array1<f32>,
    /// What a unit of level adds to them.
    gain: Array1<f32>,
}

impl Tables {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let design = Design {
            shift: settings.shift(),
            pre_emphasis: settings.pre_emphasis as f32,
            window: window(settings),
            filters: mel_filters(settings)?,
            projection: (settings.kind == Kind::Mfcc).then(|| cosine_transform(settings)),
        };
        let logs = white_noise(&design);
        let level = logs.mean().expect("there is a filter");
        let project = |logs: Array1<f32>| match &design.projection {
            Some(projection) => projection.dot(&logs),
            None => logs,
        };
        let (mut noise, mut gain) =
            (project(logs - level), project(Array1::ones(settings.filters)));
        if settings.energy {
            (noise[0], gain[0]) = (log_energy(settings.length() as f32) - level, 1.0);
        }
        Ok(Self { analyser: Analyser::new(design), noise, gain })
    }

    /// The features of white noise at a level.
    pub fn noise_at(&self, level: f32) -> Array1<f32> {
        &self.gain * level + &self.noise
    }
}

/// The logarithm of a sum of squared samples, in 16-bit units.
pub(super) fn log_energy(energy: f32) -> f32 {
    energy.clamp(f32::MIN_POSITIVE, f32::MAX).ln() + 2.0 * FULL_SCALE.ln() as f32
}

fn window(settings: &Settings) -> Vec<f32> {
    let length = settings.length();
    let weight = |n: usize| {
        let cosine = (TAU * n as f64 / (length - 1) as f64).cos();
        match settings.window {
            Window::Povey => (0.5 - 0.5 * cosine).powf(0.85),
            Window::Hamming => 0.54 - 0.46 * cosine,
            Window::Hann => 0.5 - 0.5 * cosine,
            Window::Rectangular => 1.0,
        }
    };
    (0..length).map(|n| (FULL_SCALE * weight(n)) as f32).collect()
}

fn mel(hertz: f64) -> f64 {
    1127.0 * (hertz / 700.0).ln_1p()
}

/// Triangles on the mel scale, each reaching to its neighbours' peaks.
fn mel_filters(settings: &Settings) -> Result<Vec<Vec<(usize, f32)>>, String> {
    let size = settings.length().next_power_of_two();
    let (low, high) = settings.band();
    let spacing = (mel(high) - mel(low)) / (settings.filters + 1) as f64;
    // Filter f has its peak at position f + 1.
    let position =
        |bin| (mel(bin as f64 * f64::from(settings.rate) / size as f64) - mel(low)) / spacing;
    let positions: Vec<f64> = (0..size / 2).map(position).collect();
    let triangle = |filter: usize| {
        let weights = positions.iter().map(|at| 1.0 - (at - (filter + 1) as f64).abs() as f32);
        let bins: Vec<_> = weights.enumerate().filter(|&(_, weight)| weight > 0.0).collect();
        if bins.is_empty() {
            return Err(format!(
                "filter {} of {} is narrower than the spectrum's bins; use fewer filters or a longer frame",
                filter + 1,
                settings.filters
            ));
        }
        Ok(bins)
    };
    (0..settings.filters).map(triangle).collect()
}

/// The first rows of the orthonormal DCT-II, liftered.
fn cosine_transform(settings: &Settings) -> Array2<f32> {
    let (filters, lifter) = (settings.filters as f64, settings.lifter);
    Array2::from_shape_fn((settings.cepstra, settings.filters), |(k, n)| {
        let norm = (if k == 0 { 1.0 } else { 2.0 } / filters).sqrt();
        let angle = PI * k as f64;
        let lift =
            if lifter.is_normal() { 1.0 + lifter / 2.0 * (angle / lifter).sin() } else { 1.0 };
        (lift * norm * (angle * (n as f64 + 0.5) / filters).cos()) as f32
    })
}

/// The logarithm of each filter's expected sum for white noise of variance 1.
fn white_noise(design: &Design) -> Array1<f32> {
    let (window, a) = (&design.window, f64::from(design.pre_emphasis));
    // The window's autocorrelation at the two lags at which emphasised noise has any.
    let overlap = |lag: usize| -> f64 {
        window.iter().zip(&window[lag..]).map(|(&x, &y)| f64::from(x) * f64::from(y)).sum()
    };
    let (same, next) = (overlap(0), overlap(1));
    let step = TAU / window.len().next_power_of_two() as f64;
    let power = |bin: usize| (1.0 + a * a) * same - 2.0 * a * next * (step * bin as f64).cos();
    let log_sum = |filter: &Vec<(usize, f32)>| {
        filter.iter().map(|&(bin, weight)| f64::from(weight) * power(bin)).sum::<f64>().ln() as f32
    };
    design.filters.iter().map(log_sum).collect()
}
