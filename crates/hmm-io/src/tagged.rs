//! Tagged words: `word<TAB>tag` on each line, and a blank line after each sentence.
//!
//! Nothing is quoted and nothing is missing: `"`, `#`, `NA` and `.` are words.

use std::collections::HashSet;

use crate::column::{Interner, composed};
use crate::error::quoted;
use crate::source::{is_fence, numbered_lines};
use crate::{Column, Dataset, Error, Format, Result, Sequence};

/// How many lines the format is judged by.
const SAMPLE: usize = 500;

/// A line's word and tag. Without a tab, the tag follows the last space.
fn split(line: &str) -> (&str, Option<&str>) {
    let pair = line.split_once('\t').or_else(|| line.rsplit_once(' '));
    pair.map_or((line, None), |(word, tag)| (word.trim(), Some(tag.trim())))
}

fn is_header((word, tag): (&str, Option<&str>)) -> bool {
    let is_among =
        |name: &str, names: &[&str]| names.iter().any(|known| name.eq_ignore_ascii_case(known));
    is_among(word, &["word", "token", "form"])
        && tag.is_some_and(|tag| is_among(tag, &["tag", "pos", "upos", "label"]))
}

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // A comment, as in `# sent_id = 1`, has more words than the token `#` with its tag.
    let is_comment = |line: &str| {
        line.starts_with("# ") && !line.contains('\t') && line.split_whitespace().nth(2).is_some()
    };
    numbered_lines(text)
        .map(|(number, line)| (number, line.trim()))
        .filter(move |(_, line)| !is_comment(line) && !is_fence(line))
}

/// Whether a text holds words, each alone or with a tag, and not a table with two columns.
pub(crate) fn is_tagged(head: &str) -> bool {
    let lines: Vec<_> = lines(head).take(SAMPLE).map(|(_, line)| line).collect();
    let entries: Vec<_> =
        lines.iter().filter(|line| !line.is_empty()).map(|line| split(line)).collect();
    let [first, rest @ ..] = &entries[..] else { return false };
    let sentences =
        lines.split(|line| line.is_empty()).filter(|sentence| sentence.len() > 1).count();
    let mostly = |holds: &dyn Fn(&(&str, Option<&str>)) -> bool| {
        10 * entries.iter().filter(|entry| holds(entry)).count() >= 7 * entries.len()
    };
    let is_word = |text: &str| {
        !text.contains(|c: char| c.is_ascii_digit() || c.is_whitespace())
            && (text.len() == 1 || !text.contains([',', ';']))
    };
    if mostly(&|&(word, tag)| is_word(word) && tag.is_none()) {
        return sentences > 2;
    }
    let is_tag = |tag: &str| !tag.contains('\t') && !tag.starts_with(|c: char| c.is_ascii_digit());
    let tags: HashSet<_> = rest.iter().filter_map(|&(_, tag)| tag).collect();
    let is_capital = |tag: &str| !tag.contains(char::is_lowercase);
    let lacks_header = first.1.is_some_and(|tag| {
        tags.contains(tag) || is_capital(tag) && tags.iter().all(|tag| is_capital(tag))
    });
    let has_tabs = lines.iter().any(|line| line.contains('\t'));
    mostly(&|&(word, tag)| is_word(word) && tag.is_some_and(is_tag))
        && (sentences > 2 || is_header(*first) || has_tabs && lacks_header)
}

pub(crate) fn parse(text: &str) -> Result<Dataset> {
    let (mut words, mut tags) = (Interner::default(), Interner::default());
    let (mut lengths, mut numbers) = (vec![0], Vec::new());
    for (number, line) in lines(text) {
        let (word, tag) = split(line);
        if line.is_empty() {
            lengths.push(0);
        } else if tag.is_some_and(|tag| tag.contains('\t')) {
            return Err(Error::new(format!(
                "{} is more than a word and its tag; remove the other columns",
                quoted(line)
            ))
            .at_line(number));
        } else if words.rows() > 0 || !is_header((word, tag)) {
            words.push(Some(word));
            tags.push(tag);
            numbers.push(number as u32);
            *lengths.last_mut().expect("there is a sentence") += 1;
        }
    }
    let [words, tags] =
        [words, tags].map(|entries| entries.finish().renamed(|name| Some(composed(name))));
    Ok(Dataset {
        format: Format::Tagged,
        columns: vec![Column::of_symbols("word", words)],
        row_labels: (!tags.names.is_empty()).then(|| Column::of_symbols("tag", tags)),
        sequences: Sequence::from_lengths(lengths.into_iter().filter(|&length| length > 0)),
        lines: numbers,
        ..Dataset::default()
    })
}
