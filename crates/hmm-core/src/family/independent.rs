//! The emission model of a [`Distribution`]: scoring, drawing and comparing.

use hmm_kernels::elementwise::all;
use hmm_kernels::series::Series;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2};
use rand::Rng;

use super::run::Run;
use super::{Distribution, in_range, sorted_sample};
use crate::{
    Cumulative, DensityId, Domain, Emission, Error, Overlap, Product, Result, SUM_TOLERANCE,
    Sample, Sequences,
};

/// An emission model with one [`Distribution`] for each density and column. Columns are
/// independent given the state, and a missing value is left out of its frame's product.
#[derive(Clone, Debug, PartialEq)]
pub struct Independent<D> {
    /// For each column, each density's distribution.
    pub(super) columns: Vec<Vec<D>>,
    /// Each density's total, which is 1 except in a product.
    pub(super) masses: Vec<f64>,
}

impl<D: Distribution> Independent<D> {
    /// A model of one column, from each density's distribution.
    pub fn new(distributions: Vec<D>) -> Result<Self> {
        Self::from_columns(vec![distributions])
    }

    /// A model of several columns, each with a distribution for every density.
    pub fn from_columns(columns: Vec<Vec<D>>) -> Result<Self> {
        let densities = columns.first().map_or(0, Vec::len);
        if densities == 0 || columns.iter().any(|column| column.len() != densities) {
            return Err(Error::InvalidModel(format!(
                "{} emissions need a column and a state at least, and every state in every column",
                D::NAME
            )));
        }
        for column in &columns {
            for (density, distribution) in column.iter().enumerate() {
                check_parameters::<D>(&distribution.parameters(), density)?;
            }
        }
        Ok(Self { columns, masses: vec![1.0; densities] })
    }

    /// This model with each density scaled to a total of at most 1. The rest is the chance that the
    /// automaton hangs.
    pub(crate) fn with_masses(self, masses: Vec<f64>) -> Result<Self> {
        let in_range = |mass: &f64| (0.0..=1.0 + SUM_TOLERANCE).contains(mass);
        if masses.len() != self.densities() || !masses.iter().all(in_range) {
            let message = format!("each of {} states needs a mass from 0 to 1", self.densities());
            return Err(Error::InvalidModel(message));
        }
        Ok(Self { masses, ..self })
    }

    /// The distribution of some columns, in the order given.
    pub fn marginal(&self, columns: &[usize]) -> Result<Self> {
        let column = |&column: &usize| {
            let fault = || Error::Unsupported(format!("the model has no column {}", column + 1));
            self.columns.get(column).cloned().ok_or_else(fault)
        };
        let columns = columns.iter().map(column).collect::<Result<_>>()?;
        Self::from_columns(columns)?.with_masses(self.masses.clone())
    }

    /// A model of one column, from each density's values of [`Distribution::PARAMETERS`].
    pub fn from_values<const P: usize>(densities: &[[f64; P]]) -> Result<Self> {
        let build = |(density, values): (usize, &[f64; P])| build(values, density);
        Self::new(densities.iter().enumerate().map(build).collect::<Result<_>>()?)
    }

    /// A model to [seed](crate::Learn::seed) for all of the data's columns. Every density is what
    /// `guess` makes of a column's [`sorted_sample`], which is empty if no value is known.
    pub fn guessed(
        data: &Sequences,
        densities: usize,
        guess: impl Fn(usize, &[f64]) -> D,
    ) -> Result<Self> {
        let frames = data.frames();
        Self::check_values(frames)?;
        let column = |c| vec![guess(c, &sorted_sample(frames.column(c))); densities];
        Self::from_columns((0..data.columns()).map(column).collect())
    }

    /// One density's distribution of one column.
    pub fn distribution(&self, density: DensityId, column: usize) -> &D {
        &self.columns[column][density.index()]
    }

    /// Refuses the first value outside the family's domain, with its row and column.
    pub fn check_values(frames: ArrayView2<f64>) -> Result<()> {
        let fine = |x: f64| x.is_nan() | (x.is_finite() & D::accepts(x));
        if frames.as_slice().is_some_and(|values| all(values, fine)) {
            return Ok(());
        }
        frames.indexed_iter().find(|(_, x)| !fine(**x)).map_or(Ok(()), |((row, column), x)| {
            Err(Error::Value { row, column, reason: format!("{x} is not {}", D::DOMAIN) })
        })
    }

