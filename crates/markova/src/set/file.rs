//! A set as one JSON file: names, each with the content of a model file.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Member, ModelSet};
use crate::{Error, Model, Result};

const FORMAT: &str = "markova-set";
/// The newest version that this release reads, and the one that it writes.
const VERSION: u64 = 1;
/// How far a model's own lines are indented in the file.
const MARGIN: &str = "\n      ";

#[derive(Deserialize)]
struct Header {
    format: String,
    #[serde(default)]
    version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File<M> {
    format: String,
    version: u64,
    models: Vec<Entry<M>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry<M> {
    name: String,
    /// The name of an earlier entry, in place of `model`.
    #[serde(skip_serializing_if = "Option::is_none")]
    same_as: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<M>,
}

/// Whether a text is meant to be a set, even if it is cut short.
pub(super) fn is_set(text: &str) -> bool {
    text.contains(&format!("\"{FORMAT}\""))
        && serde_json::from_str::<Header>(text).map_or(true, |header| header.format == FORMAT)
}

pub(super) fn parse(path: &Path, text: &str) -> Result<Vec<Member>> {
    let fault = |reason: String| Error::from(hmm_io::Error::new(reason).in_file(path));
    let invalid = |error| fault(format!("it is not a whole and valid set of models: {error}"));
    let Header { version, .. } = serde_json::from_str(text).map_err(invalid)?;
    if !(1..=VERSION).contains(&version) {
        return Err(fault(format!(
            "its `version` is {version}, and this release reads 1 to {VERSION}"
        )));
    }
    let entries = serde_json::from_str::<File<&RawValue>>(text).map_err(invalid)?.models;
    let read = |entry: &Entry<&RawValue>| {
        let place = format!("{}, model {:?}", path.display(), entry.name);
        entry.model.map(|model| Model::parse(place, model.get()).map(Arc::new)).transpose()
    };
    let models: Vec<_> = entries.par_iter().map(read).collect();
    let mut known: HashMap<String, Arc<Model>> = HashMap::new();
    let member = |(Entry { name, same_as, .. }, model): (Entry<_>, Result<_>)| {
        let model = match (model?, same_as) {
            (Some(model), None) => model,
            (None, Some(other)) if known.contains_key(&other) => known[&other].clone(),
            _ => {
                return Err(fault(format!(
                    "{name:?} needs a `model`, or an earlier name as `same_as`"
                )));
            }
        };
        known.insert(name.clone(), model.clone());
        Ok(Member { name, source: None, model })
    };
    entries.into_iter().zip(models).map(member).collect()
}

impl ModelSet {
    /// Writes the set as one JSON file. An existing one survives any failure.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let names = self.names();
        let entry = |(at, original): (usize, usize)| {
            let own = (original == at).then(|| self.members[at].model.to_json()).transpose()?;
            let raw = |text: String| {
                RawValue::from_string(text.replace('\n', MARGIN)).expect("a model file is JSON")
            };
            let same_as = own.is_none().then(|| names[original].clone());
            Ok(Entry { name: names[at].clone(), same_as, model: own.map(raw) })
        };
        let models = self.originals().into_iter().enumerate().map(entry).collect::<Result<_>>()?;
        let file = File { format: FORMAT.into(), version: VERSION, models };
        Ok(hmm_io::write_atomically(path, |out| {
            serde_json::to_writer_pretty(&mut *out, &file)?;
            writeln!(out)
        })?)
    }
}
