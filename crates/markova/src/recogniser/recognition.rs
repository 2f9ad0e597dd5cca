//! Scoring sequences under every class, and ranking the classes.

use hmm_core::{DensityId, Emission, Error as HmmError, Sequences};
use hmm_kernels::math::log_sum_exp;
use hybrid::{Graph, Segment};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use super::front_end::{check_values, observed, stretched};
use super::mixtures::{self, joined};
use super::{Class, Network, Recogniser};
use crate::Result;
use crate::set::Comparable;

/// The weight of a segmental net's log probabilities beside the logits.
const SEGMENTS: f64 = 0.5;

/// What a [`Recogniser`] makes of some sequences.
#[derive(Clone, Debug, PartialEq)]
pub struct Recognition<'a> {
    classes: Vec<&'a str>,
    log_posteriors: Array2<f64>,
    /// What was done to the sequences that their user should know.
    pub notes: Vec<String>,
}

/// A class that a sequence may belong to.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Candidate<'a> {
    /// Its name.
    pub label: &'a str,
    /// The chance that it is right, given that one of the known classes is.
    pub confidence: f64,
}

impl<'a> Recognition<'a> {
    /// The likeliest class of each sequence.
    pub fn hypotheses(&self) -> Vec<&'a str> {
        (0..self.log_posteriors.nrows()).map(|sequence| self.best(sequence, 1)[0].label).collect()
    }

    /// A sequence's `count` likeliest classes, the best first. Equals keep the classes' order.
    ///
    /// # Panics
    /// If there is no such sequence.
    pub fn best(&self, sequence: usize, count: usize) -> Vec<Candidate<'a>> {
        let mut ranked: Vec<_> =
            self.classes.iter().zip(self.log_posteriors.row(sequence)).collect();
        ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let candidate = |(&label, log): (_, &f64)| Candidate { label, confidence: log.exp() };
        ranked.into_iter().take(count).map(candidate).collect()
    }

    /// The logarithm of each confidence (sequences × classes).
    pub fn log_confidences(&self) -> ArrayView2<'_, f64> {
        self.log_posteriors.view()
    }
}

