//! `score`, `decode`, `sample` and `show`.

use serde_json::{Value, json};

use crate::examples::*;
use crate::folder::Folder;

fn with_model(model: &Value) -> Folder {
    let folder = Folder::new();
    folder.write("m.json", model.to_string());
    folder
}

#[test]
fn extreme_values_neither_underflow_nor_give_nan() {
    let folder = with_model(&two_states(1.0, gaussians([0.0, 10.0])));
    folder.write("x.csv", table("x", [0; 30].into_iter().chain([10; 40])));
    assert_near(&folder.json("score m.json x.csv")["log_likelihood"], -1_565.018_844_504_889, 1e-9);
    folder.write("x.csv", table("x", [0.0, 1e6, 0.0]));
    assert_near(&folder.json("decode m.json x.csv")["smoothed"][1][1], 1.0, 1e-12);
    folder.write("x.csv", "x\n1\ninf\n");
    folder.fails("score m.json x.csv", &["line 3", "\"x\""]);
}

#[test]
fn filtering_and_prediction_use_the_past_alone() {
    let folder = with_model(&two_states(0.9, coins(0.8)));
    folder.write("x.txt", "0 0 1\n");
    let found = folder.json("decode m.json x.txt --predict 2 --nbest 9 --draws 3");
    assert_near(&found["filtered"][2][1], 0.440_748_44, 1e-8);
    assert_near(&found["prediction"]["symbol_0"][0], 0.528_440_75, 1e-8);
    let paths = found["nbest"].as_array().unwrap();
    let total: f64 =
        paths.iter().map(|path| path["log_probabilities"][0].as_f64().unwrap().exp()).sum();
    assert_near(&found["log_likelihood"], total.ln(), 1e-12);
    assert_eq!(
        (paths.len(), &paths[0]["states"], found["draws"][2].as_array().unwrap().len()),
        (8, &found["states"], 3)
    );
    folder.write("x.txt", "0 0 1 1 1\n");
    let longer = folder.json("decode m.json x.txt");
    assert_eq!(longer["filtered"][2], found["filtered"][2]);
    assert_ne!(longer["smoothed"][2], found["smoothed"][2]);
}

#[test]
fn an_impossible_sequence_has_a_score_but_no_path() {
    let folder = with_model(&two_states(1.0, coins(1.0)));
    folder.write("x.txt", "0 0\n1 1 0 0\n");
    assert_eq!(
        folder.json("score m.json x.txt")["log_likelihoods"],
        json!([0.5_f64.ln(), "-Infinity"])
    );
    assert!(folder.succeeds("score m.json x.txt").0.contains("-inf"));
    folder.fails("decode m.json x.txt", &["line 2", "sequence 2", "step 3"]);
    folder.write("x.txt", "0 0\n1 2\n");
    folder.fails("score m.json x.txt", &["line 2", "does not know the symbol \"2\""]);
}

#[test]
fn columns_are_matched_by_name_or_counted() {
    let folder = Folder::new();
    let rows = || (0..100).map(|step| (level(step), 100.0 + noise(step + 7)));
    folder.write("xy.csv", table("x,y", rows().map(|(x, y)| format!("{x},{y}"))));
    folder.write("yzx.csv", table("Y,z,x", rows().map(|(x, y)| format!("{y},1.5,{x}"))));
    folder.write("x.csv", table("x", rows().map(|own| own.0)));
    folder.write("yw.csv", table("y,w", rows().map(|(x, y)| format!("{y},{x}"))));
    folder.succeeds("fit xy.csv --states 2 -o m.json");
    let score = folder.json("score m.json xy.csv");
    assert_eq!(folder.json("score m.json yzx.csv"), score);
    assert_eq!(folder.json("score m.json yw.csv --columns w,y"), score);
    folder.fails("score m.json x.csv", &["expects 2 columns", "has 1"]);
    folder.fails("score m.json yw.csv", &["--columns"]);
    folder.write("xw.csv", "x,w\n1,2\n");
    folder.fails("score m.json xw.csv", &["other names"]);
    folder.write("m.json", two_states(0.9, gaussians([0.0, 5.0])).to_string());
    folder.fails("decode m.json yzx.csv --columns x,y", &["expects 1 column", "has 2"]);
}

