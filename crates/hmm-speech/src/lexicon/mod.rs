//! Words and their pronunciations.

mod rules;

use hmm_core::{Error, Result};
pub use rules::Rewrite;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{PhoneId, WordId};

/// One way to say a word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pronunciation {
    /// Its phones.
    pub phones: Vec<PhoneId>,
    /// How likely it is, above 0 and at most 1. The likeliest usually has 1.
    pub weight: f64,
    /// The phone with which the word before must end, with no pause between.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<PhoneId>,
    /// The phone with which the next word must begin, with no pause between.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<PhoneId>,
}

/// A word and the ways to say it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Word {
    /// What transcripts and grammars call it.
    pub name: String,
    /// What a recogniser prints for it, if that is not its name. Empty prints nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// At least one pronunciation.
    pub pronunciations: Vec<Pronunciation>,
}

impl Word {
    /// What a recogniser prints for it.
    pub fn text(&self) -> &str {
        self.output.as_deref().unwrap_or(&self.name)
    }

    /// Adds a pronunciation, unless the word has it already.
    fn learn(&mut self, new: Pronunciation) {
        let same = |old: &Pronunciation| {
            (&old.phones, old.after, old.before) == (&new.phones, new.after, new.before)
        };
        if !self.pronunciations.iter().any(same) {
            self.pronunciations.push(new);
        }
    }
}

/// Words, spelt in numbered phones.
///
/// A word is found by its exact name or, failing that, in any letter case and Unicode form, or else
/// [`bare`]. Phones always differ by case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "LexiconFile")]
pub struct Lexicon {
    phones: Vec<String>,
    words: Vec<Word>,
    #[serde(skip)]
    phone_ids: FxHashMap<String, PhoneId>,
    #[serde(skip)]
    word_ids: FxHashMap<String, WordId>,
    #[serde(skip)]
    caseless_ids: FxHashMap<String, WordId>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LexiconFile {
    phones: Vec<String>,
    words: Vec<Word>,
}

impl TryFrom<LexiconFile> for Lexicon {
    type Error = Error;

    fn try_from(LexiconFile { phones, words }: LexiconFile) -> Result<Self> {
        let mut lexicon = Self::with_phones(&phones);
        if lexicon.phones.len() != phones.len() {
            return Err(Error::InvalidModel("a phone is listed twice".into()));
        }
        words.into_iter().try_for_each(|word| lexicon.insert(word).map(drop))?;
        Ok(lexicon)
    }
}

impl Lexicon {
    /// A lexicon with no words yet, whose phones are numbered in this order.
    pub fn with_phones(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut lexicon = Self::default();
        for name in names {
            lexicon.add_phone(name.as_ref());
        }
        lexicon
    }

    /// The id of a phone, which is added if it is new.
    pub(crate) fn add_phone(&mut self, name: &str) -> PhoneId {
        self.phone(name).unwrap_or_else(|| {
            let id = PhoneId::new(self.phones.len());
            self.phones.push(name.to_owned());
            self.phone_ids.insert(name.to_owned(), id);
            id
        })
    }

    /// Adds a pronunciation, with its word and its phones if they are new.
    pub fn add(
        &mut self,
        word: &str,
        phones: impl IntoIterator<Item = impl AsRef<str>>,
        weight: f64,
    ) -> Result<WordId> {
        let phones = phones.into_iter().map(|phone| self.add_phone(phone.as_ref())).collect();
        let pronunciations = vec![Pronunciation { phones, weight, after: None, before: None }];
        self.insert(Word { name: word.to_owned(), output: None, pronunciations })
    }

    /// Sets what a recogniser prints for a word.
    pub fn set_output(&mut self, word: WordId, output: Option<String>) {
        self.words[word.index()].output = output;
    }

    /// Adds a word, or its pronunciations to the word of that name.
    fn insert(&mut self, word: Word) -> Result<WordId> {
        let valid = |way: &Pronunciation| {
            let mut phones = way.phones.iter().chain(&way.after).chain(&way.before);
            !way.phones.is_empty()
                && (f64::MIN_POSITIVE..=1.0).contains(&way.weight)
                && phones.all(|phone| phone.index() < self.phones.len())
        };
        if word.pronunciations.is_empty() || !word.pronunciations.iter().all(valid) {
            return Err(Error::InvalidData(format!(
                "each pronunciation of {:?} needs known phones, and a weight above 0 and at most 1",
                word.name
            )));
        }
        let id = *self.word_ids.entry(word.name.clone()).or_insert(WordId::new(self.words.len()));
        self.caseless_ids.entry(caseless(&word.name)).or_insert(id);
        match self.words.get_mut(id.index()) {
            Some(known) => word.pronunciations.into_iter().for_each(|way| known.learn(way)),
            None => self.words.push(word),
        }
        Ok(id)
    }

