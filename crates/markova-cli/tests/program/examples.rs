//! Small models and series for the tests of single models.

use std::fmt::Display;

use serde_json::{Value, json};

use crate::folder::Folder;

/// An open-ended model of two states, with an even start.
pub fn two_states(stay: f64, emission: Value) -> Value {
    json!({
        "format": "markova", "version": 1, "start": [0.5, 0.5],
        "transitions": [[stay, 1.0 - stay], [1.0 - stay, stay]], "emission": emission,
    })
}

/// Gaussians of one column and variance 1.
pub fn gaussians(means: [f64; 2]) -> Value {
    let state = |mean| json!({ "weights": [1], "means": [[mean]], "variances": [[1]] });
    json!({ "kind": "gaussian-mixture", "states": means.map(state) })
}

/// The symbols 0 and 1, each with a chance of `own` in its own state.
pub fn coins(own: f64) -> Value {
    json!({ "kind": "categorical", "symbols": ["0", "1"], "probabilities": [[own, 1.0 - own], [1.0 - own, own]] })
}

/// A header and its rows.
pub fn table(header: &str, rows: impl IntoIterator<Item = impl Display>) -> String {
    rows.into_iter().fold(format!("{header}\n"), |text, row| format!("{text}{row}\n"))
}

/// Fixed noise between −0.5 and 0.5.
pub fn noise(step: usize) -> f64 {
    ((step * step) as f64 * 0.754_877_666).fract() - 0.5
}

/// The state of a series that changes every 25 steps.
pub fn regime(step: usize) -> usize {
    step / 25 % 2
}

/// Values near 0 in one regime and near 5 in the other.
pub fn level(step: usize) -> f64 {
    5.0 * regime(step) as f64 + noise(step)
}

/// A folder in which `x.csv` has 200 such values.
pub fn with_levels() -> Folder {
    let folder = Folder::new();
    folder.write("x.csv", table("x", (0..200).map(level)));
    folder
}

/// The path that `decode` should find for the first steps of such a series.
pub fn regimes(steps: usize) -> Value {
    (0..steps).map(regime).collect()
}

#[track_caller]
pub fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!(
        found.as_f64().is_some_and(|x| (x - expected).abs() <= tolerance),
        "{found} is not {expected}"
    );
}

/// The first of a result's parameters that has this name and state.
#[track_caller]
pub fn parameter<'a>(result: &'a Value, name: &str, state: usize) -> &'a Value {
    let mut all = result["parameters"].as_array().unwrap().iter();
    all.find(|own| own["name"] == name && own["state"] == state)
        .unwrap_or_else(|| panic!("no {name} in {result}"))
}
