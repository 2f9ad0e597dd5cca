//! Training the mixtures to tell their frames apart, and not only to describe them.
//!
//! The criterion is the mutual information between a frame and its aligned density. Each density
//! moves towards its own frames that went to others, and away from the others' frames that it took.

use gmm::Mixtures;
use hmm_core::{DensityId, Emission, Learn, Result};
use hmm_kernels::math::log_sum_exp;
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::Watch;
use super::session::Session;
use crate::Alignment;

/// More updates would fit the training speakers too closely.
const ROUNDS: usize = 4;
/// The factor on log scores, which lets more densities compete for a frame.
const SCALE: f64 = 0.5;
/// How many frames a Gaussian's present values count as.
const INERTIA: f64 = 50.0;
/// The share of utterances that each update hears in another speaker's voice.
const IN_OTHER_VOICES: f64 = 0.7;
/// Frames that are scored at once.
const BLOCK: usize = 128;
/// The utterances are gathered in this many parts, whatever the number of threads.
const PARTS: usize = 32;
/// A smaller share of a frame is not worth gathering.
const NEGLIGIBLE: f64 = 3e-3;

/// Improves the mixtures for any speaker. Those for adapted frames stay, since a speaker's map is
/// found by likelihood.
pub(super) fn train(session: &mut Session, watch: Watch) -> Result<()> {
    let (plain, rng) = (session.adapt_afresh()?, &mut session.trainer.rng());
    for round in 1..=ROUNDS {
        let varied = session.in_other_voices(&plain, IN_OTHER_VOICES, rng);
        session.model.mixtures = step(&session.model.mixtures, &session.aligned_as(&varied))?;
        watch(round as f64 / ROUNDS as f64);
    }
    Ok(())
}

fn step(mixtures: &Mixtures, aligned: &[(ArrayView2<f32>, &Alignment)]) -> Result<Mixtures> {
    let mut counts = Array1::<f64>::ones(mixtures.densities());
    aligned.iter().flat_map(|(_, own)| &own.densities).for_each(|own| counts[own.index()] += 1.0);
    let log_priors = counts.ln();
    let gather = |part: &[(ArrayView2<f32>, &Alignment)]| {
        let mut sums = Array2::zeros((2, mixtures.sums()));
        for (frames, alignment) in part {
            let blocks = frames.axis_chunks_iter(Axis(0), BLOCK);
            for (block, densities) in blocks.zip(alignment.densities.chunks(BLOCK)) {
                let block = block.mapv(f64::from);
                let shares = mistakes(mixtures, &log_priors, block.view(), densities);
                for (shares, sums) in shares.iter().zip(sums.outer_iter_mut()) {
                    let sums = sums.into_slice().expect("rows are contiguous");
                    mixtures.accumulate(block.view(), shares.view(), sums);
                }
            }
        }
        sums
    };
    let parts: Vec<_> = aligned.par_chunks(aligned.len().div_ceil(PARTS)).map(gather).collect();
    let sums = parts.into_iter().reduce(|total, part| total + part).expect("some are aligned");
    let (wanted, unwanted) = sums.as_slice().expect("a new array").split_at(mixtures.sums());
    mixtures.contrasted(wanted, unwanted, INERTIA)
}

/// For each frame and density, the share of the frame that it wrongly lost, and that it wrongly took.
fn mistakes(
    mixtures: &Mixtures,
    log_priors: &Array1<f64>,
    frames: ArrayView2<f64>,
    densities: &[DensityId],
) -> [Array2<f64>; 2] {
    let mut taken = Array2::zeros((frames.nrows(), mixtures.densities()));
    let mut lost = taken.clone();
    mixtures.log_scores(frames, taken.view_mut());

    for (frame, (mut row, own)) in taken.outer_iter_mut().zip(densities).enumerate() {
        row.zip_mut_with(log_priors, |score, prior| *score = SCALE * *score + prior);

        let least = row.fold(f64::MIN, |best, &score| best.max(score)) + NEGLIGIBLE.ln();
        let total = log_sum_exp(row.iter().copied().filter(|&score| score >= least));
        row.mapv_inplace(|score| if score >= least { (score - total).exp() } else { 0.0 });
        lost[[frame, own.index()]] = 1.0 - std::mem::take(&mut row[own.index()]);
    }
    [lost, taken]
}
