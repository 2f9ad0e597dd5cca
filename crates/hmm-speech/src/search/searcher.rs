//! Searching many utterances on several threads, with wider beams where no path gets through.

use std::sync::Mutex;

use hmm_core::Result;

use super::{Beam, Decoder, Hypothesis};
use crate::{Grammar, Lexicon, Phones, Weights};

/// A search in which no path reaches the end is done again with beams this many times as wide.
const WIDER: [usize; 3] = [1, 2, 5];

/// How to search.
#[derive(Clone, Copy, Debug)]
pub struct Decoding<'a> {
    /// What can be said.
    pub grammar: &'a Grammar,
    /// How that counts against the sound.
    pub weights: Weights,
    /// Which paths are kept.
    pub beam: Beam,
    /// The most sentences to give for an utterance.
    pub sentences: usize,
}

impl<'a> Decoding<'a> {
    /// The search for the best sentence, with the usual beam.
    pub fn new(grammar: &'a Grammar, weights: Weights) -> Self {
        Self { grammar, weights, beam: Beam::for_weights(weights), sentences: 1 }
    }
}

/// A search under way, with a [`Decoder`] for each thread that has needed one.
pub struct Searcher<'a> {
    phones: &'a Phones,
    lexicon: &'a Lexicon,
    decoding: Decoding<'a>,
    idle: Mutex<Vec<Decoder<'a>>>,
}

impl<'a> Searcher<'a> {
    /// A search among a lexicon's words.
    pub fn new(phones: &'a Phones, lexicon: &'a Lexicon, decoding: Decoding<'a>) -> Self {
        Self { phones, lexicon, decoding, idle: Mutex::default() }
    }

    /// The likeliest sentences for the scores that `feed` pushes, which it may be asked to do again.
    pub fn search(&self, feed: impl Fn(&mut Decoder) -> Result<()>) -> Result<Vec<Hypothesis>> {
        let Decoding { grammar, weights, beam, sentences } = self.decoding;
        let idle = || self.idle.lock().expect("no thread panics while it holds the list");
        let spare = idle().pop();
        let new = || Decoder::new(self.phones, self.lexicon, grammar, weights);
        let (mut decoder, mut found) = (spare.map_or_else(new, Ok)?, Vec::new());
        for factor in WIDER {
            decoder.beam = beam.widened(factor);
            feed(&mut decoder)?;
            found = decoder.finish(sentences);
            if !found.is_empty() {
                break;
            }
        }
        idle().push(decoder);
        Ok(found)
    }
}
