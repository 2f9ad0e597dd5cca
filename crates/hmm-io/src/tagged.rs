//! Tagged words: `word<TAB>tag` on each line, and a blank line after each sentence.
//!
//! No word is special: `"`, `#`, `NA` and `.` are words like any other. A word may lack its tag.

use std::collections::HashSet;

use crate::column::{Interner, composed};
use crate::source::{is_fence, numbered_lines};
use crate::{Column, Dataset, Format, Sequence, number};

/// How many lines the format is judged by.
const SAMPLE: usize = 500;

/// With fewer, the blank lines may be strays in a table.
const SENTENCES: usize = 3;

/// A word and its tag.
type Entry<'a> = (&'a str, Option<&'a str>);

/// The lines that are not comments or a title, with `None` for a blank one, and what comes before
/// the tags.
fn entries(text: &str) -> (impl Iterator<Item = (usize, Option<Entry<'_>>)>, Option<char>) {
    // A comment, as in `# sent_id = 1`, has more words than the token `#` with its tag.
    let is_comment = |line: &str| {
        line.starts_with("# ") && !line.contains('\t') && line.split_whitespace().nth(2).is_some()
    };
    let lines = numbered_lines(text)
        .map(|(number, line)| (number, line.trim_end().trim_start_matches(' ')));
    let lines = lines.filter(move |(_, line)| !is_comment(line) && !is_fence(line));
    let sample = lines.clone().map(|(_, line)| line).filter(|line| !line.is_empty()).take(SAMPLE);
    let is_usual = |&mark: &char| {
        2 * sample.clone().filter(|line| line.contains(mark)).count() > sample.clone().count()
    };
    let mark =
        ['\t', ',', ';', ' '].into_iter().find(is_usual).or(text.contains('\t').then_some('\t'));
    let entries = lines.map(move |(number, line)| (number, split(line, mark)));
    let is_title = |(word, tag): Entry| tag.is_none() && word.contains(' ');
    (entries.skip_while(move |(_, entry)| entry.is_none_or(is_title)), mark)
}

fn split(line: &str, mark: Option<char>) -> Option<Entry<'_>> {
    let pair = match mark {
        // Further columns, as in the CoNLL corpora, are passed over.
        Some('\t') => line
            .split_once('\t')
            .map(|(word, rest)| (word, rest.split('\t').next().unwrap_or(rest))),
        Some(mark) => line.rsplit_once(mark),
        None => None,
    };
    let (word, tag) = pair.unwrap_or((line, ""));
    let (word, tag) = (unquoted(word.trim()), unquoted(tag.trim()));
    (!word.is_empty() || !tag.is_empty()).then_some((word, (!tag.is_empty()).then_some(tag)))
}

/// An entry without the quotes that a spreadsheet put around it.
fn unquoted(entry: &str) -> &str {
    match entry.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some("\"\"") => "\"",
        Some("") | None => entry,
        Some(inner) => inner,
    }
}

fn is_header((word, tag): Entry) -> bool {
    let is_among =
        |name: &str, names: &[&str]| names.iter().any(|known| name.eq_ignore_ascii_case(known));
    is_among(word, &["word", "token", "form"])
        && tag.is_some_and(|tag| is_among(tag, &["tag", "pos", "upos", "label"]))
}

/// Whether a text holds words, each alone or with a tag, and not a table.
pub(crate) fn is_tagged(head: &str, is_named_csv: bool) -> bool {
    let (lines, mark) = entries(head);
    let lines: Vec<_> = lines.take(SAMPLE).map(|(_, entry)| entry).collect();
    let has_sentences =
        lines.split(Option::is_none).filter(|words| words.len() > 1).count() >= SENTENCES;
    let entries: Vec<Entry> = lines.into_iter().flatten().collect();
    let [first, rest @ ..] = &entries[..] else { return false };
    let is_word = |text: &str| {
        text.len() == 1 && !text.starts_with(|c: char| c.is_ascii_digit())
            || !text.contains(|c: char| c.is_ascii_digit() || " ,;".contains(c))
    };
    let is_tag =
        |tag: &str| tag.starts_with(|c: char| !c.is_ascii_digit()) && number::any(tag).is_none();
    let fitting =
        entries.iter().filter(|(word, tag)| is_word(word) && tag.is_none_or(is_tag)).count();
    let tags: HashSet<_> = rest.iter().filter_map(|&(_, tag)| tag).collect();
    let is_capital = |tag: &str| !tag.contains(char::is_lowercase);
    let is_like_the_rest =
        |tag| tags.contains(tag) || is_capital(tag) && tags.iter().all(|tag| is_capital(tag));
    let has_two_columns = || {
        head.split(['\n', '\r']).take(SAMPLE).all(|line| line.trim_end().matches('\t').count() < 2)
    };
    10 * fitting >= 7 * entries.len()
        && match first.1 {
            None => has_sentences && !is_named_csv,
            Some(tag) => {
                (is_header(*first) || is_like_the_rest(tag))
                    && (has_sentences || mark == Some('\t') && has_two_columns())
            }
        }
}

pub(crate) fn parse(text: &str) -> Dataset {
    let (mut words, mut tags) = (Interner::default(), Interner::default());
    let (mut lengths, mut lines) = (vec![0], Vec::new());
    for (number, entry) in entries(text).0 {
        match entry {
            None => lengths.push(0),
            Some(entry) if lines.is_empty() && is_header(entry) => {}
            Some((word, tag)) => {
                words.push(Some(word).filter(|word| !word.is_empty()));
                tags.push(tag);
                lines.push(number as u32);
                *lengths.last_mut().expect("there is a sentence") += 1;
            }
        }
    }
    let [words, tags] =
        [words, tags].map(|entries| entries.finish().renamed(|name| Some(composed(name))));
    Dataset {
        format: Format::Tagged,
        columns: vec![Column::of_symbols("word", words)],
        row_labels: (!tags.names.is_empty()).then(|| Column::of_symbols("tag", tags)),
        sequences: Sequence::from_lengths(lengths.into_iter().filter(|&length| length > 0)),
        lines,
        ..Dataset::default()
    }
}
