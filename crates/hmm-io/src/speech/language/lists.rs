//! Grammars that are lines of words: word pairs, phrases and single words.

use indexmap::{IndexMap, IndexSet};

use super::{LanguageModel, Link, WordNetwork};
use crate::speech::lines::filled;
use crate::{Error, Result};

const START: &str = "<s>";
const END: &str = "</s>";

/// What other tools call the edge of a sentence. Resource Management has one name for both.
const EDGES: [&str; 7] = [START, END, "SENTENCE-END", "SENT-START", "SENT-END", "!ENTER", "!EXIT"];

/// The words that may follow one word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Successors {
    /// The word.
    pub word: String,
    /// Each once. There may be none.
    pub next: Vec<String>,
}

pub(super) fn parse(text: &str) -> Result<LanguageModel> {
    let text = without_comments(text)?;
    let lines = filled(&text).filter(|(_, line)| !line.starts_with("# ") && *line != "#");
    if lines.clone().any(|(_, line)| line.starts_with('>')) {
        return headed(lines).map(|rows| pairs(&rows));
    }
    let rows: Vec<Vec<&str>> = lines.map(|(_, line)| line.split_whitespace().collect()).collect();
    if rows.iter().flatten().all(|word| is_edge(word)) {
        return Err(Error::new("it holds no words"));
    }
    if rows.iter().all(|row| row.len() == 1) {
        let words: IndexSet<_> = rows.iter().map(|row| row[0]).collect();
        let words = words.into_iter().filter(|word| !is_edge(word));
        return Ok(LanguageModel::Words(words.map(String::from).collect()));
    }
    Ok(if are_pairs(&rows) { pairs(&rows) } else { LanguageModel::Network(phrases(&rows)) })
}

fn is_edge(word: &str) -> bool {
    EDGES.iter().any(|edge| edge.eq_ignore_ascii_case(word))
}

/// With only the line ends of each `/* comment */`.
fn without_comments(mut text: &str) -> Result<String> {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once("/*") {
        let unclosed = || Error::new("a comment that starts with /* never ends; close it with */");
        let comment;
        (comment, text) = rest.split_once("*/").ok_or_else(unclosed)?;
        kept.extend([before, " "].into_iter().chain(comment.matches(['\n', '\r'])));
    }
    Ok(kept + text)
}

/// Rows from `>WORD` and the lines after it.
fn headed<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> Result<Vec<Vec<&'a str>>> {
    let mut rows: Vec<Vec<&str>> = Vec::new();
    for (number, line) in lines {
        let head = line.strip_prefix('>');
        rows.extend(head.map(|_| Vec::new()));
        let Some(row) = rows.last_mut().filter(|_| head != Some("")) else {
            return Err(Error::new("expected >WORD, and then its successors").at_line(number));
        };
        row.extend(head.unwrap_or(line).split_whitespace());
    }
    Ok(rows)
}

/// Commands share words too, so only a row for the start, among others, marks a word-pair grammar.
fn are_pairs(rows: &[Vec<&str>]) -> bool {
    (1..rows.len()).contains(&rows.iter().filter(|row| is_edge(row[0])).count())
}

fn pairs(rows: &[Vec<&str>]) -> LanguageModel {
    let spelled = |word: &str, edge: &str| if is_edge(word) { edge } else { word }.to_owned();
    let mut merged: IndexMap<String, IndexSet<String>> = IndexMap::new();
    for row in rows.iter().filter(|row| row.len() > 1 || !is_edge(row[0])) {
        let next = row[1..].iter().map(|word| spelled(word, END));
        merged.entry(spelled(row[0], START)).or_default().extend(next);
    }
    let entry = |(word, next)| Successors { word, next: Vec::from_iter(next) };
    LanguageModel::Pairs(merged.into_iter().map(entry).collect())
}

/// A tree in which phrases share their first words. Each phrase is as likely as any other.
fn phrases(rows: &[Vec<&str>]) -> WordNetwork {
    let (start, end) = (0, 1);
    let mut nodes = vec![None, None];
    let mut steps = IndexMap::new();
    for row in rows {
        let mut node = start;
        for &word in row.iter().filter(|word| !is_edge(word)) {
            node = *steps.entry((node, Some(word))).or_insert_with(|| {
                nodes.push(Some(word.to_owned()));
                nodes.len() - 1
            });
        }
        steps.insert((node, None), end);
    }
    let link = |((from, _), to)| Link { from, to, word: None, log_probability: 0.0 };
    WordNetwork { nodes, links: steps.into_iter().map(link).collect(), start, end }
}
