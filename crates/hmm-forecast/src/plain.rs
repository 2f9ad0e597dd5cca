//! The plain forecaster's regimes: a Markov chain of Student's t, fitted by Baum-Welch.

use hmm_core::{Automaton, DensityId, Hmm, Result, Search, Sequences, Training};
use hmm_emissions::StudentT;
use ndarray::ArrayView2;

use crate::regimes::{LEAST_FREEDOM, Regimes};

/// Without a given number, up to so many regimes are tried while Schwarz's criterion improves.
const MOST_TRIED: usize = 5;
/// No move has a lower chance, since a series can do what it has not done yet.
const LEAST_CHANCE: f64 = 1e-4;

/// Regimes for some standardised errors.
pub(crate) fn fit(errors: &[f64], count: Option<usize>, seed: u64) -> Result<Regimes> {
    let data =
        Sequences::single(ArrayView2::from_shape((errors.len(), 1), errors).expect("one column"));
    let training = Training { iterations: 100, tolerance: 0.05, ..Training::default() };
    let search = Search { training, seed, starts: Some(4), given: Vec::new() };
    let fit = |count| {
        search.fit(
            &Hmm::new(Automaton::ergodic(count, 0.9)?, StudentT::template(&data, count)?)?,
            &data,
        )
    };
    let mut best = fit(count.unwrap_or(1))?;
    for count in (2..=MOST_TRIED).filter(|_| count.is_none()) {
        match fit(count) {
            Ok(found) if found.criteria.bic() < best.criteria.bic() => best = found,
            _ => break,
        }
    }
    // A few values cannot show that tails are thin: the error of their own fit thickens them.
    let most_freedom =
        (errors.len() as f64 / best.criteria.parameters as f64).clamp(LEAST_FREEDOM, 1e3);
    let law = |regime| {
        let law = best.model.emission().distribution(DensityId::new(regime), 0);
        [law.location(), law.scale(), law.freedom().clamp(LEAST_FREEDOM, most_freedom)]
    };
    let odds = best
        .model
        .automaton()
        .transitions()
        .iter()
        .map(|chance| chance.max(LEAST_CHANCE))
        .collect();
    Ok(Regimes { laws: (0..best.model.states()).map(law).collect(), odds })
}
