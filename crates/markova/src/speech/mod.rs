//! Recordings and transcripts in, a recogniser and aligner of speech out.
//!
//! ```no_run
//! use markova::io::speech::Corpus;
//! use markova::speech::{Language, SpeechRecogniser, SpeechSettings, Vocabulary};
//!
//! let settings = SpeechSettings {
//!     vocabulary: Vocabulary::Lexicon(markova::speech::read_lexicon("words.dict")?),
//!     ..SpeechSettings::default()
//! };
//! let recogniser = SpeechRecogniser::train(&Corpus::read(&["train.csv"])?, &settings, &mut |_| ())?;
//!
//! let (grammar, _) = recogniser.grammar(&Language::Own)?;
//! let clip = Corpus::read(&["clip.wav"])?;
//! let found = recogniser.recognise(&clip, &recogniser.model().decoding(&grammar), &|_| ())?;
//! println!("{}", found[0][0].text);
//! # Ok::<(), markova::Error>(())
//! ```
//!
//! The rest of this module is the crate `hmm-speech`.

mod aligned;
mod checkpoint;
mod examples;
mod file;
mod frame_labels;
mod hearing;
mod htk;
mod language;
mod lexicon;
mod recording;
mod scores;
mod summary;
mod tokens;
mod train;
mod transcript;
mod units;
mod words;

pub use aligned::Aligned;
pub use hmm_speech::*;
pub use language::Language;
pub use lexicon::{Vocabulary, apply_rules, read_lexicon};
pub use scores::ScoreDecoder;
pub use summary::SpeechSummary;
pub use tokens::{parse_tokens, read_tokens};
pub use train::{Event, SpeechSettings};
pub use transcript::add_transcripts;
pub use words::{Reading, Words};

/// Why a transcript has no path.
const UNALIGNED: &str = "it is silent, or too short for its transcript";

/// A [`SpeechModel`] whose parts fit together, working on files.
#[derive(Clone, Debug, PartialEq)]
pub struct SpeechRecogniser {
    model: SpeechModel,
}

impl SpeechRecogniser {
    /// Checks a model.
    pub fn new(model: SpeechModel) -> crate::Result<Self> {
        model.check()?;
        Ok(Self { model })
    }

    /// Its parts.
    pub fn model(&self) -> &SpeechModel {
        &self.model
    }

    /// Its words.
    pub fn words(&self) -> Words<'_> {
        let SpeechModel { lexicon, n_grams, weights, .. } = &self.model;
        Words { lexicon, n_grams, weights: *weights }
    }

    /// The hybrid with other priors: one for each tied state.
    pub fn with_priors(mut self, priors: hybrid::Priors) -> crate::Result<Self> {
        let network = self.model.network.ok_or_else(crate::priors::no_network)?;
        self.model.network = Some(network.with_priors(priors)?);
        Ok(self)
    }
}

/// The first few of some names, and how many more there are.
fn some_of(names: impl ExactSizeIterator<Item = impl ToString>) -> String {
    const SHOWN: usize = 30;
    let more = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

fn refuse<T>(message: impl Into<String>) -> crate::Result<T> {
    Err(hmm_core::Error::InvalidData(message.into()).into())
}
