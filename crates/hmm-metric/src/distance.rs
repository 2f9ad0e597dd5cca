//! The three measures, from three inner products.
//!
//! They subtract nearly equal numbers when the models are alike, so each ⟨A,A⟩ carries a bound on
//! its rounding error, and a difference within the bounds is exactly 0. The sum is increasing in
//! every overlap, so the bound is found by raising all overlaps by the error of one step and
//! summing again. That counts the steps of the words that matter, however many they are.

use hmm_core::{Hmm, Overlap};
use hmm_kernels::math::log_sum_exp;
use serde::Serialize;

use crate::comparison::{Scratch, for_each_model};
use crate::error::unsupported;
use crate::{Comparison, Measure, Result, Settings, Words, radius, series};

/// The roundings that the logarithm of an overlap suffers, each relative to its size.
const LOG_ROUNDINGS: f64 = 4.0;
/// The overlaps are raised by this many times their error, to lift the effect above the noise.
const MAGNIFICATION: f64 = 64.0;

/// Every measure of the distance between two models.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Distance {
    /// ln ⟨A,B⟩; −∞ if they have no word in common.
    pub log_inner: f64,
    /// The paper's metric. It is 0 only for equivalent models: a value too small for an `f64` is
    /// rounded up to [`f64::MIN_POSITIVE`].
    pub l2: f64,
    /// ln `l2`, which never underflows; −∞ for equivalent models.
    pub log_l2: f64,
    /// See [`Measure::Cosine`]. It is infinite if they have no word in common.
    pub cosine: f64,
    /// See [`Measure::Shape`]. It is infinite if they have no word in common.
    pub shape: f64,
    /// The change of units under which `log_inner`, `l2` and `cosine` hold.
    pub kappa: f64,
    /// ln `kappa`, which never overflows.
    pub log_kappa: f64,
    /// The words that were compared.
    pub words: Words,
}

/// Every measure between two models, with the default [`Settings`].
pub fn distance<E: Overlap>(a: &Hmm<E>, b: &Hmm<E>) -> Result<Distance> {
    Comparison::new([a, b], &Settings::default())?.distance(0, 1)
}

/// A model's inner product with itself.
#[derive(Clone, Copy)]
pub(crate) struct Square {
    /// ln ⟨A,A⟩ without the empty word.
    pub log: f64,
    /// A bound on the rounding error of `log`.
    rounding: f64,
    empty: f64,
}

impl Comparison<'_> {
    /// Every measure between two of the models. [`Words::PerStep`] has no `l2`, so there it fails:
    /// use [`measure`](Self::measure).
    pub fn distance(&self, a: usize, b: usize) -> Result<Distance> {
        let (raw, shape) =
            rayon::join(|| self.sums(a, b, Measure::L2), || self.measure(a, b, Measure::Shape));
        let (first, second, log_cross) = raw?;
        let log_l2 = log_l2(first, second, log_cross);
        Ok(Distance {
            log_inner: self.with_empty_word(a, b, log_cross),
            l2: l2_from_log(log_l2),
            log_l2,
            cosine: cosine(first, second, log_cross),
            shape: shape?,
            kappa: self.log_kappa().exp(),
            log_kappa: self.log_kappa(),
            words: self.words(),
        })
    }

    /// One measure between two of the models.
    pub fn measure(&self, a: usize, b: usize, measure: Measure) -> Result<f64> {
        let (first, second, log_cross) = self.sums(a, b, measure)?;
        Ok(measure.value_of(measure.key(first, second, log_cross)))
    }

    fn sums(&self, a: usize, b: usize, measure: Measure) -> Result<(Square, Square, f64)> {
        let log_cross = self.log_sum(a, b, measure, |_, _| 0.0, &mut Scratch::default())?;
        let squares = self.squares(&[a, b], measure)?;
        Ok((squares[0], squares[1], log_cross))
    }

    /// The squares of some models, which must not all be 0: then no measure would mean anything.
    pub(crate) fn squares(&self, models: &[usize], measure: Measure) -> Result<Vec<Square>> {
        if measure == Measure::L2 && self.words() == Words::PerStep {
            return unsupported("`l2` has no limit per step: use `cosine` or `shape`, or a length");
        }
        let squares = for_each_model(models.len(), |at| self.square(models[at], measure))?;
        let silent = !models.is_empty() && squares.iter().all(|s| s.log == f64::NEG_INFINITY);
        match self.words() {
            Words::Length(length) if silent => unsupported(format!(
                "no model gives a word of {length} steps: choose another length"
            )),
            Words::PerStep if silent => {
                unsupported("no model gives long words, so there is no limit per step")
            }
            _ => Ok(squares),
        }
    }

    fn square(&self, model: usize, measure: Measure) -> Result<Square> {
        let mut scratch = Scratch::default();
        let mut log_sum =
            |raise: f64| self.log_sum(model, model, measure, |_, _| raise, &mut scratch);
        let (log, empty) = (log_sum(0.0)?, self.empty(model));
        if log == f64::NEG_INFINITY {
            return Ok(Square { log, rounding: 0.0, empty });
        }
        let step = self.step_rounding(model, measure);
        let steps = match self.words() {
            Words::All => (log_sum(MAGNIFICATION * step)? - log).max(0.0) / MAGNIFICATION + step,
            Words::Length(length) => length as f64 * step,
            Words::PerStep => step + radius::TOLERANCE * log.abs().max(1.0),
        };
        Ok(Square { log, rounding: steps + f64::EPSILON * log.abs(), empty })
    }

    /// The relative error that one step adds to a model's square.
    fn step_rounding(&self, model: usize, measure: Measure) -> f64 {
        let model = &self.models[model];
        let largest = model.densities.iter().map(|(_, log)| 2.0 * log.abs()).fold(0.0, f64::max);
        let unit = if measure == Measure::Shape { largest } else { self.log_kappa().abs() };
        let terms = 2 * model.graph.moves.onward.fan_in() + model.outline.columns;
        series::step_rounding(terms) + (LOG_ROUNDINGS * largest + unit) * f64::EPSILON
    }
}

impl Measure {
    /// A number that rises with the measure and stays in range: for `l2`, its logarithm.
    pub(crate) fn key(self, a: Square, b: Square, log_cross: f64) -> f64 {
        if self == Self::L2 { log_l2(a, b, log_cross) } else { cosine(a, b, log_cross) }
    }

    pub(crate) fn value_of(self, key: f64) -> f64 {
        if self == Self::L2 { l2_from_log(key) } else { key }
    }
}

fn cosine(a: Square, b: Square, log_cross: f64) -> f64 {
    if log_cross == f64::NEG_INFINITY {
        return f64::INFINITY;
    }
    let value = f64::midpoint(a.log, b.log) - log_cross;
    if value > a.rounding + b.rounding { value } else { 0.0 }
}

fn log_l2(a: Square, b: Square, log_cross: f64) -> f64 {
    let above = |value: f64, bound: f64| if value > bound { value.ln() } else { f64::NEG_INFINITY };
    let top = a.log.max(b.log);
    let [first, second, cross] = [a.log, b.log, log_cross].map(|log| (log - top).exp());
    let words =
        top + above(first + second - 2.0 * cross, 2.0 * (first * a.rounding + second * b.rounding));
    let empty = above((a.empty - b.empty).abs(), series::step_rounding(0) * a.empty.max(b.empty));
    log_sum_exp([words, 2.0 * empty]) / 2.0
}

fn l2_from_log(log_l2: f64) -> f64 {
    if log_l2 == f64::NEG_INFINITY { 0.0 } else { log_l2.exp().max(f64::MIN_POSITIVE) }
}
