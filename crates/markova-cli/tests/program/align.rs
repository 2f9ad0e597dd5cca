//! `align` on corpora as phoneticians keep them.

use markova::io::speech::{Label, Tier, read_labels, write_textgrid};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::folder::Folder;
use crate::whistles::{RATE, WORDS, corpus, sphere, whistle};

/// A folder with the recogniser `model`, and an empty folder `corpus`.
fn trained() -> Folder {
    let folder = corpus(3);
    folder.succeeds("train train.csv --lexicon words.dict --estimator gmm -o model");
    std::fs::create_dir(folder.path("corpus")).unwrap();
    folder
}

/// Some texts with a pause before and after each, and each one's seconds.
fn spoken(texts: &[&str], pause: f64, rng: &mut StdRng) -> (Vec<f64>, Vec<std::ops::Range<f64>>) {
    let (mut samples, mut spans) = (Vec::new(), Vec::new());
    for text in texts.iter().map(Some).chain([None]) {
        samples.extend(
            (0..(pause * f64::from(RATE)) as usize).map(|_| rng.random_range(-0.005..0.005)),
        );
        let start = samples.len() as f64 / f64::from(RATE);
        samples.extend(text.map(|text| whistle(text, RATE, rng)).unwrap_or_default());
        spans.extend(text.map(|_| start..samples.len() as f64 / f64::from(RATE)));
    }
    (samples, spans)
}

fn tiers(folder: &Folder, name: &str) -> Vec<Tier> {
    read_labels(folder.path(name)).unwrap().remove(0).tiers
}

#[track_caller]
fn assert_placed(labels: &[Label], spans: &[std::ops::Range<f64>]) {
    assert_eq!(labels.len(), spans.len());
    for (label, span) in labels.iter().zip(spans) {
        let found = label.span.as_ref().unwrap();
        assert!(
            (found.start - span.start).abs().max((found.end - span.end).abs()) < 0.1,
            "{label:?} is not at {span:?}"
        );
    }
}

#[test]
fn unknown_words_are_spoken_noise_and_missing_ones_are_flagged() {
    let (folder, rng) = (trained(), &mut StdRng::seed_from_u64(1));
    let (samples, spans) = spoken(&["dip", "wave", "up"], 0.3, rng);
    for (name, text) in
        [("typed", "“Dip,” [laugh] — UP!"), ("short", "dip"), ("wrong", "up up down")]
    {
        folder.write(&format!("corpus/{name}.sph"), sphere(&samples, RATE, 1));
        folder.write(&format!("corpus/{name}.lab"), text);
    }
    let found = folder.json("align model corpus -o grids --report fits.csv");
    assert_eq!(found["unknown_words"], json!([{ "word": "[laugh]", "uses": 1 }]));
    assert_eq!(
        (&found["fits"][2]["utterance"], &found["fits"][2]["untranscribed"]),
        (&json!("typed"), &json!([]))
    );
    assert!(folder.text("fits.csv").lines().last().unwrap().contains("typed"));

    let typed = tiers(&folder, "grids/typed.TextGrid");
    assert_eq!(
        Vec::from_iter(typed[0].labels.iter().map(|own| &own.text)),
        ["“Dip,”", "[laugh]", "UP!"]
    );
    assert_placed(&typed[0].labels, &spans);
    assert_eq!(typed[1].labels[2].text, "spn");

    assert_placed(&tiers(&folder, "grids/short.TextGrid")[0].labels, &spans[..1]);
    let short =
        found["fits"].as_array().unwrap().iter().find(|own| own["utterance"] == "short").unwrap();
    assert!(
        (short["untranscribed"][0]["start"].as_f64().unwrap() - spans[1].start).abs() < 0.15,
        "{short}"
    );
}

