//! Telling a header from titles, units and data.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::cells::{Record, SPACES};
use super::names::Meaning;
use super::sample::{Kind, Row, Sample, commonest};
use crate::column::tidy;
use crate::source::check_width;
use crate::{Error, Result, number};

/// The most lines of titles and export details above the data.
const MAX_PREAMBLE: usize = 60;

/// What most rows look like.
pub(super) struct Shape {
    /// The number of cells.
    pub width: usize,
    /// The columns of numbers, dates or times.
    value_columns: Vec<usize>,
    /// How many columns have any entry.
    filled: usize,
}

impl Shape {
    pub fn new(rows: &[Row]) -> Result<Self> {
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

    pub fn is_data(&self, row: &Row) -> bool {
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
    pub fn header_and_start(
        &self,
        rows: &[Row],
        has_header: Option<bool>,
    ) -> (Option<usize>, usize) {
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
                let best = candidates.max_by_key(|&at| self.merit(&rows[at..]));
                best.or((has_header.is_some() || numbers_columns(&rows[clean..]))
                    .then_some(clean.min(rows.len() - 1)))
            }
        };
        let from = header.map_or(0, |header| header + 1);
        let start = (from..clean).find(|&at| self.is_early_data(&rows[at..], header.is_some()));
        (header, start.unwrap_or(clean.max(from)))
    }

    /// Whether the first of some rows is data, though empty or faulty, and not a title or units.
    fn is_early_data(&self, rows: &[Row], is_below_header: bool) -> bool {
        let row = &rows[0];
        let is_dashes = |cell: &str| !cell.is_empty() && cell.bytes().all(|byte| byte == b'-');
        let has_dashes = |row: &Row| row.cells.iter().any(|cell| is_dashes(cell));
        let is_rule =
            has_dashes(row) && row.cells.iter().all(|cell| cell.is_empty() || is_dashes(cell));
        let is_empty = self.values(row).all(|kind| kind == Kind::Missing)
            && (is_below_header || row.cells.iter().all(|cell| Kind::of(cell) == Kind::Missing))
            && (!is_rule || rows[1..].iter().any(has_dashes));
        let may_be_faulty = is_below_header || row.cells.len() == self.width && self.width > 1;
        !row.is_comment() && (is_empty || may_be_faulty && self.has_numbers(row))
    }

    fn could_be_header(&self, row: &Row) -> bool {
        let values = self.values(row).filter(|kind| kind.is_value()).count();
        let is_named = has_known_name(row) || row.cells.len() > 2 && numbers_names(row);
        let has_words =
            self.values(row).any(|kind| kind == Kind::Text) || row.cells.len() != self.width;
        // A comment, or any words between spaces, may be prose.
        let fits = match uncommented(row).cells.len() {
            count if row.is_comment() => count == self.width,
            count if row.record.separator == SPACES => (count..=count + 1).contains(&self.width),
            _ => true,
        };
        fits && has_words
            && self.is_wide(row)
            && (is_named || 2 * values < self.value_columns.len())
    }

    /// Prefers names to a title, to a row of group names above them and to units below them. The
    /// first of `rows` is judged, and among equals the lowest row wins.
    fn merit(&self, rows: &[Row]) -> impl Ord + use<> {
        /// Units are seldom longer.
        const SHORT: usize = 4;
        let row = &rows[0];
        let names = || row.cells.iter().filter(|cell| !cell.is_empty());
        let fits = (self.filled..=self.width).contains(&row.filled_width());
        let distinct = names().collect::<HashSet<_>>().len().min(self.width);
        let are_units = names().all(|cell| cell.starts_with(['(', '[', '%', '°']));
        let are_short = !row.is_comment() && names().all(|cell| cell.chars().count() <= SHORT);
        let faults = [self.has_numbers(row), are_units, stands_apart(rows), are_short];
        // Below the names, pandas may write a level that all columns share, and the index's name alone.
        let is_level = row.cells.iter().skip(1).all(|cell| cell.is_empty())
            || row.cells.len() > 2 && row.cells[1..].iter().all(|cell| *cell == row.cells[1]);
        (!row.is_comment(), fits, !is_level, has_known_name(row), distinct, Reverse(faults))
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
            let row = &rows[at];
            row.is_comment()
                || !self.is_wide(row)
                || stands_apart(&rows[at..]) && row.cell(0).contains(' ') && is_new(at + 1)
        };
        let first = (0..rows.len().min(MAX_PREAMBLE)).find(|&at| !is_title(at)).unwrap_or(0);
        let has_header = has_header.unwrap_or_else(|| is_new(first));
        (has_header.then_some(first), first + usize::from(has_header))
    }
}

/// Whether a blank line follows the first of some rows, and another row follows that.
fn stands_apart(rows: &[Row]) -> bool {
    rows.get(1).is_some_and(|next| next.record.line > rows[0].record.line + 1)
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
    Row::new(Record { text, ..row.record })
}

/// The names for rows that fill `width` columns.
pub(super) fn names(header: &Row, rows: &[Row], width: usize) -> Vec<String> {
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
