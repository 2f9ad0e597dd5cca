//! Writing Kaldi's archives and scripts.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use super::kaldi::{BINARY, INTEGER};
use super::{Features, Layout, compressed};
use crate::error::quoted;
use crate::source::unreadable;
use crate::speech::lines::field;
use crate::{Result, write_atomically};

/// How an archive holds its numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    /// Exactly, in the precision of each entry's [`Layout`].
    #[default]
    Binary,
    /// The same in decimal.
    Text,
    /// Matrices lose precision and take a byte for each value; the rest is binary.
    Compressed,
}

/// Writes an archive atomically, and returns each entry's key and offset for [`write_script`]. In a
/// key, `_` takes the place of white space.
pub fn write_archive(
    path: impl AsRef<Path>,
    entries: &[Features],
    encoding: Encoding,
) -> Result<Vec<(String, u64)>> {
    let (mut index, mut keys, mut position) = (Vec::new(), HashSet::new(), 0);
    write_atomically(path, |file| {
        for entry in entries {
            let key = field(&entry.id);
            if !keys.insert(key.clone()) {
                return Err(io::Error::other(format!("two entries are named {}", quoted(&key))));
            }
            let mut bytes = format!("{key} ").into_bytes();
            index.push((key, position + bytes.len() as u64));
            object(entry, encoding, &mut bytes)?;
            file.write_all(&bytes)?;
            position += bytes.len() as u64;
        }
        Ok(())
    })?;
    Ok(index)
}

/// Writes the script that points into an archive, by its absolute path.
pub fn write_script(path: impl AsRef<Path>, archive: &Path, index: &[(String, u64)]) -> Result<()> {
    let absolute =
        std::path::absolute(archive).map_err(|error| unreadable(error).in_file(archive))?;
    let archive = absolute.display();
    write_atomically(path, |file| {
        index.iter().try_for_each(|(key, offset)| writeln!(file, "{key} {archive}:{offset}"))
    })
}

fn object(entry: &Features, encoding: Encoding, file: &mut Vec<u8>) -> io::Result<()> {
    let Features { frames, layout, .. } = entry;
    let (is_double, is_matrix) = (!layout.is_single(), layout.is_matrix());
    if encoding == Encoding::Text {
        return text(entry, file);
    }
    let integer = |file: &mut Vec<u8>, value: i32| {
        file.push(INTEGER);
        file.extend(value.to_le_bytes());
    };
    let count = |count: usize| i32::try_from(count).map_err(io::Error::other);
    file.extend(BINARY);
    if *layout == Layout::Integers {
        integer(file, count(frames.len())?);
        frames.iter().for_each(|&value| integer(file, value as i32));
        return Ok(());
    }
    if encoding == Encoding::Compressed && is_matrix && !frames.is_empty() {
        return compressed::write(frames.view(), file);
    }
    file.extend([if is_double { b'D' } else { b'F' }, if is_matrix { b'M' } else { b'V' }, b' ']);
    // Kaldi's empty matrix has no columns either.
    let shape = if frames.is_empty() { [0, 0] } else { [frames.nrows(), frames.ncols()] };
    for &length in if is_matrix { shape.to_vec() } else { vec![frames.len()] }.iter() {
        integer(file, count(length)?);
    }
    if is_double {
        file.extend(frames.iter().flat_map(|value| value.to_le_bytes()));
    } else {
        file.extend(frames.iter().flat_map(|&value| (value as f32).to_le_bytes()));
    }
    Ok(())
}

/// A matrix has a new line before each row; a vector has none.
fn text(entry: &Features, file: &mut Vec<u8>) -> io::Result<()> {
    let (open, close) = if entry.layout == Layout::Integers { ("", "\n") } else { (" [ ", "]\n") };
    file.extend(open.bytes());
    for (place, &value) in entry.frames.iter().enumerate() {
        if entry.layout.is_matrix() && place % entry.frames.ncols() == 0 {
            file.extend(b"\n  ");
        }
        match entry.layout {
            Layout::Integers => write!(file, "{value} "),
            Layout::DoubleMatrix | Layout::DoubleVector => write!(file, "{value:?} "),
            _ => write!(file, "{:?} ", value as f32),
        }?;
    }
    file.write_all(close.as_bytes())
}
