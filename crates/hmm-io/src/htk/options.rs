//! The global options, which all models of a set share.

use std::collections::BTreeSet;

use super::tokens::{Token, Tokens};
use crate::Result;
use crate::speech::features::kind::BASES;

/// Options that say nothing that the models themselves do not.
const REDUNDANT: [&str; 4] = ["NULLD", "DIAGC", "INVDIAGC", "FULLC"];
/// Keywords, and the part of the language that each belongs to.
const UNSUPPORTED: [(&[&str], &str); 4] = [
    (&["DISCRETE", "DISCRETE_V", "DPROB"], "discrete HTK models"),
    (&["POISSOND", "GAMMAD", "GEND", "DURATION"], "HTK's duration parameters"),
    (&["LLTC", "XFORMC", "LLTCOVAR", "XFORM"], "factored or transformed covariances"),
    (&["INPUTXFORM", "PARENTXFORM", "PROJSIZE"], "HTK's transforms"),
];

#[derive(Default)]
pub(super) struct Options {
    pub kind: Option<String>,
    pub columns: Option<usize>,
}

impl Options {
    /// Reads the options that come next, if any.
    pub fn read(&mut self, tokens: &mut Tokens) -> Result<()> {
        while let Token::Keyword(keyword) = tokens.next {
            refuse_unsupported(tokens)?;
            let keyword = keyword.to_ascii_uppercase();
            if tokens.take("HmmSetId") {
                tokens.name()?;
            } else if tokens.take("VecSize") {
                self.read_width(tokens)?;
            } else if tokens.take("StreamInfo") {
                if tokens.count()? > 1 {
                    return tokens.fail("sets with several streams are not supported");
                }
                self.read_width(tokens)?;
            } else if REDUNDANT.contains(&keyword.as_str()) {
                tokens.advance();
            } else if is_kind(&keyword) {
                self.set_kind(keyword, tokens)?;
                tokens.advance();
            } else {
                break;
            }
        }
        Ok(())
    }

    /// Reads the size of a vector, which is the same throughout a set.
    pub fn read_width(&mut self, tokens: &mut Tokens) -> Result<usize> {
        let width = match self.columns {
            None => tokens.count()?,
            Some(columns) => tokens.word(&format!("the set's vector size, {columns}"), |word| {
                word.parse().ok().filter(|&width| width == columns)
            })?,
        };
        Ok(*self.columns.insert(width))
    }

    fn set_kind(&mut self, kind: String, tokens: &mut Tokens) -> Result<()> {
        let first = self.kind.get_or_insert_with(|| kind.clone());
        if same_features(first, &kind) {
            return Ok(());
        }
        tokens
            .fail(format!("these features are {kind}, but those of the models before are {first}"))
    }
}

/// Whether a keyword is a kind of features: a base and its one-letter qualifiers.
pub(super) fn is_kind(keyword: &str) -> bool {
    let mut parts = keyword.split('_');
    parts.next().is_some_and(|base| base != "DISCRETE" && BASES.contains(&base))
        && parts.all(|part| matches!(part.as_bytes(), [letter] if letter.is_ascii_alphanumeric()))
}

/// Whether two kinds name the same features. The order of qualifiers means nothing, and `_C` and
/// `_K` only say how a file is stored.
pub fn same_features(first: &str, second: &str) -> bool {
    let [first, second] = [first, second]
        .map(|kind| BTreeSet::from_iter(kind.split('_').filter(|part| !["C", "K"].contains(part))));
    first == second
}

pub(super) fn refuse_unsupported(tokens: &mut Tokens) -> Result<()> {
    match UNSUPPORTED
        .iter()
        .find(|(keywords, _)| keywords.iter().any(|keyword| tokens.is_at(keyword)))
    {
        Some((_, what)) => tokens.fail(format!("{what} are not supported")),
        None => Ok(()),
    }
}
