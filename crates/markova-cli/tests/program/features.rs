//! `features`, and `convert` on frames and labels.

use crate::folder::Folder;

/// With `a.sph` and `b.sph`: half a second of a chirp, at 8 and at 16 kHz.
fn recordings() -> Folder {
    let folder = Folder::new();
    for (name, rate) in [("a.sph", 8000), ("b.sph", 16_000)] {
        let header =
            format!("{:1024}", format!("NIST_1A\n   1024\nsample_rate -i {rate}\nend_head\n"));
        let sample = |n: i32| ((f64::from(n * n) / f64::from(rate)).sin() * 9000.0) as i16;
        let samples = (0..rate / 2).flat_map(|n| sample(n).to_le_bytes());
        folder.write(name, Vec::from_iter(header.bytes().chain(samples)));
    }
    folder
}

#[test]
fn features_are_at_the_lowest_rate_and_normalised_on_request() {
    let found = recordings().json("features b.sph a.sph --deltas --normalize variance");
    assert_eq!((&found["settings"]["rate"], &found["frames"][0]), (&8000.into(), &48.into()));
    assert_eq!(found["columns"][38], "dd_c12");
    let c1 = found["features"][1].as_array().unwrap().iter().map(|row| row[1].as_f64().unwrap());
    assert!(c1.clone().sum::<f64>().abs() < 1e-3);
    assert!((c1.map(|x| x * x).sum::<f64>() - 48.0).abs() < 1e-3);
}

#[test]
fn frames_pass_through_every_format_unchanged() {
    let folder = recordings();
    folder.succeeds("features a.sph b.sph -o first.ark --script first.scp");
    folder.succeeds("convert first.scp htk/ --to htk");
    folder.succeeds("convert htk/a.htk htk/b.htk table.csv");
    folder.succeeds("convert table.csv text.ark --text");
    folder.succeeds("convert text.ark npy/");
    folder.succeeds("convert npy/a.npy npy/b.npy last.ark");
    assert_eq!(folder.bytes("first.ark"), folder.bytes("last.ark"));
    assert!(folder.text("table.csv").starts_with("utterance,x1,"));
}

#[test]
fn no_input_is_overwritten() {
    let folder = recordings();
    folder.write("list.csv", "audio\na.sph\nb.sph\n");
    folder.fails("features list.csv -o list.csv", &["is an input"]);
    folder.fails("features list.csv -o b.sph --to npy", &["is an input"]);
    folder.fails("features list.csv -o all.htk", &["holds one recording", "--to htk"]);
    folder.succeeds("features list.csv -o out/ --to htk");
    folder.fails("convert out/a.htk out/b.htk", &["one more input"]);
    folder.fails("convert out/a.htk out/ --to htk", &["is an input"]);
    folder.fails("convert a.sph a.npy", &["markova features"]);
}

#[test]
fn labels_change_format() {
    let folder = Folder::new();
    folder.write("in.mlf", "#!MLF!#\n\"*/a.rec\"\n0 1000000 n -1.0 =no\n1000000 2500000 ow\n.\n");
    folder.succeeds("convert in.mlf words.ctm");
    assert_eq!(folder.text("words.ctm"), "a 1 0 0.25 =no\n");
    folder.succeeds("convert in.mlf words.csv --tier words");
    assert!(folder.text("words.csv").ends_with("a,words,0,0.25,'=no,\n"));
    folder.succeeds("convert in.mlf grids/ --to textgrid");
    folder.fails("convert in.mlf grids/ --to textgrid", &["exists", "--overwrite"]);
    folder.succeeds("convert in.mlf grids/ --to textgrid --overwrite");
    assert!(folder.text("grids/a.TextGrid").contains("text = \"ow\""));
}

#[test]
fn completions_know_the_options() {
    assert!(Folder::new().succeeds("completions bash").0.contains("--duration-steps"));
}