    fn log_overlap(&self, i: usize, other: &Self, j: usize) -> Result<f64> {
        let columns = self.columns.iter().zip(&other.columns).map(|(a, b)| a[i].log_overlap(&b[j]));
        Ok(columns.sum::<Result<f64>>()? + self.masses[i].ln() + other.masses[j].ln())
    }
}

/// A density's distribution, from values that may be out of range.
pub(super) fn build<D: Distribution>(values: &[f64], density: usize) -> Result<D> {
    check_parameters::<D>(values, density).map(|()| D::from_parameters(values))
}

fn check_parameters<D: Distribution>(values: &[f64], density: usize) -> Result<()> {
    if values.len() != D::PARAMETERS.len() {
        let (name, expected, found) = (D::NAME, D::PARAMETERS.len(), values.len());
        let message = format!("{name} has {expected} parameters, but state {density} has {found}");
        return Err(Error::InvalidModel(message));
    }
    for (&(name, _, domain), &value) in D::PARAMETERS.iter().zip(values) {
        let range = match domain {
            _ if in_range(domain, value) => continue,
            Domain::Real | Domain::Angle => "a finite number",
            Domain::Positive | Domain::Covariance => "a finite number above 0",
            Domain::Simplex => "between 0 and 1",
        };
        let message = format!("`{name}` of state {density} is {value}, but must be {range}");
        return Err(Error::InvalidModel(message));
    }
    Ok(())
}

impl<D: Distribution> Emission for Independent<D> {
    fn densities(&self) -> usize {
        self.columns[0].len()
    }

    fn columns(&self) -> usize {
        self.columns.len()
    }

    fn log_scores(&self, frames: ArrayView2<f64>, scores: ArrayViewMut2<f64>) {
        let scores = scores.into_slice().expect("blocks are contiguous");
        let frames = frames.to_slice().expect("blocks are contiguous");
        let runs = frames.chunks(Series::RUN * self.columns());
        for (frames, scores) in runs.zip(scores.chunks_mut(Series::RUN * self.densities())) {
            Run::new(self, frames).score(scores);
        }
    }

    fn mass(&self, density: DensityId) -> f64 {
        self.masses[density.index()]
    }

    fn check(&self, frames: ArrayView2<f64>) -> Result<()> {
        Self::check_values(frames)
    }
}

impl<D: Distribution> Sample for Independent<D> {
    fn sample(&self, density: DensityId, frame: &mut [f64], rng: &mut dyn Rng) {
        for (x, distributions) in frame.iter_mut().zip(&self.columns) {
            *x = distributions[density.index()].draw(rng);
        }
    }
}

impl<D: Distribution> Cumulative for Independent<D> {
    fn cumulative(&self, density: DensityId, frame: &[f64], column: usize) -> Option<(f64, f64)> {
        let x = Some(frame[column]).filter(|x| !x.is_nan())?;
        self.distribution(density, column).cumulative(x)
    }
}

impl<D: Distribution> Overlap for Independent<D> {
    fn log_overlaps(&self, other: &Self) -> Result<Array2<f64>> {
        if self.columns() != other.columns() {
            return Err(Error::Unsupported(format!(
                "a model of {} columns cannot be compared with one of {}",
                self.columns(),
                other.columns()
            )));
        }
        let mut overlaps = Array2::zeros((self.densities(), other.densities()));
        for ((i, j), overlap) in overlaps.indexed_iter_mut() {
            *overlap = self.log_overlap(i, other, j)?;
        }
        Ok(overlaps)
    }

    fn log_self_overlaps(&self) -> Result<Array1<f64>> {
        (0..self.densities()).map(|i| self.log_overlap(i, self, i)).collect()
    }
}

impl<D: Distribution> Product for Independent<D> {
    fn product(&self, other: &Self, log_kappa: f64) -> Result<Self> {
        let overlaps = self.log_overlaps(other)?;
        let column = |(first, second): (&Vec<D>, &Vec<D>)| {
            first.iter().flat_map(|a| second.iter().map(|b| a.product(b))).collect::<Option<_>>()
        };
        let columns = self.columns.iter().zip(&other.columns).map(column).collect::<Option<_>>();
        let columns = columns.ok_or_else(|| {
            Error::Unsupported(format!("a product of {0} emissions is not {0}", D::NAME))
        })?;
        let masses = overlaps.iter().map(|overlap| (overlap - log_kappa).exp()).collect();
        Self::from_columns(columns)?.with_masses(masses).map_err(|_| {
            Error::Unsupported("a product of densities has a mass above 1; give a larger κ".into())
        })
    }
}
