//! Fits whose results are in print: Zucchini, MacDonald and Langrock's earthquakes, Stata's federal
//! funds rate and Hamilton's GNP. The standard errors are those of statsmodels.

use std::path::Path;

use approx::assert_abs_diff_eq;
use markova::emissions::{Equation, Family, Form, Kind, Term};
use markova::{Automaton, Found, Group, Hmm, Search, Sequences, Start, Training, io};

const SEEDS: u64 = 20;

fn series(file: &str, column: &str) -> Sequences<'static> {
    let folder = std::env::var_os("MARKOVA_DATA").expect("MARKOVA_DATA names the data's folder");
    let options = io::Options { columns: vec![column.into()], ..Default::default() };
    let table = io::read(Path::new(&folder).join("timeseries").join(file), &options).unwrap();
    Sequences::owned(table.matrix().unwrap(), &[table.rows()]).unwrap()
}

/// The fit from each seed, all of which must reach a log-likelihood.
fn fits(
    data: &Sequences,
    kind: &Kind,
    states: usize,
    start: Start,
    expected: f64,
) -> Vec<Found<Family>> {
    let emission = kind.template(data, states).unwrap();
    let shape = Hmm::new(Automaton::ergodic(states, 0.9).unwrap(), emission).unwrap();
    let fit = |seed| {
        let training = Training { start, ..Training::default() };
        let found = Search { training, seed, ..Search::default() }.fit(&shape, data).unwrap();
        let reached = found.report.log_likelihood;
        assert!(
            found.report.converged && (reached - expected).abs() < 1e-3,
            "seed {seed} gives {reached}"
        );
        found
    };
    (0..SEEDS).map(fit).collect()
}

/// Compares a group's values and standard errors, in order.
fn assert_estimates(
    found: &Found<Family>,
    data: &Sequences,
    group: Group,
    expected: &[(f64, f64)],
) {
    let mut estimates = found.model.estimates(data, &found.rule, 0.95).unwrap();
    estimates.retain(|estimate| estimate.quantity.group == group);
    assert_eq!(estimates.len(), expected.len());
    for (estimate, &(value, error)) in estimates.iter().zip(expected) {
        assert_abs_diff_eq!(estimate.quantity.value, value, epsilon = 3e-4);
        assert_abs_diff_eq!(estimate.uncertainty.unwrap().error, error, epsilon = 1e-4);
    }
}

fn switching_mean(lags: usize) -> Kind {
    Kind::Regression(Equation {
        lags,
        form: Form::Mean,
        switching: vec![Term::Level],
        ..Default::default()
    })
}

#[test]
#[ignore = "needs MARKOVA_DATA"]
fn earthquakes() {
    let data = series("earthquakes.csv", "count");
    for (states, start, expected, parameters) in [
        (2, Start::Auto, -342.3183, 4),
        (3, Start::Auto, -329.4603, 9),
        (2, Start::Free, -341.8787, 5),
        (3, Start::Free, -328.5275, 11),
    ] {
        for found in fits(&data, &Kind::Poisson, states, start, expected) {
            let rates =
                found.model.quantities().into_iter().filter(|own| own.group == Group::Means);
            assert!(rates.map(|rate| rate.value).is_sorted());
            assert_eq!(found.criteria.parameters, parameters);
        }
    }
}

#[test]
#[ignore = "needs MARKOVA_DATA"]
fn the_federal_funds_rate() {
    let data = series("fedfunds.csv", "fedfunds");
    for found in fits(&data, &switching_mean(0), 2, Start::Stationary, -508.6359) {
        assert_estimates(&found, &data, Group::Means, &[(3.7088, 0.1767), (9.5568, 0.3000)]);
        assert_estimates(&found, &data, Group::Variances, &[(4.4418, 0.4252)]);
        let moves = [(0.9821, 0.0104), (0.0179, 0.0104), (0.0504, 0.02685), (0.9496, 0.02685)];
        assert_estimates(&found, &data, Group::Transitions, &moves);
        assert_abs_diff_eq!(found.criteria.bic(), 1044.3745, epsilon = 2e-3);
    }
}

#[test]
#[ignore = "needs MARKOVA_DATA"]
fn hamiltons_business_cycle() {
    let data = series("hamilton_gnp.csv", "rgnp_growth");
    for found in fits(&data, &switching_mean(4), 2, Start::Stationary, -181.2634) {
        assert_estimates(&found, &data, Group::Means, &[(-0.3588, 0.2645), (1.1635, 0.0745)]);
        let lags = [(0.0135, 0.1200), (-0.0575, 0.1377), (-0.2470, 0.1069), (-0.2129, 0.1105)];
        assert_estimates(&found, &data, Group::Coefficients, &lags);
        assert_abs_diff_eq!(found.criteria.bic(), 406.4036, epsilon = 2e-3);
    }
}
