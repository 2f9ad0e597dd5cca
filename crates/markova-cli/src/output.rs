//! Results on standard output: aligned tables, or one JSON object.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

/// Prints a table or other text, and a line end.
pub fn print(text: impl Display) -> Result<()> {
    write(|out| writeln!(out, "{}", printable_lines(&text.to_string())))
}

/// Prints one JSON object. Pass numbers that may be infinite through [`json_number`].
pub fn print_json(object: &impl Serialize) -> Result<()> {
    write(|out| {
        serde_json::to_writer(&mut *out, object).map_err(Into::into).and_then(|()| writeln!(out))
    })
}

/// Writes to standard output. A reader that has gone, such as `head`, is no failure: the command
/// goes on to write its files.
pub fn write(content: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match content(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

/// A number for JSON. ±∞ become `"Infinity"` and `"-Infinity"`, which Python's `float` and
/// JavaScript's `Number` read, and NaN becomes `null`.
pub fn json_number(number: f64) -> Value {
    match number {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ => number.into(),
    }
}

/// A list of [`json_number`]s.
pub fn json_numbers<'a>(numbers: impl IntoIterator<Item = &'a f64>) -> Value {
    numbers.into_iter().copied().map(json_number).collect()
}

/// A number for people, with at least `digits` significant digits; `-` for NaN.
pub fn significant(number: f64, digits: usize) -> String {
    /// The powers of ten that read better without an exponent.
    const PLAIN: std::ops::Range<f64> = -4.0..10.0;
    let power = number.abs().log10().floor();
    if number.is_nan() {
        "-".into()
    } else if number == 0.0 {
        "0".into()
    } else if PLAIN.contains(&power) {
        format!("{number:.*}", (digits as f64 - 1.0 - power).max(0.0) as usize)
    } else {
        format!("{number:.*e}", digits.saturating_sub(1))
    }
}

/// Text on one line, with the characters that would steer a terminal or break XML spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders || matches!(character, '\u{fffe}' | '\u{ffff}') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// As [`printable`], keeping line ends.
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// Rows of text in aligned columns. A column of numbers is aligned to the right.
#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<String>>,
    has_header: bool,
}

impl Table {
    /// A table with a header. `Table::default()` has none, which suits names beside values.
    pub fn new(header: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut table = Self { rows: Vec::new(), has_header: true };
        table.row(header);
        table
    }

    /// Adds a row.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        self.rows.push(cells.into_iter().map(|cell| printable(cell.as_ref())).collect());
        self
    }

    /// A column's width, and whether it holds only numbers.
    fn layout(&self, column: usize) -> (usize, bool) {
        let cells = || self.rows.iter().map(|row| row.get(column).map_or("", String::as_str));
        let is_number = |cell: &str| {
            matches!(cell, "" | "-") || cell.trim_end_matches('%').parse::<f64>().is_ok()
        };
        let width = cells().map(UnicodeWidthStr::width).max().unwrap_or(0);
        (width, cells().skip(self.has_header.into()).all(is_number))
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let layout: Vec<_> = (0..columns).map(|column| self.layout(column)).collect();
        for (at, row) in self.rows.iter().enumerate() {
            let mut line = String::new();
            for (cell, &(width, numeric)) in row.iter().zip(&layout) {
                let padding = " ".repeat(width - cell.width());
                line.extend(if numeric { [&padding, cell, "  "] } else { [cell, &padding, "  "] });
            }
            write!(f, "{}{}", if at == 0 { "" } else { "\n" }, line.trim_end())?;
        }
        Ok(())
    }
}

/// A number for people from its logarithm, even beyond the range of an `f64`.
pub fn from_log(log: f64, digits: usize) -> String {
    if log.exp().is_normal() || !log.is_finite() {
        return significant(log.exp(), digits);
    }
    let power = log / std::f64::consts::LN_10;
    format!("{}e{}", significant(10f64.powf(power - power.floor()), digits), power.floor())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_align_wide_characters_and_disarm_control_characters() {
        let mut table = Table::new(["name", "n"]);
        table.row(["日本", "10"]).row(["\x1b", "2"]);
        assert_eq!(table.to_string(), "name     n\n日本    10\n\\u{1b}   2");
    }

    #[test]
    fn numbers_that_are_not_finite_stay_distinct() {
        let numbers = [1.5, f64::NEG_INFINITY, f64::NAN, 1.2345e-9];
        assert_eq!(json_numbers(&numbers).to_string(), r#"[1.5,"-Infinity",null,1.2345e-9]"#);
        assert_eq!(numbers.map(|number| significant(number, 3)), ["1.50", "-inf", "-", "1.23e-9"]);
    }
}
