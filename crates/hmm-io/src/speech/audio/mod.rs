//! Recordings. The content, not the name, decides the format.

mod coded;
mod pcm;
mod sphere;
mod wav;

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use coded::Coded;
use pcm::Pcm;
use symphonia::core::io::MediaSource;

use super::features::htk;
use crate::source::{GZIP_MAGIC, unreadable};
use crate::{Error, MAX_BYTES, Result, read_bytes};

/// The most samples that are held at once.
const MAX_SAMPLES: usize = MAX_BYTES as usize / size_of::<f32>();

const MAX_CHANNELS: usize = 1024;

/// Some programs store integer samples as floats without scaling them; nothing exceeds those.
const LOUDEST: f32 = u32::MAX as f32;

/// Enough of a file's start to tell its format.
const HEAD: u64 = 16;

type Input = Box<dyn MediaSource>;

/// A recording in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Audio {
    /// Samples a second in each channel; not 0.
    pub rate: u32,
    /// At least 1.
    pub channels: usize,
    /// The channels' samples in turn, with full scale at ±1.
    pub samples: Vec<f32>,
}

impl Audio {
    /// Reads WAV, FLAC, MP3, Ogg Vorbis, AIFF, NIST SPHERE or an HTK waveform.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        AudioReader::open(path)?.gather(Some)
    }

    /// Its length in seconds.
    pub fn duration(&self) -> f64 {
        (self.samples.len() / self.channels) as f64 / f64::from(self.rate)
    }

    /// The mean of its channels.
    pub fn into_mono(self) -> Self {
        if self.channels == 1 {
            return self;
        }
        let mean = |frame: &[f32]| frame.iter().sum::<f32>() / frame.len() as f32;
        let samples = self.samples.chunks_exact(self.channels).map(mean).collect();
        Self { channels: 1, samples, ..self }
    }
}

/// A recording as an iterator over short blocks, so that its length costs no memory.
pub struct AudioReader {
    path: PathBuf,
    rate: u32,
    channels: usize,
    /// `None` after the end or an error.
    decoder: Option<Decoder>,
}

enum Decoder {
    Pcm(Pcm),
    Coded(Coded),
}

impl AudioReader {
    /// Reads the header of a file in any of the formats of [`Audio::read`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::new(path, Decoder::open(path).map_err(|error| error.in_file(path))?)
    }

    /// Reads a stream as it comes, a few hundredths of a second at a time. It is WAV, or else one
    /// channel of 16-bit little-endian samples at some `rate`. `name` is for messages.
    pub fn live(input: impl Read + Send + Sync + 'static, rate: u32, name: &str) -> Result<Self> {
        let pcm = Pcm::live(input, rate).map_err(|error| error.in_file(name))?;
        Self::new(Path::new(name), Decoder::Pcm(pcm))
    }

    fn new(path: &Path, decoder: Decoder) -> Result<Self> {
        let (rate, channels) = match &decoder {
            Decoder::Pcm(pcm) => (pcm.format.rate, pcm.format.channels),
            Decoder::Coded(coded) => (coded.rate, coded.channels),
        };
        if rate == 0 || !(1..=MAX_CHANNELS).contains(&channels) {
            return Err(
                damaged(format!("it claims {channels} channels at {rate} Hz")).in_file(path)
            );
        }
        Ok(Self { path: path.to_owned(), rate, channels, decoder: Some(decoder) })
    }

    /// The seconds that are left.
    pub(super) fn duration(mut self) -> Result<f64> {
        let (rate, channels, skipped) = (self.rate, self.channels, self.skip_frames(u64::MAX)?);
        let rest = self.map(|block| Ok(block?.samples.len() / channels)).sum::<Result<usize>>()?;
        Ok((skipped + rest as u64) as f64 / f64::from(rate))
    }

    /// Samples a second in each channel.
    pub fn rate(&self) -> u32 {
        self.rate
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// Passes over up to this many samples of each channel where that needs no decoding, and returns
    /// how many.
    pub(super) fn skip_frames(&mut self, frames: u64) -> Result<u64> {
        match &mut self.decoder {
            Some(Decoder::Pcm(pcm)) => pcm.skip(frames).map_err(|error| error.in_file(&self.path)),
            Some(Decoder::Coded(coded)) => {
                coded.skip(frames).map_err(|error| error.in_file(&self.path))
            }
            None => Ok(0),
        }
    }

    /// Joins what `keep` makes of each block, until that is `None`.
    pub(super) fn gather(mut self, mut keep: impl FnMut(Audio) -> Option<Audio>) -> Result<Audio> {
        let mut all = Audio { rate: self.rate, channels: self.channels, samples: Vec::new() };
        while let Some(block) = self.next().transpose()?.and_then(&mut keep) {
            if all.samples.len() + block.samples.len() > MAX_SAMPLES {
                let reason = "it has over a billion samples, the limit; cut it into shorter files";
                return Err(Error::new(reason).in_file(&self.path));
            }
            all.channels = block.channels;
            all.samples.extend(block.samples);
        }
        Ok(all)
    }
}

