//! NIST SPHERE headers: lines of `name -type value`, padded to a stated size.

use std::io::Read;

use super::damaged;
use super::pcm::{Coding, Format, Reader, header_bytes};
use crate::error::quoted;
use crate::source::unreadable;
use crate::{Error, Result};

pub(super) const MAGIC: &[u8] = b"NIST_1A\n";

/// The magic line and the one that gives the header's size.
const PREAMBLE: usize = 16;

/// Reads up to the first sample.
pub(super) fn header(reader: &mut Reader) -> Result<Option<Format>> {
    let preamble = header_bytes::<PREAMBLE>(reader)?;
    let size = String::from_utf8_lossy(&preamble[MAGIC.len()..]).trim().parse::<u64>().ok();
    let rest = size.and_then(|size| size.checked_sub(PREAMBLE as u64));
    let rest = rest.ok_or_else(|| damaged("its header has no size"))?;
    let mut bytes = Vec::new();
    reader.take(rest).read_to_end(&mut bytes).map_err(unreadable)?;
    let text = String::from_utf8_lossy(&bytes);
    let field = |wanted: &str| {
        let mut lines = text.lines().map(str::split_whitespace);
        lines.find_map(|mut words| (words.next()? == wanted).then(|| words.nth(1))?)
    };
    let count = |name: &str| field(name).and_then(crate::number::plain).map(|count| count as u32);
    let (coding, usual_size) = coding(field("sample_coding").unwrap_or("pcm"))?;
    let big_endian = match field("sample_byte_format").unwrap_or("01") {
        "0" | "1" | "01" | "012" | "0123" | "mu-law" => false,
        "10" | "210" | "3210" => true,
        other => return Err(compressed(other)),
    };
    let rate = count("sample_rate").ok_or_else(|| damaged("its header has no sample_rate"))?;
    let channels = count("channel_count").unwrap_or(1) as usize;
    let size = count("sample_n_bytes").unwrap_or(usual_size) as usize;
    let frame = (channels as u64).saturating_mul(size as u64);
    let length = count("sample_count").map(|frames| u64::from(frames).saturating_mul(frame));
    Format { rate, channels, coding, size, big_endian, length }.checked().map(Some)
}

/// With the usual number of bytes in a sample.
fn coding(name: &str) -> Result<(Coding, u32)> {
    match name {
        "pcm" => Ok((Coding::Signed, 2)),
        "ulaw" | "mu-law" => Ok((Coding::MuLaw, 1)),
        "alaw" => Ok((Coding::ALaw, 1)),
        other => Err(compressed(other)),
    }
}

fn compressed(method: &str) -> Error {
    let method = quoted(method);
    Error::new(format!("its samples are packed as {method}; unpack them with `sph2pipe -f wav`"))
}
