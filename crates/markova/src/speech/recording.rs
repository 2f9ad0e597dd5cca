//! An utterance's frames, and where they lie in time.

use std::ops::Range;

use hmm_io::speech::{Signal, Utterance};
use hmm_speech::features::FrontEnd;
use ndarray::{Array2, Axis, concatenate, s};

use crate::Result;

/// The seconds between frames that another program made, if their file does not say.
pub(super) const USUAL_SHIFT: f64 = 0.01;
/// The most samples that wait to become frames.
const MOST_HELD: usize = 1 << 22;

pub(super) struct Recording {
    pub frames: Array2<f32>,
    /// Its seconds within its file.
    pub span: Range<f64>,
    shift: f64,
    /// How much longer a frame is than the shift.
    overlap: f64,
}

impl Recording {
    /// Reads an utterance. Long sound becomes frames as it is read, and is never held whole.
    pub fn load(utterance: &Utterance, front_end: Option<&FrontEnd>) -> Result<Self> {
        let (mut held, mut earlier, mut stream) = (Vec::new(), (Vec::new(), 0), None);
        let mut signal = utterance.load_through(&mut |mut block| {
            held.append(&mut block.samples);
            if held.len() > MOST_HELD
                && let Some(front_end) = front_end
            {
                if let Ok(stream) = stream.get_or_insert_with(|| front_end.stream(block.rate)) {
                    earlier.0.push(stream.push(&held));
                }
                earlier.1 += held.len();
                held.clear();
            }
            block
        })?;
        let Signal::Audio(audio) = &mut signal else {
            return Self::new(utterance, &signal, front_end);
        };
        audio.samples.append(&mut held);
        let (Some(stream), Some(front_end)) = (stream, front_end) else {
            return Self::new(utterance, &signal, front_end);
        };
        let mut stream = stream.map_err(|error| utterance.error(error.to_string()))?;
        earlier.0.extend([stream.push(&audio.samples), stream.finish()]);
        let frames =
            concatenate(Axis(0), &earlier.0.iter().map(|own| own.view()).collect::<Vec<_>>());
        let duration = (earlier.1 + audio.samples.len()) as f64 / f64::from(audio.rate);
        let timing = (front_end.frame_shift(), front_end.frame_length());
        Ok(Self::lasting(utterance, frames.expect("they have one width"), duration, timing))
    }

    /// `timing` is the frames' shift and length.
    fn lasting(
        utterance: &Utterance,
        frames: Array2<f32>,
        duration: f64,
        (shift, length): (f64, f64),
    ) -> Self {
        let start = utterance.span.as_ref().map_or(0.0, |span| span.start);
        let given = utterance.span.as_ref().map_or(f64::INFINITY, |span| span.end);
        // Rounding to samples must not move the end that was given.
        let end = if given < start + duration + shift / 10.0 { given } else { start + duration };
        Self { frames, span: start..end, shift, overlap: length - shift }
    }
    pub fn new(
        utterance: &Utterance,
        signal: &Signal,
        front_end: Option<&FrontEnd>,
    ) -> Result<Self> {
        let given = if let Signal::Features { shift: Some(shift), .. } = signal {
            *shift
        } else {
            USUAL_SHIFT
        };
        let (shift, length) =
            front_end.map_or((given, given), |own| (own.frame_shift(), own.frame_length()));
        let (frames, duration) = match (signal, front_end) {
            (Signal::Features { frames, .. }, None) => {
                (frames.clone(), frames.nrows() as f64 * shift)
            }
            (Signal::Audio(audio), Some(front_end)) => {
                let frames = front_end.extract(&audio.samples, audio.rate);
                let mut frames = frames.map_err(|error| utterance.error(error.to_string()))?;
                // A recording with no sound at all has nothing to recognise.
                if audio.samples.iter().all(|&sample| sample == audio.samples[0]) {
                    frames.slice_collapse(s![..0, ..]);
                }
                (frames, audio.duration())
            }
            (Signal::Features { .. }, Some(_)) => {
                return Err(utterance
                    .error("it holds features, but the recogniser is one for audio")
                    .into());
            }
            (Signal::Audio(_), None) => {
                let reason = "it is audio, but the recogniser was made from another program's features; give those";
                return Err(utterance.error(reason).into());
            }
        };
        Ok(Self::lasting(utterance, frames, duration, (shift, length)))
    }

    /// The seconds of some frames. A boundary lies midway between two frames' centres, and the
    /// first and last frames reach the recording's ends.
    pub fn seconds(&self, frames: Range<usize>) -> Range<f64> {
        let at = |frame: usize| match frame {
            0 => self.span.start,
            _ if frame == self.frames.nrows() => self.span.end,
            _ => {
                ((self.span.start + frame as f64 * self.shift + self.overlap / 2.0) * 1e6).round()
                    / 1e6
            }
        };
        at(frames.start)..at(frames.end)
    }
}
