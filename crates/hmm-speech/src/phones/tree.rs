//! Decision trees that tie the states of phones in context.

use hmm_core::DensityId;
use serde::{Deserialize, Serialize};

use crate::PhoneId;

/// Where in its word a phone lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// Whether it begins the word.
    pub first: bool,
    /// Whether it ends the word.
    pub last: bool,
}

/// What surrounds a phone, within its word or across the word's ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Context {
    /// The phone before it.
    pub left: PhoneId,
    /// The phone after it.
    pub right: PhoneId,
    /// Its place in the word.
    pub place: Place,
}

/// A question about a context.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Question {
    /// Is the phone before one of these?
    Left(Vec<PhoneId>),
    /// Is the phone after one of these?
    Right(Vec<PhoneId>),
    /// Does the phone begin its word?
    First,
    /// Does it end its word?
    Last,
}

impl Question {
    /// The answer.
    pub fn holds(&self, context: Context) -> bool {
        match self {
            Self::Left(phones) => phones.contains(&context.left),
            Self::Right(phones) => phones.contains(&context.right),
            Self::First => context.place.first,
            Self::Last => context.place.last,
        }
    }
}

/// The density of one state of a phone, in any context.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Tree {
    /// The same density everywhere.
    Leaf(DensityId),
    /// A question, the tree for the contexts in which it holds, and that for the others.
    Split(Box<(Question, Tree, Tree)>),
}

impl Tree {
    /// The density for a context, whether or not training met it.
    pub fn density(&self, context: Context) -> DensityId {
        match self {
            Self::Leaf(density) => *density,
            Self::Split(split) if split.0.holds(context) => split.1.density(context),
            Self::Split(split) => split.2.density(context),
        }
    }

    /// Every density that it can give.
    pub fn leaves(&self) -> impl Iterator<Item = DensityId> {
        let mut open = vec![self];
        std::iter::from_fn(move || {
            loop {
                match open.pop()? {
                    Self::Leaf(density) => return Some(*density),
                    Self::Split(split) => open.extend([&split.2, &split.1]),
                }
            }
        })
    }
}
