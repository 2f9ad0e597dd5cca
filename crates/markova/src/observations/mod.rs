//! A file's rows as a model reads them.

mod encode;
mod matching;

use hmm_core::{Emission, Sequences, StateId};
use hmm_io::{Column, Dataset, Symbols};
use serde::Serialize;

pub(crate) use encode::{Encoding, Names};

use crate::{Error, HmmError, Model, Result};

/// A file's rows as numbers, in the order of a model's columns.
#[derive(Clone, Debug)]
pub struct Observations {
    /// The file as it was read, with one column for each of the model's.
    pub dataset: Dataset,
    /// What the model sees.
    pub sequences: Sequences<'static>,
    /// How columns and symbols were matched, where the user should know.
    pub notes: Vec<String>,
}

/// What the data holds, and what it lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// The sequences.
    pub sequences: usize,
    /// The rows of the file.
    pub rows: usize,
    /// The steps that the file leaves out, which count as missing.
    pub added_steps: usize,
    /// The observed values that are missing from the file's rows.
    pub missing_values: usize,
    /// The rows that are not scored for want of a lag or a regressor.
    pub skipped_rows: usize,
    /// The missing values of covariates, which are taken to be at their centre.
    pub imputed_covariates: usize,
}

impl Observations {
    /// Encodes the data set's columns, each in its own way.
    pub(crate) fn new(dataset: Dataset, encodings: &[Encoding]) -> Result<Self> {
        let mut notes = Vec::new();
        let frames = encode::frames(&dataset, encodings, &mut notes)?;
        Ok(Self { sequences: Sequences::owned(frames, &dataset.lengths())?, dataset, notes })
    }

    /// Places a fault that a model found in these rows at its line and column in the file.
    pub fn place(&self, error: HmmError) -> Error {
        Error::in_data(error, &self.dataset)
    }

    /// Each sequence's id, or else its number from 1.
    pub fn sequence_names(&self) -> Vec<String> {
        let ids = self.dataset.sequences.iter().map(|sequence| sequence.id.clone());
        ids.zip(1_usize..).map(|(id, number)| id.unwrap_or_else(|| number.to_string())).collect()
    }

    /// Counts what the data holds and lacks, for the model that it was encoded for.
    pub fn tally(&self, model: &Model) -> Tally {
        let (data, emission) = (&self.dataset, model.hmm.emission());
        let added_steps = data.lines.iter().filter(|&&line| line == 0).count();
        let lacking = |role| {
            let columns = data.columns.iter().zip(model.roles()).filter(move |own| own.1 == role);
            columns.map(|(column, _)| missing(column))
        };
        let is_regression = emission.lags() > 0 || !emission.regressors().is_empty();
        Tally {
            sequences: data.sequences.len(),
            rows: data.rows() - added_steps,
            added_steps,
            missing_values: lacking(crate::Role::Observed).map(|count| count - added_steps).sum(),
            skipped_rows: if is_regression {
                emission.skipped_rows(&self.sequences).len()
            } else {
                0
            },
            imputed_covariates: lacking(crate::Role::Covariate).sum(),
        }
    }

    /// The state that each row's label names among `states`. `None` if the file has no labels.
    /// It fails at the first label that names none.
    pub(crate) fn known_states(&self, states: &[String]) -> Result<Option<Vec<Option<StateId>>>> {
        let Some(column) = &self.dataset.row_labels else { return Ok(None) };
        let (labels, names) = (column.symbols(), Names::new(states));
        let found: Vec<_> = labels.names.iter().map(|label| names.find(label)).collect();
        let state = |(row, &code): (usize, &u32)| match found.get(code as usize) {
            Some(None) => {
                let label = &labels.names[code as usize];
                let reason = format!("no state is named {label:?}; they are {}", listed(states));
                Err(self.dataset.error_at(row, None, reason).in_column(&column.name).into())
            }
            other => Ok(other.copied().flatten().map(StateId::new)),
        };
        labels.codes.iter().enumerate().map(state).collect::<Result<_>>().map(Some)
    }

    /// Holds each row that has a label to the model's state of that name.
    pub fn held_to_labels(self, model: &Model) -> Result<Self> {
        self.labelled(&model.state_names())
    }

    pub(crate) fn labelled(self, states: &[String]) -> Result<Self> {
        let Some(labels) = self.known_states(states)? else {
            let reason = "it has no known states; name their column with --label-column";
            return Err(hmm_io::Error::new(reason).in_file(&self.dataset.path).into());
        };
        Ok(Self { sequences: self.sequences.with_labels(labels)?, ..self })
    }
}

impl Tally {
    /// What is lacking, for people: headings, each with a count above 0.
    pub fn gaps(&self) -> Vec<(&'static str, usize)> {
        let all = [
            ("missing values", self.missing_values),
            ("absent steps, added as missing", self.added_steps),
            ("rows unscored for a missing lag or regressor", self.skipped_rows),
            ("missing covariates, set to their mean", self.imputed_covariates),
        ];
        all.into_iter().filter(|&(_, count)| count > 0).collect()
    }
}

fn missing(column: &Column) -> usize {
    match column.numbers() {
        Some(numbers) => numbers.iter().filter(|number| number.is_nan()).count(),
        None => column.symbols().codes.iter().filter(|&&code| code == Symbols::MISSING).count(),
    }
}

/// The first few of some names, for a message.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 20;
    let shown: Vec<_> =
        names.iter().take(SHOWN).map(|name| format!("{:?}", name.as_ref())).collect();
    shown.join(", ") + if names.len() > SHOWN { ", …" } else { "" }
}
