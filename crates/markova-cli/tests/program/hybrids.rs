//! Every estimator and criterion through `train`, for labelled sequences and for speech.

use rand::SeedableRng;
use rand::rngs::StdRng;
use serde_json::json;

use crate::examples::table;
use crate::folder::Folder;
use crate::strokes::{HEADER, strokes, takes};
use crate::whistles::{RATE, corpus, sphere, whistle};

const DESIGNS: [&str; 6] = [
    "--estimator mlp --criterion forward-backward",
    "--estimator tdnn --criterion mmi --outputs factored",
    "--estimator tdnn-state --criterion viterbi",
    "--estimator rnn",
    "--estimator gru",
    "--estimator tdnn,mlp,gmm --segmental",
];

#[test]
fn every_design_tells_strokes_apart() {
    let folder = Folder::new();
    folder.write("train.csv", strokes(HEADER, &takes()));
    folder.write("test.csv", strokes(HEADER, &[("down", 22), ("up", 12), ("up", 25)]));
    for design in DESIGNS {
        folder.succeeds(&format!("train train.csv -o model --states 3 --epochs 25 {design}"));
        assert_eq!(folder.json("recognize model test.csv")["errors"], 0, "{design}");
    }
    let misused = "train train.csv -o model --estimator gmm --criterion mmi";
    folder.fails(misused, &["for a network"]);
}

#[test]
fn every_design_hears_whistled_sentences() {
    let folder = corpus(3);
    folder.write(
        "said.sph",
        sphere(&whistle("dip wave up", RATE, &mut StdRng::seed_from_u64(2)), RATE, 1),
    );
    folder.succeeds("train train.csv --lexicon words.dict --estimator gmm -o mixtures");
    for design in DESIGNS {
        folder.succeeds(&format!("train train.csv --init mixtures -o model --epochs 8 {design}"));
        let found = folder.json("recognize model said.sph --lm loop");
        assert_eq!(found["hypotheses"][0], "DIP WAVE UP", "{design}");
    }
}

#[test]
fn a_speech_hybrid_takes_frame_labels_other_priors_and_a_speaker() {
    let folder = corpus(3);
    folder.succeeds("train train.csv --lexicon words.dict --estimator gmm -o mixtures");
    folder.succeeds("align mixtures train.csv -o grids --mlf phones.mlf");
    folder
        .succeeds("train train.csv --init mixtures -o model --epochs 8 --frame-labels phones.mlf");
    let heard = |options: &str| folder.json(&format!("recognize {options} 0.sph 1.sph"));
    let usual = heard("model");
    assert_eq!(usual["hypotheses"], heard("mixtures")["hypotheses"]);

    folder.write("priors.txt", folder.succeeds("show model --priors").0);
    let score = |found: &serde_json::Value| found["nbest"][0][0]["score"].as_f64().unwrap();
    assert!((score(&heard("--priors priors.txt model")) - score(&usual)).abs() < 0.01);
    assert!((score(&heard("--priors uniform model")) - score(&usual)).abs() > 0.1);
    folder.write("priors.txt", "0,4\n0,6\n");
    folder.fails("recognize model 0.sph --priors priors.txt", &["2 priors"]);

    folder.succeeds("adapt model train.csv -o adapted");
    assert_eq!(heard("adapted")["hypotheses"], usual["hypotheses"]);

    let words = folder.json("distance model --words --frames train.csv");
    let matrix = &words["matrix"];
    assert_eq!((matrix.as_array().unwrap().len(), &matrix[0][0]), (4, &json!(0.0)));
    assert!(matrix[0][1].as_f64().unwrap() > 1.0 && matrix[0][1] == matrix[1][0]);

    folder.write("wrong.mlf", "#!MLF!#\n\"*/0.lab\"\n0 1000000 zz\n.\n");
    folder.fails("train train.csv --init mixtures -o other --frame-labels wrong.mlf", &["zz"]);
}

#[test]
fn a_column_of_symbols_counts_beside_numbers() {
    let folder = Folder::new();
    // The numbers say nothing, and both classes use both symbols.
    let row = |at: usize| {
        let (take, step) = (at / 12, at % 12);
        let hand = ["left", "right"][(take + step / 6) % 2];
        format!("t{take},{},{hand},{:.3}", ["ab", "ba"][take % 2], crate::examples::noise(at))
    };
    folder.write("train.csv", table("sequence,label,hand,x", (0..240).map(row)));
    folder.write("test.csv", table("sequence,label,hand,x", (240..288).map(row)));
    folder.succeeds("train train.csv -o model --epochs 30");
    assert_eq!(folder.json("recognize model test.csv")["errors"], 0);
}

#[test]
fn adapting_to_a_few_labelled_sequences_raises_their_confidence() {
    let folder = Folder::new();
    folder.write("train.csv", strokes(HEADER, &takes()));
    folder.succeeds("train train.csv -o model --epochs 30");
    // A sensor that is mounted the other way up.
    let turned = strokes(HEADER, &takes()).replace(",up,", ",DOWN,").replace(",down,", ",up,");
    folder.write("turned.csv", turned);
    folder.succeeds("adapt model turned.csv -o adapted");
    let wrong = |model: &str| {
        folder.json(&format!("recognize {model} turned.csv --nbest 2"))["nbest"][0]
            .as_array()
            .and_then(|all| all.iter().find(|own| own["label"] == "up")?["confidence"].as_f64())
            .unwrap()
    };
    assert!(
        wrong("adapted") < wrong("model") - 0.01,
        "{} from {}",
        wrong("adapted"),
        wrong("model")
    );
}
