//! From a grammar's text to its rules.

use indexmap::IndexMap;

use super::DEEPEST;
use crate::error::quoted;
use crate::{Error, Result};

const SIGNS: &str = ";=|*+()[]";

pub(super) struct Rule<'a> {
    pub is_public: bool,
    pub line: usize,
    pub expansion: Expansion<'a>,
}

pub(super) enum Expansion<'a> {
    Word(&'a str),
    /// A rule's name, and the line that names it.
    Rule(&'a str, usize),
    Sequence(Vec<Self>),
    /// Each with its weight.
    Choice(Vec<(f64, Self)>),
    Optional(Box<Self>),
    /// Once or more.
    Repeated(Box<Self>),
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Name(&'a str),
    Weight(&'a str),
    Sign(char),
    End,
}

/// Each token with its line. Comments, tags and the header are left out.
fn tokens(mut text: &str) -> Result<Vec<(Token<'_>, usize)>> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(first) = text.chars().next() {
        let enclosed = |open: usize, close: &str| {
            let fault = || {
                Error::new(format!("{} is never closed by {close}", &text[..open])).at_line(line)
            };
            text[open..].split_once(close).ok_or_else(fault)
        };
        let (found, rest) = match first {
            _ if first.is_whitespace() => (Vec::new(), &text[first.len_utf8()..]),
            '#' if tokens.is_empty() => {
                (Vec::new(), text.split_once([';', '\n', '\r']).map_or("", |own| own.1))
            }
            _ if text.starts_with("//") || first == '#' => {
                (Vec::new(), text.trim_start_matches(|c| c != '\n' && c != '\r'))
            }
            _ if text.starts_with("/*") => (Vec::new(), enclosed(2, "*/")?.1),
            '{' => {
                let end = text.match_indices('}').find(|&(at, _)| !text[..at].ends_with('\\'));
                (Vec::new(), end.map_or(enclosed(1, "}")?.1, |(at, _)| &text[at + 1..]))
            }
            '<' => enclosed(1, ">").map(|(name, rest)| (vec![Token::Name(name.trim())], rest))?,
            '/' => {
                enclosed(1, "/").map(|(weight, rest)| (vec![Token::Weight(weight.trim())], rest))?
            }
            '"' => enclosed(1, "\"")
                .map(|(words, rest)| (words.split_whitespace().map(Token::Word).collect(), rest))?,
            _ if SIGNS.contains(first) => (vec![Token::Sign(first)], &text[1..]),
            _ => {
                let ends = |c: char| c.is_whitespace() || SIGNS.contains(c) || "<{\"/".contains(c);
                let (word, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
                (vec![Token::Word(word)], rest)
            }
        };
        // Words in quotes stay together under a repeat.
        let brackets = (first == '"').then_some(['(', ')'].map(Token::Sign));
        let found =
            brackets.map(|own| own[0]).into_iter().chain(found).chain(brackets.map(|own| own[1]));
        tokens.extend(found.map(|token| (token, line)));
        line += text[..text.len() - rest.len()].matches('\n').count();
        text = rest;
    }
    tokens.push((Token::End, tokens.last().map_or(line, |last| last.1)));
    Ok(tokens)
}

pub(super) fn rules(text: &str) -> Result<IndexMap<&str, Rule<'_>>> {
    let (mut parser, mut rules) = (Parser { tokens: tokens(text)?, at: 0 }, IndexMap::new());
    if parser.takes(Token::Word("grammar")) {
        parser.at += usize::from(matches!(parser.next().0, Token::Word(_)));
        parser.needs(';')?;
    }
    while parser.next().0 != Token::End {
        let is_public = parser.takes(Token::Word("public"));
        let (name, line) = match parser.next() {
            (Token::Name(name), line) => (name, line),
            (Token::Word("import"), line) => {
                return Err(
                    Error::new("imports are not read; copy the rules into this file").at_line(line)
                );
            }
            _ => return Err(parser.lacks("a rule's name, such as <command>")),
        };
        parser.at += 1;
        parser.needs('=')?;
        let expansion = parser.choice(0)?;
        parser.needs(';')?;
        if rules.insert(name, Rule { is_public, line, expansion }).is_some() {
            return Err(Error::new(format!("the rule <{name}> is defined twice")).at_line(line));
        }
    }
    Ok(rules)
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, usize)>,
    at: usize,
}

impl<'a> Parser<'a> {
    fn next(&self) -> (Token<'a>, usize) {
        self.tokens[self.at]
    }

    fn takes(&mut self, token: Token) -> bool {
        let is_next = self.next().0 == token;
        self.at += usize::from(is_next);
        is_next
    }

    fn needs(&mut self, sign: char) -> Result<()> {
        if self.takes(Token::Sign(sign)) { Ok(()) } else { Err(self.lacks(&format!("\"{sign}\""))) }
    }

    fn lacks(&self, wanted: &str) -> Error {
        let found = match self.next().0 {
            Token::Word(text) | Token::Name(text) | Token::Weight(text) => quoted(text),
            Token::Sign(sign) => format!("\"{sign}\""),
            Token::End => "the end".into(),
        };
        Error::new(format!("expected {wanted} before {found}")).at_line(self.next().1)
    }

    fn choice(&mut self, depth: usize) -> Result<Expansion<'a>> {
        let mut options = Vec::new();
        while options.is_empty() || self.takes(Token::Sign('|')) {
            let mut weight = 1.0;
            if let Token::Weight(text) = self.next().0 {
                let number = text
                    .trim_end_matches('f')
                    .parse()
                    .ok()
                    .filter(|own| (0.0..f64::INFINITY).contains(own));
                weight = number.ok_or_else(|| self.lacks("a weight of 0 or more"))?;
                self.at += 1;
            }
            let parts =
                std::iter::from_fn(|| self.part(depth).transpose()).collect::<Result<Vec<_>>>()?;
            if parts.is_empty() {
                return Err(self.lacks("a word, a rule or a group"));
            }
            options.push((weight, Expansion::Sequence(parts)));
        }
        Ok(Expansion::Choice(options))
    }

    /// A word, a rule or a group, with any repeat after it.
    fn part(&mut self, depth: usize) -> Result<Option<Expansion<'a>>> {
        let (token, line) = self.next();
        self.at += 1;
        let mut part = match token {
            Token::Word(word) => Expansion::Word(word),
            // A name may have the grammar's own before it.
            Token::Name(name) => Expansion::Rule(name.rsplit('.').next().unwrap_or(name), line),
            Token::Sign('(' | '[') if depth > DEEPEST => {
                return Err(Error::new("groups are nested too deeply").at_line(line));
            }
            Token::Sign('(') => {
                self.choice(depth + 1).and_then(|inner| self.needs(')').map(|()| inner))?
            }
            Token::Sign('[') => Expansion::Optional(Box::new(
                self.choice(depth + 1).and_then(|inner| self.needs(']').map(|()| inner))?,
            )),
            _ => {
                self.at -= 1;
                return Ok(None);
            }
        };
        if self.takes(Token::Sign('+')) {
            part = Expansion::Repeated(Box::new(part));
        } else if self.takes(Token::Sign('*')) {
            part = Expansion::Optional(Box::new(Expansion::Repeated(Box::new(part))));
        }
        Ok(Some(part))
    }
}