#[test]
fn a_long_recording_is_aligned_in_windows() {
    let (folder, rng) = (trained(), &mut StdRng::seed_from_u64(2));
    let words: Vec<_> = (0..200).map(|_| WORDS[rng.random_range(0..4)].0).collect();
    let (samples, spans) = spoken(&words, 0.2, rng);
    folder.write("corpus/long.sph", sphere(&samples, RATE, 1));
    folder.write("corpus/long.txt", words.join("\n"));
    assert_eq!(folder.json("align model corpus -o grids")["fits"][0]["untranscribed"], json!([]));
    assert_placed(&tiers(&folder, "grids/long.TextGrid")[0].labels, &spans);
}

#[test]
fn a_long_passage_that_the_transcript_lacks_moves_no_word_after_it() {
    let (folder, rng) = (trained(), &mut StdRng::seed_from_u64(4));
    let words: Vec<_> = (0..240).map(|_| WORDS[rng.random_range(0..4)].0).collect();
    let (samples, spans) = spoken(&words, 0.2, rng);
    folder.write("corpus/long.sph", sphere(&samples, RATE, 1));
    folder.write("corpus/long.txt", words[50..].join("-"));
    folder.succeeds("align model corpus -o grids");
    assert_placed(&tiers(&folder, "grids/long.TextGrid")[0].labels[15..], &spans[65..]);
}

#[test]
fn speakers_who_overlap_on_two_channels_are_each_aligned_alone() {
    let (folder, rng) = (trained(), &mut StdRng::seed_from_u64(3));
    let (mut left, early) = spoken(&["wave"], 0.3, rng);
    let (right, late) = spoken(&["up", "dip"], 0.5, rng);
    left.resize_with(right.len(), || rng.random_range(-0.005..0.005));
    let both: Vec<_> = left.iter().zip(&right).flat_map(|(&a, &b)| [a, b]).collect();
    let mut file = sphere(&both, RATE, 1);
    file[..1024].copy_from_slice(&sphere(&[], RATE, 2));
    folder.write("corpus/talk.sph", file);
    let (seconds, middle) = (right.len() as f64 / f64::from(RATE), late[0].end + 0.2);
    let given = [
        ("Zoë", vec![Label::timed("Up,", 0.45..middle), Label::timed("\"dip\"", middle..seconds)]),
        ("bells", vec![Label::timed("ding", 1.0..1.0)]),
        ("Al", vec![Label::timed("wave", 0.1..1.0)]),
    ];
    let given = given.map(|(name, labels)| Tier { name: name.into(), labels });
    write_textgrid(folder.path("corpus/talk.TextGrid"), seconds, &given).unwrap();

    folder.fails("align model corpus -o corpus --overwrite", &["is an input"]);
    folder.succeeds("align model corpus -o grids");
    let found = tiers(&folder, "grids/talk.TextGrid");
    let names = ["Zoë", "Zoë - words", "Zoë - phones", "bells", "Al", "Al - words", "Al - phones"];
    assert_eq!(Vec::from_iter(found.iter().map(|tier| &tier.name)), names);
    assert_eq!(
        [0, 3, 4].map(|at| &found[at]),
        Vec::from_iter(&tiers(&folder, "corpus/talk.TextGrid"))[..]
    );
    assert_placed(&found[1].labels, &late);
    assert_placed(&found[5].labels, &early);

    folder.write(
        "parts.csv",
        "audio,text,start,end,channel\ncorpus/talk.sph,wave,0.1,1,A\ncorpus/talk.sph,up dip,,,B\n",
    );
    folder.succeeds("align model parts.csv -o parts");
    assert_placed(&tiers(&folder, "parts/talk.TextGrid")[2].labels, &late);
    assert!(folder.text("parts/talk.TextGrid").contains(&format!("xmax = {seconds} \ntiers")));
}

#[test]
fn no_output_replaces_a_recording_or_its_transcript() {
    let folder = trained();
    folder.write("0.lab", "up");
    let before = folder.bytes("1.sph");
    folder.fails("align model -o grids --ctm 1.sph 0.sph", &["1.sph", "overwritten"]);
    folder.fails("align model 0.sph -o grids --report 0.lab", &["0.lab", "overwritten"]);
    assert_eq!((folder.bytes("1.sph"), folder.text("0.lab")), (before, "up".into()));
}
