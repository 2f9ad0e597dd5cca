//! `distance`, `cluster` and `convert`.

use serde_json::{Value, json};

use crate::folder::Folder;

const MACROS: &str = r#"~o <VecSize> 2 <MFCC_0>
~v "varFloor1" <Variance> 2 0.01 0.01
~v "unit" <Variance> 2 1 1
~s "quiet" <Mean> 2 -9 0 ~v "unit"
~t "once" <TransP> 3  0 1 0  0 0.5 0.5  0 0 0
"#;
const MODELS: &str = r#"~h "s" <BeginHMM> <NumStates> 3 <State> 2 <Mean> 2 0 0 ~v "unit" ~t "once" <EndHMM>
~h "=z" <BeginHMM> <NumStates> 3 <State> 2 <NumMixes> 2
<Mixture> 1 0.5 <Mean> 2 1 0 ~v "unit" <Mixture> 2 0.5 <Mean> 2 0 1 ~v "unit" ~t "once" <EndHMM>
~h "sil" <BeginHMM> <NumStates> 3 <State> 2 ~s "quiet" ~t "once" <EndHMM>
~h "sp" <BeginHMM> <NumStates> 3 <State> 2 ~s "quiet" <TransP> 3  0 0.3 0.7  0 0.6 0.4  0 0 0 <EndHMM>
"#;

fn folder_with_phones() -> Folder {
    let folder = Folder::new();
    folder.write("macros", MACROS);
    folder.write("hmmdefs", MODELS);
    folder.write("list", "s\n=z\nsil\nsp\nsh s\n");
    folder
}

/// One Gaussian state in two named columns.
fn write_model(folder: &Folder, name: &str, columns: [&str; 2], mean: [f64; 2], end: Option<f64>) {
    let state = json!({"weights": [1], "means": [mean], "variances": [[1, 1]]});
    let model = json!({
        "format": "markova", "version": 1, "columns": columns,
        "start": [1], "transitions": [[1.0 - end.unwrap_or(0.0)]], "end": end.map(|end| [end]),
        "emission": {"kind": "gaussian-mixture", "states": [state]},
    });
    folder.write(name, model.to_string());
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() / expected - 1.0).abs() < 1e-10, "{found} is not {expected}");
}

#[test]
fn two_models_get_every_measure() {
    let folder = Folder::new();
    write_model(&folder, "a.json", ["x", "y"], [0.0, 0.0], Some(1.0));
    write_model(&folder, "b.json", ["x", "y"], [2.0, 0.0], Some(1.0));
    let found = folder.json("distance a.json b.json --explain --measure kl");
    let (own, cross) = (0.25 / std::f64::consts::PI, 0.25 / std::f64::consts::PI * (-1f64).exp());
    let l2 = (2.0 * (own - cross)).sqrt();
    for (key, value) in [
        ("log_inner", cross.ln()),
        ("l2", l2),
        ("log_l2", l2.ln()),
        ("cosine", 1.0),
        ("shape", 1.0),
        ("kappa", 1.0),
    ] {
        assert_near(&found[key], value);
    }
    assert_near(&found["explanation"][0]["mismatch"], 1.0);
    assert!(
        (found["kl"].as_f64().unwrap() - 2.0).abs()
            < 4.0 * found["kl_standard_error"].as_f64().unwrap()
    );
    assert_near(&folder.json("distance a.json b.json --kappa 4")["l2"], l2 / 2.0);
    assert_near(&folder.json("distance a.json b.json --smoothing 2")["shape"], 0.5);
}

#[test]
fn columns_are_matched_by_name() {
    let folder = Folder::new();
    for (name, columns, mean) in [
        ("a", ["x", "y"], [1.0, 5.0]),
        ("b", ["Y", "x"], [5.0, 1.0]),
        ("c", ["y", "z"], [1.0, 5.0]),
        ("d", ["u", "v"], [1.0, 5.0]),
    ] {
        write_model(&folder, name, columns, mean, None);
    }
    assert_eq!(folder.json("distance a b")["l2"], 0.0);
    folder.fails("distance a c", &["a and c", "neither by name nor by position"]);
    assert!(folder.succeeds("distance a d").1.contains("matched by position"));
}

#[test]
fn what_cannot_be_compared_names_the_models_and_the_cure() {
    let folder = folder_with_phones();
    write_model(&folder, "open.json", ["x", "y"], [0.0, 0.0], None);
    write_model(&folder, "ends.json", ["x", "y"], [0.0, 0.0], Some(0.1));
    folder.write("kept.csv", "old");
    folder
        .fails("distance ends.json open.json -o kept.csv", &["open: it is open-ended", "--length"]);
    assert_eq!(folder.text("kept.csv"), "old");
    assert_eq!(folder.json("distance ends.json open.json --length 5")["shape"], 0.0);
    folder.fails("distance ends.json ends.json --kappa 0.001", &["diverges"]);
    folder.fails("distance hmmdefs", &["hmmdefs, line 1", "~v \"unit\" is not defined"]);
    folder.fails("distance ends.json list", &["list: it holds no model"]);
    folder.fails("distance macros hmmdefs --models s,t", &["no model is called \"t\""]);
}

