//! Plain text with a sequence of symbols on each line.

use std::collections::HashSet;

use crate::column::{Interner, tidy};
use crate::source::{is_fence, numbered_lines};
use crate::{Column, Dataset, Format, Sequence, Symbols, number};

/// How many lines, and how many symbols of each, the spacing is judged by.
const SAMPLE: usize = 200;

/// No count or code has this many digits, so they are symbols with nothing between them.
const MANY_DIGITS: usize = 12;

/// What stands between symbols.
#[derive(Clone, Copy, PartialEq)]
enum Spacing {
    Nothing,
    Spaces,
    Mark(char),
    /// A line end: the file is one sequence.
    Lines,
}

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = numbered_lines(text)
        .map(|(number, line)| (number, line.trim()))
        .filter(|(_, line)| !line.is_empty() && !is_fence(line));
    lines.skip_while(|(_, line)| line.starts_with("# "))
}

impl Spacing {
    fn of(text: &str) -> Self {
        let lines: Vec<_> = lines(text).take(SAMPLE).map(|(_, line)| line).collect();
        let count = |holds: &dyn Fn(&str) -> bool| lines.iter().filter(|line| holds(line)).count();
        // Commas in prose have several words between them.
        let separates = |mark: char| {
            let is_list = |line: &str| {
                line.split(mark)
                    .take(SAMPLE)
                    .all(|symbol| !symbol.trim().contains(char::is_whitespace))
            };
            2 * count(&|line| line.contains(mark)) > lines.len() && count(&is_list) == lines.len()
        };
        let is_repetitive = 2 * lines.iter().collect::<HashSet<_>>().len() <= lines.len();
        if let Some(mark) = [',', ';'].into_iter().find(|&mark| separates(mark)) {
            Self::Mark(mark)
        } else if count(&|line| line.contains(char::is_whitespace)) > 0 {
            Self::Spaces
        } else if count(&|line| line.chars().nth(1).is_some()) == 0
            || is_repetitive && count(&is_word) == lines.len()
        {
            Self::Lines
        } else {
            Self::Nothing
        }
    }
}

/// Whether a line could be one word, as `sunny` could and `ACGT` or `aab` could not.
fn is_word(line: &str) -> bool {
    let distinct = line.chars().take(SAMPLE).collect::<HashSet<_>>().len();
    line == "NA" || line.contains(char::is_lowercase) && 3 * distinct > 2 * line.chars().count()
}

/// Whether a text has runs of digits, such as `0010110`, that are symbols and not numbers.
pub(crate) fn is_unspaced(head: &str) -> bool {
    let lines: Vec<_> = lines(head).take(SAMPLE).map(|(_, line)| line).collect();
    let is_no_number =
        |line: &&str| line.len() >= MANY_DIGITS || line.len() > 1 && line.starts_with('0');
    lines.iter().all(|line| line.bytes().all(|byte| byte.is_ascii_digit()))
        && (lines.len() == 1 || lines.iter().any(is_no_number))
}

/// Letters that spell DNA or RNA as in FASTA: in upper case, with ambiguity codes missing.
fn as_bases(symbols: Symbols) -> Symbols {
    let is_in = |set: &str, name: &str| set.contains(&name.to_uppercase());
    let has = |set: &str| symbols.names.iter().any(|name| is_in(set, name));
    if !["A", "C", "G", "TU"].into_iter().all(has)
        || !symbols.names.iter().all(|name| is_in("ACGTUNRYSWKMBDHVX-", name))
    {
        return symbols;
    }
    let is_usual: Vec<_> = symbols.names.iter().map(|name| is_in("ACGTUN", name)).collect();
    let usual = symbols.codes.iter().filter(|&&code| is_usual[code as usize]).count();
    if 10 * usual < 9 * symbols.codes.len() {
        return symbols;
    }
    symbols.renamed(|name| is_in("ACGTU", name).then(|| name.to_uppercase().into()))
}

pub(crate) fn parse(text: &str) -> Dataset {
    let spacing = Spacing::of(text);
    let (mut symbols, mut numbers, mut lengths) = (Interner::default(), Vec::new(), Vec::new());
    for (number, line) in lines(text) {
        let push = |symbol| symbols.push(Some(symbol));
        match spacing {
            Spacing::Nothing => line.matches(|c: char| !c.is_whitespace()).for_each(push),
            Spacing::Mark(mark) => line.split_terminator(mark).map(str::trim).for_each(push),
            Spacing::Spaces | Spacing::Lines => line.split_whitespace().for_each(push),
        }
        lengths.push(symbols.rows() - numbers.len());
        numbers.resize(symbols.rows(), number as u32);
    }
    if spacing == Spacing::Lines {
        lengths = vec![numbers.len()];
    }
    let symbols = symbols.finish();
    let symbols = if spacing == Spacing::Nothing { as_bases(symbols) } else { symbols };
    // Among words, `.`, `?` and `null` are words too.
    let are_numbers = symbols
        .names
        .iter()
        .all(|name| number::is_missing_symbol(name) || number::plain(name).is_some());
    let is_missing = |name: &str| {
        if are_numbers {
            number::is_missing_symbol(name)
        } else {
            matches!(name, "" | "NA" | "#N/A" | "NaN")
        }
    };
    let column = Column::of_symbols(
        "symbol",
        symbols.renamed(|name| (!is_missing(name)).then(|| tidy(name))),
    );
    // Fractions are measurements, and no symbols.
    let measured = column
        .to_numbers()
        .filter(|numbers| numbers.iter().any(|number| number.fract().abs() > 0.0));
    let measured = measured.map(|numbers| Column::of_numbers("1", numbers.into_owned()));
    Dataset {
        format: Format::Symbols,
        columns: vec![measured.unwrap_or(column)],
        sequences: Sequence::from_lengths(lengths),
        lines: numbers,
        ..Dataset::default()
    }
}
