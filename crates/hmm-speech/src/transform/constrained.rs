//! Maps of the features that raise their likelihood under diagonal Gaussians, after Gales (1998).
//!
//! The map W = [A b] maximises β·ln |det A| − ½·Σᵢ (wᵢ·Gᵢ·wᵢᵀ − 2·wᵢ·kᵢᵀ), a row wᵢ at a time.
//! With a speaker's frames and their Gaussians' means as targets that is fMLLR. With everybody's
//! deviations from those means and no targets it is MLLT, which makes covariances nearly diagonal.

use gmm::Mixtures;
use hmm_core::{DensityId, Emission};
use hmm_kernels::linalg::{Singular, cholesky, invert, invert_lower};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::Affine;

/// Passes over the rows.
const SWEEPS: usize = 20;
/// Frames whose products are held at once.
const BLOCK: usize = 256;

/// The components of diagonal mixtures, one to a row.
pub(crate) struct Gaussians {
    /// Each density's components as densities of their own, and the first one's row.
    apart: Vec<(Mixtures, usize)>,
    weights: Array1<f32>,
    means: Array2<f32>,
    precisions: Array2<f32>,
}

impl Gaussians {
    pub fn new(mixtures: &Mixtures) -> hmm_core::Result<Self> {
        let (mut apart, mut all) = (Vec::new(), Vec::new());
        for density in (0..mixtures.densities()).map(DensityId::new) {
            let components = mixtures.components(density);
            apart.push((
                Mixtures::new(components.iter().map(|one| vec![one.clone()]).collect())?,
                all.len(),
            ));
            all.extend(components);
        }
        let shape = (all.len(), mixtures.columns());
        Ok(Self {
            apart,
            weights: all.iter().map(|one| one.weight as f32).collect(),
            means: Array2::from_shape_fn(shape, |(k, i)| all[k].mean[i] as f32),
            precisions: Array2::from_shape_fn(shape, |(k, i)| {
                all[k].covariance.variances()[i].recip() as f32
            }),
        })
    }

    /// The likeliest component of each frame's density.
    fn nearest(&self, frames: ArrayView2<f32>, densities: &[DensityId]) -> Vec<usize> {
        let (frames, mut nearest) = (frames.mapv(f64::from), Vec::with_capacity(densities.len()));
        for run in densities.chunk_by(PartialEq::eq) {
            let (components, first) = &self.apart[run[0].index()];
            let mut scores = Array2::zeros((run.len(), components.densities()));
            components.log_scores(
                frames.slice(s![nearest.len()..nearest.len() + run.len(), ..]),
                scores.view_mut(),
            );
            nearest.extend(scores.outer_iter().map(|row| {
                first + (0..row.len()).max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap_or(0)
            }));
        }
        nearest
    }
}

/// β, and for each row of the map its G (as a packed lower triangle) and its k.
#[derive(Clone)]
pub(crate) struct Regression {
    pub frames: f64,
    g: Array2<f64>,
    k: Array2<f64>,
}

fn packed(row: usize, column: usize) -> usize {
    let (row, column) = (row.max(column), row.min(column));
    row * (row + 1) / 2 + column
}

impl Regression {
    pub fn new(columns: usize) -> Self {
        let (g, k) = (
            Array2::zeros((columns, packed(columns + 1, 0))),
            Array2::zeros((columns, columns + 1)),
        );
        Self { frames: 0.0, g, k }
    }

    /// The sums for one frame drawn from the model itself, whose best map is the identity.
    pub fn expected(gaussians: &Gaussians) -> Self {
        let Gaussians { weights, means, precisions, .. } = gaussians;
        let mut sums = Self::new(means.ncols());
        let weighted = precisions * &(weights / weights.sum()).insert_axis(Axis(1));
        sums.add(means.view(), weighted.view(), Some(means.view()));
        for ((row, column), spread) in weighted.t().dot(&precisions.recip()).indexed_iter() {
            sums.g[[row, packed(column, column)]] += f64::from(*spread);
        }
        Self { frames: 1.0, ..sums }
    }

