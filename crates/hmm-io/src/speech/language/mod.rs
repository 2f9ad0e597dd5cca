//! Language models and grammars, told apart by their content.

mod arpa;
mod jsgf;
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
    /// An HTK word network, or the network that allows a JSGF grammar or a list of phrases.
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
        if lines.clone().any(jsgf::is_marker) {
            return jsgf::parse(&text).map(Self::Network);
        }
        if lines.clone().any(|line| line.starts_with('$') && line.contains('=')) {
            return Err(Error::new(
                "it is a grammar of HTK's rules; give its word network (HParse makes one), or write it in JSGF",
            ));
        }
        if lines.any(network::is_field) {
            return network::parse(&text).map(Self::Network);
        }
        lists::parse(&text)
    }
}
