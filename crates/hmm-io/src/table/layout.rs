//! A table's names, its columns' kinds and its first row of data.

use super::header::{Shape, names};
use super::names::Meaning;
use super::sample::{Kind, Row, Sample, rows};
use crate::error::{counted, quoted};
use crate::source::check_width;
use crate::{Error, Result};

/// The most columns of remarks that a row may leave off its end.
const MAX_REMARKS: usize = 4;

/// The shape of a table.
pub(super) struct Layout<'a> {
    pub separator: u8,
    /// The header's line, if there is one.
    pub header: Option<&'a str>,
    /// The header's names, which may be empty, or else positions.
    pub names: Vec<String>,
    pub kinds: Vec<Kind>,
    /// The fewest cells that a row may have.
    pub required: usize,
    /// The line that the data starts on.
    pub first_line: usize,
    /// The first rows of data.
    pub rows: Vec<Row<'a>>,
    pub notes: Vec<String>,
}

impl<'a> Layout<'a> {
    /// `has_header` is the user's word on it.
    pub fn find(text: &'a str, separator: u8, has_header: Option<bool>) -> Result<Self> {
        let mut above: Vec<Row> = rows(text, separator).collect();
        let shape = Shape::new(&above)?;
        let (header, start) = shape.header_and_start(&above, has_header);
        let mut rows = above.split_off(start);
        let header = header.map(|at| above.remove(at));
        let first_line = match (&header, rows.first()) {
            (_, None) => {
                return Err(Error::new("it has a header but no rows of data; export it again"));
            }
            // Rows of empty cells straight after the header are data too.
            (Some(header), _)
                if above.last().is_none_or(|row| row.record.line < header.record.line) =>
            {
                header.record.line + 1
            }
            (_, Some(first)) => first.record.line,
        };
        rows.retain(|row| !row.is_comment() || shape.is_data(row));
        let width = rows
            .iter()
            .filter(|row| row.cells.len() == shape.width)
            .map(Row::filled_width)
            .max()
            .unwrap_or(shape.width);
        let names = match &header {
            Some(header) => names(header, &rows, width),
            None => (1..=width).map(|position| position.to_string()).collect(),
        };
        check_width(names.len())?;
        let is_remark = |name: &&String| Meaning::of(name) == Some(Meaning::Remark);
        let remarks = names.iter().rev().take(MAX_REMARKS).take_while(is_remark).count();
        Ok(Self {
            separator,
            header: header.map(|header| header.record.text),
            kinds: (0..names.len()).map(|column| Sample { rows: &rows, column }.kind()).collect(),
            required: names.len() - remarks,
            names,
            first_line,
            notes: skipped(above.iter().filter(|row| !row.is_comment()), "above")
                .into_iter()
                .collect(),
            rows,
        })
    }

    pub fn sample(&self, column: usize) -> Sample<'_> {
        Sample { rows: &self.rows, column }
    }
}

/// The note on lines that are `place` the data and no part of it.
pub(super) fn skipped<'a>(
    mut rows: impl Iterator<Item = &'a Row<'a>>,
    place: &str,
) -> Option<String> {
    let first = quoted(rows.next()?.record.text);
    Some(format!("passed over {} {place} the data: {first}", counted(1 + rows.count(), "line")))
}
