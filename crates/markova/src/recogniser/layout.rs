//! The training file's columns, by which those of later files are found.

use std::path::Path;

use hmm_core::Sequences;
use hmm_io::{Column, ColumnRoles, Dataset, Options};
use serde::{Deserialize, Serialize};

use super::Recogniser;
use super::front_end::check_values;
use super::symbols::{Alphabet, encoded};
use crate::{Error, HmmError, Result};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Layout {
    /// The observed columns' names or, if the file had none, their positions from 1.
    pub columns: Vec<String>,
    /// The columns of symbols, whose indicators stand for them among `columns`.
    #[serde(default)]
    pub alphabets: Vec<Alphabet>,
    named: bool,
    sequence_column: Option<String>,
    label_column: Option<String>,
    time_column: Option<String>,
    keep_rows: bool,
}

impl Layout {
    pub fn unnamed(columns: usize) -> Self {
        let columns = (1..=columns).map(|position| position.to_string()).collect();
        Self { columns, ..Self::default() }
    }

    pub fn named(columns: Vec<String>) -> Self {
        Self { columns, named: true, ..Self::default() }
    }

    pub fn of(data: &Dataset, alphabets: Vec<Alphabet>) -> Self {
        Self {
            alphabets,
            columns: data.names().into_iter().map(str::to_owned).collect(),
            named: data.named,
            sequence_column: data.id_column.clone(),
            label_column: data.row_labels.as_ref().map(|column| column.name.clone()),
            time_column: data.time_column.clone(),
            keep_rows: data.keeps_rows,
        }
    }
}

/// Reads a file to train on or to recognise. A recording whose label changes from row to row is cut
/// into a sequence for each run of one label.
pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Dataset> {
    Ok(cut_at_labels(hmm_io::read(path, options)?))
}

/// A file's sequences, if a recogniser can compute with all their values.
pub(super) fn sequences_of(data: &Dataset) -> Result<Sequences<'static>> {
    let sequences = Sequences::owned(data.matrix()?, &data.lengths())?;
    check_values(&sequences).map_err(|error| Error::in_data(error, data))?;
    Ok(sequences)
}

fn cut_at_labels(mut data: Dataset) -> Dataset {
    let before = data.sequences.len();
    data.split_at_label_changes();
    if data.sequences.len() > before {
        let pieces = data.sequences.len();
        data.notes.push(format!("it was cut into {pieces} sequences where the label changes"));
    }
    data
}

impl Recogniser {
    /// As [`read`], but columns have the roles that they had in training, unless `options` names
    /// others.
    pub fn read(&self, path: impl AsRef<Path>, options: &Options) -> Result<Dataset> {
        let (layout, bytes) = (&self.layout, hmm_io::read_bytes(&path)?);
        let used = self.front_end.columns().filter(|_| layout.named);
        let source = |column: usize| {
            let name = &layout.columns[column];
            let alphabet = layout.alphabets.iter().find(|own| own.names().any(|own| own == *name));
            alphabet.map_or(name, |own| &own.column).clone()
        };
        let mut model_columns: Vec<_> = used.map(source).collect();
        model_columns.dedup();
        let options = &Options {
            model_columns,
            model_roles: ColumnRoles {
                sequence: layout.sequence_column.clone(),
                date: layout.time_column.clone(),
                label: layout.label_column.clone(),
            },
            keep_rows: options.keep_rows || layout.keep_rows,
            ..options.clone()
        };
        let mut data = hmm_io::parse(&path, &bytes, options)?;
        // Without a header, only further columns show that the file has ids or labels.
        if !data.named && encoded(&data, &layout.alphabets).columns.len() > layout.columns.len() {
            let role = |given: &Option<String>, trained: &Option<String>| {
                given.clone().or(trained.clone().filter(|name| data.column(name).is_ok()))
            };
            let by_position = Options {
                sequence_column: role(&options.sequence_column, &layout.sequence_column),
                date_column: role(&options.date_column, &layout.time_column),
                label_column: role(&options.label_column, &layout.label_column),
                ..options.clone()
            };
            data = hmm_io::parse(&path, &bytes, &by_position)?;
        }
        Ok(cut_at_labels(data))
    }

    /// A file's sequences, with the columns of the training data in their order. They are matched
    /// by name where both files have names, and otherwise by position.
    pub fn observations(&self, data: &Dataset) -> Result<Sequences<'static>> {
        let data = &*encoded(data, &self.layout.alphabets);
        let (expected, found) = (self.layout.columns.len(), data.columns.len());
        if self.layout.named && data.named {
            let column = |(at, name): (usize, &String)| {
                if !self.front_end.columns().any(|used| used == at) {
                    return Ok(Column::of_numbers(name, vec![f64::NAN; data.rows()]));
                }
                data.column(name).cloned().map_err(|error| {
                    let reason = &error.reason;
                    let counts = HmmError::Columns { expected, found };
                    let reason = if found < expected {
                        format!("{counts}: {reason}")
                    } else {
                        format!("it lacks a column that the model was trained on: {reason}")
                    };
                    hmm_io::Error { reason, ..error }
                })
            };
            let columns =
                self.layout.columns.iter().enumerate().map(column).collect::<Result<_, _>>()?;
            let (path, sequences, lines) =
                (data.path.clone(), data.sequences.clone(), data.lines.clone());
            sequences_of(&Dataset { path, columns, sequences, lines, ..Dataset::default() })
        } else if found == expected {
            sequences_of(data)
        } else {
            Err(Error::in_data(HmmError::Columns { expected, found }, data))
        }
    }

    /// The class that a label in a file means: the one of that name or else the only one that
    /// differs just in letter case or in the spelling of a number.
    pub fn class_of<'a>(&'a self, label: &str) -> Option<&'a str> {
        let number = |name: &str| name.parse::<f64>().ok();
        let mut alike = self.classes().filter(|name| {
            name.to_lowercase() == label.to_lowercase()
                || number(name).is_some_and(|x| number(label) == Some(x))
        });
        let exact = self.classes().find(|&name| name == label);
        exact.or_else(|| alike.next().filter(|_| alike.next().is_none()))
    }
}
