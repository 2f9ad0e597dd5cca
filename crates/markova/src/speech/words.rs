//! Between a search's words and the text that people read, whatever scored the frames.

use hmm_io::speech::Label;
use hmm_speech::errors::WordErrors;
use hmm_speech::{Hypothesis, Lexicon, NGramCounts, Weights, WordId, bare};

use super::recording::Recording;
use super::transcript;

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
    /// The best reading's familiarity, where it was judged for rejection.
    pub familiarity: Option<f64>,
}

impl Reading {
    pub(super) fn new(mut words: Vec<Label>, score: f64, confidence: f64) -> Self {
        words.retain(|label| !label.text.is_empty());
        let text = words.iter().map(|label| &*label.text).collect::<Vec<_>>().join(" ");
        Self { text, words, score, confidence, familiarity: None }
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
}
