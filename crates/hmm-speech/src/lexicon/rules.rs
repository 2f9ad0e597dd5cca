//! Rewrite rules, which add pronunciations within and across words.

use std::str::FromStr;

use hmm_core::{Error, Result};

use super::{Lexicon, Pronunciation};
use crate::PhoneId;

/// A new pronunciation starts with this share of the weight of the one that it came from.
const VARIANT_WEIGHT: f64 = 0.5;
/// Rules stop adding to a word that has this many pronunciations.
const MOST_PRONUNCIATIONS: usize = 64;
const BOUNDARY: &str = "#";

/// An optional change of sounds, written as phonologists do: `T -> DX / AH _ ER`.
///
/// The part after `/` may be left out, and so may the new sounds. In it `#` is the edge of the
/// word, and one phone beyond that belongs to the neighbouring word: `T -> / S _ # D`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    from: Vec<String>,
    to: Vec<String>,
    left: Side,
    right: Side,
}

/// What must lie on one side of the sounds, nearest first.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Side {
    phones: Vec<String>,
    ends_word: bool,
    neighbour: Option<String>,
}

impl Side {
    fn new<'a>(mut tokens: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut ends_word = false;
        let within = tokens.by_ref().take_while(|&token| {
            ends_word = token == BOUNDARY;
            !ends_word
        });
        let phones = within.map(str::to_owned).collect();
        let neighbour = tokens.next().map(str::to_owned);
        tokens.next().is_none().then_some(Self { phones, ends_word, neighbour })
    }

    fn matches<'a>(&self, mut phones: impl Iterator<Item = &'a String>) -> bool {
        self.phones.iter().all(|wanted| phones.next() == Some(wanted))
            && (!self.ends_word || phones.next().is_none())
    }
}

impl FromStr for Rewrite {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let tokens: Vec<_> = text.split_whitespace().collect();
        let owned = |tokens: &[&str]| tokens.iter().map(|&token| token.to_owned()).collect();
        let parse = || {
            let (change, context) = cut(&tokens, "/").unwrap_or((&tokens, &["_"]));
            let ((from, to), (left, right)) = (cut(change, "->")?, cut(context, "_")?);
            let left = Side::new(left.iter().rev().copied())?;
            let right = Side::new(right.iter().copied())?;
            (!from.is_empty()).then(|| Self { from: owned(from), to: owned(to), left, right })
        };
        parse().ok_or_else(|| {
            Error::InvalidData(format!(
                "{text:?} is not a rule such as `T -> DX / AH _ ER` or `T -> / _ # D`"
            ))
        })
    }
}

type Tokens<'a> = &'a [&'a str];

fn cut<'a>(tokens: Tokens<'a>, mark: &str) -> Option<(Tokens<'a>, Tokens<'a>)> {
    let at = tokens.iter().position(|&token| token == mark)?;
    Some((&tokens[..at], &tokens[at + 1..]))
}

impl Lexicon {
    /// Adds what a rule makes of each pronunciation, at each place where it fits. The old
    /// pronunciations stay, and a later rule applies to the new ones too.
    pub fn rewrite(&mut self, rule: &Rewrite) -> Result<()> {
        let Rewrite { from, to, left, right } = rule;
        let sides = [left, right].map(|side| side.phones.iter().chain(&side.neighbour));
        let mut needed = sides.into_iter().flatten().chain(from);
        if let Some(unknown) = needed.find(|name| self.phone(name).is_none()) {
            return Err(Error::InvalidData(format!("the lexicon has no phone {unknown:?}")));
        }
        let to: Vec<_> = to.iter().map(|name| self.add_phone(name)).collect();
        let [after, before] = [left, right].map(|side| self.phone(side.neighbour.as_ref()?));
        for word in &mut self.words {
            for way in word.pronunciations.clone() {
                let names = |phones: &[PhoneId]| -> Vec<&String> {
                    phones.iter().map(|phone| &self.phones[phone.index()]).collect()
                };
                for at in 0..way.phones.len() {
                    let (head, rest) = way.phones.split_at(at);
                    let Some((old, tail)) = rest.split_at_checked(from.len()) else { break };
                    let phones = [head, &to, tail].concat();
                    if names(old).into_iter().eq(from)
                        && left.matches(names(head).into_iter().rev())
                        && right.matches(names(tail).into_iter())
                        && !phones.is_empty()
                        && word.pronunciations.len() < MOST_PRONUNCIATIONS
                        && let (Some(after), Some(before)) =
                            (both(way.after, after), both(way.before, before))
                    {
                        let weight = way.weight * VARIANT_WEIGHT;
                        word.learn(Pronunciation { phones, weight, after, before });
                    }
                }
            }
        }
        Ok(())
    }
}

/// The condition that meets two others, if there is one.
fn both(first: Option<PhoneId>, second: Option<PhoneId>) -> Option<Option<PhoneId>> {
    first.zip(second).is_none_or(|(first, second)| first == second).then_some(first.or(second))
}
