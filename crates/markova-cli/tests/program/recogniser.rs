//! `train`, `recognize` and `demo`.

use serde_json::json;

use crate::folder::Folder;
use crate::strokes::{HEADER, strokes, takes};

/// A folder with `train.csv` and the hybrid `model`.
fn trained() -> Folder {
    let folder = Folder::new();
    folder.write("train.csv", strokes(HEADER, &takes()));
    folder.succeeds("train train.csv -o model --epochs 30");
    folder
}

#[test]
fn sequences_are_named_ranked_and_scored() {
    let folder = trained();
    folder.write("test.csv", strokes(HEADER, &[("down", 22), ("UP", 12), ("still", 15)]));
    let result = folder.json("recognize model test.csv --nbest 5 --plot plot.svg -o out.csv");
    assert_eq!(result["hypotheses"], json!(["down", "up", "up"]));
    assert_eq!(result["error_rate"], json!(1.0 / 3.0));
    let confidences = result["nbest"][0]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| own["confidence"].as_f64().unwrap());
    let [first, second] = confidences.collect::<Vec<_>>()[..] else {
        panic!("there are two classes")
    };
    assert!(first > 0.9 && (first + second - 1.0).abs() < 1e-12);
    assert!(folder.text("out.csv").starts_with(
        "sequence,truth,hypothesis,confidence,hypothesis_2,confidence_2\nt0,down,down,"
    ));
    assert!(folder.text("plot.svg").contains("recognised as"));

    folder.write("bare.csv", strokes("sequence,x,y", &[("down", 22)]));
    assert!(folder.json("recognize model bare.csv")["error_rate"].is_null());
    folder.fails("recognize model bare.csv --plot plot.svg", &["bare.csv", "no labels"]);
}

#[test]
fn columns_are_matched_by_name_and_keep_their_roles() {
    let folder = Folder::new();
    folder.write("train.csv", strokes("take,gesture,x,y", &takes()));
    folder.succeeds(
        "train train.csv -o model --estimator gmm --sequence-column take --label-column gesture",
    );
    folder.write("turned.csv", strokes("y,z,gesture,x,take", &takes()));
    let result = folder.json("recognize model turned.csv");
    assert_eq!((&result["scored"], &result["errors"]), (&json!(12), &json!(0)));
    assert_eq!(result, folder.json("recognize model train.csv"));
}

#[test]
fn a_wrong_dimension_is_refused_with_both_numbers() {
    let folder = trained();
    folder.write("wide.ts", "@classLabel false\n@data\n1,2,3:4,5,6:7,8,9\n");
    folder.fails("recognize model wide.ts", &["wide.ts", "expects 2 columns", "has 3"]);
    folder.write("narrow.csv", strokes("sequence,x", &takes()));
    folder.fails(
        "recognize model narrow.csv",
        &["narrow.csv", "expects 2 columns", "has 1", "\"y\""],
    );
}

#[test]
fn a_class_of_one_sequence_and_sequences_shorter_than_the_model_are_handled() {
    let folder = Folder::new();
    folder
        .write("train.csv", strokes(HEADER, &[&takes()[..], &[("still", 15), ("up", 2)]].concat()));
    folder.write(
        "test.csv",
        strokes(HEADER, &[("still", 18), ("down", 3), ("still", 1), ("up", 16)]),
    );
    for estimator in ["gmm", "mlp"] {
        let (_, notes) = folder.succeeds(&format!(
            "train train.csv -o model --states 5 --epochs 60 --estimator {estimator}"
        ));
        assert!(notes.contains("only one sequence") && notes.contains("stretched"), "{notes}");
        assert_eq!(
            folder.json("recognize model test.csv")["hypotheses"],
            json!(["still", "down", "still", "up"])
        );
    }
}

