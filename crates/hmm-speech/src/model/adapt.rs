//! Fitting a model to one speaker: the map that makes them sound like its own (fMLLR), and then its
//! networks' weights.

use gmm::Mixtures;
use hmm_core::{Error, Result};
use hybrid::{Corpus, Descent, Graph, Regularisers, Training, Varied};
use ndarray::{Array2, ArrayView2, Axis};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

use super::{Prepared, SpeechModel};
use crate::training::shifted;
use crate::transform::{Gaussians, Regression};
use crate::{Affine, Alignment, Sentence, WordId};

/// Less speech than this, in frames, gives no map.
const LEAST_FRAMES: f64 = 300.0;
/// A map leans on this many frames from the model itself.
const IMAGINED_FRAMES: f64 = 200.0;
/// How often the utterances are aligned and the map is solved for.
const ROUNDS: usize = 3;
/// A network learns from about so many frames, within the fewest and the most passes over them.
const FRAMES: usize = 150_000;
const EPOCHS: (usize, usize) = (3, 60);
const DESCENT: Descent = Descent {
    batch: 256,
    rate: 5e-4,
    regularisers: Regularisers { dropout: 0.1, weight_decay: 0.0 },
};

/// A speaker's mapped frames, and what they said.
struct Said(Vec<(Prepared, Sentence)>);

impl Corpus for Said {
    fn utterances(&self) -> usize {
        self.0.len()
    }

    fn graph(&self, utterance: usize) -> Graph<'_> {
        self.0[utterance].1.graph()
    }

    fn features(&self, utterance: usize) -> Array2<f32> {
        self.0[utterance].0.frames.clone()
    }

    fn varied(&self, utterance: usize, rng: &mut dyn Rng) -> Result<Varied> {
        Ok(shifted(self.features(utterance), rng).into())
    }
}

/// A model's densities, ready to adapt to.
pub(crate) struct Adapter {
    gaussians: Gaussians,
    prior: Regression,
}

impl Adapter {
    pub fn new(mixtures: &Mixtures) -> Result<Self> {
        let gaussians = Gaussians::new(mixtures)?;
        Ok(Self { prior: Regression::expected(&gaussians), gaussians })
    }

    /// The map for a speaker's utterances, each as it is, as it was aligned, and its alignment.
    /// Pauses are left out: they tell of the room, not of the voice.
    pub fn map<'a>(
        &self,
        utterances: impl Iterator<Item = (&'a Prepared, &'a Prepared, &'a Alignment)>,
    ) -> Option<Affine> {
        let mut sums = self.prior.clone();
        sums.merge(&self.prior, IMAGINED_FRAMES - 1.0);
        let imagined = sums.frames;
        for (plain, adapted, alignment) in utterances {
            let (rows, densities) = alignment.speech();
            let [plain, adapted] = [plain, adapted].map(|own| own.frames.select(Axis(0), &rows));
            sums.add_speech(&self.gaussians, (plain.view(), adapted.view()), &densities);
        }
        (sums.frames - imagined >= LEAST_FRAMES).then(|| sums.solve().ok())?
    }
}

impl SpeechModel {
    /// This model for the one speaker of some utterances, given as the front end's frames and their
    /// words. It takes a few seconds of speech, and gains up to about a minute.
    pub fn adapted_to(&self, utterances: &[(ArrayView2<f32>, &[WordId])]) -> Result<Self> {
        let plain = utterances.iter().map(|(frames, _)| self.project(*frames));
        let plain = plain.collect::<Result<Vec<_>>>()?;
        let said = plain.iter().zip(utterances.iter().map(|&(_, words)| words));
        let speaker = self.speaker_map(&self.adapter()?, &said.collect::<Vec<_>>(), None)?;
        let too_little = || {
            Error::InvalidData(format!(
                "adapting takes at least {LEAST_FRAMES} frames (usually three seconds) of speech that fit their words"
            ))
        };
        let map = speaker.ok_or_else(too_little)?;
        let network = self.network.as_ref().map(|hybrid| {
            let said = plain.iter().zip(utterances).map(|(plain, (_, words))| {
                Ok((plain.through(&map), Sentence::new(&self.phones, &self.lexicon, words)?))
            });
            let frames: usize = plain.iter().map(|own| own.frames.nrows()).sum();
            let epochs = FRAMES.div_ceil(frames).clamp(EPOCHS.0, EPOCHS.1);
            let training = Training { epochs, descent: DESCENT, ..Training::default() };
            let rng = &mut Xoshiro256PlusPlus::seed_from_u64(0);
            training.adapt(hybrid, &Said(said.collect::<Result<_>>()?), rng)
        });
        Ok(Self { network: network.transpose()?, speaker: Some(map), ..self.clone() })
    }

    pub(super) fn adapter(&self) -> Result<Adapter> {
        Adapter::new(self.adaptive_mixtures.as_ref().unwrap_or(&self.mixtures))
    }

    /// A speaker's map from utterances with their words, improving on `map` if there is one.
    pub(super) fn speaker_map(
        &self,
        adapter: &Adapter,
        utterances: &[(&Prepared, &[WordId])],
        mut map: Option<Affine>,
    ) -> Result<Option<Affine>> {
        let sentence =
            |(_, words): &(_, &[WordId])| Sentence::new(&self.phones, &self.lexicon, words);
        let sentences = utterances.par_iter().map(sentence).collect::<Result<Vec<_>>>()?;
        for _ in usize::from(map.is_some())..ROUNDS {
            let align = |(&(plain, _), sentence): (&(&Prepared, _), _)| {
                let adapted = map.as_ref().map_or_else(|| plain.clone(), |map| plain.through(map));
                Ok(self
                    .align_by_mixtures(&adapted, sentence)?
                    .map(|alignment| (adapted, alignment)))
            };
            let aligned =
                utterances.par_iter().zip(&sentences).map(align).collect::<Result<Vec<_>>>()?;
            map = adapter.map(utterances.iter().zip(&aligned).filter_map(
                |(&(plain, _), aligned)| {
                    aligned.as_ref().map(|(adapted, alignment)| (plain, adapted, alignment))
                },
            ));
            if map.is_none() {
                break;
            }
        }
        Ok(map)
    }
}
