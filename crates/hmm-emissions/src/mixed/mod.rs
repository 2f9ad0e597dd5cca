//! Emissions of different families side by side.

mod learn;
mod overlap;

use std::ops::Range;

use hmm_core::{Cumulative, DensityId, Emission, Error, Result, SUM_TOLERANCE, Sample};
use hmm_kernels::memory::Scratch;
use ndarray::{ArrayView2, ArrayViewMut2};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::table::{flat, flat_mut};

/// Parts that are independent given the state. Each reads the columns after those of the one
/// before it. `E` is [`Family`](crate::Family), or an enum of one's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "File<E>", bound(deserialize = "E: Emission + Deserialize<'de>"))]
pub struct Mixed<E> {
    parts: Vec<E>,
    /// The log of a factor on every density. It is 0 except in a product.
    #[serde(skip_serializing_if = "is_zero")]
    log_factor: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File<E> {
    parts: Vec<E>,
    #[serde(default)]
    log_factor: f64,
}

fn is_zero(value: &f64) -> bool {
    *value == 0.0
}

impl<E: Emission> TryFrom<File<E>> for Mixed<E> {
    type Error = Error;

    fn try_from(file: File<E>) -> Result<Self> {
        Self::scaled(file.parts, file.log_factor)
    }
}

/// The number of states that an emission's densities stand for.
fn states(emission: &impl Emission) -> usize {
    (emission.densities() as f64).powf(1.0 / (emission.memory() + 1) as f64).round() as usize
}

/// A part with its columns.
struct Placed<'a, E> {
    part: &'a E,
    columns: Range<usize>,
    /// The columns of all parts.
    whole: usize,
}

impl<E: Emission> Placed<'_, E> {
    fn width(&self) -> usize {
        self.columns.len() * (self.part.lags() + 1)
    }

    /// Where each value of the part's frame stands in the whole one.
    fn places(&self) -> impl Iterator<Item = usize> {
        (0..=self.part.lags())
            .flat_map(move |lag| self.columns.clone().map(move |c| lag * self.whole + c))
    }

    fn frame(&self, whole: &[f64]) -> Vec<f64> {
        self.places().map(|place| whole[place]).collect()
    }

    /// Calls `read` with the part's own frames.
    fn with_frames<T>(&self, whole: ArrayView2<f64>, read: impl FnOnce(ArrayView2<f64>) -> T) -> T {
        let (mut own, width) = (Scratch::new(whole.nrows() * self.width()), self.width());
        for (k, place) in self.places().enumerate() {
            let rows = own.chunks_exact_mut(width).zip(flat(whole).chunks_exact(whole.ncols()));
            rows.for_each(|(own, whole)| own[k] = whole[place]);
        }
        read(ArrayView2::from_shape((whole.nrows(), width), &own).expect("whole frames"))
    }

    /// A part with a shorter memory than the whole reads the latest states of a history.
    fn density(&self, whole: DensityId) -> DensityId {
        DensityId::new(whole.index() % self.part.densities())
    }
}

/// Moves an error's place from a part's own columns to those that it has in the whole.
pub(crate) fn relocate(error: Error, columns: &Range<usize>) -> Error {
    match error {
        Error::Value { row, column, reason } => {
            Error::Value { row, column: columns.start + column % columns.len(), reason }
        }
        other => other,
    }
}

impl<E: Emission> Mixed<E> {
    /// A model from its parts, which must have the same number of states.
    pub fn new(parts: Vec<E>) -> Result<Self> {
        Self::scaled(parts, 0.0)
    }

    fn scaled(parts: Vec<E>, log_factor: f64) -> Result<Self> {
        let invalid = |message: String| Err(Error::InvalidModel(message));
        let Some(first) = parts.first().map(states) else {
            return invalid("mixed emissions need a part at least".into());
        };
        if let Some(k) = parts.iter().position(|part| states(part) != first) {
            return invalid(format!(
                "part {k} has {} states, but part 0 has {first}",
                states(&parts[k])
            ));
        }
        let model = Self { parts, log_factor };
        let within = |k| model.mass(DensityId::new(k)) <= 1.0 + SUM_TOLERANCE;
        if log_factor != 0.0 && !(0..model.densities()).all(within) {
            return invalid("`log_factor` gives a state a mass above 1".into());
        }
        Ok(model)
    }

