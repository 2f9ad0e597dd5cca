//! Long recordings that are made of clips at known times.

use std::ops::Range;

use anyhow::{Result, bail};
use markova::io::speech::{Audio, Signal, Utterance};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// A clip's speech is from its first to its last hundredth of a second within this share of its
/// loudest one's power, which is 25 decibels.
const LOUD: f32 = 0.003;

/// A clip within a scene.
pub struct Placed {
    pub text: String,
    /// The seconds of the whole clip, and of its speech.
    pub clip: Range<f64>,
    pub speech: Range<f64>,
}

pub struct Scene {
    pub audio: Audio,
    pub clips: Vec<Placed>,
}

fn power(samples: &[f32]) -> f32 {
    samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len() as f32
}

impl Scene {
    /// Clips with pauses of some seconds around them. With `below`, they are made equally loud, and
    /// there is noise throughout, so many decibels below them. Without it, pauses are nearly silent.
    pub fn new(
        clips: &[&Utterance],
        pauses: Range<f64>,
        below: Option<f32>,
        seed: u64,
    ) -> Result<Self> {
        let (mut samples, mut placed, mut rate) = (Vec::new(), Vec::new(), 0);
        let mut rng = StdRng::seed_from_u64(seed);
        let mut pause = |samples: &mut Vec<f32>, rate: u32| {
            let seconds = pauses.start + (pauses.end - pauses.start) * rng.random::<f64>();
            samples.resize(samples.len() + (seconds * f64::from(rate)) as usize, 0.0);
        };
        for clip in clips {
            let Signal::Audio(audio) = clip.load()? else { bail!("{} is not audio", clip.id) };
            rate = audio.rate;
            pause(&mut samples, rate);
            let (start, gain) = (
                samples.len() as f64 / f64::from(rate),
                below.map_or(1.0, |_| 0.05 / power(&audio.samples).sqrt()),
            );
            let powers: Vec<_> = audio.samples.chunks(rate as usize / 100).map(power).collect();
            let least = LOUD * powers.iter().copied().fold(0.0, f32::max);
            let [first, last] = [
                powers.iter().position(|&own| own >= least),
                powers.iter().rposition(|&own| own >= least),
            ];
            let [first, last] = [first, last].map(|at| start + at.unwrap_or(0) as f64 / 100.0);
            let (text, clip) =
                (clip.text.clone().unwrap_or_default(), start..start + audio.duration());
            placed.push(Placed { text, speech: first..clip.end.min(last + 0.01), clip });
            samples.extend(audio.samples.iter().map(|sample| gain * sample));
        }
        pause(&mut samples, rate);
        // Half of the noise's power is white, and half lies in the lowest frequencies, as a room's does.
        let (level, mut rumble) =
            (below.map_or(1e-4, |below| 0.05 * 10f32.powf(-below / 20.0)), 0.0);
        for sample in &mut samples {
            rumble = 0.96 * rumble + 0.28 * rng.sample::<f32, _>(StandardNormal);
            *sample += level * 0.5f32.sqrt() * (rumble + rng.sample::<f32, _>(StandardNormal));
        }
        Ok(Self { audio: Audio { rate, channels: 1, samples }, clips: placed })
    }

    /// With its transcript.
    pub fn utterance(&self) -> Utterance {
        let mut utterance = Utterance::of_signal("scene".into(), Signal::Audio(self.audio.clone()));
        utterance.text =
            Some(self.clips.iter().map(|own| &*own.text).collect::<Vec<_>>().join(" "));
        utterance
    }
}
