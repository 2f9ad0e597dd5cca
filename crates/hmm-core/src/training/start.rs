//! Estimating the start.

use hmm_kernels::memory::Scratch;

use super::StartRule;
use super::tied::stationary_into;
use super::update::weighted_logs;
use crate::chance::reestimate;
use crate::{Automaton, Transition};

/// The stationary distribution of an irreducible automaton's arcs. No share is 0.
pub(crate) fn stationary(states: usize, arcs: &[Transition]) -> Vec<f64> {
    let (mut shares, chances) = (vec![0.0; states], arcs.iter().map(|arc| arc.probability));
    stationary_into(&mut shares, arcs, chances, &mut Scratch::new(states * states));
    shares
}

/// The next start and chance of the empty word. `shares` is the stationary distribution of the next
/// arcs, if it is known already.
pub(super) fn update(
    automaton: &Automaton,
    (arcs, shares): (&[Transition], Option<Vec<f64>>),
    (counts, empty): (&[f64], usize),
    rule: &StartRule,
) -> (Vec<f64>, f64) {
    let shares = || shares.unwrap_or_else(|| stationary(automaton.states(), arcs));
    match rule {
        StartRule::Frozen => (automaton.start().to_vec(), automaton.empty()),
        StartRule::Stationary => (shares(), 0.0),
        StartRule::Leaning(weight) => {
            let (mut start, total) = (shares(), weight + counts.iter().sum::<f64>());
            start
                .iter_mut()
                .zip(counts)
                .for_each(|(share, count)| *share = (weight * *share + count) / total);
            (start, 0.0)
        }
        StartRule::Counts(imagined) => {
            let mut chances = Vec::with_capacity(counts.len() + 1);
            chances.extend(automaton.start().iter().copied().chain([automaton.empty()]));
            reestimate(
                &mut chances,
                counts.iter().zip(imagined).map(|(count, more)| count + more).chain([empty as f64]),
            );
            let empty = chances.pop().unwrap_or(0.0);
            (chances, empty)
        }
    }
}

pub(super) fn log_prior(automaton: &Automaton, rule: &StartRule) -> f64 {
    let start = automaton.start().iter().copied();
    match rule {
        StartRule::Frozen | StartRule::Stationary => 0.0,
        StartRule::Counts(imagined) => weighted_logs(imagined.iter().copied().zip(start)),
        // −weight·KL(stationary ‖ start)
        StartRule::Leaning(weight) => {
            let shares = stationary(automaton.states(), automaton.arcs()).into_iter();
            weighted_logs(shares.zip(start).map(|(share, start)| (weight * share, start / share)))
        }
    }
}
