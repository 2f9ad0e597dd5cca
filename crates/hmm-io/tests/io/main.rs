//! The readers and writers, as a user of the crate meets them.

mod formats;
mod mutation;
mod real_data;
mod sequences;
mod speech;
mod tables;
mod writing;

use hmm_io::{Column, Dataset, Options};

fn read_with(name: &str, bytes: impl AsRef<[u8]>, options: &Options) -> Dataset {
    let shown = String::from_utf8_lossy(bytes.as_ref()).chars().take(300).collect::<String>();
    hmm_io::parse(name, bytes.as_ref(), options).unwrap_or_else(|error| panic!("{error}\n{shown}"))
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Dataset {
    read_with(name, bytes, &Options::default())
}

/// Asserts that a file is refused with a message that holds `expected`.
#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, expected: &str) {
    match hmm_io::parse(name, bytes.as_ref(), &Options::default()) {
        Ok(data) => panic!("expected {expected:?}, but read {}", sketch(&data)),
        Err(error) => assert!(error.to_string().contains(expected), "{expected:?} in {error}"),
    }
}

/// A column's entries, with `|` between sequences and `_` for a missing one.
fn entries(data: &Dataset, column: &Column) -> String {
    let sequence = |sequence: &hmm_io::Sequence| {
        let rows = sequence.rows.clone().map(|row| column.text(row).unwrap_or("_".into()));
        rows.collect::<Vec<_>>().join(" ")
    };
    data.sequences.iter().map(sequence).collect::<Vec<_>>().join(" | ")
}

/// The observations on one line: `x: 1 2 | 3; y: a b | _`.
fn sketch(data: &Dataset) -> String {
    let column = |column: &Column| format!("{}: {}", column.name, entries(data, column));
    data.columns.iter().map(column).collect::<Vec<_>>().join("; ")
}

/// Asserts the sketch of each text, and reports all that differ.
#[track_caller]
fn assert_sketches(name: &str, cases: &[(&str, &str)]) {
    let fault = |&(text, expected): &(&str, &str)| {
        let found = hmm_io::parse(name, text.as_bytes(), &Options::default());
        let found = found.map_or_else(|error| error.to_string(), |data| sketch(&data));
        (found != expected).then(|| format!("{text:?}\n  gave {found}\n  not  {expected}\n"))
    };
    let faults: String = cases.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "\n{faults}");
}

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    let mut encoder = flate2::read::GzEncoder::new(bytes, flate2::Compression::fast());
    std::io::copy(&mut encoder, &mut packed).unwrap();
    packed
}

/// A `.npy` file with the given header fields and data.
fn npy(descriptor: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': {descriptor}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}
