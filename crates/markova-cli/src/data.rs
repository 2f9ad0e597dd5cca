//! The options of every command that reads DATA.

use std::path::Path;

use clap::{Args, ValueEnum};
use markova::io::{self, Dataset};

use crate::progress;

/// How to read DATA. Whatever is not given is detected.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading the data")]
pub struct DataOptions {
    /// The observed columns [default: all but dates, ids and labels]
    #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
    pub columns: Vec<String>,
    /// The column that says which sequence a row belongs to
    #[arg(long, value_name = "NAME")]
    pub sequence_column: Option<String>,
    /// The column of labels
    #[arg(long, value_name = "NAME")]
    pub label_column: Option<String>,
    /// The column of speakers or subjects
    #[arg(long, value_name = "NAME")]
    pub group_column: Option<String>,
    /// The column of dates, times or step numbers
    #[arg(long, value_name = "NAME")]
    pub date_column: Option<String>,
    /// Columns to read as symbols, even where they look like numbers
    #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
    pub text_columns: Vec<String>,
    /// The order of day, month and year in dates such as 01/02/2024
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// The decimal mark in numbers such as 1,234
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalMark>,
    /// Whether a table has a row of column names
    #[arg(long, value_name = "yes|no", hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    header: Option<bool>,
    /// Take the rows as they stand: do not order them by time or add absent steps
    #[arg(long)]
    keep_rows: bool,
    /// The file's format
    #[arg(long = "data-format", value_name = "FORMAT")]
    data_format: Option<Format>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum DecimalMark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Table,
    Tagged,
    Ts,
    Npy,
    Fasta,
    Symbols,
}

impl DataOptions {
    /// The same, as the library takes it.
    pub fn options(&self) -> io::Options {
        io::Options {
            format: self.data_format.map(|format| match format {
                Format::Table => io::Format::Table,
                Format::Tagged => io::Format::Tagged,
                Format::Ts => io::Format::Uea,
                Format::Npy => io::Format::Npy,
                Format::Fasta => io::Format::Fasta,
                Format::Symbols => io::Format::Symbols,
            }),
            columns: self.columns.clone(),
            text_columns: self.text_columns.clone(),
            sequence_column: self.sequence_column.clone(),
            label_column: self.label_column.clone(),
            group_column: self.group_column.clone(),
            date_column: self.date_column.clone(),
            date_order: self.date_order.map(|order| match order {
                DateOrder::Dmy => io::DateOrder::DayFirst,
                DateOrder::Mdy => io::DateOrder::MonthFirst,
                DateOrder::Ymd => io::DateOrder::YearFirst,
            }),
            decimal: self.decimal.map(|mark| match mark {
                DecimalMark::Point => io::DecimalMark::Point,
                DecimalMark::Comma => io::DecimalMark::Comma,
            }),
            header: self.header,
            keep_rows: self.keep_rows,
            ..io::Options::default()
        }
    }
}

/// Reads a file, and shows the reader's notes.
pub fn read(path: &Path, options: &io::Options) -> anyhow::Result<Dataset> {
    read_by(path, || Ok(io::read(path, options)?))
}

/// As [`read`], with another reader.
pub fn read_by(
    path: &Path,
    reader: impl FnOnce() -> markova::Result<Dataset>,
) -> anyhow::Result<Dataset> {
    let spinner = progress::spinner(&format!("reading {}", path.display()));
    let data = reader()?;
    drop(spinner);
    data.notes.iter().for_each(|note| progress::note(format_args!("{}: {note}", path.display())));
    Ok(data)
}
