//! One named column of numbers or symbols.

use std::borrow::Cow;
use std::collections::HashMap;

/// A named column, with an entry for each row.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// The header's name or, where the file gives none, the position from 1.
    pub name: String,
    /// The entries.
    pub values: Values,
}

/// The entries of a column.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// Finite numbers, with NaN for a missing one.
    Numbers(Vec<f64>),
    /// Text.
    Symbols(Symbols),
}

/// Text in which each distinct entry is stored once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbols {
    /// The distinct entries.
    pub names: Vec<String>,
    /// For each row its place in `names`, or [`Symbols::MISSING`].
    pub codes: Vec<u32>,
}

impl Symbols {
    /// The code of a missing entry.
    pub const MISSING: u32 = u32::MAX;

    /// One row's text, unless it is missing.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.names.get(self.codes[row] as usize).map(String::as_str)
    }
}

impl<S: AsRef<str>> FromIterator<Option<S>> for Symbols {
    /// Numbers the entries in order of first appearance.
    fn from_iter<I: IntoIterator<Item = Option<S>>>(entries: I) -> Self {
        let mut interner = Interner::default();
        entries.into_iter().for_each(|entry| interner.push(entry.as_ref().map(AsRef::as_ref)));
        interner.finish()
    }
}

/// Builds [`Symbols`] a row at a time.
#[derive(Default)]
pub(crate) struct Interner {
    known: HashMap<String, u32>,
    codes: Vec<u32>,
}

impl Interner {
    fn code(&mut self, name: &str) -> u32 {
        self.known.get(name).copied().unwrap_or_else(|| {
            let code = self.known.len() as u32;
            self.known.insert(name.to_owned(), code);
            code
        })
    }

    pub fn push(&mut self, entry: Option<&str>) {
        let code = entry.map_or(Symbols::MISSING, |name| self.code(name));
        self.codes.push(code);
    }

    pub fn finish(self) -> Symbols {
        let mut names = vec![String::new(); self.known.len()];
        for (name, code) in self.known {
            names[code as usize] = name;
        }
        Symbols { names, codes: self.codes }
    }
}

impl Column {
    /// A column of numbers.
    pub fn of_numbers(name: impl Into<String>, numbers: Vec<f64>) -> Self {
        Self { name: name.into(), values: Values::Numbers(numbers) }
    }

    /// A column of text.
    pub fn of_symbols(name: impl Into<String>, symbols: Symbols) -> Self {
        Self { name: name.into(), values: Values::Symbols(symbols) }
    }

    /// The entries, if they are numbers.
    pub fn numbers(&self) -> Option<&[f64]> {
        match &self.values {
            Values::Numbers(numbers) => Some(numbers),
            Values::Symbols(_) => None,
        }
    }

    /// The entries as symbols. A number is named by its shortest spelling, so `1.0` is `1`.
    pub fn symbols(&self) -> Cow<'_, Symbols> {
        match &self.values {
            Values::Symbols(symbols) => Cow::Borrowed(symbols),
            Values::Numbers(numbers) => {
                Cow::Owned((0..numbers.len()).map(|row| self.text(row)).collect())
            }
        }
    }

    /// One row as text, unless it is missing.
    pub fn text(&self, row: usize) -> Option<Cow<'_, str>> {
        match &self.values {
            Values::Symbols(symbols) => symbols.get(row).map(Cow::Borrowed),
            Values::Numbers(numbers) if numbers[row].is_nan() => None,
            // Adding 0 turns −0 into 0.
            Values::Numbers(numbers) => Some((numbers[row] + 0.0).to_string().into()),
        }
    }
}
