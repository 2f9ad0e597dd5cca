//! From a transcript as it was typed to the lexicon's words.

use std::collections::HashMap;
use std::path::Path;

use hmm_io::speech::{Corpus, read_labels};
use hmm_speech::{Lexicon, WordId, bare};

use crate::Result;

/// What may join words with no space. An unknown word is cut after them if all its parts are known.
pub(super) const JOINERS: [char; 7] = ['-', '–', '—', ',', '.', '…', '/'];

/// A transcript's words, without the marks that some tools put around a sentence. All that stands in
/// square brackets is one word.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    let next = move || {
        rest = rest.trim_start();
        let closed = rest
            .strip_prefix('[')
            .and_then(|inner| inner.find(['[', ']']).filter(|&at| inner[at..].starts_with(']')));
        let from = closed.map_or(0, |at| at + 1);
        let token;
        (token, rest) = rest
            .split_at(rest[from..].find(char::is_whitespace).map_or(rest.len(), |at| from + at));
        Some(token).filter(|token| !token.is_empty())
    };
    std::iter::from_fn(next).filter(|token| !["<s>", "</s>"].contains(token))
}

/// Each word of a transcript as it was typed, with the lexicon's word for it. Punctuation that stands
/// alone is no word.
pub(super) fn look_up<'a>(
    text: &'a str,
    lexicon: &Lexicon,
) -> impl Iterator<Item = (&'a str, Option<WordId>)> {
    let find = |token| (token, lexicon.find(token));
    let parts = move |token: &'a str| {
        let is_compound = lexicon.find(token).is_none()
            && token
                .split_inclusive(JOINERS)
                .all(|part| lexicon.find(part).is_some() || bare(part).is_empty());
        token.split_inclusive(move |c| is_compound && JOINERS.contains(&c))
    };
    tokens(text)
        .flat_map(parts)
        .map(find)
        .filter(|(token, word)| word.is_some() || !bare(token).is_empty())
}

/// A transcript's words, or else those that the lexicon lacks.
pub(super) fn words(text: &str, lexicon: &Lexicon) -> Result<Vec<WordId>, Vec<String>> {
    let unknown =
        || look_up(text, lexicon).filter(|(_, word)| word.is_none()).map(|(token, _)| bare(token));
    look_up(text, lexicon)
        .map(|(_, word)| word)
        .collect::<Option<_>>()
        .ok_or_else(|| unknown().collect())
}

/// Gives utterances the words that a file of labels, such as an MLF or a CTM, has under their ids.
pub fn add_transcripts(corpus: &mut Corpus, path: impl AsRef<Path>) -> Result<()> {
    let transcripts = read_labels(&path)?;
    let by_id: HashMap<_, _> = transcripts.iter().rev().map(|one| (&one.id, one)).collect();
    if !corpus.utterances.iter().any(|utterance| by_id.contains_key(&utterance.id)) {
        let reason =
            format!("it names none of the recordings, such as {:?}", corpus.utterances[0].id);
        return Err(hmm_io::Error::new(reason).in_file(path).into());
    }
    for utterance in &mut corpus.utterances {
        if let Some(transcript) = by_id.get(&utterance.id) {
            let words: Vec<_> = transcript.words().iter().map(|label| &*label.text).collect();
            utterance.text = Some(words.join(" ")).filter(|text| !text.is_empty());
        }
    }
    Ok(())
}
