//! `fit`.

use std::f64::consts::{PI, TAU};

use serde_json::{Value, json};

use crate::examples::*;
use crate::folder::Folder;

fn saved(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.text(name)).unwrap()
}

#[test]
fn the_size_comes_from_the_data_and_the_saved_model_scores_as_reported() {
    let folder = Folder::new();
    folder.write("true.json", two_states(0.95, gaussians([0.0, 4.0])).to_string());
    folder.succeeds("sample true.json --length 2000 -o x.csv");
    let fit = folder.json("fit x.csv -o m.json --plot x.svg");
    assert_eq!(
        (&fit["states"], &fit["converged"], &fit["known_states"]),
        (&json!(2), &json!(true), &json!(0))
    );
    assert_near(&fit["means"][1][0], 4.0, 0.1);
    assert_near(&fit["mean_standard_errors"][1][0], 1000_f64.sqrt().recip(), 0.006);
    assert_near(
        &folder.json("score m.json x.csv")["log_likelihood"],
        fit["log_likelihood"].as_f64().unwrap(),
        1e-8,
    );
    assert!(folder.text("x.svg").contains("state 1"));
    assert!(folder.succeeds("fit x.csv --states 1-3").0.contains("chosen"));
}

#[test]
fn units_and_threads_change_nothing() {
    let folder = with_levels();
    let plain = folder.json("fit x.csv --states 2 --threads 1");
    assert_eq!(plain, folder.json("fit x.csv --states 2 --threads 3"));
    for (scale, shift) in [(1e-6, 0.0), (1e6, 0.0), (1.0, 1e9)] {
        folder.write("y.csv", table("x", (0..200).map(|step| scale * level(step) + shift)));
        let fit = folder.json("fit y.csv --states 2 -o m.json");
        assert_near(
            &fit["log_likelihood"],
            plain["log_likelihood"].as_f64().unwrap() - 200.0 * f64::ln(scale),
            1e-3,
        );
        assert_eq!(folder.json("decode m.json y.csv")["states"], regimes(200));
    }
}

#[test]
fn degenerate_data_gives_a_model_or_a_reason() {
    let folder = Folder::new();
    let tables = [
        table("x,y", (0..60).map(|step| format!("{},7.5", level(step)))),
        table("x,y", (0..60).map(|step| format!("{0},{0}", level(step)))),
        table(
            "a,b,c,d,e",
            (0..4).map(|step| {
                (0..5).map(|k| noise(5 * step + k).to_string()).collect::<Vec<_>>().join(",")
            }),
        ),
        table("x", (0..60).map(|step| [0.5, 1.5][regime(step)])),
    ];
    for text in tables {
        folder.write("x.csv", text);
        assert!(
            folder.json("fit x.csv --states 3 --covariance full -o m.json")["log_likelihood"]
                .is_f64()
        );
        assert!(folder.json("score m.json x.csv")["log_likelihood"].is_f64());
    }
    folder.fails("fit x.csv --states 61", &["61 states", "60 rows"]);
}

#[test]
fn columns_of_every_kind_make_one_model() {
    let folder = Folder::new();
    let row = |step: usize| {
        let (on, u) = (regime(step) as f64, |k: usize| noise(7 * step + k) + 0.5);
        let count = (1.0 + 12.0 * on + 5.0 * (u(1) + u(2))).floor();
        let (rain, angle) = (f64::max(u(3) - 0.3, 0.0), (PI * on + PI + u(4) - 0.5) % TAU - PI);
        format!(
            "{},{count},{},{rain},{angle},{}",
            level(step),
            ["sun", "fog"][usize::from(u(5) < 0.2 + 0.6 * on)],
            noise(step + 9)
        )
    };
    folder.write("x.csv", table("x,calls,sky,rain,swing,y", (0..300).map(row)));
    let fit = folder.json("fit x.csv --states 2 -o m.json");
    let kinds: Vec<_> = fit["columns"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| format!("{} {}", own["name"], own["model"]).replace('"', ""))
        .collect();
    assert_eq!(
        kinds,
        [
            "x gaussian",
            "y gaussian",
            "calls poisson",
            "sky categorical",
            "rain gamma",
            "swing von-mises"
        ]
    );
    assert_near(&parameter(&fit, "zero", 0)["value"], 0.3, 0.1);
    assert!(fit["means"][1][4].as_f64().unwrap().abs() > 3.0);
    assert_eq!(folder.json("decode m.json x.csv")["states"], regimes(300));
    let fit = folder.json(
        "fit x.csv --states 2 --columns x,calls --emission student-t,calls=negative-binomial",
    );
    assert_eq!(
        (&fit["columns"][0]["model"], &fit["columns"][1]["model"]),
        (&json!("student-t"), &json!("negative-binomial"))
    );
    folder.fails(
        "fit x.csv --states 2 --columns x --emission poisson",
        &["x.csv, line 2, column \"x\""],
    );
}

