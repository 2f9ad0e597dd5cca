//! Finding a table's header and its first row of data.

use std::collections::HashSet;

use super::names::Meaning;
use super::sample::{Kind, Row, Sample, commonest, rows};
use crate::column::tidy;
use crate::error::{counted, quoted};
use crate::source::check_width;
use crate::{Error, Result, number};

/// The most lines of titles and export details above the data.
const MAX_PREAMBLE: usize = 60;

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
        Ok(Self {
            separator,
            header: header.map(|header| header.record.text),
            kinds: (0..names.len()).map(|column| Sample { rows: &rows, column }.kind()).collect(),
            required: shape.width.min(names.len()),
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

/// What most rows look like.
struct Shape {
    width: usize,
    /// The columns of numbers, dates or times.
    value_columns: Vec<usize>,
    /// How many columns have any entry.
    filled: usize,
}

impl Shape {
    fn new(rows: &[Row]) -> Result<Self> {
        let widths = rows.iter().filter(|row| !row.is_comment()).map(|row| row.cells.len());
        let (width, _) = commonest(widths).ok_or_else(|| Error::new("it holds no data"))?;
        check_width(width)?;
        // The earlier rows may be titles, and the later ones footers.
        let start = (rows.len() / 3).min(MAX_PREAMBLE);
        let kinds: Vec<_> =
            (0..width).map(|column| Sample { rows: &rows[start..], column }.kind()).collect();
        Ok(Self {
            width,
            value_columns: (0..width).filter(|&column| kinds[column].is_value()).collect(),
            filled: kinds.iter().filter(|&&kind| kind != Kind::Missing).count(),
        })
    }

    fn values<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = Kind> {
        self.value_columns.iter().map(|&column| Kind::of(row.cell(column)))
    }

    fn is_data(&self, row: &Row) -> bool {
        row.cells.len() >= self.width
            && self.values(row).all(|kind| kind != Kind::Text)
            && (self.value_columns.is_empty() || self.values(row).any(Kind::is_value))
    }

    /// Whether a row has names for most columns, as a title does not.
    fn is_wide(&self, row: &Row) -> bool {
        let named = row.cells.iter().filter(|cell| !cell.is_empty()).count();
        2 * named >= self.filled && (row.filled_width() > 1 || self.filled <= 1)
    }

    /// The places among `rows` of the header and of the first row of data.
    fn header_and_start(&self, rows: &[Row], has_header: Option<bool>) -> (Option<usize>, usize) {
        if self.value_columns.is_empty() {
            return self.in_text(rows, has_header);
        }
        let clean = rows
            .iter()
            .take(MAX_PREAMBLE)
            .position(|row| self.is_data(row))
            .unwrap_or(MAX_PREAMBLE.min(rows.len()));
        let header = match has_header {
            Some(false) => None,
            _ => {
                let candidates = (0..clean).filter(|&at| self.could_be_header(&rows[at]));
                let best = candidates.max_by_key(|&at| self.merit(&rows[at]));
                best.or((has_header.is_some() || numbers_columns(&rows[clean..]))
                    .then_some(clean.min(rows.len() - 1)))
            }
        };
        // A faulty first row must be refused, not passed over as a title or a row of units.
        let is_faulty = |row: &Row| {
            let is_empty = self.values(row).all(|kind| kind == Kind::Missing) && header.is_some();
            let is_titled = header.is_none() && (row.cells.len() != self.width || self.width == 1);
            !row.is_comment() && !is_titled && (is_empty || self.has_numbers(row))
        };
        let from = header.map_or(0, |header| header + 1);
        (header, (from..clean).find(|&at| is_faulty(&rows[at])).unwrap_or(clean.max(from)))
    }

    fn could_be_header(&self, row: &Row) -> bool {
        let values = self.values(row).filter(|kind| kind.is_value()).count();
        let is_named = has_known_name(row) || row.cells.len() > 2 && numbers_names(row);
        let has_words =
            self.values(row).any(|kind| kind == Kind::Text) || row.cells.len() != self.width;
        let fits = !row.is_comment() || uncommented(row).cells.len() == self.width;
        fits && has_words
            && self.is_wide(row)
            && (is_named || 2 * values < self.value_columns.len())
    }

    /// Prefers names to a title, to a row of group names above them and to units below them. Among
    /// equals the lowest row wins.
    fn merit(&self, row: &Row) -> impl Ord + use<> {
        let names = || row.cells.iter().filter(|cell| !cell.is_empty());
        let distinct = names().collect::<HashSet<_>>().len().min(self.width);
        let is_unit = |cell: &str| {
            cell.starts_with(['(', '['])
                || cell.chars().count() <= 4
                || cell.contains(['/', '%', '°'])
                || cell.starts_with("unit")
        };
        let fits = (self.filled..=self.width).contains(&row.filled_width());
        (
            !row.is_comment(),
            fits,
            has_known_name(row),
            distinct,
            !self.has_numbers(row),
            !names().all(|cell| is_unit(cell)),
        )
    }

    fn has_numbers(&self, row: &Row) -> bool {
        let has_number = |cell: &str| {
            Kind::of(cell).is_value() || cell.split(' ').any(|word| number::plain(word).is_some())
        };
        self.value_columns.iter().any(|&column| has_number(row.cell(column)))
    }

    /// Where all is text, the header is the first full row if none of its names comes again below.
    fn in_text(&self, rows: &[Row], has_header: Option<bool>) -> (Option<usize>, usize) {
        let is_new = |at: usize| {
            let recurs = |row: &Row| {
                row.cells
                    .iter()
                    .zip(&rows[at].cells)
                    .any(|(cell, name)| cell == name && !name.is_empty())
            };
            !rows[at + 1..].iter().any(recurs)
        };
        let is_title = |at: usize| {
            let stands_apart =
                rows.get(at + 1).is_some_and(|next| next.record.line > rows[at].record.line + 1);
            let row = &rows[at];
            row.is_comment()
                || !self.is_wide(row)
                || stands_apart && row.cell(0).contains(' ') && is_new(at + 1)
        };
        let first = (0..rows.len().min(MAX_PREAMBLE)).find(|&at| !is_title(at)).unwrap_or(0);
        let has_header = has_header.unwrap_or_else(|| is_new(first));
        (has_header.then_some(first), first + usize::from(has_header))
    }
}

fn has_known_name(row: &Row) -> bool {
    let is_known = |name: &str| {
        !name.is_empty() && Meaning::of(name).is_some_and(|meaning| meaning != Meaning::Remark)
    };
    row.cells.iter().any(|name| is_known(name))
}

/// Whether the numbers in a row, at least two, count from 0 or 1.
fn numbers_names(row: &Row) -> bool {
    let numbers: Vec<u32> = row.cells.iter().filter_map(|cell| cell.parse().ok()).collect();
    let all = row.cells.iter().filter(|cell| Kind::of(cell).is_value()).count();
    all == numbers.len()
        && all > 1
        && numbers[0] <= 1
        && numbers.is_sorted_by(|&a, &b| b.checked_sub(a) == Some(1))
}

/// Whether the first row is the `0,1,2` that pandas writes above columns without names.
fn numbers_columns(rows: &[Row]) -> bool {
    let [first, below @ ..] = rows else { return false };
    let has_fractions =
        |column| Sample { rows: below, column }.cells().all(|cell| cell.parse::<i64>().is_err());
    let is_indexed = first.cell(0).is_empty()
        && first.cell(1) == "0"
        && below.first().is_some_and(|row| row.cell(0) == "0");
    is_indexed
        || numbers_names(first) && !below.is_empty() && (0..first.cells.len()).all(has_fractions)
}

/// A header written as a comment, as NumPy writes it, without its mark.
fn uncommented<'a>(row: &Row<'a>) -> Row<'a> {
    let text =
        row.record.text.strip_prefix('#').filter(|_| row.is_comment()).unwrap_or(row.record.text);
    Row::new(super::cells::Record { text, ..row.record })
}

/// The names for rows that fill `width` columns.
fn names(header: &Row, rows: &[Row], width: usize) -> Vec<String> {
    let header = uncommented(header);
    let mut names: Vec<_> = header.cells.iter().map(|name| tidy(name).into_owned()).collect();
    names.truncate(header.filled_width().max(width));
    // R writes quoted row names with no name above them.
    let first_cells: HashSet<_> = rows.iter().map(|row| row.cell(0)).collect();
    let is_from_r =
        header.record.separator != b',' || rows.iter().all(|row| row.record.text.starts_with('"'));
    if names.len() + 1 == width && first_cells.len() == rows.len() && is_from_r {
        names.insert(0, String::new());
    }
    names
}
