//! Copies of recordings in a noisy room. Training clips are often trimmed to their speech, and
//! without these a model would never have heard what lies around a word.

use std::ops::Range;

use rand::{Rng, RngExt};

/// The seconds of noise on each side.
const PADDING: Range<f32> = 0.1..0.4;
/// How far the noise lies below the loudest part of the speech.
const DECIBELS_BELOW: Range<f32> = 20.0..60.0;
/// The loudest part is this many seconds long.
const LOUDEST_PART: f32 = 0.05;

/// The samples, with noise of a random level and colour throughout and for a moment on each side.
pub fn noisy_copy(samples: &[f32], rate: u32, rng: &mut dyn Rng) -> Vec<f32> {
    let count = |seconds: f32| (seconds * rate as f32).ceil() as usize;
    let (before, after) = (count(rng.random_range(PADDING)), count(rng.random_range(PADDING)));
    let loudest = samples.chunks(count(LOUDEST_PART)).map(level).fold(1e-4, f32::max);
    // A leaky sum turns white noise into anything up to brown, and some white is mixed back in.
    let (leak, whiteness) =
        (1.0 - 10f32.powf(rng.random_range(-2.5..0.0)), rng.random::<f32>().powi(2));
    let mut sum = 0.0;
    let mut next = || {
        let white = rng.random::<f32>() - 0.5;
        sum = leak * sum + white;
        sum + whiteness * white
    };
    let mut copy: Vec<_> = (0..before + samples.len() + after).map(|_| next()).collect();
    let gain = loudest / level(&copy) * 10f32.powf(-rng.random_range(DECIBELS_BELOW) / 20.0);
    copy.iter_mut().for_each(|noise| *noise *= gain);
    copy[before..].iter_mut().zip(samples).for_each(|(noise, sample)| *noise += sample);
    copy
}

/// The root of the mean square.
fn level(samples: &[f32]) -> f32 {
    (samples.iter().map(|x| x * x).sum::<f32>() / samples.len() as f32).sqrt()
}
