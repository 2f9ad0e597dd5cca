//! Telling the known classes from anything else, against a background model.

use gmm::{Background, Mixtures};
use hmm_core::{Error as HmmError, Hmm, Sequences};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::folds::members;
use super::frames::Frames;
use super::front_end::stretched;
use super::mixtures::joined;
use super::sizing::Trial;
use super::{Recogniser, Recognition};
use crate::Result;

/// The threshold is set on held-out sequences, so it can lie close below them.
const STRICTNESS: (f64, f64) = (0.8, 0.05);
/// A feature is too still if it moves less than this share of its least in its class. An idle sensor
/// lies at the centre of a lively class's densities, where they are highest.
const LEAST_MOVEMENT: f64 = 0.5;

/// What a recogniser rejects by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rejection {
    background: Background,
    /// For each class, the least deviation that each feature may have within a sequence.
    stillest: Vec<Vec<f64>>,
}

/// The deviation of each column's values that are present, or NaN if they are too few.
fn deviations(frames: ArrayView2<f64>) -> Vec<f64> {
    let deviation = |column: ArrayView1<f64>| {
        let present: Array1<f64> = column.iter().copied().filter(|x| !x.is_nan()).collect();
        if present.len() < 2 { f64::NAN } else { present.std(0.0) }
    };
    frames.columns().into_iter().map(deviation).collect()
}

/// Each feature's least deviation in some sequences, lowered by more where their deviations differ more.
fn stillest<'a>(sequences: impl Iterator<Item = &'a Array2<f64>>, width: usize) -> Vec<f64> {
    let all: Vec<_> = sequences.map(|frames| deviations(frames.view())).collect();
    let floor = |feature: usize| {
        let own = || all.iter().map(|own| own[feature]);
        let (least, most) = (own().fold(f64::NAN, f64::min), own().fold(f64::NAN, f64::max));
        (least * LEAST_MOVEMENT.min(least / most)).max(0.0)
    };
    (0..width).map(floor).collect()
}

impl Rejection {
    pub fn fits(&self, width: usize, classes: usize) -> bool {
        self.background.fits(width) && self.stillest.len() == classes
    }
}

/// A sequence's lead over the background, under one class.
fn lead(
    model: &Hmm<Mixtures>,
    background: &Background,
    frames: &Array2<f64>,
) -> hmm_core::Result<f64> {
    if frames.iter().all(|x| x.is_nan()) {
        return Ok(f64::NEG_INFINITY);
    }
    let frames = stretched(frames.view(), model.states());
    let path = match model.viterbi(&Sequences::single(frames.view())) {
        Err(HmmError::Impossible { .. }) => return Ok(f64::NEG_INFINITY),
        found => found?.states,
    };
    let (own, any) =
        (model.emission().log_densities(frames.view())?, background.log_densities(frames.view())?);
    let leads = path
        .iter()
        .enumerate()
        .map(|(t, &state)| (Some(model.density(state)), own[[t, state.index()]] - any[t]));
    Ok(Background::lead(&leads.collect::<Vec<_>>()))
}

/// The background of some data. Its threshold is set on the sequences that a trial held out.
pub(super) fn learn(
    data: &Frames,
    trial: &Trial,
    seed: u64,
) -> hmm_core::Result<Option<Rejection>> {
    let all = joined(&data.sequences, 1)?;
    let background = Background::fit(all.frames(), &mut Xoshiro256PlusPlus::seed_from_u64(seed))?;
    let leads = |own: &super::sizing::HeldOut| {
        let lead = |class: usize| {
            lead(&trial.models[own.fold][class], &background, &data.sequences[own.sequence])
        };
        Ok((lead(data.classes[own.sequence])?, lead(own.rival)?))
    };
    let (known, impostors) =
        trial.held_out.par_iter().map(leads).collect::<hmm_core::Result<_>>()?;
    let of_class =
        |members: Vec<usize>| stillest(members.iter().map(|&at| &data.sequences[at]), data.width());
    let stillest = members(&data.classes).into_iter().map(of_class).collect();
    Ok(background
        .calibrated(known, impostors, STRICTNESS)
        .map(|background| Rejection { background, stillest }))
}

impl Recogniser {
    /// How much each sequence is like the class that was `found` for it: 1 for a usual one of that
    /// class, and below 0 for what is better rejected.
    pub fn familiarities(&self, data: &Sequences, found: &Recognition) -> Result<Vec<f64>> {
        let reason = "this recogniser has no background model to reject against; train it again, on several sequences of each class";
        let rejection =
            self.rejection.as_ref().ok_or_else(|| HmmError::Unsupported(reason.into()))?;
        let familiarity = |(frames, name): (Array2<f64>, &str)| {
            let Some(class) = self.classes().position(|own| own == name) else {
                return Ok(f64::NEG_INFINITY);
            };
            let lead = lead(&self.classes[class].model, &rejection.background, &frames)?;
            let moves = deviations(frames.view()).into_iter().zip(&rejection.stillest[class]);
            let still = moves.map(|(own, least)| own / least - 1.0).filter(|&margin| margin < 0.0);
            Ok(still.fold(rejection.background.familiarity(lead), f64::min))
        };
        self.frames(data)?.into_par_iter().zip(found.hypotheses()).map(familiarity).collect()
    }
}
