//! Cutting text into records and cells.
//!
//! A number is parsed where it stands, which also finds the end of its cell: that is what makes
//! tables fast to read. Spaces may surround a quoted cell, and a quote that opens none is text.

use std::borrow::Cow;

use memchr::{memchr, memchr3};

use crate::source::{after_line_end, numbered_lines};
use crate::{DecimalMark, number};

/// The longest quoted cell, in bytes. A quote that is not closed so soon is text.
pub(super) const MAX_QUOTED: usize = 1 << 16;

/// The separator that stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';

/// The separator of a table with one column.
pub(super) const NO_SEPARATOR: u8 = b'\n';

/// A line, or several if a quoted cell holds line ends.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    /// The number of its first line.
    pub line: usize,
    pub text: &'a str,
    pub separator: u8,
}

impl<'a> Record<'a> {
    pub fn cells(&self) -> Cells<'a> {
        let text = if self.separator == SPACES { self.text.trim_ascii() } else { self.text };
        Cells { rest: Some(text), separator: self.separator }
    }

    /// Whether it holds nothing but separators, spaces and empty quotes.
    pub fn is_empty(&self) -> bool {
        self.text.chars().all(|c| c.is_whitespace() || c == '"' || c == char::from(self.separator))
            && self.cells().all(|cell| cell.is_empty())
    }
}

/// The records of a text.
#[derive(Clone)]
pub(super) struct Records<'a> {
    pub rest: &'a str,
    /// The number of the line that `rest` starts with.
    pub line: usize,
    pub separator: u8,
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        let bytes = Some(self.rest.as_bytes()).filter(|bytes| !bytes.is_empty())?;
        let (line, mut end) = (self.line, 0);
        loop {
            end += memchr3(b'\n', b'\r', b'"', &bytes[end..]).unwrap_or(bytes.len() - end);
            if bytes.get(end) != Some(&b'"') {
                break;
            }
            let before =
                bytes[..end].iter().rev().find(|&&byte| byte == self.separator || byte != b' ');
            let opens = before.is_none_or(|&byte| byte == self.separator);
            let length =
                opens.then(|| quoted_length(&bytes[end..], self.separator)).flatten().unwrap_or(1);
            self.line += numbered_lines(&self.rest[end..end + length]).count() - 1;
            end += length;
        }
        let text = &self.rest[..end];
        (self.rest, self.line) = (after_line_end(&self.rest[end..]), self.line + 1);
        Some(Record { line, text, separator: self.separator })
    }
}

/// The length, with its quotes, of the quoted cell that a text starts with.
fn quoted_length(text: &[u8], separator: u8) -> Option<usize> {
    let ends_cell = |rest: &[u8]| {
        let next = rest.iter().find(|&&byte| byte == separator || byte != b' ');
        next.is_none_or(|&byte| {
            byte == separator
                || matches!(byte, b'\n' | b'\r')
                || (separator, byte) == (SPACES, b'\t')
        })
    };
    // Between tabs, a lone quote is a token far more often than the start of a cell.
    if text.first() != Some(&b'"') || separator == b'\t' && ends_cell(&text[1..]) {
        return None;
    }
    let mut end = 1;
    loop {
        end += memchr(b'"', text.get(end..text.len().min(MAX_QUOTED))?)? + 1;
        if text.get(end) != Some(&b'"') {
            return ends_cell(&text[end..]).then_some(end);
        }
        end += 1;
    }
}

/// The cells of a record, without their quotes and outer spaces.
pub(super) struct Cells<'a> {
    rest: Option<&'a str>,
    separator: u8,
}

impl<'a> Cells<'a> {
    pub fn is_done(&self) -> bool {
        self.rest.is_none()
    }

    /// Takes the next cell if it is a finite number in plain notation.
    #[inline]
    pub fn plain_number(&mut self, mark: DecimalMark) -> Option<f64> {
        let rest = self.rest?;
        let start = rest.bytes().take_while(|&byte| byte == b' ').count();
        let (value, length) = number::leading(&rest.as_bytes()[start..], mark)?;
        let end = start + length;
        self.rest = match rest.as_bytes().get(end) {
            None => None,
            Some(&byte) if self.separates(byte) => Some(&rest[end + 1..]),
            Some(_) => return None,
        };
        Some(value)
    }

    fn separates(&self, byte: u8) -> bool {
        byte == self.separator || self.separator == SPACES && byte == b'\t'
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cow<'a, str>;

    fn next(&mut self) -> Option<Cow<'a, str>> {
        let rest = self.rest?;
        // Most cells have no quotes and nothing to trim.
        if rest.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            let end = rest.bytes().position(|byte| self.separates(byte));
            let cell = &rest[..end.unwrap_or(rest.len())];
            if cell.ends_with(|c: char| c.is_ascii_graphic()) {
                self.rest = end.map(|end| &rest[end + 1..]);
                return Some(cell.into());
            }
        }
        let rest = if self.separator == SPACES {
            rest.trim_ascii_start()
        } else {
            rest.trim_start_matches(' ')
        };
        let quoted = quoted_length(rest.as_bytes(), self.separator);
        let from = quoted.unwrap_or(0);
        let end = rest.bytes().skip(from).position(|byte| self.separates(byte)).map(|at| from + at);
        self.rest = end.map(|end| &rest[end + 1..]);
        let cell = match quoted {
            Some(length) => &rest[1..length - 1],
            None => &rest[..end.unwrap_or(rest.len())],
        };
        let cell = cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}'));
        Some(if quoted.is_some() && cell.contains('"') {
            cell.replace("\"\"", "\"").into()
        } else {
            cell.into()
        })
    }
}
