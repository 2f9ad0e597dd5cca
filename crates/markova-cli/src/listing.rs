//! Named columns of any length: aligned on standard output, or as a file.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use markova::io::{self, Column, Values};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::output::{self, printable, significant};

/// The most decimals of a column, unless its largest number then has fewer significant digits.
const DIGITS: i32 = 4;
/// A column whose largest number lies outside these is written with exponents.
const PLAIN: std::ops::Range<f64> = 1e-6..1e14;
/// Ten to the power of each number of decimals that those can need.
const POWERS: [f64; 11] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10];
/// No column is padded beyond this for the sake of its longest text.
const WIDEST: usize = 32;

/// How a column's cells are spelled.
enum Cells<'a> {
    /// Each name with its width.
    Text(Vec<(String, usize)>, &'a [u32]),
    Fixed {
        numbers: &'a [f64],
        decimals: i32,
    },
    Exponents(&'a [f64]),
}

impl<'a> Cells<'a> {
    /// With the width that they need.
    fn of(column: &'a Column) -> (Self, usize) {
        let numbers = match &column.values {
            Values::Numbers(numbers) => numbers,
            Values::Symbols(symbols) => {
                let names = symbols
                    .names
                    .iter()
                    .map(|name| printable(name))
                    .map(|name| (name.width(), name));
                let names: Vec<_> = names.map(|(width, name)| (name, width)).collect();
                let width = names.iter().map(|name| name.1).max().unwrap_or(1).min(WIDEST);
                return (Self::Text(names, &symbols.codes), width);
            }
        };
        let finite = numbers.iter().filter(|number| number.is_finite());
        let largest = finite.fold(0.0, |largest, number| number.abs().max(largest));
        if largest != 0.0 && !PLAIN.contains(&largest) {
            return (Self::Exponents(numbers), "-1.234e-100".len());
        }
        let most = DIGITS.max(DIGITS - 1 - largest.max(PLAIN.start).log10().floor() as i32);
        let is_exact = |&decimals: &i32| {
            let scale = POWERS[decimals as usize];
            numbers.iter().all(|&x| x.is_nan() || (x * scale).round() / scale == x)
        };
        let decimals = (0..most).find(is_exact).unwrap_or(most);
        let sign = usize::from(numbers.iter().any(|&number| number < 0.0));
        (Self::Fixed { numbers, decimals }, sign + format!("{largest:.*}", decimals as usize).len())
    }

    fn write(&self, row: usize, width: usize, line: &mut Vec<u8>) {
        match *self {
            Self::Text(ref names, codes) => {
                let (name, used) =
                    names.get(codes[row] as usize).map_or(("NA", 2), |name| (&name.0, name.1));
                line.extend_from_slice(name.as_bytes());
                line.resize(line.len() + width.saturating_sub(used), b' ');
            }
            Self::Fixed { numbers, .. } | Self::Exponents(numbers) if !numbers[row].is_finite() => {
                let word =
                    if numbers[row].is_nan() { "NA".into() } else { numbers[row].to_string() };
                line.extend(format!("{word:>width$}").bytes());
            }
            Self::Exponents(numbers) => {
                line.extend(
                    format!("{:>width$}", significant(numbers[row], DIGITS as usize)).bytes(),
                );
            }
            Self::Fixed { numbers, decimals } => {
                line.resize(line.len() + width, b' ');
                write_fixed(numbers[row], decimals, line.iter_mut().rev().take(width));
            }
        }
    }
}

/// Fills places from the right. `{:.4}` would take most of the time of a long listing.
fn write_fixed<'a>(number: f64, decimals: i32, mut places: impl Iterator<Item = &'a mut u8>) {
    let mut digits = (number.abs() * POWERS[decimals as usize] + 0.5) as u64;
    let (is_negative, mut written) = (number < 0.0 && digits > 0, 0);
    let mut put = |byte| places.next().map(|place| *place = byte);
    while digits > 0 || written <= decimals {
        if written == decimals && decimals > 0 {
            put(b'.');
        }
        put(b'0' + (digits % 10) as u8);
        (digits, written) = (digits / 10, written + 1);
    }
    if is_negative {
        put(b'-');
    }
}

