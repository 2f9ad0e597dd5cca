//! The pronunciations of a grammar's words, in the order of their phones.

use hmm_core::{Error, Result};

use crate::{Grammar, Lexicon, PhoneId, Phones, Pronunciation, WordId};

/// Each phone that may be skipped doubles a word's variants, so a word may have only this many.
const MOST_SKIPPABLE: usize = 8;

/// A pronunciation in which every phone takes time.
#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub phones: Vec<PhoneId>,
    pub after: Option<PhoneId>,
    pub before: Option<PhoneId>,
    /// Its word, unless it is a pause.
    pub said: Option<Said>,
    /// The logarithm of its weight, and that of the chance of skipping just the phones it lacks.
    pub log_weight: f32,
    pub log_skips: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Said {
    pub word: WordId,
    /// The word's position in the grammar's vocabulary.
    pub in_grammar: u32,
    /// The position of the pronunciation among the word's.
    pub pronunciation: usize,
}

pub(crate) struct Variants {
    /// Ordered so that those with a common beginning are neighbours. A pause comes last.
    pub all: Vec<Variant>,
    /// The variants of each word of the grammar; none, if the lexicon lacks it.
    pub of_word: Vec<Vec<u32>>,
}

impl Variants {
    pub fn new(phones: &Phones, lexicon: &Lexicon, grammar: &Grammar) -> Result<Self> {
        if lexicon.phones().len() > phones.all().len() {
            let name = &lexicon.phones()[phones.all().len()];
            return Err(Error::InvalidModel(format!("the lexicon's phone {name:?} has no model")));
        }
        let mut all = Vec::new();
        for (in_grammar, name) in (0..).zip(grammar.words()) {
            let Some(word) = lexicon.find(name) else { continue };
            for (pronunciation, way) in lexicon[word].pronunciations.iter().enumerate() {
                let said = Said { word, in_grammar, pronunciation };
                all.extend(with_skips(phones, way, said).ok_or_else(|| {
                    Error::Unsupported(format!(
                        "{name:?} has more than {MOST_SKIPPABLE} phones that may be skipped"
                    ))
                })?);
            }
        }
        all.sort_by(|a, b| (a.after, &a.phones).cmp(&(b.after, &b.phones)));
        let mut of_word = vec![Vec::new(); grammar.words().len()];
        for (index, said) in (0..).zip(all.iter().filter_map(|variant| variant.said)) {
            of_word[said.in_grammar as usize].push(index);
        }
        all.extend(phones.silence().map(|silence| Variant {
            phones: vec![silence],
            after: None,
            before: None,
            said: None,
            log_weight: 0.0,
            log_skips: 0.0,
        }));
        Ok(Self { all, of_word })
    }
}

fn with_skips(phones: &Phones, way: &Pronunciation, said: Said) -> Option<Vec<Variant>> {
    let mut variants = vec![Variant {
        phones: Vec::new(),
        after: way.after,
        before: way.before,
        said: Some(said),
        log_weight: way.weight.ln() as f32,
        log_skips: 0.0,
    }];
    for &phone in &way.phones {
        let skip = phones[phone].automaton.empty();
        let skipping = variants.iter().filter(|_| skip > 0.0).map(|variant| Variant {
            log_skips: variant.log_skips + skip.ln() as f32,
            ..variant.clone()
        });
        let skipping: Vec<_> = skipping.collect();
        variants.iter_mut().for_each(|variant| variant.phones.push(phone));
        variants.extend(skipping);
        if variants.len() > 1 << MOST_SKIPPABLE {
            return None;
        }
    }
    variants.retain(|variant| !variant.phones.is_empty());
    Some(variants)
}