#[test]
fn a_set_gets_a_matrix_neighbours_and_groups() {
    let folder = folder_with_phones();
    let found = folder.json("distance hmmdefs macros -o all.csv --plot all.svg --neighbours 1");
    assert_eq!(
        (&found["names"], &found["neighbours"]),
        (&json!(["s", "=z", "sil", "sp"]), &json!([[1], [0], [3], [2]]))
    );
    assert_eq!(
        found["matrix"][0][2],
        folder.json("distance macros hmmdefs --models s,sil")["shape"]
    );
    assert!(folder.text("all.csv").starts_with("model,s,'=z,sil,sp\ns,0,"));
    assert!(folder.text("all.svg").contains("<polyline"));
    for method in ["average", "complete", "single", "medoids"] {
        let found = folder.json(&format!("cluster macros hmmdefs list -k 2 --method {method}"));
        assert_eq!(found["groups"], json!([0, 0, 1, 1, 0]));
    }
    assert!(folder.succeeds("cluster macros hmmdefs").0.contains("──┘"));
}

#[test]
fn retrained_models_are_paired_by_name() {
    let folder = folder_with_phones();
    folder.write("later", MODELS.replace("<Mean> 2 0 0", "<Mean> 2 0.1 0"));
    let pairs = &folder.json("distance macros hmmdefs later --paired")["pairs"];
    assert_eq!((&pairs[0]["first"], &pairs[0]["second"]), (&json!("hmmdefs:s"), &json!("later:s")));
    assert!(pairs[0]["distance"].as_f64().unwrap() > 0.0 && pairs[1]["distance"] == 0.0);
}

#[test]
fn a_set_goes_to_json_and_back_with_its_ties() {
    let folder = folder_with_phones();
    folder.succeeds("convert macros hmmdefs list set.json");
    folder.succeeds("convert set.json again.mmf --list again.list");
    folder.succeeds("convert again.mmf again.list again.json");
    assert_eq!(folder.text("set.json"), folder.text("again.json"));
    let text = folder.text("again.mmf");
    assert!(
        text.contains("<MFCC_0>")
            && text.contains("varFloor1")
            && text.matches("~s \"quiet\"").count() == 3
    );
    assert_eq!(text.matches("~v \"unit\"").count(), 5);
    assert!(folder.text("again.list").ends_with("sh s\n"));

    folder.succeeds("convert set.json sp.json --models sp");
    assert_eq!(serde_json::from_str::<Value>(&folder.text("sp.json")).unwrap()["empty"], 0.7);
    folder.fails("convert macros hmmdefs list", &["looks like one more input"]);
    write_model(&folder, "open.json", ["x", "y"], [0.0, 0.0], None);
    folder.fails("convert open.json open.mmf", &["open cannot be written for HTK", "open-ended"]);
}

#[test]
fn sequences_are_clustered_through_their_models() {
    let folder = Folder::new();
    let row = |at: usize| {
        let (customer, step) = (at / 60, at % 60);
        // All spend the same amounts, but odd customers swing at every step.
        let high = if customer % 2 == 1 { step % 2 } else { step / 15 % 2 };
        format!(
            "c{customer},{},{}\n",
            (10 * high) as f64 + (at as f64).sin(),
            ["web", "shop"][high]
        )
    };
    folder
        .write("sales.csv", format!("id,spent,channel\n{}", (0..360).map(row).collect::<String>()));
    for columns in ["spent", "channel", "channel,spent"] {
        let found = folder
            .json(&format!("cluster sales.csv --columns {columns} -k 2 --save-models all.json"));
        assert_eq!(found["groups"], json!([0, 1, 0, 1, 0, 1]), "{columns}");
    }
    assert_eq!(folder.json("distance all.json")["names"][5], "c5");
}

#[test]
#[ignore = "needs MARKOVA_DATA"]
fn real_phones_have_their_known_distances() {
    let (folder, data) =
        (Folder::new(), std::path::PathBuf::from(std::env::var_os("MARKOVA_DATA").unwrap()));
    let copy = |files: &[&str]| {
        for file in files {
            let path = data.join("formats/htk_pizza").join(file);
            folder
                .write(path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
        }
    };
    copy(&["mono/macros", "mono/hmmdefs"]);
    assert_near(
        &folder.json("distance macros hmmdefs --models s,z")["shape"],
        29.622_719_686_246_38,
    );
    assert_near(
        &folder.json("distance macros hmmdefs --models m,n")["shape"],
        15.683_670_719_906_667,
    );

    copy(&["tied/macros", "tied/hmmdefs", "tied/tiedlist"]);
    let found = folder.json("cluster macros hmmdefs tiedlist -k 20");
    let group = |name| {
        &found["groups"]
            [found["names"].as_array().unwrap().iter().position(|own| own == name).unwrap()]
    };
    assert_eq!(found["names"].as_array().unwrap().len(), 83);
    assert!(group("sil") == group("sp") && group("sil") != group("c-ii+z"));
}

#[test]
fn gestures_get_left_right_models_and_a_recogniser_is_a_set() {
    let folder = Folder::new();
    let row = |at: usize| {
        let (stroke, time) = (at / 30, (at % 30) as f64 / 10.0);
        // Both kinds visit the same heights, in opposite orders.
        let height = if stroke % 2 == 1 { time } else { 2.9 - time };
        format!(
            "{stroke},{},{time},{}\n",
            ["down", "up"][stroke % 2],
            height + (at as f64).sin() / 10.0
        )
    };
    folder.write("strokes.csv", format!("id,label,x,y\n{}", (0..360).map(row).collect::<String>()));
    assert!(folder.succeeds("cluster strokes.csv").1.contains("left-right"));
    assert_eq!(folder.json("cluster strokes.csv -k 2")["groups"], json!([0, 1].repeat(6)));

    folder.succeeds("train strokes.csv --estimator gmm -o strokes.model");
    assert_eq!(folder.json("distance strokes.model")["names"], json!(["down", "up"]));
}
