//! The Java Speech Grammar Format, version 1.0, as the network of its public rules.

mod syntax;

use indexmap::IndexMap;
use syntax::{Expansion, Rule};

use super::{Link, WordNetwork};
use crate::{Error, Result};

/// The most links, and the deepest nesting of groups and rules.
const MOST_LINKS: usize = 1_000_000;
const DEEPEST: usize = 200;

/// Whether only this format has such a line.
pub(super) fn is_marker(line: &str) -> bool {
    let rule = line.strip_prefix("public").unwrap_or(line).trim_start().strip_prefix('<');
    let defines = rule
        .and_then(|rest| rest.split_once('>'))
        .is_some_and(|own| own.1.trim_start().starts_with('='));
    defines || line.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("#JSGF"))
}

pub(super) fn parse(text: &str) -> Result<WordNetwork> {
    let rules = syntax::rules(text)?;
    let network = WordNetwork { nodes: vec![None; 2], links: Vec::new(), start: 0, end: 1 };
    let mut builder = Builder { rules: &rules, network, open: Vec::new() };
    let mut public = rules.iter().filter(|(_, rule)| rule.is_public).peekable();
    if public.peek().is_none() {
        return Err(Error::new("no rule is public; write `public` before those that can be said"));
    }
    public.try_for_each(|(name, rule)| builder.refer(name, rule.line, (0, 1), 0))?;
    Ok(builder.network)
}

struct Builder<'a> {
    rules: &'a IndexMap<&'a str, Rule<'a>>,
    network: WordNetwork,
    /// The rules that are being laid out, each with its first and last nodes.
    open: Vec<(&'a str, (usize, usize))>,
}

impl<'a> Builder<'a> {
    fn node(&mut self) -> usize {
        self.network.nodes.push(None);
        self.network.nodes.len() - 1
    }

    fn link(&mut self, (from, to): (usize, usize), word: Option<&str>, log_probability: f64) {
        self.network.links.push(Link { from, to, word: word.map(str::to_owned), log_probability });
    }

    /// A new node that follows one without a word.
    fn after(&mut self, from: usize, log_probability: f64) -> usize {
        let next = self.node();
        self.link((from, next), None, log_probability);
        next
    }

    /// Lays an expansion between two nodes, with no link into the first or out of the second.
    fn lay(
        &mut self,
        expansion: &'a Expansion<'a>,
        (from, to): (usize, usize),
        depth: usize,
    ) -> Result<()> {
        if depth > DEEPEST || self.network.links.len() + self.network.nodes.len() > 2 * MOST_LINKS {
            return Err(Error::new(format!(
                "written out, it has over {MOST_LINKS} links or {DEEPEST} levels"
            )));
        }
        match expansion {
            Expansion::Word(word) => self.link((from, to), Some(word), 0.0),
            Expansion::Rule(name, line) => self.refer(name, *line, (from, to), depth + 1)?,
            Expansion::Sequence(parts) => {
                let mut reached = from;
                for (number, part) in (1..).zip(parts) {
                    let next = if number == parts.len() { to } else { self.node() };
                    self.lay(part, (std::mem::replace(&mut reached, next), next), depth + 1)?;
                }
            }
            Expansion::Choice(options) => {
                let most = options.iter().map(|own| own.0).fold(0.0, f64::max);
                for (weight, option) in options.iter().filter(|own| own.0 > 0.0) {
                    let first =
                        if *weight == most { from } else { self.after(from, (weight / most).ln()) };
                    self.lay(option, (first, to), depth + 1)?;
                }
            }
            Expansion::Optional(inner) => {
                self.link((from, to), None, 0.0);
                self.lay(inner, (from, to), depth + 1)?;
            }
            Expansion::Repeated(inner) => {
                let (first, last) = (self.after(from, 0.0), self.node());
                self.link((last, first), None, 0.0);
                self.link((last, to), None, 0.0);
                self.lay(inner, (first, last), depth + 1)?;
            }
        }
        Ok(())
    }

    fn refer(
        &mut self,
        name: &'a str,
        line: usize,
        (from, to): (usize, usize),
        depth: usize,
    ) -> Result<()> {
        let refuse =
            |reason: &str| Err(Error::new(format!("the rule <{name}> {reason}")).at_line(line));
        match (name, self.open.iter().find(|own| own.0 == name), self.rules.get(name)) {
            ("NULL", ..) => self.link((from, to), None, 0.0),
            ("VOID", ..) => {}
            (_, Some(&(_, (first, last))), _) if last == to => self.link((from, first), None, 0.0),
            (_, Some(_), _) => {
                return refuse("may come within itself only as its last part; use + or *");
            }
            (_, None, None) => return refuse("is not defined"),
            (_, None, Some(rule)) => {
                let ends = (self.after(from, 0.0), to);
                self.open.push((name, ends));
                self.lay(&rule.expansion, ends, depth)?;
                self.open.pop();
            }
        }
        Ok(())
    }
}
