//! Grammars that are networks of words.

use hmm_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::{Arc, Grammar, History, Lists};

/// The most stand-ins that all the states of a network may have together.
const MOST_STAND_INS: usize = 50_000_000;

/// A link of a word network.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link<'a> {
    /// The node that it leaves.
    pub from: usize,
    /// The node that it enters.
    pub to: usize,
    /// The word that is said on the way, if any.
    pub word: Option<&'a str>,
    /// The logarithm of its probability.
    pub log_probability: f64,
}

impl<'a> Link<'a> {
    /// One of `choices` equally likely links.
    fn among(choices: usize, (from, to): (usize, usize), word: Option<&'a str>) -> Self {
        Self { from, to, word, log_probability: -(choices as f64).ln() }
    }
}

impl Grammar {
    /// The sentences along the paths from one node of a network to another.
    pub fn network(links: &[Link], start: usize, end: usize) -> Result<Self> {
        let nodes = links.iter().flat_map(|link| [link.from, link.to]).chain([start, end]);
        let states = nodes.max().unwrap_or(0).saturating_add(1);
        if states > 2 * links.len() + 2
            || !links.iter().all(|link| link.log_probability < f64::INFINITY)
        {
            return Err(Error::InvalidModel(
                "a network's nodes are numbered from 0, and its links have probabilities".into(),
            ));
        }
        let (mut words, mut positions) = (Vec::new(), FxHashMap::default());
        let (mut arcs, mut silent) = (Vec::new(), vec![Vec::new(); states]);
        for link in links {
            let (next, log) = (link.to as History, link.log_probability as f32);
            let Some(name) = link.word else {
                silent[link.from].push((next, log));
                continue;
            };
            let word = *positions.entry(name).or_insert_with(|| {
                words.push(name.to_owned());
                words.len() as u32 - 1
            });
            arcs.push((link.from as History, Arc { word, next, log }));
        }
        let arcs = Lists::sorted(states, arcs);
        let (mut stand_ins, mut ends) = (Vec::new(), Vec::new());
        for state in 0..states as History {
            let reached = silently_reached(state, &silent);
            let at_end = reached.iter().find(|&&(other, _)| other as usize == end);
            ends.push(at_end.map_or(f32::NEG_INFINITY, |&(_, log)| log));
            let speaking = reached.into_iter().filter(|&(other, _)| !arcs.of(other).is_empty());
            stand_ins.extend(speaking.map(|stand_in| (state, stand_in)));
            if stand_ins.len() > MOST_STAND_INS {
                return Err(Error::Unsupported(format!(
                    "the network has more than {MOST_STAND_INS} paths without words"
                )));
            }
        }
        let stand_ins = Lists::new(states, stand_ins);
        Ok(Self { words, start: start as History, backs_off: false, arcs, stand_ins, ends })
    }

    fn simple<'a>(links: impl Iterator<Item = Link<'a>>, end: usize) -> Self {
        Self::network(&links.collect::<Vec<_>>(), 0, end).expect("its nodes are numbered in order")
    }

    /// Exactly these words, in this order.
    pub fn sentence(words: &[impl AsRef<str>]) -> Self {
        let links =
            (0..).zip(words).map(|(at, word)| Link::among(1, (at, at + 1), Some(word.as_ref())));
        Self::simple(links, words.len())
    }

    /// One word from a list.
    pub fn one_of(words: &[impl AsRef<str>]) -> Self {
        Self::simple(
            words.iter().map(|word| Link::among(words.len(), (0, 1), Some(word.as_ref()))),
            1,
        )
    }

    /// Any number of words from a list, in any order.
    pub fn word_loop(words: &[impl AsRef<str>]) -> Self {
        Self::simple(
            words.iter().map(|word| Link::among(words.len(), (0, 0), Some(word.as_ref()))),
            0,
        )
    }

    /// The sentences in which each word may follow the one before, all its followers being equally
    /// likely. In a pair, `None` is the start or the end of the sentence. If no pair has the start,
    /// any word may come first, and likewise for the end.
    pub fn word_pairs(pairs: &[(Option<&str>, Option<&str>)]) -> Self {
        const START: usize = 0;
        const END: usize = 1;
        let mut words: Vec<_> = pairs.iter().flat_map(|&(a, b)| [a, b]).flatten().collect();
        words.sort_unstable();
        words.dedup();
        let mut pairs = pairs.to_vec();
        if pairs.iter().all(|(first, _)| first.is_some()) {
            pairs.extend(words.iter().map(|&word| (None, Some(word))));
        }
        if pairs.iter().all(|(_, second)| second.is_some()) {
            pairs.extend(words.iter().map(|&word| (Some(word), None)));
        }
        pairs.sort_unstable();
        pairs.dedup();
        let node = |word: Option<&str>, marker: usize| {
            word.map_or(marker, |word| 2 + words.partition_point(|&other| other < word))
        };
        let links = pairs.chunk_by(|a, b| a.0 == b.0).flat_map(|group| {
            group.iter().map(|&(a, b)| Link::among(group.len(), (node(a, START), node(b, END)), b))
        });
        Self::simple(links, END)
    }
}

/// The states that one reaches without a word, itself first, each by its likeliest path. A link
/// counts as no likelier than 1, so that no cycle gains.
fn silently_reached(state: History, silent: &[Vec<(History, f32)>]) -> Vec<(History, f32)> {
    let (mut reached, mut places) = (vec![(state, 0.0)], FxHashMap::from_iter([(state, 0)]));
    let mut open = std::collections::VecDeque::from([0]);
    while let Some(place) = open.pop_front() {
        let (from, so_far) = reached[place];
        for &(to, log) in &silent[from as usize] {
            let place = *places.entry(to).or_insert_with(|| {
                reached.push((to, f32::NEG_INFINITY));
                reached.len() - 1
            });
            if so_far + log.min(0.0) > reached[place].1 {
                reached[place].1 = so_far + log.min(0.0);
                open.push_back(place);
            }
        }
    }
    reached
}
