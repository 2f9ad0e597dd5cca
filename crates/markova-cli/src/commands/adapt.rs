//! `markova adapt`: a recogniser for one voice, device or condition.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use markova::recogniser::Recogniser;

use super::speech::{WordFiles, show};
use crate::data::DataOptions;
use crate::{Global, destination, progress};

/// Fit a recogniser to one speaker, microphone or sensor
///
/// It takes from a few seconds to a minute of speech, or a few sequences of each class. Transcripts
/// and labels help, but are not needed.
#[derive(Args)]
pub struct Arguments {
    /// A recogniser, from `markova train`, or HTK's models
    model: PathBuf,
    /// Recordings of the speaker, or sequences from the new source
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Where to write the adapted recogniser
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    reading: DataOptions,
    #[command(flatten)]
    files: WordFiles,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let Arguments { model, data, output, reading, .. } = &arguments;
    let bytes = if model.is_file() { markova::io::read_bytes(model)? } else { Vec::new() };
    if !Recogniser::is_file(&bytes) {
        return on_speech(arguments, global);
    }
    let [path] = &data[..] else {
        anyhow::bail!("labelled sequences come in one file, not {}", data.len())
    };
    destination::check(&[Some(output)], &[model, path])?;
    let recogniser = Recogniser::from_bytes(model, &bytes)?;
    let data = crate::data::read_by(path, || recogniser.read(path, &reading.options()))?;
    let labels: Vec<_> = data.sequences.iter().map(|sequence| sequence.label.as_deref()).collect();
    let adapted = recogniser.adapted_to(&recogniser.observations(&data)?, &labels)?;
    adapted.save(output)?;
    super::show::of_recogniser(&adapted, global)
}

fn on_speech(
    Arguments { model, data, output, files, .. }: Arguments,
    global: &Global,
) -> Result<()> {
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
