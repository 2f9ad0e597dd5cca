//! Back-off n-grams in the ARPA format.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::error::quoted;
use crate::source::{Source, Text};
use crate::speech::lines::{filled, number, visit};
use crate::{Error, Result};

/// The format's stand-in for the logarithm of 0.
const IMPOSSIBLE: f32 = -99.0;

const MAX_ORDER: usize = 32;

/// A language model as its file lists it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arpa {
    /// The words, in the order of the unigrams: word i is unigram i.
    pub vocabulary: Vec<String>,
    /// The unigrams, the bigrams and so on. There are unigrams; a later order may be empty.
    pub orders: Vec<Ngrams>,
}

/// The n-grams of one order, as they come in the file. Logarithms are to base 10, and at least −99.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ngrams {
    /// For each, its n places in the vocabulary, oldest word first.
    pub words: Vec<u32>,
    /// The logarithm of the last word's probability after the others.
    pub probabilities: Vec<f32>,
    /// The logarithm of its back-off weight as a history; 0 where the file gives none.
    pub backoffs: Vec<f32>,
}

impl Arpa {
    /// Reads a file, which may be gzipped and may have prose before its data.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let model = Source::open(path.as_ref()).map(Text::new).and_then(parse);
        model.map_err(|error| error.in_file(path))
    }
}

/// Whether only this format has such a line.
pub(super) fn is_marker(line: &str) -> bool {
    is_start(line) || line.eq_ignore_ascii_case("\\1-grams:")
}

fn is_start(line: &str) -> bool {
    line.eq_ignore_ascii_case("\\data\\")
}

pub(super) fn parse(text: Text) -> Result<Arpa> {
    let mut parser = Parser::default();
    // The prose of some toolkits describes the format, headings and all.
    let mut is_prose = filled(text.window()).any(|(_, line)| is_start(line));
    visit(text, |line| {
        is_prose = is_prose && !is_start(line);
        if is_prose { Ok(()) } else { parser.line(line) }
    })?;
    let Parser { mut model, promised, has_ended, .. } = parser;
    if model.vocabulary.is_empty() {
        return Err(Error::new("it has no unigrams after a line \\1-grams:, as ARPA files do"));
    }
    // Counts go stale when a file is edited, so they matter only if the end mark is missing.
    let found: usize = model.orders.iter().map(|order| order.probabilities.len()).sum();
    if !has_ended && found < promised {
        return Err(Error::new(format!(
            "it is cut short: it has {found} of its {promised} n-grams and no \\end\\; copy it again"
        )));
    }
    for Ngrams { words, probabilities, backoffs } in &mut model.orders {
        words.shrink_to_fit();
        probabilities.shrink_to_fit();
        backoffs.shrink_to_fit();
    }
    Ok(model)
}

#[derive(Default)]
struct Parser {
    model: Arpa,
    places: FxHashMap<Box<str>, u32>,
    /// The n-grams of all orders that the header counts.
    promised: usize,
    has_ended: bool,
}

impl Parser {
    fn line(&mut self, line: &str) -> Result<()> {
        let order = self.model.orders.len();
        if self.has_ended {
            return Ok(());
        }
        if let Some(heading) = line.strip_prefix('\\') {
            return self.heading(&heading.to_ascii_lowercase());
        }
        if order > 0 {
            return self.ngram(line, order);
        }
        let count = line.strip_prefix("ngram").and_then(|rest| rest.split_once('='));
        let count = count.and_then(|(_, count)| count.trim().parse().ok());
        self.promised = self.promised.saturating_add(count.unwrap_or(0));
        Ok(())
    }

    fn heading(&mut self, heading: &str) -> Result<()> {
        let order = self.model.orders.len();
        match heading.strip_suffix("-grams:").and_then(|next| next.parse::<usize>().ok()) {
            Some(next) if next > MAX_ORDER => {
                return Err(Error::new(format!("the highest order that is read is {MAX_ORDER}")));
            }
            Some(next) if next == order + 1 => self.model.orders.push(Ngrams::default()),
            // Anything may stand in the prose.
            _ if order == 0 => {}
            None if heading == "end\\" => self.has_ended = true,
            _ => return Err(Error::new(format!("expected \\{}-grams: or \\end\\", order + 1))),
        }
        Ok(())
    }

    fn ngram(&mut self, line: &str, order: usize) -> Result<()> {
        let malformed = || {
            Error::new(format!(
                "a {order}-gram is a log probability, that many words and perhaps a back-off weight"
            ))
        };
        let mut fields = line.split_ascii_whitespace();
        let probability = logarithm(fields.next().ok_or_else(malformed)?, "the log probability")?;
        for _ in 0..order {
            let word = fields.next().ok_or_else(malformed)?;
            let place = if order == 1 { self.add(word) } else { self.find(word) }?;
            self.model.orders[order - 1].words.push(place);
        }
        let backoff =
            fields.next().map_or(Ok(0.0), |field| logarithm(field, "the back-off weight"));
        let ngrams = &mut self.model.orders[order - 1];
        ngrams.probabilities.push(probability);
        ngrams.backoffs.push(backoff?);
        fields.next().map_or(Ok(()), |_| Err(malformed()))
    }

    fn add(&mut self, word: &str) -> Result<u32> {
        let place = self.model.vocabulary.len() as u32;
        if self.places.insert(word.into(), place).is_some() {
            return Err(Error::new(format!("{} has two unigrams; remove one", quoted(word))));
        }
        self.model.vocabulary.push(word.into());
        Ok(place)
    }

    fn find(&self, word: &str) -> Result<u32> {
        let unknown = || Error::new(format!("{} has no unigram; add one", quoted(word)));
        self.places.get(word).copied().ok_or_else(unknown)
    }
}

fn logarithm(field: &str, what: &str) -> Result<f32> {
    match number(field, what) {
        Ok(value) => Ok((value as f32).clamp(IMPOSSIBLE, -IMPOSSIBLE)),
        Err(_) if field.parse() == Ok(f32::NEG_INFINITY) => Ok(IMPOSSIBLE),
        Err(error) => Err(error),
    }
}
