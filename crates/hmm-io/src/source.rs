//! From a path to bytes, and from bytes to text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs::{Decoder, Encoding};
use flate2::read::MultiGzDecoder;

use crate::{Error, Result};

/// The largest file that is read, after decompression: line numbers then fit 32 bits.
pub const MAX_BYTES: u64 = u32::MAX as u64;

/// The most columns in a file, far above the width of any frame of features.
pub const MAX_COLUMNS: usize = 100_000;

pub(crate) const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// How many bytes are read at a time: few enough to stay in the cache until they are parsed.
const BLOCK: usize = 1 << 18;

/// How much text, from its first byte outside ASCII, the encoding is judged by.
const ENCODING_SAMPLE: usize = 1 << 14;

/// A file's bytes, decompressed if it is gzipped.
pub fn read_bytes(path: impl AsRef<Path>) -> Result<Vec<u8>> {
    Source::open(path.as_ref()).and_then(Source::into_bytes).map_err(|error| error.in_file(&path))
}

/// A file's text, decompressed if it is gzipped, from UTF-8, UTF-16 or a legacy encoding.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    let text = Source::open(path.as_ref()).map(Text::new).and_then(Text::into_string);
    text.map_err(|error| error.in_file(&path))
}

/// Decompressed bytes, a block at a time.
pub(crate) struct Source<'a> {
    reader: Box<dyn Read + 'a>,
    gzipped: bool,
    block: Vec<u8>,
    total: u64,
    /// The size on disk, if known.
    size: usize,
}

impl<'a> Source<'a> {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        check_size(size)?;
        Ok(Self { size: size as usize, ..Self::new(file)? })
    }

    pub fn new(reader: impl Read + 'a) -> Result<Self> {
        let mut source =
            Self { reader: Box::new(reader), gzipped: false, block: Vec::new(), total: 0, size: 0 };
        source.advance()?;
        if source.block.starts_with(&GZIP_MAGIC) {
            let packed = Cursor::new(source.block).chain(source.reader);
            let reader = Box::new(MultiGzDecoder::new(packed));
            source = Self { reader, gzipped: true, block: Vec::new(), total: 0, size: 0 };
            source.advance()?;
        }
        Ok(source)
    }

    /// The current block, which at first is the start of the file.
    pub fn block(&self) -> &[u8] {
        &self.block
    }

    fn is_last(&self) -> bool {
        self.block.len() < BLOCK
    }

    fn advance(&mut self) -> Result<()> {
        self.block.clear();
        self.block.reserve(BLOCK);
        let count = self.reader.by_ref().take(BLOCK as u64).read_to_end(&mut self.block);
        self.total += count.map_err(if self.gzipped { damaged } else { unreadable })? as u64;
        check_size(self.total)
    }

    pub fn into_bytes(mut self) -> Result<Vec<u8>> {
        let mut bytes = self.block.clone();
        while !self.is_last() {
            self.advance()?;
            bytes.extend_from_slice(&self.block);
        }
        Ok(bytes)
    }
}

/// A window that slides over a source's text.
pub(crate) struct Text<'a> {
    source: Source<'a>,
    /// Chosen at the first byte outside ASCII.
    decoder: Option<Decoder>,
    window: String,
}

impl<'a> Text<'a> {
    pub fn new(source: Source<'a>) -> Self {
        let mut text = Self { source, decoder: None, window: String::new() };
        text.decode();
        text
    }

    pub fn window(&self) -> &str {
        &self.window
    }

    /// The window without the line that its end cuts through, unless that is its only one.
    pub fn whole_lines(&self) -> &str {
        let end = self.window.rfind(['\n', '\r']).filter(|_| !self.is_last());
        &self.window[..end.unwrap_or(self.window.len())]
    }

    /// A guess at the length of the whole text, which may be far too low.
    pub fn expected_length(&self) -> usize {
        self.source.size
    }

    /// Whether the window reaches the end of the file.
    pub fn is_last(&self) -> bool {
        self.source.is_last()
    }

    /// Drops the first `used` bytes of the window, and adds a block to its end.
    pub fn advance(&mut self, used: usize) -> Result<()> {
        self.window.drain(..used);
        self.source.advance()?;
        self.decode();
        Ok(())
    }

    pub fn into_string(mut self) -> Result<String> {
        while !self.is_last() {
            self.advance(0)?;
        }
        Ok(self.window)
    }

    fn decode(&mut self) {
        let (block, last) = (self.source.block(), self.source.is_last());
        if self.decoder.is_none() && !block.is_ascii() {
            self.decoder = Some(encoding_of(block, last).new_decoder());
        }
        let Some(decoder) = &mut self.decoder else {
            return self.window.push_str(str::from_utf8(block).expect("ASCII"));
        };
        let room = decoder.max_utf8_buffer_length(block.len()).expect("a block is small");
        let mut decoded = String::with_capacity(room);
        let _ = decoder.decode_to_string(block, &mut decoded, last);
        self.window.push_str(&decoded);
    }
}

/// Text without its byte-order mark. UTF-8 is not copied.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_of(bytes, true).decode(bytes).0
}

/// The encoding of text that has no byte-order mark, which would overrule it.
fn encoding_of(bytes: &[u8], is_whole: bool) -> &'static Encoding {
    let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + ENCODING_SAMPLE);
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    detector.feed(&bytes[..end], is_whole && end == bytes.len());
    detector.guess(None, chardetng::Utf8Detection::Allow)
}

pub(crate) fn unreadable(error: io::Error) -> Error {
    Error::new(format!("cannot be read: {error}"))
}

fn damaged(error: io::Error) -> Error {
    Error::new(format!("the gzip data is cut short or damaged ({error}); copy it again"))
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    Err(Error::new("it holds more than 4 GiB, the limit; split it into smaller files"))
}

/// The lines of a text with their numbers from 1. A line ends at LF, CR LF or CR.
pub(crate) fn numbered_lines(mut text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..).zip(std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
        let line = (!text.is_empty()).then_some(&text[..end]);
        text = after_line_end(&text[end..]);
        line
    }))
}

/// What follows the line end that a text starts with.
pub(crate) fn after_line_end(text: &str) -> &str {
    text.strip_prefix("\r\n").or_else(|| text.get(1..)).unwrap_or("")
}

/// Whether a line is the fence that comes along when data is copied out of Markdown.
pub(crate) fn is_fence(line: &str) -> bool {
    line.starts_with("```")
}

pub(crate) fn check_width(columns: usize) -> Result<()> {
    if columns <= MAX_COLUMNS {
        return Ok(());
    }
    Err(Error::new(format!(
        "there are {columns} columns, and the limit is {MAX_COLUMNS}; put one step on each row"
    )))
}
