//! The recogniser of speech, and the decoder of another network's scores.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use markova::io::speech::{Audio, Corpus, Label, Signal, Utterance};
use markova::speech::errors::WordErrors;
use markova::speech::{
    self, Aligned, Decoding, Event, Language, Reading, SpeechSettings, Vocabulary, Words,
};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::errors::{Result, unwritten};
use crate::recogniser::{Design, design};
use crate::running::{detached, watched};
use crate::set::ModelSet;

/// Where some utterances come from.
#[derive(FromPyObject)]
pub enum Source<'py> {
    /// Samples, and their rate.
    Sound(PyReadonlyArray1<'py, f32>, u32),
    /// Features or scores, a row for each frame.
    Frames(PyReadonlyArray2<'py, f32>),
    /// A recording, a manifest or a folder.
    Path(PathBuf),
}

/// Each source, with its transcript and its speaker unless those are its own or unknown.
type Sources<'py> = Vec<(Source<'py>, Option<String>, Option<String>)>;
/// A text, its start and end in seconds, and its confidence.
type Span = (String, f64, f64, Option<f64>);
/// For each utterance, each reading's text, confidence and words.
type Readings = Vec<Vec<(String, f64, Vec<Span>)>>;
/// For each utterance, its words and its phones, its fit, its unknown words, and the times of its
/// untranscribed speech and of its doubtful words.
type Tiers = Vec<(Vec<Vec<Span>>, f64, Vec<String>, Times, Times)>;
type Times = Vec<(f64, f64)>;
/// The language model, its weight, the word penalty, and the number of readings.
type Search = (Option<PathBuf>, Option<f32>, Option<f32>, usize);

fn corpus(sources: Sources) -> Result<Corpus> {
    let mut all = Corpus::default();
    for (number, (source, text, speaker)) in (1..).zip(sources) {
        let held = |signal| vec![Utterance::of_signal(format!("recording {number}"), signal)];
        let utterances = match source {
            Source::Path(path) => Corpus::read(&[path])?.utterances,
            Source::Frames(frames) => {
                held(Signal::Features { frames: frames.as_array().to_owned(), shift: None })
            }
            Source::Sound(samples, rate) => held(Signal::Audio(Audio {
                rate,
                channels: 1,
                samples: samples.as_array().to_vec(),
            })),
        };
        for mut utterance in utterances {
            utterance.text = text.clone().or(utterance.text).filter(|text| !text.trim().is_empty());
            utterance.speaker = speaker.clone().or(utterance.speaker);
            all.utterances.push(utterance);
        }
    }
    Ok(all)
}

fn spans(labels: Vec<Label>) -> Vec<Span> {
    let span = |Label { text, span, score }| {
        span.filter(|_| !text.is_empty()).map(|span| (text, span.start, span.end, score))
    };
    labels.into_iter().filter_map(span).collect()
}

type Done<'a> = &'a (dyn Fn(usize) + Sync);

fn recognise(
    py: Python,
    (words, corpus, verbose): (Words, &Corpus, bool),
    (name, weight, penalty, sentences): Search,
    search: impl FnOnce(&Decoding, Done) -> markova::Result<Vec<Vec<Reading>>> + Send,
) -> Result<Vec<Vec<Reading>>> {
    watched(py, verbose, |pulse| {
        let ((grammar, _), done) = (words.grammar(&Language::named(name))?, AtomicUsize::new(0));
        let weights = speech::Weights {
            language: weight.unwrap_or(words.weights.language),
            word_penalty: penalty.unwrap_or(words.weights.word_penalty),
        };
        let all = corpus.utterances.len();
        let progress = |more| {
            pulse.beat(|| {
                format!("recognised {} of {all}", done.fetch_add(more, Ordering::Relaxed) + more)
            })
        };
        Ok(search(&Decoding { sentences, ..Decoding::new(&grammar, weights) }, &progress)?)
    })
}

fn readings(found: Vec<Vec<Reading>>) -> Readings {
    let reading = |own: Reading| (own.text, own.confidence, spans(own.words));
    found.into_iter().map(|all| all.into_iter().map(reading).collect()).collect()
}

fn align(
    py: Python,
    corpus: &Corpus,
    align: impl Fn(&Utterance) -> markova::Result<Aligned> + Sync,
) -> Result<Tiers> {
    watched(py, false, |pulse| {
        let tiers = |utterance| {
            pulse.beat(String::new);
            let Aligned { transcript, fit, unknown, untranscribed, doubtful } = align(utterance)?;
            let tiers = transcript.tiers.into_iter().map(|tier| spans(tier.labels)).collect();
            let [untranscribed, doubtful] = [untranscribed, doubtful]
                .map(|all| all.into_iter().map(|own| (own.start, own.end)).collect());
            Ok((tiers, fit, unknown, untranscribed, doubtful))
        };
        corpus.utterances.par_iter().map(tiers).collect::<Vec<_>>().into_iter().collect()
    })
}

