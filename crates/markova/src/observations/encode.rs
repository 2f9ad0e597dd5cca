//! From a file's columns to a model's numbers.

use std::borrow::Cow;
use std::collections::HashMap;

use hmm_io::{Dataset, Result};
use ndarray::Array2;

use super::listed;

/// What a column's entries become.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Encoding<'a> {
    /// The numbers themselves.
    Numbers,
    /// ln(xₜ/xₜ₋₁), which is missing at a sequence's first row and next to a missing value.
    Returns,
    /// Radians, from degrees.
    Degrees,
    /// Places in an alphabet, with that of `unseen` for any other symbol.
    Symbols { alphabet: &'a [String], unseen: Option<&'a str> },
}

/// Finds names: exactly or else, if only one fits, in another letter case or spelling of a number.
pub(crate) struct Names<'a> {
    exact: HashMap<&'a str, usize>,
    folded: HashMap<String, Option<usize>>,
}

impl<'a> Names<'a> {
    pub fn new(names: &'a [impl AsRef<str>]) -> Self {
        let exact = names.iter().map(AsRef::as_ref).zip(0..).collect();
        let mut folded = HashMap::new();
        for (at, name) in names.iter().enumerate() {
            folded.entry(fold(name.as_ref())).and_modify(|only| *only = None).or_insert(Some(at));
        }
        Self { exact, folded }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied().or_else(|| *self.folded.get(&fold(name))?)
    }
}

fn fold(name: &str) -> String {
    /// Longer whole numbers may differ and yet round to the same float.
    const EXACT: f64 = 1e15;
    match name.trim().parse::<f64>() {
        Ok(number) if number.abs() < EXACT => number.to_string(),
        _ => name.trim().to_lowercase(),
    }
}

/// The matrix of all columns, each encoded in its way.
pub(super) fn frames(
    data: &Dataset,
    encodings: &[Encoding],
    notes: &mut Vec<String>,
) -> Result<Array2<f64>> {
    let encoded = |(column, encoding): (usize, &Encoding)| {
        Ok(match *encoding {
            Encoding::Numbers => numbers(data, column)?,
            Encoding::Degrees => {
                numbers(data, column)?.iter().map(|angle| angle.to_radians()).collect()
            }
            Encoding::Returns => returns(data, column)?.into(),
            Encoding::Symbols { alphabet, unseen } => {
                places(data, column, alphabet, unseen, notes)?.into()
            }
        })
    };
    let columns = encodings.iter().enumerate().map(encoded).collect::<Result<Vec<_>>>()?;
    Ok(hmm_kernels::transpose::side_by_side(data.rows(), &columns))
}

fn numbers(data: &Dataset, column: usize) -> Result<Cow<'_, [f64]>> {
    let own = &data.columns[column];
    own.to_numbers().ok_or_else(|| {
        let texts = (0..data.rows()).filter_map(|row| Some((row, own.text(row)?)));
        let mut words = texts.filter(|(_, text)| !text.parse().is_ok_and(f64::is_finite));
        let (row, text) = words.next().unwrap_or_default();
        data.error_at(
            row,
            Some(column),
            format!("{text:?} is not a number, as the model needs here"),
        )
    })
}

fn returns(data: &Dataset, column: usize) -> Result<Vec<f64>> {
    let levels = numbers(data, column)?;
    if let Some(row) = levels.iter().position(|&level| level <= 0.0) {
        let reason = format!(
            "{} has no logarithm; a model of returns reads the prices, not their changes",
            levels[row]
        );
        return Err(data.error_at(row, Some(column), reason));
    }
    let mut changes = vec![f64::NAN; levels.len()];
    for row in data.sequences.iter().flat_map(|sequence| sequence.rows.clone().skip(1)) {
        changes[row] = (levels[row] / levels[row - 1]).ln();
    }
    Ok(changes)
}

fn places(
    data: &Dataset,
    column: usize,
    alphabet: &[String],
    unseen: Option<&str>,
    notes: &mut Vec<String>,
) -> Result<Vec<f64>> {
    let (symbols, names) = (data.columns[column].symbols(), Names::new(alphabet));
    let found: Vec<_> = symbols.names.iter().map(|name| names.find(name)).collect();
    let spare = alphabet.iter().position(|symbol| Some(symbol.as_str()) == unseen);
    let mut unknown =
        (0..data.rows()).filter(|&row| found.get(symbols.codes[row] as usize) == Some(&None));
    if let Some(row) = unknown.next() {
        let symbol = symbols.get(row).unwrap_or_default();
        if spare.is_none() {
            let reason = format!(
                "the model does not know the symbol {symbol:?}; it has {}",
                listed(alphabet)
            );
            return Err(data.error_at(row, Some(column), reason));
        }
        notes.push(format!(
            "{} of the {} symbols in column {:?}, such as {symbol:?}, were not seen in training",
            1 + unknown.count(),
            data.rows(),
            data.columns[column].name
        ));
    }
    let place = |found: &Option<usize>| found.or(spare).map_or(f64::NAN, |place| place as f64);
    let places: Vec<_> = found.iter().map(place).collect();
    Ok(symbols.codes.iter().map(|&code| *places.get(code as usize).unwrap_or(&f64::NAN)).collect())
}
