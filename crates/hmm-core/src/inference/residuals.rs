//! Pseudo-residuals, after Zucchini, MacDonald and Langrock: where each value lies in the
//! distribution that the model gives it.

use hmm_kernels::chain::Extended;
use ndarray::{Array2, Zip};
use rand::{Rng, RngExt};

use super::step::{transit, weigh};
use crate::{Cumulative, DensityId, Error, Hmm, Result, Sequences, Trellis, normal};

/// What a value's distribution is conditioned on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given {
    /// The earlier rows of its sequence: forecast residuals, which a right model makes independent.
    Past,
    /// All other rows of its sequence: ordinary residuals, which show outliers.
    Rest,
}

/// Each value's place in its distribution (rows × the emission's columns). It is NaN for a missing
/// value, a regressor or a column without an order.
#[derive(Clone, Debug, PartialEq)]
pub struct Residuals {
    /// P(X < x).
    pub below: Array2<f64>,
    /// P(X ≤ x), which is larger where x has a chance of its own, as a count has.
    pub up_to: Array2<f64>,
}

impl Residuals {
    /// The normal quantiles of the middles of those ranges. They stop at about −37 and 8.
    pub fn normal(&self) -> Array2<f64> {
        self.quantiles(|| 0.5)
    }

    /// The normal quantiles of points drawn from those ranges. Under a right model they are
    /// standard normal even for counts.
    pub fn randomised(&self, rng: &mut dyn Rng) -> Array2<f64> {
        self.quantiles(|| rng.random())
    }

    fn quantiles(&self, mut share: impl FnMut() -> f64) -> Array2<f64> {
        Zip::from(&self.below).and(&self.up_to).map_collect(|below, up_to| {
            let chance = below + share() * (up_to - below);
            if chance.is_nan() { chance } else { normal::quantile(chance) }
        })
    }
}

/// P(X < x) and P(X ≤ x) in a mixture of all the densities.
pub(super) fn mixed<E: Cumulative>(
    emission: &E,
    weights: impl Iterator<Item = f64>,
    frame: &[f64],
    column: usize,
) -> Option<(f64, f64)> {
    let (mut below, mut up_to) = (0.0, 0.0);
    for (density, weight) in weights.enumerate().filter(|(_, weight)| *weight > 0.0) {
        let own = emission.cumulative(DensityId::new(density), frame, column)?;
        (below, up_to) = (below + weight * own.0, up_to + weight * own.1);
    }
    Some((below.min(1.0), up_to.min(1.0)))
}

/// ln P(state of the graph | the earlier rows), up to a constant for each row.
fn log_predicted(
    trellis: &Trellis,
    data: &Sequences,
    arcs: Option<&Array2<f64>>,
) -> Result<Array2<f64>> {
    let (graph, mut logs) = (trellis.automaton(), trellis.log_filtered(data)?);
    let start: Vec<_> = graph.start().iter().map(|chance| chance.ln()).collect();
    for rows in data.ranges() {
        let mut next = start.clone();
        for row in rows {
            logs.row_mut(row).into_slice().expect("rows are contiguous").swap_with_slice(&mut next);
            let varying =
                arcs.map_or(&[][..], |arcs| arcs.row(row).to_slice().expect("rows are contiguous"));
            transit(graph.extended(), &mut next, varying);
        }
    }
    Ok(logs)
}

/// Adds ln P(the later rows | state of the graph), up to a constant for each row. Posteriors would
/// not do: a state that an outlier rules out still counts here.
fn add_log_futures(
    trellis: &Trellis,
    data: &Sequences,
    arcs: Option<&Array2<f64>>,
    logs: &mut Array2<f64>,
) -> Result<()> {
    let (graph, scores) = (trellis.automaton(), trellis.log_scores(data)?);
    let mut order: Vec<_> = (0..graph.arcs().len()).collect();
    order.sort_by_key(|&arc| graph.arcs()[arc].to);
    let entries = order.iter().map(|&arc| graph.arcs()[arc].entry());
    let backward =
        Extended::new(graph.start(), entries.map(|(from, to, chance)| (to, from, chance)), None);
    let ending = |state: usize| graph.end().map_or(0.0, |end| end[state].ln());
    let mut varying = Vec::new();
    for rows in data.ranges() {
        let mut beta: Vec<_> = (0..graph.states()).map(ending).collect();
        for row in rows.clone().rev() {
            logs.row_mut(row).iter_mut().zip(&beta).for_each(|(log, beta)| *log += beta);
            weigh(&mut beta, scores.row(row).into_iter().copied());
            if row > rows.start {
                varying.clear();
                arcs.iter()
                    .for_each(|arcs| varying.extend(order.iter().map(|&arc| arcs[[row - 1, arc]])));
                transit(&backward, &mut beta, &varying);
            }
        }
    }
    Ok(())
}

impl<E: Cumulative> Hmm<E> {
    /// The pseudo-residuals of every value. A column's distribution is not conditioned on the other
    /// columns of its own row, but is on a label, regressors and covariates.
    pub fn residuals(&self, data: &Sequences, given: Given) -> Result<Residuals> {
        let (trellis, emission) = (self.trellis(), self.emission());
        if given == Given::Rest && emission.lags() > 0 {
            return Err(Error::Unsupported(
                "with lags, later rows depend on a value directly; use forecast residuals".into(),
            ));
        }
        let arcs = trellis.log_arc_scores(data)?;
        let mut logs = log_predicted(&trellis, data, arcs.as_ref())?;
        if given == Given::Rest {
            add_log_futures(&trellis, data, arcs.as_ref(), &mut logs)?;
        }
        let (frames, states) = (trellis.emission_frames(data)?, trellis.automaton().state_ids());
        let mut below = Array2::from_elem((data.rows(), emission.columns()), f64::NAN);
        let (mut up_to, mut weights) = (below.clone(), vec![0.0; emission.densities()]);
        for (row, (logs, frame)) in logs.outer_iter_mut().zip(frames.outer_iter()).enumerate() {
            let label = data.labels().and_then(|labels| labels[row]);
            let agrees = |state| label.is_none_or(|label| label == trellis.shown_state(state));
            let logs = logs.into_slice().expect("rows are contiguous");
            let allowed =
                states.clone().map(|state| if agrees(state) { 0.0 } else { f64::NEG_INFINITY });
            if weigh(logs, allowed) == f64::NEG_INFINITY {
                let sequence = data.ranges().position(|rows| rows.contains(&row)).unwrap_or(0);
                return Err(trellis.impossible(data, sequence));
            }
            weights.fill(0.0);
            states
                .clone()
                .zip(&*logs)
                .for_each(|(state, log)| weights[trellis.density(state).index()] += log.exp());
            let frame = frame.to_slice().expect("rows are contiguous");
            for column in 0..emission.columns() {
                if let Some(place) = mixed(emission, weights.iter().copied(), frame, column) {
                    (below[[row, column]], up_to[[row, column]]) = place;
                }
            }
        }
        Ok(Residuals { below, up_to })
    }
}
