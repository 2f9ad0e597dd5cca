//! A set of models, each prepared once, and the inner products among them.

use hmm_core::{Hmm, Overlap};
use hmm_kernels::wide::{Wide, exp_into};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::error::unsupported;
use crate::graph::{Direction, Graph};
use crate::outline::refuse_too_large;
use crate::{Measure, Outline, Result, Settings, Words, length, radius, series};

/// A larger ln κ would round away the overlaps from which it is subtracted.
const MOST_LOG_KAPPA: f64 = 1e6;

/// Gives ln ∫ Πᵢ·Πⱼ for the densities of two models, named by their positions.
type Overlaps<'a> = Box<dyn Fn(usize, usize) -> Result<Array2<f64>> + Send + Sync + 'a>;

pub(crate) struct Prepared<'a> {
    pub outline: Outline<'a>,
    pub graph: Graph,
    /// For each state of the graph, its density and ln √∫Π².
    pub densities: Vec<(usize, f64)>,
}

/// Room for one pair's numbers, used again for the next pair.
#[derive(Default)]
pub(crate) struct Scratch {
    logs: Vec<f64>,
    w: Vec<Wide>,
    x: Vec<Wide>,
    y: Vec<Wide>,
}

/// Models that are compared over the same words and with one κ. They are named by position, and a
/// position outside the set panics.
pub struct Comparison<'a> {
    pub(crate) models: Vec<Prepared<'a>>,
    overlaps: Overlaps<'a>,
    words: Words,
    log_kappa: f64,
}

