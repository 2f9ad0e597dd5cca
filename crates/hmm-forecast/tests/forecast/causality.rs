//! Nothing sees the future, and following a series needs no refit.

use hmm_forecast::{Backtest, Forecaster, Series, Settings};
use ndarray::{Array2, s};

use crate::{ESTIMATORS, normals, prices, switching, with};

#[test]
fn a_changed_future_changes_no_earlier_forecast() {
    let values = prices(&switching(161, 0));
    let others = Array2::from_shape_vec((161, 1), normals(161, 1)).unwrap();
    let (mut later, mut later_others, turn) = (values.clone(), others.clone(), 130);
    later[turn..].iter_mut().for_each(|price| *price *= 7.0);
    later_others.slice_mut(s![turn.., ..]).fill(1e6);
    for (estimator, returns) in ESTIMATORS.into_iter().zip([true, false].into_iter().cycle()) {
        let [a, b] = [(&values, &others), (&later, &later_others)].map(|(values, others)| {
            let series = Series::new(values).with_others(others.view()).unwrap();
            Backtest::run(&series, &Settings { returns, ..with(estimator) }, Some(45)).unwrap()
        });
        for (one, other) in a.records.iter().zip(&b.records) {
            let pairs = one.predictions.iter().zip(&other.predictions);
            let same = pairs.take_while(|(one, other)| one.predictive == other.predictive).count();
            // The forecast of the first changed value is still the same.
            assert!(same > turn - a.first, "{}: {same}", one.name);
            assert!(same < one.predictions.len() || one.name != "hybrid", "{}", one.name);
        }
    }
}

#[test]
fn a_saved_forecaster_goes_on_as_if_it_had_read_the_whole_series() {
    let values = switching(150, 2);
    for estimator in ESTIMATORS {
        let fitted = Forecaster::fit(&Series::new(&values[..100]), &with(estimator)).unwrap();
        let mut read: Forecaster =
            serde_json::from_value(serde_json::to_value(&fitted).unwrap()).unwrap();
        values[100..].iter().for_each(|&value| read.push(value, &[]).unwrap());
        assert_eq!(read, fitted.following(&Series::new(&values)).unwrap());
    }
}
