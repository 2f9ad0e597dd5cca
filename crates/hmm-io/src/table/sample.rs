//! The first rows of a table, by which its shape and its columns' kinds are judged.

use std::borrow::Cow;

use super::cells::{Record, Records};
use crate::date::Moment;
use crate::source::is_fence;
use crate::{DecimalMark, number};

/// How many of a column's entries settle its kind or its decimal mark.
const WITNESSES: usize = 200;

/// What a cell or a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Missing,
    Number,
    Date,
    TimeOfDay,
    Text,
}

impl Kind {
    pub fn of(cell: &str) -> Self {
        if number::plain(cell).is_some() {
            Self::Number
        } else if number::is_missing(cell) {
            Self::Missing
        } else if let Some(found) = number::any(cell) {
            // `inf` may as well be a name.
            if found.value.is_finite() { Self::Number } else { Self::Missing }
        } else {
            let of_moment = |moment: Moment| moment.day.map_or(Self::TimeOfDay, |_| Self::Date);
            Moment::in_any_order(cell).map_or(Self::Text, of_moment)
        }
    }

    /// Whether it is a number, date or time: something that no name looks like.
    pub fn is_value(self) -> bool {
        !matches!(self, Self::Missing | Self::Text)
    }
}

/// A record that is not empty, with its cells.
pub(super) struct Row<'a> {
    pub record: Record<'a>,
    pub cells: Vec<Cow<'a, str>>,
}

impl<'a> Row<'a> {
    pub fn new(record: Record<'a>) -> Self {
        Self { record, cells: record.cells().collect() }
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", AsRef::as_ref)
    }

    /// The number of cells up to the last that is not empty.
    pub fn filled_width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether it starts as a comment does. `#N/A` does not.
    pub fn is_comment(&self) -> bool {
        self.record.text.starts_with('#') && !number::is_missing(self.cell(0))
    }
}

pub(super) fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row<'_>> {
    let records = Records { rest: text, line: 1, separator };
    records.filter(|record| !record.is_empty() && !is_fence(record.text)).map(Row::new)
}

/// The commonest of some values, the largest among equals, and how often it occurs.
pub(super) fn commonest<T: Ord + Clone>(values: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let mut values: Vec<T> = values.collect();
    values.sort_unstable();
    values.chunk_by(T::eq).max_by_key(|run| run.len()).map(|run| (run[0].clone(), run.len()))
}

/// One column of some rows.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub rows: &'a [Row<'a>],
    pub column: usize,
}

impl<'a> Sample<'a> {
    pub fn cells(self) -> impl Iterator<Item = &'a str> + Clone {
        self.rows.iter().map(move |row| row.cell(self.column))
    }

    fn entries(self) -> impl Iterator<Item = &'a str> + Clone {
        self.cells().filter(|cell| !number::is_missing(cell))
    }

    /// The kind of at least half the entries. Numbers must share their unit: `1st, 2nd` is text.
    pub fn kind(self) -> Kind {
        let kinds: Vec<_> = self.entries().take(WITNESSES).map(Kind::of).collect();
        let count = |wanted| match wanted {
            Kind::Number => self.units().map_or(0, |(_, count)| count),
            _ => kinds.iter().filter(|&&kind| kind == wanted).count(),
        };
        let mut values = [Kind::Number, Kind::Date, Kind::TimeOfDay].into_iter();
        match values.find(|&kind| 2 * count(kind) >= kinds.len()) {
            // `none` and `-` are symbols where there are no numbers.
            _ if kinds.is_empty() && self.cells().all(number::is_missing_symbol) => Kind::Missing,
            Some(kind) if !kinds.is_empty() => kind,
            _ => Kind::Text,
        }
    }

    /// The unit that most numbers have, and how many have it.
    pub fn units(self) -> Option<(String, usize)> {
        commonest(self.entries().take(WITNESSES).filter_map(number::any).map(|found| found.unit))
    }

    /// The entries, if all are whole numbers.
    pub fn whole_numbers(self) -> Option<Vec<f64>> {
        let whole =
            |cell| number::any(cell).map(|found| found.value).filter(|value| value.fract() == 0.0);
        self.entries().map(whole).collect()
    }

    /// For each of the first entries that can be read under one decimal mark only, that mark.
    pub fn marks(self) -> impl Iterator<Item = DecimalMark> {
        self.entries().filter_map(only_mark).take(WITNESSES / 10)
    }
}

/// The decimal mark under which alone a cell is a number.
pub(super) fn only_mark(cell: &str) -> Option<DecimalMark> {
    let reads = |mark| number::parse(cell, mark).is_some();
    match cell
        .contains(['.', ','])
        .then(|| (reads(DecimalMark::Point), reads(DecimalMark::Comma)))?
    {
        (true, false) => Some(DecimalMark::Point),
        (false, true) => Some(DecimalMark::Comma),
        _ => None,
    }
}
