//! Densities against SciPy's, against their own integrals on a plain grid, and against samples.

use std::f64::consts::{PI, TAU};

use hmm_core::{Cumulative, DensityId, Emission, Overlap, Parametric, Product};
use hmm_emissions::{Family, Trials};
use ndarray::{Array1, Array2, Axis};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::case::{Case, assert_near, frame_scores, one, scores};

/// The values of a column, and the length that each stands for.
fn axis(family: &Family, column: usize) -> Vec<(f64, f64)> {
    let whole = |count: usize| (0..count).map(|x| (x as f64, 1.0)).collect();
    let even = |low: f64, step: f64, count: u32| {
        (0..count).map(move |k| (low + step * f64::from(k), step))
    };
    let parts = family.parts();
    match parts.iter().find(|(columns, _)| columns.contains(&column)).unwrap().1 {
        Family::Categorical(model) => whole(model.symbols().len()),
        Family::Multinomial(_) => whole(7),
        Family::Poisson(_) => whole(50),
        Family::NegativeBinomial(_) => whole(1000),
        Family::VonMises(_) => even(-PI, TAU / 100.0, 100).collect(),
        Family::Gamma(_) => even(-20.0, 0.1, 250)
            .map(|(t, dt)| (t.exp(), t.exp() * dt))
            .chain([(0.0, 1.0)])
            .collect(),
        Family::StudentT(_) => {
            let stretch = |(t, dt): (f64, f64)| {
                (4.0 * t.sinh().sinh(), 4.0 * t.sinh().cosh() * t.cosh() * dt)
            };
            even(-3.4, 0.02, 341).map(stretch).collect()
        }
        _ => even(-12.0, 0.25, 100).collect(),
    }
}

/// The case's frame with every combination of values in some columns, and the volume of each.
fn grid(case: &Case, columns: &[usize]) -> (Array2<f64>, Array1<f64>) {
    let mut points = vec![(case.frame.clone(), 1.0)];
    for &column in columns {
        let axis = axis(&case.emission, column);
        let spread = points.iter().flat_map(|(frame, volume)| {
            axis.iter().map(move |(x, length)| {
                let mut frame = frame.clone();
                frame[column] = *x;
                (frame, volume * length)
            })
        });
        points = spread.collect();
    }
    if let Family::Multinomial(_) = case.emission {
        points.retain(|(frame, _)| frame.iter().sum::<f64>() == case.frame.iter().sum::<f64>());
    }
    let frames = Array2::from_shape_fn((points.len(), case.frame.len()), |(i, j)| points[i].0[j]);
    (frames, points.into_iter().map(|(_, volume)| volume).collect())
}

fn observed(case: &Case) -> Vec<usize> {
    let regressors = case.emission.regressors();
    (0..case.emission.columns()).filter(|column| !regressors.contains(column)).collect()
}

fn integrals(case: &Case, columns: &[usize]) -> Array1<f64> {
    let (frames, volumes) = grid(case, columns);
    volumes.dot(&scores(&case.emission, frames.view()).exp())
}

fn has_varying_trials(case: &Case) -> bool {
    matches!(&case.emission, Family::Multinomial(model) if matches!(model.trials(), Trials::Mean(_)))
}

fn swapped(case: &Case) -> Family {
    case.emission.select(&[DensityId(1), DensityId(0), DensityId(1)]).unwrap()
}

pub fn match_scipy(case: &Case) {
    let found = frame_scores(&case.emission, &case.frame);
    assert_eq!(found.len(), case.scores.len());
    for (density, (&score, &expected)) in found.iter().zip(&case.scores).enumerate() {
        assert_near(score, expected, 1e-12);
        let chances = case.emission.cumulative(DensityId::new(density), &case.frame, 0);
        match (chances, case.cumulative[density]) {
            (Some((_, found)), Some(expected)) => assert_near(found, expected, 1e-10),
            (found, expected) => assert_eq!((found, expected), (None, None)),
        }
    }
}

pub fn total_one(case: &Case) {
    integrals(case, &observed(case)).iter().for_each(|&total| assert_near(total, 1.0, 1e-7));
}

pub fn marginalise_missing_values(case: &Case) {
    let all = observed(case);
    for columns in [&all[..1], &all[all.len() - 1..], &all[1..], &all] {
        let mut frame = case.frame.clone();
        columns.iter().for_each(|&column| frame[column] = f64::NAN);
        let mut expected = integrals(case, columns).ln();
        if has_varying_trials(case) && columns.len() < all.len() {
            // With no total to go by, the known counts are scored given their own.
            let known: Vec<_> = all.iter().copied().filter(|c| !columns.contains(c)).collect();
            expected -= &total_of(case, &known).ln();
        }
        for (&found, expected) in frame_scores(&case.emission, &frame).iter().zip(expected) {
            assert_near(found, expected, 1e-7);
        }
    }
}

