//! A set of Gaussian mixtures, and the ways to build and read it.

use hmm_core::{DensityId, Error, Result};
use hmm_kernels::gaussian::{Gaussians, Tables};
use ndarray::{Array1, Array2, ArrayView2, ArrayView3};
use serde::{Deserialize, Serialize};

use crate::file::MixturesFile;
use crate::values::Values;
use crate::{Component, Covariance, Shape};

/// A set of densities, each a mixture of Gaussians. One component makes a plain Gaussian.
///
/// Densities may differ in their number of components, and their weights may add up to less than 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "MixturesFile", into = "MixturesFile")]
pub struct Mixtures {
    pub(crate) values: Values,
    /// Each component's L⁻¹, where L·Lᵀ is its covariance, laid out like the covariances.
    pub(crate) whitening: Vec<f64>,
    /// The logarithm of each component's weighted density at its mean.
    pub(crate) log_peaks: Vec<f64>,
    pub(crate) log_weights: Vec<f64>,
    pub(crate) tables: Tables,
}

impl PartialEq for Mixtures {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

impl Mixtures {
    /// A model from each density's components. If any covariance is full, all become so.
    pub fn new(densities: Vec<Vec<Component>>) -> Result<Self> {
        Values::gather(&densities)?.build()
    }

    /// Plain Gaussians from their means and variances, both densities × columns.
    pub fn diagonal(means: ArrayView2<f64>, variances: ArrayView2<f64>) -> Result<Self> {
        Self::plain(means, variances.outer_iter().map(|row| Covariance::Diagonal(row.to_owned())))
    }

    /// Plain Gaussians from their means and covariances (densities × columns × columns).
    pub fn full(means: ArrayView2<f64>, covariances: ArrayView3<f64>) -> Result<Self> {
        Self::plain(means, covariances.outer_iter().map(|own| Covariance::Full(own.to_owned())))
    }

    fn plain(
        means: ArrayView2<f64>,
        covariances: impl ExactSizeIterator<Item = Covariance>,
    ) -> Result<Self> {
        if means.nrows() != covariances.len() {
            return Err(Error::InvalidModel(format!(
                "there are {} means, but {} covariances",
                means.nrows(),
                covariances.len()
            )));
        }
        let densities = means.outer_iter().zip(covariances).map(|(mean, covariance)| {
            vec![Component { weight: 1.0, mean: mean.to_owned(), covariance }]
        });
        Self::new(densities.collect())
    }

    /// A model of standard normal components, as a template for [`seed`](hmm_core::Learn::seed).
    pub fn standard(
        densities: usize,
        components: usize,
        columns: usize,
        shape: Shape,
    ) -> Result<Self> {
        let component = Component {
            weight: 1.0 / components as f64,
            mean: Array1::zeros(columns),
            covariance: Covariance::Diagonal(Array1::ones(columns)),
        };
        Self::shaped(vec![vec![component; components]; densities], shape)
    }

    /// The constraints on the covariances.
    pub fn shape(&self) -> Shape {
        self.values.shape
    }

    /// The number of components in a density.
    pub fn component_count(&self, density: DensityId) -> usize {
        self.values.range(density.index()).len()
    }

    /// A density's components.
    pub fn components(&self, density: DensityId) -> Vec<Component> {
        self.values.range(density.index()).map(|k| self.values.component(k)).collect()
    }

    /// Every density's components.
    pub(crate) fn unpacked(&self) -> impl Iterator<Item = Vec<Component>> + '_ {
        (0..self.values.ranges().len()).map(|density| self.components(DensityId::new(density)))
    }

    /// The mean of a whole density.
    pub fn mean(&self, density: DensityId) -> Array1<f64> {
        Component::merged(&self.components(density)).mean
    }

    /// The covariance of a whole density, with the spread between its components.
    pub fn covariance(&self, density: DensityId) -> Array2<f64> {
        let mut parts = self.components(density);
        for part in &mut parts {
            part.covariance = Covariance::Full(part.covariance.matrix());
        }
        Component::merged(&parts).covariance.matrix()
    }

    /// The model as the kernels see it.
    #[inline]
    pub(crate) fn gaussians(&self) -> Gaussians<'_> {
        let Self { values, whitening, log_peaks, log_weights, tables } = self;
        let Values { columns, bounds, means, covariances, .. } = values;
        Gaussians {
            columns: *columns,
            bounds,
            means,
            covariances,
            whitening,
            log_weights,
            log_peaks,
            tables,
        }
    }

    pub(crate) fn whitening(&self, component: usize) -> &[f64] {
        let width = self.values.width();
        &self.whitening[component * width..][..width]
    }
}
