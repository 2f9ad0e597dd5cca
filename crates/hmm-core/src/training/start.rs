//! Estimating the start, and the transitions when the start is tied to them.
//!
//! With a stationary start π(A), the update maximises Σ nᵢⱼ·ln aᵢⱼ + f(π(A)), where f is the part
//! that the first steps contribute. That has no closed form, so it takes one gradient step, scaled
//! to be the usual update when f is negligible and shortened until it gains.

use hmm_kernels::linalg::solve;
use ndarray::{Array1, Array2, Axis};

use super::StartRule;
use super::update::weighted_logs;
use crate::automaton::stationary_of;
use crate::chance::reestimate;
use crate::{Automaton, Transition};

/// A step is halved at most so many times.
const MOST_HALVINGS: i32 = 30;

fn matrix(states: usize, arcs: &[Transition]) -> Array2<f64> {
    let mut matrix = Array2::zeros((states, states));
    arcs.iter().for_each(|arc| matrix[[arc.from.index(), arc.to.index()]] = arc.probability);
    matrix
}

/// The stationary distribution of an irreducible automaton's arcs. No share is 0.
pub(crate) fn stationary(states: usize, arcs: &[Transition]) -> Array1<f64> {
    stationary_of(matrix(states, arcs)).mapv_into(|share| share.max(f64::MIN_POSITIVE))
}

/// The best start when `weight` imaginary sequences start in `shares`.
fn leaning(counts: &[f64], shares: &Array1<f64>, weight: f64) -> Array1<f64> {
    let counts = shares * weight + ndarray::aview1(counts);
    &counts / counts.sum()
}

/// −weight·KL(shares ‖ start), the log prior of a start that leans on the stationary one.
fn log_leaning(start: &[f64], shares: &Array1<f64>, weight: f64) -> f64 {
    weighted_logs(shares.iter().zip(start).map(|(share, start)| (weight * share, start / share)))
}

/// The next start and chance of the empty word, given the next arcs.
pub(super) fn update(
    automaton: &Automaton,
    arcs: &[Transition],
    (counts, empty): (&[f64], usize),
    rule: &StartRule,
) -> (Vec<f64>, f64) {
    let shares = || stationary(automaton.states(), arcs);
    match rule {
        StartRule::Frozen => (automaton.start().to_vec(), automaton.empty()),
        StartRule::Stationary => (shares().to_vec(), 0.0),
        StartRule::Leaning(weight) => (leaning(counts, &shares(), *weight).to_vec(), 0.0),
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
    match rule {
        StartRule::Frozen | StartRule::Stationary => 0.0,
        StartRule::Counts(imagined) => {
            weighted_logs(imagined.iter().copied().zip(automaton.start().iter().copied()))
        }
        StartRule::Leaning(weight) => log_leaning(
            automaton.start(),
            &stationary(automaton.states(), automaton.arcs()),
            *weight,
        ),
    }
}

/// f at a stationary distribution, and its gradient up to a constant.
fn first_steps(counts: &[f64], shares: &Array1<f64>, rule: &StartRule) -> (f64, Array1<f64>) {
    let fit =
        |start: &Array1<f64>| weighted_logs(counts.iter().copied().zip(start.iter().copied()));
    match *rule {
        StartRule::Leaning(weight) => {
            let start = leaning(counts, shares, weight);
            (
                fit(&start) + log_leaning(&start.to_vec(), shares, weight),
                (start / shares).ln() * weight,
            )
        }
        _ => (fit(shares), &ndarray::aview1(counts) / shares),
    }
}

/// Improves the arcs of an open-ended, irreducible automaton.
pub(super) fn update_transitions(
    arcs: &mut [Transition],
    arc_counts: &[f64],
    start_counts: &[f64],
    rule: &StartRule,
) {
    let states = start_counts.len();
    let moves = |arcs: &[Transition]| {
        weighted_logs(arc_counts.iter().zip(arcs).map(|(&count, arc)| (count, arc.probability)))
    };
    let shares = stationary(states, arcs);
    let (value, gradient) = first_steps(start_counts, &shares, rule);
    let before = moves(arcs) + value;

    // ∂f/∂aᵢⱼ = πᵢ·hⱼ, where (E − A + 1π)·h = ∇f.
    let system = Array2::eye(states) - matrix(states, arcs) + &shares;
    let pull = solve(system.view(), gradient.insert_axis(Axis(1)).view())
        .unwrap_or_else(|_| Array2::zeros((states, 1)));
    let mut target: Vec<_> = arcs.iter().map(|arc| arc.probability).collect();
    let mut first = 0;
    for row in arcs.chunk_by(|a, b| a.from == b.from) {
        let slope = |arc: &Transition| shares[arc.from.index()] * pull[[arc.to.index(), 0]];
        let mean: f64 = row.iter().map(|arc| arc.probability * slope(arc)).sum();
        let counts = &arc_counts[first..first + row.len()];
        // Adding the same to every slope of a row changes only the length of the step.
        let shortfall =
            |(arc, count): (&Transition, &f64)| mean - slope(arc) - count / (2.0 * arc.probability);
        let lift = row.iter().zip(counts).map(shortfall).fold(0.0, f64::max) * 2.0;
        let weights = row
            .iter()
            .zip(counts)
            .map(|(arc, count)| count + arc.probability * (slope(arc) - mean + lift));
        reestimate(&mut target[first..first + row.len()], weights);
        first += row.len();
    }

    let mut trial = arcs.to_vec();
    for step in (0..MOST_HALVINGS).map(|halvings| 0.5f64.powi(halvings)) {
        for ((trial, arc), target) in trial.iter_mut().zip(&*arcs).zip(&target) {
            // An arc of exactly 0 could split the chain in two.
            trial.probability =
                ((1.0 - step) * arc.probability + step * target).max(f64::MIN_POSITIVE.sqrt());
        }
        let after = moves(&trial) + first_steps(start_counts, &stationary(states, &trial), rule).0;
        if after >= before - f64::EPSILON * before.abs() {
            return arcs.copy_from_slice(&trial);
        }
    }
}
