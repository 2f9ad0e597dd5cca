//! Extreme parameters, and values and files that must be refused.

use hmm_core::{Emission, Error};
use hmm_emissions::{
    Distribution, Equation, Family, Form, Gamma, Independent, Kind, NegativeBinomial, Poisson,
    StudentT, VonMises,
};
use ndarray::{Array2, array};
use serde_json::json;

use crate::case::{Case, assert_near, frame_scores, one};

#[track_caller]
fn assert_score<D: Distribution>(parameters: &[f64], x: f64, expected: f64) {
    let distribution = D::from_parameters(parameters);
    assert_near(distribution.log_density(x.into()), expected, 1e-10);
    assert_near(
        frame_scores(&Independent::new(vec![distribution]).unwrap(), &[x])[0],
        expected,
        1e-10,
    );
}

/// The values are from mpmath, with 50 digits.
#[test]
fn scores_do_not_cancel() {
    assert_score::<Poisson>(&[1e12], 1e12 + 1e6, -15.234449424502197);
    assert_score::<Poisson>(&[30000.5], 30100.0, -6.239900830472417);
    assert_score::<Poisson>(&[1e-9], 2.0, -42.139678855452765);
    assert_score::<NegativeBinomial>(&[1e9, 1e12], 1e9 + 3e4, -11.73063216631021);
    assert_score::<NegativeBinomial>(&[5.0, 1e9], 7.0, -2.2590959755267117);
    assert_score::<NegativeBinomial>(&[1e6, 0.01], 3e7, -22.12822754447671);
    assert_score::<Gamma>(&[1e9, 1e18, 0.0], 1e9 + 2.0, -2.918938532538006);
    assert_score::<Gamma>(&[2.0, 0.01, 0.0], 1e-300, 679.2153095675241);
    assert_score::<StudentT>(&[0.0, 1.0, 1e12], 2.0, -2.918938533202923);
    assert_score::<StudentT>(&[0.0, 1.0, 3.0], 1e200, -1840.871738667524);
    assert_score::<VonMises>(&[3.0, 1e8], 3.0002, 6.291401844188617);
    assert_score::<VonMises>(&[0.0, 1e-9], 6.2, -1.8378770654128034);
    assert_score::<VonMises>(&[1.0, 25.0], 1.3, -0.4311928432684391);
}

#[track_caller]
fn assert_chance<D: Distribution>(parameters: &[f64], x: f64, expected: f64) {
    assert_near(D::from_parameters(parameters).cumulative(x).unwrap().1 / expected, 1.0, 1e-7);
}

/// The values are SciPy's.
#[test]
fn distribution_functions_hold_in_the_tails_and_at_huge_shapes() {
    assert_chance::<Poisson>(&[1500.0], 1520.0, 0.7027764761561015);
    assert_chance::<Poisson>(&[1e12], 1e12 + 1e6, 0.8413448670538446);
    assert_chance::<Poisson>(&[60.0], 2.0, 1.629586652937817e-23);
    assert_chance::<NegativeBinomial>(&[5.0, 1e6], 7.0, 0.8666278037057603);
    assert_chance::<NegativeBinomial>(&[1e9, 1e12], 1e9 + 3e4, 0.8284927038093187);
    assert_chance::<NegativeBinomial>(&[1e6, 0.01], 3e7, 0.9909276036653435);
    assert_chance::<Gamma>(&[1.0, 1e8, 0.0], 1.0001, 0.8413447464717987);
    assert_chance::<Gamma>(&[2.0, 0.01, 0.0], 1e-30, 0.47803640245937945);
    assert_chance::<StudentT>(&[0.0, 1.0, 3.0], -1e3, 1.102653821288296e-09);
    assert_chance::<StudentT>(&[0.0, 1.0, 3.0], 0.0, 0.5);
    assert_chance::<StudentT>(&[0.0, 1.0, 3.0], 1e200, 1.0);
    assert_chance::<StudentT>(&[0.0, 1.0, 1000.0], 1.5, 0.9330349805889568);
    assert_chance::<VonMises>(&[0.0, 1e12], 2e-6, 0.9772498680518208);
}

