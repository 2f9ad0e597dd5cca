//! Language models, all as one kind of weighted automaton over words.

mod estimate;
mod ngram;
mod shapes;

use std::ops::Range;

pub use estimate::NGramCounts;
pub use ngram::NGrams;
pub use shapes::Link;

/// A state of a [`Grammar`]: what it remembers of the words so far.
pub(crate) type History = u32;

/// A word that may follow a history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Arc {
    /// Its position in [`Grammar::words`].
    pub word: u32,
    pub next: History,
    pub log: f32,
}

/// Which sentences can be said, and how likely each is.
///
/// Each state has arcs for words, and *stand-ins*: states whose arcs it may use too, at a price.
/// In an n-gram those are its shorter histories, and serve only for words that no longer history
/// has. In a network they are the states that it reaches without a word.
#[derive(Clone, Debug, PartialEq)]
pub struct Grammar {
    words: Vec<String>,
    start: History,
    backs_off: bool,
    /// Each state's arcs, ordered by word.
    arcs: Lists<Arc>,
    /// Each state's stand-ins with their log weights, itself first.
    stand_ins: Lists<(History, f32)>,
    /// The log probability that the sentence ends in each state.
    ends: Vec<f32>,
}

/// A list for each state, laid end to end.
#[derive(Clone, Debug, PartialEq)]
struct Lists<T> {
    items: Vec<T>,
    firsts: Vec<usize>,
}

impl<T> Lists<T> {
    /// From items that are ordered by their states.
    fn new(states: usize, owned: impl IntoIterator<Item = (History, T)>) -> Self {
        let (mut items, mut firsts) = (Vec::new(), Vec::with_capacity(states + 1));
        for (state, item) in owned {
            firsts.resize(state as usize + 1, items.len());
            items.push(item);
        }
        firsts.resize(states + 1, items.len());
        Self { items, firsts }
    }

    fn range(&self, state: History) -> Range<usize> {
        self.firsts[state as usize]..self.firsts[state as usize + 1]
    }

    fn of(&self, state: History) -> &[T] {
        &self.items[self.range(state)]
    }
}

impl Lists<Arc> {
    fn sorted(states: usize, mut arcs: Vec<(History, Arc)>) -> Self {
        arcs.sort_unstable_by_key(|&(from, arc)| (from, arc.word, arc.next));
        Self::new(states, arcs)
    }
}

impl Grammar {
    /// Its vocabulary.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// The log probability of a sentence, by its likeliest path. It is −∞ if there is none.
    pub fn log_probability(&self, sentence: &[impl AsRef<str>]) -> f64 {
        let position = |name: &str| Some(self.words.iter().position(|word| word == name)? as u32);
        let words: Option<Vec<_>> = sentence.iter().map(|name| position(name.as_ref())).collect();
        words.map_or(f64::NEG_INFINITY, |words| self.log_probability_of(&words))
    }

    pub(crate) fn log_probability_of(&self, sentence: &[u32]) -> f64 {
        let mut reached = vec![(self.start, 0.0)];
        for &word in sentence {
            let step = |&(state, total): &(History, f64)| {
                self.steps(state, word).map(move |arc| (arc.next, total + f64::from(arc.log)))
            };
            reached = reached.iter().flat_map(step).collect();
            reached.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
            reached.dedup_by_key(|(state, _)| *state);
        }
        let totals = reached.into_iter().map(|(state, total)| total + f64::from(self.end(state)));
        totals.fold(f64::NEG_INFINITY, f64::max)
    }

    pub(crate) fn start(&self) -> History {
        self.start
    }

    pub(crate) fn end(&self, state: History) -> f32 {
        self.ends[state as usize]
    }

    pub(crate) fn arcs(&self, state: History) -> &[Arc] {
        self.arcs.of(state)
    }

    pub(crate) fn stand_ins(&self, state: History) -> &[(History, f32)] {
        self.stand_ins.of(state)
    }

    fn own_arcs(&self, state: History, word: u32) -> impl Iterator<Item = &Arc> {
        let arcs = self.arcs(state);
        let first = arcs.partition_point(|arc| arc.word < word);
        arcs[first..].iter().take_while(move |arc| arc.word == word)
    }

    /// Every way in which a word follows a state, with the stand-in's price included.
    pub(crate) fn steps(&self, state: History, word: u32) -> impl Iterator<Item = Arc> {
        let through = move |&(stand_in, price): &(History, f32)| {
            self.own_arcs(stand_in, word).map(move |arc| Arc { log: arc.log + price, ..*arc })
        };
        let most = if self.backs_off { 1 } else { usize::MAX };
        self.stand_ins(state).iter().flat_map(through).take(most)
    }

    /// Whether a state may take a word from this stand-in.
    pub(crate) fn lends(&self, stand_in: History, state: History, word: u32) -> bool {
        let mut longer = self.stand_ins(state).iter().take_while(|&&(other, _)| other != stand_in);
        !self.backs_off || longer.all(|&(other, _)| self.own_arcs(other, word).next().is_none())
    }

    /// The log probability of a word after a state, where what follows it was scored from `next`.
    /// An n-gram can go on from any state; a network must reach that one.
    pub(crate) fn rejoining(&self, state: History, word: u32, next: History) -> f32 {
        let arcs = self.steps(state, word).filter(|arc| self.backs_off || arc.next == next);
        arcs.map(|arc| arc.log).fold(f32::NEG_INFINITY, f32::max)
    }
}
