//! Explicit distributions for the time spent in a state.
//!
//! Inference works with the hazard: the chance that a visit ends at step d if it has lasted that
//! long. Beyond a distribution's [`steps`](Duration::steps) the hazard stays as it last was, so no
//! visit is too long to be possible.

use serde::{Deserialize, Serialize};

use crate::automaton::check_chances;
use crate::{Automaton, Error, Result, SUM_TOLERANCE, StateId, Transition};

/// How long a visit to a state lasts, in steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Duration {
    /// Any distribution.
    Table {
        /// The chance of lasting 1, 2, … steps; the last is that of lasting so long or longer.
        probabilities: Vec<f64>,
        /// The chance, from the last entry on, of going on for another step.
        #[serde(default)]
        stay: f64,
    },
    /// One step more than a negative binomial count.
    NegativeBinomial {
        /// The mean duration, which is above 1.
        mean: f64,
        /// 1 gives the geometric distribution; larger values give more regular durations, with the
        /// Poisson distribution as their limit.
        shape: f64,
        /// For how many steps the hazard follows the distribution. Time grows with it.
        steps: usize,
    },
}

impl Duration {
    /// The table, `steps` long, of a geometric distribution, to start training from.
    pub fn geometric_table(mean: f64, steps: usize) -> Self {
        Self::from_hazards(&vec![1.0 / mean; steps])
    }

    pub(crate) fn from_hazards(hazards: &[f64]) -> Self {
        let mut lasting = 1.0;
        let mut probabilities = Vec::with_capacity(hazards.len());
        for (step, hazard) in hazards.iter().enumerate() {
            probabilities.push(if step + 1 == hazards.len() { lasting } else { lasting * hazard });
            lasting *= 1.0 - hazard;
        }
        Self::Table { probabilities, stay: hazards.last().map_or(0.0, |hazard| 1.0 - hazard) }
    }

    /// The number of steps that have a hazard of their own.
    pub fn steps(&self) -> usize {
        match self {
            Self::Table { probabilities, .. } => probabilities.len(),
            Self::NegativeBinomial { steps, .. } => *steps,
        }
    }

    /// The expected duration.
    pub fn mean(&self) -> f64 {
        let hazards = self.hazards();
        let Some((last, earlier)) = hazards.split_last() else { return f64::NAN };
        earlier.iter().rev().fold(1.0 / last, |rest, hazard| {
            if *hazard < 1.0 { 1.0 + (1.0 - hazard) * rest } else { 1.0 }
        })
    }

    /// The chance that a visit ends at each step, given that it has lasted so long.
    pub(crate) fn hazards(&self) -> Vec<f64> {
        match self {
            Self::Table { probabilities, stay } => {
                let mut later = 0.0;
                let mut hazards: Vec<_> = probabilities
                    .iter()
                    .rev()
                    .map(|&chance| {
                        later += chance;
                        if later > 0.0 { chance / later } else { 1.0 }
                    })
                    .collect();
                hazards.iter_mut().take(1).for_each(|last| *last = 1.0 - stay);
                hazards.reverse();
                hazards
            }
            &Self::NegativeBinomial { mean, shape, steps } => {
                negative_binomial_hazards(mean - 1.0, shape, steps)
            }
        }
    }

    pub(super) fn check(&self, state: StateId) -> Result<()> {
        let fault = match self {
            Self::Table { probabilities, stay } => {
                check_chances(probabilities.iter().copied(), || {
                    format!("the durations of state {state}")
                })?;
                if probabilities.iter().sum::<f64>() < 1.0 - SUM_TOLERANCE {
                    "has probabilities that add up to less than 1"
                } else if !(0.0..=1.0).contains(stay) {
                    "has a `stay` that is not a probability"
                } else {
                    return Ok(());
                }
            }
            &Self::NegativeBinomial { mean, shape, steps } => {
                if mean > 1.0 && shape > 0.0 && (mean + shape).is_finite() && steps > 0 {
                    return Ok(());
                }
                "needs a mean above 1, and a shape and steps above 0"
            }
        };
        Err(Error::InvalidModel(format!("the duration of state {state} {fault}")))
    }
}

/// P(k)/P(count ≥ k) for k below `steps`.
fn negative_binomial_hazards(mean: f64, shape: f64, steps: usize) -> Vec<f64> {
    const MOST_TERMS: usize = 100_000;
    let growth = |k: usize| (k as f64 + shape) / (k as f64 + 1.0) * mean / (mean + shape);
    let mut log_chance = -shape * (mean / shape).ln_1p();
    let mut lasting = 1.0;
    let mut hazards = Vec::with_capacity(steps);
    // While much is left, it is 1 less the chances so far.
    while hazards.len() < steps && lasting > 1e-3 {
        let (k, chance) = (hazards.len(), log_chance.exp());
        hazards.push((chance / lasting).min(1.0));
        lasting -= chance;
        log_chance += growth(k).ln();
    }
    // In the tail that would cancel, so P(count ≥ k)/P(k) is summed from the far end.
    let known = hazards.len();
    if known < steps {
        let (mut ratio, mut term) = (1.0, 1.0);
        for k in (steps - 1..).take(MOST_TERMS) {
            term *= growth(k);
            ratio += term;
            if term < f64::EPSILON * ratio {
                break;
            }
        }
        hazards.resize(steps, 1.0 / ratio);
        for k in (known..steps - 1).rev() {
            ratio = 1.0 + growth(k) * ratio;
            hazards[k] = 1.0 / ratio;
        }
    }
    hazards
}

/// The automaton that says where each state leads once it is left.
pub(super) fn without_self_loops(automaton: &Automaton) -> Result<Automaton> {
    let mut leaving = vec![1.0; automaton.states()];
    for arc in automaton.arcs().iter().filter(|arc| arc.from == arc.to) {
        let end = automaton.end().map_or(0.0, |end| end[arc.from.index()]);
        let others = automaton.arcs_from(arc.from).iter().filter(|other| other.to != arc.from);
        leaving[arc.from.index()] = end + others.map(|other| other.probability).sum::<f64>();
    }
    if let Some(state) = leaving.iter().position(|&chance| chance == 0.0) {
        return Err(Error::Unsupported(format!(
            "state {state} is never left, so it cannot have a duration"
        )));
    }
    let moves = automaton.arcs().iter().filter(|arc| arc.from != arc.to);
    let moves = moves
        .map(|arc| Transition { probability: arc.probability / leaving[arc.from.index()], ..*arc });
    let end = automaton
        .end()
        .map(|end| end.iter().zip(&leaving).map(|(end, leaving)| end / leaving).collect());
    Automaton::from_arcs(automaton.start().to_vec(), moves, end)?.with_empty(automaton.empty())
}
