//! Choosing the size of the class models on sequences held out of the training data.
//!
//! A rule gives the first size. A neighbouring size replaces it only if it is clearly better, so a
//! small data set, whose scores are noisy, mostly keeps the rule's.

use gmm::Form;
use hmm_core::Result;
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::Settings;
use super::folds::Folds;
use super::front_end::quantile;
use super::mixtures::{self, Size, joined};
use super::recognition::log_posteriors;
use super::train::Frames;

/// The training data is held out in this many parts.
const FOLDS: usize = 4;
/// Once a trial has trained on this many values, it leaves out the remaining folds.
const ENOUGH_VALUES: usize = 2_000_000;
/// The most states of a class model.
pub(super) const MOST_STATES: usize = 32;
/// The most components of a state.
pub(super) const MOST_COMPONENTS: usize = 32;
/// Wider frames get diagonal covariances.
const WIDEST_FULL: usize = 64;
/// A better size gains at least this much Brier score in all, where one error costs up to 2.
const LEAST_GAIN: f64 = 0.5;
/// The factors from a mean log-likelihood to a logit that are tried, as powers of √2. The
/// highest is what data without a held-out error gets.
const SHARPNESS_POWERS: std::ops::RangeInclusive<i32> = -10..=3;

/// A size, and how it did on held-out sequences.
pub(super) struct Trial {
    pub size: Size,
    /// The factor that best turns its mean log-likelihoods into logits.
    pub sharpness: f64,
    /// The Brier score of each held-out sequence.
    losses: Array1<f64>,
}

/// Searches among the sizes that `settings` leaves open. `watch` hears of each trial.
pub(super) fn choose(data: &Frames, settings: &Settings, watch: &mut dyn FnMut()) -> Result<Trial> {
    let splits = splits(data);
    let length = |share| quantile(data.sequences.iter().map(Array2::nrows), share);
    let first = Size {
        states: settings
            .states
            .unwrap_or((length(0.5) as f64).sqrt().round() as usize)
            .min(MOST_STATES),
        components: settings.components.unwrap_or(1),
        form: if data.width() <= WIDEST_FULL { Form::Full } else { Form::Diagonal },
    };
    let mut tried = vec![first];
    let mut best = Trial::run(data, &splits, first, settings.seed)?;
    loop {
        let Size { states, components, .. } = best.size;
        let resized = [states * 2, states / 2, 1].into_iter();
        let resized = resized.filter(|_| settings.states.is_none());
        let resized = resized.map(|states| states.min(MOST_STATES).min(length(0.1) * 2 / 3).max(1));
        let mut sizes: Vec<_> = resized.map(|states| Size { states, ..best.size }).collect();
        if settings.components.is_none() && components < MOST_COMPONENTS {
            sizes.push(Size { components: components * 2, ..best.size });
        }
        sizes.push(Size { form: Form::Diagonal, ..best.size });
        let mut better = Vec::new();
        for size in sizes {
            if !tried.contains(&size) {
                watch();
                tried.push(size);
                better.extend(
                    Some(Trial::run(data, &splits, size, settings.seed)?)
                        .filter(|trial| trial.beats(&best)),
                );
            }
        }
        match better.into_iter().min_by(|a, b| a.losses.sum().total_cmp(&b.losses.sum())) {
            Some(trial) => best = trial,
            None => return Ok(best),
        }
    }
}

/// The sequences to train on and to hold out, for each fold that is used. A class is never held out
/// whole.
fn splits(data: &Frames) -> Vec<(Vec<usize>, Vec<usize>)> {
    let folds = Folds::new(&data.classes, data.groups.as_deref(), FOLDS);
    let values: usize = data.sequences.iter().map(Array2::len).sum();
    let split = |fold| {
        let (mut kept, held_out) = folds.split(fold);
        let mut known = vec![false; data.names.len()];
        kept.iter().for_each(|&k| known[data.classes[k]] = true);
        let (held_out, needed): (Vec<_>, _) =
            held_out.into_iter().partition(|&k| known[data.classes[k]]);
        kept.extend(needed);
        (!held_out.is_empty()).then_some((kept, held_out))
    };
    (0..folds.count).filter_map(split).take(ENOUGH_VALUES.div_ceil(values)).collect()
}

impl Trial {
    fn run(
        data: &Frames,
        splits: &[(Vec<usize>, Vec<usize>)],
        size: Size,
        seed: u64,
    ) -> Result<Self> {
        let mut scored = Vec::new();
        for (kept, held_out) in splits {
            let models = mixtures::train(&data.by_class(kept, size.states)?, size, seed)?;
            let frames = joined(held_out.iter().map(|&k| &data.sequences[k]), size.states)?;
            let scores = mixtures::log_likelihoods(models.par_iter(), &frames)?;
            let means = scores
                .outer_iter()
                .zip(frames.ranges())
                .map(|(row, rows)| &row / rows.len() as f64);
            scored.extend(held_out.iter().map(|&k| data.classes[k]).zip(means));
        }
        let log_shares = data.counts().mapv(|count| (count as f64).ln());
        let at = |power| {
            let sharpness = 2f64.sqrt().powi(power);
            let brier = |(class, means): &(usize, Array1<f64>)| {
                let mut misses = log_posteriors(means * sharpness + &log_shares).exp();
                misses[*class] -= 1.0;
                misses.pow2().sum()
            };
            Self { size, sharpness, losses: scored.iter().map(brier).collect() }
        };
        let trials = SHARPNESS_POWERS.rev().map(at);
        let best = trials
            .min_by(|a, b| a.losses.sum().total_cmp(&b.losses.sum()))
            .expect("there are powers");
        Ok(best)
    }

    /// Whether its losses are lower by more than the standard error of the difference.
    fn beats(&self, other: &Self) -> bool {
        let gains = &other.losses - &self.losses;
        gains.len() > 1
            && gains.sum() > LEAST_GAIN.max(gains.std(1.0) * (gains.len() as f64).sqrt())
    }
}
