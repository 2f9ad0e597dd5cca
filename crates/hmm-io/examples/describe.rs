//! Prints what the readers make of a file: `cargo run -p hmm-io --example describe -- FILE`.

use std::process::ExitCode;

use hmm_io::{Column, Options, Values};

/// How many sequences, and how many entries of each column, are shown.
const SHOWN: usize = 6;

fn main() -> ExitCode {
    let Some(path) = std::env::args_os().nth(1) else {
        eprintln!("usage: describe FILE");
        return ExitCode::from(2);
    };
    let data = match hmm_io::read(path, &Options::default()) {
        Ok(data) => data,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };
    data.notes.iter().for_each(|note| eprintln!("note: {note}"));
    println!("{:?}: {} rows in {} sequences", data.format, data.rows(), data.sequences.len());
    data.sequences.iter().take(SHOWN).for_each(|sequence| println!("{sequence:?}"));
    data.columns.iter().for_each(|column| println!("{}", describe(column, data.rows())));
    ExitCode::SUCCESS
}

fn describe(column: &Column, rows: usize) -> String {
    let missing = (0..rows).filter(|&row| column.text(row).is_none()).count();
    let first: Vec<_> =
        (0..rows.min(SHOWN)).map(|row| column.text(row).unwrap_or("?".into())).collect();
    let summary = match &column.values {
        Values::Numbers(numbers) => {
            format!("sum {}", numbers.iter().filter(|number| !number.is_nan()).sum::<f64>())
        }
        Values::Symbols(symbols) => format!("{} symbols", symbols.names.len()),
    };
    format!("{}: {summary}, {missing} missing, starting {}", column.name, first.join(" "))
}
