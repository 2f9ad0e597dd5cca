//! The words of HTK's definition language.

use std::fmt;

use crate::error::quoted;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// `~s`, as `'s'`.
    Macro(char),
    /// `<Mean>`, as `"Mean"`. Its letter case means nothing.
    Keyword(&'a str),
    /// A number or a name, as it was written but for its quotes.
    Word(&'a str),
    End,
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Macro(letter) => write!(f, "the macro ~{}", letter.escape_debug()),
            Self::Keyword(name) => write!(f, "the keyword {}", quoted(name)),
            Self::Word(word) if word.starts_with(':') => {
                write!(f, "binary data; have HTK's HHEd write the set again without -B")
            }
            Self::Word(word) => write!(f, "{}", quoted(word)),
            Self::End => write!(f, "the end of the file; it may have been cut short"),
        }
    }
}

/// A text, read one token at a time.
pub(super) struct Tokens<'a> {
    text: &'a str,
    /// Where `next` begins, and the text after it.
    offset: usize,
    rest: &'a str,
    pub next: Token<'a>,
    /// An offset, and the number of its line.
    counted: (usize, usize),
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Self { text, offset: 0, rest: text, next: Token::End, counted: (0, 1) };
        tokens.advance();
        tokens
    }

    pub fn advance(&mut self) {
        let text = self.rest.trim_start();
        self.offset = self.text.len() - text.len();
        let mut characters = text.chars();
        (self.next, self.rest) = match (characters.next(), characters.next()) {
            (None, _) => (Token::End, ""),
            (Some('~'), Some(letter)) => {
                (Token::Macro(letter.to_ascii_lowercase()), characters.as_str())
            }
            (Some('<'), _) => {
                let (name, rest) = text[1..].split_once('>').unwrap_or((&text[1..], ""));
                (Token::Keyword(name.trim()), rest)
            }
            (Some(quote @ ('"' | '\'')), _) => {
                let (word, rest) = split_unescaped(&text[1..], |next| next == quote);
                (Token::Word(word), rest.get(1..).unwrap_or(""))
            }
            _ => {
                let (word, rest) =
                    split_unescaped(text, |next| next.is_whitespace() || next == '<');
                (Token::Word(word), rest)
            }
        };
    }

    /// The line of the next token.
    pub fn line(&mut self) -> usize {
        let (from, line) = self.counted;
        let passed = &self.text[from..self.offset];
        let ends = passed.matches(['\n', '\r']).count() - passed.matches("\r\n").count();
        self.counted = (self.offset, line + ends);
        self.counted.1
    }

    pub fn fail<T>(&mut self, reason: impl Into<String>) -> Result<T> {
        Err(Error::new(reason).at_line(self.line()))
    }

    pub fn expected<T>(&mut self, what: &str) -> Result<T> {
        self.fail(format!("expected {what}, but found {}", self.next))
    }

    pub fn is_at(&self, keyword: &str) -> bool {
        matches!(self.next, Token::Keyword(next) if next.eq_ignore_ascii_case(keyword))
    }

    /// Passes a keyword, if it comes next.
    pub fn take(&mut self, keyword: &str) -> bool {
        let found = self.is_at(keyword);
        if found {
            self.advance();
        }
        found
    }

    pub fn require(&mut self, keyword: &str) -> Result<()> {
        if self.take(keyword) { Ok(()) } else { self.expected(&format!("<{keyword}>")) }
    }

    /// Reads a word that `read` makes sense of.
    pub fn word<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let value = if let Token::Word(word) = self.next { read(word) } else { None };
        let Some(value) = value else { return self.expected(what) };
        self.advance();
        Ok(value)
    }

    pub fn name(&mut self) -> Result<String> {
        self.word("a name", |word| Some(unescaped(word)))
    }

    /// A whole number from 1 on. HTK keeps them in 16 bits.
    pub fn count(&mut self) -> Result<usize> {
        let read =
            |word: &str| word.parse::<u16>().ok().filter(|&count| count > 0).map(usize::from);
        self.word("a whole number from 1 to 65535", read)
    }

    pub fn number(&mut self) -> Result<f64> {
        self.word("a number", |word| word.parse().ok().filter(|number: &f64| number.is_finite()))
    }

    pub fn numbers(&mut self, count: usize) -> Result<Vec<f64>> {
        (0..count).map(|_| self.number()).collect()
    }
}

/// Splits before the first character that ends a word and follows no backslash.
fn split_unescaped(text: &str, ends: impl Fn(char) -> bool) -> (&str, &str) {
    let mut escaped = false;
    let end = text.find(|next| {
        let found = !escaped && ends(next);
        escaped = !escaped && next == '\\';
        found
    });
    text.split_at(end.unwrap_or(text.len()))
}

/// A backslash keeps the next character as it is, or begins a byte in three octal digits.
fn unescaped(word: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), word);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let kept = escaped.ceil_char_boundary(1);
        rest = match escaped.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok()) {
            Some(byte) => {
                bytes.push(byte);
                &escaped[3..]
            }
            None => {
                bytes.extend(escaped[..kept].bytes());
                &escaped[kept..]
            }
        };
    }
    bytes.extend(rest.bytes());
    String::from_utf8(bytes)
        .unwrap_or_else(|other| crate::source::decode(other.as_bytes()).into_owned())
}
