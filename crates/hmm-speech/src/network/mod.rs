//! The composition of a grammar, a lexicon and phones in context, built as it is explored.
//!
//! A node is one unit on one branch of a lexical tree. The best score of the words below it, its
//! *outlook*, is charged on entering it, so that a search feels the language model from a word's
//! first phone on. The decoder explores a little of a large network; a transcript's small one is
//! laid out whole for alignment.

mod branches;
mod units;
mod variants;

use std::ops::Range;

use branches::{BranchId, Trees, best};
use hmm_core::Result;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
pub(crate) use units::{Followers, UnitId, Units};
use variants::Variants;
pub(crate) use variants::{Said, Variant};

use crate::grammar::History;
use crate::{Grammar, Lexicon, PhoneId, Phones, Place};

/// How the language model counts against the sound.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weights {
    /// The factor on the log probabilities of words and pronunciations. It is well above 1 because
    /// frames are scored as if they were independent.
    pub language: f32,
    /// What each word costs besides, in log-likelihood.
    pub word_penalty: f32,
}

hmm_core::id! {
    /// A node of the network.
    NodeId
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub unit: UnitId,
    pub ends_word: bool,
    outlook: f32,
    branch: BranchId,
    followers: Followers,
    successors: Option<Range<u32>>,
}

/// A point between words, with all that the next word needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Junction {
    pub history: History,
    pub left: PhoneId,
    pub followers: Followers,
    pub may_pause: bool,
}

/// A word or a pause that ends with a node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ending {
    pub variant: u32,
    /// What is left of its score after the node's outlook.
    pub score: f32,
    pub junction: Junction,
}

pub(crate) struct Network<'a> {
    pub phones: &'a Phones,
    pub units: Units<'a>,
    trees: Trees<'a>,
    pub nodes: Vec<Node>,
    node_ids: FxHashMap<(BranchId, UnitId, Followers, bool), NodeId>,
    /// Lists of nodes with their outlooks, one after another.
    lists: Vec<(NodeId, f32)>,
    /// The list for a word's first phone after another phone.
    entrances: FxHashMap<(BranchId, PhoneId), Range<u32>>,
    pauses: FxHashMap<History, BranchId>,
}

impl<'a> Network<'a> {
    pub fn new(
        phones: &'a Phones,
        lexicon: &Lexicon,
        grammar: &'a Grammar,
        weights: Weights,
    ) -> Result<Self> {
        let trees = Trees::new(grammar, Variants::new(phones, lexicon, grammar)?, weights);
        let (nodes, node_ids, lists, entrances, pauses) = Default::default();
        Ok(Self {
            phones,
            units: Units::new(phones),
            trees,
            nodes,
            node_ids,
            lists,
            entrances,
            pauses,
        })
    }

    /// Forgets every node, to free the memory for others.
    pub fn clear(&mut self) {
        self.trees.clear();
        self.nodes.clear();
        self.node_ids.clear();
        self.lists.clear();
        self.entrances.clear();
        self.pauses.clear();
    }

    /// The number of nodes and leaves that it holds.
    pub fn size(&self) -> usize {
        self.nodes.len() + self.trees.leaves.len()
    }

