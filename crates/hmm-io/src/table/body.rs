//! Reading the rows of data, a window of text at a time.

use super::cells::{MAX_QUOTED, Record, Records};
use super::layout::{Layout, skipped};
use super::roles::Roles;
use super::sample::{Kind, Row};
use super::sink::Sink;
use crate::column::make_room;
use crate::error::counted;
use crate::source::{Text, is_fence};
use crate::{Column, Error, Options, Result, number};

/// The longest row of a table, in bytes: 160 for each of the most columns.
pub const MAX_ROW_BYTES: usize = 16 << 20;

/// The most lines of totals and notes below the data.
const MAX_FOOTER: usize = 60;

const TOTALS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "合計"];

/// A table's columns as the file has them. A column that is not needed has no entries.
pub(super) struct Table {
    pub columns: Vec<Column>,
    /// Each row's line.
    pub lines: Vec<u32>,
    pub notes: Vec<String>,
}

impl Table {
    pub fn error(&self, row: usize, column: usize, reason: impl Into<String>) -> Error {
        Error::new(reason).at_line(self.lines[row] as usize).in_column(&self.columns[column].name)
    }
}

pub(super) struct Body {
    separator: u8,
    header: Option<String>,
    names: Vec<String>,
    kinds: Vec<Kind>,
    required: usize,
    first_line: usize,
    sinks: Vec<Sink>,
    lines: Vec<u32>,
    /// The lines of empty cells since the last row, which are missing steps if a row follows.
    /// `None` where rows have a time or an id, which such a line lacks.
    empty_lines: Option<Vec<u32>>,
    notes: Vec<String>,
}

impl Body {
    pub fn new(layout: Layout, roles: &Roles, options: &Options) -> Result<Self> {
        let is_keyed = !roles.time.is_empty() || !roles.ids.is_empty() || roles.group.is_some();
        let name = |(at, name): (usize, &String)| {
            if name.is_empty() { (at + 1).to_string() } else { name.clone() }
        };
        Ok(Self {
            sinks: Sink::all(&layout, roles, options)?,
            separator: layout.separator,
            header: layout.header.map(str::to_owned),
            names: layout.names.iter().enumerate().map(name).collect(),
            kinds: layout.kinds,
            required: layout.required,
            first_line: layout.first_line,
            lines: Vec::new(),
            empty_lines: (!is_keyed).then(Vec::new),
            notes: layout.notes,
        })
    }

    pub fn read(mut self, mut text: Text) -> Result<Table> {
        let (mut line, mut is_first) = (1, true);
        while !text.is_last() {
            // A record near the window's end may go on beyond it, or belong to the footer.
            let mut records = Records { rest: text.window(), line, separator: self.separator };
            let mut left = records.rest.len();
            while let Some(record) = records.next().filter(|_| records.rest.len() > MAX_QUOTED) {
                self.take(record)?;
                (left, line) = (records.rest.len(), records.line);
            }
            if left > MAX_ROW_BYTES {
                return Err(Error::new(
                    "the row is longer than 16 MiB, the limit; put one step on each row",
                )
                .at_line(line));
            }
            let used = text.window().len() - left;
            if is_first && used > 0 {
                self.make_room(text.expected_length() / used + 1);
                is_first = false;
            }
            text.advance(used)?;
        }
        let records: Vec<_> =
            Records { rest: text.window(), line, separator: self.separator }.collect();
        let end = self.footer_start(&records);
        records[..end].iter().try_for_each(|&record| self.take(record))?;
        if self.lines.is_empty() {
            return Err(Error::new("it has no rows of data; export it again"));
        }
        // A spreadsheet may write an empty cell of a lone column as a blank line.
        if self.names.len() == 1
            && let Some([above, _]) =
                self.lines.array_windows().find(|[above, below]| below - above > 1)
        {
            self.notes.push(format!(
                "passed over lines without a value, from line {} on; write NA for a missing step",
                above + 1
            ));
        }
        let column = |(name, sink): (String, Sink)| Column { name, values: sink.finish() };
        let columns = self.names.into_iter().zip(self.sinks).map(column).collect();
        Ok(Table { columns, lines: self.lines, notes: self.notes })
    }

    /// Makes room for so many times the rows so far, and for later rows being a little shorter.
    fn make_room(&mut self, times: usize) {
        let rows = self.lines.len() * (times + times / 8);
        self.sinks.iter_mut().for_each(|sink| sink.make_room(rows));
        make_room(&mut self.lines, rows);
    }

