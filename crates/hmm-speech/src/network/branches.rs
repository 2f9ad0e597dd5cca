//! Lexical trees: for each state of the grammar, the prefix tree of the words on its own arcs.
//!
//! A state's words are sorted by their phones, so a branch is just a range of that list. Branches
//! are made when the search first comes to them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::variants::Variants;
use crate::grammar::History;
use crate::{Grammar, PhoneId, Weights};

hmm_core::id! {
    /// A branch of one of the trees.
    BranchId
}

/// A variant at one place in the grammar.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leaf {
    pub variant: u32,
    /// The weighted log probability of the word and its pronunciation.
    pub score: f32,
    pub next: History,
}

/// One phone, shared by the words that agree up to it.
#[derive(Clone, Debug)]
pub(crate) struct Branch {
    pub history: History,
    pub phone: PhoneId,
    /// The phone with which the word before must end.
    pub after: Option<PhoneId>,
    /// The number of phones before it in the word.
    pub depth: usize,
    /// The words that end with it.
    pub ending: Range<usize>,
    /// Those that go on.
    continuing: Range<usize>,
    /// The best score among them all.
    pub outlook: f32,
    children: Option<Range<u32>>,
}

pub(crate) struct Trees<'a> {
    pub grammar: &'a Grammar,
    pub variants: Variants,
    pub weights: Weights,
    pub leaves: Vec<Leaf>,
    branches: Vec<Branch>,
    roots: FxHashMap<History, Range<u32>>,
}

impl<'a> Trees<'a> {
    pub fn new(grammar: &'a Grammar, variants: Variants, weights: Weights) -> Self {
        let (leaves, branches, roots) = Default::default();
        Self { grammar, variants, weights, leaves, branches, roots }
    }

    pub fn clear(&mut self) {
        self.leaves.clear();
        self.branches.clear();
        self.roots.clear();
    }

    /// The first phones of a state's words, the one with the best outlook first.
    pub fn roots(&mut self, history: History) -> impl Iterator<Item = BranchId> + use<> {
        if let Some(roots) = self.roots.get(&history) {
            return roots.clone().map(BranchId);
        }
        let (first, Weights { language, word_penalty }) = (self.leaves.len(), self.weights);
        for arc in self.grammar.arcs(history) {
            for &variant in &self.variants.of_word[arc.word as usize] {
                let own = &self.variants.all[variant as usize];
                let score = language * (arc.log + own.log_weight) + own.log_skips - word_penalty;
                self.leaves.push(Leaf { variant, score, next: arc.next });
            }
        }
        self.leaves[first..].sort_by_key(|leaf| leaf.variant);
        let roots = self.grow(history, first..self.leaves.len(), 0);
        self.roots.insert(history, roots.clone());
        roots.map(BranchId)
    }

    /// A pause after which the grammar is in the same state, as a tree of its own.
    pub fn pause(&mut self, history: History) -> BranchId {
        let variant = self.variants.all.len() as u32 - 1;
        self.leaves.push(Leaf { variant, score: 0.0, next: history });
        BranchId(self.grow(history, self.leaves.len() - 1..self.leaves.len(), 0).start)
    }

    pub fn children(&mut self, parent: BranchId) -> impl Iterator<Item = BranchId> + Clone + use<> {
        let Branch { history, depth, continuing, children, .. } = self[parent].clone();
        let children = children.unwrap_or_else(|| self.grow(history, continuing, depth + 1));
        self.branches[parent.index()].children = Some(children.clone());
        children.map(BranchId)
    }

    /// Makes a branch for each phone that some leaves have at a depth.
    fn grow(&mut self, history: History, leaves: Range<usize>, depth: usize) -> Range<u32> {
        let (first, mut at) = (self.branches.len(), leaves.start);
        let variant = |leaf: &Leaf| &self.variants.all[leaf.variant as usize];
        let key = |leaf: &Leaf| (variant(leaf).after, variant(leaf).phones[depth]);
        for group in self.leaves[leaves].chunk_by(|a, b| key(a) == key(b)) {
            let ending = group.partition_point(|leaf| variant(leaf).phones.len() == depth + 1);
            let (after, phone) = key(&group[0]);
            self.branches.push(Branch {
                history,
                phone,
                after,
                depth,
                ending: at..at + ending,
                continuing: at + ending..at + group.len(),
                outlook: best(group),
                children: None,
            });
            at += group.len();
        }
        self.branches[first..].sort_by(|a, b| b.outlook.total_cmp(&a.outlook));
        first as u32..self.branches.len() as u32
    }
}

pub(super) fn best(leaves: &[Leaf]) -> f32 {
    leaves.iter().map(|leaf| leaf.score).fold(f32::NEG_INFINITY, f32::max)
}

impl std::ops::Index<BranchId> for Trees<'_> {
    type Output = Branch;

    fn index(&self, branch: BranchId) -> &Branch {
        &self.branches[branch.index()]
    }
}
