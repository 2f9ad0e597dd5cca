//! What a model remembers about its features.

use std::fmt::Display;
use std::ops::RangeInclusive;

use hmm_kernels::spectrum::SHORTEST_FRAME;
use serde::{Deserialize, Serialize};

/// The sample rates that are analysed or converted, in hertz.
pub const RATES: RangeInclusive<u32> = 1000..=768_000;

const MAX_FRAME: usize = 1 << 16;
const MAX_FILTERS: usize = 512;

/// What a frame holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Mel-frequency cepstral coefficients, c0 first.
    Mfcc,
    /// The logarithm of the energy in each mel filter, from low to high.
    Filterbank,
}

/// The taper of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Window {
    /// Hann's window to the power 0.85.
    Povey,
    /// 0.54 − 0.46 cos.
    Hamming,
    /// 0.5 − 0.5 cos.
    Hann,
    /// No taper.
    Rectangular,
}

/// The choices that define a [`FrontEnd`](super::FrontEnd). The defaults are those of Kaldi's
/// recipes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Cepstra or filters.
    pub kind: Kind,
    /// Samples a second. Other audio is converted to it.
    pub rate: u32,
    /// The length of a frame, in milliseconds.
    pub frame_ms: f64,
    /// The step between frames, in milliseconds.
    pub shift_ms: f64,
    /// The share of the sample before that is taken from each sample.
    pub pre_emphasis: f64,
    /// The taper.
    pub window: Window,
    /// The number of triangular filters, evenly spaced on the mel scale.
    pub filters: usize,
    /// Where the first filter starts, in hertz.
    pub low_hz: f64,
    /// Where the last filter ends; by default at half the rate.
    pub high_hz: Option<f64>,
    /// The number of cepstra, counting c0.
    pub cepstra: usize,
    /// Cepstrum k is scaled by 1 + (L/2)·sin(πk/L), unless L is 0.
    pub lifter: f64,
    /// Whether the logarithm of the frame's energy, before any taper, takes the place of c0.
    pub energy: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            kind: Kind::Mfcc,
            rate: 16_000,
            frame_ms: 25.0,
            shift_ms: 10.0,
            pre_emphasis: 0.97,
            window: Window::Povey,
            filters: 23,
            low_hz: 20.0,
            high_hz: None,
            cepstra: 13,
            lifter: 22.0,
            energy: false,
        }
    }
}

impl Settings {
    /// The samples in a frame.
    pub(super) fn length(&self) -> usize {
        self.samples_in(self.frame_ms)
    }

    /// The samples in a step.
    pub(super) fn shift(&self) -> usize {
        self.samples_in(self.shift_ms)
    }

    fn samples_in(&self, milliseconds: f64) -> usize {
        (f64::from(self.rate) * milliseconds / 1000.0) as usize
    }

    /// The frequencies that the filters cover.
    pub(super) fn band(&self) -> (f64, f64) {
        (self.low_hz, self.high_hz.unwrap_or(f64::from(self.rate) / 2.0))
    }

    pub(super) fn check(&self) -> Result<(), String> {
        check_rate(self.rate)?;
        within("the number of samples in a frame", self.length(), SHORTEST_FRAME..=MAX_FRAME)?;
        within("the number of samples in a frame shift", self.shift(), 1..=self.length())?;
        within("the pre-emphasis", self.pre_emphasis, 0.0..=1.0)?;
        within("the number of filters", self.filters, 1..=MAX_FILTERS)?;
        within("the lifter", self.lifter, 0.0..=MAX_FILTERS as f64)?;
        let (low, high) = self.band();
        within("the highest frequency", high, 1.0..=f64::from(self.rate) / 2.0)?;
        within("the lowest frequency", low, 0.0..=high - 1.0)?;
        match self.kind {
            Kind::Mfcc => within("the number of cepstra", self.cepstra, 1..=self.filters),
            Kind::Filterbank if self.energy => {
                Err("the energy takes the place of c0, which a filterbank does not have".into())
            }
            Kind::Filterbank => Ok(()),
        }
    }
}

pub(super) fn check_rate(rate: u32) -> Result<(), String> {
    within("the sample rate", rate, RATES)
}

fn within<T: PartialOrd + Display>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(format!("{name} is {value}, but must be from {} to {}", range.start(), range.end()))
}
