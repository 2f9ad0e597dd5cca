//! The word boundaries that a search reached, and the best sentences through them.
//!
//! Each boundary knows the best path to it. Other sentences come from putting another boundary of
//! the same frame before a word. That leaves the word's own frames scored as they were, so the
//! best sentence's score is exact and the others' are close.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::WordId;
use crate::grammar::History;
use crate::network::{Junction, Network};

/// Confidences are shares among at least this many sentences.
pub(crate) const RIVALS: usize = 16;
/// A rival that falls this far behind, in the language model's units, is not followed unless more
/// sentences were asked for.
const RIVAL_WIDTH: f64 = 10.0;
/// The most boundaries that are visited for each word of each sentence asked for.
const VISITS_PER_WORD: usize = 200;

/// A recognised word.
#[derive(Clone, Debug, PartialEq)]
pub struct TimedWord {
    /// The word.
    pub word: WordId,
    /// Its frames.
    pub frames: Range<usize>,
    /// The share of the best sentences' probability that has this word at this time.
    pub confidence: f64,
}

/// A recognised sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct Hypothesis {
    /// Its words, without the pauses.
    pub words: Vec<TimedWord>,
    /// The log probability of the sound, plus the weighted one of the words.
    pub score: f64,
    /// The log probability of the words alone.
    pub language: f64,
    /// Its share of the best sentences' probability.
    pub confidence: f64,
}

/// A point between words at some frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Boundary {
    pub score: f64,
    pub junction: Junction,
    /// The variant that ends here and the boundary before it; `None` at the start.
    pub after: Option<(u32, u32)>,
}

#[derive(Default)]
pub(super) struct Lattice {
    pub boundaries: Vec<Boundary>,
    /// The first boundary after each number of frames.
    firsts: Vec<usize>,
}

/// A sentence's end, from some boundary on.
#[derive(Clone, Copy)]
struct Tail {
    boundary: usize,
    /// The tail that follows it, by its position among those visited.
    rest: Option<usize>,
    /// A number that tails of the same words share.
    wording: usize,
    /// Its first word, by its place in the grammar, and the state after that.
    first_word: Option<(u32, History)>,
}

