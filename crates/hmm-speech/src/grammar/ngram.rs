//! Back-off n-grams: P(w | h) is listed, or else it is h's back-off weight times P(w | shorter h).

use std::f32::consts::LN_10;

use hmm_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::{Arc, Grammar, History, Lists};

pub(super) const SENTENCE_START: &str = "<s>";
pub(super) const SENTENCE_END: &str = "</s>";
/// The empty history.
const ROOT: History = 0;

/// The n-grams of one order, as an ARPA file lists them.
#[derive(Clone, Copy, Debug)]
pub struct NGrams<'a> {
    /// Their words one after another, as positions in the vocabulary.
    pub words: &'a [u32],
    /// The base-10 logarithm of each one's probability.
    pub log10_probabilities: &'a [f32],
    /// That of each one's back-off weight; those that are missing at the end are 0.
    pub log10_backoffs: &'a [f32],
}

/// The histories, as a tree in which a child has one more word at its end.
#[derive(Default)]
struct Histories {
    children: FxHashMap<(History, u32), History>,
    /// For each history: its parent, its last word and its log back-off weight.
    nodes: Vec<(History, u32, f32)>,
}

impl Histories {
    fn insert(&mut self, words: &[u32]) -> History {
        words.iter().fold(ROOT, |parent, &word| {
            *self.children.entry((parent, word)).or_insert_with(|| {
                self.nodes.push((parent, word, 0.0));
                self.nodes.len() as History - 1
            })
        })
    }

    /// The longest known history that ends some words.
    fn longest_suffix(&self, words: &[u32]) -> History {
        let find = |from: usize| {
            words[from..].iter().try_fold(ROOT, |at, &word| self.children.get(&(at, word)).copied())
        };
        (0..words.len()).find_map(find).unwrap_or(ROOT)
    }

    fn words(&self, mut history: History) -> Vec<u32> {
        let mut words = Vec::new();
        while history != ROOT {
            let (parent, word, _) = self.nodes[history as usize];
            words.insert(0, word);
            history = parent;
        }
        words
    }

    /// Each history with its ever shorter suffixes, and the back-off weights down to them.
    fn stand_ins(&self) -> Lists<(History, f32)> {
        let shorter: Vec<_> = (0..self.nodes.len() as History)
            .map(|history| Some(self.longest_suffix(self.words(history).get(1..)?)))
            .collect();
        let chain = |history: History| {
            let back_off = |&(at, price): &(History, f32)| {
                Some((shorter[at as usize]?, price + self.nodes[at as usize].2))
            };
            std::iter::successors(Some((history, 0.0)), back_off).map(move |link| (history, link))
        };
        Lists::new(self.nodes.len(), (0..self.nodes.len() as History).flat_map(chain))
    }
}

impl Grammar {
    /// A back-off n-gram from its unigrams, its bigrams and so on. The words `<s>` and `</s>`, in
    /// either letter case, begin and end a sentence; without `</s>` it may end anywhere.
    pub fn n_gram(words: Vec<String>, orders: &[NGrams]) -> Result<Self> {
        let marker =
            |name| Some(words.iter().position(|word| word.eq_ignore_ascii_case(name))? as u32);
        let (first, last) = (marker(SENTENCE_START), marker(SENTENCE_END));
        let mut histories = Histories { nodes: vec![(ROOT, 0, 0.0)], ..Default::default() };
        let mut arcs = Vec::new();
        for (order, grams) in (1..).zip(orders) {
            grams.check(order, words.len())?;
            let highest = order == orders.len();
            for (index, gram) in grams.words.chunks_exact(order).enumerate() {
                let (from, word) = (histories.insert(&gram[..order - 1]), gram[order - 1]);
                let log = grams.log10_probabilities[index] * LN_10;
                arcs.push((from, Arc { word, next: ROOT, log }));
                let backoff =
                    grams.log10_backoffs.get(index).filter(|&&log| log != 0.0 && !highest);
                if let Some(backoff) = backoff {
                    let history = histories.insert(gram);
                    histories.nodes[history as usize].2 = backoff * LN_10;
                }
            }
        }
        let grams = (1..).zip(orders).flat_map(|(order, grams)| grams.words.chunks_exact(order));
        for ((_, arc), gram) in arcs.iter_mut().zip(grams) {
            arc.next = histories.longest_suffix(&gram[usize::from(gram.len() == orders.len())..]);
        }
        let states = histories.nodes.len();
        let mut grammar = Self {
            words,
            start: histories.longest_suffix(first.as_slice()),
            backs_off: true,
            arcs: Lists::sorted(states, arcs),
            stand_ins: histories.stand_ins(),
            ends: Vec::new(),
        };
        grammar.reach_unlisted(&histories);
        let end = |state| grammar.steps(state, last?).next().map(|arc| arc.log);
        grammar.ends = (0..states as History).map(|state| end(state).unwrap_or(0.0)).collect();
        // The markers are no words, whatever a lexicon says.
        for marker in first.into_iter().chain(last) {
            grammar.words[marker as usize].clear();
        }
        Ok(grammar)
    }

    /// Pruning can remove an n-gram that is still the history of a longer one. This lists it again,
    /// at its backed-off probability, so that the history can be reached.
    fn reach_unlisted(&mut self, histories: &Histories) {
        let mut added = Vec::new();
        for (next, &(parent, word, _)) in (0..).zip(&histories.nodes).skip(1) {
            if self.own_arcs(parent, word).next().is_none() {
                added.extend(self.steps(parent, word).map(|arc| (parent, Arc { next, ..arc })));
            }
        }
        if !added.is_empty() {
            let states = histories.nodes.len();
            for state in 0..states as History {
                added.extend(self.arcs(state).iter().map(|&arc| (state, arc)));
            }
            self.arcs = Lists::sorted(states, added);
        }
    }
}

impl NGrams<'_> {
    fn check(&self, order: usize, vocabulary: usize) -> Result<()> {
        let mut logs = self.log10_probabilities.iter().chain(self.log10_backoffs);
        if self.words.len() == order * self.log10_probabilities.len()
            && self.words.iter().all(|&word| (word as usize) < vocabulary)
            && logs.all(|&log| log < f32::INFINITY)
        {
            return Ok(());
        }
        Err(Error::InvalidModel(format!(
            "each {order}-gram needs {order} known words and a probability"
        )))
    }
}
