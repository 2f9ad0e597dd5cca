//! One utterance, and how to load it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::Array2;

use crate::error::{counted, quoted};
use crate::speech::features::script::Location;
use crate::speech::{
    Audio, AudioReader, Features, Layout, Tier, Transcript, is_features, name_parts,
};
use crate::{Error, Result};

/// A recording, or part of one, and what is known about it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Utterance {
    /// Its name: usually the stem of its file's name.
    pub id: String,
    /// The file that holds its audio or its features.
    pub path: PathBuf,
    /// What is said, with single spaces between the words. It is never empty.
    pub text: Option<String>,
    /// Who says it.
    pub speaker: Option<String>,
    /// The seconds of the recording that it takes up, if not all. The end may be infinite.
    pub span: Option<Range<f64>>,
    /// Its channel, counted from 0, if not the mean of all.
    pub channel: Option<usize>,
    /// The tier of a TextGrid that gives its words.
    pub tier: Option<String>,
    /// The manifest, script or TextGrid that lists it, and the line.
    pub listed: Option<(Arc<Path>, usize)>,
    pub(super) content: Content,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Content {
    /// The file as a whole.
    #[default]
    File,
    /// Some frames in it.
    Part(Location),
    /// An entry of an archive, which had to be read to be listed.
    Frames(Array2<f32>),
    /// What a program handed over.
    Held(Arc<Signal>),
}

/// What an utterance's file holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    /// Sound in one channel.
    Audio(Audio),
    /// Features that another tool made.
    Features {
        /// A row of finite values for each frame.
        frames: Array2<f32>,
        /// The seconds from one frame to the next, if the file says.
        shift: Option<f64>,
    },
}

impl Utterance {
    /// A whole file of which nothing else is known.
    pub fn of_file(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        Self { id: name_parts(path).0, path: path.to_owned(), ..Self::default() }
    }

    /// Sound in one channel, or features, that no file holds. Its name stands for one in messages.
    pub fn of_signal(id: String, signal: Signal) -> Self {
        Self {
            path: id.clone().into(),
            id,
            content: Content::Held(Arc::new(signal)),
            ..Self::default()
        }
    }

    /// Its sample rate, if it is sound.
    pub fn rate(&self) -> Option<u32> {
        match &self.content {
            Content::Held(signal) => {
                if let Signal::Audio(audio) = &**signal {
                    Some(audio.rate)
                } else {
                    None
                }
            }
            _ => AudioReader::open(&self.path).ok().map(|reader| reader.rate()),
        }
    }

    pub(super) fn at(location: Location) -> Self {
        let whole = Self::of_file(&location.path);
        match location {
            Location { offset: None, ranges: [None, None], .. } => whole,
            part => Self { content: Content::Part(part), ..whole },
        }
    }

    /// Reads it.
    pub fn load(&self) -> Result<Signal> {
        self.load_through(&mut |block| block)
    }

    /// As [`load`](Self::load), keeping of each block of a file's sound only what `keep` gives back.
    pub fn load_through(&self, keep: &mut dyn FnMut(Audio) -> Audio) -> Result<Signal> {
        let signal = match &self.content {
            Content::Frames(frames) => self.features(frames.clone(), None),
            Content::Held(signal) => match &**signal {
                Signal::Features { frames, shift } => self.features(frames.clone(), *shift),
                Signal::Audio(audio) if audio.samples.iter().all(|x| x.is_finite()) => {
                    Ok(Signal::Audio(audio.clone()))
                }
                Signal::Audio(_) => Err(Error::new("a sample is not a finite number")),
            },
            Content::Part(location) => self.features_at(location),
            Content::File if is_array(&self.path) => self.array(),
            Content::File if self.is_features() => {
                self.features_at(&Location { path: self.path.clone(), ..Location::default() })
            }
            Content::File => self.audio(keep).map(Signal::Audio),
        };
        signal.map_err(|error| self.error(error.reason))
    }