#[test]
fn rows_come_back_in_the_order_of_the_file_without_added_steps() {
    let folder = with_model(&two_states(0.9, gaussians([0.0, 9.0])));
    let hours = (0..24).rev().filter(|hour| ![5, 6].contains(hour));
    let rows = hours.flat_map(|hour| {
        ["a", "b"].map(|id| {
            format!("{id},2024-03-05 {hour:02}:00,{}", 9 * usize::from(id == "b" && hour > 11))
        })
    });
    folder.write("x.csv", table("id,time,x", rows));
    let found = folder.json("decode m.json x.csv --residuals -o out.csv --segments runs.csv");
    assert_eq!([&found["rows"], &found["added_steps"], &found["sequences"]], [44, 4, 2]);
    assert_eq!(
        found["states"],
        (0..44).map(|row| usize::from(row % 2 == 1 && row < 24)).collect::<Value>()
    );
    let written = folder.text("out.csv");
    let lines: Vec<_> = written.lines().collect();
    assert_eq!(
        (lines.len(), lines[0]),
        (45, "id,time,x,state,smoothed_0,smoothed_1,filtered_0,filtered_1,residual_x")
    );
    assert!(lines[2].starts_with("b,2024-03-05 23:00,9,1,"));
    assert!(folder.text("runs.csv").ends_with("b,2024-03-05 12:00,2024-03-05 23:00,12,1\n"));
    assert_eq!(folder.succeeds("decode m.json x.csv").0.lines().count(), 45);
}

#[test]
fn labels_do_not_steer_a_decoding_unless_asked() {
    let mut model = two_states(0.9, gaussians([0.0, 5.0]));
    model["state_names"] = json!(["=low", "<high>"]);
    let folder = with_model(&model);
    folder.write("x.csv", "x,state\n0.1,=low\n0.2,<high>\n0.3,\n");
    let found = folder.json("decode m.json x.csv -o out.csv --plot x.svg");
    assert_eq!((&found["states"], &found["accuracy"]), (&json!([0, 0, 0]), &json!(0.5)));
    assert_eq!(folder.json("decode m.json x.csv --hold-labels")["states"], json!([0, 1, 0]));
    assert!(folder.text("out.csv").contains("1,0.1,'=low,'=low,"));
    assert!(folder.text("x.svg").contains("&lt;high&gt;"));
}

#[test]
fn dna_gives_bed_whatever_its_case_and_ambiguity() {
    let table = [[0.45, 0.05, 0.05, 0.45], [0.05, 0.45, 0.45, 0.05]];
    let folder = with_model(&two_states(
        0.9,
        json!({ "kind": "categorical", "symbols": ["a", "c", "g", "t"], "probabilities": table }),
    ));
    folder.write("x.fa", ">one\nATatNtaT\nGCgcRcGG\n>two\nggcc\n");
    let bed = "one\t0\t8\t0\none\t8\t16\t1\ntwo\t0\t4\t1\n";
    assert_eq!(folder.succeeds("decode m.json x.fa --segments").0, bed);
    assert_eq!(folder.json("decode m.json x.fa -o x.bed --plot x.svg")["missing_values"], 2);
    assert_eq!(folder.text("x.bed"), bed);
    folder.write("x.txt", "ATatNtaTGCgcRcGG\nggcc\n");
    assert_eq!(folder.json("fit x.txt --states 1")["missing_values"], 2);
}

#[test]
fn a_model_that_ends_is_described_and_sampled() {
    let folder = with_model(&json!({
        "format": "markova", "version": 1, "start": [1], "transitions": [[0.5]], "end": [0.25],
        "emission": { "kind": "categorical", "symbols": ["a", "b"], "probabilities": [[0.5, 0.5]] },
    }));
    let shown = folder.json("show m.json");
    assert_eq!(
        (&shown["paper_form"], &shown["expected_durations"]),
        (&json!([[0.5, 0.25], [0.0, 0.0]]), &json!([2.0]))
    );
    assert_near(&shown["finishing_probability"], 0.5, 1e-12);
    assert!(folder.succeeds("show m.json").0.contains("finishing probability"));
    let drawn = folder.json("sample m.json --sequences 2000 -o x.csv");
    assert_near(&drawn["hung"], 2000.0, 250.0);
    assert_near(&json!(drawn["states"].as_array().unwrap().len()), 4000.0, 250.0);
    assert_eq!(folder.json("score m.json x.csv")["lengths"], drawn["lengths"]);
    assert_ne!(folder.json("sample m.json --sequences 2000 --seed 1"), drawn);
}

#[test]
fn a_recogniser_is_shown_and_scores_each_class() {
    let folder = Folder::new();
    folder.write(
        "x.csv",
        table(
            "id,label,x",
            (0..200)
                .map(|step| format!("{},{},{}", step / 25, ["a", "b"][regime(step)], level(step))),
        ),
    );
    folder.succeeds("train x.csv --estimator gmm -o r.markova");
    assert_eq!(folder.json("show r.markova")["classes"], json!(["a", "b"]));
    assert!(folder.json("show r.markova --name b")["means"][0][0].as_f64() > Some(4.0));
    let scores = &folder.json("score r.markova x.csv")["class_log_likelihoods"][1];
    assert!(scores[1].as_f64() > scores[0].as_f64());
    folder.fails("decode r.markova x.csv", &["recognize"]);
}
