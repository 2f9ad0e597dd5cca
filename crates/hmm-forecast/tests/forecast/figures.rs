//! The figures of a forecast against sums over a fine grid, and against simulation.

use approx::assert_abs_diff_eq;
use hmm_forecast::{Difference, Estimator, Forecaster, Request, Series, Settings};
use ndarray::Axis;

use crate::{ESTIMATORS, normals, prices, switching, with};

#[test]
fn exact_figures_are_integrals_of_the_density() {
    let forecaster =
        Forecaster::fit(&Series::new(&switching(400, 0)), &Settings::default()).unwrap();
    let (next, step, outcome) = (forecaster.predictive(), 1e-5, 0.02);
    let first = &forecaster.forecast(&Request::default()).unwrap().values[0];
    let (mut below, mut mean, mut crps, mut tail) = (0.0, 0.0, 0.0, 0.0);
    for at in -200_000..200_000 {
        let value = (f64::from(at) + 0.5) * step;
        let mass = next.log_density(value).exp() * step;
        crps += (below + mass / 2.0 - f64::from(value > outcome)).powi(2) * step;
        tail += value * mass.min(0.05 - below).max(0.0);
        if (below..below + mass).contains(&0.05) {
            assert_abs_diff_eq!(first.value_at_risk, -value, epsilon = step);
            assert_abs_diff_eq!(first.quantiles[1], value, epsilon = step);
        }
        (below, mean) = (below + mass, mean + value * mass);
    }
    assert_abs_diff_eq!(below, 1.0, epsilon = 1e-6);
    assert_abs_diff_eq!(first.mean, mean, epsilon = 1e-6);
    assert_abs_diff_eq!(next.crps(outcome), crps, epsilon = 1e-6);
    assert_abs_diff_eq!(first.expected_shortfall, -tail / 0.05, epsilon = 1e-5);
}

#[test]
fn each_simulated_step_follows_the_forecast_that_its_own_past_gives() {
    let values = switching(300, 1);
    for estimator in ESTIMATORS {
        let forecaster = Forecaster::fit(&Series::new(&values), &with(estimator)).unwrap();
        let mut paths = forecaster.simulate(3, 4000, 0).unwrap();
        for mut path in paths.outer_iter_mut() {
            let mut own = forecaster.clone();
            for draw in &mut path {
                let chance = own.predictive().cumulative(*draw);
                own.push(std::mem::replace(draw, chance), &[]).unwrap();
            }
        }
        for level in [0.05, 0.3, 0.95] {
            let shares = paths.mapv(|chance| f64::from(chance < level)).sum_axis(Axis(0)) / 4000.0;
            let error = (level * (1.0 - level) / 4000.0).sqrt();
            assert!(
                shares.iter().all(|own| (own - level).abs() < 4.0 * error),
                "{estimator:?}: {shares}"
            );
        }
    }
}

#[test]
fn prices_are_the_last_one_times_the_changes() {
    let values = prices(&switching(300, 2));
    let settings = Settings { returns: true, ..with(Estimator::Hmm) };
    let request = Request { horizon: 10, ..Request::default() };
    let outlook =
        Forecaster::fit(&Series::new(&values), &settings).unwrap().forecast(&request).unwrap();
    for (price, total) in outlook.prices.iter().zip(&outlook.totals) {
        for (price, total) in price.quantiles.iter().zip(&total.quantiles) {
            assert_abs_diff_eq!(*price, values[299] * total.exp(), epsilon = 1e-3);
        }
    }
    assert!(outlook.totals[9].value_at_risk > 2.0 * outlook.totals[0].value_at_risk);
}

#[test]
fn equally_good_forecasts_are_told_apart_one_time_in_twenty() {
    let clear = |gain: f64| {
        let test = |&seed: &u64| {
            Difference::of(normals(500, seed).iter().map(|own| own + gain)).is_clear()
        };
        (0..400).filter(test).count()
    };
    assert!((10..=35).contains(&clear(0.0)), "{}", clear(0.0));
    assert!(clear(0.2) > 380);
}
