//! One recogniser's words, and its models as its networks see them.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use markova::io::speech::Corpus;
use markova::recogniser::Recogniser;
use markova::set::ModelSet;
use markova::speech::SpeechRecogniser;

use crate::comparing::{Subjects, Yardstick};

#[derive(Args)]
#[command(next_help_heading = "Options for one recogniser")]
pub struct Options {
    /// Compare a speech recogniser's words, not its phones
    #[arg(long)]
    words: bool,
    /// Take `shape` from how a hybrid's networks score this data, not from its mixtures
    #[arg(long, value_name = "DATA", conflicts_with_all = ["explain", "paired", "smoothing"])]
    pub frames: Option<PathBuf>,
}

fn only(inputs: &[PathBuf]) -> Result<(&PathBuf, Vec<u8>)> {
    let [path] = inputs else { bail!("--words and --frames are for the models of one recogniser") };
    Ok((path, markova::io::read_bytes(path)?))
}

impl Options {
    pub fn models(&self, inputs: &[PathBuf]) -> Result<ModelSet> {
        if !self.words {
            return Ok(ModelSet::load(inputs)?);
        }
        let (path, bytes) = only(inputs)?;
        Ok(SpeechRecogniser::from_bytes(path, &bytes)?.word_models()?)
    }

    /// The same models, with overlaps measured on frames if the user gave some.
    pub fn measured(&self, subjects: Subjects, inputs: &[PathBuf]) -> Result<Subjects> {
        let Some(frames) = &self.frames else { return Ok(subjects) };
        ensure!(
            subjects.measure == Yardstick::Shape,
            "overlaps measured on frames give only `shape`"
        );
        let (path, bytes) = only(inputs)?;
        let set = if SpeechRecogniser::is_file(&bytes) {
            SpeechRecogniser::from_bytes(path, &bytes)?.measured(
                subjects.set,
                self.words,
                &Corpus::read(&[frames])?,
            )?
        } else {
            let recogniser = Recogniser::from_bytes(path, &bytes)?;
            let data =
                crate::data::read_by(frames, || recogniser.read(frames, &Default::default()))?;
            recogniser.measured(subjects.set, &recogniser.observations(&data)?)?
        };
        Ok(Subjects { set, ..subjects })
    }
}
