//! Alignment in the CTC topology, against every labelling of the frames.

use hmm_core::GivenScores;
use hmm_speech::{Ctc, Sentence};
use ndarray::Array2;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const FRAMES: usize = 7;
const TOKENS: [&str; 3] = ["-", "a", "b"];

/// Graves's map: repeats go, and then blanks.
fn collapsed(mut path: Vec<usize>) -> String {
    path.dedup();
    path.into_iter().filter(|&token| token != 0).map(|token| TOKENS[token]).collect()
}

#[test]
fn the_alignment_is_the_best_labelling_that_collapses_to_the_transcript() {
    let ctc = Ctc::new(TOKENS.map(String::from).to_vec(), 0).unwrap();
    let (phones, mut rng) = (ctc.phones().unwrap(), StdRng::seed_from_u64(0));
    for said in [&["aab"][..], &["ab", "ba"], &["b", "a", "a"], &["aaaa"]].repeat(10) {
        let logits = Array2::from_shape_simple_fn((FRAMES, 3), || rng.random_range(-30.0..30.0));
        let labelling =
            |code: usize| (0..FRAMES as u32).map(|t| code / 3usize.pow(t) % 3).collect::<Vec<_>>();
        let score = |path: &Vec<usize>| {
            path.iter().enumerate().map(|(t, &token)| logits[[t, token]]).sum::<f64>()
        };
        let fitting = (0..3usize.pow(FRAMES as u32))
            .map(labelling)
            .filter(|path| collapsed(path.clone()) == said.concat());
        let best = fitting.max_by(|a, b| score(a).total_cmp(&score(b))).unwrap();

        let mut lexicon = ctc.lexicon();
        for word in said {
            lexicon.add(word, ctc.spell(word).unwrap(), 1.0).unwrap();
        }
        let words: Vec<_> = said.iter().map(|word| lexicon.find(word).unwrap()).collect();
        let (scores, sentence) =
            (ctc.scores(logits.view()).unwrap(), Sentence::new(&phones, &lexicon, &words).unwrap());
        let found = sentence.align(&GivenScores { densities: 5 }, scores.view()).unwrap().unwrap();
        // The pause's density comes after the tokens'.
        let found: Vec<_> = found.densities.iter().map(|density| density.index() % 3).collect();
        // The choice of a pause between words costs a little.
        assert!(score(&found) > score(&best) - 1.5, "{found:?} is not {best:?}");
        assert_eq!(collapsed(found), said.concat());
    }
}
