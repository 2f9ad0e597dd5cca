//! `markova adapt`: a speech recogniser for one voice.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::speech::{WordFiles, show};
use crate::{Global, destination, progress};

/// Fit a speech recogniser to one speaker or microphone
///
/// It takes from a few seconds to a minute of speech. Transcripts help, but are not needed.
#[derive(Args)]
pub struct Arguments {
    /// A speech recogniser, from `markova train`, or HTK's models
    model: PathBuf,
    /// Recordings of the speaker
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Where to write the adapted recogniser
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    files: WordFiles,
}

pub fn run(Arguments { model, data, output, files }: Arguments, global: &Global) -> Result<()> {
    let (recogniser, corpus) = files.open(&model, &data)?;
    destination::check(
        &[Some(&output)],
        &files.inputs([&model].into_iter().chain(&data), &corpus),
    )?;
    let speakers: HashSet<_> = corpus.utterances.iter().flat_map(|own| &own.speaker).collect();
    if speakers.len() > 1 {
        progress::note(format_args!(
            "the {} speakers are adapted to together; `recognize` adapts to each by itself",
            speakers.len()
        ));
    }
    let spinner = progress::spinner("adapting");
    let adapted = recogniser.adapted_to(&corpus)?;
    drop(spinner);
    adapted.save(&output)?;
    show(&adapted, global)
}
