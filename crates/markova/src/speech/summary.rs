//! A speech recogniser in figures.

use hmm_core::DensityId;
use hmm_speech::Weights;
use serde::Serialize;

use super::SpeechRecogniser;
use crate::recogniser::{Estimator, estimator};

/// The sizes of a speech recogniser.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SpeechSummary {
    /// What scores the frames: the first of `estimators`.
    pub estimator: Estimator,
    /// All that do.
    pub estimators: Vec<Estimator>,
    /// The same in words, with the networks' widths.
    #[serde(skip)]
    pub described: Vec<String>,
    /// The sample rate at which it listens, unless it takes another program's features.
    pub rate: Option<u32>,
    /// The words that it knows.
    pub words: usize,
    /// Its phones, letters or whole words, and silence.
    pub units: usize,
    /// Their distinct densities.
    pub tied_states: usize,
    /// The Gaussians of those.
    pub gaussians: usize,
    /// The widths of its first network, if it has one.
    pub layers: Vec<usize>,
    /// Whether it was trained speaker-adaptively.
    pub speaker_adaptive: bool,
    /// Whether it has been adapted to one speaker.
    pub adapted: bool,
    /// Whether its own language model allows just one word in an utterance.
    pub single_words: bool,
    /// How a language model counts against the sound.
    pub weights: Weights,
}

impl SpeechSummary {
    /// Headings and their texts, for people.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let speakers = match (self.adapted, self.speaker_adaptive) {
            (true, _) => "adapted to one",
            (false, true) => "any; trained to adapt to each",
            (false, false) => "any",
        };
        let Weights { language, word_penalty } = self.weights;
        vec![
            (
                "input",
                self.rate
                    .map_or("features".into(), |rate| format!("audio, converted to {rate} Hz")),
            ),
            ("words", self.words.to_string()),
            (
                "units",
                format!(
                    "{}, with {} states and {} Gaussians",
                    self.units, self.tied_states, self.gaussians
                ),
            ),
            ("estimator", self.described.join(" + ")),
            ("speakers", speakers.into()),
            (
                "language model",
                if self.single_words {
                    "one word at a time; `--lm loop` allows several"
                } else {
                    "a trigram of the transcripts"
                }
                .into(),
            ),
            ("language weight", format!("{language:.1}, with a word penalty of {word_penalty:.1}")),
        ]
    }
}

impl SpeechRecogniser {
    /// Its sizes.
    pub fn summary(&self) -> SpeechSummary {
        let model = &self.model;
        let (tied_states, network) = (model.phones.densities(), model.network.as_ref());
        let (estimators, described) = estimator::described(network);
        SpeechSummary {
            estimator: estimators[0],
            estimators,
            described,
            rate: model.front_end.as_ref().map(|front_end| front_end.settings().rate),
            words: model.lexicon.words().len(),
            units: model.phones.all().len(),
            tied_states,
            gaussians: (0..tied_states)
                .map(|at| model.mixtures.component_count(DensityId::new(at)))
                .sum(),
            layers: estimator::widths(network),
            speaker_adaptive: model.adaptive_mixtures.is_some(),
            adapted: model.speaker.is_some(),
            single_words: model.n_grams.are_single_words(),
            weights: model.weights,
        }
    }
}
