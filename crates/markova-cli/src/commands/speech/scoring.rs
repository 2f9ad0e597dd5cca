//! What scores the frames for `recognize` and `align`: a recogniser, or the user's own network.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use markova::hybrid::{Hybrid, Priors};
use markova::io::speech::{Corpus, Utterance};
use markova::speech::{
    Aligned, Decoding, Language, Reading, ScoreDecoder, SpeechRecogniser, Words, read_tokens,
};

use super::WordFiles;

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Scores and priors")]
pub struct Scoring {
    /// Divide the network's posteriors by these: `uniform`, or a file with a number for each state
    #[arg(long, value_name = "FILE", conflicts_with = "ctc")]
    pub priors: Option<PathBuf>,
    /// DATA holds your own network's log scores of MODEL's tied states (.npy or Kaldi archives)
    #[arg(long, group = "given")]
    scores: bool,
    /// DATA holds the logits of a network trained by CTC, and MODEL lists its tokens (vocab.json)
    #[arg(long, group = "given")]
    ctc: bool,
    /// The token that is the blank [default: one with a usual name, or else one more at the end]
    #[arg(long, value_name = "TOKEN", requires = "ctc")]
    blank: Option<String>,
    /// The seconds between rows of scores [default: 0.01; with --ctc 0.02]
    #[arg(long, value_name = "SECONDS", requires = "given", value_parser = seconds)]
    frame_shift: Option<f64>,
}

fn seconds(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|seconds| (1e-6..=3600.0).contains(seconds))
        .context("give seconds above 0")
}

pub enum Scorer {
    Recogniser(Box<SpeechRecogniser>),
    Scores(Box<ScoreDecoder>),
}

impl Scoring {
    /// Whether the data holds scores.
    pub fn are_given(&self) -> bool {
        self.scores || self.ctc
    }

    /// The priors that the user asked for, for so many states.
    pub fn priors(&self, states: usize) -> Result<Option<Priors>> {
        let read = |path: &PathBuf| match path == "uniform" && !path.exists() {
            true => Ok(Priors::uniform(states)?),
            false => Ok(markova::read_priors(path)?),
        };
        self.priors.as_ref().map(read).transpose()
    }

    /// Opens a model and the data after it.
    pub fn open(
        &self,
        files: &WordFiles,
        (model, data): (&Path, &[PathBuf]),
        language: &Language,
    ) -> Result<(Scorer, Corpus)> {
        let (mut decoder, corpus) = if self.ctc {
            let decoder = ScoreDecoder::over_tokens(read_tokens(model, self.blank.as_deref())?)?;
            let decoder = files.lexicon.iter().try_fold(decoder, ScoreDecoder::with_words)?;
            (decoder.with_language(language)?, files.corpus(data)?)
        } else {
            let (recogniser, corpus) = files.open(model, data)?;
            let priors = self.priors(recogniser.model().phones.densities())?;
            if !self.scores {
                let recogniser =
                    priors.into_iter().try_fold(recogniser, SpeechRecogniser::with_priors)?;
                return Ok((Scorer::Recogniser(Box::new(recogniser)), corpus));
            }
            (ScoreDecoder::over_states(&recogniser, priors)?, corpus)
        };
        decoder.frame_shift = self.frame_shift.unwrap_or(decoder.frame_shift);
        Ok((Scorer::Scores(Box::new(decoder)), corpus))
    }
}

impl Scorer {
    pub fn words(&self) -> Words<'_> {
        match self {
            Self::Recogniser(recogniser) => recogniser.words(),
            Self::Scores(decoder) => decoder.words(),
        }
    }

    pub fn recognise(
        &self,
        corpus: &Corpus,
        decoding: &Decoding,
        least_familiarity: Option<f64>,
        done: &(dyn Fn(usize) + Sync),
    ) -> markova::Result<Vec<Vec<Reading>>> {
        match self {
            Self::Recogniser(recogniser) => {
                recogniser.recognise_or_reject(corpus, decoding, least_familiarity, done)
            }
            Self::Scores(decoder) => decoder.recognise(corpus, decoding, done),
        }
    }

    pub fn align(&self, utterance: &Utterance) -> markova::Result<Aligned> {
        match self {
            Self::Recogniser(recogniser) => recogniser.align(utterance),
            Self::Scores(decoder) => decoder.align(utterance),
        }
    }
}

/// A hybrid's priors, which add up to 1.
pub fn shares(hybrid: Option<&Hybrid>) -> Result<Vec<f64>> {
    let hybrid = hybrid.context("only a recogniser with a network has priors")?;
    Ok(hybrid.priors().logs().iter().map(|log| log.exp()).collect())
}
