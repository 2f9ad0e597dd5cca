//! An utterance's words and phones in time, and how far to trust them.

use std::ops::Range;

use hmm_io::speech::{Label, Tier, Transcript, Utterance};
use hmm_speech::{Checked, SPOKEN_NOISE, WordId, bare};

use super::recording::Recording;
use super::{Words, transcript};
use crate::Result;

/// The result of aligning an utterance.
#[derive(Clone, Debug, PartialEq)]
pub struct Aligned {
    /// The tiers `words` and `phones`, which end where the utterance does. Words keep the transcript's
    /// spelling, and a pause is a label without text.
    pub transcript: Transcript,
    /// See [`Checked::fit`].
    pub fit: f64,
    /// The words that the lexicon lacks, which were aligned as spoken noise.
    pub unknown: Vec<String>,
    /// The seconds of speech that the transcript seems to lack.
    pub untranscribed: Vec<Range<f64>>,
    /// The seconds of known words that fit badly, and may not have been said.
    pub doubtful: Vec<Range<f64>>,
}

impl Words<'_> {
    /// An utterance as `align` places its words, or why that cannot be done.
    pub(super) fn aligned(
        &self,
        (utterance, recording): (&Utterance, &Recording),
        align: impl FnOnce(&[Option<WordId>]) -> hmm_core::Result<Option<Checked>>,
    ) -> Result<Aligned> {
        let text =
            utterance.text.as_deref().ok_or_else(|| utterance.error("it has no transcript"))?;
        let (tokens, ids): (Vec<_>, Vec<_>) = transcript::look_up(text, self.lexicon).unzip();
        let found = align(&ids).map_err(|error| utterance.error(error.to_string()))?;
        let found = found.ok_or_else(|| utterance.error(super::UNALIGNED))?;

        let (mut typed, mut words, mut phones) = (tokens.iter(), Vec::new(), Vec::new());
        for aligned in &found.words {
            let token = aligned.word.and_then(|_| typed.next().copied());
            words
                .push(Label::timed(token.unwrap_or_default(), recording.seconds(aligned.frames())));
            phones.extend(aligned.phones.iter().map(|own| {
                let name =
                    self.lexicon.phones().get(own.phone.index()).map_or(SPOKEN_NOISE, |name| name);
                Label::timed(token.map_or("", |_| name), recording.seconds(own.frames.clone()))
            }));
        }
        let tiers = [("words", words), ("phones", phones)]
            .map(|(name, labels)| Tier { name: name.into(), labels });
        Ok(Aligned {
            transcript: utterance.transcript(tiers.to_vec()),
            fit: found.fit,
            doubtful: found.doubtful.into_iter().map(|own| recording.seconds(own)).collect(),
            unknown: tokens
                .iter()
                .zip(ids)
                .filter(|(_, id)| id.is_none())
                .map(|(token, _)| bare(token))
                .collect(),
            untranscribed: found
                .untranscribed
                .into_iter()
                .map(|own| recording.seconds(own))
                .collect(),
        })
    }
}
