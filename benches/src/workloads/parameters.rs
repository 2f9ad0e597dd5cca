//! Random parameters, as the arrays that other libraries take.

use anyhow::Result;
use markova::gmm::{Component, Covariance, Mixtures};
use ndarray::{Array, Array1, Array2, Array3, Array4, Axis, Dimension, ShapeBuilder, s};
use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::StandardNormal;

use super::{Emits, Graph, Shape, Snag};

/// The chance of entering a state that scaled arithmetic could lose.
const RARE: f64 = 1e-200;

/// Emission parameters as the arrays that other libraries take.
#[derive(Clone, Debug)]
pub enum Parameters {
    /// States × symbols.
    Table(Array2<f64>),
    /// Poisson rates, states × columns.
    Rates(Array2<f64>),
    /// Multinomial probabilities, states × categories.
    Shares(Array2<f64>),
    /// Gaussian mixtures.
    Gaussians {
        /// States × components.
        weights: Array2<f64>,
        /// States × components × columns.
        means: Array3<f64>,
        /// Their shapes.
        spreads: Spreads,
    },
}

/// The shapes of Gaussians.
#[derive(Clone, Debug)]
pub enum Spreads {
    /// States × components × columns.
    Variances(Array3<f64>),
    /// States × components × columns × columns.
    Covariances(Array4<f64>),
}

/// Start probabilities and transitions.
pub(crate) fn graph(shape: Shape, rng: &mut StdRng) -> (Array1<f64>, Array2<f64>) {
    let states = shape.states;
    if shape.graph == Graph::LeftRight {
        let (mut transitions, moving) =
            (Array2::eye(states), (states as f64 / shape.length as f64).min(0.5));
        for state in 1..states {
            transitions[[state - 1, state - 1]] = 1.0 - moving;
            transitions[[state - 1, state]] = moving;
        }
        return (Array1::from_shape_fn(states, |state| f64::from(state == 0)), transitions);
    }
    let (mut moves, mut start) = (chances((states, states), rng), chances((1, states), rng));
    for (from, mut row) in moves.outer_iter_mut().enumerate() {
        let far =
            (shape.graph == Graph::Sparse).then(|| [0; 2].map(|_| rng.random_range(0..states)));
        for (to, chance) in row.indexed_iter_mut() {
            *chance *= f64::from(match far {
                Some(far) => to == (from + 1) % states || far.contains(&to),
                None => shape.is_dense() || from.abs_diff(to) <= 2,
            });
        }
    }
    let stay = if shape.graph == Graph::Restless { 0.0 } else { 0.7 };
    let mut transitions = normalised(moves) * (1.0 - stay) + Array2::<f64>::eye(states) * stay;
    if shape.snag == Some(Snag::Underflow) {
        transitions.slice_mut(s![1.., 0]).mapv_inplace(|chance| chance * RARE);
        start[[0, 0]] *= RARE;
    }
    (normalised(start).remove_axis(Axis(0)), normalised(transitions))
}

fn normalised(weights: Array2<f64>) -> Array2<f64> {
    &weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1))
}

/// Random rows that add up to 1.
fn chances(shape: (usize, usize), rng: &mut StdRng) -> Array2<f64> {
    normalised(Array2::from_shape_simple_fn(shape, || 0.01 - (1.0 - rng.random::<f64>()).ln()))
}

fn normal<D: Dimension>(shape: impl ShapeBuilder<Dim = D>, rng: &mut StdRng) -> Array<f64, D> {
    Array::from_shape_simple_fn(shape, || rng.sample(StandardNormal))
}

impl Parameters {
    pub(crate) fn random(states: usize, emits: Emits, rng: &mut StdRng) -> Self {
        let (columns, components, spreads) = match emits {
            Emits::Symbols(symbols) => return Self::Table(chances((states, symbols), rng)),
            Emits::Poisson(columns) => {
                return Self::Rates(normal((states, columns), rng).exp() * 10.0);
            }
            Emits::Multinomial(columns) => return Self::Shares(chances((states, columns), rng)),
            Emits::Diagonal { columns, components } => {
                let shape = (states, components, columns);
                let variances = Array3::from_shape_simple_fn(shape, || rng.random_range(0.5..1.5));
                (columns, components, Spreads::Variances(variances))
            }
            Emits::Full(columns) => {
                let mut covariances = Array4::zeros((states, 1, columns, columns));
                for state in 0..states {
                    let root = normal((columns, columns), rng);
                    let matrix = root.dot(&root.t()) / columns as f64 + Array2::<f64>::eye(columns);
                    covariances
                        .slice_mut(s![state, 0, .., ..])
                        .assign(&((&matrix + &matrix.t()) / 4.0));
                }
                (columns, 1, Spreads::Covariances(covariances))
            }
        };
        let (weights, means) =
            (chances((states, components), rng), normal((states, components, columns), rng));
        Self::Gaussians { weights, means, spreads }
    }
}

/// The mixtures that some arrays describe.
pub fn mixtures(weights: &Array2<f64>, means: &Array3<f64>, spreads: &Spreads) -> Result<Mixtures> {
    let component = |state: usize, k: usize| Component {
        weight: weights[[state, k]],
        mean: means.slice(s![state, k, ..]).to_owned(),
        covariance: match spreads {
            Spreads::Variances(all) => Covariance::Diagonal(all.slice(s![state, k, ..]).to_owned()),
            Spreads::Covariances(all) => {
                Covariance::Full(all.slice(s![state, k, .., ..]).to_owned())
            }
        },
    };
    let density = |state: usize| (0..weights.ncols()).map(|k| component(state, k)).collect();
    Ok(Mixtures::new((0..weights.nrows()).map(density).collect())?)
}
