//! Training from transcripts alone, in stages that each start from the last one's model.
//!
//! Every stage alternates two steps: align the utterances to their transcripts, and fit the
//! densities to the frames that they were given.

mod background;
mod contrast;
mod densities;
mod distortion;
mod flat_start;
mod network;
mod session;
mod speakers;
mod topology;
mod tying;
mod varied;
mod weights;

pub use distortion::noisy_copy;
use hmm_core::{Error, Result};
use hybrid::Design;
use ndarray::Array2;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use session::{Schedule, Session};
pub(crate) use varied::shifted;

use crate::features::FrontEnd;
use crate::{Lexicon, NGramCounts, SpeechModel, WordId};

/// The order of the default language model.
const N_GRAM_ORDER: usize = 3;
/// One in this many speakers is held out until the language weight is set.
const HELD_OUT: usize = 8;
/// No more utterances than this are held out.
const MOST_HELD_OUT: usize = 200;

const FLAT_START: Schedule = Schedule { rounds: 14, frames_per_gaussian: 400.0 };
const QUICK: Schedule = Schedule { rounds: 6, frames_per_gaussian: 200.0 };

/// A whole word has no contexts to divide its frames among, so its states need more Gaussians.
fn full_size(units: Units) -> Schedule {
    Schedule { rounds: 8, frames_per_gaussian: if units == Units::Words { 100.0 } else { 200.0 } }
}

/// An utterance to learn from.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    /// The front end's frames.
    pub frames: Array2<f32>,
    /// What is said.
    pub words: Vec<WordId>,
    /// Who says it, if that is known.
    pub speaker: Option<usize>,
    /// The example of which it is an altered copy, such as a [`noisy_copy`].
    pub copy_of: Option<usize>,
}

/// What the lexicon's phones stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Units {
    /// Phones or letters: three states each, which depend on their neighbours.
    Phones,
    /// Whole words, with as many states as their length calls for.
    Words,
}

/// A part of the training.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Phones regardless of their neighbours, from a flat start.
    Monophones,
    /// Phones in context, tied by decision trees.
    Triphones,
    /// Features by LDA and MLLT.
    Projection,
    /// The language weight and the word penalty, on held-out speakers.
    Weights,
    /// The final mixtures on all the data, trained speaker-adaptively if speakers are named.
    Mixtures,
    /// Discriminative training of those, for phones.
    Contrast,
    /// Networks in their place, or beside them.
    Network,
}

impl Stage {
    /// What it does, for people.
    pub fn task(self) -> &'static str {
        match self {
            Self::Monophones => "training from a flat start",
            Self::Triphones => "training phones in context",
            Self::Projection => "learning the features",
            Self::Weights => "setting the language weight",
            Self::Mixtures => "training the final mixtures",
            Self::Contrast => "sharpening the mixtures",
            Self::Network => "training the network",
        }
    }
}

/// Gives the samples of an example that is no copy, and their rate.
pub type Sound<'a> = &'a (dyn Fn(usize) -> Result<(Vec<f32>, u32)> + Sync);

/// The names of an utterance's phones, each with its frames. Any other name is silence.
pub type PhoneLabels = Vec<(String, std::ops::Range<usize>)>;

/// What to train on, and what to make.
#[derive(Clone, Copy)]
pub struct Trainer<'a> {
    /// The utterances.
    pub examples: &'a [Example],
    /// Their words. A phone called `sil`, in any letter case, is silence; else one is added.
    pub lexicon: &'a Lexicon,
    /// What its phones are.
    pub units: Units,
    /// What made the frames, if they came from audio.
    pub front_end: Option<&'a FrontEnd>,
    /// The networks to end with, if any.
    pub hybrid: Option<&'a Design>,
    /// Their passes over the data, if not as many as suit it.
    pub epochs: Option<usize>,
    /// The examples' sound, which they then hear distorted afresh in each pass.
    pub sound: Option<Sound<'a>>,
    /// Frame labels for the first examples, which their first alignment obeys. Any may be empty.
    pub labels: &'a [PhoneLabels],
    /// The seed for the choice of held-out speakers and for the network.
    pub seed: u64,
}

/// The result of a stage.
#[derive(Clone, Debug)]
pub struct Trained {
    /// A whole model, from which the next stage starts.
    pub model: SpeechModel,
    /// The examples that were left out for having too few frames for their words.
    pub too_short: Vec<usize>,
}

/// Is told what share of a stage is done.
pub type Watch<'a> = &'a mut dyn FnMut(f64);

