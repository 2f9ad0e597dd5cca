//! Choosing a language model, and turning a file of one into a grammar.

use std::path::{Path, PathBuf};

use hmm_io::speech::{Arpa, LanguageModel, Ngrams, Successors, WordNetwork};
use hmm_speech::{Grammar, Link, NGrams};

use super::{SpeechRecogniser, Words, refuse, some_of};
use crate::Result;

/// What can be said.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Language {
    /// The trigram of the training transcripts.
    #[default]
    Own,
    /// Any of the lexicon's words, in any order.
    Loop,
    /// Exactly one of them.
    OneWord,
    /// An ARPA n-gram, an HTK word network, a word-pair grammar, or a list of phrases or words.
    File(PathBuf),
}

impl Language {
    /// By a file's path, or by the name `loop` or `word` if there is no such file.
    pub fn named(name: Option<PathBuf>) -> Self {
        match name {
            None => Self::Own,
            Some(name) if name == *"loop" && !name.exists() => Self::Loop,
            Some(name) if name == *"word" && !name.exists() => Self::OneWord,
            Some(path) => Self::File(path),
        }
    }
}

impl SpeechRecogniser {
    /// As [`Words::grammar`].
    pub fn grammar(&self, language: &Language) -> Result<(Grammar, Option<String>)> {
        self.words().grammar(language)
    }
}

impl Words<'_> {
    /// The grammar, and a note if it has words that the lexicon lacks, which cannot be recognised.
    pub fn grammar(&self, language: &Language) -> Result<(Grammar, Option<String>)> {
        let lexicon = self.lexicon;
        let spoken = lexicon.words().iter().filter(|word| !word.text().is_empty());
        let spoken: Vec<_> = spoken.map(|word| &word.name).collect();
        let path = match language {
            _ if spoken.is_empty() && *language != Language::Own => {
                return refuse(
                    "there are no words to choose from; give a lexicon, or a list of words that the tokens can spell",
                );
            }
            Language::Own if spoken.is_empty() => return Ok((Grammar::word_loop(&spoken), None)),
            Language::Own => return Ok((self.n_grams.grammar(lexicon)?, None)),
            Language::Loop => return Ok((Grammar::word_loop(&spoken), None)),
            Language::OneWord => return Ok((Grammar::one_of(&spoken), None)),
            Language::File(path) => path,
        };
        let grammar = read(path)?;
        let words = grammar
            .words()
            .iter()
            .filter(|word| !word.is_empty() && !word.eq_ignore_ascii_case("<unk>"));
        let (known, unknown): (Vec<_>, Vec<_>) =
            words.partition(|word| lexicon.find(word).is_some());
        let (path, listed) = (path.display(), some_of(unknown.iter()));
        if known.is_empty() {
            return refuse(format!("{path}: the recogniser knows none of its words: {listed}"));
        }
        let note = format!(
            "{path}: words that the recogniser does not know are left out, with the phrases that need them: {listed}"
        );
        let note = (!unknown.is_empty()).then_some(note);
        Ok((grammar, note))
    }
}

/// The grammar in a file.
pub(super) fn read(path: &Path) -> Result<Grammar> {
    let grammar = match LanguageModel::read(path)? {
        LanguageModel::Arpa(arpa) => n_gram(arpa),
        LanguageModel::Network(network) => word_network(&network),
        LanguageModel::Pairs(rows) => Ok(word_pairs(&rows)),
        LanguageModel::Words(words) => Ok(Grammar::one_of(&words)),
    };
    Ok(grammar.map_err(|error| hmm_io::Error::new(error.to_string()).in_file(path))?)
}

fn n_gram(Arpa { vocabulary, orders }: Arpa) -> hmm_core::Result<Grammar> {
    let orders = orders.iter().map(|Ngrams { words, probabilities, backoffs }| NGrams {
        words,
        log10_probabilities: probabilities,
        log10_backoffs: backoffs,
    });
    Grammar::n_gram(vocabulary, &orders.collect::<Vec<_>>())
}

/// A link with a word of its own gets a node after that word; a node's word is said on entering it.
fn word_network(
    WordNetwork { nodes, links, start, end }: &WordNetwork,
) -> hmm_core::Result<Grammar> {
    let entering = |from, to: usize, log_probability| Link {
        from,
        to,
        word: nodes[to].as_deref(),
        log_probability,
    };
    let (first, mut unused) = (nodes.len(), nodes.len() + 1..);
    let mut all = vec![entering(first, *start, 0.0)];
    for link in links {
        let whole = entering(link.from, link.to, link.log_probability);
        match (link.word.as_deref(), whole.word) {
            (None, _) => all.push(whole),
            (word, None) => all.push(Link { word, ..whole }),
            (word, Some(_)) => {
                let between = unused.next().expect("the range has no end");
                all.extend([Link { to: between, word, ..whole }, entering(between, link.to, 0.0)]);
            }
        }
    }
    Grammar::network(&all, first, *end)
}

fn word_pairs(rows: &[Successors]) -> Grammar {
    fn unless<'a>(marker: &str, word: &'a str) -> Option<&'a str> {
        (word != marker).then_some(word)
    }
    let pairs = rows.iter().flat_map(|row| {
        row.next.iter().map(|next| (unless("<s>", &row.word), unless("</s>", next)))
    });
    Grammar::word_pairs(&pairs.collect::<Vec<_>>())
}
