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
use crate::{Sentence, Weights, knob};

/// A network's scores are softer than mixtures', so the search for its weights starts lower.
const USUAL_WEIGHTS: Weights = Weights { language: 8.0, word_penalty: 0.0 };
const BATCH: usize = 256;
/// The fewest and the most passes over the data.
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
        let shift = knob("SHIFT", 0.7) as f32;
        frames + &Array1::from_shape_simple_fn(frames.ncols(), || rng.random_range(-shift..=shift))
    }
}

/// Trains without the held-out examples, sets the weights on them, and then learns from them too.
pub(super) fn train(session: &mut Session, held_out: &[bool], watch: Watch) -> Result<()> {
    let plain = session.prepared.clone();
    if let Some(mixtures) = session.model.adaptive_mixtures.clone() {
        for _ in 0..2 {
            session.adapt(&plain, &mixtures)?;
            session.realign()?;
        }
    }
    let sentences = session.members.iter().map(|&index| session.sentence(index));
    let sentences = sentences.collect::<Result<Vec<_>>>()?;
    let frames: usize = plain.iter().map(|own| own.frames.nrows()).sum();
    let settings = MlpSettings {
        window: Window { reach: knob("WREACH", 2.0) as u16, spacing: knob("WSPACE", 3.0) as u16 },
        hidden: vec![knob("WIDTH", 384.0) as usize; knob("LAYERS", 3.0) as usize],
        regularisers: Regularisers { dropout: knob("DROP", 0.15) as f32, weight_decay: 0.05 },
        batch: BATCH,
        rate: knob("RATE", 0.003) as f32,
    };
    let (trainer, model) = (session.trainer, &mut session.model);
    let rng = &mut trainer.rng();
    let mut learner =
        MlpLearner::new(model.mixtures.columns(), model.phones.densities(), &settings, rng)?;
    let epochs =
        (knob("NSTEPS", 8000.0) as usize * BATCH).div_ceil(frames).clamp(EPOCHS.0, EPOCHS.1);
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
        let trained = EmbeddedViterbi { rounds: knob("NROUNDS", 2.0) as usize, epochs }.train(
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