impl<'a> Trainer<'a> {
    /// A training of mixtures on some features, with the seed 0.
    pub fn new(examples: &'a [Example], lexicon: &'a Lexicon, units: Units) -> Self {
        let (front_end, hybrid, epochs, sound, labels, seed) = Default::default();
        Self { examples, lexicon, units, front_end, hybrid, epochs, sound, labels, seed }
    }
    /// The stages that this training needs, in order.
    pub fn stages(&self) -> Vec<Stage> {
        let stages = [
            (Stage::Monophones, true),
            (Stage::Triphones, self.units == Units::Phones),
            (Stage::Projection, true),
            (Stage::Weights, self.held_out().contains(&true)),
            (Stage::Mixtures, true),
            (Stage::Contrast, self.units == Units::Phones && self.hybrid.is_none()),
            (Stage::Network, self.hybrid.is_some()),
        ];
        stages.into_iter().filter_map(|(stage, needed)| needed.then_some(stage)).collect()
    }

    /// Runs every stage.
    pub fn train(&self) -> Result<Trained> {
        let mut trained = None::<Trained>;
        for stage in self.stages() {
            trained = Some(self.run(stage, trained.map(|last| last.model), &mut |_| ())?);
        }
        Ok(trained.expect("there are stages"))
    }

    /// Runs one stage on the model from the stage before. A stage needs nothing else, so training
    /// can stop after any, and goes on to the same result from the saved model.
    pub fn run(&self, stage: Stage, model: Option<SpeechModel>, watch: Watch) -> Result<Trained> {
        let held_out = self.held_out();
        let part =
            |wanted: bool| (0..held_out.len()).filter(|&index| held_out[index] == wanted).collect();
        let (kept, all): (Vec<_>, Vec<_>) = (part(false), (0..held_out.len()).collect());
        let mut session = match (model, stage) {
            (None, Stage::Monophones) => flat_start::begin(self, kept.clone())?,
            (Some(model), Stage::Mixtures | Stage::Contrast | Stage::Network) => {
                Session::resume(self, model, all)?
            }
            (Some(model), _) => Session::resume(self, model, kept.clone())?,
            (None, _) => return Err(Error::Unsupported("a later stage needs a model".into())),
        };
        match stage {
            Stage::Monophones => session.grow(FLAT_START, watch, |_, _| Ok(()))?,
            Stage::Triphones => session.retied()?.grow(QUICK, watch, |_, _| Ok(()))?,
            Stage::Projection => {
                session.discriminate()?;
                session.retied()?.grow(full_size(self.units), watch, Session::decorrelate)?;
            }
            Stage::Weights => weights::tune(self, &mut session.model, (&kept, &part(true)))?,
            Stage::Mixtures => session.finish_mixtures(full_size(self.units), watch)?,
            Stage::Contrast => contrast::train(&mut session, watch)?,
            Stage::Network => {
                let missing = || Error::Unsupported("a network needs a design".into());
                network::train(&mut session, self.hybrid.ok_or_else(missing)?, &held_out, watch)?;
            }
        }
        if self.stages().last() == Some(&stage) {
            session.model.background = background::learn(&session)?;
        }
        Ok(session.finish())
    }

    /// The counts for a language model of some examples' words.
    fn n_grams(&self, members: impl IntoIterator<Item = usize>) -> NGramCounts {
        let examples = members.into_iter().map(|index| &self.examples[index]);
        let originals = examples.filter(|example| example.copy_of.is_none());
        NGramCounts::new(originals.map(|example| &example.words[..]), N_GRAM_ORDER)
    }

    fn rng(&self) -> Xoshiro256PlusPlus {
        Xoshiro256PlusPlus::seed_from_u64(self.seed)
    }

    /// For each example, whether it is held out: whole speakers if there are enough, or else
    /// single utterances. None is when each utterance is one word, since weights then hardly matter.
    fn held_out(&self) -> Vec<bool> {
        let original = |index: usize| self.examples[index].copy_of.unwrap_or(index);
        let speakers: std::collections::HashSet<_> =
            (0..self.examples.len()).map(|index| self.examples[original(index)].speaker).collect();
        let group = |index: usize| {
            self.examples[original(index)]
                .speaker
                .filter(|_| speakers.len() >= HELD_OUT)
                .ok_or(original(index))
        };
        let mut members = std::collections::BTreeMap::<_, Vec<_>>::new();
        (0..self.examples.len())
            .for_each(|index| members.entry(group(index)).or_default().push(index));
        let mut groups: Vec<_> = members.into_values().collect();
        groups.shuffle(&mut self.rng());
        let continuous = self.examples.iter().any(|example| example.words.len() > 1);
        let (mut held_out, mut count) = (vec![false; self.examples.len()], 0);
        for group in groups.iter().take(if continuous { groups.len() / HELD_OUT } else { 0 }) {
            if count < MOST_HELD_OUT {
                group.iter().for_each(|&index| held_out[index] = true);
                count += group.len();
            }
        }
        held_out
    }
}
