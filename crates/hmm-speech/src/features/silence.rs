//! Telling digital silence from a quiet background, by the recording's own levels.
//!
//! A frame's level is the mean logarithm of its filters' energies.

use std::f32::consts::LN_10;

const DECIBEL: f32 = LN_10 / 10.0;

/// Below this level a frame holds no signal at all, whatever the gain.
const NOTHING: f32 = -80.0;

/// The level of the noise that rounding to 16 bits makes, for a recording that has none of its own.
const QUANTISATION: f32 = 3.0;

/// No recording has a background this far below its loudest frame.
const BEYOND_RECORDING: f32 = 85.0 * DECIBEL;

/// How far below the loudest frame the background is put, at least and at most. The first bound
/// serves clips that were trimmed to their speech.
const NEAREST: f32 = 35.0 * DECIBEL;
const FARTHEST: f32 = 70.0 * DECIBEL;

/// A frame this far below the background lies in digital silence, or nearly all of it does.
const MARGIN: f32 = 15.0 * DECIBEL;

/// A background lasts for this many frames, which is more than overlap the edge of a gap.
const SUSTAINED: usize = 4;

/// What is known of a recording's levels so far.
#[derive(Clone, Debug)]
pub(super) struct Levels {
    loudest: f32,
    quietest: f32,
    recent: [f32; SUSTAINED],
}

impl Levels {
    pub fn new() -> Self {
        Self { loudest: NOTHING, quietest: f32::INFINITY, recent: [f32::INFINITY; SUSTAINED] }
    }

    /// Takes in the next frames.
    pub fn observe(&mut self, levels: &[f32]) {
        self.loudest = levels.iter().copied().fold(self.loudest, f32::max);
        let least = NOTHING.max(self.loudest - BEYOND_RECORDING);
        for &level in levels {
            let [_, a, b, c] = self.recent;
            self.recent = [a, b, c, if level > least { level } else { f32::INFINITY }];
            self.quietest = self.quietest.min(self.recent.into_iter().fold(NOTHING, f32::max));
        }
    }

    /// Whether there has been any signal.
    pub fn are_known(&self) -> bool {
        self.loudest > NOTHING
    }

    /// The level that digital silence is given.
    pub fn background(&self) -> f32 {
        if !self.are_known() {
            return QUANTISATION;
        }
        self.quietest.clamp(self.loudest - FARTHEST, self.loudest - NEAREST)
    }

    /// The level up to which a frame is digital silence.
    pub fn threshold(&self) -> f32 {
        NOTHING.max(self.background() - MARGIN)
    }
}
