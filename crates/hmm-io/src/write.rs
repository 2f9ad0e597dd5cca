//! Results as CSV and as BED.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use crate::{Column, Dataset, Result, Values, number, write_atomically};

/// What makes a spreadsheet take a cell for a formula.
pub(crate) const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// One cell of a table to write.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'a> {
    /// Written so that it reads back exactly; NaN is an empty cell.
    Number(f64),
    /// If a spreadsheet would run it as a formula, it gets a `'` before it, which the reader drops.
    Text(Cow<'a, str>),
}

impl From<f64> for Cell<'_> {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<usize> for Cell<'_> {
    fn from(number: usize) -> Self {
        Self::Number(number as f64)
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl Column {
    /// One row, to write.
    pub fn cell(&self, row: usize) -> Cell<'_> {
        match &self.values {
            Values::Numbers(numbers) => numbers[row].into(),
            Values::Symbols(symbols) => symbols.get(row).unwrap_or("").into(),
        }
    }
}

impl Cell<'_> {
    fn spell(&self, out: &mut String) {
        /// Whole numbers below this are written in full.
        const LONG: f64 = 1e19;
        match *self {
            Self::Number(number) if number.is_nan() => {}
            Self::Number(number) if number.fract() == 0.0 && number.abs() < LONG => {
                out.push_str(if number < 0.0 { "-" } else { "" });
                out.push_str(itoa::Buffer::new().format(number.abs() as u64));
            }
            Self::Number(number) => out.push_str(zmij::Buffer::new().format(number)),
            Self::Text(ref text) => {
                let is_formula = text.trim_start_matches(' ').starts_with(FORMULA_STARTS)
                    && number::plain(text).is_none();
                out.extend([if is_formula { "'" } else { "" }, text]);
            }
        }
    }
}

/// Writes a table atomically: with tabs if the name ends in `.tsv`, and otherwise with commas.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("out.csv");
/// use hmm_io::Cell;
/// hmm_io::write_csv(&path, ["id", "score"], [[Cell::from("=1+1"), Cell::from(-0.5)]])?;
/// assert_eq!(hmm_io::read_text(&path)?, "id,score\n'=1+1,-0.5\n");
/// # Ok::<(), hmm_io::Error>(())
/// ```
pub fn write_csv<'a>(
    path: impl AsRef<Path>,
    header: impl IntoIterator<Item = impl AsRef<str>>,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = Cell<'a>>>,
) -> Result<()> {
    let has_tabs =
        path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tsv"));
    write_atomically(path, |file| {
        let mut writer = csv::WriterBuilder::new()
            .delimiter(if has_tabs { b'\t' } else { b',' })
            .from_writer(file);
        let mut text = String::new();
        let mut write_row = |cells: &mut dyn Iterator<Item = Cell<'a>>| {
            for cell in cells {
                text.clear();
                cell.spell(&mut text);
                writer.write_field(&text)?;
            }
            writer.write_record(None::<&[u8]>)
        };
        let written =
            write_row(&mut header.into_iter().map(|name| name.as_ref().to_owned().into()))
                .and_then(|()| {
                    rows.into_iter().try_for_each(|row| write_row(&mut row.into_iter()))
                });
        // The library's own conversion would hide that a pipe has closed.
        written.map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => std::io::Error::new(cause.kind(), error),
            _ => error.into(),
        })?;
        writer.flush()
    })
}

/// A run of rows in one state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment<State> {
    /// The place of its sequence in the data set.
    pub sequence: usize,
    /// Its rows in the data set.
    pub rows: Range<usize>,
    /// Their state.
    pub state: State,
}

/// The runs in `states`, which has an entry for each row of `data`. None spans two sequences.
pub fn segments<'a, State: PartialEq>(
    data: &'a Dataset,
    states: &'a [State],
) -> impl Iterator<Item = Segment<&'a State>> {
    data.sequences.iter().enumerate().flat_map(|(sequence, whole)| {
        let mut end = whole.rows.start;
        states[whole.rows.clone()].chunk_by(State::eq).map(move |run| {
            end += run.len();
            Segment { sequence, rows: end - run.len()..end, state: &run[0] }
        })
    })
}

/// Writes the [`segments`] as BED: the sequence's id, the start counted from 0, the end and the
/// state's name.
pub fn write_bed<State: PartialEq, Name: Display>(
    out: &mut dyn std::io::Write,
    data: &Dataset,
    states: &[State],
    name: impl Fn(&State) -> Name,
) -> std::io::Result<()> {
    let field = |text: String| text.replace(|c: char| c.is_whitespace() || c.is_control(), "_");
    segments(data, states).try_for_each(|Segment { sequence, rows, state }| {
        let whole = &data.sequences[sequence];
        let id = field(whole.id.clone().unwrap_or_else(|| format!("sequence{}", sequence + 1)));
        let (start, end) = (rows.start - whole.rows.start, rows.end - whole.rows.start);
        writeln!(out, "{id}\t{start}\t{end}\t{}", field(name(state).to_string()))
    })
}
