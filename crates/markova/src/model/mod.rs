//! One model as a JSON file that a person can read and write.

mod layout;
mod notes;
mod syntax;

use std::path::Path;

use hmm_core::{Emission, Hmm};
use hmm_emissions::Family;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Result;
pub use notes::{Notes, Record};

/// The value of `format`.
const FORMAT: &str = "markova";
/// The newest version that this release reads, and the one that it writes.
const VERSION: u64 = 1;

/// A hidden Markov model, with what is known about its data.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The model itself.
    pub hmm: Hmm<Family>,
    /// Names and other facts, all of them optional.
    pub notes: Notes,
}

/// What a model does with a column of its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is emitted.
    Observed,
    /// It is given, and shifts the mean of an observed column.
    Regressor,
    /// It is given, and shifts the transitions.
    Covariate,
}

impl From<Hmm<Family>> for Model {
    fn from(hmm: Hmm<Family>) -> Self {
        Self { hmm, notes: Notes::default() }
    }
}

impl Model {
    /// Reads and validates a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(&path, &hmm_io::read_text(&path)?)
    }

    /// As [`load`](Self::load), from a file's text. The path is for messages.
    pub fn parse(path: impl AsRef<Path>, text: &str) -> Result<Self> {
        Ok(Self::from_text(text).map_err(|error| error.in_file(path))?)
    }

    /// Writes a model file. An existing one survives any failure.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let text = self.to_json()?;
        Ok(hmm_io::write_atomically(path, |file| file.write_all(text.as_bytes()))?)
    }

    /// The text of the model's file, in which every number reads back exactly.
    pub fn to_json(&self) -> Result<String> {
        let invalid = |reason: String| hmm_core::Error::InvalidModel(reason);
        self.notes.check(&self.hmm).map_err(invalid)?;
        let file = File { format: FORMAT, version: VERSION, notes: &self.notes, hmm: &self.hmm };
        let value = serde_json::to_value(file).map_err(|error| invalid(error.to_string()))?;
        Ok(layout::readable(&value))
    }

    /// The role of each column of the model's data, in the order of [`Notes::columns`].
    pub fn roles(&self) -> Vec<Role> {
        let emission = self.hmm.emission();
        let mut roles = vec![Role::Observed; emission.columns()];
        emission.regressors().into_iter().for_each(|column| roles[column] = Role::Regressor);
        roles.resize(self.hmm.trellis().columns(), Role::Covariate);
        roles
    }

    /// Each state's name, or else its number.
    pub fn state_names(&self) -> Vec<String> {
        let name = |state: usize| self.notes.state_names.get(state).cloned();
        (0..self.hmm.states())
            .map(|state| name(state).unwrap_or_else(|| state.to_string()))
            .collect()
    }

    fn from_text(text: &str) -> hmm_io::Result<Self> {
        let mut fields = syntax::object(text)?;
        check_header(&mut fields).map_err(hmm_io::Error::new)?;
        let notes = Notes::FIELDS.iter().filter_map(|&name| fields.shift_remove_entry(name));
        let notes: Notes = convert(notes.collect())?;
        let hmm = convert(fields)?;
        notes
            .check(&hmm)
            .map_err(|reason| hmm_io::Error::new(format!("invalid model: {reason}")))?;
        Ok(Self { hmm, notes })
    }
}

#[derive(serde::Serialize)]
struct File<'a> {
    format: &'static str,
    version: u64,
    #[serde(flatten)]
    notes: &'a Notes,
    #[serde(flatten)]
    hmm: &'a Hmm<Family>,
}

/// Takes out `format` and `version`.
fn check_header(fields: &mut Map<String, Value>) -> Result<(), String> {
    let cure = format!(r#"a model file begins with "format": "{FORMAT}", "version": {VERSION}"#);
    match (fields.shift_remove("format"), fields.shift_remove("version").map(|v| v.as_u64())) {
        (None, _) => Err(format!("it has no `format`; {cure}")),
        (Some(format), _) if format != FORMAT => Err(format!("its `format` is {format}; {cure}")),
        (_, Some(Some(1..=VERSION))) => Ok(()),
        (_, Some(Some(version))) if version > VERSION => Err(format!(
            "its format is version {version}, and this release reads up to {VERSION}; update markova"
        )),
        _ => Err(format!("it has no valid `version`; {cure}")),
    }
}

/// Reads some fields, and names the one at fault.
fn convert<T: DeserializeOwned>(fields: Map<String, Value>) -> hmm_io::Result<T> {
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
        hmm_io::Error::new(match error.path().iter().len() {
            0 => error.inner().to_string(),
            _ => format!("`{}`: {}", error.path(), error.inner()),
        })
    })
}
