//! Collecting one column's cells.

use super::cells::Cells;
use super::layout::Layout;
use super::roles::Roles;
use super::sample::{Kind, commonest, only_mark};
use crate::column::{Interner, make_room, tidy};
use crate::dataset::find_column;
use crate::error::quoted;
use crate::{DecimalMark, Error, Options, Result, Symbols, Values, number};

const NO_NUMBER: &str = "is not a number; correct it, leave the cell empty if it is missing, or \
                         name a column of symbols with --text-columns";
const INFINITE: &str = "is infinite; correct it, or leave the cell empty if it is missing";
const AMBIGUOUS: &str =
    "may have a decimal or a thousands mark; give --decimal point or --decimal comma";
const OTHER_MARK: &str =
    "has another decimal mark than the rest; use one throughout, or give --decimal";
const OTHER_UNIT: &str =
    "has another unit than the rest; use one throughout, or give --text-columns";

/// Where a column's cells go.
pub(super) enum Sink {
    Skip,
    Numbers(Numbers),
    Symbols(Interner),
    /// Symbols of which only an empty one is missing: `NA` is a good id.
    Ids(Interner),
    /// Text that is seldom repeated but in runs, so that looking it up would not pay.
    Dates(Symbols),
}

pub(super) struct Numbers {
    values: Vec<f64>,
    /// Unknown while only whole numbers have been seen.
    mark: Option<DecimalMark>,
    unit: String,
    /// Whether plain numbers can be parsed where they stand, and with which mark.
    direct: Option<DecimalMark>,
    separator: u8,
    /// Whether it has whole numbers in the hundreds, beside which `2.501` may well be thousands.
    has_hundreds: bool,
    /// False for a column that has been empty so far, which may yet turn out to hold text.
    is_settled: bool,
}

impl Sink {
    /// A sink for each column.
    pub fn all(layout: &Layout, roles: &Roles, options: &Options) -> Result<Vec<Self>> {
        let mut wanted = vec![false; layout.names.len()];
        roles.observed.iter().for_each(|&column| wanted[column] = true);
        let mut as_text: Vec<_> =
            wanted.iter().map(|&observed| observed && options.all_text).collect();
        roles.extras.iter().for_each(|&column| wanted[column] = true);
        for name in &options.text_columns {
            as_text[find_column(&layout.names, name)?] = true;
        }
        let numeric = (0..wanted.len()).filter(|&column| layout.kinds[column] == Kind::Number);
        let table_mark = commonest(numeric.flat_map(|column| layout.sample(column).marks()));
        let sink = |column: usize| {
            let (kind, is_time) = (layout.kinds[column], roles.time.contains(&column));
            // Text may turn out to tell apart rows that share a time.
            let may_be_id = kind == Kind::Text && roles.ids.is_empty() && !roles.time.is_empty();
            if roles.ids.contains(&column) || roles.group == Some(column) {
                Self::Ids(Interner::default())
            } else if !(wanted[column] || is_time || may_be_id || roles.is_name(column)) {
                Self::Skip
            } else if matches!(kind, Kind::Number | Kind::Missing)
                && !as_text[column]
                && !roles.is_name(column)
            {
                let found = commonest(layout.sample(column).marks()).or(table_mark);
                Self::Numbers(Numbers::new(
                    layout,
                    column,
                    options.decimal.or(found.map(|(mark, _)| mark)),
                ))
            } else if is_time && !wanted[column] {
                Self::Dates(Symbols::default())
            } else {
                Self::Symbols(Interner::default())
            }
        };
        Ok((0..layout.names.len()).map(sink).collect())
    }

    pub fn make_room(&mut self, rows: usize) {
        if let Self::Numbers(numbers) = self {
            make_room(&mut numbers.values, rows);
        }
    }

