//! Models that earlier releases saved give what they gave then.

use serde_json::json;

use crate::examples::assert_near;
use crate::folder::Folder;

#[test]
fn a_recogniser_of_format_1_opens_whole() {
    let found = saved().json("recognize recogniser-1.markova strokes.csv");
    assert_eq!(found["hypotheses"], json!(["down", "down"]));
    assert_near(&found["confidences"][0], 0.509_632_46, 1e-5);
    assert_near(&found["confidences"][1], 0.520_217_27, 1e-5);
}

#[test]
fn a_speech_recogniser_of_format_1_opens_whole() {
    let found = saved().json("recognize speech-1.markova whistle.wav --nbest 2");
    assert_eq!(found["hypotheses"], json!(["up"]));
    assert_near(&found["nbest"][0][0]["score"], -8.435_049, 1e-3);
    assert_near(&found["nbest"][0][1]["score"], -12.050_750, 1e-3);
}

#[test]
fn a_recogniser_of_format_2_opens_whole() {
    let found = saved().json("recognize recogniser-2.markova strokes.csv --reject-below=-1e9");
    assert_eq!(found["hypotheses"], json!(["up", "down"]));
    assert_near(&found["confidences"][0], 0.957_582, 1e-5);
    assert_near(&found["familiarities"][0], 1.241_182, 1e-5);
}

#[test]
fn a_speech_recogniser_of_format_2_opens_whole() {
    let found =
        saved().json("recognize speech-2.markova whistle.wav --nbest 2 --reject-below=-1e9");
    assert_eq!(found["hypotheses"], json!(["up"]));
    assert_near(&found["nbest"][0][0]["score"], -8.736, 1e-2);
    assert_near(&found["familiarities"][0], 1.1763, 1e-3);
}

#[test]
fn a_model_of_format_1_opens_whole() {
    assert_near(
        &saved().json("score model-1.json prices.csv")["log_likelihood"],
        230.337_228_6,
        1e-6,
    );
}

#[test]
fn a_set_of_format_1_opens_whole() {
    let found = saved().json("distance set-1.json");
    assert_eq!(found["names"], json!(["down", "up"]));
    assert_near(&found["matrix"][0][1], 19.503_482_4, 1e-6);
}

#[test]
fn a_forecaster_of_format_1_opens_whole() {
    let found = saved().json("forecast prices.csv --model forecaster-1.json");
    assert_near(&found["forecast"][0]["value_at_risk"], 0.046_498_0, 1e-6);
}

/// A copy of the saved files.
fn saved() -> Folder {
    let folder = Folder::new();
    for file in std::fs::read_dir("tests/program/saved").unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), folder.path(file.file_name().to_str().unwrap())).unwrap();
    }
    folder
}