    /// The names of the phones, in the order of their ids.
    pub fn phones(&self) -> &[String] {
        &self.phones
    }

    /// The phone of this name.
    pub fn phone(&self, name: &str) -> Option<PhoneId> {
        self.phone_ids.get(name).copied()
    }

    /// The words, in the order of their ids.
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    /// The word of this name, or of as much of it as is left when the least punctuation is stripped.
    pub fn find(&self, name: &str) -> Option<WordId> {
        /// A word's own spelling may have so many marks on a side that are then also punctuation.
        const OWN_MARKS: usize = 2;
        let find = |name: &str| {
            self.word_ids.get(name).or_else(|| self.caseless_ids.get(&caseless(name))).copied()
        };
        let stripped = || {
            let start = name.len() - name.trim_start_matches(is_punctuation).len();
            let end = name.trim_end_matches(is_punctuation).len().max(start);
            let before = name[..start].char_indices().rev().take(OWN_MARKS).map(|(at, _)| at);
            let after = name[end..]
                .char_indices()
                .take(OWN_MARKS)
                .map(|(at, own)| end + at + own.len_utf8());
            let parts = before
                .chain([start])
                .flat_map(|start| after.clone().chain([end]).map(move |end| &name[start..end]));
            parts
                .filter_map(|part| Some((part.len(), find(part)?)))
                .max_by_key(|own| own.0)
                .map(|own| own.1)
        };
        find(name).or_else(stripped)
    }

    /// A lexicon of just some words, in which `None` is a word of one further phone; the id that each
    /// of its words has here; and those words by their ids in it.
    pub(crate) fn excerpt(
        &self,
        words: &[Option<WordId>],
        phone: PhoneId,
    ) -> Result<(Self, Vec<WordId>, Vec<WordId>)> {
        let (mut small, mut originals) = (Self::with_phones(&self.phones), Vec::new());
        small.phones.push(String::new());
        let pronunciations =
            vec![Pronunciation { phones: vec![phone], weight: 1.0, after: None, before: None }];
        // No word of a transcript holds a line end.
        let unknown = Word { name: "\n".into(), output: None, pronunciations };
        let add = |word: &Option<WordId>| {
            let id = small.insert(word.map_or(&unknown, |word| &self[word]).clone())?;
            originals.extend(
                (id.index() == originals.len())
                    .then(|| word.unwrap_or(WordId::new(self.words.len()))),
            );
            Ok(id)
        };
        let words = words.iter().map(add).collect::<Result<_>>()?;
        Ok((small, originals, words))
    }

    /// Sets the weights from how often each word's pronunciations were chosen, given as pairs of a
    /// word and a position in its list. The old weights count as one further use each.
    pub(crate) fn reweigh(&mut self, uses: impl Iterator<Item = (WordId, usize)>) {
        for (word, way) in uses {
            self.words[word.index()].pronunciations[way].weight += 1.0;
        }
        for Word { pronunciations, .. } in &mut self.words {
            let most = pronunciations.iter().map(|way| way.weight).fold(1.0, f64::max);
            pronunciations.iter_mut().for_each(|way| way.weight /= most);
        }
    }
}

/// A word with its accents composed, and without the punctuation around it. One in brackets names
/// a noise, and keeps them.
pub fn bare(token: &str) -> String {
    token.trim_matches(is_punctuation).replace('’', "'").nfc().collect()
}

fn is_punctuation(c: char) -> bool {
    ".,;:!?\"'()-–—…“”„‘’«»‹›¿¡。、，！？/\u{200b}\u{feff}".contains(c)
}

fn caseless(name: &str) -> String {
    name.to_lowercase().replace('’', "'").nfc().collect()
}

impl std::ops::Index<WordId> for Lexicon {
    type Output = Word;

    fn index(&self, word: WordId) -> &Word {
        &self.words[word.index()]
    }
}
