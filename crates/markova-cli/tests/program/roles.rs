//! Columns that are no plain observations, and what a model remembers of them.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::examples::table;
use crate::folder::Folder;

/// 16 strokes of 20 steps, half rising and half falling. `row` gets the stroke, its label, the step
/// and the value.
fn strokes(header: &str, row: impl Fn(usize, &str, usize, f64) -> String) -> String {
    let rng = &mut StdRng::seed_from_u64(0);
    let rows = (0..16 * 20).map(|at| {
        let (stroke, step) = (at / 20, at % 20);
        let (label, slope) = [("up", 1.0), ("down", -1.0)][stroke / 8];
        row(stroke, label, step, slope * (step as f64 - 10.0) + rng.random_range(-1.0..1.0))
    });
    table(header, rows.collect::<Vec<_>>())
}

/// Values in two regimes that last 25 rows each.
fn regimes(rows: usize) -> Vec<f64> {
    let rng = &mut StdRng::seed_from_u64(0);
    (0..rows).map(|row| (row / 25 % 2) as f64 * 8.0 + rng.random_range(-1.0..1.0)).collect()
}

#[test]
fn clocks_and_repetitions_are_not_trained_on() {
    let folder = Folder::new();
    let row = |stroke, label: &str, step, x| {
        format!("{},{label},{x},{}", stroke % 8, 1000 * stroke + 20 * step + step % 2)
    };
    folder.write("a.csv", strokes("rep,label,x,counter", row));
    let trained = folder.json("train a.csv --estimator gmm -o model");
    assert_eq!((&trained["columns"], &trained["sequences"]), (&json!(["x"]), &json!([8, 8])));
}

#[test]
fn a_recogniser_remembers_its_columns_roles() {
    let folder = Folder::new();
    let clean = strokes("which,kind,when,x,spare", |stroke, label, step, x| {
        format!("{stroke},{label},{},{x},1", step * step)
    });
    folder.write("a.csv", &clean);
    let roles = "--sequence-column which --label-column kind --date-column when";
    folder.succeeds(&format!("train a.csv --estimator gmm -o model {roles}"));
    let backwards = clean.lines().skip(1).map(|line| line.strip_suffix(",1").unwrap());
    let backwards: Vec<_> = backwards.collect();
    folder.write("b.csv", table("which,kind,when,x", backwards.iter().rev()));
    assert_eq!(folder.json("recognize model b.csv")["error_rate"], 0.0);
}

#[test]
fn a_dead_sensor_or_a_glitch_does_not_decide_the_class() {
    let folder = Folder::new();
    let gravity = |stroke: usize, step: usize| {
        9.8 + ((stroke * step) as f64).sin() * if stroke < 8 { 0.01 } else { 0.1 }
    };
    let file = |z: &dyn Fn(usize, usize) -> String| {
        strokes("id,label,x,z", |stroke, label, step, x| {
            format!("{stroke},{label},{x},{}", z(stroke, step))
        })
    };
    folder.write("clean.csv", file(&|stroke, step| gravity(stroke, step).to_string()));
    let dead =
        |stroke, step| if stroke < 8 { "NA".into() } else { gravity(stroke, step).to_string() };
    folder.write("dead.csv", file(&dead));
    let glitch = |stroke, step| (f64::from(step != 7) * gravity(stroke, step)).to_string();
    folder.write("glitch.csv", file(&glitch));
    for (training, test) in [("dead", "clean"), ("clean", "glitch")] {
        folder.succeeds(&format!("train {training}.csv --estimator gmm -o model"));
        assert_eq!(
            folder.json(&format!("recognize model {test}.csv"))["error_rate"],
            0.0,
            "{test}"
        );
    }
}