    pub fn grammar(&self) -> &'a Grammar {
        self.trees.grammar
    }

    pub fn weights(&self) -> Weights {
        self.trees.weights
    }

    pub fn variant(&self, variant: u32) -> &Variant {
        &self.trees.variants.all[variant as usize]
    }

    /// Where an utterance begins.
    pub fn start(&self) -> Junction {
        let (history, left) = (self.grammar().start(), self.phones.edge());
        Junction { history, left, followers: Followers::ANY, may_pause: true }
    }

    /// The score for ending the utterance at a junction.
    pub fn end(&self, junction: Junction) -> f32 {
        if !self.units.allows(junction.followers, self.phones.edge()) {
            return f32::NEG_INFINITY;
        }
        self.weights().language * self.grammar().end(junction.history)
    }

    /// Visits the first node of each word or pause that may follow a junction, with its score,
    /// unless that is below `floor`.
    pub fn enter(&mut self, junction: Junction, floor: f32, mut visit: impl FnMut(NodeId, f32)) {
        let Junction { history, left, followers, may_pause } = junction;
        let mut enter_branch = |network: &mut Self, branch: BranchId, price: f32| {
            let list = network.entrance(branch, left);
            for &(node, outlook) in
                network.list(list).iter().filter(|(_, outlook)| price + outlook >= floor)
            {
                visit(node, price + outlook);
            }
        };
        if may_pause
            && self.phones.silence().is_some_and(|silence| self.units.allows(followers, silence))
        {
            let branch = *self.pauses.entry(history).or_insert_with(|| self.trees.pause(history));
            enter_branch(self, branch, 0.0);
        }
        for &(stand_in, log) in self.grammar().stand_ins(history) {
            let price = self.weights().language * log;
            for root in self.trees.roots(stand_in) {
                let branch = &self.trees[root];
                if price + branch.outlook < floor {
                    break;
                }
                if self.units.allows(followers, branch.phone)
                    && branch.after.is_none_or(|after| after == left)
                {
                    enter_branch(self, root, price);
                }
            }
        }
    }

    /// The nodes that follow one within a word, each with the fall in outlook on the way.
    #[inline]
    pub fn successors(&mut self, node: NodeId) -> impl Iterator<Item = (NodeId, f32)> {
        let known = self.nodes[node.index()].successors.clone();
        let list = known.unwrap_or_else(|| self.find_successors(node));
        let outlook = self.nodes[node.index()].outlook;
        self.list(list).iter().map(move |&(next, its_outlook)| (next, its_outlook - outlook))
    }

    /// Visits the words that end with a node, for a path that entered the word from `history`,
    /// unless their score is below `floor`.
    pub fn endings(
        &mut self,
        node: NodeId,
        history: History,
        floor: f32,
        mut visit: impl FnMut(Ending),
    ) {
        let Node { branch, followers, outlook, .. } = self.nodes[node.index()];
        let (trees, branch) = (&self.trees, &self.trees[branch]);
        for leaf in
            trees.leaves[branch.ending.clone()].iter().filter(|leaf| leaf.score - outlook >= floor)
        {
            let Variant { said, before, .. } = trees.variants.all[leaf.variant as usize];
            if said
                .is_some_and(|said| !trees.grammar.lends(branch.history, history, said.in_grammar))
            {
                continue;
            }
            let followers = match before {
                None => followers,
                Some(next) if self.units.allows(followers, next) => {
                    self.units.set(|phone| phone == next)
                }
                Some(_) => continue,
            };
            let junction = Junction {
                history: leaf.next,
                left: branch.phone,
                followers,
                may_pause: said.is_some(),
            };
            visit(Ending { variant: leaf.variant, score: leaf.score - outlook, junction });
        }
    }

    /// The state of the grammar from whose arcs a node's words come.
    pub fn history(&self, node: NodeId) -> History {
        self.trees[self.nodes[node.index()].branch].history
    }

    #[inline]
    fn list(&self, list: Range<u32>) -> &[(NodeId, f32)] {
        &self.lists[list.start as usize..list.end as usize]
    }

    fn entrance(&mut self, root: BranchId, left: PhoneId) -> Range<u32> {
        let key = (root, self.units.relevant(left, self.trees[root].phone));
        if let Some(list) = self.entrances.get(&key) {
            return list.clone();
        }
        let first = self.lists.len() as u32;
        self.list_nodes(root, left);
        self.entrances.entry(key).or_insert(first..self.lists.len() as u32).clone()
    }

    fn find_successors(&mut self, node: NodeId) -> Range<u32> {
        let Node { branch, followers, .. } = self.nodes[node.index()];
        let first = self.lists.len() as u32;
        for child in self.trees.children(branch) {
            if self.units.allows(followers, self.trees[child].phone) {
                self.list_nodes(child, self.trees[branch].phone);
            }
        }
        self.nodes[node.index()].successors.insert(first..self.lists.len() as u32).clone()
    }

    /// Adds to the last list a node for each unit that a branch's phone needs after `left`.
    fn list_nodes(&mut self, id: BranchId, left: PhoneId) {
        let (branch, children) = (self.trees[id].clone(), self.trees.children(id));
        let outlook_at_end = best(&self.trees.leaves[branch.ending.clone()]);
        for (ends_word, needed) in
            [(false, children.clone().next().is_some()), (true, !branch.ending.is_empty())]
        {
            if !needed {
                continue;
            }
            let place = Place { first: branch.depth == 0, last: ends_word };
            for &(unit, followers) in &*self.units.fan(left, branch.phone, place) {
                let mut onward = children.clone().map(|child| &self.trees[child]);
                let best_onward = onward.find(|child| self.units.allows(followers, child.phone));
                let outlook = if ends_word {
                    Some(outlook_at_end)
                } else {
                    best_onward.map(|child| child.outlook)
                };
                let Some(outlook) = outlook.filter(|outlook| outlook.is_finite()) else { continue };
                let node =
                    *self.node_ids.entry((id, unit, followers, ends_word)).or_insert_with(|| {
                        self.nodes.push(Node {
                            unit,
                            ends_word,
                            outlook,
                            branch: id,
                            followers,
                            successors: None,
                        });
                        NodeId::new(self.nodes.len() - 1)
                    });
                self.lists.push((node, outlook));
            }
        }
    }
}
