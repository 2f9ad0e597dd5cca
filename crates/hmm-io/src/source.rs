//! From a path to bytes, and from bytes to text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;

use crate::{Error, Result};

/// The largest file that is read, after decompression: line numbers then fit 32 bits.
pub const MAX_BYTES: u64 = u32::MAX as u64;

/// The most columns in a file, far above the width of any frame of features.
pub const MAX_COLUMNS: usize = 100_000;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// How much text, from its first byte outside ASCII, the encoding is judged by.
const ENCODING_SAMPLE: usize = 1 << 16;

/// A file's bytes, decompressed if it is gzipped.
pub fn read_bytes(path: impl AsRef<Path>) -> Result<Vec<u8>> {
    let read = || {
        let unreadable = |error| Error::new(format!("cannot be read: {error}"));
        let file = File::open(&path).map_err(unreadable)?;
        let bytes = read_limited(&file, file.metadata().map_err(unreadable)?.len(), unreadable)?;
        Ok(gunzip(&bytes)?.unwrap_or(bytes))
    };
    read().map_err(|error: Error| error.in_file(&path))
}

/// A file's text, decompressed if it is gzipped, from UTF-8, UTF-16 or a legacy encoding.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    Ok(decode(&read_bytes(path)?).into_owned())
}

/// The content of gzipped bytes; `None` if they are not gzipped.
pub(crate) fn gunzip(bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let damaged = |error| {
        Error::new(format!("the gzip data is cut short or damaged ({error}); copy it again"))
    };
    let unpack = || read_limited(MultiGzDecoder::new(bytes), bytes.len() as u64, damaged);
    bytes.starts_with(&GZIP_MAGIC).then(unpack).transpose()
}

fn read_limited(
    reader: impl Read,
    expected: u64,
    failed: impl Fn(std::io::Error) -> Error,
) -> Result<Vec<u8>> {
    let too_large =
        || Error::new("it holds more than 4 GiB, the limit; split it into smaller files");
    if expected > MAX_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    let count = reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(failed)?;
    if count as u64 > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// Text without its byte-order mark. UTF-8 is not copied.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + ENCODING_SAMPLE);
    let mut detector = chardetng::EncodingDetector::new();
    detector.feed(&bytes[end.saturating_sub(2 * ENCODING_SAMPLE)..end], end == bytes.len());
    detector.guess(None, true).decode(bytes).0
}

/// The lines of a text with their numbers from 1. A line ends at LF, CR LF or CR.
pub(crate) fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..).zip(text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')))
}

pub(crate) fn check_width(columns: usize) -> Result<()> {
    if columns <= MAX_COLUMNS {
        return Ok(());
    }
    Err(Error::new(format!(
        "there are {columns} columns, and the limit is {MAX_COLUMNS}; put one step on each row"
    )))
}
