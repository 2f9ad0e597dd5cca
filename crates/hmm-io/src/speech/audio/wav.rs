//! WAV headers: RIFF, its big-endian form RIFX, and RF64 for long recordings.

use std::io::{Read, Seek};

use super::damaged;
use super::pcm::{Coding, Format, Reader, header_bytes};
use crate::Result;
use crate::source::unreadable;

const INTEGERS: u64 = 1;
const FLOATS: u64 = 3;
const A_LAW: u64 = 6;
const MU_LAW: u64 = 7;
/// The real tag then starts the identifier at byte 24.
const EXTENSIBLE: u64 = 0xfffe;

/// As much of a chunk as is ever looked at.
const FIELDS: u64 = 40;

/// Programs that write to a pipe leave a length near 2³¹ or 2³², since they cannot know it.
const PLACEHOLDERS: [std::ops::RangeInclusive<u64>; 2] =
    [0x7ff0_0000..=0x8000_0000, 0xfff0_0000..=0xffff_ffff];

pub(super) fn is_wav(head: &[u8]) -> bool {
    matches!(head.get(..4), Some(b"RIFF" | b"RIFX" | b"RF64" | b"BW64"))
        && head.get(8..12) == Some(b"WAVE")
}

/// The start of a chunk's content.
struct Fields {
    bytes: Vec<u8>,
    big_endian: bool,
}

impl Fields {
    fn number(&self, at: usize, size: usize) -> Result<u64> {
        let bytes =
            self.bytes.get(at..at + size).ok_or_else(|| damaged("a header is too short"))?;
        let push = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        Ok(if self.big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) })
    }
}

/// Reads up to the first sample. `None` means that the samples are compressed.
pub(super) fn header(reader: &mut Reader) -> Result<Option<Format>> {
    let start = header_bytes::<12>(reader)?;
    let big_endian = start.starts_with(b"RIFX");
    let size_in = |head: &[u8]| Fields { bytes: head.to_vec(), big_endian }.number(4, 4);
    let (mut description, mut long_length) = (None, None);
    let length = loop {
        let head = header_bytes::<8>(reader)?;
        let size = size_in(&head)?;
        if head.starts_with(b"data") {
            break size;
        }
        let mut fields = Fields { bytes: Vec::new(), big_endian };
        let read = reader.take(size.min(FIELDS)).read_to_end(&mut fields.bytes);
        let rest = size.next_multiple_of(2) - read.map_err(unreadable)? as u64;
        reader.seek_relative(rest as i64).map_err(unreadable)?;
        match &head[..4] {
            b"fmt " => description = Some(fields),
            b"ds64" => long_length = Some(fields.number(8, 8)?).filter(|&length| length > 0),
            [0, 0, 0, 0] => return Err(damaged("zeros stand where its samples should begin")),
            _ => {}
        }
    };
    let description = description.ok_or_else(|| damaged("its format is not given"))?;
    let position = reader.stream_position().map_err(unreadable)?;
    // A recorder that was stopped early leaves the header of an empty file.
    let is_unfinished = length == 0 && size_in(&start)? + 8 <= position;
    let is_unknown = is_unfinished || PLACEHOLDERS.iter().any(|range| range.contains(&length));
    format(&description, if is_unknown { long_length } else { Some(length) })
}

fn format(fields: &Fields, length: Option<u64>) -> Result<Option<Format>> {
    let (channels, frame) = (fields.number(2, 2)? as usize, fields.number(12, 2)? as usize);
    let needed = fields.number(14, 2)?.div_ceil(8) as usize;
    // A sample may sit in a wider container, and some writers get the frame's size wrong.
    let size = frame.checked_div(channels).unwrap_or(0).max(needed);
    let tag = match fields.number(0, 2)? {
        EXTENSIBLE => fields.number(24, 4)?,
        tag => tag,
    };
    let coding = match tag {
        INTEGERS if size == 1 => Coding::Unsigned,
        INTEGERS => Coding::Signed,
        FLOATS => Coding::Float,
        A_LAW => Coding::ALaw,
        MU_LAW => Coding::MuLaw,
        _ => return Ok(None),
    };
    let (rate, big_endian) = (fields.number(4, 4)? as u32, fields.big_endian);
    Format { rate, channels, coding, size, big_endian, length }.checked().map(Some)
}
