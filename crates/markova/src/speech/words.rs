//! Between a search's words and the text that people read, whatever scored the frames.

use hmm_io::speech::{Label, Tier, Transcript, Utterance};
use hmm_speech::errors::WordErrors;
use hmm_speech::{Alignment, Hypothesis, Lexicon, NGramCounts, Weights, WordId, bare};

use super::recording::Recording;
use super::{some_of, transcript};
use crate::Result;

/// What an utterance may have said.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    /// The words, with spaces between them.
    pub text: String,
    /// The same words, with their times, and their confidences as scores.
    pub words: Vec<Label>,
    /// The log probability of the sound plus the weighted one of the words.
    pub score: f64,
    /// Its share of the best readings' probability.
    pub confidence: f64,
}

impl Reading {
    pub(super) fn new(mut words: Vec<Label>, score: f64, confidence: f64) -> Self {
        words.retain(|label| !label.text.is_empty());
        let text = words.iter().map(|label| &*label.text).collect::<Vec<_>>().join(" ");
        Self { text, words, score, confidence }
    }
}

/// The words of a recogniser or of a decoder of scores.
#[derive(Clone, Copy, Debug)]
pub struct Words<'a> {
    pub(super) lexicon: &'a Lexicon,
    pub(super) n_grams: &'a NGramCounts,
    /// How a language model counts against the sound, unless the caller knows better.
    pub weights: Weights,
}

impl Words<'_> {
    /// Whether the lexicon has some word of a transcript, or is empty and so rules none out.
    pub fn knows_some_of(&self, transcript: &str) -> bool {
        self.lexicon.words().is_empty()
            || transcript::look_up(transcript, self.lexicon).any(|(_, word)| word.is_some())
    }

    /// The errors of a reading against a transcript, whose punctuation and letter case do not count.
    pub fn errors(&self, transcript: &str, reading: &str) -> WordErrors {
        let printed = |(token, word): (&str, Option<WordId>)| {
            word.map_or_else(|| bare(token), |word| self.lexicon[word].text().to_owned())
        };
        let truth: Vec<_> = transcript::look_up(transcript, self.lexicon).map(printed).collect();
        let texts = [truth.join(" ").to_lowercase(), reading.to_lowercase()];
        let [truth, said] =
            texts.each_ref().map(|text| text.split_whitespace().collect::<Vec<_>>());
        WordErrors::between(&truth, &said)
    }

    /// Hypotheses that print alike become one. A recording without frames has none.
    pub(super) fn readings(&self, found: Vec<Hypothesis>, recording: &Recording) -> Vec<Reading> {
        let mut readings: Vec<Reading> = Vec::new();
        for Hypothesis { words, score, confidence, .. } in found {
            let labels = words.into_iter().map(|timed| Label {
                score: Some(timed.confidence),
                ..Label::timed(self.lexicon[timed.word].text(), recording.seconds(timed.frames))
            });
            let reading = Reading::new(labels.collect(), score, confidence);
            match readings.iter_mut().find(|earlier| earlier.text == reading.text) {
                Some(earlier) => earlier.confidence += confidence,
                None => readings.push(reading),
            }
        }
        readings.retain(|_| !recording.frames.is_empty());
        readings
    }

    /// An utterance's alignment by `align`, or why it has none.
    pub(super) fn aligned(
        &self,
        utterance: &Utterance,
        align: impl FnOnce(&[WordId]) -> hmm_core::Result<Option<Alignment>>,
    ) -> Result<Alignment> {
        let text =
            utterance.text.as_deref().ok_or_else(|| utterance.error("it has no transcript"))?;
        let words = transcript::words(text, self.lexicon).map_err(|unknown| {
            utterance.error(format!("the lexicon lacks {}", some_of(unknown.iter())))
        })?;
        let alignment = align(&words).map_err(|error| utterance.error(error.to_string()))?;
        Ok(alignment
            .ok_or_else(|| utterance.error("it is silent, or too short for its transcript"))?)
    }

    /// The tiers `words` and `phones`. Words keep the transcript's spelling.
    pub(super) fn tiers(
        &self,
        alignment: &Alignment,
        utterance: &Utterance,
        recording: &Recording,
    ) -> Transcript {
        let text = utterance.text.as_deref().unwrap_or_default();
        let mut typed = transcript::look_up(text, self.lexicon).map(|(token, _)| token);
        let (mut words, mut phones) = (Vec::new(), Vec::new());
        for aligned in &alignment.words {
            let token = aligned.word.and_then(|_| typed.next());
            words
                .push(Label::timed(token.unwrap_or_default(), recording.seconds(aligned.frames())));
            phones.extend(aligned.phones.iter().map(|own| {
                let name = token.map_or("", |_| &self.lexicon.phones()[own.phone.index()]);
                Label::timed(name, recording.seconds(own.frames.clone()))
            }));
        }
        let tiers = [("words", words), ("phones", phones)];
        utterance
            .transcript(tiers.map(|(name, labels)| Tier { name: name.into(), labels }).to_vec())
    }
}
