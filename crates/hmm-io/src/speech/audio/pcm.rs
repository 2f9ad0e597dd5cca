//! Samples that are stored one by one.

use std::io::{BufReader, Cursor, ErrorKind, Read, Seek};

use symphonia::core::io::ReadOnlySource;

use super::{Input, damaged, htk};
use crate::source::unreadable;
use crate::{Error, Result};

/// The bytes in a block, roughly.
const BLOCK: usize = 1 << 16;
/// A live stream has so many blocks in a second, and any header within so many bytes.
const LIVE_BLOCKS: usize = 50;
const LIVE_HEAD: u64 = 1024;

pub(super) type Reader = BufReader<Input>;

/// What a sample's bytes mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coding {
    /// An integer of 1 to 8 bytes. Unused bits are the low ones.
    Signed,
    /// One byte, with silence at 128.
    Unsigned,
    /// 4 or 8 bytes.
    Float,
    /// One byte of G.711.
    MuLaw,
    /// One byte of G.711.
    ALaw,
}

/// What a header says about the samples that follow it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Format {
    pub rate: u32,
    pub channels: usize,
    pub coding: Coding,
    /// The bytes in a sample.
    pub size: usize,
    pub big_endian: bool,
    /// The bytes in all samples; `None` if they run to the end of the file.
    pub length: Option<u64>,
}

impl Format {
    pub fn checked(self) -> Result<Self> {
        let Self { coding, size, .. } = self;
        match (coding, size) {
            (Coding::Signed, 1..=8) | (Coding::Float, 4 | 8) => Ok(self),
            (Coding::Unsigned | Coding::MuLaw | Coding::ALaw, 1) => Ok(self),
            _ => Err(damaged(format!("it claims samples of {size} bytes"))),
        }
    }

    fn decode(&self, bytes: &mut [u8]) -> Vec<f32> {
        fn each<const N: usize>(bytes: &[u8], sample: impl Fn([u8; N]) -> f32) -> Vec<f32> {
            bytes.as_chunks().0.iter().map(|&bytes| sample(bytes)).collect()
        }
        let short = |sample: i16| f32::from(sample) / -f32::from(i16::MIN);
        if self.big_endian {
            bytes.chunks_exact_mut(self.size).for_each(<[u8]>::reverse);
        }
        match (self.coding, self.size) {
            (Coding::Signed, 2) => each(bytes, |bytes| short(i16::from_le_bytes(bytes))),
            (Coding::Signed, size) => bytes.chunks_exact(size).map(integer).collect(),
            (Coding::Unsigned, _) => each(bytes, |[byte]| integer(&[byte ^ 0x80])),
            (Coding::Float, 4) => each(bytes, f32::from_le_bytes),
            (Coding::Float, _) => each(bytes, |bytes| f64::from_le_bytes(bytes) as f32),
            (Coding::MuLaw, _) => each(bytes, |[byte]| short(mu_law(byte))),
            (Coding::ALaw, _) => each(bytes, |[byte]| short(a_law(byte))),
        }
    }
}

fn integer(little_endian: &[u8]) -> f32 {
    let bits = little_endian.iter().fold(0, |bits: u64, &byte| bits >> 8 | u64::from(byte) << 56);
    bits as i64 as f32 / -(i64::MIN as f32)
}

/// A G.711 byte is a sign, three bits of exponent and four of mantissa, sent inverted.
fn mu_law(byte: u8) -> i16 {
    const BIAS: i16 = 0x84;
    let bits = i16::from(!byte);
    let magnitude = ((((bits & 15) << 3) + BIAS) << (bits >> 4 & 7)) - BIAS;
    if bits & 0x80 == 0 { magnitude } else { -magnitude }
}

/// In A-law only every other bit is inverted, and the lowest range has no leading 1.
fn a_law(byte: u8) -> i16 {
    let bits = i16::from(byte ^ 0x55);
    let (exponent, mantissa) = (bits >> 4 & 7, ((bits & 15) << 4) + 8);
    let magnitude = if exponent == 0 { mantissa } else { (mantissa + 0x100) << (exponent - 1) };
    if bits & 0x80 == 0 { -magnitude } else { magnitude }
}

