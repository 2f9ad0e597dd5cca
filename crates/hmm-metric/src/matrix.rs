//! All pairs of a set, and nearest neighbours.

use hmm_core::{Hmm, Overlap};
use ndarray::Array2;
use rayon::prelude::*;

use crate::comparison::Scratch;
use crate::distance::Square;
use crate::error::unsupported;
use crate::{Comparison, Measure, Result, Settings};

/// The rows that one task takes. Their models stay in cache while all later models pass by.
const BAND: usize = 16;
/// Smaller sets are cut into this many tasks all the same, to keep every thread busy.
const FEWEST_TASKS: usize = 32;

/// One measure between all pairs of a set. It keeps 8 bytes for each pair.
#[derive(Clone, Debug, PartialEq)]
pub struct DistanceMatrix {
    count: usize,
    /// The pairs above the diagonal, row by row: the values, or if `logarithmic` their logarithms.
    keys: Vec<f64>,
    logarithmic: bool,
}

/// One measure between all pairs of models, with the default [`Settings`].
pub fn distance_matrix<'a, E: Overlap + 'a>(
    models: impl IntoIterator<Item = &'a Hmm<E>>,
    measure: Measure,
) -> Result<DistanceMatrix> {
    Comparison::new(models, &Settings::default())?.matrix(measure, &|_| ())
}

impl Comparison<'_> {
    /// One measure between all pairs, on threads. `progress` hears of each batch of pairs done.
    pub fn matrix(
        &self,
        measure: Measure,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<DistanceMatrix> {
        DistanceMatrix::refuse_too_many(self.count())?;
        let squares: Vec<Square> = self.squares(&Vec::from_iter(0..self.count()), measure)?;
        let key = |scratch: &mut Scratch, a: usize, b: usize| {
            let log_cross = self.log_sum(a, b, measure, |_, _| 0.0, scratch)?;
            Ok(measure.key(squares[a], squares[b], log_cross))
        };
        let matrix = DistanceMatrix::filled(self.count(), key, progress)?;
        Ok(DistanceMatrix { logarithmic: measure == Measure::L2, ..matrix })
    }
}

impl DistanceMatrix {
    /// The most models in a set, whose pairs then take 10 GB.
    pub const MAX_MODELS: usize = 50_000;

    /// A matrix of any dissimilarity: `value(a, b)` for a < b, which may be infinite. Negative
    /// values count as 0.
    pub fn from_fn(
        count: usize,
        value: impl Fn(usize, usize) -> Result<f64> + Sync,
    ) -> Result<Self> {
        Self::refuse_too_many(count)?;
        let checked = |(): &mut (), a, b| match value(a, b) {
            Ok(value) if value.is_nan() => unsupported("their distance is not a number"),
            other => other.map(|value| value.max(0.0)),
        };
        Self::filled(count, checked, &|_| ())
    }

    pub(crate) fn refuse_too_many(count: usize) -> Result<()> {
        if count <= Self::MAX_MODELS {
            return Ok(());
        }
        unsupported(format!("there are {count} models, and a set may have {}", Self::MAX_MODELS))
    }

    fn filled<S: Default>(
        count: usize,
        key: impl Fn(&mut S, usize, usize) -> Result<f64> + Sync,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Self> {
        let mut keys = vec![0.0; count * count.saturating_sub(1) / 2];
        let mut rest = keys.as_mut_slice();
        let next_row = |a| (a, rest.split_off_mut(..count - a - 1).expect("a row for each model"));
        let mut rows: Vec<_> = (0..count).map(next_row).collect();
        let fill = |band: &mut [(usize, &mut [f64])]| {
            let mut scratch = S::default();
            for b in band[0].0 + 1..count {
                for (a, row) in band.iter_mut().take_while(|(a, _)| *a < b) {
                    row[b - *a - 1] =
                        key(&mut scratch, *a, b).map_err(|error| error.between(*a, b))?;
                }
            }
            progress(band.iter().map(|(_, row)| row.len()).sum());
            Ok(())
        };
        let bands = rows.par_chunks_mut((count / FEWEST_TASKS).clamp(1, BAND)).with_max_len(1);
        match bands.find_map_first(|band| fill(band).err()) {
            Some(error) => Err(error),
            None => Ok(Self { count, keys, logarithmic: false }),
        }
    }

    /// The number of models.
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    fn key(&self, a: usize, b: usize) -> f64 {
        let (a, b) = (a.min(b), a.max(b));
        assert!(b < self.count, "there is no model {b} among {}", self.count);
        match (a == b, self.logarithmic) {
            (true, true) => f64::NEG_INFINITY,
            (true, false) => 0.0,
            (false, _) => self.keys[a * (2 * self.count - a - 1) / 2 + b - a - 1],
        }
    }

    /// The distance between two models.
    #[inline]
    pub fn get(&self, a: usize, b: usize) -> f64 {
        if self.logarithmic { Measure::L2.value_of(self.key(a, b)) } else { self.key(a, b) }
    }

    /// The logarithm of that distance, which for `l2` never underflows.
    pub fn get_log(&self, a: usize, b: usize) -> f64 {
        if self.logarithmic { self.key(a, b) } else { self.key(a, b).ln() }
    }

    /// The full, symmetric matrix.
    pub fn to_array(&self) -> Array2<f64> {
        Array2::from_shape_fn((self.count, self.count), |(a, b)| self.get(a, b))
    }

    /// The `most` other models nearest to one, nearest first. Of two as near, the earlier wins.
    pub fn nearest(&self, model: usize, most: usize) -> Vec<usize> {
        let others = (0..self.count).filter(|&other| other != model);
        let mut others: Vec<_> = others.map(|other| (self.key(model, other), other)).collect();
        let order = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        if most < others.len() {
            others.select_nth_unstable_by(most, order);
            others.truncate(most);
        }
        others.sort_unstable_by(order);
        others.iter().map(|&(_, other)| other).collect()
    }

    /// A copy for clustering, with finite values of at most 1, and the logarithm of its unit.
    /// Infinite distances become `far`.
    pub(crate) fn scaled(&self, far: f64) -> (Self, f64) {
        let finite = self.keys.iter().copied().filter(|key| key.is_finite());
        let largest =
            finite.reduce(f64::max).filter(|&key| self.logarithmic || key > 0.0).unwrap_or(1.0);
        let scale = |&key: &f64| match key {
            f64::INFINITY => far,
            _ if self.logarithmic => (key - largest).exp(),
            _ => key / largest,
        };
        let keys = self.keys.iter().map(scale).collect();
        let log_unit = if self.logarithmic { largest } else { largest.ln() };
        (Self { count: self.count, keys, logarithmic: false }, log_unit)
    }

    pub(crate) fn into_condensed(self) -> Vec<f64> {
        self.keys
    }
}
