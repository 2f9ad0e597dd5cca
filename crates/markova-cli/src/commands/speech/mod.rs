//! What the commands on speech share, and the speech side of `train` and `recognize`.

pub mod recognize;
pub mod scoring;
pub mod train;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use markova::io::speech::{Corpus, Utterance, is_speech};
use markova::recogniser::Recogniser;
use markova::set::{Content, ModelSet};
use markova::speech::{SpeechRecogniser, add_transcripts};

use crate::output::{Table, print, print_json};
use crate::{Global, progress};

/// The files that tell about words.
#[derive(Args)]
#[command(next_help_heading = "Options for speech")]
pub struct WordFiles {
    /// A pronunciation dictionary (CMUdict, Sphinx, HTK or Kaldi); it adds to a recogniser's own
    #[arg(long, value_name = "FILE")]
    pub lexicon: Option<PathBuf>,
    /// The transcripts, as an HTK master label file or a CTM, if the data does not hold them
    #[arg(long, value_name = "FILE")]
    pub transcripts: Option<PathBuf>,
}

impl WordFiles {
    /// Lists the recordings, and shows the reader's notes.
    pub fn corpus(&self, paths: &[PathBuf]) -> Result<Corpus> {
        let mut corpus = Corpus::read(paths)?;
        corpus.notes.iter().for_each(progress::note);
        if let Some(path) = &self.transcripts {
            add_transcripts(&mut corpus, path)?;
        }
        Ok(corpus)
    }

    /// Every file that a command reads, so that it writes over none.
    pub fn inputs<'a>(
        &'a self,
        named: impl IntoIterator<Item = &'a PathBuf>,
        corpus: &'a Corpus,
    ) -> Vec<PathBuf> {
        let recordings = corpus.utterances.iter().map(|utterance| &utterance.path);
        let mut lists: Vec<_> =
            corpus.utterances.iter().filter_map(|own| Some(&*own.listed.as_ref()?.0)).collect();
        lists.dedup();
        let named = named.into_iter().chain(&self.lexicon).chain(&self.transcripts);
        let transcripts = corpus
            .utterances
            .iter()
            .flat_map(Utterance::transcript_files)
            .filter(|path| path.is_file());
        named
            .chain(recordings)
            .cloned()
            .chain(lists.into_iter().map(PathBuf::from))
            .chain(transcripts)
            .collect()
    }

    /// Opens a recogniser and the recordings after it. HTK's models may take several paths.
    pub fn open(&self, model: &Path, rest: &[PathBuf]) -> Result<(SpeechRecogniser, Corpus)> {
        let more = rest[..rest.len() - 1].iter().take_while(|path| !is_speech(path)).count();
        let bytes = if model.is_dir() { Vec::new() } else { markova::io::read_bytes(model)? };
        if SpeechRecogniser::is_file(&bytes) {
            let recogniser = SpeechRecogniser::from_bytes(model, &bytes)?;
            let extended =
                self.lexicon.iter().try_fold(recogniser, SpeechRecogniser::with_words)?;
            return Ok((extended, self.corpus(rest)?));
        }
        if Recogniser::is_file(&bytes) {
            bail!(
                "{}: it recognises labelled sequences, not speech; train one on recordings",
                model.display()
            );
        }
        let paths: Vec<_> =
            [model].into_iter().chain(rest[..more].iter().map(PathBuf::as_path)).collect();
        let set = ModelSet::load(&Content::files(&paths)?)?;
        let Some(dictionary) = &self.lexicon else {
            bail!("{}: phone models need a dictionary; name it with --lexicon", model.display());
        };
        Ok((SpeechRecogniser::from_models(&set, dictionary)?, self.corpus(&rest[more..])?))
    }
}

/// Prints a recogniser's sizes.
pub fn show(recogniser: &SpeechRecogniser, global: &Global) -> Result<()> {
    let (summary, mut table) = (recogniser.summary(), Table::default());
    for (heading, text) in summary.rows() {
        table.row([heading, &text]);
    }
    if global.json { print_json(&summary) } else { print(table) }
}
