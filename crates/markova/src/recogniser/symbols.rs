//! Columns of symbols, which a recogniser sees as a column of 0 and 1 for each symbol.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use hmm_io::{Column, Dataset};
use serde::{Deserialize, Serialize};

use crate::Result;

/// A column of more different texts than this is taken for a mistake.
const MOST_SYMBOLS: usize = 64;

/// A column of symbols, and those that it had in training, in lower case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Alphabet {
    pub column: String,
    symbols: Vec<String>,
}

impl Alphabet {
    /// Those of a file's columns of text.
    pub fn all_of(data: &Dataset) -> Result<Vec<Self>> {
        let alphabet = |column: &Column| {
            let names = &column.symbols().names;
            let symbols: BTreeSet<_> = names.iter().map(|name| name.to_lowercase()).collect();
            let reason = if symbols.len() > MOST_SYMBOLS {
                format!(
                    "it holds {} different texts, and the limit is {MOST_SYMBOLS}",
                    symbols.len()
                )
            } else if gives_the_class_away(column, data) {
                "it holds text that names each sequence or its class".into()
            } else {
                return Ok(Self { column: column.name.clone(), symbols: Vec::from_iter(symbols) });
            };
            let error = hmm_io::Error::new(format!("{reason}; choose the columns with --columns"));
            Err(error.in_column(&column.name).in_file(&data.path).into())
        };
        data.columns.iter().filter(|column| column.numbers().is_none()).map(alphabet).collect()
    }

    /// The names of its columns of 0 and 1.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.symbols.iter().map(|symbol| format!("{}={symbol}", self.column))
    }

    /// A symbol that training did not meet is a missing value.
    fn indicators(&self, column: &Column) -> Vec<Column> {
        let given = column.symbols();
        let known = |name: &String| self.symbols.iter().position(|own| *own == name.to_lowercase());
        let known: Vec<_> = given.names.iter().map(known).collect();
        let indicator = |(at, name): (usize, String)| {
            let symbols =
                given.codes.iter().map(|&code| known.get(code as usize).copied().flatten());
            Column::of_numbers(
                name,
                symbols.map(|own| own.map_or(f64::NAN, |own| f64::from(own == at))).collect(),
            )
        };
        self.names().enumerate().map(indicator).collect()
    }
}

/// Whether a column never changes within a sequence, and each of its texts has only one label.
fn gives_the_class_away(column: &Column, data: &Dataset) -> bool {
    let (symbols, mut labels) = (column.symbols(), HashMap::new());
    data.sequences.iter().all(|sequence| {
        let codes = &symbols.codes[sequence.rows.clone()];
        codes.iter().all(|code| *code == codes[0])
            && *labels.entry(codes[0]).or_insert(&sequence.label) == &sequence.label
    })
}

/// A file with each of the alphabets' columns replaced by its indicators.
pub(super) fn encoded<'a>(data: &'a Dataset, alphabets: &[Alphabet]) -> Cow<'a, Dataset> {
    if alphabets.is_empty() {
        return Cow::Borrowed(data);
    }
    let encoded = |column: &Column| {
        let same = |own: &&Alphabet| own.column.to_lowercase() == column.name.to_lowercase();
        alphabets
            .iter()
            .find(same)
            .map_or_else(|| vec![column.clone()], |own| own.indicators(column))
    };
    Cow::Owned(Dataset { columns: data.columns.iter().flat_map(encoded).collect(), ..data.clone() })
}