fn rows(columns: &[Column]) -> usize {
    columns.first().map_or(0, |column| match &column.values {
        Values::Numbers(numbers) => numbers.len(),
        Values::Symbols(symbols) => symbols.codes.len(),
    })
}

/// Prints columns under their names, with numbers rounded.
pub fn print(columns: &[Column]) -> Result<()> {
    let (mut header, mut layout) = (String::new(), Vec::new());
    for column in columns {
        let (name, (cells, width)) = (printable(&column.name), Cells::of(column));
        let width = width.max(name.width());
        let padding = " ".repeat(width - name.width());
        header.extend(if column.numbers().is_some() {
            [&padding, &name, "  "]
        } else {
            [&name, &padding, "  "]
        });
        layout.push((cells, width));
    }
    output::write(|out| {
        writeln!(out, "{}", header.trim_end())?;
        let mut line = Vec::new();
        (0..rows(columns)).try_for_each(|row| {
            line.clear();
            for (cells, width) in &layout {
                cells.write(row, *width, &mut line);
                line.extend_from_slice(b"  ");
            }
            line.truncate(line.trim_ascii_end().len());
            line.push(b'\n');
            out.write_all(&line)
        })
    })
}

/// Whether a file's name has an extension, in any letter case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Whether an output file is to be JSON.
pub fn is_json(path: &Path) -> bool {
    has_extension(path, "json")
}

/// Refuses a name that promises a format which is not written.
pub fn check_name(path: Option<&Path>) -> Result<()> {
    const FOREIGN: [&str; 9] = ["npy", "npz", "xlsx", "xls", "parquet", "gz", "svg", "fa", "fasta"];
    let Some(path) = path else { return Ok(()) };
    let is_foreign = FOREIGN.iter().any(|extension| has_extension(path, extension));
    ensure!(
        !is_foreign,
        "{}: this format is not written; name a .csv, .tsv or .json file",
        path.display()
    );
    Ok(())
}

/// Writes columns exactly, as CSV or TSV.
pub fn save(path: &Path, columns: &[Column]) -> Result<()> {
    let cells = (0..rows(columns)).map(|row| columns.iter().map(move |column| column.cell(row)));
    Ok(io::write_csv(path, columns.iter().map(|column| &column.name), cells)?)
}

/// Writes one JSON object as a file.
pub fn save_json(path: &Path, object: &impl Serialize) -> Result<()> {
    Ok(io::write_atomically(path, |file| {
        let mut file = std::io::BufWriter::new(file);
        serde_json::to_writer(&mut file, object)?;
        writeln!(file).and_then(|()| file.flush())
    })?)
}

/// A column as a JSON list, with null for a missing entry.
pub struct List<'a>(pub &'a Column);

impl Serialize for List<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0.values {
            Values::Numbers(numbers) if numbers.iter().all(|&x| x as i64 as f64 == x) => {
                serializer.collect_seq(numbers.iter().map(|&x| x as i64))
            }
            Values::Numbers(numbers) => numbers.serialize(serializer),
            Values::Symbols(symbols) => {
                serializer.collect_seq((0..symbols.codes.len()).map(|row| symbols.get(row)))
            }
        }
    }
}

/// Columns as a JSON object of lists.
pub struct Lists<'a>(pub &'a [Column]);

impl Serialize for Lists<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|column| (&column.name, List(column))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_spelled_as_the_standard_library_does() {
        for numbers in [
            [-9.999_97, 0.031_26, 2.0],
            [1900.0, -5.0, 0.0],
            [0.25, 12.5, 3.75],
            [1.2345678e-5, 0.0, 2e-6],
        ] {
            let column = Column::of_numbers("x", numbers.to_vec());
            let (cells, width) = Cells::of(&column);
            let Cells::Fixed { decimals, .. } = cells else {
                panic!("{numbers:?} need no exponents")
            };
            for (row, number) in numbers.iter().enumerate() {
                let mut line = Vec::new();
                cells.write(row, width, &mut line);
                assert_eq!(
                    String::from_utf8(line).unwrap(),
                    format!("{number:width$.*}", decimals as usize)
                );
            }
        }
    }
}
