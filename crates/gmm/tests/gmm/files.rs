//! The saved form, and the list of parameters.

use gmm::{Form, Mixtures, Shape, Tying};
use hmm_core::{DensityId, Parametric};
use serde_json::json;

use crate::oracle::*;

#[test]
fn every_shape_survives_saving_listing_and_selecting() {
    for shape in shapes() {
        let model = model(&[2, 1, 3], 3, shape, &mut seeded(1));
        let text = serde_json::to_string(&model).unwrap();
        assert_eq!(serde_json::from_str::<Mixtures>(&text).unwrap(), model);
        assert_eq!(model.with_parameters(&model.parameters()).unwrap(), model);
        let turned = model.select(&[2, 0, 1].map(DensityId)).unwrap();
        assert_eq!(turned.components(FIRST), model.components(DensityId(2)));
        assert_eq!(turned.select(&[1, 2, 0].map(DensityId)).unwrap(), model);
    }
}

#[test]
fn a_shared_parameter_is_listed_once() {
    let listed = |form, tying| {
        let model = model(&[1, 2], 3, Shape { form, tying }, &mut seeded(2));
        model.parameters().iter().map(|own| own.values.len()).sum::<usize>() - 2 - 9
    };
    assert_eq!(listed(Form::Spherical, Tying::Separate), 3);
    assert_eq!(listed(Form::Diagonal, Tying::Components), 6);
    assert_eq!(listed(Form::Full, Tying::All), 9);
}

#[test]
fn the_saved_form_is_the_documented_one() {
    let file =
        json!({"states": [{"weights": [0.9], "means": [[2.0, 1.0]], "variances": [[0.5, 1.0]]}]});
    let model: Mixtures = serde_json::from_value(file.clone()).unwrap();
    assert_eq!(serde_json::to_value(&model).unwrap(), file);
    let shared = model.with_shape(Shape { form: Form::Spherical, tying: Tying::All }).unwrap();
    let states = json!([{"weights": [0.9], "means": [[2.0, 1.0]], "variances": [[0.75, 0.75]]}]);
    assert_eq!(
        serde_json::to_value(&shared).unwrap(),
        json!({"spherical": true, "tied": "all", "states": states})
    );
}

#[test]
fn a_faulty_state_is_named_with_its_fault() {
    let sound = json!({"weights": [1], "means": [[0, 0]], "variances": [[1, 1]]});
    let full = |matrix| json!({"variances": null, "covariances": [matrix]});
    let faults = [
        (json!({"weights": [1.5]}), "add up to 1.5"),
        (json!({"weights": [-0.5]}), "not a probability"),
        (json!({"weights": [0.5, 0.5]}), "2 weights, 1 means"),
        (json!({"weights": [], "means": [], "variances": []}), "no components"),
        (json!({"means": [[0]]}), "a mean of 1"),
        (json!({"variances": [[1, 0]]}), "the variance 0"),
        (json!({"variances": [[1, 2]]}), "the covariance it is tied to"),
        (json!({"variances": null}), "either `variances` or `covariances`"),
        (full(json!([[1, 0], [0]])), "not square"),
        (full(json!([[1, 0.5], [0, 1]])), "not symmetric"),
        (full(json!([[1, 2], [2, 1]])), "not positive definite"),
    ];
    for (changes, fault) in faults {
        let mut state = sound.clone();
        state.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let tied = fault.contains("tied").then_some("all");
        let file = json!({"tied": tied, "states": [sound, state]});
        let message = serde_json::from_value::<Mixtures>(file).unwrap_err().to_string();
        assert!(message.contains("state 1") && message.contains(fault), "{message}");
    }
}
