//! Squared extrapolation (SQUAREM), after Varadhan and Roland.
//!
//! From three successive models, with r = θ₁ − θ₀ and v = θ₂ − 2θ₁ + θ₀, it goes to
//! θ₀ + 2αr + α²v, where α = |r|/|v|. That is the limit if the steps shrink at one rate.

use super::Rule;
use crate::estimates::{Chart, Scale};
use crate::{Hmm, Learn};

/// A shorter leap is not worth its extra pass. A length of 1 is the plain update.
const SHORTEST: f64 = 1.3;
/// No logarithm moves further than this, since a chance that is crushed recovers only slowly.
const MOST_LOG_CHANGE: f64 = 3.0;

/// A coordinate that changes by less than this share has not moved.
const ROUNDING: f64 = 1e-9;

/// A model ahead of the plain update.
pub(super) struct Leap<'a, E: Learn> {
    /// Coordinates around the plain update.
    chart: Chart<'a, E>,
    pub model: Hmm<E>,
    /// α.
    pub length: f64,
}

impl<'a, E: Learn> Leap<'a, E> {
    pub fn along(
        [first, second]: [&Hmm<E>; 2],
        third: &'a Hmm<E>,
        rule: &'a Rule<E>,
        reach: f64,
    ) -> Option<Self> {
        let chart = Chart::new(third, rule).ok()?;
        let (first, second) = (chart.locate(first)?, chart.locate(second)?);
        let steps = || {
            let points = first.iter().zip(&second).zip(chart.origin());
            points.map(|((first, second), third)| (second - first, third - 2.0 * second + first))
        };
        // Coordinates with units stay out of the norms, so that the fit does not depend on units.
        let (mut speed, mut bend) = (0.0, 0.0);
        for ((r, v), scale) in steps().zip(chart.scales()) {
            let weight = match scale {
                Scale::Units => 0.0,
                Scale::Pure => 1.0,
                Scale::Odds(chance) => *chance,
            };
            (speed, bend) = (speed + weight * r * r, bend + weight * v * v);
        }
        let length = (speed / (bend + f64::MIN_POSITIVE)).sqrt().min(reach);
        if length < SHORTEST {
            return None;
        }
        let ahead =
            steps().zip(chart.scales()).zip(chart.origin()).map(|(((r, v), scale), from)| {
                let change = 2.0 * (length - 1.0) * r + (length * length - 1.0) * v;
                let most = if *scale == Scale::Units { f64::INFINITY } else { MOST_LOG_CHANGE };
                from + change.clamp(-most, most)
            });
        let model = chart.model(&ahead.collect::<Vec<_>>()).ok()?;
        Some(Self { chart, model, length })
    }

    /// Whether an update of the leap's model left some value just where the leap had put it. That
    /// value lies beyond a floor, where updates keep whatever fits better, for a user's sake.
    pub fn is_stuck(&self, updated: &Hmm<E>) -> bool {
        let both = self.chart.locate(&self.model).zip(self.chart.locate(updated));
        both.is_some_and(|(leapt, updated)| {
            let mut all = leapt.iter().zip(updated).zip(self.chart.origin());
            all.any(|((leapt, updated), plain)| {
                *leapt == updated && (leapt - plain).abs() > ROUNDING * plain.abs().max(1.0)
            })
        })
    }
}
