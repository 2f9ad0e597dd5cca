//! Recognising, aligning and adapting to a corpus of files.

use hmm_core::DensityId;
use hmm_io::speech::{Corpus, Utterance};
use hmm_speech::errors::WordErrors;
use hmm_speech::{Decoding, Heard, Hypothesis};
use rayon::prelude::*;

use super::recording::Recording;
use super::{Aligned, Language, Reading, SpeechRecogniser, transcript};
use crate::Result;

impl SpeechRecogniser {
    /// The likeliest readings of each utterance. One that has no sound, or that no sentence of the
    /// grammar fits, has none. `done` is told how many more utterances are finished.
    pub fn recognise(
        &self,
        corpus: &Corpus,
        decoding: &Decoding,
        done: &(dyn Fn(usize) + Sync),
    ) -> Result<Vec<Vec<Reading>>> {
        self.recognise_or_reject(corpus, decoding, None, done)
    }

    /// As [`recognise`](Self::recognise). An utterance whose best reading is less
    /// [familiar](hmm_speech::SpeechModel::familiarity) than `least` gets one without words. The usual
    /// `least` is 0.
    pub fn recognise_or_reject(
        &self,
        corpus: &Corpus,
        decoding: &Decoding,
        least: Option<f64>,
        done: &(dyn Fn(usize) + Sync),
    ) -> Result<Vec<Vec<Reading>>> {
        least.map(|_| self.model.background()).transpose()?;
        let recordings = self.recordings(corpus)?;
        let found = self.model.recognise(&heard(corpus, &recordings), decoding, done)?;
        let readings = |(found, recording): (Vec<Hypothesis>, &Recording)| {
            let judge = |(best, _): (&Hypothesis, f64)| {
                let words: Vec<_> = best.words.iter().map(|timed| timed.word).collect();
                self.model.familiarity(recording.frames.view(), &words)
            };
            let familiarity = found.first().zip(least).map(judge).transpose()?;
            let mut readings = self.words().readings(found, recording);
            if familiarity < least && !readings.is_empty() {
                readings = vec![Reading::new(Vec::new(), readings[0].score, 0.0)];
            }
            readings.iter_mut().take(1).for_each(|best| best.familiarity = familiarity);
            Ok(readings)
        };
        found.into_par_iter().zip(&recordings).map(readings).collect()
    }

    /// As [`Words::errors`](super::Words::errors).
    pub fn errors(&self, transcript: &str, reading: &str) -> WordErrors {
        self.words().errors(transcript, reading)
    }

    /// When each word and phone of an utterance's transcript is said, or why that cannot be found.
    pub fn align(&self, utterance: &Utterance) -> Result<Aligned> {
        let recording = self.recording(utterance)?;
        let align = |words: &[_]| self.model.align_checked(recording.frames.view(), words);
        self.words().aligned((utterance, &recording), align)
    }

    /// The tied state of each frame of an utterance, as targets for another program's network. Every
    /// word must be known.
    pub fn states(&self, utterance: &Utterance) -> Result<Vec<DensityId>> {
        let words = utterance
            .text
            .as_deref()
            .and_then(|text| transcript::words(text, &self.model.lexicon).ok());
        let words = words.ok_or_else(|| utterance.error("it has no transcript of known words"))?;
        let found = self.model.align(self.recording(utterance)?.frames.view(), &words)?;
        Ok(found.ok_or_else(|| utterance.error(super::UNALIGNED))?.densities)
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
        let recording = Recording::load(utterance, self.model.front_end.as_ref())?;
        let (expected, found) = (self.model.columns, recording.frames.ncols());
        if expected != found {
            return Err(utterance
                .error(hmm_core::Error::Columns { expected, found }.to_string())
                .into());
        }
        Ok(recording)
    }

    pub(super) fn recordings(&self, corpus: &Corpus) -> Result<Vec<Recording>> {
        let all: Vec<_> =
            corpus.utterances.par_iter().map(|utterance| self.recording(utterance)).collect();
        all.into_iter().collect()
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
