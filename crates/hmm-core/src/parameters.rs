//! A model's parameters as a list, for counting, reporting, reordering and standard errors.

use serde::{Deserialize, Serialize};

use crate::{DensityId, Result};

/// A kind of parameter, which can be frozen as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    /// Start probabilities.
    Start,
    /// Transition and end probabilities, and the effects of covariates on them.
    Transitions,
    /// Explicit state durations.
    Durations,
    /// Means, rates, intercepts and mean directions.
    Means,
    /// Variances, covariances, scales and concentrations.
    Variances,
    /// Mixture weights, symbol probabilities and masses at zero.
    Weights,
    /// Degrees of freedom, dispersions and other shapes.
    Shapes,
    /// Regression and autoregression coefficients.
    Coefficients,
}

impl Group {
    /// Every group.
    pub const ALL: [Self; 8] = [
        Self::Start,
        Self::Transitions,
        Self::Durations,
        Self::Means,
        Self::Variances,
        Self::Weights,
        Self::Shapes,
        Self::Coefficients,
    ];
}

/// The values that a [`Parameter`] can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Any numbers.
    Real,
    /// Numbers above 0.
    Positive,
    /// Angles in radians.
    Angle,
    /// Probabilities with a fixed total. A zero among them is structural.
    Simplex,
    /// A symmetric positive-definite matrix, row by row.
    Covariance,
}

/// A vector of values that belong together, such as one density's mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// What a report calls it, such as `mean`, or `component 2 mean` in a mixture.
    pub name: String,
    /// Its kind.
    pub group: Group,
    /// The density that it belongs to, or `None` when all share it. In a model with
    /// [memory](crate::Emission::memory) this is the state.
    pub owner: Option<DensityId>,
    /// The values it can take.
    pub domain: Domain,
    /// The data column that each value describes (each row, for a covariance); empty when the
    /// values are not by column.
    pub columns: Vec<usize>,
    /// Its values.
    pub values: Vec<f64>,
}

/// An emission model that can list its parameters.
pub trait Parametric: Sized {
    /// Every parameter that training can change, each once.
    fn parameters(&self) -> Vec<Parameter>;

    /// This model with other values. `parameters` is its own list, changed only in its values.
    fn with_parameters(&self, parameters: &[Parameter]) -> Result<Self>;

    /// The model whose density k is this one's `owners[k]`.
    fn select(&self, owners: &[DensityId]) -> Result<Self>;
}
