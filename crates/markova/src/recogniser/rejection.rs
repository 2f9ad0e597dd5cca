//! Telling the known classes from anything else, against a background model.

use gmm::{Background, Mixtures};
use hmm_core::{Error as HmmError, Hmm, Sequences};
use ndarray::Array2;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::frames::Frames;
use super::front_end::stretched;
use super::mixtures::joined;
use super::sizing::Trial;
use super::{Recogniser, Recognition};
use crate::Result;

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
) -> hmm_core::Result<Option<Background>> {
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
    Ok(background.calibrated(known, impostors))
}

impl Recogniser {
    /// How much each sequence is like the class that was `found` for it: 1 for a usual one of that
    /// class, and below 0 for what is better rejected.
    pub fn familiarities(&self, data: &Sequences, found: &Recognition) -> Result<Vec<f64>> {
        let reason = "this recogniser has no background model to reject against; train it again, on several sequences of each class";
        let background =
            self.background.as_ref().ok_or_else(|| HmmError::Unsupported(reason.into()))?;
        let familiarity = |(frames, name): (Array2<f64>, &str)| {
            let class = self.classes.iter().find(|own| own.name == name);
            let lead =
                class.map_or(Ok(f64::NEG_INFINITY), |own| lead(&own.model, background, &frames))?;
            Ok(background.familiarity(lead))
        };
        self.frames(data)?.into_par_iter().zip(found.hypotheses()).map(familiarity).collect()
    }
}
