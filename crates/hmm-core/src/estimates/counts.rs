//! The chain's part of the complete information, which needs only the expected counts.

use ndarray::{Array1, Array2, s};
use rayon::prelude::*;

use super::complete::{Moves, Probe};
use super::missing::Tabled;
use crate::hmm::Graph;
use crate::training::regressions;
use crate::{Alignment, Emission, Group, Hmm, Learn, Result, StartRule, Statistics};

/// The numbers in which the chain's part of Q is linear: the log probabilities of the trellis's
/// graph. With covariates Q is only locally linear, in the coefficients.
fn logs<F: Emission>(hmm: &Hmm<F>) -> Array1<f64> {
    let graph = hmm.trellis().automaton();
    let log = |chance: f64| chance.max(f64::MIN_POSITIVE).ln();
    let starts = graph.start().iter().copied().map(log);
    if let Graph::Varying(logits) = hmm.graph() {
        return starts.chain(logits.coefficients.iter().copied()).collect();
    }
    let ends = (0..graph.states()).map(|state| graph.end().map_or(1.0, |end| end[state]));
    let arcs = graph.arcs().iter().map(|arc| arc.probability);
    starts.chain(ends.chain(arcs).chain([graph.empty()]).map(log)).collect()
}

/// The slope of Q along each of the [`logs`]. `own` of the sums are the emission's.
pub(super) fn counts<F: Emission>(
    hmm: &Hmm<F>,
    statistics: &Statistics,
    own: usize,
) -> Result<Array1<f64>> {
    let sums = hmm.sums(statistics, own)?;
    let mut counts = sums.starts.to_vec();
    match hmm.graph() {
        Graph::Varying(logits) => {
            regressions(logits, sums.effects).for_each(|(_, own)| counts.extend(own.row(0)));
        }
        _ => counts.extend(sums.ends.iter().chain(sums.arcs).chain([&(statistics.empty as f64)])),
    }
    Ok(counts.into())
}

impl<E: Learn> Probe<'_, E> {
    /// The chain's [`logs`] and log prior after some moves.
    fn chain_at(&self, moves: Moves) -> Result<(Array1<f64>, f64)> {
        let hmm =
            self.chart.chain(&self.point(moves), Tabled::like(self.chart.hmm.emission(), 0))?;
        Ok((logs(&hmm), hmm.chain_log_prior(self.chart.rule)))
    }

    /// The earlier coordinates with which each of the chain's may share a term of Q.
    fn partners(&self) -> Vec<std::ops::Range<usize>> {
        let chart = self.chart;
        let tied = matches!(chart.rule.start, StartRule::Stationary | StartRule::Leaning(_));
        let own = chart.parameters.iter().zip(&chart.ranges).take(chart.chain).enumerate();
        let partners = own.flat_map(|(index, (parameter, range))| {
            let first = match parameter.group {
                Group::Transitions if tied => 0,
                // A duration's two parameters come one after the other.
                Group::Durations => chart.ranges[index - 1].start,
                _ => range.start,
            };
            range.clone().map(move |at| first..at)
        });
        partners.collect()
    }

    /// Fills in the chain's part. Returns the slopes of its [`logs`], and the curvature that
    /// covariates add.
    pub fn add_chain(
        &self,
        gradient: &mut Array1<f64>,
        information: &mut Array2<f64>,
    ) -> Result<(Array2<f64>, Array2<f64>)> {
        let hmm = self.chart.hmm;
        let statistics = hmm.gather(self.data, Alignment::Soft, 0, |_, _, _| ())?;
        let (counts, (logs, prior)) = (counts(hmm, &statistics, 0)?, self.chain_at(&[])?);
        let gain =
            |(moved, after): &(Array1<f64>, f64)| counts.dot(&(moved - &logs)) + (after - prior);
        let mut slopes = Array2::zeros((self.chain, logs.len()));
        for at in 0..self.chain {
            let (up, down) = (self.chain_at(&[(at, 1.0)])?, self.chain_at(&[(at, -1.0)])?);
            slopes.row_mut(at).assign(&((&up.0 - &down.0) / 2.0));
            (gradient[at], information[[at, at]]) =
                ((gain(&up) - gain(&down)) / 2.0, -gain(&up) - gain(&down));
        }
        let partners = self.partners().into_iter().enumerate();
        let pairs: Vec<_> =
            partners.flat_map(|(a, earlier)| earlier.map(move |b| (a, b))).collect();
        let mixed = |&(a, b): &(usize, usize)| -> Result<f64> {
            let gain = |by: f64| self.chain_at(&[(a, by), (b, by)]).map(|moved| gain(&moved));
            Ok(-(gain(1.0)? + gain(-1.0)? + information[[a, a]] + information[[b, b]]) / 2.0)
        };
        let mixed: Vec<_> = pairs.par_iter().map(mixed).collect::<Result<_>>()?;
        for ((a, b), mixed) in pairs.into_iter().zip(mixed) {
            (information[[a, b]], information[[b, a]]) = (mixed, mixed);
        }

        let mut bend = Array2::zeros((self.chain, self.chain));
        if let Graph::Varying(logits) = hmm.graph() {
            for (arcs, own) in regressions(logits, hmm.sums(&statistics, 0)?.effects) {
                let first = hmm.states() + arcs.start * logits.coefficients.ncols();
                let slopes = slopes.slice(s![.., first..first + own.ncols()]);
                bend += &slopes.dot(&own.slice(s![1.., ..])).dot(&slopes.t());
            }
            information.slice_mut(s![..self.chain, ..self.chain]).scaled_add(1.0, &bend);
        }
        Ok((slopes, bend))
    }
}
