//! Densities, marginals, draws and distribution functions.

use std::assert_matches;

use approx::assert_abs_diff_eq;
use gmm::{Form, Mixtures};
use hmm_core::{Cumulative, DensityId, Emission, Error};
use ndarray::{Axis, array, s};

use crate::oracle::*;

/// Plain, uniform and ragged sets, on both sides of a vector's width.
pub const COUNTS: [&[usize]; 8] =
    [&[1], &[1; 3], &[1; 5], &[1; 8], &[1; 19], &[7], &[2, 2], &[3, 1, 2, 1, 1, 4, 1, 1, 2, 5]];

#[test]
fn scores_are_the_direct_formula_at_every_size() {
    let rng = &mut seeded(1);
    for counts in COUNTS {
        for columns in [1, 2, 3, 8, 13] {
            for (form, gaps) in
                [(Form::Diagonal, 0.0), (Form::Full, 0.0), (Form::Diagonal, 0.2), (Form::Full, 0.2)]
            {
                let model = model(counts, columns, form, rng);
                let points = with_gaps(&normal((41, columns), rng), gaps, rng);
                let expected = log_densities(&model, &points);
                for rows in [0, 1, 5, 8, 14, 20, 32, 41] {
                    let found = model.log_densities(points.slice(s![..rows, ..])).unwrap();
                    assert_close(&found, &expected.slice(s![..rows, ..]).to_owned(), 1e-12);
                }
            }
        }
    }
}

#[test]
fn two_hundred_columns_neither_overflow_nor_underflow() {
    let rng = &mut seeded(2);
    for form in [Form::Diagonal, Form::Full] {
        let (model, points) = (model(&[2, 1], 200, form, rng), normal((1, 200), rng) * 5.0);
        assert_close(
            &model.log_densities(points.view()).unwrap(),
            &log_densities(&model, &points),
            1e-12,
        );
    }
}

#[test]
fn extreme_values_and_weights_of_zero_give_no_nan() {
    let points = array![[1e308, -1e308, 1e308], [1e200, f64::NAN, 0.0], [1e6, 0.0, 0.0]];
    for form in [Form::Diagonal, Form::Full] {
        let mut parts = densities(&model(&[1, 2, 2], 3, form, &mut seeded(3)));
        (parts[1][0].weight, parts[2][0].weight, parts[2][1].weight) = (0.0, 0.0, 0.0);
        let scores = Mixtures::new(parts).unwrap().log_densities(points.view()).unwrap();
        let finite = array![[false; 3], [false; 3], [true, true, false]];
        assert_eq!(scores.mapv(|score| score != f64::NEG_INFINITY), finite, "{scores}");
        assert!(scores.iter().all(|score| *score < 0.0));
    }
}

#[test]
fn bad_points_are_refused() {
    let model = model(&[2], 2, Form::Diagonal, &mut seeded(4));
    let infinite = model.log_densities(array![[0.0, 0.0], [0.0, f64::INFINITY]].view());
    assert_matches!(infinite, Err(Error::Value { row: 1, column: 1, .. }));
    assert_eq!(
        model.log_densities(array![[0.0]].view()),
        Err(Error::Columns { expected: 2, found: 1 })
    );
}

#[test]
fn a_marginal_scores_like_missing_columns() {
    let rng = &mut seeded(5);
    for shape in shapes() {
        let (model, mut points) = (model(&[2, 3], 4, shape, rng), normal((5, 4), rng));
        let marginal = model.marginal(&[3, 1]).unwrap();
        let found = marginal.log_densities(points.select(Axis(1), &[3, 1]).view()).unwrap();
        points.slice_mut(s![.., ..;2]).fill(f64::NAN);
        assert_close(&found, &log_densities(&model, &points), 1e-12);
        assert_eq!(marginal.shape(), shape);
        assert!(model.marginal(&[1, 1]).is_err() && model.marginal(&[4]).is_err());
    }
}

#[test]
fn responsibilities_follow_bayes_rule() {
    let rng = &mut seeded(6);
    let (model, points) = (model(&[1, 3], 2, Form::Full, rng), normal((4, 2), rng));
    let (found, parts) =
        (model.responsibilities(DensityId(1), points.view()).unwrap(), &densities(&model)[1]);
    for ((row, k), share) in found.indexed_iter() {
        let log_share =
            see(&parts[k], points.row(row)).log_density - log_density(parts, points.row(row));
        assert_abs_diff_eq!(*share, log_share.exp(), epsilon = 1e-12);
    }
}

#[test]
fn draws_have_the_moments_and_the_distribution_function_of_the_model() {
    let rng = &mut seeded(7);
    for form in [Form::Diagonal, Form::Full] {
        let model = model(&[3], 3, form, rng);
        let points = draw(&model, 100_000, rng);
        let centred = &points - model.mean(FIRST);
        assert!(centred.mean_axis(Axis(0)).unwrap().iter().all(|mean| mean.abs() < 0.03));
        assert_close(&(centred.t().dot(&centred) / 1e5), &model.covariance(FIRST), 0.04);
        let below = points.column(1).iter().filter(|x| **x < 0.4).count() as f64 / 1e5;
        let (chance, _) = model.cumulative(FIRST, &[0.0, 0.4, 0.0], 1).unwrap();
        assert_abs_diff_eq!(chance, below, epsilon = 0.006);
        assert_eq!(model.cumulative(FIRST, &[f64::NAN; 3], 1), None);
    }
}

#[test]
fn splitting_keeps_the_mass_and_the_mean_and_parts_every_component() {
    for shape in shapes() {
        let model = model(&[1, 3], 2, shape, &mut seeded(8));
        let grown = model.split(8).unwrap();
        for density in [DensityId(0), DensityId(1)] {
            assert_abs_diff_eq!(grown.mass(density), model.mass(density), epsilon = 1e-15);
            assert_close(&grown.mean(density), &model.mean(density), 1e-14);
            let mut means: Vec<_> =
                grown.components(density).iter().map(|own| own.mean[0]).collect();
            means.sort_by(f64::total_cmp);
            assert!(means.len() == 8 && means.windows(2).all(|pair| pair[1] - pair[0] > 1e-4));
        }
        assert_eq!(grown.shape(), shape);
    }
}
