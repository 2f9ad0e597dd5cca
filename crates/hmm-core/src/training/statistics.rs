//! The expectation step.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::covariates;
use crate::hmm::Graph;
use crate::{Aligned, Alignment, Emission, Error, Hmm, Learn, Result, Sequences};

/// What one model learns from some sequences.
///
/// Statistics that the same model gathered from different batches [`merge`](Self::merge) to those
/// of all the data, and can be saved or sent to another machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Statistics {
    /// The log-likelihood of the sequences used, or that of their best paths.
    pub log_likelihood: f64,
    /// The number of sequences, those left out included.
    pub sequences: usize,
    /// The sequences that the model cannot produce, which are left out.
    pub left_out: Vec<usize>,
    /// The number of empty sequences used.
    pub(crate) empty: usize,
    /// The trellis's counts, then the emission's sums, then those for covariates.
    pub(super) sums: Vec<f64>,
}

impl Statistics {
    /// Adds the statistics of the sequences that follow these.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.sums.len() != other.sums.len() {
            return Err(foreign());
        }
        self.sums.iter_mut().zip(&other.sums).for_each(|(sum, more)| *sum += more);
        self.left_out.extend(other.left_out.iter().map(|sequence| self.sequences + sequence));
        self.log_likelihood += other.log_likelihood;
        self.sequences += other.sequences;
        self.empty += other.empty;
        Ok(())
    }
}

fn foreign() -> Error {
    Error::InvalidData("the statistics were gathered with a model of another shape".into())
}

/// The parts of [`Statistics::sums`]. Counts are for the states and arcs of the trellis's graph.
pub(crate) struct Sums<'a> {
    pub starts: &'a [f64],
    pub ends: &'a [f64],
    pub arcs: &'a [f64],
    pub emission: &'a [f64],
    pub effects: &'a [f64],
}

impl<E: Learn> Hmm<E> {
    /// The expectation step: aligns the data and adds up what an [`update`](Self::update) needs.
    /// Rows with [labels](Sequences::with_labels) are held to them.
    pub fn statistics(&self, data: &Sequences, alignment: Alignment) -> Result<Statistics> {
        let emission = self.emission();
        self.gather(data, alignment, emission.sums(), |frames, posteriors, sums| {
            emission.accumulate(frames, posteriors, sums)
        })
    }

    /// Some statistics with imaginary frames added to the emission's, as a conjugate prior. `weights`
    /// (frames × densities) says how much each counts.
    pub fn imagined(
        &self,
        statistics: &Statistics,
        frames: ArrayView2<f64>,
        weights: ArrayView2<f64>,
    ) -> Result<Statistics> {
        let (emission, mut statistics) = (self.emission(), statistics.clone());
        let (own, effects) =
            (emission.sums(), self.sums(&statistics, emission.sums())?.effects.len());
        let width = emission.columns() * (emission.lags() + 1);
        if frames.ncols() != width || weights.dim() != (frames.nrows(), emission.densities()) {
            return Err(foreign());
        }
        let end = statistics.sums.len() - effects;
        let (frames, weights) = (frames.as_standard_layout(), weights.as_standard_layout());
        emission.accumulate(frames.view(), weights.view(), &mut statistics.sums[end - own..end]);
        Ok(statistics)
    }
}

impl<E: Emission> Hmm<E> {
    /// The chain's statistics, with `own` sums that `accumulate` adds to in the emission's place.
    pub(crate) fn gather(
        &self,
        data: &Sequences,
        alignment: Alignment,
        own: usize,
        accumulate: impl Fn(ArrayView2<f64>, ArrayView2<f64>, &mut [f64]) + Sync,
    ) -> Result<Statistics> {
        let learn = |block: &Aligned, sums: &mut [f64]| {
            let (emission, effects) = sums.split_at_mut(own);
            accumulate(block.frames, block.posteriors, emission);
            if let (Graph::Varying(logits), Some((inputs, taken))) = (self.graph(), block.arcs) {
                covariates::accumulate(logits, inputs, taken, effects);
            }
        };
        let gathered = self.trellis().gather(data, alignment, own + self.effect_sums(), &learn)?;
        let mut statistics = Statistics {
            log_likelihood: 0.0,
            sequences: data.count(),
            left_out: Vec::new(),
            empty: 0,
            sums: gathered.sums,
        };
        for (sequence, log_likelihood) in gathered.log_likelihoods.into_iter().enumerate() {
            if log_likelihood == f64::NEG_INFINITY {
                statistics.left_out.push(sequence);
            } else {
                statistics.log_likelihood += log_likelihood;
                statistics.empty += usize::from(data.range(sequence).is_empty());
            }
        }
        Ok(statistics)
    }

    fn effect_sums(&self) -> usize {
        match self.graph() {
            Graph::Varying(logits) => covariates::sums(logits),
            _ => 0,
        }
    }

    /// The parts of statistics of which `own` sums are the emission's.
    pub(crate) fn sums<'a>(&self, statistics: &'a Statistics, own: usize) -> Result<Sums<'a>> {
        let graph = self.trellis().automaton();
        let (states, arcs) = (graph.states(), graph.arcs().len());
        if statistics.sums.len() != 2 * states + arcs + own + self.effect_sums() {
            return Err(foreign());
        }
        let (starts, rest) = statistics.sums.split_at(states);
        let (ends, rest) = rest.split_at(states);
        let (arcs, rest) = rest.split_at(arcs);
        let (emission, effects) = rest.split_at(own);
        Ok(Sums { starts, ends, arcs, emission, effects })
    }
}