impl Iterator for AudioReader {
    type Item = Result<Audio>;

    fn next(&mut self) -> Option<Result<Audio>> {
        let block = match self.decoder.as_mut()? {
            Decoder::Pcm(pcm) => pcm.block(),
            Decoder::Coded(coded) => coded.block(),
        };
        let block = block.transpose().map(|block| block.and_then(checked));
        if !matches!(block, Some(Ok(_))) {
            self.decoder = None;
        }
        let audio = |samples| Audio { rate: self.rate, channels: self.channels, samples };
        Some(block?.map(audio).map_err(|error| error.in_file(&self.path)))
    }
}

fn checked(samples: Vec<f32>) -> Result<Vec<f32>> {
    if samples.iter().fold(true, |all, sample| all & (sample.abs() <= LOUDEST)) {
        return Ok(samples);
    }
    Err(damaged("some samples are not numbers, or are far beyond full scale"))
}

impl Decoder {
    fn open(path: &Path) -> Result<Self> {
        let mut input = seekable(path)?;
        let head = head_of(&mut input)?;
        let header = match &head[..] {
            [] => return Err(Error::new("it is empty: not even a header is there")),
            head if wav::is_wav(head) => wav::header,
            head if head.starts_with(sphere::MAGIC) => sphere::header,
            head if htk::waveform(head).is_some() => pcm::htk_header,
            _ => return Coded::open(input).map(Self::Coded),
        };
        let mut reader = BufReader::new(input);
        if let Some(format) = header(&mut reader)? {
            return Ok(Self::Pcm(Pcm::new(reader, format)));
        }
        let mut input = reader.into_inner();
        input.rewind().map_err(unreadable)?;
        Coded::open(input).map(Self::Coded)
    }
}

/// The file itself or, for a pipe or gzip, its content.
fn seekable(path: &Path) -> Result<Input> {
    if path.is_file() {
        let mut file: Input = Box::new(File::open(path).map_err(unreadable)?);
        if !head_of(&mut file)?.starts_with(&GZIP_MAGIC) {
            return Ok(file);
        }
    }
    Ok(Box::new(Cursor::new(read_bytes(path)?)))
}

fn head_of(input: &mut Input) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(HEAD).read_to_end(&mut head).and_then(|_| input.rewind()).map_err(unreadable)?;
    Ok(head)
}

/// Whether a file that starts so is a recording.
pub(crate) fn is_audio(head: &[u8]) -> bool {
    let signatures: [&[u8]; 4] = [sphere::MAGIC, b"fLaC", b"OggS\0", b"FORM\0"];
    // A tag, or a frame of layer III.
    let is_mp3 = matches!(
        head,
        [b'I', b'D', b'3', 2..=4, ..] | [0xff, 0xfa | 0xfb | 0xf2 | 0xf3 | 0xe2 | 0xe3, ..]
    );
    is_mp3
        || wav::is_wav(head)
        || htk::waveform(head).is_some()
        || signatures.iter().any(|signature| head.starts_with(signature))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the recording is damaged ({cause}); copy or export it again"))
}
