//! One named column of numbers or symbols.

use std::borrow::Cow;

use hmm_kernels::memory::zeros;
use indexmap::IndexSet;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::number;
use crate::write::FORMULA_STARTS;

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

    /// With each name replaced, or made missing. Names that become equal are merged.
    pub(crate) fn renamed(mut self, rename: impl Fn(&str) -> Option<Cow<'_, str>>) -> Self {
        if self.names.iter().all(|name| rename(name).is_some_and(|new| new == *name)) {
            return self;
        }
        let Self { names, codes } = self.names.iter().map(|name| rename(name)).collect();
        for code in &mut self.codes {
            *code = codes.get(*code as usize).copied().unwrap_or(Self::MISSING);
        }
        Self { names, ..self }
    }
}

impl Values {
    /// The given rows, with a missing entry for each that lies beyond the end.
    pub(crate) fn select(&self, rows: &[u32]) -> Self {
        fn gather<T: Copy>(entries: &[T], rows: &[u32], missing: T) -> Vec<T> {
            rows.iter().map(|&row| entries.get(row as usize).copied().unwrap_or(missing)).collect()
        }
        match self {
            Self::Numbers(numbers) => Self::Numbers(gather(numbers, rows, f64::NAN)),
            Self::Symbols(Symbols { names, codes }) => Self::Symbols(Symbols {
                names: names.clone(),
                codes: gather(codes, rows, Symbols::MISSING),
            }),
        }
    }
}

/// One spelling for what was the same before a spreadsheet saved it: [`composed`], with `3` for
/// `3.0`, and `=` for the `'=` that protects it.
pub(crate) fn tidy(name: &str) -> Cow<'_, str> {
    let name =
        name.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_STARTS)).unwrap_or(name);
    let name = name.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(name);
    composed(name)
}

/// One spelling for what looks the same: accents are composed, and a no-break space is a space.
pub(crate) fn composed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() || is_nfc(name) && !name.contains('\u{a0}') {
        return name.into();
    }
    name.replace('\u{a0}', " ").nfc().collect()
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
    names: IndexSet<String>,
    codes: Vec<u32>,
}

impl Interner {
    fn code(&mut self, name: &str) -> u32 {
        // Ids and labels come in runs.
        let is_same =
            |code: &u32| self.names.get_index(*code as usize).is_some_and(|last| last == name);
        self.codes.last().copied().filter(is_same).unwrap_or_else(|| {
            let known = self.names.get_index_of(name);
            known.unwrap_or_else(|| self.names.insert_full(name.to_owned()).0) as u32
        })
    }

    pub fn push(&mut self, entry: Option<&str>) {
        let code = entry.map_or(Symbols::MISSING, |name| self.code(name));
        self.codes.push(code);
    }

    pub fn rows(&self) -> usize {
        self.codes.len()
    }

    pub fn finish(self) -> Symbols {
        Symbols { names: self.names.into_iter().collect(), codes: self.codes }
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

    /// The entries as numbers, if they are numbers or symbols that all spell one.
    pub fn to_numbers(&self) -> Option<Cow<'_, [f64]>> {
        match &self.values {
            Values::Numbers(numbers) => Some(numbers.into()),
            Values::Symbols(Symbols { names, codes }) => {
                let numbers: Vec<_> =
                    names.iter().map(|name| number::plain(name)).collect::<Option<_>>()?;
                Some(
                    codes
                        .iter()
                        .map(|&code| numbers.get(code as usize).copied().unwrap_or(f64::NAN))
                        .collect(),
                )
            }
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

/// Makes room for `rows` entries in all. Fresh memory costs as much as parsing does, unless it
/// comes in the large pages that [`zeros`] asks for.
pub(crate) fn make_room<T: Copy + Default>(entries: &mut Vec<T>, rows: usize) {
    if rows > entries.capacity() {
        let mut larger = zeros(rows);
        larger.clear();
        larger.extend_from_slice(entries);
        *entries = larger;
    }
}
