//! `markova align`: when each word and phone of a transcript is said.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use markova::io::speech::{
    Corpus, Encoding, Features, Layout, Transcript, Utterance, write_archive, write_ctm, write_mlf,
    write_textgrid,
};
use markova::speech::{Language, SpeechRecogniser};
use rayon::prelude::*;
use serde_json::json;

use super::speech::WordFiles;
use super::speech::scoring::{Listener, Scoring};
use crate::output::{print, print_json};
use crate::{Global, destination, progress};

/// Find when each word and phone of a transcript is said
///
/// Each recording gets a TextGrid with the tiers `words` and `phones`.
#[derive(Args)]
pub struct Arguments {
    /// A speech recogniser, from `markova train`, or HTK's models
    model: PathBuf,
    /// The recordings, with their transcripts
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The folder for the TextGrids
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Also write all the words as one CTM [default: DIR/words.ctm]
    #[arg(long, value_name = "FILE", num_args = 0..=1)]
    ctm: Option<Option<PathBuf>>,
    /// Also write all the words and phones as one HTK master label file
    #[arg(long, value_name = "FILE")]
    mlf: Option<PathBuf>,
    /// Also write each frame's tied state as a Kaldi archive, to train your own network on
    #[arg(long, value_name = "FILE", conflicts_with = "given")]
    states: Option<PathBuf>,
    /// Replace TextGrids that are in the folder already
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    files: WordFiles,
    #[command(flatten)]
    scoring: Scoring,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let Arguments { model, data, output, ctm, mlf, states, overwrite, files, scoring } = &arguments;
    let (listener, corpus) = scoring.open(files, (model, data), &Language::Own)?;
    let ctm = ctm.clone().map(|named| named.unwrap_or_else(|| output.join("words.ctm")));
    std::fs::create_dir_all(output).with_context(|| output.display().to_string())?;
    destination::check(
        &[ctm.as_deref(), mlf.as_deref(), states.as_deref()],
        &files.inputs([model].into_iter().chain(data).chain(&scoring.priors), &corpus),
    )?;
    if !overwrite {
        refuse_existing(&corpus, output)?;
    }

    let bar = progress::bar("aligning", corpus.utterances.len() as u64);
    let results = corpus.utterances.par_iter().map(|utterance| listener.align(utterance));
    let results: Vec<_> = results.inspect(|_| bar.inc(1)).collect();
    drop(bar);
    let (mut aligned, mut grids, mut skipped) = (Vec::<Transcript>::new(), Vec::new(), Vec::new());
    for (utterance, result) in corpus.utterances.iter().zip(results) {
        match result {
            Ok(transcript) => {
                aligned.push(transcript);
                grids.push(grid(output, &utterance.id));
            }
            Err(error) => {
                progress::note(format_args!("skipped {error}"));
                skipped.push(json!({ "utterance": utterance.id, "reason": error.to_string() }));
            }
        }
    }
    ensure!(!aligned.is_empty(), "no recording could be aligned");

    aligned.par_iter_mut().zip(grids).try_for_each(|(transcript, path)| {
        let duration = transcript.end();
        transcript
            .tiers
            .iter_mut()
            .for_each(|tier| tier.labels.retain(|label| !label.text.is_empty()));
        write_textgrid(path, duration, &transcript.tiers)
    })?;
    ctm.iter().try_for_each(|path| write_ctm(path, &aligned))?;
    // HTK gives each phone a line, and puts a word on that of its first phone.
    aligned.iter_mut().for_each(|transcript| transcript.tiers.reverse());
    mlf.iter().try_for_each(|path| write_mlf(path, &aligned))?;
    if let (Some(path), Listener::Recogniser(recogniser)) = (states, &listener) {
        write_states(path, recogniser, &corpus)?;
    }
    if global.json {
        return print_json(&json!({ "aligned": aligned.len(), "skipped": skipped }));
    }
    print(format_args!(
        "aligned {} of {} recordings into {}",
        aligned.len(),
        corpus.utterances.len(),
        output.display()
    ))
}

/// Recordings that cannot be aligned have been reported already.
fn write_states(path: &Path, recogniser: &SpeechRecogniser, corpus: &Corpus) -> Result<()> {
    let entry = |utterance: &Utterance| {
        let states = recogniser.states(utterance).ok()?;
        let frames =
            ndarray::Array2::from_shape_fn((states.len(), 1), |(t, _)| f64::from(states[t].0));
        Some(Features { id: utterance.id.clone(), frames, layout: Layout::Integers })
    };
    let entries: Vec<_> = corpus.utterances.par_iter().filter_map(entry).collect();
    write_archive(path, &entries, Encoding::Text)?;
    Ok(())
}

fn grid(folder: &Path, id: &str) -> PathBuf {
    folder.join(format!("{id}.TextGrid"))
}

/// A TextGrid that is there already may hold corrections made by hand.
fn refuse_existing(corpus: &Corpus, folder: &Path) -> Result<()> {
    let mut grids = corpus.utterances.iter().map(|utterance| grid(folder, &utterance.id));
    match grids.find(|path| path.exists()) {
        Some(path) => {
            anyhow::bail!("{} exists; choose another folder, or pass --overwrite", path.display())
        }
        None => Ok(()),
    }
}