#[test]
fn graphs_ties_and_durations_are_as_asked() {
    let folder = with_levels();
    let fit = folder.json("fit x.csv --states 3 --topology left-right");
    assert_eq!(
        (&fit["start"], &fit["transitions"][0][2], &fit["end"]),
        (&json!([1.0, 0.0, 0.0]), &json!(0.0), &Value::Null)
    );
    assert!(
        folder.json("fit x.csv --states 3 --skips 1 --ends")["paper_form"][0][2].as_f64().unwrap()
            > 0.0
    );
    assert_eq!(folder.json("fit x.csv --arcs 0-1,1-2,2-0")["transitions"][1][0], 0.0);
    let tied = folder.json("fit x.csv --ties 0,1,0");
    assert_eq!(tied["means"][0], tied["means"][2]);
    for kind in ["negative-binomial", "table --duration-steps 30"] {
        assert_near(
            &folder.json(&format!("fit x.csv --states 2 --durations {kind}"))["expected_durations"]
                [0],
            25.0,
            1.5,
        );
    }
    assert_eq!(
        folder.json("fit x.csv --states 2 --mixtures 2 --viterbi")["free_parameters"],
        2 + 2 * 5
    );
}

#[test]
fn regressors_and_covariates_are_found_again_and_their_gaps_are_counted() {
    let folder = Folder::new();
    let row = |step: usize| {
        let (z, w) = (noise(step + 1000), noise(step + 2000));
        let gap = |at: usize, x: f64| if step == at { String::new() } else { x.to_string() };
        format!("{},{},{}", gap(10, w), gap(20, z), gap(30, level(step) + 8.0 * z))
    };
    folder.write("x.csv", table("w,z,y", (0..200).map(row)));
    let fit = folder
        .json("fit x.csv --states 2 --regressors z --covariates w --switching intercept -o m.json");
    let mut slopes = fit["parameters"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|own| own["name"] == "coefficient of z");
    assert_near(&slopes.next().unwrap()["value"], 8.0, 0.3);
    assert_eq!(
        [&fit["missing_values"], &fit["skipped_rows"], &fit["imputed_covariates"]],
        [1, 1, 1]
    );
    for columns in ["", " --columns y"] {
        assert_near(
            &folder.json(&format!("score m.json x.csv{columns}"))["log_likelihood"],
            fit["log_likelihood"].as_f64().unwrap(),
            1e-8,
        );
    }
    folder.succeeds("fit x.csv --states 2 --columns y --regressors z --covariates z -o twice.json");
    assert_eq!(folder.json("decode twice.json x.csv")["imputed_covariates"], 1);
    assert_eq!(folder.json("sample m.json --like x.csv")["columns"]["z"][0], noise(1000));
}

#[test]
fn known_states_name_the_states_only_when_asked() {
    let folder = Folder::new();
    for every in [1, 20] {
        let label = |step: usize| {
            if step.is_multiple_of(every) { ["low", "high"][regime(step)] } else { "" }
        };
        folder.write(
            "x.csv",
            table("x,truth", (0..200).map(|step| format!("{},{}", level(step), label(step)))),
        );
        let fit = folder.json("fit x.csv --label-column truth -o m.json");
        assert_eq!(
            (&fit["state_names"], &fit["known_states"]),
            (&json!(["high", "low"]), &json!(200 / every))
        );
        assert_near(&fit["means"][0][0], 5.0, 0.2);
        assert_eq!(folder.json("decode m.json x.csv")["accuracy"], 1.0);
    }
    assert_eq!(
        folder.json("fit x.csv --label-column truth --states 3")["state_names"],
        json!(["high", "low", "other1"])
    );
    folder.fails("fit x.csv --label-column truth --state-names a,b", &["line 2", "\"low\""]);
    folder.write(
        "x.csv",
        table("x,state", (0..200).map(|step| format!("{},{}", level(step), regime(step)))),
    );
    assert!(folder.succeeds("fit x.csv --states 2").1.contains("--label-column"));
}

#[test]
fn a_given_model_keeps_its_order_names_zeros_and_frozen_values() {
    let (folder, mut init) = (with_levels(), two_states(0.9, gaussians([6.0, 1.0])));
    (init["state_names"], init["start"]) = (json!(["up", "down"]), json!([0, 1]));
    folder.write("init.json", init.to_string());
    let fit = folder.json("fit x.csv --init init.json --states 2 --freeze variances,transitions");
    assert_eq!(
        (&fit["state_names"], &fit["start"], &fit["free_parameters"]),
        (&init["state_names"], &json!([0.0, 1.0]), &json!(2))
    );
    assert_eq!(
        (&fit["transitions"], &parameter(&fit, "variance", 0)["value"]),
        (&init["transitions"], &json!(1.0))
    );
    assert_near(&fit["means"][0][0], 5.0, 0.2);
    folder.fails("fit x.csv --init init.json --states 3", &["--states", "2 states"]);
    folder.fails("fit x.csv --init init.json -o init.json", &["overwritten"]);
}

