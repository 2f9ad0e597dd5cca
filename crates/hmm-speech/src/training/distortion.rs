//! Recordings as they might have been: from another voice, in another room, through another
//! microphone. Training clips are often trimmed to their speech, too, and without these copies a
//! model would never have heard what lies around a word.

use std::ops::Range;

use rand::{Rng, RngExt};

/// The seconds of noise on each side of a noisy copy.
const PADDING: Range<f32> = 0.1..0.4;
/// How far its noise lies below the loudest part of the speech.
const DECIBELS_BELOW: Range<f32> = 20.0..60.0;
/// The loudest part is this many seconds long.
const LOUDEST_PART: f32 = 0.05;

/// How far the natural logarithm of a distortion's speed lies from 0.
const SPEED: f32 = 0.18;
/// The chance of silence on each side, and its seconds.
const MARGIN: (f64, Range<f32>) = (0.4, 0.03..0.3);
/// The chance of echoes, and the seconds in which they fade by 60 decibels.
const ROOM: (f64, Range<f32>) = (0.4, 0.1..0.6);
/// The number of echoes, and how far they lie below the direct sound together.
const ECHOES: (usize, Range<f32>) = (24, 0.0..15.0);
/// The chance of another microphone, and the most by which it weighs each of some earlier samples.
const MICROPHONE: (f64, f32) = (0.7, 0.5);
/// The chance of noise, and how far it lies below the loudest part.
const NOISE: (f64, Range<f32>) = (0.7, 10.0..50.0);
/// How far the faint noise of the others lies below it.
const HISS: Range<f32> = 50.0..70.0;
/// The change of gain, in decibels.
const GAIN: Range<f32> = -20.0..6.0;

/// The samples, with noise of a random level and colour throughout and for a moment on each side.
pub fn noisy_copy(samples: &[f32], rate: u32, rng: &mut dyn Rng) -> Vec<f32> {
    let margins = [(); 2].map(|()| count(rng.random_range(PADDING), rate));
    let mut copy = padded(samples, margins);
    add_noise(&mut copy, loudest(samples, rate), DECIBELS_BELOW, rng);
    copy
}

/// The samples at another speed and gain and, by chance, with silence around them, echoes, another
/// spectrum and noise. The samples that were added before and after come second.
pub(super) fn distorted(samples: &[f32], rate: u32, rng: &mut dyn Rng) -> (Vec<f32>, [usize; 2]) {
    let margins = [(); 2].map(|()| rng.random_bool(MARGIN.0).then(|| rng.random_range(MARGIN.1)));
    let margins = margins.map(|seconds| count(seconds.unwrap_or(0.0), rate));
    let mut copy = padded(&at_speed(samples, rng.random_range(-SPEED..SPEED).exp()), margins);
    if rng.random_bool(ROOM.0) {
        copy = filtered(&copy, &echoes(rate, rng));
    }
    let noise = if rng.random_bool(NOISE.0) { NOISE.1 } else { HISS };
    let level = loudest(&copy, rate);
    add_noise(&mut copy, level, noise, rng);
    let (gain, most) = (amplitude(rng.random_range(GAIN)), MICROPHONE.1);
    let taps = if rng.random_bool(MICROPHONE.0) { 1..5 } else { 1..1 };
    let taps =
        taps.map(|delay| (delay, gain * rng.random_range(-most..most) / (delay as f32).sqrt()));
    (filtered(&copy, &taps.chain([(0, gain)]).collect::<Vec<_>>()), margins)
}

fn count(seconds: f32, rate: u32) -> usize {
    (seconds * rate as f32).ceil() as usize
}

fn amplitude(decibels: f32) -> f32 {
    10f32.powf(decibels / 20.0)
}

/// The root of the mean square.
fn level(samples: &[f32]) -> f32 {
    let samples = ndarray::aview1(samples);
    (samples.dot(&samples) / samples.len() as f32).sqrt()
}

fn loudest(samples: &[f32], rate: u32) -> f32 {
    samples.chunks(count(LOUDEST_PART, rate)).map(level).fold(1e-4, f32::max)
}

fn padded(samples: &[f32], [before, after]: [usize; 2]) -> Vec<f32> {
    [&vec![0.0; before], samples, &vec![0.0; after]].concat()
}

/// Plays the samples faster, which raises pitch and formants alike. It interpolates by cubics, whose
/// slight dulling and aliasing are one more distortion.
fn at_speed(samples: &[f32], speed: f32) -> Vec<f32> {
    let (wide, speed) = (padded(samples, [1, 3]), f64::from(speed));
    let sample = |at: usize| {
        let place = at as f64 * speed;
        let (t, near) =
            ((place - f64::from(place as u32)) as f32, &wide[place as u32 as usize..][..4]);
        let (a, b, c, d) = (near[0], near[1], near[2], near[3]);
        b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
    };
    (0..(samples.len() as f64 / speed) as usize).map(sample).collect()
}

/// The direct sound and some echoes, as delays and their gains.
fn echoes(rate: u32, rng: &mut dyn Rng) -> Vec<(usize, f32)> {
    let fading = rng.random_range(ROOM.1);
    let echo = |_| {
        let seconds = 0.002 + fading / 3.0 * rng.random::<f32>().powi(2);
        let sign = if rng.random() { 1.0 } else { -1.0 };
        (count(seconds, rate), sign * amplitude(-60.0 * seconds / fading))
    };
    let echoes: Vec<_> = (0..ECHOES.0).map(echo).collect();
    let total = echoes.iter().map(|(_, gain)| gain * gain).sum::<f32>().sqrt();
    let factor = amplitude(-rng.random_range(ECHOES.1)) / total;
    echoes.into_iter().map(|(delay, gain)| (delay, gain * factor)).chain([(0, 1.0)]).collect()
}

fn filtered(samples: &[f32], taps: &[(usize, f32)]) -> Vec<f32> {
    let mut sums = vec![0.0; samples.len()];
    for &(delay, gain) in taps {
        let later = sums.get_mut(delay..).unwrap_or_default();
        later.iter_mut().zip(samples).for_each(|(sum, sample)| *sum += gain * sample);
    }
    sums
}

/// Adds noise of a random colour, some decibels `below` a level.
fn add_noise(samples: &mut [f32], loudest: f32, below: Range<f32>, rng: &mut dyn Rng) {
    // A leaky sum turns white noise into anything up to brown, and some white is mixed back in.
    let (leak, whiteness) =
        (1.0 - 10f32.powf(rng.random_range(-2.5..0.0)), rng.random::<f32>().powi(2));
    let (mut sum, mut bits) = (0.0, vec![0; samples.len()]);
    rng.fill_bytes(&mut bits);
    let next = |bits: u8| {
        let white = f32::from(bits) - 127.5;
        sum = leak * sum + white;
        sum + whiteness * white
    };
    let noise: Vec<_> = bits.into_iter().map(next).collect();
    let gain = loudest / level(&noise) * amplitude(-rng.random_range(below));
    samples.iter_mut().zip(noise).for_each(|(sample, noise)| *sample += gain * noise);
}