impl<'a> Comparison<'a> {
    /// Prepares a set of models.
    pub fn new<E: Overlap + 'a>(
        models: impl IntoIterator<Item = &'a Hmm<E>>,
        settings: &Settings,
    ) -> Result<Self> {
        let models: Vec<_> = models.into_iter().collect();
        let outlines = for_each_model(models.len(), |model| Outline::of(models[model]))?;
        let overlaps = move |a: usize, b: usize| {
            Ok(models[a].emission().log_overlaps(models[b].emission())?)
        };
        Self::from_overlaps(outlines, overlaps, settings)
    }

    /// Prepares automata whose emissions are known only by their overlaps. `log_overlaps(a, b)`
    /// gives ln ∫ Πᵢ·Πⱼ for each density i of model a and j of model b.
    pub fn from_overlaps(
        outlines: Vec<Outline<'a>>,
        log_overlaps: impl Fn(usize, usize) -> Result<Array2<f64>> + Send + Sync + 'a,
        settings: &Settings,
    ) -> Result<Self> {
        let automata: Vec<_> = outlines.iter().map(|outline| outline.automaton).collect();
        let words = settings.words_for(&automata)?;
        let graphs = for_each_model(outlines.len(), |model| {
            let graph = outlines[model].graph(words, Direction::Forward);
            refuse_too_large(graph.states())?;
            Ok(graph)
        })?;
        let prepare = |(outline, graph): (Outline<'a>, Graph)| {
            let densities = graph.origin.iter().map(|&state| outline.density(state));
            let densities = densities.map(|d| (d, outline.log_self_overlaps[d] / 2.0)).collect();
            Prepared { outline, graph, densities }
        };
        let models: Vec<_> = outlines.into_iter().zip(graphs).map(prepare).collect();
        let squares = models.iter().flat_map(|model| &model.densities).map(|(_, log)| 2.0 * log);
        let log_kappa = settings.log_kappa.unwrap_or_else(|| squares.fold(0.0, f64::max));
        if !(-MOST_LOG_KAPPA..=MOST_LOG_KAPPA).contains(&log_kappa) {
            return unsupported(format!(
                "κ must be a positive number whose logarithm is within ±{MOST_LOG_KAPPA}"
            ));
        }
        Ok(Self { models, overlaps: Box::new(log_overlaps), words, log_kappa })
    }

    /// The number of models.
    pub fn count(&self) -> usize {
        self.models.len()
    }

    /// The words over which they are compared.
    pub fn words(&self) -> Words {
        self.words
    }

    /// ln κ: every overlap is divided by κ, except in `shape`.
    pub fn log_kappa(&self) -> f64 {
        self.log_kappa
    }

    /// ln ⟨A,B⟩, the empty word included; or its growth for each step, over [`Words::PerStep`].
    pub fn log_inner(&self, a: usize, b: usize) -> Result<f64> {
        let rest = self.log_sum(a, b, Measure::L2, |_, _| 0.0, &mut Scratch::default())?;
        Ok(self.with_empty_word(a, b, rest))
    }

    /// The chance of the empty word, if it is among the words compared.
    pub(crate) fn empty(&self, model: usize) -> f64 {
        if self.words == Words::All { self.models[model].outline.automaton.empty() } else { 0.0 }
    }

    pub(crate) fn with_empty_word(&self, a: usize, b: usize, log_rest: f64) -> f64 {
        hmm_kernels::math::log_sum_exp([log_rest, self.empty(a).ln() + self.empty(b).ln()])
    }

    /// ln ⟨A,B⟩ without the empty word, in the units of a measure. The logarithm of the overlap of
    /// densities i and j is first raised by `raise(i, j)`, which shows the effect of its error.
    pub(crate) fn log_sum(
        &self,
        a: usize,
        b: usize,
        measure: Measure,
        raise: impl Fn(usize, usize) -> f64,
        scratch: &mut Scratch,
    ) -> Result<f64> {
        let (first, second) = (&self.models[a].graph, &self.models[b].graph);
        let Scratch { logs, w, x, y } = scratch;
        let w = self.weights(a, b, measure, raise, logs, w)?;
        let log = match self.words {
            Words::All => series::solve(first, second, w, x, y)
                .map(|()| series::finish(first, second, x).ln()),
            Words::Length(length) => Ok(length::log_inner(first, second, w, length, logs)),
            Words::PerStep => radius::log_radius(first, second, w),
        };
        log.map_err(|error| error.between(a, b))
    }

    /// The matrix W for the states of two graphs, in the units of a measure.
    pub(crate) fn weights<'w>(
        &self,
        a: usize,
        b: usize,
        measure: Measure,
        raise: impl Fn(usize, usize) -> f64,
        logs: &mut Vec<f64>,
        w: &'w mut Vec<Wide>,
    ) -> Result<ArrayView2<'w, Wide>> {
        let overlaps = self.checked_overlaps(a, b).map_err(|error| error.between(a, b))?;
        let (rows, columns) = (&self.models[a].densities, &self.models[b].densities);
        logs.clear();
        for &(i, row_norm) in rows {
            logs.extend(columns.iter().map(|&(j, column_norm)| {
                let unit =
                    if measure == Measure::Shape { row_norm + column_norm } else { self.log_kappa };
                overlaps[[i, j]] - unit + raise(i, j)
            }));
        }
        w.resize(logs.len(), Wide::ZERO);
        exp_into(logs, w);
        Ok(ArrayView2::from_shape((rows.len(), columns.len()), w).expect("one value for each pair"))
    }

    fn checked_overlaps(&self, a: usize, b: usize) -> Result<Array2<f64>> {
        let overlaps = (self.overlaps)(a, b)?;
        let [rows, columns] =
            [a, b].map(|model| self.models[model].outline.log_self_overlaps.len());
        if overlaps.dim() != (rows, columns) {
            return unsupported(format!("their overlaps must form a {rows} × {columns} matrix"));
        }
        if !overlaps.fold(true, |fine, &log| fine & (log < f64::INFINITY)) {
            return unsupported("an overlap of their densities is infinite or not a number");
        }
        Ok(overlaps)
    }
}

/// Runs `work` on threads, and reports the first model for which it fails.
pub(crate) fn for_each_model<T: Send>(
    count: usize,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    /// Fewer models than this are not worth handing to another thread.
    const FEWEST_FOR_A_THREAD: usize = 4;
    let named = |model| work(model).map_err(|error| error.between(model, model));
    let results: Vec<_> =
        (0..count).into_par_iter().with_min_len(FEWEST_FOR_A_THREAD).map(named).collect();
    results.into_iter().collect()
}
