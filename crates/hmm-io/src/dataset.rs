//! The one form that every source is read into.

use std::ops::Range;
use std::path::PathBuf;

use ndarray::Array2;

use crate::error::{listed, quoted};
use crate::{Column, Error, Format, Result};

/// Sequences laid end to end in named columns. There is at least one row and one column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dataset {
    /// The file.
    pub path: PathBuf,
    /// Its format.
    pub format: Format,
    /// Whether the file names its columns. If not, each is named by its position from 1, or is
    /// the one column `symbol` or `word`.
    pub named: bool,
    /// The observations.
    pub columns: Vec<Column>,
    /// The columns asked for in [`Options::extras`](crate::Options::extras), in that order.
    pub extras: Vec<Column>,
    /// The sequences in order of first appearance. They cover all rows, and none is empty.
    pub sequences: Vec<Sequence>,
    /// The name of the column that gave the sequences' ids.
    pub id_column: Option<String>,
    /// The name of the column by which the rows were ordered.
    pub time_column: Option<String>,
    /// Whether it was read with [`Options::keep_rows`](crate::Options::keep_rows).
    pub keeps_rows: bool,
    /// Each row's date, time or step number as the file spells it; missing for a step that the file
    /// leaves out. A date that several sequences share may be among the names more than once.
    pub dates: Option<Column>,
    /// Each row's label, from a table's label column or the tags of tagged words.
    pub row_labels: Option<Column>,
    /// Each row's line in the file, from 1; 0 for a step that the file leaves out. Empty if the
    /// format has no lines.
    pub lines: Vec<u32>,
    /// What the reader decided or changed, for the user to see.
    pub notes: Vec<String>,
}

/// One sequence of a [`Dataset`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sequence {
    /// Its rows.
    pub rows: Range<usize>,
    /// Its name in the file.
    pub id: Option<String>,
    /// Its class. `None` too when its rows have different labels.
    pub label: Option<String>,
    /// Its speaker or subject.
    pub group: Option<String>,
}

impl Sequence {
    /// Nameless sequences of the given lengths, end to end.
    pub(crate) fn from_lengths(lengths: impl IntoIterator<Item = usize>) -> Vec<Self> {
        let mut end = 0;
        let next = |length| {
            end += length;
            Self { rows: end - length..end, ..Self::default() }
        };
        lengths.into_iter().map(next).collect()
    }
}

impl Dataset {
    /// The number of rows in all sequences.
    pub fn rows(&self) -> usize {
        self.sequences.last().map_or(0, |last| last.rows.end)
    }

    /// The number of rows in each sequence.
    pub fn lengths(&self) -> Vec<usize> {
        self.sequences.iter().map(|sequence| sequence.rows.len()).collect()
    }

    /// The names of the observed columns.
    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.name.as_str()).collect()
    }

    /// Each sequence's label, if every one has one.
    pub fn labels(&self) -> Option<Vec<&str>> {
        self.sequences.iter().map(|sequence| sequence.label.as_deref()).collect()
    }

    /// Each sequence's speaker or subject, if every one has one.
    pub fn groups(&self) -> Option<Vec<&str>> {
        self.sequences.iter().map(|sequence| sequence.group.as_deref()).collect()
    }

    /// An observed or extra column, by name.
    pub fn column(&self, name: &str) -> Result<&Column> {
        let all: Vec<_> = self.columns.iter().chain(&self.extras).collect();
        let names: Vec<_> = all.iter().map(|column| column.name.as_str()).collect();
        Ok(all[find_column(&names, name).map_err(|error| error.in_file(&self.path))?])
    }

    /// The observations as a row-major matrix. A column of text is refused.
    pub fn matrix(&self) -> Result<Array2<f64>> {
        let columns = self.columns.iter().map(|column| {
            column.to_numbers().ok_or_else(|| {
                let reason = "it holds text, not numbers; choose the columns with --columns";
                Error::new(reason).in_column(&column.name).in_file(&self.path)
            })
        });
        Ok(hmm_kernels::transpose::side_by_side(self.rows(), &columns.collect::<Result<Vec<_>>>()?))
    }

    /// The line of the file that a row came from.
    pub fn line(&self, row: usize) -> Option<usize> {
        self.lines.get(row).filter(|&&line| line > 0).map(|&line| line as usize)
    }

    /// The rows that the file has, in its order: the way back after they were grouped by id and
    /// ordered by time. Steps that the file leaves out are not among them.
    pub fn file_order(&self) -> Vec<usize> {
        let mut rows: Vec<_> =
            (0..self.rows()).filter(|&row| self.lines.get(row) != Some(&0)).collect();
        rows.sort_by_key(|&row| self.lines.get(row));
        rows
    }

    /// Refuses a file that turned out to hold nothing.
    pub(crate) fn unless_empty(self) -> Result<Self> {
        if self.rows() == 0 { Err(Error::new("it holds no data")) } else { Ok(self) }
    }

    /// An error that names the place of a row, and of an observed column, in the file.
    pub fn error_at(&self, row: usize, column: Option<usize>, reason: impl Into<String>) -> Error {
        let (line, reason) = (self.line(row), reason.into());
        let reason = if line.is_some() { reason } else { format!("row {}: {reason}", row + 1) };
        let column = column.and_then(|column| self.columns.get(column)).map(|c| c.name.clone());
        Error { path: self.path.clone(), line, column, reason }
    }

    /// Cuts sequences wherever [`row_labels`](Self::row_labels) changes, so that each piece has
    /// one label. A row without a label stays with the rows before it.
    pub fn split_at_label_changes(&mut self) {
        let Some(labels) = &self.row_labels else { return };
        let mut pieces = Vec::new();
        for whole in &self.sequences {
            let mut piece = Sequence { label: None, ..whole.clone() };
            for row in whole.rows.clone() {
                let Some(label) = labels.text(row) else { continue };
                if piece.label.as_deref().is_some_and(|before| before != label) {
                    pieces.push(Sequence { rows: piece.rows.start..row, ..piece.clone() });
                    (piece.rows.start, piece.label) = (row, None);
                }
                piece.label.get_or_insert_with(|| label.into_owned());
            }
            pieces.push(piece);
        }
        self.sequences = pieces;
    }
}

/// The column with exactly this name or else, ignoring case and outer spaces, the only one with it.
pub(crate) fn find_column(names: &[impl AsRef<str>], wanted: &str) -> Result<usize> {
    let names = || names.iter().map(AsRef::as_ref);
    let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
        names().enumerate().filter(|(_, name)| same(name)).map(|(at, _)| at).collect()
    };
    let mut found = matching(&|name| name == wanted);
    if found.is_empty() {
        let wanted = wanted.trim().to_lowercase();
        found = matching(&|name| name.to_lowercase() == wanted);
    }
    let wanted = quoted(wanted);
    match found[..] {
        [only] => Ok(only),
        [] => Err(Error::new(format!("no column is named {wanted}; it has {}", listed(names())))),
        _ => Err(Error::new(format!("several columns are named {wanted}; rename all but one"))),
    }
}