    /// Its tiers, whose times count from the start of its file. A part of a file therefore goes by
    /// that file's name.
    pub fn transcript(&self, tiers: Vec<Tier>) -> Transcript {
        let id = if self.is_part() { name_parts(&self.path).0 } else { self.id.clone() };
        Transcript { id, channel: self.channel.map(|channel| (channel + 1).to_string()), tiers }
    }

    /// An error that names its file and the line that lists it.
    pub fn error(&self, reason: impl Into<String>) -> Error {
        let mut error = Error::new(reason).in_file(&self.path);
        if matches!(self.content, Content::Frames(_)) {
            error.reason = format!("entry {}: {}", quoted(&self.id), error.reason);
        }
        match &self.listed {
            Some((list, line)) => Error::new(error.to_string()).in_file(list).at_line(*line),
            None => error,
        }
    }

    /// Whether it may share its recording with other utterances.
    pub(super) fn is_part(&self) -> bool {
        self.span.is_some() || self.channel.is_some() || self.tier.is_some()
    }

    fn is_features(&self) -> bool {
        !super::folder::is_audio_extension(&name_parts(&self.path).1) && is_features(&self.path)
    }

    fn array(&self) -> Result<Signal> {
        let data = crate::read(&self.path, &Default::default())?;
        if data.sequences.len() != 1 {
            return Err(Error::new(
                "it holds several matrices; give each recording's a file of its own",
            ));
        }
        self.features(data.matrix()?.mapv(|value| value as f32), None)
    }

    fn features_at(&self, location: &Location) -> Result<Signal> {
        let Features { frames, layout, .. } = location.load()?;
        let shift = if let Layout::Htk(header) = layout { Some(header.period) } else { None };
        self.features(frames.mapv(|value| value as f32), shift)
    }

    fn features(&self, frames: Array2<f32>, shift: Option<f64>) -> Result<Signal> {
        if self.span.is_some() || self.channel.is_some() {
            return Err(Error::new("it holds features, so a start, end or channel does not apply"));
        }
        match frames.rows().into_iter().position(|row| row.iter().any(|x| !x.is_finite())) {
            Some(row) => {
                Err(Error::new(format!("frame {} has a value that is not finite", row + 1)))
            }
            None => Ok(Signal::Features { frames, shift }),
        }
    }

    fn audio(&self, keep: &mut dyn FnMut(Audio) -> Audio) -> Result<Audio> {
        let mut reader = AudioReader::open(&self.path)?;
        let (rate, channels) = (f64::from(reader.rate()), reader.channels());
        if let Some(channel) = self.channel.filter(|&channel| channel >= channels) {
            let (has, wanted) = (counted(channels, "channel"), channel + 1);
            return Err(Error::new(format!("it has {has}, so there is no channel {wanted}")));
        }
        let Range { start, end } = self.span.clone().unwrap_or(0.0..f64::INFINITY);
        let (first, last) = ((start * rate).round() as u64, (end * rate).round() as u64);
        let mut reached = reader.skip_frames(first)?;
        let audio = reader.gather(|block| {
            let mut block = self.one_channel(block);
            let before = reached;
            reached += block.samples.len() as u64;
            block.samples.truncate((last.clamp(before, reached) - before) as usize);
            block.samples.drain(
                ..(first.clamp(before, reached) - before).min(block.samples.len() as u64) as usize,
            );
            (before < last).then(|| keep(block))
        })?;
        if first > 0 && reached <= first {
            let length = reached as f64 / rate;
            return Err(Error::new(format!(
                "it ends at {length} s, before the start at {start} s"
            )));
        }
        Ok(Audio { channels: 1, ..audio })
    }

    fn one_channel(&self, block: Audio) -> Audio {
        let Some(channel) = self.channel else { return block.into_mono() };
        let samples = block.samples.into_iter().skip(channel).step_by(block.channels).collect();
        Audio { rate: block.rate, channels: 1, samples }
    }
}

/// Words with single spaces between them; `None` if there are none.
pub(super) fn tidy(text: &str) -> Option<String> {
    Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}

/// Whether a file is NumPy's. It is a recording's frames only where recordings are expected.
pub(super) fn is_array(path: &Path) -> bool {
    name_parts(path).1 == "npy"
}
