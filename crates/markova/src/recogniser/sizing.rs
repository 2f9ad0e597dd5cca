//! Choosing the size of the class models on sequences held out of the training data.
//!
//! A rule gives the first size. A neighbouring size replaces it only if it is clearly better, so a
//! small data set, whose scores are noisy, mostly keeps the rule's.

use gmm::{Form, Mixtures};
use hmm_core::{Hmm, Result};
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::Settings;
use super::folds::Folds;
use super::frames::Frames;
use super::mixtures::{self, Size, joined};
use super::recognition::{log_posteriors, logits};

/// The training data is held out in this many parts.
const FOLDS: usize = 4;
/// Once a trial has trained on this many values, it leaves out the remaining folds.
const ENOUGH_VALUES: usize = 2_000_000;
/// The most states of a class model.
pub(super) const MOST_STATES: usize = 32;
/// The most components of a state.
pub(super) const MOST_COMPONENTS: usize = 32;
/// The frames that a diagonal component is given when their number is first guessed.
const FRAMES_PER_COMPONENT: usize = 256;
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
    /// Each fold's class models.
    pub models: Vec<Vec<Hmm<Mixtures>>>,
    pub held_out: Vec<HeldOut>,
}

/// A sequence that a fold held out, and the likeliest class but its own.
pub(super) struct HeldOut {
    pub sequence: usize,
    pub fold: usize,
    pub rival: usize,
}

/// Searches among the sizes that `settings` leaves open. `watch` hears of each trial.
pub(super) fn choose(data: &Frames, settings: &Settings, watch: &mut dyn FnMut()) -> Result<Trial> {
    let splits = splits(data);
    let first = Size {
        states: settings
            .states
            .unwrap_or((data.length(0.5) as f64).sqrt().round() as usize)
            .min(MOST_STATES),
        components: settings.components.unwrap_or(1),
        form: if data.width() <= WIDEST_FULL { Form::Full } else { Form::Diagonal },
    };
    let mut tried = vec![first];
    let mut best = Trial::run(data, &splits, first, settings.seed)?;
    loop {
        let mut trials = Vec::new();
        for size in neighbours(best.size, data, settings) {
            if !tried.contains(&size) {
                watch();
                tried.push(size);
                trials.push(Trial::run(data, &splits, size, settings.seed)?);
            }
        }
        match Trial::best(trials.into_iter().filter(|trial| trial.beats(&best))) {
            Some(better) => best = better,
            None => return Ok(best),
        }
    }
}

/// Twice and half the states, one state, twice the components, and diagonal covariances with as
/// many components as the data can feed. What the user fixed stays.
fn neighbours(size: Size, data: &Frames, settings: &Settings) -> Vec<Size> {
    // Even a short sequence should have frames to spare.
    let most_states = (data.length(0.1) * 2 / 3).clamp(1, MOST_STATES);
    let with_states = |states: usize| Size {
        states: settings.states.unwrap_or(states.clamp(1, most_states)),
        ..size
    };
    let with_components = |components: usize, form| Size {
        components: settings.components.unwrap_or(components.clamp(1, MOST_COMPONENTS)),
        form,
        ..size
    };
    let frames: usize = data.sequences.iter().map(Array2::nrows).sum();
    let fed = frames / (data.names.len() * size.states * FRAMES_PER_COMPONENT);
    let mut sizes = [2 * size.states, size.states / 2, 1].map(with_states).to_vec();
    sizes.extend([
        with_components(2 * size.components, size.form),
        with_components(fed, Form::Diagonal),
    ]);
    sizes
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
        let log_shares = data.counts().mapv(|count| (count as f64).ln());
        let (mut scored, mut all_models, mut rivals) = (Vec::new(), Vec::new(), Vec::new());
        for (fold, (kept, held_out)) in splits.iter().enumerate() {
            let models = mixtures::train(&data.by_class(kept, size.states)?, size, seed)?;
            let frames = joined(held_out.iter().map(|&k| &data.sequences[k]), size.states)?;
            let scores = mixtures::log_likelihoods(models.par_iter(), &frames)?;
            let means = scores
                .outer_iter()
                .zip(frames.ranges())
                .map(|(row, rows)| logits(row, &log_shares, rows.len()));
            scored.extend(held_out.iter().map(|&k| data.classes[k]).zip(means));
            for (&sequence, row) in held_out.iter().zip(scores.outer_iter()) {
                let others = (0..row.len()).filter(|&class| class != data.classes[sequence]);
                rivals.extend(
                    others.max_by(|&a, &b| row[a].total_cmp(&row[b])).map(|rival| HeldOut {
                        sequence,
                        fold,
                        rival,
                    }),
                );
            }
            all_models.push(models);
        }
        let at = |power| {
            let sharpness = 2f64.sqrt().powi(power);
            let brier = |(class, means): &(usize, Array1<f64>)| {
                let mut misses = log_posteriors(means * sharpness).exp();
                misses[*class] -= 1.0;
                misses.pow2().sum()
            };
            Self {
                size,
                sharpness,
                losses: scored.iter().map(brier).collect(),
                models: Vec::new(),
                held_out: Vec::new(),
            }
        };
        let best = Self::best(SHARPNESS_POWERS.rev().map(at)).expect("there are powers");
        Ok(Self { models: all_models, held_out: rivals, ..best })
    }

    /// The first of those with the least loss.
    fn best(trials: impl Iterator<Item = Self>) -> Option<Self> {
        trials.min_by(|a, b| a.losses.sum().total_cmp(&b.losses.sum()))
    }

    /// Whether its losses are lower by more than the standard error of the difference.
    fn beats(&self, other: &Self) -> bool {
        let gains = &other.losses - &self.losses;
        gains.len() > 1
            && gains.sum() > LEAST_GAIN.max(gains.std(1.0) * (gains.len() as f64).sqrt())
    }
}
