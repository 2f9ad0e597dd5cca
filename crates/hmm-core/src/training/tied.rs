//! Estimating the transitions when the start is tied to their stationary distribution π(A).
//!
//! The update maximises Σ nᵢⱼ·ln aᵢⱼ + f(π(A)), where f is the part that the first steps
//! contribute. That has no closed form, so it takes one gradient step, scaled to be the usual
//! update when f is negligible and shortened until it gains.

use hmm_kernels::math::ln_in_place;
use hmm_kernels::memory::Scratch;
use hmm_kernels::stochastic::Eliminated;

use super::StartRule;
use crate::Transition;

/// A step is halved at most so many times.
const MOST_HALVINGS: usize = 30;
/// An arc of exactly 0 could split the chain in two.
const LEAST_CHANCE: f64 = 1e-150;

/// Finds the stationary distribution of arcs with some chances. No share is 0.
#[inline]
pub(super) fn stationary_into<'a>(
    shares: &mut [f64],
    arcs: &[Transition],
    chances: impl Iterator<Item = f64>,
    matrix: &'a mut [f64],
) -> Eliminated<'a> {
    matrix.fill(0.0);
    for (arc, chance) in arcs.iter().zip(chances) {
        matrix[arc.from.index() * shares.len() + arc.to.index()] = chance;
    }
    let eliminated = Eliminated::new(matrix, shares.len());
    eliminated.stationary(shares);
    shares.iter_mut().for_each(|share| *share = share.max(f64::MIN_POSITIVE));
    eliminated
}

/// f, for the expected number of sequences that start in each state.
#[derive(Clone, Copy)]
struct FirstSteps<'a> {
    counts: &'a [f64],
    /// The weight with which the start leans on π, unless it is π.
    leaning: Option<f64>,
}

impl FirstSteps<'_> {
    /// ∇f, less its mean under π.
    fn gradient(self, shares: &[f64], out: &mut [f64]) {
        let mut mean = 0.0;
        for ((out, count), share) in out.iter_mut().zip(self.counts).zip(shares) {
            *out =
                self.leaning.map_or(count / share, |weight| weight * (weight + count / share).ln());
            mean += share * *out;
        }
        out.iter_mut().for_each(|out| *out -= mean);
    }

    /// f(`new`) − f(`old`). With leaning, f is taken at its best start, which is ∝ counts + weight·π.
    fn gain(self, old: &[f64], new: &[f64]) -> f64 {
        let term = |((count, old), new): ((&f64, &f64), &f64)| match self.leaning {
            None => count * (new / old).ln(),
            Some(weight) => {
                let own = |share: f64| {
                    (count + weight * share) * (count + weight * share).ln()
                        - weight * share * share.ln()
                };
                own(*new) - own(*old)
            }
        };
        self.counts.iter().zip(old).zip(new).map(term).sum()
    }
}

/// Writes where a whole step takes one state's arcs, given ∂f/∂aᵢⱼ.
#[inline]
fn aim(row: &[Transition], counts: &[f64], slope: impl Fn(&Transition) -> f64, target: &mut [f64]) {
    let mean: f64 = row.iter().map(|arc| arc.probability * slope(arc)).sum();
    // Adding the same to every slope of a row changes only the length of the step.
    let mut lift = 0.0;
    for (arc, count) in row.iter().zip(counts) {
        let fall = 2.0 * (mean - slope(arc));
        if (fall - lift) * arc.probability > *count {
            lift = fall - count / arc.probability;
        }
    }
    let mut total = 0.0;
    for ((target, arc), count) in target.iter_mut().zip(row).zip(counts) {
        *target = count + arc.probability * (slope(arc) - mean + lift);
        total += *target;
    }
    let (moves, scale) = (total > f64::MIN_POSITIVE && total.is_finite(), 1.0 / total);
    for (target, arc) in target.iter_mut().zip(row) {
        *target = if moves { *target * scale } else { arc.probability }.max(LEAST_CHANCE);
    }
}

/// Improves the arcs of an open-ended, irreducible automaton, and returns their π.
pub(super) fn update_transitions(
    arcs: &mut [Transition],
    arc_counts: impl Iterator<Item = f64>,
    start_counts: &[f64],
    rule: &StartRule,
) -> Vec<f64> {
    let leaning = if let StartRule::Leaning(weight) = rule { Some(*weight) } else { None };
    let (first_steps, states) = (FirstSteps { counts: start_counts, leaning }, start_counts.len());
    // Whole registers of ratios are the quickest to take logarithms of.
    let padded = arcs.len().next_multiple_of(8);
    let mut memory = Scratch::new(padded + 2 * arcs.len() + states * (states + 2));
    let (ratios, rest) = memory.split_at_mut(padded);
    let (counts, rest) = rest.split_at_mut(arcs.len());
    let (trial, rest) = rest.split_at_mut(arcs.len());
    let (old, rest) = rest.split_at_mut(states);
    let (pull, matrix) = rest.split_at_mut(states);
    counts.iter_mut().zip(arc_counts).for_each(|(count, given)| *count = given);

    // ∂f/∂aᵢⱼ = πᵢ·hⱼ, where h − A·h = ∇f.
    let eliminated = stationary_into(old, arcs, arcs.iter().map(|arc| arc.probability), matrix);
    first_steps.gradient(old, pull);
    eliminated.solve(pull);
    let mut first = 0;
    for row in arcs.chunk_by(|a, b| a.from == b.from) {
        let (share, places) = (old[row[0].from.index()], first..first + row.len());
        aim(row, &counts[places.clone()], |arc| share * pull[arc.to.index()], &mut trial[places]);
        first += row.len();
    }

    let rounding = 4.0 * f64::EPSILON * counts.iter().chain(start_counts).sum::<f64>();
    let mut new = vec![0.0; states];
    for _ in 0..MOST_HALVINGS {
        stationary_into(&mut new, arcs, trial.iter().copied(), matrix);
        ratios[arcs.len()..].fill(1.0);
        for ((ratio, trial), arc) in ratios.iter_mut().zip(&*trial).zip(&*arcs) {
            *ratio = trial / arc.probability.max(LEAST_CHANCE);
        }
        ln_in_place(ratios);
        let moves: f64 = counts.iter().zip(&*ratios).map(|(count, log)| count * log).sum();
        if moves + first_steps.gain(old, &new) >= -rounding {
            arcs.iter_mut().zip(trial).for_each(|(arc, trial)| arc.probability = *trial);
            return new;
        }
        trial
            .iter_mut()
            .zip(&*arcs)
            .for_each(|(trial, arc)| *trial = (*trial + arc.probability) / 2.0);
    }
    old.to_vec()
}