#[test]
fn truncated_and_invalid_models_are_refused() {
    let folder = trained();
    let model = folder.bytes("model");
    for length in [100, model.len() / 2, model.len() - 1] {
        folder.write("cut", &model[..length]);
        folder.fails("recognize cut train.csv", &["cut:", "cut short"]);
    }
    folder.fails("recognize train.csv train.csv", &["train.csv:", "not a recogniser"]);
    let edits = [
        (r#""version":2"#, r#""version":9"#, "version 9"),
        (r#""start":[1.0"#, r#""start":[2.0"#, "not a probability"),
        (r#""column":1"#, r#""column":7"#, "front end"),
        (r#""stride":1"#, r#""stride":0"#, "front end"),
        (r#""width":256"#, r#""width":255"#, "layer"),
        (r#""name":"down""#, r#""name":  "up""#, "different names"),
    ];
    for (old, new, cause) in edits {
        let at = model.windows(old.len()).position(|bytes| bytes == old.as_bytes()).expect(old);
        folder.write("edited", [&model[..at], new.as_bytes(), &model[at + old.len()..]].concat());
        folder.fails("recognize edited train.csv", &["edited:", cause]);
    }
}

#[test]
fn an_existing_output_survives_each_failed_run() {
    let folder = Folder::new();
    folder.write("model", "precious");
    folder.write("cut.ts", "@classLabel true a b\n@data\n1,2,3:4,5,6:a\n3,2,1:6,5,4:b\n1,2,3:4,");
    folder.write("one.csv", strokes(HEADER, &[("up", 9), ("up", 12)]));
    folder.write("bare.csv", strokes("sequence,x", &takes()));
    folder.write("flat.ts", "@classLabel true a b\n@data\n1,1,1:a\n1,1:b\n");
    folder.write("vast.csv", "sequence,label,x\na,up,1\na,up,2\nb,down,1e200\n");
    let failures: [(&str, &[&str]); 6] = [
        ("cut.ts", &["cut.ts, line 5"]),
        ("one.csv", &["one.csv", "two classes"]),
        ("bare.csv", &["bare.csv", "--label-column"]),
        ("flat.ts", &["flat.ts", "no column varies"]),
        ("vast.csv", &["vast.csv, line 4", "\"x\""]),
        ("model", &["overwritten"]),
    ];
    for (data, phrases) in failures {
        folder.fails(&format!("train {data} -o model"), phrases);
        assert_eq!(folder.text("model"), "precious");
    }
}

#[test]
fn cross_validation_holds_out_whole_speakers() {
    let folder = Folder::new();
    folder.write("train.csv", strokes("sequence,speaker,label,x,y", &takes()));
    let result = &folder.json("train train.csv --estimator gmm --cross-validate --plot plot.svg")["cross_validation"];
    assert_eq!(
        (&result["folds"], &result["by_group"], &result["errors"]),
        (&json!(3), &json!(true), &json!(0))
    );
    assert!(folder.text("plot.svg").contains("0 of 12 wrong"));
    assert_eq!(folder.run("train train.csv").status.code(), Some(2));
}

#[test]
fn the_seed_decides_the_model_and_the_threads_do_not() {
    let folder = trained();
    let model = |options: &str| {
        folder.succeeds(&format!("train train.csv -o other --epochs 30 {options}"));
        folder.bytes("other")
    };
    assert!(
        model("--threads 1") == folder.bytes("model")
            && model("--threads 3") == folder.bytes("model")
    );
    assert!(model("--seed 1") != folder.bytes("model"));
}

#[test]
fn the_demo_recognises_and_compares_the_speakers() {
    let folder = Folder::new();
    let result = folder.json("demo --plot plot.svg");
    assert!(["gmm", "mlp"].iter().all(|kind| result["accuracy"][kind].as_f64().unwrap() > 0.95));
    assert_eq!(
        (&result["matrix"][0][0], &result["matrix"][0][8]),
        (&json!(0.0), &result["matrix"][8][0])
    );
    assert!(folder.text("plot.svg").contains("speaker"));
}
