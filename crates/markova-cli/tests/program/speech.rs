//! `train`, `recognize`, `align` and `adapt` on recordings.

use markova::io::speech::Corpus;
use markova::recogniser::Estimator;
use markova::speech::{Event, SpeechRecogniser, SpeechSettings, Stage, Vocabulary, read_lexicon};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::folder::Folder;
use crate::whistles::{RATE, corpus, sphere, whistle};

const TRAIN: &str = "train train.csv --lexicon words.dict --estimator gmm -o model";

#[test]
fn a_word_is_recognised_however_it_was_recorded() {
    let (folder, rng) = (corpus(1), &mut StdRng::seed_from_u64(1));
    let word = whistle("wave", RATE, rng);
    let mut room = || (0..RATE).map(|_| rng.random_range(-0.005..0.005)).collect::<Vec<_>>();
    folder.write("room.sph", sphere(&[room(), word.clone(), room()].concat(), RATE, 1));
    for (name, gain) in [("quiet.sph", 0.02), ("loud.sph", 3.0)] {
        folder.write(name, sphere(&Vec::from_iter(word.iter().map(|x| x * gain)), RATE, 1));
    }
    folder.write("stereo.sph", sphere(&whistle("wave", 44_100, rng), 44_100, 2));
    folder.write("silent.sph", sphere(&[0.0; 4000], RATE, 1));
    folder.write("empty.sph", sphere(&[], RATE, 1));
    for estimator in ["gmm", "mlp"] {
        folder.succeeds(&format!("train train.csv --estimator {estimator} -o model"));
        let clips = "room.sph quiet.sph loud.sph stereo.sph silent.sph empty.sph";
        let found = folder.json(&format!("recognize model {clips}"));
        assert_eq!(found["hypotheses"], json!(["wave", "wave", "wave", "wave", "", ""]));
        let (times, alone) = (&found["words"][0][0], folder.json("recognize model quiet.sph"));
        assert!((times["start"].as_f64().unwrap() - 1.0).abs() < 0.06, "{times}");
        assert_eq!(alone["nbest"][0], found["nbest"][1]);
    }
}

#[test]
fn what_training_cannot_use_is_reported() {
    let folder = corpus(3);
    folder.write("short.sph", sphere(&[0.1, -0.1].repeat(200), RATE, 1));
    let more = "short.sph,up down,voice0\n0.sph,up zig zig,voice0\n";
    folder.write("train.csv", folder.text("train.csv") + more);
    let (_, notes) = folder.succeeds(TRAIN);
    assert!(notes.contains("zig (2)") && notes.contains("transcripts: short"), "{notes}");

    // `s` and `S` are two phones, beside `m` and silence.
    assert_eq!(folder.json("show model")["units"], 4);
}

#[test]
fn sentences_are_recognised_aligned_and_adapted_to() {
    let (folder, rng) = (corpus(3), &mut StdRng::seed_from_u64(2));
    folder.succeeds(TRAIN);
    let mut said = whistle("dip wave up", RATE, rng);
    said.truncate(said.len() / 8 * 8);
    folder.write("said.sph", sphere(&said, RATE, 1));
    folder.write("test.csv", "audio,text\nsaid.sph,\"Dip, wave down!\"\n");
    let found = folder.json("recognize model test.csv --lm loop --nbest 3");
    assert_eq!(found["hypotheses"][0], "DIP WAVE UP");
    assert_eq!(found["errors"]["substitutions"], 1);
    assert_eq!(found["error_rate"], 1.0 / 3.0);
    folder.write("phrases.txt", "dip wave dip\nup up\n");
    let found = folder.json("recognize model said.sph --lm phrases.txt");
    assert!(["DIP WAVE DIP", "UP UP"].contains(&found["hypotheses"][0].as_str().unwrap()));

    folder.write("test.csv", "audio,text\nsaid.sph,\"Dip, wave up!\"\n0.sph,\n");
    let aligned = folder.json("align model test.csv -o grids --ctm");
    assert_eq!(
        (&aligned["aligned"], &aligned["skipped"][0]["utterance"]),
        (&json!(1), &json!("0"))
    );
    let (grid, seconds) = (folder.text("grids/said.TextGrid"), said.len() as f64 / f64::from(RATE));
    assert!(grid.contains("\"Dip,\"") && grid.contains(&format!("xmax = {seconds}")), "{grid}");
    assert_eq!(folder.text("grids/words.ctm").lines().count(), 3);
    folder.fails("align model test.csv -o grids", &["said.TextGrid exists"]);

    folder.fails("adapt model said.sph -o adapted", &["at least"]);
    folder.succeeds("adapt model train.csv -o adapted");
    assert_eq!(folder.json("recognize adapted said.sph --lm loop")["hypotheses"][0], "DIP WAVE UP");
    folder.fails("adapt model train.csv -o model", &["is an input"]);
}

#[test]
fn a_stopped_training_goes_on_to_the_same_model() {
    let folder = corpus(3);
    let settings = SpeechSettings {
        vocabulary: Vocabulary::Lexicon(read_lexicon(folder.path("words.dict")).unwrap()),
        estimator: Estimator::Gmm,
        checkpoint: Some(folder.path("running")),
        ..SpeechSettings::default()
    };
    let corpus = Corpus::read(&[folder.path("train.csv")]).unwrap();
    let whole = SpeechRecogniser::train(&corpus, &settings, &mut |event| {
        if event == Event::Stage(Stage::Projection, 0.0) {
            folder.write("model.checkpoint", folder.bytes("running"));
        }
    });
    assert!(folder.succeeds(TRAIN).1.contains("going on after stage 2"));
    assert!(SpeechRecogniser::load(folder.path("model")).unwrap() == whole.unwrap());
    assert!(!folder.path("model.checkpoint").exists());

    folder.write("model.checkpoint", "something else");
    folder.fails(TRAIN, &["in the way"]);
}

#[test]
fn a_damaged_model_is_refused() {
    let folder = corpus(1);
    folder.succeeds(TRAIN);
    let whole = folder.bytes("model");
    folder.write("cut", &whole[..whole.len() / 2]);
    folder.fails("recognize cut 0.sph", &["cut"]);
}

#[test]
#[ignore = "needs MARKOVA_DATA"]
fn htks_models_give_htks_words() {
    let pizza = format!("{}/formats/htk_pizza", std::env::var("MARKOVA_DATA").unwrap());
    for (models, lexicon) in [("mono", "dict"), ("tied", "dict-tri")] {
        let found = Folder::new().json(&format!(
            "recognize {pizza}/{models} {pizza}/mfc --lexicon {pizza}/{lexicon} \
             --lm {pizza}/wdnet --transcripts {pizza}/mlf/recout.mlf"
        ));
        assert_eq!(found["hypotheses"].as_array().unwrap().len(), 30);
        assert_eq!(found["error_rate"], 0.0, "{models}");
    }
}
