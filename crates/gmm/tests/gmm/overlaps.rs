//! Overlaps, products and reduction.

use approx::assert_relative_eq;
use gmm::{Component, Covariance, Form, Mixtures};
use hmm_core::{DensityId, Emission, Overlap, Parametric, Product};
use ndarray::{Array1, Array2, array};

use crate::oracle::*;
use crate::scoring::COUNTS;

const FORMS: [(Form, Form); 4] = [
    (Form::Diagonal, Form::Diagonal),
    (Form::Full, Form::Diagonal),
    (Form::Spherical, Form::Full),
    (Form::Full, Form::Full),
];

/// The overlap of two mixtures is a third's density at 0.
fn closed_form(first: &Mixtures, second: &Mixtures) -> Array2<f64> {
    let (origin, first, second) =
        (Array1::zeros(first.columns()), densities(first), densities(second));
    let difference = |a: &Component, b: &Component| Component {
        weight: a.weight * b.weight,
        mean: &a.mean - &b.mean,
        covariance: Covariance::Full(a.covariance.matrix() + b.covariance.matrix()),
    };
    Array2::from_shape_fn((first.len(), second.len()), |(i, j)| {
        let pairs = first[i].iter().flat_map(|a| second[j].iter().map(move |b| difference(a, b)));
        log_density(&pairs.collect::<Vec<_>>(), origin.view())
    })
}

fn rescaled(model: &Mixtures, unit: f64) -> Mixtures {
    let mut parameters = model.parameters();
    for parameter in &mut parameters {
        let power = match parameter.group {
            hmm_core::Group::Means => 1,
            hmm_core::Group::Variances => 2,
            _ => 0,
        };
        parameter.values.iter_mut().for_each(|value| *value *= unit.powi(power));
    }
    model.with_parameters(&parameters).unwrap()
}

#[test]
fn overlaps_agree_with_quadrature() {
    let (rng, spacing) = (&mut seeded(1), 0.2);
    let grid = Array2::from_shape_fn((121 * 121, 2), |(at, j)| {
        [at / 121, at % 121][j] as f64 * spacing - 12.0
    });
    for (first, second) in FORMS {
        let (first, second) = (model(&[2, 1, 3], 2, first, rng), model(&[1, 2], 2, second, rng));
        let heights = |model: &Mixtures| model.log_densities(grid.view()).unwrap().exp() * spacing;
        assert_close(
            &first.log_overlaps(&second).unwrap(),
            &heights(&first).t().dot(&heights(&second)).ln(),
            1e-10,
        );
    }
}

#[test]
fn overlaps_are_the_closed_form_at_every_size() {
    let rng = &mut seeded(2);
    for (counts, others) in
        COUNTS.into_iter().chain([&[2; 35][..]]).zip(COUNTS.into_iter().rev().cycle())
    {
        for ((first, second), columns) in
            FORMS.into_iter().flat_map(|forms| [(forms, 1), (forms, 9)])
        {
            let (first, second) =
                (model(counts, columns, first, rng), model(others, columns, second, rng));
            assert_close(
                &first.log_overlaps(&second).unwrap(),
                &closed_form(&first, &second),
                1e-12,
            );
            assert_eq!(
                first.log_self_overlaps().unwrap(),
                first.log_overlaps(&first).unwrap().diag()
            );
        }
    }
}

#[test]
fn overlaps_scale_with_the_units_in_many_dimensions() {
    let rng = &mut seeded(3);
    for (form, columns) in [(Form::Diagonal, 200), (Form::Full, 60)] {
        let (first, second) = (model(&[2], columns, form, rng), model(&[1, 2], columns, form, rng));
        let plain = closed_form(&first, &second);
        for unit in [1e-60, 1e-6, 1.0, 1e6, 1e60] {
            let found = rescaled(&first, unit).log_overlaps(&rescaled(&second, unit)).unwrap();
            assert_close(&found, &(&plain - columns as f64 * unit.ln()), 1e-13);
        }
    }
}