    fn take(&mut self, record: Record) -> Result<()> {
        let is_plain = record.text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '-');
        // Files joined end to end repeat their header.
        if record.line < self.first_line || self.header.as_deref() == Some(record.text) {
            return Ok(());
        }
        if !is_plain && record.is_empty() {
            if let Some(lines) = &mut self.empty_lines
                && !record.text.trim_matches(' ').is_empty()
                && record.cells().count() >= self.required
                && (self.required > 1 || record.text.contains('"'))
            {
                lines.push(record.line as u32);
            }
            return Ok(());
        }
        if !is_plain && self.is_comment(record) {
            return Ok(());
        }
        for line in self.empty_lines.iter_mut().flat_map(|lines| lines.drain(..)) {
            self.sinks.iter_mut().try_for_each(|sink| sink.push(""))?;
            self.lines.push(line);
        }
        self.push(record).map_err(|error| error.at_line(record.line))
    }

    /// In a column of text, `#` may start an entry, unless the row is of the wrong width.
    fn is_comment(&self, record: Record) -> bool {
        let is_entry = |row: &Row| {
            self.kinds[0] == Kind::Text
                && row.cells.len() >= self.required
                && !record.text.starts_with("# ")
        };
        let is_comment = |row: Row| row.is_comment() && !is_entry(&row);
        is_fence(record.text) || record.text.starts_with('#') && is_comment(Row::new(record))
    }

    fn push(&mut self, record: Record) -> Result<()> {
        let mut cells = record.cells();
        for (at, sink) in self.sinks.iter_mut().enumerate() {
            if cells.is_done() && at < self.required {
                return Err(
                    self.wrong_width(record, "add the missing cells, or is the file cut short?")
                );
            }
            sink.take(&mut cells).map_err(|error| error.in_column(&self.names[at]))?;
        }
        if cells.any(|cell| !cell.is_empty()) {
            return Err(
                self.wrong_width(record, "put quotes around a cell that holds the separator")
            );
        }
        self.lines.push(record.line as u32);
        Ok(())
    }

    fn wrong_width(&self, record: Record, cure: &str) -> Error {
        let (found, width) =
            (counted(record.cells().count(), "cell"), counted(self.names.len(), "column"));
        Error::new(format!("the row has {found}, and the table has {width}; {cure}"))
    }

    /// Where the totals and notes start, among the last records of the file.
    fn footer_start(&mut self, records: &[Record]) -> usize {
        let filled = records
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, record)| record.line >= self.first_line && !record.is_empty());
        let (mut start, mut footer) = (records.len(), Vec::new());
        for (at, &record) in
            filled.filter(|(_, record)| !self.is_comment(**record)).take(MAX_FOOTER)
        {
            let row = Row::new(record);
            if !self.is_footer(&row, &records[..at]) {
                break;
            }
            start = at;
            footer.push(row);
        }
        self.notes.extend(skipped(footer.iter().rev(), "below"));
        start
    }

    fn is_footer(&self, row: &Row, above: &[Record]) -> bool {
        let Some(first) = row.cells.iter().position(|cell| !cell.is_empty()) else { return false };
        let lead = row.cell(first);
        let is_value_column =
            |column: usize| self.kinds.get(column).is_some_and(|kind| kind.is_value());
        let is_total = |(column, cell): (usize, &str)| {
            TOTALS.contains(&cell.trim_end_matches(':').to_lowercase().as_str())
                && !above.iter().any(|record| {
                    record.line >= self.first_line
                        && record.cells().nth(column).is_some_and(|above| above == cell)
                })
        };
        if self.kinds.iter().any(|kind| kind.is_value())
            && row.cells.iter().map(AsRef::as_ref).enumerate().any(is_total)
        {
            return true;
        }
        let has_values = (0..row.cells.len())
            .any(|column| is_value_column(column) && Kind::of(row.cell(column)).is_value());
        let stands_apart = lead.contains(": ")
            || lead.ends_with(':')
            || above.last().is_some_and(Record::is_empty);
        let is_prose =
            lead.contains(' ') && lead.split(' ').all(|word| number::any(word).is_none());
        let is_narrow = row.filled_width() < self.required && !has_values;
        Kind::of(lead) == Kind::Text
            && if is_value_column(first) {
                stands_apart
                    || is_prose && !has_values
                    || is_narrow && !lead.starts_with(|c: char| c.is_ascii_digit())
            } else {
                is_narrow
                    && (stands_apart || is_prose)
                    && (row.cells.len() < self.required || lead.contains(':'))
            }
    }
}
