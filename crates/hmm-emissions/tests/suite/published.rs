//! Published fits, reached by plain training from a rough guess.

use hmm_core::{Automaton, Fit, Hmm, Learn, Start, Training};
use hmm_emissions::{Equation, Form, Independent, Poisson, Regime, Regression, Term};
use ndarray::{Array1, Array2, Axis};

use crate::case::{assert_rising, one};

/// The second column of a table.
fn series(name: &str) -> Array2<f64> {
    let folder = std::env::var("MARKOVA_DATA").expect("MARKOVA_DATA names the data's folder");
    let text = std::fs::read_to_string(format!("{folder}/timeseries/{name}.csv")).unwrap();
    let values = text.lines().skip(1).map(|line| line.split(',').nth(1).unwrap().parse().unwrap());
    values.collect::<Array1<_>>().insert_axis(Axis(1))
}

#[track_caller]
fn reach<E: Learn>(name: &str, states: usize, emission: E, start: Start, published: f64) -> E {
    let first = Hmm::new(Automaton::ergodic(states, 0.8).unwrap(), emission).unwrap();
    let training = Training { start, ..Training::default() };
    let Fit { model, report } = training.fit(&first, &one(&series(name))).unwrap();
    assert_rising(&report.objectives);
    assert!(report.converged && (report.log_likelihood - published).abs() < 1e-3, "{report:?}");
    model.emission().clone()
}

fn assert_means(name: &str, lags: usize, guess: [f64; 2], published: (f64, [f64; 2])) {
    let equation =
        Equation { lags, form: Form::Mean, switching: vec![Term::Level], ..Equation::default() };
    let regimes = guess.map(|mean| Regime::univariate(mean, &vec![0.0; lags], &[], 1.0));
    let first = Regression::new(equation, regimes.to_vec()).unwrap();
    let fitted = reach(name, 2, first, Start::Stationary, published.0);
    for (regime, mean) in fitted.regimes().iter().zip(published.1) {
        assert!((regime.level[[0, 0]] - mean).abs() < 1e-3, "{regime:?}");
    }
}

/// Zucchini, MacDonald and Langrock, Hidden Markov Models for Time Series.
#[test]
#[ignore = "needs MARKOVA_DATA"]
fn earthquakes() {
    let (two, three) = ([[10.0], [30.0]], [[10.0], [20.0], [30.0]]);
    for (rates, start, published) in [
        (&two[..], Start::Auto, -342.3183),
        (&three, Start::Auto, -329.4603),
        (&two, Start::Free, -341.8787),
        (&three, Start::Free, -328.5275),
    ] {
        let emission = Independent::<Poisson>::from_values(rates).unwrap();
        reach("earthquakes", rates.len(), emission, start, published);
    }
}

#[test]
#[ignore = "needs MARKOVA_DATA"]
fn federal_funds_rate() {
    assert_means("fedfunds", 0, [3.0, 9.0], (-508.6359, [3.7088, 9.5568]));
}

/// Hamilton (1989).
#[test]
#[ignore = "needs MARKOVA_DATA"]
fn gross_national_product() {
    assert_means("hamilton_gnp", 4, [-0.5, 1.0], (-181.2634, [-0.3588, 1.1635]));
}
