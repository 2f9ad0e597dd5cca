//! HTK's parameter files: a 12-byte header, then floats or 16-bit integers.

use std::io;
use std::path::Path;

use ndarray::{Array2, ArrayView2};

use super::kind::{CHECKSUM, COMPRESSED, QUANTISED};
use super::{Features, Layout, ParameterKind, bounds, numbers};
use crate::{Error, MAX_BYTES, Result, write_atomically};

pub(crate) const HEADER: usize = 12;

/// HTK counts time in units of 100 ns.
pub(crate) const TICKS: f64 = 1e7;

/// A compressed file starts with a scale and an offset for each column, which take the room of this
/// many frames and are counted as such.
const SCALE_FRAMES: usize = 4;

const CHECKSUM_MODULUS: u32 = 36_897;

/// What an HTK file says about its frames.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HtkHeader {
    /// What they are, and how they are stored.
    pub kind: ParameterKind,
    /// The seconds from one frame to the next.
    pub period: f64,
}

/// The header as it stands.
pub(crate) struct Header {
    pub frames: usize,
    ticks: u32,
    /// The bytes in a frame.
    pub size: usize,
    kind: ParameterKind,
    pub big_endian: bool,
}

impl Header {
    /// The format has no signature and either byte order, so these are the plausible readings.
    fn readings(bytes: &[u8]) -> impl Iterator<Item = Self> {
        let is_utf16 = bytes.starts_with(b"\xff\xfe");
        let bytes = bytes.get(..HEADER).filter(|_| !is_utf16);
        [true, false].into_iter().filter_map(move |big_endian| {
            let bytes = bytes?;
            let field = |at: usize, size: usize| {
                let (bytes, push) = (bytes[at..at + size].iter(), |n, &b| n << 8 | u32::from(b));
                if big_endian { bytes.fold(0, push) } else { bytes.rfold(0, push) }
            };
            let kind = ParameterKind::from_code(field(10, 2) as u16)?;
            let (frames, ticks, size) = (field(0, 4) as usize, field(4, 4), field(8, 2) as usize);
            let header = Self { frames, ticks, size, kind, big_endian };
            let is_plausible = (1..=TICKS as u32).contains(&ticks)
                && size > 0
                && size % header.element() == 0
                && frames as u64 * size as u64 <= MAX_BYTES;
            is_plausible.then_some(header)
        })
    }

    /// The bytes in a value.
    fn element(&self) -> usize {
        if self.kind.has(COMPRESSED) || self.kind.integer_unit().is_some() { 2 } else { 4 }
    }

    fn file_length(&self) -> usize {
        HEADER + self.frames * self.size + if self.kind.has(CHECKSUM) { 2 } else { 0 }
    }

    /// A waveform's rate. The period is too coarse for 44.1 kHz and its kin, so those are preferred.
    pub fn rate(&self) -> u32 {
        let is_near = |&rate: &u32| (TICKS / f64::from(rate) - f64::from(self.ticks)).abs() < 1.0;
        let usual = [11_025, 22_050, 32_000, 44_100, 48_000].into_iter().find(is_near);
        usual.unwrap_or((TICKS / f64::from(self.ticks)).round() as u32)
    }
}

/// The header of a file that holds sound and not features.
pub(crate) fn waveform(head: &[u8]) -> Option<Header> {
    Header::readings(head).find(|header| header.kind.base() == "WAVEFORM" && header.size == 2)
}

pub(crate) fn is_features(head: &[u8]) -> bool {
    waveform(head).is_none() && Header::readings(head).any(|found| found.kind.base() != "WAVEFORM")
}