/// A source of blocks.
pub(super) struct Pcm {
    reader: Reader,
    /// Its length counts down.
    pub format: Format,
    /// The bytes in a block, roughly.
    block: usize,
}

impl Pcm {
    pub fn new(reader: Reader, format: Format) -> Self {
        Self { reader, format, block: BLOCK }
    }

    /// A stream that cannot be searched: WAV, or else 16-bit samples at some rate.
    pub fn live(mut input: impl Read + Send + Sync + 'static, rate: u32) -> Result<Self> {
        let mut head = Vec::new();
        input.by_ref().take(LIVE_HEAD).read_to_end(&mut head).map_err(unreadable)?;
        let mut format = Format {
            rate,
            channels: 1,
            coding: Coding::Signed,
            size: 2,
            big_endian: false,
            length: None,
        };
        if super::wav::is_wav(&head) {
            let mut header: Reader = BufReader::new(Box::new(Cursor::new(head.clone())));
            format = super::wav::header(&mut header)?
                .ok_or_else(|| Error::new("its samples are compressed"))?;
            head.drain(..header.stream_position().map_err(unreadable)? as usize);
        } else if super::is_audio(&head)
            && !head.starts_with(&[0xff])
            && htk::waveform(&head).is_none()
        {
            return Err(Error::new(
                "a stream is WAV or raw samples; decode it first, or give its file",
            ));
        }
        let reader: Reader =
            BufReader::new(Box::new(ReadOnlySource::new(Cursor::new(head).chain(input))));
        let block =
            (format.rate as usize / LIVE_BLOCKS * format.size * format.channels).clamp(1, BLOCK);
        Ok(Self { reader, format: Format { length: None, ..format }, block })
    }

    pub fn block(&mut self) -> Result<Option<Vec<f32>>> {
        let frame = self.format.size * self.format.channels;
        let wanted =
            (self.block.next_multiple_of(frame) as u64).min(self.format.length.unwrap_or(!0));
        let mut bytes = Vec::with_capacity(wanted as usize);
        let found =
            self.reader.by_ref().take(wanted).read_to_end(&mut bytes).map_err(unreadable)?;
        if let Some(length) = &mut self.format.length {
            *length -= found as u64;
            if (found as u64) < wanted && *length >= frame as u64 {
                return Err(Error::new(format!(
                    "the recording is cut short: its header promises {length} more bytes; copy or \
                     export it again"
                )));
            }
        }
        Ok((found >= frame).then(|| self.format.decode(&mut bytes[..found - found % frame])))
    }

    /// Passes over up to this many frames, and returns how many.
    pub fn skip(&mut self, frames: u64) -> Result<u64> {
        let frame = (self.format.size * self.format.channels) as u64;
        let position = self.reader.stream_position().map_err(unreadable)?;
        let left = self.reader.get_ref().byte_len().unwrap_or(0).saturating_sub(position);
        let frames = frames.min(left.min(self.format.length.unwrap_or(left)) / frame);
        self.reader.seek_relative((frames * frame) as i64).map_err(unreadable)?;
        self.format.length = self.format.length.map(|length| length - frames * frame);
        Ok(frames)
    }
}

/// The next bytes of a header.
pub(super) fn header_bytes<const N: usize>(reader: &mut Reader) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => damaged("it ends before its samples begin"),
        _ => unreadable(error),
    })?;
    Ok(bytes)
}

pub(super) fn htk_header(reader: &mut Reader) -> Result<Option<Format>> {
    let header = htk::waveform(&header_bytes::<{ htk::HEADER }>(reader)?);
    Ok(header.map(|header| Format {
        rate: header.rate(),
        channels: 1,
        coding: Coding::Signed,
        size: header.size,
        big_endian: header.big_endian,
        length: Some((header.frames * header.size) as u64),
    }))
}