/// The chance that some categories have the total that they have in the case's frame.
fn total_of(case: &Case, known: &[usize]) -> Array1<f64> {
    let (frames, volumes) = grid(case, &observed(case));
    let total: f64 = known.iter().map(|&column| case.frame[column]).sum();
    let same = frames.select(Axis(1), known).sum_axis(Axis(1)).mapv(|sum| f64::from(sum == total));
    (volumes * same).dot(&scores(&case.emission, frames.view()).exp())
}

pub fn overlap_as_their_integrals(case: &Case) {
    let (emission, other) = (&case.emission, swapped(case));
    if emission.lags() > 0 || !emission.regressors().is_empty() || has_varying_trials(case) {
        let message = emission.log_overlaps(&other).unwrap_err().to_string();
        let names = |(_, part): &(_, &Family)| message.starts_with(part.name());
        return assert!(emission.parts().iter().any(names), "{message}");
    }
    let (frames, volumes) = grid(case, &observed(case));
    let weighted = scores(emission, frames.view()).exp() * volumes.insert_axis(Axis(1));
    let expected = weighted.t().dot(&scores(&other, frames.view()).exp()).ln();
    let found = emission.log_overlaps(&other).unwrap();
    assert_eq!(found.dim(), (2, 3));
    found.iter().zip(&expected).for_each(|(&found, &expected)| assert_near(found, expected, 1e-7));
    let own = emission.log_self_overlaps().unwrap();
    assert_near(own[0], found[[0, 1]], 1e-12);
    assert_near(own[1], found[[1, 0]], 1e-12);

    let order: Vec<_> = (0..emission.columns()).rev().collect();
    let turned: Vec<_> = case.frame.iter().rev().copied().collect();
    let found = frame_scores(&emission.reordered(&order).unwrap(), &turned);
    found
        .iter()
        .zip(&case.scores)
        .for_each(|(&found, &expected)| assert_near(found, expected, 1e-12));
}

pub fn multiply_pointwise(case: &Case) {
    const LOG_KAPPA: f64 = 0.7;
    let (emission, other) = (&case.emission, swapped(case));
    let closed = ["categorical", "gaussian-mixture", "gamma", "von-mises"];
    let parts = emission.parts();
    if let Some((_, open)) = parts.iter().find(|(_, part)| !closed.contains(&part.name())) {
        let message = emission.product(&other, LOG_KAPPA).unwrap_err().to_string();
        return assert!(message.contains(open.name()), "{message}");
    }
    let product = emission.product(&other, LOG_KAPPA).unwrap();
    let product: Family = serde_json::from_value(serde_json::to_value(product).unwrap()).unwrap();
    let frames = case.draw(20, 0).0;
    let [a, b, both] = [emission, &other, &product].map(|model| scores(model, frames.view()));
    for ((row, pair), &found) in both.indexed_iter() {
        assert_near(found, a[[row, pair / 3]] + b[[row, pair % 3]] - LOG_KAPPA, 1e-10);
    }
    for (pair, overlap) in emission.log_overlaps(&other).unwrap().into_iter().enumerate() {
        assert_near(product.mass(DensityId::new(pair)).ln(), overlap - LOG_KAPPA, 1e-10);
    }
}

/// A draw's place in its own distribution function is uniform.
pub fn are_those_of_the_samples(case: &Case) {
    const DRAWS: usize = 3000;
    let ((frames, states), emission) = (case.draw(DRAWS, 1), &case.emission);
    let frames = case.model().trellis().emission_frames(&one(&frames)).unwrap();
    let mut rng = StdRng::seed_from_u64(2);
    for column in 0..emission.columns() {
        let place = |t: usize| {
            let history = (0..=emission.memory()).map(|lag| states[t - lag].0 << lag).sum();
            let frame = frames.row(t).to_vec();
            let (low, high) = emission.cumulative(DensityId(history), &frame, column)?;
            Some(low + (high - low) * rng.random::<f64>())
        };
        let mut places: Vec<_> = (emission.lags()..DRAWS).filter_map(place).collect();
        let unordered = hmm_core::Sample::alphabet(emission, column).is_some();
        let given = emission.regressors().contains(&column);
        assert_eq!(places.len(), if unordered || given { 0 } else { DRAWS - emission.lags() });
        places.sort_by(f64::total_cmp);
        for (rank, place) in places.iter().enumerate() {
            assert_near(*place, rank as f64 / DRAWS as f64, 2.0 / (DRAWS as f64).sqrt());
        }
    }
}
