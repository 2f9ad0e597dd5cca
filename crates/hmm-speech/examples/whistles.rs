//! Learns a language of whistles from recordings and their transcripts, and recognises a new one.

use std::f32::consts::TAU;

use hmm_core::Result;
use hmm_speech::features::FrontEnd;
use hmm_speech::{Example, Grammar, Heard, Lexicon, Trainer, Units, WordId};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const RATE: u32 = 8000;
/// Each word glides from one pitch to another.
const WORDS: [(&str, f32, f32); 3] =
    [("come", 600.0, 1800.0), ("stay", 1200.0, 1200.0), ("down", 2400.0, 900.0)];

fn whistle(words: &[WordId], rng: &mut StdRng) -> Vec<f32> {
    let (mut samples, mut phase) = (vec![0.0; 1200], 0.0);
    for &word in words {
        let ((_, from, to), length) = (WORDS[word.index()], rng.random_range(1600..2800));
        for step in 0..length {
            phase += TAU * (from + (to - from) * step as f32 / length as f32) / RATE as f32;
            samples.push(0.3 * phase.sin());
        }
        samples.extend([0.0; 1200]);
    }
    samples.into_iter().map(|sample| sample + rng.random_range(-0.01..0.01)).collect()
}

fn main() -> Result<()> {
    let (front_end, rng) = (FrontEnd::at_rate(RATE)?, &mut StdRng::seed_from_u64(0));
    let mut lexicon = Lexicon::default();
    for (name, ..) in WORDS {
        lexicon.add(name, [name], 1.0)?;
    }
    let mut examples = Vec::new();
    for _ in 0..60 {
        let words: Vec<_> = (0..2).map(|_| WordId::new(rng.random_range(0..WORDS.len()))).collect();
        let frames = front_end.extract(&whistle(&words, rng), RATE)?;
        examples.push(Example { frames, words, speaker: None, copy_of: None });
    }
    let trainer =
        Trainer { front_end: Some(&front_end), ..Trainer::new(&examples, &lexicon, Units::Words) };
    let model = trainer.train()?.model;

    let frames = front_end.extract(&whistle(&[2, 0, 0, 1].map(WordId), rng), RATE)?;
    let grammar = Grammar::word_loop(&WORDS.map(|(name, ..)| name));
    let heard = Heard { frames: frames.view(), speaker: None };
    for timed in &model.recognise(&[heard], &model.decoding(&grammar), &|_| ())?[0][0].words {
        println!("{} in frames {:?}", lexicon[timed.word].name, timed.frames);
    }
    Ok(())
}
