//! Models made from other models.

use hmm_core::{Emission, Error, Result};
use ndarray::{Array1, ArrayView1, Axis, aview1};

use crate::values::Values;
use crate::{Component, Covariance, Form, Mixtures, Shape};

/// A split moves each half this many deviations from the mean.
const SPLIT_OFFSET: f64 = 0.2;

impl Mixtures {
    /// A model from components, whose covariances are cut down and averaged to have a shape.
    pub(crate) fn shaped(mut densities: Vec<Vec<Component>>, shape: Shape) -> Result<Self> {
        for Component { covariance, .. } in densities.iter_mut().flatten() {
            let variances = covariance.variances();
            *covariance = match shape.form {
                Form::Full => Covariance::Full(covariance.matrix()),
                Form::Spherical if variances.iter().any(|v| *v != variances[0]) => {
                    let mean = variances.sum() / variances.len() as f64;
                    Covariance::Diagonal(Array1::from_elem(variances.len(), mean))
                }
                _ => Covariance::Diagonal(variances.to_owned()),
            };
        }
        let separate = Values { shape, ..Values::gather(&densities)? };
        let mut values = separate.clone();
        for sharers in separate.sharers().filter(|sharers| sharers.len() > 1) {
            let total: f64 = separate.weights[sharers.clone()].iter().sum();
            // Averaging the differences leaves equal covariances exactly as they are.
            let first = aview1(separate.covariance(sharers.start));
            let mut average = first.to_owned();
            for k in sharers.clone().filter(|&k| separate.weights[k] > 0.0) {
                let difference = &aview1(separate.covariance(k)) - &first;
                average.scaled_add(separate.weights[k] / total, &difference);
            }
            values.share(sharers, &average.to_vec());
        }
        values.build()
    }

    /// This model under other constraints. Entries that the form lacks are dropped, and values that
    /// come to be shared are averaged.
    pub fn with_shape(&self, shape: Shape) -> Result<Self> {
        Self::shaped(self.unpacked().collect(), shape)
    }

    fn map_components(&self, change: impl Fn(Component) -> Component) -> Vec<Vec<Component>> {
        self.unpacked().map(|density| density.into_iter().map(&change).collect()).collect()
    }

    /// The distribution of some columns, in the order given.
    pub fn marginal(&self, columns: &[usize]) -> Result<Self> {
        let width = self.columns();
        let wrong =
            |(at, column): (usize, &usize)| *column >= width || columns[..at].contains(column);
        if columns.is_empty() || columns.iter().enumerate().any(wrong) {
            return Err(Error::Unsupported(format!(
                "a marginal needs distinct columns from 0 to {}, not {columns:?}",
                width - 1
            )));
        }
        let cut = |Component { weight, mean, covariance }| Component {
            weight,
            mean: mean.select(Axis(0), columns),
            covariance: match covariance {
                Covariance::Diagonal(own) => Covariance::Diagonal(own.select(Axis(0), columns)),
                Covariance::Full(own) => {
                    Covariance::Full(own.select(Axis(0), columns).select(Axis(1), columns))
                }
            },
        };
        Self::shaped(self.map_components(cut), self.shape())
    }

    /// Each column's variance within a component: a weighted mean in each density, and the plain
    /// mean of those.
    pub fn pooled_variances(&self) -> Array1<f64> {
        let centred = |component| Component { mean: Array1::zeros(self.columns()), ..component };
        let mut total = Array1::zeros(self.columns());
        for density in self.map_components(centred) {
            total += &Component::merged(&density).covariance.variances();
        }
        total / self.densities() as f64
    }

    /// This model blurred by independent noise with a variance for each column. Widening two models
    /// by v turns the Σ₁+Σ₂ of their overlaps into Σ₁+Σ₂+2v.
    pub fn widened(&self, variances: ArrayView1<f64>) -> Result<Self> {
        if variances.len() != self.columns() {
            return Err(Error::Columns { expected: self.columns(), found: variances.len() });
        }
        let mut values = self.values.clone();
        if values.shape.form == Form::Spherical {
            values.shape.form = Form::Diagonal;
        }
        let (width, step) = (values.width(), values.shape.form.diagonal_step(values.columns));
        for covariance in values.covariances.chunks_mut(width) {
            covariance.iter_mut().step_by(step).zip(variances).for_each(|(own, more)| *own += more);
        }
        values.build()
    }

    /// Grows every density to at least this many components, by halving its heaviest again and
    /// again. The halves lie a fifth of a deviation to either side; training then moves them apart.
    pub fn split(&self, components: usize) -> Result<Self> {
        let grow = |mut density: Vec<Component>| {
            while density.len() < components {
                let lighter =
                    |a: &&mut Component, b: &&mut Component| a.weight.total_cmp(&b.weight);
                let heaviest =
                    density.iter_mut().rev().max_by(lighter).expect("it has a component");
                // Halving again by the same offset would put two of the quarters on one spot.
                let offset = heaviest.covariance.variances().sqrt()
                    * (SPLIT_OFFSET * (1.0 + heaviest.weight) / 2.0);
                heaviest.weight /= 2.0;
                let half = Component { mean: &heaviest.mean + &offset, ..heaviest.clone() };
                heaviest.mean -= &offset;
                density.push(half);
            }
            density
        };
        Self::shaped(self.unpacked().map(grow).collect(), self.shape())
    }
}
