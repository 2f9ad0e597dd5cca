//! Affine maps of frames.

use ndarray::{Array2, ArrayView2, Axis, concatenate, s};
use serde::{Deserialize, Serialize};

/// The map x ↦ A·x + b, held as the matrix [A b].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Vec<f32>>", into = "Vec<Vec<f32>>")]
pub struct Affine(Array2<f32>);

impl Affine {
    pub(crate) fn new(matrix: ArrayView2<f64>) -> Self {
        Self(matrix.mapv(|x| x as f32))
    }

    /// The columns that it takes.
    pub fn inputs(&self) -> usize {
        self.0.ncols() - 1
    }

    /// The columns that it gives.
    pub fn outputs(&self) -> usize {
        self.0.nrows()
    }

    /// The image of each row.
    pub fn apply(&self, frames: ArrayView2<f32>) -> Array2<f32> {
        let mut images = Array2::zeros((frames.nrows(), self.outputs())) + self.0.slice(s![.., -1]);
        ndarray::linalg::general_mat_mul(
            1.0,
            &frames,
            &self.0.slice(s![.., ..-1]).t(),
            1.0,
            &mut images,
        );
        images
    }

    /// The map that undoes a square one.
    pub(crate) fn inverse(&self) -> Option<Self> {
        let whole = self.0.mapv(f64::from);
        let linear = hmm_kernels::linalg::invert(whole.slice(s![.., ..-1])).ok()?;
        let offset = -linear.dot(&whole.slice(s![.., -1..]));
        Some(Self::new(concatenate![Axis(1), linear, offset].view()))
    }

    /// The map that applies this one, then `next`.
    pub(crate) fn then(&self, next: &Self) -> Self {
        let mut matrix = next.0.slice(s![.., ..-1]).dot(&self.0);
        matrix.slice_mut(s![.., -1]).scaled_add(1.0, &next.0.slice(s![.., -1]));
        Self(matrix)
    }
}

impl TryFrom<Vec<Vec<f32>>> for Affine {
    type Error = &'static str;

    fn try_from(rows: Vec<Vec<f32>>) -> Result<Self, Self::Error> {
        let width = rows.first().map_or(0, Vec::len);
        if width < 2
            || !rows.iter().all(|row| row.len() == width && row.iter().all(|x| x.is_finite()))
        {
            return Err("a transform needs rows of finite numbers, all of one length");
        }
        Ok(Self(Array2::from_shape_fn((rows.len(), width), |(i, j)| rows[i][j])))
    }
}

impl From<Affine> for Vec<Vec<f32>> {
    fn from(map: Affine) -> Self {
        map.0.outer_iter().map(|row| row.to_vec()).collect()
    }
}
