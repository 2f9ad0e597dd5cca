//! Constraints on covariance matrices.

use serde::{Deserialize, Serialize};

/// Which entries of a covariance matrix are free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// One variance for all columns.
    Spherical,
    /// A variance for each column.
    #[default]
    Diagonal,
    /// A whole matrix.
    Full,
}

impl Form {
    /// The number of values in which a covariance is held. A spherical one repeats its variance.
    pub(crate) fn width(self, columns: usize) -> usize {
        if self == Self::Full { columns * columns } else { columns }
    }

    /// The distance between one variance and the next among those values.
    pub(crate) fn diagonal_step(self, columns: usize) -> usize {
        if self == Self::Full { columns + 1 } else { 1 }
    }
}

/// Which components have the same covariance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tying {
    /// Each has its own.
    #[default]
    Separate,
    /// The components of a density share one.
    Components,
    /// All components of all densities share one.
    All,
}

/// The constraints that a model's covariances meet, and that training keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Which entries are free.
    pub form: Form,
    /// Which components share them.
    pub tying: Tying,
}

impl Shape {
    /// What other libraries call tied: one full matrix for all states if each is a plain Gaussian,
    /// and otherwise one for each state's components.
    pub fn tied(components: usize) -> Self {
        let tying = if components == 1 { Tying::All } else { Tying::Components };
        Self { form: Form::Full, tying }
    }
}

impl From<Form> for Shape {
    fn from(form: Form) -> Self {
        Self { form, tying: Tying::Separate }
    }
}
