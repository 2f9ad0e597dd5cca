//! One model and its data, as `score`, `decode` and `sample` read them.

use std::path::Path;

use anyhow::{Result, ensure};
use markova::recogniser::Recogniser;
use markova::{Model, Observations, io};

use crate::data::{self, DataOptions};
use crate::progress;

/// Reads a model file, and tells the user who gave a recogniser what to do.
pub fn model(path: &Path) -> Result<Model> {
    let bytes = io::read_bytes(path)?;
    ensure!(
        !Recogniser::is_file(&bytes),
        "{}: it is a recogniser, not one model; use `markova recognize`, or `markova convert` for its models",
        path.display()
    );
    Ok(Model::parse(path, &io::decode(&bytes))?)
}

/// Reads a file for a model, and shows how they were matched.
pub fn observations(model: &Model, path: &Path, reading: &DataOptions) -> Result<Observations> {
    let options = reading.options();
    let observations =
        model.observations(data::read(path, &model.reading_options(&options))?, &options)?;
    observations
        .notes
        .iter()
        .for_each(|note| progress::note(format_args!("{}: {note}", path.display())));
    Ok(observations)
}
