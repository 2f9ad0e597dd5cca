//! `markova train` on recordings.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use indicatif::ProgressBar;
use markova::recogniser::Settings;
use markova::speech::{
    Event, SpeechRecogniser, SpeechSettings, Vocabulary, apply_rules, read_lexicon,
};

use super::WordFiles;
use crate::{Global, destination, progress};

/// The steps of a stage's bar.
const STEPS: u64 = 100;

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Options for speech")]
pub struct Options {
    #[command(flatten)]
    files: WordFiles,
    /// What has a model when there is no lexicon [default: words, or letters if most are rare]
    #[arg(long, value_enum, conflicts_with = "lexicon")]
    units: Option<Units>,
    /// Rules that add pronunciations, such as `T -> DX / AH _ ER`, one on each line
    #[arg(long, value_name = "FILE", requires = "lexicon")]
    rules: Option<PathBuf>,
    /// Timed phones for some recordings, which the network first learns from: an MLF, a CTM, or a
    /// folder of TextGrids or label files
    #[arg(long, value_name = "PATH")]
    frame_labels: Option<PathBuf>,
    /// Keep this recogniser's words, features and mixtures, and train only the networks
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["lexicon", "units"])]
    init: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Units {
    Words,
    Letters,
}

impl Options {
    /// Whether any was given.
    pub fn any(&self) -> bool {
        [&self.files.lexicon, &self.files.transcripts, &self.frame_labels, &self.init]
            .iter()
            .any(|path| path.is_some())
            || self.units.is_some()
    }

    fn vocabulary(&self) -> Result<Vocabulary> {
        Ok(match (&self.files.lexicon, self.units) {
            (Some(path), _) => {
                let mut lexicon = read_lexicon(path)?;
                self.rules.iter().try_for_each(|rules| apply_rules(&mut lexicon, rules))?;
                Vocabulary::Lexicon(lexicon)
            }
            (None, Some(Units::Words)) => Vocabulary::Words,
            (None, Some(Units::Letters)) => Vocabulary::Letters,
            (None, None) => Vocabulary::Auto,
        })
    }
}

pub fn run(
    data: &PathBuf,
    output: &Path,
    Settings { estimator, hybrid, epochs, seed, .. }: Settings,
    options: &Options,
    global: &Global,
) -> Result<()> {
    let corpus = options.files.corpus(std::slice::from_ref(data));
    let corpus = match markova::io::speech::is_speech(data) {
        true => corpus,
        false => corpus
            .context("--lexicon, --units, --transcripts, --frame-labels and --init are for speech"),
    }?;
    // A device or a pipe has no place beside it for a checkpoint.
    let checkpoint =
        (output.is_file() || !output.exists()).then(|| output.with_added_extension("checkpoint"));
    let inputs = options.files.inputs(
        [data].into_iter().chain(&options.rules).chain(&options.frame_labels).chain(&options.init),
        &corpus,
    );
    destination::check(&[Some(output), checkpoint.as_deref()], &inputs)?;
    let settings = SpeechSettings {
        vocabulary: options.vocabulary()?,
        estimator,
        hybrid,
        epochs,
        frame_labels: options.frame_labels.clone(),
        init: options.init.as_ref().map(SpeechRecogniser::load).transpose()?,
        seed,
        checkpoint,
    };

    let mut bar: ProgressBar = progress::spinner("reading the recordings");
    let recogniser = SpeechRecogniser::train(&corpus, &settings, &mut |event| match event {
        Event::Note(note) => progress::note(note),
        Event::Stage(stage, 0.0) => {
            bar.finish_and_clear();
            bar = progress::bar(stage.task(), STEPS);
        }
        Event::Stage(_, share) => bar.set_position((share * STEPS as f64) as u64),
    })?;
    drop(bar);
    recogniser.save(output)?;
    settings.checkpoint.iter().filter(|path| path.exists()).try_for_each(std::fs::remove_file)?;
    super::show(&recogniser, global)
}