impl Recogniser {
    /// Ranks the classes for each sequence. The columns are those of the training data, in its
    /// order, and NaN is a missing value.
    pub fn recognise(&self, data: &Sequences) -> Result<Recognition<'_>> {
        let frames = self.frames(data)?;
        let sharpness = self.network.as_ref().map_or(self.sharpness, |network| network.sharpness);
        let log_shares: Array1<_> =
            self.classes.iter().map(|class| (class.sequences as f64).ln()).collect();
        let mut scores = self.scores(&frames)?;
        for (mut row, frames) in scores.outer_iter_mut().zip(&frames) {
            let length = frames.nrows().max(self.states());
            let logits = logits(row.view(), &log_shares, length) * sharpness;
            row.assign(&log_posteriors(self.rescored(logits, frames)?));
        }
        Ok(Recognition {
            classes: self.classes().collect(),
            log_posteriors: scores,
            notes: self.notes_on(data, "whose class is a guess"),
        })
    }

    /// The log-likelihood of each sequence's frames under each class (sequences × classes). A
    /// hybrid's are scaled: each sequence's are all off by one unknown number.
    pub fn log_likelihoods(&self, data: &Sequences) -> Result<Array2<f64>> {
        self.scores(&self.frames(data)?)
    }

    /// Some of its class models, to be compared by how its networks score some sequences. Only
    /// `shape` has a meaning then.
    pub fn measured(&self, set: Comparable, data: &Sequences) -> Result<Comparable> {
        let (frames, all) = (self.frames(data)?, densities(&self.classes));
        let own = |name: &str| {
            let own =
                all.chunks(self.states()).nth(self.classes().position(|class| class == name)?)?;
            Some(own.iter().map(|&density| vec![density]).collect())
        };
        set.measured(own, |states| {
            let Some(Network { scaler, hybrid, .. }) = &self.network else { return Ok(None) };
            let inputs: Vec<_> = frames.iter().map(|own| scaler.apply(own.view())).collect();
            Ok(Some(
                hybrid.log_overlaps(
                    &inputs.iter().map(|own| own.view()).collect::<Vec<_>>(),
                    states,
                )?,
            ))
        })
    }

    /// The logits with a segmental net's word on each class, if there is one.
    fn rescored(&self, logits: Array1<f64>, frames: &Array2<f64>) -> Result<Array1<f64>> {
        let net = self.hybrid().and_then(|hybrid| hybrid.segmental.as_ref());
        let Some((net, Network { scaler, .. })) = net.zip(self.network.as_ref()) else {
            return Ok(logits);
        };
        let inputs = scaler.apply(stretched(frames.view(), self.states()).view());
        let whole: Vec<_> =
            (0..logits.len()).map(|unit| Segment { frames: 0..inputs.nrows(), unit }).collect();
        Ok(logits + Array1::from(net.log_scores(inputs.view(), &whole)?) * SEGMENTS)
    }

    pub(super) fn frames(&self, data: &Sequences) -> Result<Vec<Array2<f64>>> {
        let (expected, found) = (self.layout.columns.len(), data.columns());
        if found != expected {
            return Err(HmmError::Columns { expected, found }.into());
        }
        check_values(data)?;
        Ok((0..data.count())
            .into_par_iter()
            .map(|k| self.front_end.frames(data.sequence(k)))
            .collect())
    }

    fn scores(&self, frames: &[Array2<f64>]) -> Result<Array2<f64>> {
        let Some(Network { scaler, hybrid, .. }) = &self.network else {
            let models = self.classes.par_iter().map(|class| &class.model);
            return Ok(mixtures::log_likelihoods(models, &joined(frames, self.states())?)?);
        };
        let densities = densities(&self.classes);
        let graphs = graphs(&self.classes, &densities);
        let mut all = Array2::zeros((frames.len(), graphs.len()));
        let rows: Vec<_> = all.axis_iter_mut(Axis(0)).collect();
        rows.into_par_iter().zip(frames).try_for_each(|(row, frames)| {
            let frames = stretched(frames.view(), self.states());
            let (frames, mut own) =
                (frames.as_standard_layout(), Array2::zeros((frames.nrows(), self.states())));
            let scores =
                hybrid.combined(scaler.apply(frames.view()).view(), hybrid.mixtures, |all| {
                    for (class, mut part) in
                        self.classes.iter().zip(all.axis_chunks_iter_mut(Axis(1), self.states()))
                    {
                        class.model.emission().log_scores(frames.view(), own.view_mut());
                        part.assign(&own);
                    }
                })?;
            row.into_iter().zip(&graphs).try_for_each(|(total, graph)| {
                graph.log_likelihood(scores.view()).map(|found| *total = found)
            })
        })?;
        Ok(all)
    }

    /// What its user should know about the treatment of some sequences. `if_empty` says what
    /// becomes of those with no values.
    pub(super) fn notes_on(&self, data: &Sequences, if_empty: &str) -> Vec<String> {
        let steps = || (0..data.count()).map(|k| observed(data.sequence(k)));
        let gaps = |steps: ArrayView2<f64>| {
            let gaps = |column| steps.column(column).iter().filter(|x| x.is_nan()).count();
            self.front_end.columns().map(gaps).sum::<usize>()
        };
        let least = (self.states() - 1) * self.front_end.stride + 1;
        let treatment = match self.network {
            Some(_) => "the network sees the last one present in their place",
            None => "the models leave them out",
        };
        let counts = [
            (steps().map(gaps).sum(), format!("missing values ({treatment})")),
            (
                steps().filter(|steps| steps.is_empty()).count(),
                format!("sequences with no values, {if_empty}"),
            ),
            (
                steps().map(|steps| self.front_end.strays(steps)).sum(),
                "values far outside those of training, taken as missing".into(),
            ),
            (
                steps().filter(|steps| (1..least).contains(&steps.nrows())).count(),
                format!("sequences stretched to the {least} steps that the models need"),
            ),
        ];
        let occurring = counts.into_iter().filter(|&(count, _)| count > 0);
        occurring.map(|(count, what)| format!("{what}: {count}")).collect()
    }
}

/// The network's outputs: each class's states in turn.
pub(super) fn densities(classes: &[Class]) -> Vec<DensityId> {
    (0..classes.iter().map(|class| class.model.states()).sum()).map(DensityId::new).collect()
}

/// Each class as a graph on the network's outputs.
pub(super) fn graphs<'a>(classes: &'a [Class], densities: &'a [DensityId]) -> Vec<Graph<'a>> {
    let graph = |(class, densities): (&'a Class, _)| Graph {
        automaton: class.model.automaton(),
        densities,
    };
    classes.iter().zip(densities.chunks(classes[0].model.states())).map(graph).collect()
}

/// Each class's log-likelihood and log share of the training data, for one of so many frames.
pub(super) fn logits(
    scores: ArrayView1<f64>,
    log_shares: &Array1<f64>,
    frames: usize,
) -> Array1<f64> {
    (&scores + log_shares) / frames as f64
}

/// Logits less their log-sum-exp. If every class is impossible, all are equal.
pub(super) fn log_posteriors(logits: Array1<f64>) -> Array1<f64> {
    let largest = logits.fold(f64::MIN, |largest, &x| largest.max(x));
    let logits = logits.mapv_into(|x| x.max(f64::MIN) - largest);
    let total = log_sum_exp(logits.iter().copied());
    logits - total
}
