//! From a transcript as it was typed to the lexicon's words.

use std::collections::HashMap;
use std::path::Path;

use hmm_io::speech::{Corpus, read_labels};
use hmm_speech::{Lexicon, WordId, bare};

use crate::Result;

/// A transcript's words, without the marks that some tools put around a sentence.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace().filter(|token| !["<s>", "</s>"].contains(token))
}

/// Each word of a transcript as it was typed, with the lexicon's word for it. Punctuation that stands
/// alone is no word.
pub(super) fn look_up<'a>(
    text: &'a str,
    lexicon: &Lexicon,
) -> impl Iterator<Item = (&'a str, Option<WordId>)> {
    let find = |token| (token, lexicon.find(token));
    tokens(text).map(find).filter(|(token, word)| word.is_some() || !bare(token).is_empty())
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
