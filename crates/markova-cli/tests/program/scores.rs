//! Decoding and aligning the scores of the user's own network.

use serde_json::json;

use crate::examples::assert_near;
use crate::folder::Folder;
use crate::whistles::corpus;

/// A text archive of one matrix, whose rows each favour one column.
fn peaks(name: &str, columns: usize, best: impl IntoIterator<Item = usize>) -> String {
    let row =
        |best| (0..columns).map(|at| if at == best { " 0" } else { " -20" }).collect::<String>();
    format!("{name} [\n{} ]\n", best.into_iter().map(row).collect::<Vec<_>>().join("\n"))
}

#[test]
fn scores_of_tied_states_give_the_words_that_were_aligned() {
    let folder = corpus(3);
    folder.succeeds("train train.csv --lexicon words.dict --estimator gmm -o model");
    folder.succeeds("align model train.csv -o grids --states states.ark");
    let entries = markova::io::speech::read_features(folder.path("states.ark")).unwrap();
    let states = entries[0].frames.iter().map(|&state| state as usize).collect::<Vec<_>>();
    let columns = folder.json("show model")["tied_states"].as_u64().unwrap() as usize;
    folder.write("scores.ark", peaks("0", columns, states));
    let found = folder.json("recognize model scores.ark --scores --lm loop");
    assert_eq!(found["hypotheses"], folder.json("recognize model 0.sph")["hypotheses"]);
    folder.write("narrow.ark", peaks("0", 2, [0, 1]));
    folder.fails("recognize model narrow.ark --scores", &["2 columns"]);
}

#[test]
fn ctc_logits_are_read_off_searched_and_aligned() {
    let folder = Folder::new();
    folder.write("vocab.json", r#"{"<pad>": 0, "|": 1, "A": 2, "L": 3, "B": 4}"#);
    folder.write("said.ark", peaks("said", 5, [0, 2, 2, 3, 0, 3, 1, 0, 0, 4, 2, 0]));
    assert_eq!(folder.json("recognize vocab.json said.ark --ctc")["hypotheses"], json!(["ALL BA"]));
    folder.write("phrases.txt", "al ba\nall bab\nlab lab\nall ba\n");
    let found = folder.json("recognize vocab.json said.ark --ctc --lm phrases.txt");
    assert_eq!(found["hypotheses"], json!(["all ba"]));
    assert_near(&found["words"][0][1]["start"], 0.18, 1e-9);

    folder.succeeds("convert said.ark said.npy");
    assert_eq!(folder.json("recognize vocab.json said.npy --ctc")["hypotheses"], json!(["ALL BA"]));
    folder.write("list.csv", "audio,text\nsaid.npy,\"All, ba!\"\n");
    folder.succeeds("align vocab.json list.csv --ctc -o grids --ctm");
    let ctm = folder.text("grids/words.ctm");
    let fields: Vec<Vec<_>> = ctm.lines().map(|line| line.split(' ').collect()).collect();
    let times = fields.iter().map(|own| [own[2], own[3]].map(|time| time.parse::<f64>().unwrap()));
    assert_eq!(times.collect::<Vec<_>>(), [[0.02, 0.1], [0.18, 0.04]], "{ctm}");
}