pub(super) fn parse(bytes: &[u8], id: String) -> Result<Features> {
    let header = Header::readings(bytes).min_by_key(|found| found.file_length() != bytes.len());
    let header = header.ok_or_else(|| Error::new("it does not start with an HTK header"))?;
    let (kind, expected, found) = (header.kind, header.file_length(), bytes.len());
    if kind.has(QUANTISED) {
        return Err(Error::new("it has quantiser indices (_V); copy it without them with HCopy"));
    }
    if expected != found {
        return Err(Error::new(format!(
            "its HTK header promises {expected} bytes, but it has {found}; is it cut short?"
        )));
    }
    let (body, stated) = bytes[HEADER..].split_at(header.frames * header.size);
    let short = if header.big_endian { i16::from_be_bytes } else { i16::from_le_bytes };
    let float = if header.big_endian { f32::from_be_bytes } else { f32::from_le_bytes };
    if stated.try_into().is_ok_and(|stated| short(stated) as u16 != checksum(body, short)) {
        return Err(Error::new("its checksum is wrong, so it is damaged; copy it again"));
    }
    let width = header.size / header.element();
    let values = if kind.has(COMPRESSED) {
        let parts = body.split_at_checked(SCALE_FRAMES * header.size);
        let (tables, body) =
            parts.ok_or_else(|| Error::new("it is compressed but has no scales"))?;
        let tables = numbers(tables, float);
        let (scales, offsets) = tables.split_at(width);
        let columns = scales.iter().zip(offsets).cycle();
        let expand = |(x, (&a, &b)): (f64, (&f64, &f64))| f64::from(((x + b) / a) as f32);
        numbers(body, short).into_iter().zip(columns).map(expand).collect()
    } else if let Some(unit) = kind.integer_unit() {
        numbers(body, |bytes| f64::from(short(bytes)) / unit)
    } else {
        numbers(body, float)
    };
    let frames = Array2::from_shape_vec((values.len() / width, width), values).expect("whole rows");
    let layout = Layout::Htk(HtkHeader { kind, period: f64::from(header.ticks) / TICKS });
    Ok(Features { id, frames, layout })
}

/// The remainder of the body, read as one number with 16-bit digits.
fn checksum(body: &[u8], short: fn([u8; 2]) -> i16) -> u16 {
    let digits = body.as_chunks().0.iter().map(|&bytes| u32::from(short(bytes) as u16));
    digits.fold(0, |remainder, digit| (remainder << 16 | digit) % CHECKSUM_MODULUS) as u16
}

/// Writes a big-endian file atomically, stored as the header's kind says.
pub fn write_htk(path: impl AsRef<Path>, frames: ArrayView2<f64>, header: HtkHeader) -> Result<()> {
    write_atomically(path, |file| {
        let HtkHeader { kind, period } = header;
        let (body, element, extra) = match kind.integer_unit() {
            _ if kind.has(QUANTISED) => {
                return Err(io::Error::other("there are no indices for _V"));
            }
            _ if kind.has(COMPRESSED) => (compress(frames)?, 2, SCALE_FRAMES),
            Some(unit) => (integers(frames, unit)?, 2, 0),
            None => (frames.iter().flat_map(|&x| (x as f32).to_be_bytes()).collect(), 4, 0),
        };
        let size = i16::try_from(element * frames.ncols()).ok().filter(|&size| size > 0);
        let size = size.ok_or_else(|| io::Error::other("HTK files have 1 to 8191 columns"))?;
        let count = i32::try_from(frames.nrows() + extra).map_err(io::Error::other)?;
        let ticks = Some((period * TICKS).round()).filter(|ticks| (1.0..=TICKS).contains(ticks));
        let ticks = ticks.ok_or_else(|| io::Error::other("the period must be 100 ns to 1 s"))?;
        file.write_all(&[count.to_be_bytes(), (ticks as i32).to_be_bytes()].concat())?;
        file.write_all(&[size.to_be_bytes(), kind.0.to_be_bytes()].concat())?;
        file.write_all(&body)?;
        if kind.has(CHECKSUM) {
            file.write_all(&checksum(&body, i16::from_be_bytes).to_be_bytes())?;
        }
        Ok(())
    })
}

fn integers(frames: ArrayView2<f64>, unit: f64) -> io::Result<Vec<u8>> {
    let short = |x: &f64| (x * unit).round() as i16;
    if !frames.iter().all(|x| (f64::from(short(x)) / unit - x).abs() < 1.0 / f64::from(i16::MAX)) {
        return Err(io::Error::other("this kind holds 16-bit integers, and the values do not fit"));
    }
    Ok(frames.iter().flat_map(|x| short(x).to_be_bytes()).collect())
}

/// Each column's range is stretched over ±32767 by A·x − B.
fn compress(frames: ArrayView2<f64>) -> io::Result<Vec<u8>> {
    let (mut scales, mut offsets) = (Vec::new(), Vec::new());
    for column in frames.columns() {
        let (low, high) = bounds(column)?;
        let scale = 2.0 * f32::from(i16::MAX) / (high - low);
        let scale = if scale.is_normal() && scale > 0.0 { scale } else { 1.0 };
        scales.push(scale);
        offsets.push(scale * low.midpoint(high));
    }
    let tables = scales.iter().chain(&offsets).flat_map(|value| value.to_be_bytes());
    let values = frames.iter().zip(scales.iter().zip(&offsets).cycle());
    let shorts = values.map(|(&x, (&a, &b))| (f64::from(a) * x - f64::from(b)).round() as i16);
    Ok(tables.chain(shorts.flat_map(i16::to_be_bytes)).collect())
}