#[test]
fn the_largest_values_score_no_nan() {
    for name in ["student_t", "gamma", "vector_autoregression", "switching_mean"] {
        let case = Case::named(name);
        let scores = frame_scores(&case.emission, &vec![f64::MAX; case.frame.len()]);
        assert!(scores.iter().all(|&score| score < 0.0), "{name}: {scores:?}");
    }
}

#[test]
fn values_outside_the_domain_are_refused_with_their_place() {
    for (kind, value, cause) in [
        (Kind::Poisson, 2.5, "2.5 is not a count"),
        (Kind::NegativeBinomial, -1.0, "-1 is not a count"),
        (Kind::Multinomial, 0.5, "0.5 is not a count"),
        (Kind::Gamma, -0.1, "0 or more"),
        (Kind::VonMises, 90.0, "multiply degrees"),
    ] {
        let mut frames = Array2::ones((4, 3));
        let mixed = Kind::Mixed(vec![(Kind::StudentT, 1), (kind, 2)]);
        let model = mixed.template(&one(&frames), 2).unwrap();
        frames[[2, 2]] = value;
        for error in
            [model.check(frames.view()).unwrap_err(), mixed.template(&one(&frames), 2).unwrap_err()]
        {
            assert!(matches!(error, Error::Value { row: 2, column: 2, .. }), "{error}");
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}

#[test]
fn impossible_sizes_are_refused() {
    let frames = array![[1.0], [2.0], [0.0]];
    let equation = |lags, regressors, form| {
        Kind::Regression(Equation { lags, regressors, form, ..Equation::default() })
    };
    for (kind, cause) in [
        (equation(3, 0, Form::Intercept), "no row has"),
        (equation(0, 1, Form::Intercept), "not a regressor"),
        (equation(40, 0, Form::Mean), "histories of states"),
        (equation(usize::MAX, 0, Form::Intercept), "the limit"),
        (Kind::Multinomial, "two columns"),
        (Kind::Mixed(vec![(Kind::Poisson, 2)]), "expects 2 columns, but the data has 1"),
    ] {
        let message = kind.template(&one(&frames), 2).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn faulty_files_name_their_fault() {
    let poisson = |states| json!({"kind": "poisson", "states": states});
    let regression =
        |states, shared| json!({"kind": "regression", "states": states, "shared": shared});
    let unit = || json!({"variance": [1]});
    let uneven = [poisson(json!([{"rate": 1}])), poisson(json!([{"rate": 1}, {"rate": 2}]))];
    for (file, cause) in [
        (json!({"kind": "weibull"}), "expected one of `categorical`"),
        (poisson(json!([])), "a column and a state"),
        (poisson(json!([{"rate": 1}, {"rate": -2}])), "`rate` of state 1 is -2"),
        (poisson(json!([{"mean": 1}])), "has `mean`, but poisson takes `rate`"),
        (poisson(json!([{"rate": [1, 2]}, {"rate": 1}])), "state 1 has 1 values of `rate` for 2"),
        (
            json!({"kind": "multinomial", "trials": {"fixed": 2}, "probabilities": [[0.5, 0.6]]}),
            "add up to 1",
        ),
        (regression(json!([]), json!({"mean": [0], "variance": [1]})), "needs a state"),
        (regression(json!([{"mean": []}]), json!({"variance": []})), "a column"),
        (regression(json!([{"mean": [0]}]), json!({})), "`variance` or `covariance`"),
        (regression(json!([{"mean": [0]}, {"intercept": [0]}]), unit()), "and not both"),
        (
            regression(json!([{"mean": [0], "ar": [[1]]}, {"mean": [0]}]), unit()),
            "`ar` must be in every state",
        ),
        (
            regression(json!([{"mean": [0], "ar": [[1], [2]]}]), unit()),
            "is 2 × 1, but must be 1 × 1",
        ),
        (regression(json!([{"mean": [0]}]), json!({"variance": [0]})), "must be above 0"),
        (
            regression(json!([{"mean": [0, 0]}]), json!({"covariance": [[1, 2], [2, 1]]})),
            "positive definite",
        ),
        (
            regression(json!([{"mean": [0, 0]}]), json!({"covariance": [[1, 0], [0.5, 1]]})),
            "symmetric",
        ),
        (json!({"kind": "mixed", "parts": uneven}), "part 1 has 2 states, but part 0 has 1"),
    ] {
        let message = serde_json::from_value::<Family>(file).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
