//! Frames in other tools' files: HTK's parameter files, and Kaldi's archives and scripts.

mod compressed;
pub(super) mod htk;
mod kaldi;
pub(crate) mod kind;
mod npy;
pub(super) mod script;
mod write;

use std::path::Path;

pub use htk::{HtkHeader, write_htk};
pub use kind::ParameterKind;
use ndarray::Array2;
pub use npy::write_npy;
pub use write::{Encoding, write_archive, write_script};

use super::{is_audio, name_parts};
use crate::error::{counted, quoted};
use crate::source::{Source, Text, check_width};
use crate::{Column, Dataset, Error, Format, Result, Sequence};

/// One sequence of frames.
#[derive(Clone, Debug, PartialEq)]
pub struct Features {
    /// Its key in an archive, or the stem of its file's name.
    pub id: String,
    /// A row for each frame. A vector is one column.
    pub frames: Array2<f64>,
    /// How its file held it.
    pub layout: Layout,
}

/// How some [`Features`] are stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// A matrix of 32-bit floats, of text, or compressed.
    Matrix,
    /// A matrix of 64-bit floats.
    DoubleMatrix,
    /// A vector of 32-bit floats, or of text.
    Vector,
    /// A vector of 64-bit floats.
    DoubleVector,
    /// Whole numbers, such as an alignment.
    Integers,
    /// An HTK file.
    Htk(HtkHeader),
}

impl Layout {
    /// Whether its numbers are 32-bit floats.
    pub fn is_single(self) -> bool {
        matches!(self, Self::Matrix | Self::Vector | Self::Htk(_))
    }

    fn is_matrix(self) -> bool {
        matches!(self, Self::Matrix | Self::DoubleMatrix | Self::Htk(_))
    }
}

/// The number of columns in every entry that is not empty.
pub fn common_width(entries: &[Features]) -> Result<usize> {
    let mut filled = entries.iter().filter(|entry| !entry.frames.is_empty());
    let Some(first) = filled.next().or(entries.first()) else { return Ok(0) };
    let width = first.frames.ncols();
    let Some(other) = filled.find(|entry| entry.frames.ncols() != width) else { return Ok(width) };
    let (first, name, found) = (quoted(&first.id), quoted(&other.id), other.frames.ncols());
    Err(Error::new(format!("{name} has {found} columns, but {first} has {width}")))
}

/// The format of a file of features with this extension and start; `None` for any other file.
pub(crate) fn format_of(extension: &str, head: &[u8]) -> Option<Format> {
    match extension {
        "scp" => Some(Format::Script),
        _ if htk::is_features(head) => Some(Format::Htk),
        _ if extension == "ark" || kaldi::is_archive(head) => Some(Format::Kaldi),
        // Its header is damaged. Text with such a name is something else, such as a model.
        "mfc" | "htk" | "plp" | "fbk" if head.contains(&0) => Some(Format::Htk),
        _ => None,
    }
}

/// Whether a file is for [`read_features`]. Only its start is looked at.
pub fn is_features(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    let holds_them = |source: Source| {
        !is_audio(source.block()) && format_of(&name_parts(path).1, source.block()).is_some()
    };
    path.is_file() && Source::open(path).is_ok_and(holds_them)
}

/// Reads an HTK file, a Kaldi archive, or all that a script (`.scp`) lists.
pub fn read_features(path: impl AsRef<Path>) -> Result<Vec<Features>> {
    let path = path.as_ref();
    let read = |source: Source| {
        let format = format_of(&name_parts(path).1, source.block()).ok_or_else(not_features)?;
        parse(source, path, format)
    };
    Source::open(path).and_then(read).map_err(|error| error.in_file(path))
}

fn not_features() -> Error {
    Error::new("it is not a file of HTK or Kaldi features")
}

fn parse(source: Source, path: &Path, format: Format) -> Result<Vec<Features>> {
    let stem = name_parts(path).0;
    match format {
        Format::Htk => Ok(vec![htk::parse(&source.into_bytes()?, stem)?]),
        Format::Kaldi => kaldi::parse(&source.into_bytes()?, stem),
        _ => {
            let entries = script::parse(&Text::new(source).into_string()?, path)?;
            let load = |entry: script::Entry| {
                let at_line = |error: Error| Error::new(error.to_string()).at_line(entry.line);
                Ok(Features { id: entry.id, ..entry.location.load().map_err(at_line)? })
            };
            entries.into_iter().map(load).collect()
        }
    }
}

/// Each entry as a sequence, with columns named by their positions.
pub(crate) fn dataset(source: Source, path: &Path, format: Format) -> Result<Dataset> {
    let (entries, empty): (Vec<_>, Vec<_>) =
        parse(source, path, format)?.into_iter().partition(|entry| !entry.frames.is_empty());
    if entries.is_empty() {
        return Err(Error::new("it holds no frames"));
    }
    let width = common_width(&entries)?;
    check_width(width)?;
    let mut sequences = Sequence::from_lengths(entries.iter().map(|entry| entry.frames.nrows()));
    let rows = sequences.last().map_or(0, |last| last.rows.end);
    let mut columns: Vec<_> = vec![Vec::new(); width];
    columns.iter_mut().for_each(|column| crate::column::make_room(column, rows));
    for (Features { id, frames, .. }, sequence) in entries.into_iter().zip(&mut sequences) {
        if frames.as_slice().is_none_or(hmm_kernels::math::any_infinite)
            && let Some(((row, _), _)) =
                frames.indexed_iter().find(|(_, value)| value.is_infinite())
        {
            let name = quoted(&id);
            return Err(Error::new(format!("row {} of {name} has an infinite value", row + 1)));
        }
        columns.iter_mut().zip(frames.columns()).for_each(|(all, values)| all.extend(values));
        sequence.id = Some(id);
    }
    let column = |(position, values): (usize, _)| Column::of_numbers(position.to_string(), values);
    let note = |first: &Features| {
        let sequences = counted(empty.len(), "empty sequence");
        format!("left out {sequences}, from {} on", quoted(&first.id))
    };
    let (columns, notes) = ((1..).zip(columns).map(column).collect(), empty.first().map(note));
    Ok(Dataset { format, columns, sequences, notes: Vec::from_iter(notes), ..Dataset::default() })
}

/// The numbers in some bytes.
fn numbers<const N: usize, T: Into<f64>>(bytes: &[u8], read: impl Fn([u8; N]) -> T) -> Vec<f64> {
    bytes.as_chunks().0.iter().map(|&bytes| read(bytes).into()).collect()
}

/// The least and the greatest of some values, which are to be compressed.
fn bounds<'a>(values: impl IntoIterator<Item = &'a f64>) -> std::io::Result<(f32, f32)> {
    let mut values = values.into_iter().map(|&value| value as f32);
    let widen = |(low, high): (f32, f32), value: f32| {
        (2.0 * value).is_finite().then(|| (low.min(value), high.max(value)))
    };
    let bounds = values.try_fold((f32::MAX, f32::MIN), widen);
    bounds.ok_or_else(|| std::io::Error::other("missing or huge values cannot be compressed"))
}
