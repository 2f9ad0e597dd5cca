//! Finding commands in sound that arrives block by block, in memory that does not grow.

mod bursts;

use std::ops::Range;

use bursts::{Burst, Bursts};
use hmm_core::{Error, Result};
use ndarray::Array2;

use crate::features::Stream;
use crate::{Grammar, Heard, Hypothesis, SpeechModel};

/// What to listen for.
#[derive(Clone, Debug)]
pub struct Listening {
    /// The sound's samples in a second.
    pub rate: u32,
    /// The seconds of quiet that end a command, from 0.1 to 5.
    pub pause: f64,
    /// The least [familiarity](SpeechModel::familiarity) of a command.
    pub least_familiarity: f64,
}

impl Listening {
    /// The settings that drop only what is nothing like a command.
    pub fn at_rate(rate: u32) -> Self {
        Self { rate, pause: 0.38, least_familiarity: -0.5 }
    }
}

/// Something that was said.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Command {
    /// Its words, with spaces between them.
    pub text: String,
    /// Its seconds since the first sample.
    #[serde(flatten)]
    pub seconds: Range<f64>,
    /// Its share of the best sentences' probability.
    pub confidence: f64,
    /// See [`SpeechModel::familiarity`].
    pub familiarity: f64,
}

/// Cuts sound at its pauses, and recognises each stretch between them alone.
#[derive(Debug)]
pub struct Listener {
    stream: Stream,
    judge: Judge,
}

#[derive(Debug)]
struct Judge {
    model: SpeechModel,
    grammar: Grammar,
    bursts: Bursts,
    least_familiarity: f64,
    frame_shift: f64,
}

impl Listener {
    /// A listener that has heard nothing yet.
    pub fn new(model: SpeechModel, grammar: Grammar, settings: &Listening) -> Result<Self> {
        let Some((front_end, decibel)) =
            model.front_end.as_ref().and_then(|own| Some((own, own.decibel()?)))
        else {
            return Err(Error::Unsupported(
                "only a recogniser that was trained on audio can listen".into(),
            ));
        };
        if !(0.1..=5.0).contains(&settings.pause) || settings.least_familiarity.is_nan() {
            return Err(Error::Unsupported(
                "a pause lasts from 0.1 to 5 seconds, and a familiarity is a number".into(),
            ));
        }
        model.background()?;
        let (stream, frame_shift) = (front_end.stream(settings.rate)?, front_end.frame_shift());
        let bursts =
            Bursts::new(model.columns, decibel, (settings.pause / frame_shift).round() as usize);
        Ok(Self {
            stream,
            judge: Judge {
                model,
                grammar,
                bursts,
                least_familiarity: settings.least_familiarity,
                frame_shift,
            },
        })
    }

    /// The commands that these samples of one channel complete. Full scale is ±1.
    pub fn push(&mut self, samples: &[f32]) -> Result<Vec<Command>> {
        if !samples.iter().all(|sample| sample.is_finite()) {
            return Err(Error::InvalidData("a sample is not a finite number".into()));
        }
        self.judge.take(self.stream.push(samples), false)
    }

    /// Those that the end of the sound completes.
    pub fn finish(mut self) -> Result<Vec<Command>> {
        self.judge.take(self.stream.finish(), true)
    }
}

impl Judge {
    fn take(&mut self, frames: Array2<f32>, is_last: bool) -> Result<Vec<Command>> {
        let mut commands = Vec::new();
        for frame in frames.outer_iter().map(Some).chain(is_last.then_some(None)) {
            let bursts = match frame {
                Some(frame) => self.bursts.push(frame),
                None => self.bursts.cut(0),
            };
            for burst in bursts {
                commands.extend(self.command(&burst)?);
            }
        }
        Ok(commands)
    }

    fn command(&self, Burst { first, frames }: &Burst) -> Result<Option<Command>> {
        let heard = [Heard { frames: frames.view(), speaker: None }];
        let found = self.model.recognise(&heard, &self.model.decoding(&self.grammar), &|_| ())?;
        let Some(Hypothesis { words, confidence, .. }) = found[0].first() else { return Ok(None) };
        let printed = |own: &&crate::TimedWord| !self.model.lexicon[own.word].text().is_empty();
        let spoken: Vec<_> = words.iter().filter(printed).collect();
        let Some((start, end)) = spoken.first().zip(spoken.last()) else { return Ok(None) };
        let ids: Vec<_> = words.iter().map(|own| own.word).collect();
        let familiarity = self.model.familiarity(frames.view(), &ids)?;
        let texts: Vec<_> = spoken.iter().map(|own| self.model.lexicon[own.word].text()).collect();
        let at = |frame: usize| ((first + frame) as f64 * self.frame_shift * 1e6).round() / 1e6;
        let seconds = at(start.frames.start)..at(end.frames.end);
        let command =
            Command { text: texts.join(" "), seconds, confidence: *confidence, familiarity };
        Ok((familiarity >= self.least_familiarity).then_some(command))
    }
}
