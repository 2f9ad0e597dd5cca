//! `markova align`: when each word and phone of a transcript is said.

mod report;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use markova::io::speech::{
    Corpus, Encoding, Features, Layout, Utterance, is_speech, write_archive, write_ctm, write_grid,
    write_mlf,
};
use markova::speech::{Language, SpeechRecogniser};
use rayon::prelude::*;
use report::Report;
use serde_json::json;

use super::speech::WordFiles;
use super::speech::scoring::{Scorer, Scoring};
use crate::output::{print, print_json};
use crate::{Global, destination, progress};

/// Find when each word and phone of a transcript is said
///
/// Each recording gets a TextGrid with the tiers `words` and `phones`, or two for each speaker.
/// The utterances that fit their transcripts worst are listed.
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
    /// Write every utterance's fit as CSV, the worst first
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Replace TextGrids that are in the folder already
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    files: WordFiles,
    #[command(flatten)]
    scoring: Scoring,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let Arguments { model, data, output, ctm, mlf, states, report, overwrite, files, scoring } =
        &arguments;
    let (scorer, corpus) = scoring.open(files, (model, data), &Language::Own)?;
    let ctm = ctm.clone().map(|named| named.unwrap_or_else(|| output.join("words.ctm")));
    // In `--ctm *.wav`, the option takes the first recording for its own file.
    if let Some(path) = ctm.as_ref().filter(|path| is_speech(path)) {
        bail!(
            "{}: it is data, and would be overwritten; put --ctm last, or name a file after it",
            path.display()
        );
    }
    std::fs::create_dir_all(output).with_context(|| output.display().to_string())?;
    let inputs = files.inputs([model].into_iter().chain(data).chain(&scoring.priors), &corpus);
    destination::check(&[&ctm, mlf, states, report].map(Option::as_deref), &inputs)?;
    let grids = corpus.grids();
    let paths: Vec<_> =
        grids.iter().map(|grid| output.join(format!("{}.TextGrid", grid.name))).collect();
    check_existing(&paths, &corpus, *overwrite)?;

    let bar = progress::bar("aligning", corpus.utterances.len() as u64);
    let results = corpus.utterances.par_iter().map(|utterance| scorer.align(utterance));
    let results: Vec<_> = results.inspect(|_| bar.inc(1)).collect();
    drop(bar);
    let mut skipped = Vec::new();
    for (utterance, error) in corpus
        .utterances
        .iter()
        .zip(&results)
        .filter_map(|(own, result)| Some((own, result.as_ref().err()?)))
    {
        progress::note(format_args!("skipped {error}"));
        skipped.push(json!({ "utterance": utterance.id, "reason": error.to_string() }));
    }
    ensure!(skipped.len() < results.len(), "no recording could be aligned");

    let done = |at: usize| Some((&corpus.utterances[at], results[at].as_ref().ok()?));
    grids.par_iter().zip(&paths).try_for_each(|(grid, path)| {
        let members = grid.members.iter().filter_map(|&at| done(at));
        let members: Vec<_> =
            members.map(|(utterance, own)| (utterance, &own.transcript)).collect();
        if members.is_empty() { Ok(()) } else { write_grid(path, &members) }
    })?;
    let mut aligned: Vec<_> = results.iter().flatten().map(|own| own.transcript.clone()).collect();
    for tier in aligned.iter_mut().flat_map(|own| &mut own.tiers) {
        tier.labels.retain(|label| !label.text.is_empty());
    }
    ctm.iter().try_for_each(|path| write_ctm(path, &aligned))?;
    // HTK gives each phone a line, and puts a word on that of its first phone.
    aligned.iter_mut().for_each(|transcript| transcript.tiers.reverse());
    mlf.iter().try_for_each(|path| write_mlf(path, &aligned))?;
    if let (Some(path), Scorer::Recogniser(recogniser)) = (states, &scorer) {
        write_states(path, recogniser, &corpus)?;
    }
    let fits = Report::new((0..results.len()).filter_map(done).collect());
    fits.notes().for_each(progress::note);
    report.iter().try_for_each(|path| fits.save(path))?;
    if global.json {
        return print_json(&crate::describe::merged([fits.json(), json!({ "skipped": skipped })]));
    }
    let (count, all, folder) = (aligned.len(), results.len(), output.display());
    print(format_args!("{}\n\naligned {count} of {all} utterances into {folder}", fits.table()))
}

/// Utterances that cannot be aligned, or have unknown words, have been reported already.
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

/// A TextGrid that is there already may hold corrections made by hand, or the transcripts themselves.
fn check_existing(grids: &[PathBuf], corpus: &Corpus, overwrite: bool) -> Result<()> {
    let sources = corpus.utterances.iter().filter(|own| own.tier.is_some());
    let sources: HashSet<_> =
        sources.filter_map(|own| own.listed.as_ref()?.0.canonicalize().ok()).collect();
    for (path, whole) in
        grids.iter().filter_map(|path| Some((path.display(), path.canonicalize().ok()?)))
    {
        ensure!(
            !sources.contains(&whole),
            "{path} is an input and would be overwritten; choose another folder"
        );
        ensure!(overwrite, "{path} exists; choose another folder, or pass --overwrite");
    }
    Ok(())
}
