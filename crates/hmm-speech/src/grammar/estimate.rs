//! Estimating an n-gram from sentences, by Witten and Bell's interpolation.
//!
//! After a history h, seen c times with t different words, P(w | h) = (c(h, w) + t·P(w | shorter
//! h)) / (c + t). It needs no tuning, and unlike Kneser and Ney's discounts it stays sound on the
//! small, repetitive transcripts of command corpora.

use std::collections::BTreeMap;

use hmm_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::ngram::{SENTENCE_END, SENTENCE_START};
use super::{Grammar, Link, NGrams};
use crate::{Lexicon, WordId};

/// A word, or with `None` the start or the end of the sentence.
type Token = Option<WordId>;

/// How often each run of words occurs in some sentences.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct NGramCounts {
    /// The longest run that ends at each word and at each sentence's end.
    runs: Vec<(Vec<Token>, u32)>,
}

impl NGramCounts {
    /// Counts runs of up to `order` words.
    pub fn new<'a>(sentences: impl IntoIterator<Item = &'a [WordId]>, order: usize) -> Self {
        let mut runs = BTreeMap::new();
        for sentence in sentences {
            let words = sentence.iter().copied().map(Some);
            let tokens: Vec<Token> = [None].into_iter().chain(words).chain([None]).collect();
            for last in 1..tokens.len() {
                let run = &tokens[(last + 1).saturating_sub(order.max(1))..=last];
                *runs.entry(run.to_vec()).or_insert(0) += 1;
            }
        }
        Self { runs: runs.into_iter().collect() }
    }

    /// The n-gram over all of a lexicon's words, those that no sentence had included. If every
    /// sentence was a single word, the grammar allows exactly one, so that noise adds none.
    pub fn grammar(&self, lexicon: &Lexicon) -> Result<Grammar> {
        let mut counted = self.runs.iter().flat_map(|(run, _)| run.iter().flatten());
        if counted.any(|word| word.index() >= lexicon.words().len()) {
            return Err(Error::InvalidModel("its n-grams hold a word that it lacks".into()));
        }
        if self.are_single_words() { self.one_word(lexicon) } else { self.interpolated(lexicon) }
    }

    /// Whether there are sentences, and none has more than one word.
    pub fn are_single_words(&self) -> bool {
        let has_both_ends = |run: &[Token]| matches!(run, [None, Some(_), None]);
        let mut runs = self.runs.iter().map(|(run, _)| run);
        runs.clone().any(|run| has_both_ends(run))
            && runs.all(|run| run.iter().flatten().count() <= 1)
    }

    fn one_word(&self, lexicon: &Lexicon) -> Result<Grammar> {
        let mut counts = vec![0.0; lexicon.words().len()];
        for (run, count) in &self.runs {
            if let [None, Some(word)] = run[..] {
                counts[word.index()] = f64::from(*count);
            }
        }
        let kinds = counts.iter().filter(|&&count| count > 0.0).count() as f64;
        let (lent, total) = (kinds / counts.len() as f64, kinds + counts.iter().sum::<f64>());
        let links = lexicon.words().iter().zip(counts).map(|(word, count)| Link {
            from: 0,
            to: 1,
            word: Some(&word.name),
            log_probability: ((count + lent) / total).ln(),
        });
        Grammar::network(&links.collect::<Vec<_>>(), 0, 1)
    }

    fn interpolated(&self, lexicon: &Lexicon) -> Result<Grammar> {
        let mut words: Vec<_> = lexicon.words().iter().map(|word| word.name.clone()).collect();
        let (end, start) = (words.len() as u32, words.len() as u32 + 1);
        words.extend([SENTENCE_END, SENTENCE_START].map(String::from));

        let order = self.runs.iter().map(|(run, _)| run.len()).max().unwrap_or(1).max(1);
        let mut tables = vec![BTreeMap::<Vec<u32>, Gram>::new(); order];
        tables[0].extend((0..=start).map(|word| (vec![word], Gram::default())));
        for (run, count) in &self.runs {
            let marker = |at: usize| if at + 1 == run.len() { end } else { start };
            let run = run.iter().enumerate().map(|(at, token)| token.map_or(marker(at), |w| w.0));
            let run: Vec<_> = run.collect();
            for (from, table) in (0..run.len()).rev().zip(&mut tables) {
                table.entry(run[from..].to_vec()).or_default().count += f64::from(*count);
            }
        }
        for order in 0..order {
            interpolate(&mut tables, order, 1.0 / f64::from(start));
        }
        let flat = |table: &BTreeMap<Vec<u32>, Gram>| -> (Vec<u32>, Vec<f32>, Vec<f32>) {
            let logs =
                |of: fn(&Gram) -> f64| table.values().map(|g| of(g).log10() as f32).collect();
            let words = table.keys().flatten().copied().collect();
            (words, logs(|gram| gram.probability), logs(|gram| gram.backoff.unwrap_or(1.0)))
        };
        let flat: Vec<_> = tables.iter().map(flat).collect();
        let orders = flat.iter().map(|(words, log10_probabilities, log10_backoffs)| NGrams {
            words,
            log10_probabilities,
            log10_backoffs,
        });
        Grammar::n_gram(words, &orders.collect::<Vec<_>>())
    }
}

#[derive(Clone, Copy, Default)]
struct Gram {
    count: f64,
    probability: f64,
    backoff: Option<f64>,
}

/// Fills the probabilities of one table, and the back-off weights of the one before.
fn interpolate(tables: &mut [BTreeMap<Vec<u32>, Gram>], order: usize, uniform: f64) {
    let (lower, rest) = tables.split_at_mut(order);
    let mut grams: Vec<_> = rest[0].iter_mut().collect();
    for group in grams.chunk_by_mut(|(a, _), (b, _)| a[..order] == b[..order]) {
        let kinds = group.iter().filter(|(_, gram)| gram.count > 0.0).count().max(1) as f64;
        let total = kinds + group.iter().map(|(_, gram)| gram.count).sum::<f64>();
        for (words, gram) in group.iter_mut() {
            let shorter = lower.last().map_or(uniform, |table| table[&words[1..]].probability);
            gram.probability = (gram.count + kinds * shorter) / total;
        }
        if let Some(history) =
            lower.last_mut().and_then(|table| table.get_mut(&group[0].0[..order]))
        {
            history.backoff = Some(kinds / total);
        }
    }
}
