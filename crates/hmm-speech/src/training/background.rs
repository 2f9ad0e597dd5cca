//! Learning what any speech sounds like, and how much better the right words explain it.

use std::collections::BTreeSet;

use gmm::Background;
use hmm_core::{Emission, Result};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::session::Session;
use crate::WordId;
use crate::model::Evidence;

/// The most utterances that the mixture learns from, and that set the threshold.
const MOST_UTTERANCES: (usize, usize) = (1500, 300);
/// Each of the latter is also given so many other transcripts, the nearest in length.
const IMPOSTORS: usize = 10;
/// The mixtures have learnt from those utterances, so new ones lead by less.
const STRICTNESS: (f64, f64) = (0.55, 0.02);

pub(super) fn learn(session: &Session) -> Result<Option<Background>> {
    let (examples, model) = (session.trainer.examples, &session.model);
    let aligned = session.members.iter().zip(&session.alignments);
    let aligned = aligned.filter_map(|(&at, own)| Some((&examples[at], own.as_ref()?)));
    let spoken: Vec<_> = aligned.filter(|(example, _)| !example.words.is_empty()).collect();
    let some = |most: usize| spoken.iter().step_by(spoken.len().div_ceil(most).max(1));

    let mut frames = Array2::zeros((0, model.mixtures.columns()));
    for (example, alignment) in some(MOST_UTTERANCES.0) {
        let speech =
            model.project(example.frames.view())?.frames.select(Axis(0), &alignment.speech().0);
        frames.append(Axis(0), speech.mapv(f64::from).view()).expect("they have one width");
    }
    if frames.is_empty() {
        return Ok(None);
    }
    let background = Background::fit(frames.view(), &mut session.trainer.rng())?;

    let transcripts: BTreeSet<&[WordId]> =
        some(MOST_UTTERANCES.1).map(|own| &own.0.words[..]).collect();
    let leads = |&(example, _): &(&super::Example, _)| {
        let evidence = Evidence::new(model, &background, &model.project(example.frames.view())?)?;
        let mut others: Vec<_> = transcripts.iter().filter(|&&own| own != example.words).collect();
        others.sort_by_key(|own| own.len().abs_diff(example.words.len()));
        let mut leads = others.into_iter().take(IMPOSTORS).map(|words| evidence.lead(words));
        let best =
            leads.try_fold(f64::NEG_INFINITY, |best, lead| lead.map(|lead| lead.max(best)))?;
        Ok((evidence.lead(&example.words)?, best))
    };
    let judged: Vec<_> = some(MOST_UTTERANCES.1).collect();
    let (known, impostors) = judged.into_par_iter().map(leads).collect::<Result<_>>()?;
    Ok(background.calibrated(known, impostors, STRICTNESS))
}