#[test]
fn impossible_sequences_are_left_out_and_named() {
    let folder = Folder::new();
    folder.write("init.json", two_states(1.0, coins(1.0)).to_string());
    folder.write("x.txt", "0 0 0\n0 1\n1\n");
    assert_eq!(folder.json("fit x.txt --init init.json")["left_out"], json!(["2"]));
    assert!(folder.succeeds("fit x.txt --init init.json").0.contains("left out"));
}

#[test]
fn unseen_symbols_go_to_the_states_with_rare_ones() {
    let folder = Folder::new();
    let noun = |k: usize| {
        format!("thing{}{}", char::from(b'a' + k as u8 / 8), char::from(b'a' + k as u8 % 8))
    };
    folder.write(
        "train.tsv",
        (0..40).map(|k| format!("the\tDET\n{}\tNOUN\n\n", noun(k))).collect::<String>(),
    );
    folder.succeeds("fit train.tsv -o m.json");
    assert_near(&saved(&folder, "m.json")["emission"]["probabilities"][1][41], 0.5, 0.01);
    folder.write("new.txt", "The gizmo\n");
    assert_eq!(folder.json("decode m.json new.txt")["states"], json!([0, 1]));

    folder.write("codes.csv", table("code", (0..200).map(|step| [10, 7000][regime(step)])));
    folder.write("more.csv", table("code", [10, 55, 7000, 7000]));
    let fit = folder.json("fit codes.csv --states 2 -o m.json");
    assert_eq!(fit["log_likelihood"], folder.json("score m.json codes.csv")["log_likelihood"]);
    assert!(folder.json("score m.json more.csv")["log_likelihood"].is_f64());
    folder.succeeds("fit more.csv --init m.json -o n.json");
    assert_eq!(
        saved(&folder, "n.json")["emission"]["symbols"],
        json!(["10", "7000", "55", "<unseen>"])
    );
}

#[test]
fn returns_and_the_sequence_column_are_remembered() {
    let folder = Folder::new();
    let prices = (0..200).scan(100.0, |price: &mut f64, step| {
        *price *= (noise(step) * [0.001, 0.1][regime(step)]).exp();
        Some(format!("{},{price}", ["p", "q"][step / 100]))
    });
    folder.write("x.csv", table("firm,close", prices));
    let fit = folder.json("fit x.csv --sequence-column firm --returns --states 2 -o m.json");
    assert_eq!([&fit["observations"], &fit["missing_values"]], [198, 0]);
    assert!(parameter(&fit, "variance", 0)["value"].as_f64() < Some(1e-6));
    let score = folder.json("score m.json x.csv");
    assert_eq!(score["ids"], json!(["p", "q"]));
    assert_near(&score["log_likelihood"], fit["log_likelihood"].as_f64().unwrap(), 1e-8);
    folder.succeeds("sample m.json -o drawn.csv");
    assert!(folder.json("score m.json drawn.csv")["log_likelihood"].as_f64() > Some(0.0));
    folder.write("changes.csv", table("close", [0.01, -0.02]));
    folder.fails("score m.json changes.csv", &["line 3", "prices"]);
}

#[test]
#[ignore = "needs MARKOVA_DATA"]
fn the_published_fits_come_out() {
    let (folder, data) = (Folder::new(), std::env::var("MARKOVA_DATA").unwrap());
    for name in ["earthquakes.csv", "fedfunds.csv", "hamilton_gnp.csv"] {
        folder.write(name, std::fs::read(format!("{data}/timeseries/{name}")).unwrap());
    }
    let fit = |arguments: &str, published: f64| {
        let fit = folder.json(&format!("fit {arguments}"));
        assert_near(&fit["log_likelihood"], published, 1e-3);
        fit
    };
    let quakes = "earthquakes.csv --columns count --emission poisson --states";
    fit(&format!("{quakes} 3"), -329.4603);
    fit(&format!("{quakes} 2 --start free"), -341.8787);
    fit(&format!("{quakes} 3 --start free"), -328.5275);
    fit(&format!("{quakes} 2 -o m.json"), -342.3183);
    folder.write("busy.txt", "41 38 35\n");
    assert_eq!(folder.json("decode m.json busy.txt")["states"], json!([1, 1, 1]));

    let rates = fit(
        "fedfunds.csv --columns fedfunds --states 2 --switching mean --start stationary",
        -508.6359,
    );
    let growth =
        fit("hamilton_gnp.csv --states 2 --ar 4 --switching mean --start stationary", -181.2634);
    for (state, [mean, error, hamilton]) in
        [[3.7088, 0.1767, -0.3588], [9.5568, 0.3000, 1.1635]].into_iter().enumerate()
    {
        assert_near(&rates["means"][state][0], mean, 1e-3);
        assert_near(&rates["mean_standard_errors"][state][0], error, 1e-3);
        assert_near(&growth["means"][state][0], hamilton, 1e-3);
    }
}