    /// Takes the next cell; a missing one if the row has ended.
    #[inline]
    pub fn take(&mut self, cells: &mut Cells) -> Result<()> {
        if let Self::Numbers(Numbers { values, direct: Some(mark), .. }) = self
            && let Some(value) = cells.plain_number(*mark)
        {
            values.push(value);
            return Ok(());
        }
        self.push(&cells.next().unwrap_or_default())
    }

    pub fn push(&mut self, cell: &str) -> Result<()> {
        match self {
            Self::Skip => {}
            Self::Numbers(numbers) if !numbers.is_settled && Kind::of(cell) == Kind::Text => {
                let mut symbols = Interner::default();
                numbers
                    .values
                    .iter()
                    .map(|_| None)
                    .chain([Some(cell)])
                    .for_each(|entry| symbols.push(entry));
                *self = Self::Symbols(symbols);
            }
            Self::Numbers(numbers) => numbers.push(cell)?,
            Self::Symbols(symbols) | Self::Ids(symbols) => symbols.push(Some(cell)),
            Self::Dates(dates) if number::is_missing(cell) => dates.codes.push(Symbols::MISSING),
            Self::Dates(dates) => {
                if dates.names.last().is_none_or(|last| last != cell) {
                    dates.names.push(cell.to_owned());
                }
                dates.codes.push(dates.names.len() as u32 - 1);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Values {
        match self {
            Self::Skip => Values::Numbers(Vec::new()),
            Self::Numbers(numbers) => Values::Numbers(numbers.values),
            Self::Symbols(symbols) => Values::Symbols(
                symbols
                    .finish()
                    .renamed(|name| (!number::is_missing_symbol(name)).then(|| tidy(name))),
            ),
            Self::Ids(ids) => {
                Values::Symbols(ids.finish().renamed(|name| (!name.is_empty()).then(|| tidy(name))))
            }
            Self::Dates(dates) => Values::Symbols(dates),
        }
    }
}

impl Numbers {
    fn new(layout: &Layout, column: usize, mark: Option<DecimalMark>) -> Self {
        let unit = layout.sample(column).units().unwrap_or_default().0;
        Self {
            values: Vec::new(),
            mark,
            unit,
            direct: None,
            separator: layout.separator,
            has_hundreds: layout
                .sample(column)
                .cells()
                .any(|cell| cell.len() == 3 && cell.parse().is_ok_and(|whole: u16| whole >= 100)),
            is_settled: layout.kinds[column] == Kind::Number,
        }
    }

    fn push(&mut self, cell: &str) -> Result<()> {
        let value = if number::is_missing(cell) { f64::NAN } else { self.parse(cell)? };
        self.values.push(value);
        Ok(())
    }

    fn parse(&mut self, cell: &str) -> Result<f64> {
        let fault = |reason: &str| Error::new(format!("{} {reason}", quoted(cell)));
        if self.mark.is_none() && cell.contains(['.', ',']) && number::any(cell).is_some() {
            // Semicolons are the habit of places where a point marks thousands.
            let may_be_thousands =
                self.separator == b';' || self.has_hundreds && cell.len() <= "99.999".len();
            let is_usual = !cell.contains(',') && !may_be_thousands;
            let mark = only_mark(cell).or(is_usual.then_some(DecimalMark::Point));
            self.mark = Some(mark.ok_or_else(|| fault(AMBIGUOUS))?);
        }
        let mark = self.mark.unwrap_or(DecimalMark::Point);
        let unreadable = || fault(if number::any(cell).is_some() { OTHER_MARK } else { NO_NUMBER });
        let found = number::parse(cell, mark).ok_or_else(unreadable)?;
        if found.value.is_infinite() {
            return Err(fault(INFINITE));
        }
        if found.unit != self.unit {
            return Err(fault(OTHER_UNIT));
        }
        let is_clear = self.mark.is_some() || self.separator != b';' && !self.has_hundreds;
        let is_separator = mark.character() == char::from(self.separator);
        self.direct = (self.unit.is_empty() && is_clear && !is_separator).then_some(mark);
        self.is_settled = true;
        Ok(found.value)
    }
}