#[pyclass(frozen, module = "markova._core")]
pub struct SpeechRecogniser(pub speech::SpeechRecogniser);

#[pymethods]
impl SpeechRecogniser {
    /// From the bytes of its file.
    #[new]
    fn new(bytes: &[u8], name: PathBuf) -> Result<Self> {
        Ok(Self(speech::SpeechRecogniser::from_bytes(name, bytes)?))
    }

    fn __getnewargs__(&self) -> (Vec<u8>, &'static str) {
        (self.0.to_bytes(), "the recogniser")
    }

    /// A recogniser, and notes about its data.
    #[staticmethod]
    fn train(
        py: Python,
        sources: Sources,
        hybrid: Design,
        sizes: (Option<PathBuf>, Option<usize>),
        running: (u64, bool),
    ) -> Result<(Self, Vec<String>)> {
        let ((lexicon, epochs), (seed, verbose)) = (sizes, running);
        let (corpus, (estimator, hybrid)) = (corpus(sources)?, design(hybrid)?);
        let vocabulary = lexicon
            .map(speech::read_lexicon)
            .transpose()?
            .map(Vocabulary::Lexicon)
            .unwrap_or_default();
        let settings =
            SpeechSettings { vocabulary, estimator, hybrid, epochs, seed, ..Default::default() };
        watched(py, verbose, |pulse| {
            let mut notes = Vec::new();
            let trained =
                speech::SpeechRecogniser::train(&corpus, &settings, &mut |event| match event {
                    Event::Note(note) => notes.push(note),
                    Event::Stage(stage, share) => {
                        pulse.beat(|| format!("{}: {:.0}%", stage.task(), 100.0 * share))
                    }
                })?;
            Ok((Self(trained), notes))
        })
    }

    fn save(&self, path: PathBuf) -> Result<()> {
        self.0.save(path).map_err(unwritten)
    }

    /// Its sizes, as JSON.
    fn summary(&self) -> Result<String> {
        Ok(serde_json::to_string(&self.0.summary())?)
    }

    /// The readings, and the word error rate if there are transcripts.
    fn recognise(
        &self,
        py: Python,
        sources: Sources,
        search: Search,
        least_familiarity: Option<f64>,
        verbose: bool,
    ) -> Result<(Readings, Option<f64>)> {
        let corpus = corpus(sources)?;
        let found = recognise(py, (self.0.words(), &corpus, verbose), search, |decoding, done| {
            self.0.recognise_or_reject(&corpus, decoding, least_familiarity, done)
        })?;
        let errors =
            corpus.utterances.iter().zip(&found).filter_map(|(utterance, readings)| {
                Some(self.0.errors(
                    utterance.text.as_ref()?,
                    readings.first().map_or("", |best| &best.text),
                ))
            });
        let errors: Vec<_> = errors.collect();
        Ok((
            readings(found),
            (!errors.is_empty()).then(|| errors.into_iter().sum::<WordErrors>().rate()),
        ))
    }

    fn align(&self, py: Python, sources: Sources) -> Result<Tiers> {
        align(py, &corpus(sources)?, |utterance| self.0.align(utterance))
    }

    fn adapted(&self, py: Python, sources: Sources) -> Result<Self> {
        let corpus = corpus(sources)?;
        detached(py, || Ok(Self(self.0.adapted_to(&corpus)?)))
    }

    fn models(&self, py: Python, words: bool) -> Result<ModelSet> {
        detached(py, || Ok(ModelSet(if words { self.0.word_models()? } else { self.0.units()? })))
    }
}

#[pyclass(frozen, module = "markova._core")]
pub struct ScoreDecoder(speech::ScoreDecoder);

#[pymethods]
impl ScoreDecoder {
    /// From the text of a file of tokens.
    #[new]
    fn new(
        tokens: &str,
        blank: Option<&str>,
        frame_shift: f64,
        words: (Option<PathBuf>, Option<PathBuf>),
    ) -> Result<Self> {
        let (lexicon, language) = words;
        let decoder =
            speech::ScoreDecoder::over_tokens(speech::parse_tokens("the tokens", tokens, blank)?)?;
        let decoder = lexicon.into_iter().try_fold(decoder, speech::ScoreDecoder::with_words)?;
        let mut decoder = decoder.with_language(&Language::named(language))?;
        decoder.frame_shift = frame_shift;
        Ok(Self(decoder))
    }

    fn recognise(&self, py: Python, sources: Sources, search: Search) -> Result<Readings> {
        let corpus = corpus(sources)?;
        recognise(py, (self.0.words(), &corpus, false), search, |decoding, done| {
            self.0.recognise(&corpus, decoding, done)
        })
        .map(readings)
    }

    fn align(&self, py: Python, sources: Sources) -> Result<Tiers> {
        align(py, &corpus(sources)?, |utterance| self.0.align(utterance))
    }
}
