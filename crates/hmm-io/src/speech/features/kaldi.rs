//! Reading Kaldi's archives: each entry is a key, a space, and a binary or a text object.

use std::io::{BufRead, Read};

use ndarray::Array2;

use super::{Features, Layout, compressed, numbers};
use crate::error::quoted;
use crate::source::{decode, unreadable};
use crate::speech::lines::number;
use crate::{Error, Result};

/// What a binary object starts with.
pub(super) const BINARY: &[u8] = b"\0B";

/// The size of an integer, which is written before each.
pub(super) const INTEGER: u8 = 4;

/// More than the longest name of a type.
const TYPE_NAME: u64 = 8;

pub(super) type Object = (Array2<f64>, Layout);

/// Whether a file starts with a binary object or a bracket of numbers, after a key or not.
pub(super) fn is_archive(head: &[u8]) -> bool {
    let (key, object) = split_key(head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head));
    let is_number =
        |word: &[u8]| str::from_utf8(word).is_ok_and(|word| word.parse::<f64>().is_ok());
    let mut words = object.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    object.starts_with(BINARY) && object.get(BINARY.len()).is_some_and(|&next| next != 0)
        || !key.contains(&b',') && words.next() == Some(b"[") && words.next().is_some_and(is_number)
}

/// A lone matrix has no key.
fn split_key(bytes: &[u8]) -> (&[u8], &[u8]) {
    let bytes = bytes.trim_ascii_start();
    if bytes.starts_with(BINARY) || matches!(bytes, [b'[', b' ' | b'\n' | b'\r', ..]) {
        return (&[], bytes);
    }
    let end = bytes.iter().position(u8::is_ascii_whitespace).unwrap_or(bytes.len());
    let (key, rest) = bytes.split_at(end);
    (key, rest.strip_prefix(b" ").unwrap_or(rest))
}

/// An object with no key is named `stem`.
pub(super) fn parse(bytes: &[u8], stem: String) -> Result<Vec<Features>> {
    let is_binary = split_key(bytes).1.starts_with(BINARY);
    let text = (!is_binary).then(|| decode(bytes).replace("\r\n", "\n").replace('\r', "\n"));
    let mut rest = text.as_ref().map_or(bytes, String::as_bytes);
    let mut entries = Vec::new();
    while !rest.trim_ascii_start().is_empty() {
        let key;
        (key, rest) = split_key(rest);
        let id = if key.is_empty() { stem.clone() } else { decode(key).into_owned() };
        let named = |error: Error| Error::new(format!("entry {}: {}", quoted(&id), error.reason));
        let (frames, layout) = object(&mut rest).map_err(named)?;
        entries.push(Features { id, frames, layout });
    }
    Ok(entries)
}

/// Reads one object, and no more.
pub(super) fn object(reader: &mut dyn BufRead) -> Result<Object> {
    if reader.fill_buf().map_err(unreadable)?.first() != BINARY.first() {
        return text(reader);
    }
    take(reader, BINARY.len())?;
    if reader.fill_buf().map_err(unreadable)?.first() == Some(&INTEGER) {
        return integers(reader);
    }
    let mut name = Vec::new();
    reader.take(TYPE_NAME).read_until(b' ', &mut name).map_err(unreadable)?;
    let (layout, is_matrix, size) = match &name[..] {
        b"FM " => (Layout::Matrix, true, 4),
        b"DM " => (Layout::DoubleMatrix, true, 8),
        b"FV " => (Layout::Vector, false, 4),
        b"DV " => (Layout::DoubleVector, false, 8),
        name => return Ok((compressed::read(name, reader)?, Layout::Matrix)),
    };
    let shape = (count(reader)?, if is_matrix { count(reader)? } else { 1 });
    let bytes = take(reader, shape.0.saturating_mul(shape.1).saturating_mul(size))?;
    let values = match size {
        4 => numbers(&bytes, f32::from_le_bytes),
        _ => numbers(&bytes, f64::from_le_bytes),
    };
    Ok((matrix(shape, values), layout))
}

/// Rows without columns are no rows, whatever a header claims.
pub(super) fn matrix((rows, columns): (usize, usize), values: Vec<f64>) -> Array2<f64> {
    let shape = if rows == 0 || columns == 0 { (0, columns.min(1)) } else { (rows, columns) };
    Array2::from_shape_vec(shape, values).expect("the values were counted")
}

/// The next bytes. Memory grows only as they arrive.
pub(super) fn take(reader: &mut dyn BufRead, count: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take(count as u64).read_to_end(&mut bytes).map_err(unreadable)? < count {
        return Err(Error::new("the file ends in the middle of it; copy it again"));
    }
    Ok(bytes)
}

fn integer(bytes: &[u8]) -> Result<i32> {
    match *bytes {
        [INTEGER, a, b, c, d] => Ok(i32::from_le_bytes([a, b, c, d])),
        _ => Err(unknown()),
    }
}

fn count(reader: &mut dyn BufRead) -> Result<usize> {
    integer(&take(reader, 1 + usize::from(INTEGER))?)?.try_into().map_err(|_| unknown())
}

fn integers(reader: &mut dyn BufRead) -> Result<Object> {
    let (length, size) = (count(reader)?, 1 + usize::from(INTEGER));
    let bytes = take(reader, length.saturating_mul(size))?;
    let values = bytes.chunks(size).map(|bytes| integer(bytes).map(f64::from));
    Ok((matrix((length, 1), values.collect::<Result<_>>()?), Layout::Integers))
}

pub(super) fn unknown() -> Error {
    Error::new("it is damaged, or is not a matrix, a vector or a list of integers")
}

/// Integers run to the end of the line. Brackets on one line hold a vector, and otherwise a matrix.
fn text(reader: &mut dyn BufRead) -> Result<Object> {
    let mut next_line = || {
        let mut line = Vec::new();
        let length = reader.read_until(b'\n', &mut line).map_err(unreadable)?;
        Ok((length > 0).then(|| String::from_utf8_lossy(&line).into_owned()))
    };
    let first: String = next_line()?.unwrap_or_default();
    let Some(opened) = first.trim_start().strip_prefix('[') else {
        let whole = |word: &str| word.parse::<i32>().map(f64::from).map_err(|_| unknown());
        let values: Vec<_> = first.split_whitespace().map(whole).collect::<Result<_>>()?;
        return Ok((matrix((values.len(), 1), values), Layout::Integers));
    };
    let (mut values, mut rows, mut width) = (Vec::new(), 0, 0);
    let mut line = opened.to_owned();
    let is_vector = line.trim_end().ends_with(']');
    loop {
        let closed = line.trim_end().strip_suffix(']');
        let before = values.len();
        for word in closed.unwrap_or(&line).split_whitespace() {
            values.push(number(word, "a value").or_else(|error| word.parse().map_err(|_| error))?);
        }
        let found = values.len() - before;
        if found > 0 {
            rows += 1;
            if rows > 1 && found != width {
                return Err(Error::new(format!("row {rows} has {found} values, not {width}")));
            }
            width = found;
        }
        if closed.is_some() {
            break;
        }
        line = next_line()?.ok_or_else(|| Error::new("its [ is never closed; is it cut short?"))?;
    }
    Ok(if is_vector {
        (matrix((width, 1), values), Layout::Vector)
    } else {
        (matrix((rows, width), values), Layout::Matrix)
    })
}
