//! Series and requests that cannot be forecast.

use hmm_forecast::{Estimator, Forecaster, Request, Series, Settings};

use crate::{switching, with};

#[test]
fn each_fault_is_named() {
    let (usual, returns) = (Settings::default(), Settings { returns: true, ..Settings::default() });
    let line: Vec<_> = (0..50).map(f64::from).collect();
    for (values, settings, phrase) in [
        (&switching(5, 0), &usual, "at least 12"),
        (&line, &usual, "straight line"),
        (&vec![2.0; 50], &returns, "straight line"),
        (&line, &returns, "above 0"),
        (&vec![f64::INFINITY; 50], &usual, "not a number"),
        (&switching(50, 0), &Settings { regimes: Some(9), ..usual.clone() }, "1 to 8"),
    ] {
        let message = Forecaster::fit(&Series::new(values), settings).unwrap_err().to_string();
        assert!(message.contains(phrase), "{message}");
    }
}

#[test]
fn a_refused_value_or_request_leaves_the_forecaster_as_it_was() {
    let fitted = Forecaster::fit(&Series::new(&switching(50, 0)), &with(Estimator::Hmm)).unwrap();
    let mut own = fitted.clone();
    assert!(own.push(f64::NAN, &[]).is_err() && own.push(0.0, &[1.0]).is_err());
    assert!(own.forecast(&Request { horizon: usize::MAX, ..Request::default() }).is_err());
    assert!(own.forecast(&Request { risk: 95.0, ..Request::default() }).is_err());
    assert_eq!(own, fitted);
}
