//! Grammars, "none of these", and listening to a stream.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::examples::{assert_near, noise, table};
use crate::folder::Folder;
use crate::strokes::{HEADER, strokes, takes};
use crate::whistles::{RATE, corpus, sphere, whistle};

fn room(seconds: f64, rng: &mut StdRng) -> Vec<f64> {
    (0..(seconds * f64::from(RATE)) as usize).map(|_| rng.random_range(-0.01..0.01)).collect()
}

#[test]
fn other_words_and_noise_are_none_of_these() {
    let (folder, rng) = (corpus(1), &mut StdRng::seed_from_u64(1));
    let known = folder
        .text("train.csv")
        .lines()
        .filter(|row| !row.contains("wave"))
        .collect::<Vec<_>>()
        .join("\n");
    folder.write("train.csv", known);
    folder.succeeds("train train.csv --estimator gmm -o model");
    for word in ["up", "dip", "wave"] {
        folder.write(&format!("{word}.sph"), sphere(&whistle(word, RATE, rng), RATE, 1));
    }
    folder.write("noise.sph", sphere(&room(1.0, rng), RATE, 1));
    folder.write("test.csv", "audio,text\nup.sph,up\ndip.sph,dip\nwave.sph,wave\nnoise.sph,\n");
    let found = folder.json("recognize model test.csv --reject");
    assert_eq!(
        (&found["hypotheses"], &found["error_rate"]),
        (&json!(["up", "dip", "", ""]), &json!(0.0))
    );
    assert_ne!(folder.json("recognize model test.csv")["hypotheses"][2], "");
}

#[test]
fn an_idle_sensor_and_another_gesture_are_none_of_these() {
    let folder = Folder::new();
    folder.write("train.csv", strokes(HEADER, &takes().repeat(3)));
    folder.succeeds("train train.csv -o model --epochs 20");
    let other = |at: usize| match at / 17 {
        0 => format!("idle,rest,{:.3},100", noise(at) / 50.0),
        _ => format!("shake,shake,{:.3},{:.3}", 12.0 * (at as f64).sin(), 100.0 + noise(at)),
    };
    folder.write(
        "test.csv",
        table(strokes(HEADER, &[("up", 16), ("down", 18)]).trim_end(), (0..34).map(other)),
    );
    let found = folder.json("recognize model test.csv --reject --nbest 2 -o out.csv");
    assert_eq!(
        (&found["hypotheses"], &found["errors"]),
        (&json!(["up", "down", "", ""]), &json!(0)),
        "{found}"
    );
}

#[test]
fn a_grammar_of_rules_limits_what_is_heard() {
    let folder = corpus(3);
    folder.succeeds("train train.csv --lexicon words.dict --estimator gmm -o model");
    folder.write(
        "said.sph",
        sphere(&whistle("dip wave up up", RATE, &mut StdRng::seed_from_u64(2)), RATE, 1),
    );
    for (rules, heard) in
        [("[dip] wave <way>+", "DIP WAVE UP UP"), ("dip wave <way>", "DIP WAVE UP")]
    {
        folder.write(
            "rules.jsgf",
            format!("#JSGF V1.0;\ngrammar g;\n<way> = up | down;\npublic <c> = {rules};"),
        );
        assert_eq!(folder.json("recognize model said.sph --lm rules.jsgf")["hypotheses"][0], heard);
    }
}

#[test]
fn each_command_comes_while_the_stream_is_still_open() {
    let (folder, rng) = (corpus(1), &mut StdRng::seed_from_u64(3));
    folder.succeeds("train train.csv --estimator gmm -o model");
    let mut command = Command::new(env!("CARGO_BIN_EXE_markova"));
    command.args(["listen", "--rate", "8000", "--json"]).arg(folder.path("model"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut lines) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut seconds = 0.0;
    // The first starts with the stream.
    for (word, before) in [("down", 0.0), ("up", 2.0), ("dip", 0.2)] {
        let sound = [room(before, rng), whistle(word, RATE, rng), room(1.0, rng)].concat();
        input.write_all(&sphere(&sound, RATE, 1)[1024..]).unwrap();
        let found: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        assert_eq!(found["text"], word);
        assert_near(&found["start"], seconds + before, 0.1);
        seconds += sound.len() as f64 / f64::from(RATE);
        assert_near(&found["end"], seconds - 1.0, 0.1);
    }
    drop(input);
    assert!(lines.next().is_none() && child.wait().unwrap().success());
}