    /// Adds frames for fMLLR. `adapted` are the same frames under the best map so far.
    pub fn add_speech(
        &mut self,
        gaussians: &Gaussians,
        (frames, adapted): (ArrayView2<f32>, ArrayView2<f32>),
        densities: &[DensityId],
    ) {
        let nearest = gaussians.nearest(adapted, densities);
        let means = gaussians.means.select(Axis(0), &nearest);
        self.add(frames, gaussians.precisions.select(Axis(0), &nearest).view(), Some(means.view()));
    }

    /// Adds frames for MLLT.
    pub fn add_deviations(
        &mut self,
        gaussians: &Gaussians,
        frames: ArrayView2<f32>,
        densities: &[DensityId],
    ) {
        let nearest = gaussians.nearest(frames, densities);
        let deviations = &frames - &gaussians.means.select(Axis(0), &nearest);
        self.add(deviations.view(), gaussians.precisions.select(Axis(0), &nearest).view(), None);
    }

    /// Adds other sums, as if they came from `times` as many frames.
    pub fn merge(&mut self, other: &Self, times: f64) {
        self.frames += times * other.frames;
        self.g.scaled_add(times, &other.g);
        self.k.scaled_add(times, &other.k);
    }

    fn add(
        &mut self,
        inputs: ArrayView2<f32>,
        precisions: ArrayView2<f32>,
        targets: Option<ArrayView2<f32>>,
    ) {
        let mut extended = Array2::ones((inputs.nrows(), inputs.ncols() + 1));
        extended.slice_mut(s![.., ..-1]).assign(&inputs);
        if let Some(targets) = targets {
            self.k += &(&precisions * &targets).t().dot(&extended).mapv(f64::from);
        }
        let (mut g, mut products) = (Array2::zeros(self.g.dim()), Vec::new());
        for (block, precisions) in extended
            .axis_chunks_iter(Axis(0), BLOCK)
            .zip(precisions.axis_chunks_iter(Axis(0), BLOCK))
        {
            products.clear();
            for frame in block.as_slice().expect("a new array").chunks_exact(block.ncols()) {
                for (at, x) in frame.iter().enumerate() {
                    products.extend(frame[..=at].iter().map(|y| x * y));
                }
            }
            let products =
                ArrayView2::from_shape((block.nrows(), g.ncols()), &products).expect("whole rows");
            general_mat_mul(1.0, &precisions.t(), &products, 1.0, &mut g);
        }
        self.g.zip_mut_with(&g, |sum, &more| *sum += f64::from(more));
        self.frames += inputs.nrows() as f64;
    }

    /// The best map.
    pub fn solve(&self) -> Result<Affine, Singular> {
        let size = self.k.nrows();
        let inverse_of = |g: ndarray::ArrayView1<f64>| {
            let g = Array2::from_shape_fn((size + 1, size + 1), |(i, j)| g[packed(i, j)]);
            let root = invert_lower(cholesky(g.view())?.view())?;
            Ok(root.t().dot(&root))
        };
        let inverses = self.g.outer_iter().map(inverse_of).collect::<Result<Vec<_>, _>>()?;
        let mut map = Array2::from_shape_fn((size, size + 1), |(i, j)| f64::from(i == j));
        for _ in 0..SWEEPS {
            // Row i of A⁻ᵀ is in proportion to the cofactors of row i of A.
            let mut cofactors = invert(map.slice(s![.., ..-1]).t())?;
            for (i, inverse) in inverses.iter().enumerate() {
                let own = cofactors.row(i).to_owned();
                let (along, base) =
                    (inverse.slice(s![.., ..-1]).dot(&own), inverse.dot(&self.k.row(i)));
                let (a, b) = (own.dot(&along.slice(s![..-1])), own.dot(&base.slice(s![..-1])));
                let step = ((b * b + 4.0 * a * self.frames).sqrt() - b) / (2.0 * a);
                let row = along * step + base;
                // Sherman and Morrison's update for the changed row.
                let change = cofactors.dot(&(&row - &map.row(i)).slice(s![..-1]));
                for (mut cofactors, share) in cofactors.outer_iter_mut().zip(&change) {
                    cofactors.scaled_add(-share / (1.0 + change[i]), &own);
                }
                map.row_mut(i).assign(&row);
            }
        }
        map.iter().all(|x| x.is_finite()).then(|| Affine::new(map.view())).ok_or(Singular)
    }
}
