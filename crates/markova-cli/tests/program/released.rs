//! Models that earlier releases saved give what they gave then.

use serde_json::json;

use crate::examples::assert_near;
use crate::folder::Folder;

#[test]
fn a_recogniser_of_format_1_opens_whole() {
    let folder = Folder::new();
    folder.write("model", include_bytes!("saved/recogniser-1.markova"));
    folder.write("strokes.csv", include_bytes!("saved/strokes.csv"));
    let found = folder.json("recognize model strokes.csv");
    assert_eq!(found["hypotheses"], json!(["down", "down"]));
    assert_near(&found["confidences"][0], 0.509_632_46, 1e-5);
    assert_near(&found["confidences"][1], 0.520_217_27, 1e-5);
}

#[test]
fn a_speech_recogniser_of_format_1_opens_whole() {
    let folder = Folder::new();
    folder.write("model", include_bytes!("saved/speech-1.markova"));
    folder.write("whistle.wav", include_bytes!("saved/whistle.wav"));
    let found = folder.json("recognize model whistle.wav --nbest 2");
    assert_eq!(found["hypotheses"], json!(["up"]));
    assert_near(&found["nbest"][0][0]["score"], -8.435_049, 1e-3);
    assert_near(&found["nbest"][0][1]["score"], -12.050_750, 1e-3);
}
