//! Training a network on the mixtures' alignment, to score frames in their place.

use hmm_core::{Emission, Result};
use hybrid::{
    Corpus, EmbeddedViterbi, Graph, Hybrid, MlpLearner, MlpSettings, Regularisers, Start, Window,
};
use ndarray::{Array1, Array2};
use rand::{Rng, RngExt};

use super::session::Session;
use super::{Watch, weights};
use crate::model::Prepared;
use crate::{Sentence, Weights};

/// A network's scores are softer than mixtures', so the search for its weights starts lower.
const USUAL_WEIGHTS: Weights = Weights { language: 8.0, word_penalty: 0.0 };
const BATCH: usize = 256;
const WINDOW: Window = Window { reach: 2, spacing: 3 };
const HIDDEN: [usize; 3] = [384; 3];
const REGULARISERS: Regularisers = Regularisers { dropout: 0.15, weight_decay: 0.05 };
const RATE: f32 = 0.003;
/// An utterance's columns are moved by up to this many deviations within a state.
const SHIFT: f32 = 0.7;
/// The number of alignments, that of the mixtures included.
const ROUNDS: usize = 2;
/// Training takes about this many steps, within the fewest and the most passes over the data.
const STEPS: usize = 8000;
const EPOCHS: (usize, usize) = (3, 40);

/// Utterances as they are and as adapted to their speakers. The network learns from both, and so
/// serves with or without adaptation.
struct Utterances<'a> {
    plain: &'a [Prepared],
    adapted: &'a [Prepared],
    sentences: &'a [Sentence],
    members: Vec<usize>,
}

impl Corpus for Utterances<'_> {
    fn utterances(&self) -> usize {
        self.members.len()
    }

    fn graph(&self, utterance: usize) -> Graph<'_> {
        self.sentences[self.members[utterance]].graph()
    }

    fn features(&self, utterance: usize) -> Array2<f32> {
        self.adapted[self.members[utterance]].frames.clone()
    }

    /// An offset for the whole utterance stands for another voice or microphone.
    fn varied_features(&self, utterance: usize, rng: &mut dyn Rng) -> Array2<f32> {
        let frames =
            &if rng.random() { self.plain } else { self.adapted }[self.members[utterance]].frames;

        frames + &Array1::from_shape_simple_fn(frames.ncols(), || rng.random_range(-SHIFT..=SHIFT))
    }
}

/// Trains without the held-out examples, sets the weights on them, and then learns from them too.
pub(super) fn train(session: &mut Session, held_out: &[bool], watch: Watch) -> Result<()> {
    let plain = session.adapt_afresh()?;
    let sentences = session.members.iter().map(|&index| session.sentence(index));
    let sentences = sentences.collect::<Result<Vec<_>>>()?;
    let frames: usize = plain.iter().map(|own| own.frames.nrows()).sum();
    let settings = MlpSettings {
        window: WINDOW,
        hidden: HIDDEN.to_vec(),
        regularisers: REGULARISERS,
        batch: BATCH,
        rate: RATE,
    };
    let (trainer, model) = (session.trainer, &mut session.model);
    let rng = &mut trainer.rng();
    let mut learner =
        MlpLearner::new(model.mixtures.columns(), model.phones.densities(), &settings, rng)?;
    let epochs = (STEPS * BATCH).div_ceil(frames).clamp(EPOCHS.0, EPOCHS.1);
    let (out, kept): (Vec<_>, Vec<_>) = (0..held_out.len()).partition(|&index| held_out[index]);
    let mut passes = vec![(kept.clone(), epochs)];
    passes.extend((!out.is_empty()).then(|| (session.members.clone(), epochs.div_ceil(3))));
    let (total, mut done) = (passes.iter().map(|(_, epochs)| epochs).sum::<usize>(), 0);
    model.weights = USUAL_WEIGHTS;
    for (members, epochs) in passes {
        let tunes = members.len() < held_out.len();
        let path = |&at: &usize| Some(session.alignments[at].as_ref()?.densities.clone());
        let start = Start::Given(members.iter().map(path).collect());
        let corpus = Utterances {
            plain: &plain,
            adapted: &session.prepared,
            sentences: &sentences,
            members,
        };
        let trained = EmbeddedViterbi { rounds: ROUNDS, epochs }.train(
            &mut learner,
            &corpus,
            start,
            rng,
            &mut |_| {
                done += 1;
                watch(done as f64 / total as f64);
            },
        )?;
        model.network = Some(Hybrid::new(learner.clone().finish(), trained.priors)?);
        if tunes {
            weights::tune(trainer, model, (&kept, &out))?;
        }
    }
    Ok(())
}
