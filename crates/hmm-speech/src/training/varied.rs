//! The utterances that a network learns from, altered afresh in each epoch.

use gmm::Mixtures;
use hmm_core::{DensityId, Parametric, Result, Sequences, Trellis};
use hybrid::{Corpus, Graph, Masks, Path, Varied};
use ndarray::{Array1, Array2, ArrayView2, s};
use rand::{Rng, RngExt};

use super::distortion::distorted;
use super::session::Session;
use crate::{Affine, Sentence};

/// An utterance's columns are moved by up to this many deviations within a state, which stands for
/// another voice or microphone.
const SHIFT: f32 = 0.5;
const MASKS: Masks = Masks { frames: 0.05, longest: 6, columns: 0.0 };
/// The share of utterances that are heard through their speaker's map, so that the network serves
/// with adaptation and without.
const ADAPTED_SHARE: f64 = 0.4;

/// Moves and masks frames.
pub(crate) fn shifted(frames: Array2<f32>, rng: &mut dyn Rng) -> Array2<f32> {
    let shift = Array1::from_shape_simple_fn(frames.ncols(), || rng.random_range(-SHIFT..=SHIFT));
    let mut frames = frames + shift;
    MASKS.apply(&mut frames, rng);
    frames
}

/// Some of a session's examples.
pub(super) struct Utterances<'a> {
    session: &'a Session<'a>,
    members: &'a [usize],
    sentences: Vec<Sentence>,
    /// Silence's densities, and their mixtures alone.
    silence: (Vec<DensityId>, Mixtures),
}

impl<'a> Utterances<'a> {
    /// The session holds every example.
    pub fn new(session: &'a Session<'a>, members: &'a [usize]) -> Result<Self> {
        let (model, sentences) = (&session.model, members.iter().map(|&at| session.sentence(at)));
        let quiet =
            model.phones[model.phones.edge()].trees.iter().filter_map(|tree| tree.leaves().next());
        let quiet: Vec<_> = quiet.collect();
        let (mixtures, sentences) =
            (model.mixtures.select(&quiet)?, sentences.collect::<Result<_>>()?);
        Ok(Self { session, members, sentences, silence: (quiet, mixtures) })
    }

    /// The states of silence for some frames, as the mixtures would have it.
    fn pause(&self, frames: ArrayView2<f32>) -> Path {
        let (phones, (densities, mixtures)) = (&self.session.model.phones, &self.silence);
        let frames = frames.mapv(f64::from);
        let trellis = Trellis::new(&phones[phones.edge()].automaton, mixtures);
        match trellis.viterbi(&Sequences::single(frames.view())) {
            Ok(best) => best.states.iter().map(|state| densities[state.index()]).collect(),
            Err(_) => vec![densities[0]; frames.nrows()],
        }
    }

    /// The projected frames of an example's distorted sound, if it has any.
    fn distorted(&self, example: usize, rng: &mut dyn Rng) -> Result<Option<Varied>> {
        let (trainer, model) = (self.session.trainer, &self.session.model);
        let (Some(sound), Some(front_end), None) =
            (trainer.sound, trainer.front_end, trainer.examples[example].copy_of)
        else {
            return Ok(None);
        };
        let (samples, rate) = sound(example)?;
        let (samples, margins) = distorted(&samples, rate, rng);
        let features = model.project(front_end.extract(&samples, rate)?.view())?.frames;
        let [before, after] =
            margins.map(|own| (own as f64 / f64::from(rate) / front_end.frame_shift()) as usize);
        let Some(end) = features.nrows().checked_sub(after).filter(|&end| end > before) else {
            return Ok(None);
        };
        let margins =
            [0..before, end..end + after].map(|rows| self.pause(features.slice(s![rows, ..])));
        Ok(Some(Varied { features, margins }))
    }

    fn map(&self, example: usize) -> Option<&Affine> {
        self.session.maps.get(&self.session.trainer.examples[example].speaker?)
    }
}

impl Corpus for Utterances<'_> {
    fn utterances(&self) -> usize {
        self.members.len()
    }

    fn graph(&self, utterance: usize) -> Graph<'_> {
        self.sentences[utterance].graph()
    }

    fn features(&self, utterance: usize) -> Array2<f32> {
        self.session.prepared[self.members[utterance]].frames.clone()
    }

    fn varied(&self, utterance: usize, rng: &mut dyn Rng) -> Result<Varied> {
        let (example, session) = (self.members[utterance], self.session);
        let Varied { mut features, margins } = match self.distorted(example, rng)? {
            Some(varied) => varied,
            None => session
                .model
                .project(session.trainer.examples[example].frames.view())?
                .frames
                .into(),
        };
        if let Some(map) = self.map(example).filter(|_| rng.random_bool(ADAPTED_SHARE)) {
            features = map.apply(features.view());
        }
        Ok(Varied { features: shifted(features, rng), margins })
    }
}
