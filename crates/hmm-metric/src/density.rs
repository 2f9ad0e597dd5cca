//! General continuous densities, given as functions and integrated numerically.

use std::sync::Arc;

use hmm_core::{
    DensityId, Emission, Error, Overlap, Product, Result, SUM_TOLERANCE, refuse_infinite,
};
use hmm_kernels::quadrature::{Integral, NoIntegral, Range, integrate};
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2};
use rayon::prelude::*;

type LogFunction = dyn Fn(&[f64]) -> f64 + Send + Sync;

/// A density that is known only as a function.
#[derive(Clone)]
pub struct Density {
    log_density: Arc<LogFunction>,
    ranges: Vec<Range>,
    mass: Integral,
}

impl Density {
    /// A density from its logarithm and, for each column, the range in which it lives. It is 0
    /// outside. Its integral may be below 1: the rest is the chance that the automaton hangs.
    pub fn new(
        log_density: impl Fn(&[f64]) -> f64 + Send + Sync + 'static,
        ranges: impl Into<Vec<Range>>,
    ) -> Result<Self> {
        let density = Self::possibly_zero(Arc::new(log_density), ranges.into())?;
        if density.ranges.is_empty() || density.mass.log == f64::NEG_INFINITY {
            return Err(Error::InvalidModel("a density has no mass within its ranges".into()));
        }
        Ok(density)
    }

    fn possibly_zero(log_density: Arc<LogFunction>, ranges: Vec<Range>) -> Result<Self> {
        let mass = integrate(&*log_density, &ranges)
            .map_err(|cause| Error::InvalidModel(format!("a density has no mass: {cause}")))?;
        if mass.log > mass.error + SUM_TOLERANCE {
            let mass = mass.log.exp();
            return Err(Error::InvalidModel(format!(
                "a density has the mass {mass}, which is more than 1"
            )));
        }
        Ok(Self { log_density, ranges, mass })
    }

    /// Its integral, whose relative error is also that of its row of the reduced matrix.
    pub fn mass(&self) -> Integral {
        self.mass
    }

    /// The log density of a frame, integrated over its missing values.
    fn log_score(&self, frame: &[f64]) -> Result<f64, NoIntegral> {
        if frame.iter().zip(&self.ranges).any(|(&x, range)| !x.is_nan() && !range.contains(x)) {
            return Ok(f64::NEG_INFINITY);
        }
        let missing = frame.iter().zip(&self.ranges).filter(|(x, _)| x.is_nan());
        let missing: Vec<_> = missing.map(|(_, range)| range.clone()).collect();
        if missing.len() == frame.len() {
            return Ok(self.mass.log);
        }
        let completed = |values: &[f64]| {
            let mut point = frame.to_vec();
            point.iter_mut().filter(|x| x.is_nan()).zip(values).for_each(|(x, value)| *x = *value);
            (self.log_density)(&point)
        };
        Ok(integrate(&completed, &missing)?.log)
    }

    /// The logarithm of Π·Π′/κ, and its ranges.
    fn times(&self, other: &Self, log_kappa: f64) -> (Arc<LogFunction>, Vec<Range>) {
        let (first, second) = (self.log_density.clone(), other.log_density.clone());
        let ranges = self.ranges.iter().zip(&other.ranges).map(|(a, b)| a.meet(b)).collect();
        (Arc::new(move |x| first(x) + second(x) - log_kappa), ranges)
    }

    fn overlap(&self, other: &Self) -> Result<Integral> {
        let (log_product, ranges) = self.times(other, 0.0);
        integrate(&*log_product, &ranges)
            .map_err(|cause| Error::Unsupported(format!("two densities have no overlap: {cause}")))
    }
}

/// The emission model of the paper's continuous automata: any [`Density`] for each state.
///
/// It has a word function, a reduced matrix, a product and every measure of distance.
/// [`integrated_distance`](crate::integrated_distance) adds the errors of the measures.
#[derive(Clone)]
pub struct Densities(Vec<Density>);

impl Densities {
    /// An emission model from its densities, which have the same number of columns.
    pub fn new(densities: impl Into<Vec<Density>>) -> Result<Self> {
        let densities = densities.into();
        match densities.first() {
            Some(first)
                if densities.iter().all(|other| other.ranges.len() == first.ranges.len()) =>
            {
                Ok(Self(densities))
            }
            _ => {
                Err(Error::InvalidModel("it needs densities that all have the same columns".into()))
            }
        }
    }

    /// ∫ Πᵢ·Πⱼ for each density i of this model and j of the other, with its error.
    pub fn overlaps(&self, other: &Self) -> Result<Array2<Integral>> {
        let overlaps = self.for_each_pair(other, Density::overlap)?;
        Ok(Array2::from_shape_vec((self.0.len(), other.0.len()), overlaps)
            .expect("one for each pair"))
    }

    fn for_each_pair<T: Send>(
        &self,
        other: &Self,
        work: impl Fn(&Density, &Density) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        if self.columns() != other.columns() {
            return Err(Error::Columns { expected: self.columns(), found: other.columns() });
        }
        let width = other.0.len();
        let pairs = (0..self.0.len() * width).into_par_iter();
        let results: Vec<_> =
            pairs.map(|pair| work(&self.0[pair / width], &other.0[pair % width])).collect();
        results.into_iter().collect()
    }
}

impl Emission for Densities {
    fn densities(&self) -> usize {
        self.0.len()
    }

    fn columns(&self) -> usize {
        self.0[0].ranges.len()
    }

    fn log_scores(&self, frames: ArrayView2<f64>, mut scores: ArrayViewMut2<f64>) {
        for ((row, density), score) in scores.indexed_iter_mut() {
            *score =
                self.0[density].log_score(&frames.row(row).to_vec()).unwrap_or(f64::NEG_INFINITY);
        }
    }

    fn check(&self, frames: ArrayView2<f64>) -> Result<()> {
        refuse_infinite(frames)?;
        let fails =
            |frame: Vec<f64>| self.0.iter().any(|density| density.log_score(&frame).is_err());
        match frames.outer_iter().position(|frame| fails(frame.to_vec())) {
            None => Ok(()),
            Some(row) => Err(Error::Value {
                row,
                column: 0,
                reason: "a density is infinite or undefined here".into(),
            }),
        }
    }

    fn mass(&self, density: DensityId) -> f64 {
        self.0[density.index()].mass.log.exp().min(1.0)
    }
}

impl Overlap for Densities {
    fn log_overlaps(&self, other: &Self) -> Result<Array2<f64>> {
        Ok(self.overlaps(other)?.map(|overlap| overlap.log))
    }

    fn log_self_overlaps(&self) -> Result<Array1<f64>> {
        self.0.iter().map(|density| Ok(density.overlap(density)?.log)).collect()
    }
}

impl Product for Densities {
    fn product(&self, other: &Self, log_kappa: f64) -> Result<Self> {
        let product = |a: &Density, b: &Density| {
            let (log_product, ranges) = a.times(b, log_kappa);
            Density::possibly_zero(log_product, ranges)
        };
        self.for_each_pair(other, product).map(Self)
    }
}
