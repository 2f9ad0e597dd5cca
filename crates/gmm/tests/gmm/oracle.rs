//! Random models, and textbook formulas that share nothing with the crate's.

use std::f64::consts::TAU;

use gmm::{Component, Covariance, Form, Mixtures, Shape, Tying};
use hmm_core::{DensityId, Emission, Sample};
use ndarray::{Array, Array1, Array2, ArrayView1, Axis, Dimension, ShapeBuilder};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub const FIRST: DensityId = DensityId(0);

pub fn seeded(seed: u64) -> StdRng {
    StdRng::seed_from_u64(seed)
}

pub fn shapes() -> impl Iterator<Item = Shape> {
    let tyings = [Tying::Separate, Tying::Components, Tying::All];
    let forms = [Form::Spherical, Form::Diagonal, Form::Full];
    forms.into_iter().flat_map(move |form| tyings.map(|tying| Shape { form, tying }))
}

pub fn normal<D: Dimension>(shape: impl ShapeBuilder<Dim = D>, rng: &mut StdRng) -> Array<f64, D> {
    Array::from_shape_simple_fn(shape, || rng.sample(StandardNormal))
}

/// A model with so many components in each density. Weights add up to less than 1.
pub fn model(
    counts: &[usize],
    columns: usize,
    shape: impl Into<Shape>,
    rng: &mut StdRng,
) -> Mixtures {
    let mut component = |count: usize| {
        let root = normal((columns, columns), rng);
        Component {
            weight: rng.random_range(0.3..1.0) / count as f64,
            mean: normal(columns, rng),
            covariance: Covariance::Full(
                root.dot(&root.t()) / columns as f64 + Array2::<f64>::eye(columns) * 0.3,
            ),
        }
    };
    let densities = counts.iter().map(|&count| (0..count).map(|_| component(count)).collect());
    Mixtures::new(densities.collect()).unwrap().with_shape(shape.into()).unwrap()
}

pub fn densities(model: &Mixtures) -> Vec<Vec<Component>> {
    (0..model.densities()).map(|density| model.components(DensityId::new(density))).collect()
}

pub fn draw(model: &Mixtures, rows: usize, rng: &mut StdRng) -> Array2<f64> {
    let mut points = Array2::zeros((rows, model.columns()));
    for mut point in points.rows_mut() {
        let density = DensityId::new(rng.random_range(0..model.densities()));
        model.sample(density, point.as_slice_mut().unwrap(), rng);
    }
    points
}

pub fn with_gaps(points: &Array2<f64>, chance: f64, rng: &mut StdRng) -> Array2<f64> {
    points.mapv(|x| if rng.random_bool(chance) { f64::NAN } else { x })
}

/// The inverse and the log determinant of a positive-definite matrix, by Gauss-Jordan elimination.
pub fn inverse(mut matrix: Array2<f64>) -> (Array2<f64>, f64) {
    let (mut inverse, mut log_determinant) = (Array2::eye(matrix.nrows()), 0.0);
    for i in 0..matrix.nrows() {
        let column = matrix.column(i).to_owned();
        log_determinant += column[i].ln();
        for side in [&mut matrix, &mut inverse] {
            let pivot_row = &side.row(i) / column[i];
            for (mut row, factor) in side.rows_mut().into_iter().zip(&column) {
                row.scaled_add(-factor, &pivot_row);
            }
            side.row_mut(i).assign(&pivot_row);
        }
    }
    (inverse, log_determinant)
}

pub fn outer(v: &Array1<f64>) -> Array2<f64> {
    &v.view().insert_axis(Axis(1)) * v
}

/// A component seen through a point's present columns.
pub struct Seen {
    pub log_density: f64,
    /// The point's expected value and covariance, given those columns.
    pub expected: (Array1<f64>, Array2<f64>),
}

pub fn see(component: &Component, point: ArrayView1<f64>) -> Seen {
    let present: Vec<_> = (0..point.len()).filter(|&j| !point[j].is_nan()).collect();
    let covariance = component.covariance.matrix();
    let across = covariance.select(Axis(1), &present);
    let (precision, log_determinant) = inverse(across.select(Axis(0), &present));
    let gap = (&point - &component.mean).select(Axis(0), &present);
    let misfit = present.len() as f64 * TAU.ln() + log_determinant + gap.dot(&precision.dot(&gap));
    let gain = across.dot(&precision);
    Seen {
        log_density: component.weight.ln() - 0.5 * misfit,
        expected: (gain.dot(&gap) + &component.mean, covariance - gain.dot(&across.t())),
    }
}

pub fn log_density(components: &[Component], point: ArrayView1<f64>) -> f64 {
    let terms: Vec<_> = components.iter().map(|own| see(own, point).log_density).collect();
    let largest = terms.iter().copied().fold(f64::MIN, f64::max);
    largest + terms.iter().map(|term| (term - largest).exp()).sum::<f64>().ln()
}

pub fn log_densities(model: &Mixtures, points: &Array2<f64>) -> Array2<f64> {
    let densities = densities(model);
    Array2::from_shape_fn((points.nrows(), densities.len()), |(row, density)| {
        log_density(&densities[density], points.row(row))
    })
}

#[track_caller]
pub fn assert_close<D: Dimension>(found: &Array<f64, D>, expected: &Array<f64, D>, tolerance: f64) {
    approx::assert_relative_eq!(found, expected, epsilon = tolerance, max_relative = tolerance);
}

#[track_caller]
pub fn assert_never_falls(objectives: &[f64]) {
    for pair in objectives.windows(2) {
        assert!(pair[1] >= pair[0] - 1e-9 * pair[0].abs().max(1.0), "{objectives:?}");
    }
}
