//! Which of a file's columns is which of a model's.

use std::path::Path;

use hmm_core::{Emission, Sample};
use hmm_io::{Column, ColumnRoles, Dataset, Options};

use super::{Encoding, Names, Observations, listed};
use crate::{HmmError, Model, Result, Role};

impl Model {
    /// Reads a file for this model. Columns have the roles that they had when it was fitted, unless
    /// `options` says otherwise.
    pub fn read(&self, path: impl AsRef<Path>, options: &Options) -> Result<Observations> {
        self.observations(hmm_io::read(path, &self.reading_options(options))?, options)
    }

    /// `options`, with what the model remembers of its data.
    pub fn reading_options(&self, options: &Options) -> Options {
        let (notes, mut options) = (&self.notes, options.clone());
        options.model_columns = self.distinct_columns().into_iter().map(str::to_owned).collect();
        options.model_roles = ColumnRoles {
            sequence: notes.sequence_column.clone(),
            date: notes.date_column.clone(),
            label: notes.label_column.clone(),
        };
        options.keep_rows |= notes.keep_rows;
        let width = self.hmm.trellis().columns();
        options.all_text |= (0..width).all(|column| self.alphabet(column).is_some());
        if !options.columns.is_empty() && options.columns.len() < options.model_columns.len() {
            let observed = self.names_in(Role::Observed);
            let inputs =
                options.model_columns.iter().filter(|name| !observed.contains(&name.as_str()));
            options.extras = inputs.cloned().collect();
        }
        options
    }

    /// A data set as this model reads it. Columns are matched by name where both have names, and
    /// otherwise, or if the user's `options` chose others, by position.
    pub fn observations(&self, mut data: Dataset, options: &Options) -> Result<Observations> {
        let mut columns = std::mem::take(&mut data.columns);
        columns.append(&mut data.extras);
        let (places, note) = self
            .places(&columns, data.named, options)
            .map_err(|reason| hmm_io::Error::new(reason).in_file(&data.path))?;
        data.columns = match places.iter().copied().eq(0..columns.len()) {
            true => columns,
            false => places.iter().map(|&place| columns[place].clone()).collect(),
        };
        let encodings: Vec<_> = (0..places.len()).map(|column| self.encoding(column)).collect();
        let mut observations = Observations::new(data, &encodings)?;
        observations.notes.extend(note);
        Ok(observations)
    }

    /// The name of each column, made up where the model has none.
    pub fn column_names(&self) -> Vec<String> {
        let width = self.hmm.trellis().columns();
        match width {
            _ if !self.notes.columns.is_empty() => self.notes.columns.clone(),
            1 if self.alphabet(0).is_some() => vec!["symbol".into()],
            1 => vec!["x".into()],
            _ => (1..=width).map(|position| format!("x{position}")).collect(),
        }
    }

    /// The symbols of a column that holds any.
    pub fn alphabet(&self, column: usize) -> Option<&[String]> {
        let emission = self.hmm.emission();
        (column < emission.columns()).then(|| emission.alphabet(column)).flatten()
    }

    /// Whether the model sees a column's log changes.
    pub fn takes_returns(&self, column: usize) -> bool {
        self.notes.columns.get(column).is_some_and(|name| self.notes.returns.contains(name))
    }

    /// Whether files give a column's angles in degrees.
    pub fn takes_degrees(&self, column: usize) -> bool {
        self.notes.columns.get(column).is_some_and(|name| self.notes.degrees.contains(name))
    }

    fn encoding(&self, column: usize) -> Encoding<'_> {
        match self.alphabet(column) {
            Some(alphabet) => {
                Encoding::Symbols { alphabet, unseen: self.notes.unseen_symbol.as_deref() }
            }
            None if self.takes_returns(column) => Encoding::Returns,
            None if self.takes_degrees(column) => Encoding::Degrees,
            None => Encoding::Numbers,
        }
    }

    pub(crate) fn names_in(&self, role: Role) -> Vec<&str> {
        let columns = self.notes.columns.iter().zip(self.roles());
        columns.filter(|own| own.1 == role).map(|(name, _)| name.as_str()).collect()
    }

    /// The columns' names, of which one that has two roles comes once.
    fn distinct_columns(&self) -> Vec<&str> {
        let mut seen = std::collections::HashSet::new();
        self.notes.columns.iter().map(String::as_str).filter(|name| seen.insert(*name)).collect()
    }

    /// For each of the model's columns its place among the file's, and what the user should know.
    fn places(
        &self,
        columns: &[Column],
        named: bool,
        options: &Options,
    ) -> Result<(Vec<usize>, Option<String>), String> {
        let (wanted, width) = (self.distinct_columns(), self.hmm.trellis().columns());
        let theirs: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
        let names = Names::new(&theirs);
        let by_name: Option<Vec<_>> =
            self.notes.columns.iter().map(|name| names.find(name)).collect();
        if let Some(places) = by_name.filter(|places| !places.is_empty()) {
            return Ok((places, None));
        }
        let (expected, found) =
            (if wanted.is_empty() { width } else { wanted.len() }, theirs.len());
        let both = || match wanted.is_empty() {
            true => format!("the data's are {}", listed(&theirs)),
            false => {
                format!("the model's are {}, and the data's {}", listed(&wanted), listed(&theirs))
            }
        };
        if expected != found {
            let cure = if found > expected { "; choose with --columns" } else { "" };
            return Err(format!("{}: {}{cure}", HmmError::Columns { expected, found }, both()));
        }
        if wanted.is_empty() {
            return Ok(((0..width).collect(), None));
        }
        let is_moved = |(at, name): (usize, &&str)| names.find(name).is_some_and(|own| own != at);
        if named && (options.columns.is_empty() || wanted.iter().enumerate().any(is_moved)) {
            return Err(format!(
                "the columns have other names: {}; list them in the model's order with --columns",
                both()
            ));
        }
        let order = Names::new(&wanted);
        let places = self.notes.columns.iter().filter_map(|name| order.find(name)).collect();
        Ok((places, Some(format!("the columns are matched by position: {}", both()))))
    }
}
