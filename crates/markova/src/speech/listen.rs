//! Recognising, aligning and adapting to a corpus of files.

use hmm_io::speech::{Corpus, Label, Tier, Transcript, Utterance};
use hmm_speech::errors::WordErrors;
use hmm_speech::{Alignment, Decoding, Heard, Hypothesis, WordId, bare};
use rayon::prelude::*;

use super::recording::Recording;
use super::{Language, SpeechRecogniser, some_of, transcript};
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

impl SpeechRecogniser {
    /// The likeliest readings of each utterance. One that has no sound, or that no sentence of the
    /// grammar fits, has none. `done` is told how many more utterances are finished.
    pub fn recognise(
        &self,
        corpus: &Corpus,
        decoding: &Decoding,
        done: &(dyn Fn(usize) + Sync),
    ) -> Result<Vec<Vec<Reading>>> {
        let recordings = self.recordings(corpus)?;
        let found = self.model.recognise(&heard(corpus, &recordings), decoding, done)?;
        let readings = |(found, recording): (Vec<Hypothesis>, &Recording)| {
            let mut readings: Vec<Reading> = Vec::new();
            for reading in found
                .into_iter()
                .filter(|_| !recording.frames.is_empty())
                .map(|hypothesis| self.reading(hypothesis, recording))
            {
                match readings.iter_mut().find(|earlier| earlier.text == reading.text) {
                    Some(earlier) => earlier.confidence += reading.confidence,
                    None => readings.push(reading),
                }
            }
            readings
        };
        Ok(found.into_iter().zip(&recordings).map(readings).collect())
    }

    /// Whether the lexicon has some word of a transcript.
    pub fn knows_some_of(&self, transcript: &str) -> bool {
        transcript::look_up(transcript, &self.model.lexicon).any(|(_, word)| word.is_some())
    }

    /// The errors of a reading against a transcript, whose punctuation and letter case do not count.
    pub fn errors(&self, transcript: &str, reading: &str) -> WordErrors {
        let lexicon = &self.model.lexicon;
        let printed = |(token, word): (&str, Option<WordId>)| {
            word.map_or_else(|| bare(token), |word| lexicon[word].text().to_owned())
        };
        let truth: Vec<_> = transcript::look_up(transcript, lexicon).map(printed).collect();
        let truth: Vec<_> = truth.iter().flat_map(|text| text.split_whitespace()).collect();
        WordErrors::between(&truth, &reading.split_whitespace().collect::<Vec<_>>())
    }

    /// The tiers `words` and `phones` of an utterance, which end where it does; or why it has none.
    /// Words keep the transcript's spelling, and a pause is a label without text.
    pub fn align(&self, utterance: &Utterance) -> Result<Transcript> {
        let text =
            utterance.text.as_deref().ok_or_else(|| utterance.error("it has no transcript"))?;
        let words = transcript::words(text, &self.model.lexicon).map_err(|unknown| {
            utterance.error(format!("the lexicon lacks {}", some_of(unknown.iter())))
        })?;
        let recording = self.recording(utterance)?;
        let alignment = self.model.align(recording.frames.view(), &words);
        let alignment = alignment.map_err(|error| utterance.error(error.to_string()))?;
        let alignment = alignment
            .ok_or_else(|| utterance.error("it is silent, or too short for its transcript"))?;
        Ok(utterance.transcript(self.tiers(&alignment, text, &recording)))
    }

    /// This recogniser for the one speaker of a corpus. An utterance without a transcript that the
    /// lexicon covers is recognised first.
    pub fn adapted_to(&self, corpus: &Corpus) -> Result<Self> {
        let recordings = self.recordings(corpus)?;
        let given = |utterance: &Utterance| {
            transcript::words(utterance.text.as_deref()?, &self.model.lexicon).ok()
        };
        let mut words: Vec<_> = corpus.utterances.iter().map(given).collect();
        let unknown = recordings.iter().zip(&words).filter(|(_, words)| words.is_none());
        let heard: Vec<_> = unknown
            .map(|(own, _)| Heard { frames: own.frames.view(), speaker: Some("") })
            .collect();
        let (grammar, _) = self.grammar(&Language::Own)?;
        let found = self.model.recognise(&heard, &self.model.decoding(&grammar), &|_| ())?;
        for (words, found) in words.iter_mut().filter(|words| words.is_none()).zip(found) {
            *words = found.first().map(|best| best.words.iter().map(|timed| timed.word).collect());
        }
        let said = recordings
            .iter()
            .zip(&words)
            .filter_map(|(own, words)| Some((own.frames.view(), words.as_deref()?)));
        Self::new(self.model.adapted_to(&said.collect::<Vec<_>>())?)
    }

    fn recording(&self, utterance: &Utterance) -> Result<Recording> {
        let recording =
            Recording::new(utterance, &utterance.load()?, self.model.front_end.as_ref())?;
        let (expected, found) = (self.model.columns, recording.frames.ncols());
        if expected != found {
            return Err(utterance
                .error(hmm_core::Error::Columns { expected, found }.to_string())
                .into());
        }
        Ok(recording)
    }

    fn recordings(&self, corpus: &Corpus) -> Result<Vec<Recording>> {
        let all: Vec<_> =
            corpus.utterances.par_iter().map(|utterance| self.recording(utterance)).collect();
        all.into_iter().collect()
    }

    fn reading(
        &self,
        Hypothesis { words, score, confidence, .. }: Hypothesis,
        recording: &Recording,
    ) -> Reading {
        let labels = words.into_iter().map(|timed| Label {
            score: Some(timed.confidence),
            ..Label::timed(self.model.lexicon[timed.word].text(), recording.seconds(timed.frames))
        });
        let words: Vec<_> = labels.filter(|label| !label.text.is_empty()).collect();
        let text = words.iter().map(|label| &*label.text).collect::<Vec<_>>().join(" ");
        Reading { text, words, score, confidence }
    }

    fn tiers(&self, alignment: &Alignment, text: &str, recording: &Recording) -> Vec<Tier> {
        let mut typed = transcript::look_up(text, &self.model.lexicon).map(|(token, _)| token);
        let (mut words, mut phones) = (Vec::new(), Vec::new());
        for aligned in &alignment.words {
            let token = aligned.word.and_then(|_| typed.next());
            words
                .push(Label::timed(token.unwrap_or_default(), recording.seconds(aligned.frames())));
            phones.extend(aligned.phones.iter().map(|own| {
                let name = token.map_or("", |_| &self.model.phones[own.phone].name);
                Label::timed(name, recording.seconds(own.frames.clone()))
            }));
        }
        vec![
            Tier { name: "words".into(), labels: words },
            Tier { name: "phones".into(), labels: phones },
        ]
    }
}

fn heard<'a>(corpus: &'a Corpus, recordings: &'a [Recording]) -> Vec<Heard<'a>> {
    let pairs = corpus.utterances.iter().zip(recordings);
    pairs
        .map(|(utterance, own)| Heard {
            frames: own.frames.view(),
            speaker: utterance.speaker.as_deref(),
        })
        .collect()
}