    /// The parts.
    pub fn parts(&self) -> &[E] {
        &self.parts
    }

    /// Each part with the columns that it reads.
    pub fn layout(&self) -> impl Iterator<Item = (Range<usize>, &E)> {
        self.placed().map(|placed| (placed.columns, placed.part))
    }

    /// This model with other parts.
    pub(crate) fn with_parts(&self, parts: impl Iterator<Item = Result<E>>) -> Result<Self> {
        Self::scaled(parts.collect::<Result<_>>()?, self.log_factor)
    }

    fn placed(&self) -> impl Iterator<Item = Placed<'_, E>> {
        let (mut end, whole) = (0, self.columns());
        self.parts.iter().map(move |part| {
            end += part.columns();
            Placed { part, columns: end - part.columns()..end, whole }
        })
    }

    fn reader(&self, column: usize) -> Option<Placed<'_, E>> {
        self.placed().find(|placed| placed.columns.contains(&column))
    }
}

impl<E: Emission> Emission for Mixed<E> {
    fn densities(&self) -> usize {
        self.parts.iter().map(E::densities).fold(0, usize::max)
    }

    fn columns(&self) -> usize {
        self.parts.iter().map(E::columns).sum()
    }

    fn log_scores(&self, frames: ArrayView2<f64>, scores: ArrayViewMut2<f64>) {
        let (densities, scores) = (scores.ncols(), flat_mut(scores));
        scores.fill(self.log_factor);
        for placed in self.placed() {
            let shape = (frames.nrows(), placed.part.densities());
            let mut own = Scratch::new(shape.0 * shape.1);
            let view = ArrayViewMut2::from_shape(shape, &mut own).expect("a score each");
            placed.with_frames(frames, |frames| placed.part.log_scores(frames, view));
            let run = if shape.1 == densities { own.len().max(1) } else { shape.1 };
            let copies =
                own.chunks_exact(run).flat_map(|own| std::iter::repeat_n(own, densities / shape.1));
            for (scores, own) in scores.chunks_exact_mut(run).zip(copies) {
                scores.iter_mut().zip(own).for_each(|(score, own)| *score += own);
            }
        }
    }

    fn check(&self, frames: ArrayView2<f64>) -> Result<()> {
        self.placed().try_for_each(|placed| {
            let checked = placed.with_frames(frames, |frames| placed.part.check(frames));
            checked.map_err(|error| relocate(error, &placed.columns))
        })
    }

    fn mass(&self, density: DensityId) -> f64 {
        let logs = self.placed().map(|placed| placed.part.mass(placed.density(density)).ln());
        (logs.sum::<f64>() + self.log_factor).exp()
    }

    fn lags(&self) -> usize {
        self.parts.iter().map(E::lags).fold(0, usize::max)
    }

    fn memory(&self) -> usize {
        self.parts.iter().map(E::memory).fold(0, usize::max)
    }
}

impl<E: Sample> Sample for Mixed<E> {
    fn sample(&self, density: DensityId, frame: &mut [f64], rng: &mut dyn Rng) {
        for placed in self.placed() {
            let mut own = placed.frame(frame);
            placed.part.sample(placed.density(density), &mut own, rng);
            frame[placed.columns.clone()].copy_from_slice(&own[..placed.columns.len()]);
        }
    }

    fn alphabet(&self, column: usize) -> Option<&[String]> {
        self.reader(column).and_then(|placed| placed.part.alphabet(column - placed.columns.start))
    }
}

impl<E: Cumulative> Cumulative for Mixed<E> {
    fn cumulative(&self, density: DensityId, frame: &[f64], column: usize) -> Option<(f64, f64)> {
        let placed = self.reader(column)?;
        let own = column - placed.columns.start;
        placed.part.cumulative(placed.density(density), &placed.frame(frame), own)
    }
}
