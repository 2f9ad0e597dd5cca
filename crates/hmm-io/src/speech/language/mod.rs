//! Language models and grammars, told apart by their content.

mod arpa;
mod lists;
mod network;

use std::path::Path;

pub use arpa::{Arpa, Ngrams};
pub use lists::Successors;
pub use network::{Link, WordNetwork};

use super::lines::filled;
use crate::source::{Source, Text};
use crate::{Error, Result};

/// Which word sequences may be said.
#[derive(Clone, Debug, PartialEq)]
pub enum LanguageModel {
    /// Back-off n-grams.
    Arpa(Arpa),
    /// An HTK word network, or a list of phrases as the network that allows each of them.
    Network(WordNetwork),
    /// A word-pair grammar. `<s>` and `</s>` stand for the start and the end of a sentence, however
    /// the file spells them; a grammar need not mention them.
    Pairs(Vec<Successors>),
    /// Distinct words, one on each line of the file.
    Words(Vec<String>),
}

impl LanguageModel {
    /// Reads a file of any of these kinds, which may be gzipped.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let model = Source::open(path.as_ref()).map(Text::new).and_then(Self::parse);
        model.map_err(|error| error.in_file(path))
    }

    fn parse(text: Text) -> Result<Self> {
        if filled(text.window()).any(|(_, line)| arpa::is_marker(line)) {
            return arpa::parse(text).map(Self::Arpa);
        }
        if text.window().trim_end_matches('\0').contains('\0') {
            return Err(Error::new("it is a binary file; give the language model as ARPA text"));
        }
        let text = text.into_string()?;
        let mut lines = filled(&text).map(|(_, line)| line);
        let is_rule =
            |line: &str| line.starts_with("#JSGF") || line.starts_with('$') && line.contains('=');
        if lines.clone().any(is_rule) {
            return Err(Error::new(
                "it is a grammar of rules; give its word network (HTK's HParse makes one), or list \
                 its phrases, one on each line",
            ));
        }
        if lines.any(network::is_field) {
            return network::parse(&text).map(Self::Network);
        }
        lists::parse(&text)
    }
}
