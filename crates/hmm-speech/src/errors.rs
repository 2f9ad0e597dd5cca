//! The word error rate, and how far it can be trusted.
//!
//! ```
//! use hmm_speech::errors::WordErrors;
//!
//! let errors = WordErrors::between(&["one", "two", "three"], &["ONE", "too", "three", "four"]);
//! assert_eq!((errors.substitutions, errors.deletions, errors.insertions), (1, 0, 1));
//! assert_eq!(errors.rate(), 2.0 / 3.0);
//! ```

use std::iter::Sum;
use std::ops::Add;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rustc_hash::FxHashMap;
use serde::Serialize;

/// How many test sets the bootstrap draws.
const RESAMPLES: usize = 2000;

/// The share of them that falls on each side of the interval.
const TAIL: f64 = 0.025;

/// The edits that turn a reference into a hypothesis. Those of several utterances add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct WordErrors {
    /// The words of the reference.
    pub words: usize,
    /// Words that were taken for others.
    pub substitutions: usize,
    /// Words that were missed.
    pub deletions: usize,
    /// Words that were not said.
    pub insertions: usize,
}

impl WordErrors {
    /// The fewest edits, ignoring letter case; among those, the ones that leave most words right.
    pub fn between(reference: &[impl AsRef<str>], hypothesis: &[impl AsRef<str>]) -> Self {
        let mut numbers = FxHashMap::default();
        let mut number = |word: &str| {
            let next = numbers.len();
            // Through upper case, so that ß meets SS.
            *numbers.entry(word.to_uppercase().to_lowercase()).or_insert(next)
        };
        let said: Vec<_> = reference.iter().map(|word| number(word.as_ref())).collect();
        let heard: Vec<_> = hypothesis.iter().map(|word| number(word.as_ref())).collect();
        let (edits, substitutions) = edit_distance(&said, &heard);
        let deletions = (edits - substitutions + said.len() - heard.len()) / 2;
        let insertions = edits - substitutions - deletions;
        Self { words: said.len(), substitutions, deletions, insertions }
    }

    /// Substitutions, deletions and insertions together.
    pub fn total(&self) -> usize {
        self.substitutions + self.deletions + self.insertions
    }

    /// Errors for each word of the reference; an empty reference counts as one word. Insertions can
    /// take it above 1.
    pub fn rate(&self) -> f64 {
        self.total() as f64 / self.words.max(1) as f64
    }
}

/// Levenshtein's distance, and the fewest substitutions that reach it.
fn edit_distance(said: &[usize], heard: &[usize]) -> (usize, usize) {
    let gap = |(edits, substitutions)| (edits + 1, substitutions);
    let mut row: Vec<_> = (0..=heard.len()).map(|inserted| (inserted, 0)).collect();
    for word in said {
        let mut diagonal = row[0];
        row[0] = gap(row[0]);
        for (j, other) in heard.iter().enumerate() {
            let wrong = usize::from(word != other);
            let paired = (diagonal.0 + wrong, diagonal.1 + wrong);
            diagonal = row[j + 1];
            row[j + 1] = paired.min(gap(row[j])).min(gap(row[j + 1]));
        }
    }
    row[heard.len()]
}

impl Add for WordErrors {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            words: self.words + other.words,
            substitutions: self.substitutions + other.substitutions,
            deletions: self.deletions + other.deletions,
            insertions: self.insertions + other.insertions,
        }
    }
}

impl Sum for WordErrors {
    fn sum<I: Iterator<Item = Self>>(utterances: I) -> Self {
        utterances.fold(Self::default(), Add::add)
    }
}

/// A 95% interval for the rate: the percentile bootstrap over whole utterances, since errors within
/// one come together. Resampling finds no error that was not made, so the interval reaches at
/// least the rate at which all the words could be right by chance.
pub fn interval(utterances: &[WordErrors], seed: u64) -> (f64, f64) {
    let mut rng = StdRng::seed_from_u64(seed);
    let count = utterances.len();
    let mut resample =
        || (0..count).map(|_| utterances[rng.random_range(0..count)]).sum::<WordErrors>().rate();
    let mut rates: Vec<f64> = (0..RESAMPLES).map(|_| resample()).collect();
    rates.sort_by(f64::total_cmp);
    let outside = (TAIL * RESAMPLES as f64) as usize;
    let words: usize = utterances.iter().map(|own| own.words).sum();
    let unnoticed = 1.0 - TAIL.powf(1.0 / words as f64);
    (rates[outside], rates[RESAMPLES - 1 - outside].max(unnoticed))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(reference: &str, hypothesis: &str) -> [usize; 3] {
        let words = |text: &str| text.split_whitespace().map(String::from).collect::<Vec<_>>();
        let errors = WordErrors::between(&words(reference), &words(hypothesis));
        [errors.substitutions, errors.deletions, errors.insertions]
    }

    #[test]
    fn edits_are_counted_by_kind() {
        assert_eq!(counts("k i t t e n", "s i t t i n g"), [2, 0, 1]);
        assert_eq!(counts("a b", "b c"), [0, 1, 1]);
        assert_eq!(counts("a b", ""), [0, 2, 0]);
        assert_eq!(counts("", "a"), [0, 0, 1]);
        assert_eq!(counts("Straße Один", "STRASSE один"), [0, 0, 0]);
    }

    #[test]
    fn the_interval_for_single_words_is_the_binomial_one() {
        let word =
            |n| WordErrors { words: 1, deletions: usize::from(n < 100), ..Default::default() };
        let (low, high) = interval(&Vec::from_iter((0..500).map(word)), 0);
        let half = 1.96 * (0.2 * 0.8 / 500.0_f64).sqrt();
        approx::assert_abs_diff_eq!([low, high][..], [0.2 - half, 0.2 + half], epsilon = 0.005);
        assert_eq!(interval(&[], 0), (0.0, 1.0));
        // Clopper and Pearson's bound for no errors in 20.
        let flawless = interval(&Vec::from_iter((100..120).map(word)), 0);
        approx::assert_abs_diff_eq!(flawless.1, 0.1684, epsilon = 1e-4);
    }
}