#[test]
fn text_that_tells_series_apart_names_them() {
    let (folder, values) = (Folder::new(), regimes(200));
    let machine =
        |(row, x): (usize, &f64)| format!("{},m{},{x}", row / 2 * 60 + row % 2 * 7, row % 2);
    folder.write("logs.csv", table("time,machine,x", values.iter().enumerate().map(machine)));
    let bird = |(row, x): (usize, &f64)| format!("b{},{x}", row / 100);
    folder.write("birds.csv", table("bird,x", values.iter().enumerate().map(bird)));
    for name in ["logs", "birds"] {
        let fit = folder.json(&format!("fit {name}.csv --states 2 -o model.json"));
        let score = folder.json(&format!("score model.json {name}.csv"));
        assert_eq!((&fit["sequences"], &score["sequences"]), (&json!(2), &json!(2)), "{name}");
    }
}

#[test]
fn headings_in_degrees_go_round() {
    let folder = Folder::new();
    let heading = |x: &f64| (x * 20.0).rem_euclid(360.0);
    folder.write("a.csv", table("heading", regimes(200).iter().map(heading)));
    folder.succeeds("fit a.csv --states 2 -o model.json");
    let states = folder.json("decode model.json a.csv")["states"].clone();
    assert!((0..200).all(|row| (states[row] == states[0]) == (row / 25 % 2 == 0)));
    folder.succeeds("sample model.json --length 200 -o b.csv");
    let drawn = folder.text("b.csv");
    let angles = drawn.lines().skip(1).map(|line| line.rsplit(',').next().unwrap());
    assert!(angles.map(|angle| angle.parse::<f64>().unwrap()).any(|angle| angle.abs() > 100.0));
}

#[test]
fn a_repeated_column_invents_no_regime() {
    let folder = Folder::new();
    folder.write("a.csv", table("a,b", regimes(100).iter().map(|x| format!("{x},{x}"))));
    assert_eq!(folder.json("fit a.csv")["states"], 2);
}

#[test]
fn a_sample_of_a_regression_has_its_regressors() {
    let folder = Folder::new();
    let row = |(row, x): (usize, &f64)| format!("{},{}", x + (row % 7) as f64, row % 7);
    folder.write("a.csv", table("y,z", regimes(200).iter().enumerate().map(row)));
    folder.succeeds("fit a.csv --regressors z --states 2 -o model.json");
    folder.succeeds("sample model.json -o b.csv");
    assert_eq!(folder.json("score model.json b.csv")["skipped_rows"], 0);
    folder.fails("fit a.csv --init model.json --switching variance", &["--switching"]);
}

#[test]
fn left_right_states_follow_the_order_of_their_labels() {
    let folder = Folder::new();
    let row = |(row, x): (usize, &f64)| format!("{},{x}", ["warm", "cool"][row / 25]);
    folder.write("a.csv", table("phase,x", regimes(50).iter().enumerate().map(row)));
    folder.succeeds("fit a.csv --label-column phase --topology left-right -o model.json");
    assert_eq!(folder.json("decode model.json a.csv")["state_names"], json!(["warm", "cool"]));
}

#[test]
fn no_variance_ends_below_its_floor() {
    let (folder, rng) = (Folder::new(), &mut StdRng::seed_from_u64(0));
    let stuck = |x: f64| if rng.random_bool(0.4) { 5.5 } else { x };
    let values = ndarray::Array1::from_iter(regimes(300).into_iter().map(stuck));
    folder.write("a.csv", table("x", &values));
    let fit = |seed| folder.json(&format!("fit a.csv --states 3 --floor 0.01 --seed {seed}"));
    let found: Vec<_> = (0..6).map(|seed| fit(seed)["log_likelihood"].as_f64().unwrap()).collect();
    assert!(found.iter().all(|own| (own - found[0]).abs() < 0.01), "{found:?}");
}

#[test]
fn chosen_sequences_keep_their_labels() {
    let folder = Folder::new();
    folder.write(
        "a.csv",
        strokes("id,label,x", |stroke, label, _, x| format!("s{stroke},{label},{x}")),
    );
    let found = folder.json("cluster a.csv -k 2 --models s9,s1,s0");
    assert_eq!(found["labels"], json!(["down", "up", "up"]));
}