/// A tail with the score of the best sentence that has it. Of equals, the later is greater.
struct Ranked(f64, usize, Tail);

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0).then(self.1.cmp(&other.1))
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ranked {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ranked {}

impl Lattice {
    pub fn begin(&mut self, junction: Junction) {
        self.boundaries.clear();
        self.boundaries.push(Boundary { score: 0.0, junction, after: None });
        self.firsts = vec![0];
    }

    pub fn next_frame(&mut self) {
        self.firsts.push(self.boundaries.len());
    }

    pub fn latest(&self) -> Range<usize> {
        self.at_frame(self.firsts.len() - 1)
    }

    fn at_frame(&self, frame: usize) -> Range<usize> {
        self.firsts[frame]..self.firsts.get(frame + 1).copied().unwrap_or(self.boundaries.len())
    }

    fn frame_of(&self, boundary: usize) -> usize {
        self.firsts.partition_point(|&first| first <= boundary) - 1
    }

    /// Up to `count` different sentences, by a best-first search from the end.
    pub fn best(&self, network: &Network, count: usize) -> Vec<Hypothesis> {
        let mut open = BinaryHeap::new();
        for boundary in self.latest() {
            let Boundary { score, junction, .. } = self.boundaries[boundary];
            let tail = Tail { boundary, rest: None, wording: 0, first_word: None };
            open.push(Ranked(score + f64::from(network.end(junction)), 0, tail));
        }
        let scale = f64::from(network.weights().language);
        let floor = open.peek().map_or(0.0, |best| best.0 - RIVAL_WIDTH * scale);
        let (mut found, mut visited, mut budget) = (Vec::new(), Vec::new(), usize::MAX);
        let (mut seen, mut wordings) = (FxHashSet::default(), FxHashMap::default());
        while let Some(Ranked(score, _, tail)) = open.pop() {
            let enough = found.len() >= count && (found.len() >= RIVALS || score < floor);
            if enough || score == f64::NEG_INFINITY || visited.len() > budget {
                break;
            }
            if !seen.insert((tail.boundary, tail.wording)) {
                continue;
            }
            visited.push(tail);
            let here = self.boundaries[tail.boundary];
            let Some((variant, before)) = here.after else {
                found.push(self.read(network, &visited, score));
                budget = budget.min(VISITS_PER_WORD * visited.len() * count.max(RIVALS));
                continue;
            };
            let mut longer = Tail { rest: Some(visited.len() - 1), ..tail };
            if let Some(said) = network.variant(variant).said {
                let unused = wordings.len() + 1;
                longer.wording = *wordings.entry((said.word, tail.wording)).or_insert(unused);
                longer.first_word = Some((said.in_grammar, here.junction.history));
            }
            for (boundary, loss) in
                self.alternatives(network, variant, before as usize, longer.first_word)
            {
                let order = 2 * visited.len() + usize::from(boundary == before as usize);
                open.push(Ranked(score - loss, order, Tail { boundary, ..longer }));
            }
        }
        weigh(&mut found, scale, count);
        found
    }

    /// The boundaries that could stand before a variant in place of `before`, each with what the
    /// sentence would lose by it.
    fn alternatives(
        &self,
        network: &Network,
        variant: u32,
        before: usize,
        first_word: Option<(u32, History)>,
    ) -> impl Iterator<Item = (usize, f64)> {
        let (variant, grammar) = (network.variant(variant), network.grammar());
        let worth = move |boundary: usize| {
            let Boundary { score, junction: Junction { history, .. }, .. } =
                self.boundaries[boundary];
            let onward = first_word.map_or(grammar.end(history), |(word, next)| {
                grammar.rejoining(history, word, next)
            });
            score + f64::from(network.weights().language * onward)
        };
        let fits = move |&boundary: &usize| {
            let Junction { left, followers, may_pause, .. } = self.boundaries[boundary].junction;
            network.units.allows(followers, variant.phones[0])
                && variant.after.is_none_or(|after| after == left)
                && (may_pause || variant.said.is_some())
        };
        let chosen = worth(before);
        let others = self.at_frame(self.frame_of(before)).filter(move |&other| other != before);
        let others =
            others.filter(fits).map(move |other| (other, (chosen - worth(other)).max(0.0)));
        others.chain([(before, 0.0)])
    }

    /// The sentence whose tail from the start was visited last.
    fn read(&self, network: &Network, visited: &[Tail], score: f64) -> Hypothesis {
        let tails = std::iter::successors(visited.last(), |tail| Some(&visited[tail.rest?]));
        let words = tails.filter_map(|tail| {
            let (variant, before) = self.boundaries[tail.boundary].after?;
            let frames = self.frame_of(before as usize)..self.frame_of(tail.boundary);
            let said = network.variant(variant).said?;
            Some((TimedWord { word: said.word, frames, confidence: 0.0 }, said.in_grammar))
        });
        let (words, in_grammar): (_, Vec<_>) = words.unzip();
        Hypothesis {
            words,
            score,
            language: network.grammar().log_probability_of(&in_grammar),
            confidence: 0.0,
        }
    }
}

/// Sets the confidences, and keeps the first `count` sentences. Dividing scores by the language
/// weight undoes the sound's overconfidence.
pub(crate) fn weigh(sentences: &mut Vec<Hypothesis>, scale: f64, count: usize) {
    let total = hmm_kernels::math::log_sum_exp(sentences.iter().map(|one| one.score / scale));
    sentences.iter_mut().for_each(|one| one.confidence = (one.score / scale - total).exp());
    let rivals = sentences.clone();
    sentences.truncate(count);
    for word in sentences.iter_mut().flat_map(|sentence| &mut sentence.words) {
        let middle = (word.frames.start + word.frames.end) / 2;
        let agrees = |rival: &&Hypothesis| {
            let then = rival.words.partition_point(|other| other.frames.end <= middle);
            rival
                .words
                .get(then)
                .is_some_and(|other| other.word == word.word && other.frames.start <= middle)
        };
        word.confidence =
            rivals.iter().filter(agrees).map(|rival| rival.confidence).sum::<f64>().min(1.0);
    }
}
