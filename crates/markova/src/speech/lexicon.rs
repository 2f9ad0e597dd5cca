//! Where a lexicon comes from: a dictionary, rules, or the transcripts themselves.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use hmm_io::speech::{Pronunciation, read_dictionary};
use hmm_speech::{Lexicon, Units, bare};

use super::transcript::tokens;
use super::{SpeechRecogniser, refuse, some_of};
use crate::Result;

/// Whole words get models of their own if the median word is said at least this often.
const LEAST_USES: usize = 3;
/// A pronunciation of weight 0 gets this one, since the dictionary does list it.
const LEAST_WEIGHT: f64 = 1e-6;
/// What dictionaries call silence and a short pause.
const QUIET_PHONES: [&str; 2] = ["sil", "sp"];

/// What words are made of.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Vocabulary {
    /// Whole words, unless most are said too seldom to learn; then letters.
    #[default]
    Auto,
    /// Each word of the transcripts has a model of its own.
    Words,
    /// Each is spelt in letters, which stand for phones.
    Letters,
    /// The phones of a lexicon.
    Lexicon(Lexicon),
}

impl Vocabulary {
    /// The lexicon for some transcripts.
    pub(super) fn settle<'a>(
        &self,
        texts: impl Iterator<Item = &'a str>,
    ) -> Result<(Lexicon, Units)> {
        // Each word keeps the spelling in which it came first.
        let mut words = BTreeMap::new();
        for word in texts.flat_map(tokens).map(bare).filter(|word| !word.is_empty()) {
            words.entry(word.to_lowercase()).or_insert((word, 0)).1 += 1;
        }
        let frequent = words.values().filter(|(_, uses)| *uses >= LEAST_USES).count();
        let units = match self {
            Self::Lexicon(lexicon) => return Ok((lexicon.clone(), Units::Phones)),
            Self::Auto if 2 * frequent >= words.len() => Units::Words,
            Self::Words => Units::Words,
            Self::Auto | Self::Letters => Units::Phones,
        };
        let mut lexicon = Lexicon::default();
        for (lower, (word, _)) in &words {
            let letters = lower.chars().filter(|c| !c.is_ascii_punctuation()).map(String::from);
            let letters: Vec<_> = letters.collect();
            let whole = units == Units::Words || letters.is_empty() || word.starts_with(['[', '<']);
            lexicon.add(word, if whole { vec![word.clone()] } else { letters }, 1.0)?;
        }
        Ok((lexicon, units))
    }
}

/// Reads a dictionary in the spelling of CMUdict, Sphinx, HTK or Kaldi.
pub fn read_lexicon(path: impl AsRef<Path>) -> Result<Lexicon> {
    let mut lexicon = Lexicon::default();
    add_entries(&mut lexicon, &read_dictionary(path)?)?;
    Ok(lexicon)
}

/// Each word's likeliest pronunciation gets the weight 1. A word that is only silence prints nothing.
pub(super) fn add_entries(lexicon: &mut Lexicon, entries: &[Pronunciation]) -> Result<()> {
    let mut heaviest = HashMap::new();
    for entry in entries {
        let most = heaviest.entry(&entry.word).or_insert(f64::MIN_POSITIVE);
        *most = entry.weight.max(*most);
    }
    for Pronunciation { word, output, weight, phones, .. } in entries {
        let id = lexicon.add(word, phones, (weight / heaviest[word]).max(LEAST_WEIGHT))?;
        let is_quiet =
            |phone: &String| QUIET_PHONES.iter().any(|quiet| quiet.eq_ignore_ascii_case(phone));
        if let Some(output) = output.clone().or(phones.iter().all(is_quiet).then(String::new)) {
            lexicon.set_output(id, Some(output));
        }
    }
    Ok(())
}

/// Applies a file of [`Rewrite`](hmm_speech::Rewrite) rules, one on each line, in order. A comment
/// runs from `;` to the end of its line.
pub fn apply_rules(lexicon: &mut Lexicon, path: impl AsRef<Path>) -> Result<()> {
    for (number, line) in (1..).zip(hmm_io::read_text(&path)?.lines()) {
        let rule = line.split(';').next().unwrap_or_default().trim();
        if !rule.is_empty() {
            let applied = rule.parse().and_then(|rule| lexicon.rewrite(&rule));
            applied.map_err(|error| {
                hmm_io::Error::new(error.to_string()).in_file(&path).at_line(number)
            })?;
        }
    }
    Ok(())
}

impl SpeechRecogniser {
    /// Adds a dictionary's words and pronunciations, which must be in the recogniser's own phones.
    pub fn with_words(mut self, dictionary: impl AsRef<Path>) -> Result<Self> {
        extend(&mut self.model.lexicon, dictionary.as_ref())?;
        Ok(self)
    }
}

/// Adds a dictionary that has no phone but the lexicon's.
pub(super) fn extend(lexicon: &mut Lexicon, dictionary: &Path) -> Result<()> {
    let known = lexicon.phones().len();
    add_entries(lexicon, &read_dictionary(dictionary)?)?;
    match &lexicon.phones()[known..] {
        [] => Ok(()),
        new => refuse(format!(
            "{}: the recogniser has no model for the phones {}",
            dictionary.display(),
            some_of(new.iter())
        )),
    }
}