#[test]
fn widening_adds_to_every_variance() {
    let narrow = Mixtures::diagonal(
        array![[0.0, 1.0], [2.0, 3.0]].view(),
        array![[1.0, 2.0], [3.0, 6.0]].view(),
    )
    .unwrap();
    assert_eq!(narrow.pooled_variances(), array![2.0, 4.0]);
    for form in [Form::Diagonal, Form::Full] {
        let wide =
            narrow.with_shape(form.into()).unwrap().widened(array![0.5, 1.0].view()).unwrap();
        assert_eq!(wide.covariance(DensityId(1)), array![[3.5, 0.0], [0.0, 7.0]]);
    }
    assert!(narrow.log_overlaps(&narrow.marginal(&[0]).unwrap()).is_err());
}

#[test]
fn a_product_is_pointwise() {
    let rng = &mut seeded(4);
    for (first, second) in FORMS {
        let (first, second) = (model(&[2, 1], 3, first, rng), model(&[1, 3, 2], 3, second, rng));
        let (product, points) = (first.product(&second, 0.7).unwrap(), normal((6, 3), rng));
        let (a, b) = (log_densities(&first, &points), log_densities(&second, &points));
        let expected = Array2::from_shape_fn((6, 6), |(row, pair)| {
            a[[row, pair / 3]] + b[[row, pair % 3]] - 0.7
        });
        assert_close(&product.log_densities(points.view()).unwrap(), &expected, 1e-11);
        let narrow = rescaled(&first, 1e-3);
        assert!(narrow.product(&narrow, 0.0).unwrap_err().to_string().contains("larger κ"));
    }
}

/// ∫ (f − g)² / ∫ f².
fn misfit(f: &Mixtures, g: &Mixtures) -> f64 {
    let inner = |a, b| (closed_form(a, b) - closed_form(f, f))[[0, 0]].exp();
    1.0 + inner(g, g) - 2.0 * inner(f, g)
}

#[test]
fn reduction_reaches_a_minimum_of_the_distance() {
    let rng = &mut seeded(5);
    for (form, columns) in
        [(Form::Diagonal, 1), (Form::Diagonal, 4), (Form::Full, 2), (Form::Full, 3)]
    {
        let original = model(&[8], columns, form, rng);
        let reduced = original.reduce(2).unwrap();
        assert_eq!((reduced.component_count(FIRST), reduced.shape().form), (2, form));
        assert_relative_eq!(reduced.mass(FIRST), original.mass(FIRST), max_relative = 1e-14);
        let least = misfit(&original, &reduced);
        for _ in 0..60 {
            let mut parts = reduced.components(FIRST);
            let moved = 1e-3 * normal(1, rng)[0];
            for (part, sign) in parts.iter_mut().zip([1.0, -1.0]) {
                let stretch = normal((columns, columns), rng) * 1e-3 + Array2::<f64>::eye(columns);
                part.covariance =
                    Covariance::Full(stretch.dot(&part.covariance.matrix()).dot(&stretch.t()));
                part.mean.scaled_add(1e-3, &normal(columns, rng));
                part.weight += sign * moved;
            }
            let nearby = Mixtures::new(vec![parts]).unwrap().with_shape(form.into()).unwrap();
            assert!(misfit(&original, &nearby) > least);
        }
        assert!(misfit(&original, &original.reduce(4).unwrap()) < least);
    }
}

#[test]
fn reduction_undoes_duplication_in_any_units_and_dimensions() {
    let three = rescaled(&model(&[3], 100, Form::Diagonal, &mut seeded(6)), 1e6);
    let halves = three
        .components(FIRST)
        .into_iter()
        .map(|own| Component { weight: own.weight / 2.0, ..own });
    let six = Mixtures::new(vec![halves.clone().chain(halves).collect()]).unwrap();
    assert!(misfit(&six, &six.reduce(3).unwrap()).abs() < 1e-10);
    assert_eq!(six.reduce(6).unwrap(), six);
    assert!(six.reduce(0).is_err());
}
