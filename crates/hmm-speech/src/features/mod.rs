//! From sound to frames of features: mel-frequency cepstra or log filterbank energies.
//!
//! ```
//! use hmm_speech::features::{FrontEnd, deltas};
//!
//! let second: Vec<f32> = (0..44_100).map(|n| (n as f32 * 0.06).sin()).collect();
//! let cepstra = FrontEnd::at_rate(16_000)?.extract(&second, 44_100)?;
//! assert_eq!(cepstra.dim(), (98, 13));
//! assert_eq!(deltas(cepstra.view(), 2).dim(), (98, 39));
//! # Ok::<(), hmm_core::Error>(())
//! ```
//!
//! The definitions are Kaldi's, without dither. No level in the analysis is absolute, so a change of
//! gain shifts c0 (or every filter alike) and changes nothing else. Digital silence, which has no
//! logarithm, is given the features of white noise at the level of the recording's background.

mod context;
mod design;
mod resample;
mod settings;
mod silence;
mod stream;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use context::{deltas, splice};
use design::Tables;
use hmm_core::{Error, Result};
use ndarray::Array2;
use serde::{Deserialize, Serialize};
pub use settings::{Kind, RATES, Settings, Window};
pub use stream::Stream;

/// Checked [`Settings`], ready for use. It is saved as its settings, and is cheap to clone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Settings", into = "Settings")]
pub struct FrontEnd {
    settings: Settings,
    tables: Arc<Tables>,
}

impl FrontEnd {
    /// Checks the settings.
    pub fn new(settings: Settings) -> Result<Self> {
        let tables = settings.check().and_then(|()| Tables::new(&settings));
        Ok(Self { tables: Arc::new(tables.map_err(Error::Unsupported)?), settings })
    }

    /// The default settings, at a sample rate in hertz.
    pub fn at_rate(rate: u32) -> Result<Self> {
        Self::new(Settings { rate, ..Settings::default() })
    }

    /// What it was made from.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The number of features in a frame.
    pub fn width(&self) -> usize {
        match self.settings.kind {
            Kind::Mfcc => self.settings.cepstra,
            Kind::Filterbank => self.settings.filters,
        }
    }

    /// The seconds from the start of one frame to that of the next: a whole number of samples.
    pub fn frame_shift(&self) -> f64 {
        self.settings.shift() as f64 / f64::from(self.settings.rate)
    }

    /// The seconds that a frame covers.
    pub fn frame_length(&self) -> f64 {
        self.settings.length() as f64 / f64::from(self.settings.rate)
    }

    /// One decibel in the units of the first column, if that measures loudness.
    pub(crate) fn decibel(&self) -> Option<f32> {
        let scale = if self.settings.energy { 1.0 } else { (self.settings.filters as f32).sqrt() };
        (self.settings.kind == Kind::Mfcc).then_some(scale * std::f32::consts::LN_10 / 10.0)
    }

    /// A row for each whole frame of one channel's samples, whose full scale is ±1. They are
    /// resampled if `rate` is not the front end's own.
    pub fn extract(&self, samples: &[f32], rate: u32) -> Result<Array2<f32>> {
        Ok(self.stream(rate)?.finish_with(samples))
    }

    /// Starts on a recording that arrives block by block.
    pub fn stream(&self, rate: u32) -> Result<Stream> {
        Stream::new(self.clone(), rate)
    }
}

impl PartialEq for FrontEnd {
    fn eq(&self, other: &Self) -> bool {
        self.settings == other.settings
    }
}

impl TryFrom<Settings> for FrontEnd {
    type Error = Error;

    fn try_from(settings: Settings) -> Result<Self> {
        Self::new(settings)
    }
}

impl From<FrontEnd> for Settings {
    fn from(front_end: FrontEnd) -> Self {
        front_end.settings
    }
}
