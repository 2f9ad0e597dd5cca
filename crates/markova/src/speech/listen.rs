//! Recognising, aligning and adapting to a corpus of files.

use hmm_core::DensityId;
use hmm_io::speech::{Corpus, Transcript, Utterance};
use hmm_speech::errors::WordErrors;
use hmm_speech::{Alignment, Decoding, Heard};
use rayon::prelude::*;

use super::recording::Recording;
use super::{Language, Reading, SpeechRecogniser, transcript};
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
        let recordings = self.recordings(corpus)?;
        let found = self.model.recognise(&heard(corpus, &recordings), decoding, done)?;
        let readings = |(found, recording)| self.words().readings(found, recording);
        Ok(found.into_iter().zip(&recordings).map(readings).collect())
    }

    /// As [`Words::errors`](super::Words::errors).
    pub fn errors(&self, transcript: &str, reading: &str) -> WordErrors {
        self.words().errors(transcript, reading)
    }

    /// The tiers `words` and `phones` of an utterance, which end where it does; or why it has none.
    /// Words keep the transcript's spelling, and a pause is a label without text.
    pub fn align(&self, utterance: &Utterance) -> Result<Transcript> {
        let (alignment, recording) = self.aligned(utterance)?;
        Ok(self.words().tiers(&alignment, utterance, &recording))
    }

    /// The tied state of each frame of an utterance, as targets for another program's network.
    pub fn states(&self, utterance: &Utterance) -> Result<Vec<DensityId>> {
        Ok(self.aligned(utterance)?.0.densities)
    }

    fn aligned(&self, utterance: &Utterance) -> Result<(Alignment, Recording)> {
        let recording = self.recording(utterance)?;
        let align = |words: &[_]| self.model.align(recording.frames.view(), words);
        Ok((self.words().aligned(utterance, align)?, recording))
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
