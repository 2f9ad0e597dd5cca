//! Setting the language weight and the word penalty on held-out utterances.
//!
//! They are decoded once with the transcripts' n-gram and once with a word loop, since users bring
//! both strong language models and none. Each pair of weights is then judged by the errors of the
//! sentences that it would have picked from those lists.

use hmm_core::Result;

use super::Trainer;
use crate::errors::WordErrors;
use crate::{Decoding, Grammar, Heard, Hypothesis, SpeechModel, Weights, WordId};

/// The sentences to pick from, for each utterance.
const SENTENCES: usize = 50;
/// The grid reaches this many steps to each side of the present weights.
const REACH: i32 = 8;
/// A step multiplies the language weight by this, or adds this share of it to the penalty.
const WEIGHT_STEP: f32 = 1.12;
const PENALTY_STEP: f32 = 0.4;
/// The errors of a point are averaged with its neighbours', by a Gaussian of this many steps.
const BLUR: f64 = 1.5;
/// What the farthest points cost, in errors, so that a flat landscape leaves the weights alone.
const INERTIA: f64 = 2.0;

/// A sentence, with its score taken apart.
struct Candidate {
    sound: f64,
    language: f64,
    words: f64,
    errors: usize,
}

/// Improves a model's weights, given the examples that it was trained on and some that it was not.
pub(super) fn tune(
    trainer: &Trainer,
    model: &mut SpeechModel,
    (kept, held_out): (&[usize], &[usize]),
) -> Result<()> {
    let examples = held_out.iter().map(|&index| &trainer.examples[index]);
    let examples: Vec<_> = examples.filter(|example| example.copy_of.is_none()).collect();
    let heard: Vec<_> =
        examples.iter().map(|one| Heard { frames: one.frames.view(), speaker: None }).collect();
    let names = |words: &[WordId]| -> Vec<&str> {
        words.iter().map(|&word| &*model.lexicon[word].name).collect()
    };
    let mut vocabulary: Vec<_> =
        trainer.examples.iter().flat_map(|one| names(&one.words)).collect();
    vocabulary.sort_unstable();
    vocabulary.dedup();

    let (mut lists, old) = (Vec::new(), model.weights);
    for grammar in [
        trainer.n_grams(kept.iter().copied()).grammar(&model.lexicon)?,
        Grammar::word_loop(&vocabulary),
    ] {
        let decoding = Decoding { sentences: SENTENCES, ..model.decoding(&grammar) };
        for (found, example) in
            model.recognise(&heard, &decoding, &|_| ())?.into_iter().zip(&examples)
        {
            let candidate = |Hypothesis { words, score, language, .. }| {
                let said = names(&words.iter().map(|timed| timed.word).collect::<Vec<_>>());
                let (errors, words) =
                    (WordErrors::between(&names(&example.words), &said).total(), said.len() as f64);
                Candidate { sound: score - weighted(old, language, words), language, words, errors }
            };
            lists.push(found.into_iter().map(candidate).collect());
        }
    }
    model.weights = best(&lists, old);
    Ok(())
}

fn weighted(weights: Weights, language: f64, words: f64) -> f64 {
    f64::from(weights.language) * language - f64::from(weights.word_penalty) * words
}

fn best(lists: &[Vec<Candidate>], old: Weights) -> Weights {
    let at = |(i, j): (i32, i32)| Weights {
        language: old.language * WEIGHT_STEP.powi(i),
        word_penalty: old.word_penalty + old.language * PENALTY_STEP * j as f32,
    };
    let errors = |weights: Weights| -> usize {
        let score = |one: &Candidate| one.sound + weighted(weights, one.language, one.words);
        let picked = lists
            .iter()
            .filter_map(|list| list.iter().max_by(|a, b| score(a).total_cmp(&score(b))));
        picked.map(|one| one.errors).sum()
    };
    let grid = (-REACH..=REACH).flat_map(|i| (-REACH..=REACH).map(move |j| (i, j)));
    let measured: Vec<_> = grid.clone().map(|point| (point, errors(at(point)) as f64)).collect();
    let cost = |(i, j): (i32, i32)| {
        let nearness = |(k, l): (i32, i32)| {
            (-0.5 * f64::from((i - k).pow(2) + (j - l).pow(2)) / BLUR.powi(2)).exp()
        };
        let total: f64 = measured.iter().map(|&(point, errors)| nearness(point) * errors).sum();
        total / measured.iter().map(|&(point, _)| nearness(point)).sum::<f64>()
            + INERTIA * f64::from(i * i + j * j) / f64::from(REACH * REACH)
    };
    grid.map(|point| (cost(point), point))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(old, |(_, point)| at(point))
}
