//! From a front end's frames to those that the densities model, and learning how to get there.

mod affine;
mod constrained;
mod lda;
mod normaliser;

pub use affine::Affine;
pub(crate) use constrained::{Gaussians, Regression};
pub(crate) use lda::Scatter;
use ndarray::{Array2, ArrayView2};
pub use normaliser::Normaliser;
use serde::{Deserialize, Serialize};

use crate::features::{deltas, splice};

/// How each frame comes to describe its neighbourhood.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Projection {
    /// It is followed by its slopes up to this order.
    Deltas(u8),
    /// The frames around it are put side by side and mapped to fewer columns.
    Spliced {
        /// The frames on each side.
        reach: u8,
        /// The map.
        map: Affine,
    },
}

impl Projection {
    /// The projected frames.
    pub fn apply(&self, frames: ArrayView2<f32>) -> Array2<f32> {
        match self {
            Self::Deltas(order) => deltas(frames, usize::from(*order)),
            Self::Spliced { reach, map } => map.apply(splice(frames, usize::from(*reach)).view()),
        }
    }

    /// The columns that it makes of so many, unless it cannot take them.
    pub fn width(&self, columns: usize) -> Option<usize> {
        match self {
            Self::Deltas(order) => Some(columns * (usize::from(*order) + 1)),
            Self::Spliced { reach, map } => {
                (map.inputs() == columns * (2 * usize::from(*reach) + 1)).then(|| map.outputs())
            }
        }
    }
}
