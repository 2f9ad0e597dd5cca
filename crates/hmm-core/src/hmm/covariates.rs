//! Transitions that depend on covariates, by a multinomial logit for each state.

use std::ops::Range;

use hmm_kernels::math::log_sum_exp;
use ndarray::{Array2, ArrayView2, ArrayViewMut2};
use serde::{Deserialize, Serialize};

use crate::{ArcScores, Automaton, Error, Result};

/// The chance of entering a frame with covariates z by the arc i → j is proportional to
/// aᵢⱼ·exp(effects · (z − centre)). A missing covariate is taken to be at its centre.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Covariates {
    /// The covariates at which the automaton's own probabilities hold.
    pub centre: Vec<f64>,
    /// For each arc, in the automaton's order, the change in its log odds for one unit of each
    /// covariate. Training leaves that of a state's self-loop, or else of its first arc, as it is.
    pub effects: Vec<Vec<f64>>,
}

/// The logits, ready for scoring.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Logits {
    centre: Vec<f64>,
    /// Arcs × (1 + covariates): ln aᵢⱼ, then the effects.
    pub coefficients: Array2<f64>,
    /// Each state's arcs.
    pub rows: Vec<Range<usize>>,
}

impl Logits {
    pub fn new(automaton: &Automaton, Covariates { centre, effects }: &Covariates) -> Result<Self> {
        let arcs = automaton.arcs();
        let fault = if automaton.end().is_some() {
            "only an open-ended model can have covariates".to_owned()
        } else if centre.is_empty()
            || effects.len() != arcs.len()
            || effects.iter().any(|row| row.len() != centre.len())
        {
            format!(
                "`effects` needs a row for each of the {} arcs, with a number for each covariate",
                arcs.len()
            )
        } else if !centre.iter().chain(effects.iter().flatten()).all(|x| x.is_finite()) {
            "the covariates' centres and effects must be finite".to_owned()
        } else {
            let coefficients =
                Array2::from_shape_fn((arcs.len(), 1 + centre.len()), |(arc, k)| match k {
                    0 => arcs[arc].probability.max(f64::MIN_POSITIVE).ln(),
                    _ => effects[arc][k - 1],
                });
            let rows = automaton.state_ids().map(|state| automaton.arc_range(state)).collect();
            return Ok(Self { centre: centre.clone(), coefficients, rows });
        };
        Err(Error::InvalidModel(fault))
    }

    /// Each frame's regressors: 1, then its centred covariates.
    pub fn regressors(&self, inputs: ArrayView2<f64>) -> Array2<f64> {
        Array2::from_shape_fn((inputs.nrows(), 1 + self.centre.len()), |(frame, k)| match k {
            0 => 1.0,
            _ if inputs[[frame, k - 1]].is_nan() => 0.0,
            _ => inputs[[frame, k - 1]] - self.centre[k - 1],
        })
    }
}

impl ArcScores for Logits {
    fn columns(&self) -> usize {
        self.centre.len()
    }

    fn log_scores(&self, inputs: ArrayView2<f64>, mut scores: ArrayViewMut2<f64>) {
        ndarray::linalg::general_mat_mul(
            1.0,
            &self.regressors(inputs),
            &self.coefficients.t(),
            0.0,
            &mut scores,
        );
        for frame in scores.outer_iter_mut() {
            let frame = frame.into_slice().expect("rows are contiguous");
            for row in &self.rows {
                let total = log_sum_exp(frame[row.clone()].iter().copied());
                frame[row.clone()].iter_mut().for_each(|score| *score -= total);
            }
        }
    }
}
