//! Training networks on the mixtures' alignment, to score frames in their place or beside them.

use hmm_core::{DensityId, Emission, GivenScores, Result};
use hybrid::{
    Descent, Design, Durations, Graph, Hybrid, Path, Regularisers, Segmental, Size, Start,
    Training, Window,
};
use ndarray::{Array2, s};
use rayon::prelude::*;

use super::session::Session;
use super::varied::Utterances;
use super::{Units, Watch, weights};
use crate::{Alignment, Phone, Phones, Weights};

/// A network's scores are softer than mixtures', so the search for its weights starts lower.
const USUAL_WEIGHTS: Weights = Weights { language: 8.0, word_penalty: 0.0 };
/// The weight of the mixtures' scores beside a network's.
const MIXTURES: f64 = 0.2;
const WINDOW: Window = Window { reach: 3, spacing: 3 };
const STEP: u8 = 3;
const WIDTH: usize = 192;
const DILATIONS: [i16; 3] = [1, 1, 2];
const DESCENT: Descent = Descent {
    batch: 512,
    rate: 0.003,
    regularisers: Regularisers { dropout: 0.1, weight_decay: 0.05 },
};
/// The number of alignments, that of the mixtures included.
const ROUNDS: usize = 2;
/// Training takes about this many rows, within the fewest and the most passes over the data.
const ROWS: usize = 2_500_000;
const EPOCHS: (usize, usize) = (6, 40);
/// What a frame costs in a phone other than the one that it was labelled with.
const DISOBEDIENCE: f64 = 1e4;

/// Trains without the held-out examples, sets the weights on them, and then learns from them too.
pub(super) fn train(
    session: &mut Session,
    design: &Design,
    held_out: &[bool],
    watch: Watch,
) -> Result<()> {
    session.adapt_afresh()?;
    let (trainer, rng) = (session.trainer, &mut session.trainer.rng());
    // With the sound at hand, each epoch has noisy copies of its own.
    let needed = |&at: &usize| {
        let example = &trainer.examples[at];
        trainer.sound.is_none() || example.copy_of.is_none() || example.words.is_empty()
    };
    let all: Vec<_> = (0..held_out.len()).filter(needed).collect();
    let (out, kept): (Vec<_>, Vec<_>) = all.iter().partition(|&&at| held_out[at]);
    let rows = all.iter().map(|&at| session.prepared[at].frames.nrows()).sum::<usize>()
        / usize::from(STEP);
    let epochs = trainer.epochs.unwrap_or(ROWS.div_ceil(rows.max(1)).clamp(EPOCHS.0, EPOCHS.1));
    let mut passes = vec![(&kept, epochs)];
    passes.extend((!out.is_empty()).then_some((&all, epochs.div_ceil(3))));
    let (total, mut done) = (passes.iter().map(|(_, epochs)| epochs).sum::<usize>(), 0);

    let paths = first_paths(session)?;
    let mut hybrid = design.untrained(&size(session), rng)?;
    session.model.weights = USUAL_WEIGHTS;
    for (members, epochs) in passes {
        let ties = ties(&session.model.phones);
        let training = Training {
            rounds: ROUNDS,
            epochs,
            criterion: design.criterion,
            descent: DESCENT,
            ties,
        };
        let start = Start::Given(members.iter().map(|&at| paths[at].clone()).collect());
        let trained = training.train(
            hybrid,
            (&Utterances::new(session, members)?, start),
            rng,
            &mut |_| {
                done += 1;
                watch(done as f64 / total as f64);
            },
        )?;
        hybrid = trained.hybrid;
        session.model.phones = lasting(&session.model.phones, &trained.durations)?;
        session.model.network = Some(hybrid.clone());
        if members.len() < all.len() {
            weights::tune(trainer, &mut session.model, (&kept, &out))?;
        }
    }
    if design.segmental {
        session.model.network = Some(with_segments(session, &all, hybrid, rng)?);
    }
    Ok(())
}

fn with_segments(
    session: &Session,
    members: &[usize],
    mut hybrid: Hybrid,
    rng: &mut dyn rand::Rng,
) -> Result<Hybrid> {
    let segments = |&at: &usize| {
        let words = &session.trainer.examples[at].words;
        let alignment = session.model.align_prepared(&session.prepared[at], words)?;
        Ok(alignment.as_ref().map(Alignment::segments).unwrap_or_default())
    };
    let segments = members.par_iter().map(segments).collect::<Result<Vec<_>>>()?;
    let (corpus, units) = (Utterances::new(session, members)?, session.model.phones.all().len());
    hybrid.segmental = Some(Segmental::train(&corpus, &segments, units, rng)?);
    Ok(hybrid)
}

fn size(session: &Session) -> Size {
    let phones = session.model.phones.all().iter();
    let classes = match session.trainer.units {
        Units::Phones => {
            phones.flat_map(|phone| &phone.trees).map(|tree| tree.leaves().collect()).collect()
        }
        Units::Words => phones.map(|phone| phone.leaves().collect()).collect(),
    };
    Size {
        columns: session.model.mixtures.columns(),
        window: WINDOW,
        step: STEP,
        width: WIDTH,
        dilations: DILATIONS.to_vec(),
        classes,
        mixtures: MIXTURES,
    }
}

/// A phone's state has one duration in all its contexts.
fn ties(phones: &Phones) -> Vec<usize> {
    let mut ties = vec![0; phones.densities()];
    for tree in phones.all().iter().flat_map(|phone| &phone.trees) {
        let lowest = tree.leaves().min().map_or(0, DensityId::index);
        tree.leaves().for_each(|leaf| ties[leaf.index()] = lowest);
    }
    ties
}

fn lasting(phones: &Phones, durations: &Durations) -> Result<Phones> {
    let lasting = |phone: &Phone| {
        let densities: Vec<_> =
            phone.trees.iter().filter_map(|tree| tree.leaves().next()).collect();
        let automaton =
            durations.apply(Graph { automaton: &phone.automaton, densities: &densities })?;
        Ok(Phone { automaton, ..phone.clone() })
    };
    Phones::new(phones.all().iter().map(lasting).collect::<Result<_>>()?, phones.silence())
}

/// The mixtures' alignment of each example, within the phones that it is labelled with, if any.
fn first_paths(session: &Session) -> Result<Vec<Option<Path>>> {
    let model = &session.model;
    let path = |(at, alignment): (usize, &Option<Alignment>)| {
        let Some(labels) = session.trainer.labels.get(at).filter(|labels| !labels.is_empty())
        else {
            return Ok(alignment.as_ref().map(|own| own.densities.clone()));
        };
        let (prepared, densities) = (&session.prepared[at], model.phones.densities());
        let mut scores = Array2::zeros((prepared.frames.nrows(), densities));
        model
            .mixtures_for(prepared)
            .log_scores(prepared.frames.mapv(f64::from).view(), scores.view_mut());
        for (name, frames) in labels {
            let phone = model.lexicon.phone(name).unwrap_or(model.phones.edge());
            let mut costs = ndarray::Array1::from_elem(densities, DISOBEDIENCE);
            model.phones[phone].leaves().for_each(|leaf| costs[leaf.index()] = 0.0);
            let end = frames.end.min(scores.nrows());
            scores.slice_mut(s![frames.start.min(end)..end, ..]).scaled_add(-1.0, &costs);
        }
        let alignment = session.sentence(at)?.align(&GivenScores { densities }, scores.view())?;
        Ok(alignment.map(|own| own.densities))
    };
    session.alignments.par_iter().enumerate().map(path).collect()
}
