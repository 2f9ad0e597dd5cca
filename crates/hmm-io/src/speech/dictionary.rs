//! Pronunciation dictionaries, as CMUdict, Sphinx, HTK and Kaldi spell them.

use std::path::Path;

use super::lines::{filled, string_length, unquote};
use crate::error::quoted;
use crate::{Error, Result, number, read_text};

/// After its probability, a line may have this many figures about the silence around the word.
const SILENCE_FIGURES: usize = 3;

/// One way to say a word.
#[derive(Clone, Debug, PartialEq)]
pub struct Pronunciation {
    /// The word in its own letter case, without a variant's number such as `(2)`.
    pub word: String,
    /// What to print in place of the word, if the entry says. It may be empty.
    pub output: Option<String>,
    /// The entry's probability, or 1 if it has none. A word's weights need not sum to 1.
    pub weight: f64,
    /// At least one.
    pub phones: Vec<String>,
    /// The line of the file.
    pub line: usize,
}

/// Reads the entries in the file's order. Each line is `word [output] probability phones…`, where
/// the output and the probability are optional.
pub fn read_dictionary(path: impl AsRef<Path>) -> Result<Vec<Pronunciation>> {
    parse(&read_text(&path)?).map_err(|error| error.in_file(path))
}

fn parse(text: &str) -> Result<Vec<Pronunciation>> {
    let lines = filled(text).filter(|(_, line)| !is_comment(line));
    let cuts = |mark: char, line: &str| match mark {
        '\t' => line.contains(mark),
        _ => line[..string_length(line)].contains(mark),
    };
    let separator =
        ['\t', ',', ';'].into_iter().find(|&mark| lines.clone().all(|(_, line)| cuts(mark, line)));
    let mut entries: Vec<_> = lines.map(|(number, line)| entry(line, number, separator)).collect();
    if entries.first().is_some_and(is_header) {
        entries.remove(0);
    }
    if entries.is_empty() {
        return Err(Error::new("it holds no pronunciations"));
    }
    // Phones may be named by digits, so a whole number alone does not show a column of weights.
    let are_weighted =
        entries.iter().any(|entry| entry.phones.first().is_some_and(|field| is_fraction(field)))
            || entries.iter().all(|entry| entry.phones.len() > 1 && entry.phones[0] == "1");
    for entry in &mut entries {
        if are_weighted {
            take_weight(entry).map_err(|error| error.at_line(entry.line))?;
        }
        if entry.phones.is_empty() {
            let word = quoted(&entry.word);
            let reason = format!("{word} has no phones; write them after it, with spaces between");
            return Err(Error::new(reason).at_line(entry.line));
        }
    }
    Ok(entries)
}

/// Old releases of CMUdict have words such as `#HASH-MARK` and `;SEMI-COLON`.
fn is_comment(line: &str) -> bool {
    line.starts_with(";;")
        || line.starts_with("##")
        || line.starts_with("# ")
        || line.chars().all(|c| "#,;".contains(c))
}

fn is_header(entry: &Pronunciation) -> bool {
    let is_title = |name: &str| name.starts_with("phon") || name.starts_with("pronunc");
    entry.word.eq_ignore_ascii_case("word")
        && entry.phones.last().is_some_and(|name| is_title(&name.to_lowercase()))
}

fn entry(text: &str, line: usize, separator: Option<char>) -> Pronunciation {
    let (word, rest) = separator
        .and_then(|mark| text.split_once(mark))
        .unwrap_or_else(|| text.split_at(string_length(text)));
    let separates = |c: char| c.is_whitespace() || Some(c) == separator;
    let mut rest = rest.trim_matches(separates);
    let bracketed = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    // With nothing after it, `[noise]` is a phone.
    let output =
        bracketed.filter(|(_, after)| after.starts_with(separates)).map(|(output, after)| {
            rest = after;
            unquote(output).into_owned()
        });
    let is_cell = |inner: &&str| separator.is_some_and(|mark| mark != '\t') && !inner.contains('"');
    let cell = rest.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(is_cell);
    let phones = cell.unwrap_or(rest).split(separates).filter(|phone| !phone.is_empty());
    let phones = phones.take_while(|phone| !phone.starts_with('#')).map(String::from).collect();
    let word = without_variant(&unquote(word.trim())).to_owned();
    Pronunciation { word, output, weight: 1.0, phones, line }
}

fn without_variant(word: &str) -> &str {
    let parts = word.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    let variant = parts.filter(|(base, number)| !base.is_empty() && number.parse::<u32>().is_ok());
    variant.map_or(word, |(base, _)| base)
}

fn is_fraction(field: &str) -> bool {
    number::plain(field).is_some() && field.parse::<i64>().is_err()
}

fn take_weight(entry: &mut Pronunciation) -> Result<()> {
    let Some(weight) = entry.phones.first().and_then(|field| number::plain(field)) else {
        return Ok(());
    };
    if weight < 0.0 {
        return Err(Error::new(format!("the probability is {weight}; give it, not its logarithm")));
    }
    let figures = entry.phones.get(1..=SILENCE_FIGURES).unwrap_or_default();
    let are_figures = figures.iter().all(|field| number::plain(field).is_some())
        && figures.iter().any(|field| is_fraction(field));
    entry.phones.drain(..=if are_figures { SILENCE_FIGURES } else { 0 });
    entry.weight = weight;
    Ok(())
}
