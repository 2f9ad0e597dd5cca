//! Estimating durations from how often a visit ended or went on at each of its steps. A visit
//! that the data cuts off counts only as having gone on.

use super::statistics::Sums;
use super::update::weighted_logs;
use crate::hmm::Expansion;
use crate::{Duration, StateId};

/// The range of a negative binomial's shape, and of its mean less 1. Beyond it the distribution
/// no longer changes.
const RANGE: (f64, f64) = (1e-4, 1e6);
/// The search for a negative binomial ends at this relative precision.
const PRECISION: f64 = 1e-6;

/// How often a visit ended at a step, and how often it went on.
type Fates = (f64, f64);

/// `imagined` is each state's imaginary count of either fate at each step.
pub(super) fn update(
    durations: &mut [Duration],
    expansion: &Expansion,
    sums: &Sums,
    imagined: impl Fn(StateId) -> f64,
) {
    let ends = expansion.automaton.end().is_some();
    let mut fates: Vec<Fates> =
        sums.ends.iter().map(|&count| (if ends { count } else { 0.0 }, 0.0)).collect();
    for ((arc, origin), count) in
        expansion.automaton.arcs().iter().zip(&expansion.arcs).zip(sums.arcs)
    {
        let (ended, went_on) = &mut fates[arc.from.index()];
        *(if origin.is_some() { ended } else { went_on }) += count;
    }
    // The graph has each state's steps in order.
    let mut by_state = vec![Vec::new(); durations.len()];
    expansion.states.iter().zip(fates).for_each(|(state, fate)| by_state[state.index()].push(fate));
    for (state, (duration, own)) in durations.iter_mut().zip(&by_state).enumerate() {
        let prior = imagined(StateId::new(state));
        *duration = match *duration {
            Duration::Table { .. } => table(duration, own, prior),
            Duration::NegativeBinomial { mean, shape, .. } => {
                negative_binomial([mean - 1.0, shape], own)
            }
        };
    }
}

pub(super) fn log_prior(duration: &Duration, imagined: f64) -> f64 {
    match duration {
        Duration::Table { .. } => weighted_logs(
            duration.hazards().into_iter().flat_map(|h| [(imagined, h), (imagined, 1.0 - h)]),
        ),
        Duration::NegativeBinomial { .. } => 0.0,
    }
}

fn table(old: &Duration, fates: &[Fates], imagined: f64) -> Duration {
    let next = |(old, (ended, went_on)): (f64, &Fates)| {
        let total = ended + went_on + 2.0 * imagined;
        if old > 0.0 && old < 1.0 && total > 0.0 { (ended + imagined) / total } else { old }
    };
    Duration::from_hazards(&old.hazards().into_iter().zip(fates).map(next).collect::<Vec<_>>())
}

/// A compass search over the logarithms of the count's mean and shape, which never loses.
fn negative_binomial(mut best: [f64; 2], fates: &[Fates]) -> Duration {
    let duration = |[mean, shape]: [f64; 2]| Duration::NegativeBinomial {
        mean: 1.0 + mean,
        shape,
        steps: fates.len(),
    };
    let fit = |point| -> f64 {
        let term = |count: f64, chance: f64| count * chance.max(f64::MIN_POSITIVE).ln();
        duration(point)
            .hazards()
            .into_iter()
            .zip(fates)
            .map(|(h, &(ended, went_on))| term(ended, h) + term(went_on, 1.0 - h))
            .sum()
    };
    let (mut value, mut step) = (fit(best), 0.5f64);
    while step > PRECISION {
        let before = value;
        for (coordinate, direction) in [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)] {
            let mut trial = best;
            trial[coordinate] =
                (trial[coordinate] * (direction * step).exp()).clamp(RANGE.0, RANGE.1);
            let trial_value = fit(trial);
            if trial_value > value {
                (best, value) = (trial, trial_value);
            }
        }
        step = if value > before { (2.0 * step).min(1.0) } else { step / 4.0 };
    }
    duration(best)
}
