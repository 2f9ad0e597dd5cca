//! Word networks in HTK's standard lattice format.

use std::borrow::Cow;
use std::f64::consts::E;

use crate::error::quoted;
use crate::speech::lines::{filled, number, string_length, unquote};
use crate::{Error, Result};

/// The name of no word.
const NULL: &str = "!NULL";

/// A graph whose paths from `start` to `end` spell the sentences. It may have cycles.
#[derive(Clone, Debug, PartialEq)]
pub struct WordNetwork {
    /// The word that is said at each node, if any.
    pub nodes: Vec<Option<String>>,
    /// The links.
    pub links: Vec<Link>,
    /// The first node.
    pub start: usize,
    /// The last node.
    pub end: usize,
}

/// A step in a [`WordNetwork`].
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// The node that it leaves.
    pub from: usize,
    /// The node that it enters.
    pub to: usize,
    /// The word that is said on the way, if any.
    pub word: Option<String>,
    /// A natural logarithm; 0 where the file gives none.
    pub log_probability: f64,
}

/// Whether only this format has such a line.
pub(super) fn is_field(line: &str) -> bool {
    ["VERSION=", "N=", "NODES=", "I=", "J="].iter().any(|name| line.starts_with(name))
}

/// The `name=value` pairs of a line.
struct Fields<'a>(Vec<(&'a str, Cow<'a, str>)>);

impl<'a> Fields<'a> {
    fn of(mut line: &'a str) -> Result<Self> {
        let mut fields = Vec::new();
        while !line.is_empty() && !line.starts_with('#') {
            let malformed = || Error::new(format!("{} is not name=value", quoted(line)));
            let (name, rest) = line.split_once('=').ok_or_else(malformed)?;
            let (value, rest) = rest.split_at(string_length(rest));
            fields.push((name, unquote(value)));
            line = rest.trim_start();
        }
        Ok(Self(fields))
    }

    /// A field has a short and a long name.
    fn text(&self, names: &[&str]) -> Option<&str> {
        self.0.iter().find(|(name, _)| names.contains(name)).map(|(_, value)| value.as_ref())
    }

    fn whole(&self, names: &[&str]) -> Result<Option<usize>> {
        let fault = |text| format!("{}= is {}, not a whole number", names[0], quoted(text));
        let parse = |text| str::parse(text).map_err(|_| Error::new(fault(text)));
        self.text(names).map(parse).transpose()
    }

    fn word(&self) -> Option<String> {
        self.text(&["W", "WORD"]).filter(|&word| word != NULL).map(String::from)
    }
}

#[derive(Default)]
struct Parser {
    /// Each node's number and word.
    nodes: Vec<(usize, Option<String>)>,
    links: Vec<Link>,
    node_count: Option<usize>,
    link_count: Option<usize>,
    start: Option<usize>,
    end: Option<usize>,
    /// Of the logarithms; 0 for plain probabilities.
    base: Option<f64>,
}

pub(super) fn parse(text: &str) -> Result<WordNetwork> {
    let mut parser = Parser::default();
    for (number, line) in filled(text) {
        let parsed = Fields::of(line).and_then(|fields| parser.line(&fields));
        parsed.map_err(|error| error.at_line(number))?;
    }
    parser.finish()
}

impl Parser {
    fn line(&mut self, fields: &Fields) -> Result<()> {
        let node = fields.whole(&["I"])?;
        if fields.text(if node.is_some() { &["L"] } else { &["SUBLAT"] }).is_some() {
            return Err(Error::new("it has sub-networks; expand them with HTK's `HBuild -x`"));
        }
        if let Some(node) = node {
            self.nodes.push((self.checked(node)?, fields.word()));
        } else if fields.text(&["J"]).is_some() {
            self.links.push(self.link(fields)?);
        } else {
            self.node_count = fields.whole(&["N", "NODES"])?.or(self.node_count);
            self.link_count = fields.whole(&["L", "LINKS"])?.or(self.link_count);
            self.start = fields.whole(&["start"])?.or(self.start);
            self.end = fields.whole(&["end"])?.or(self.end);
            let base = fields.text(&["base"]).map(|base| number(base, "the base")).transpose()?;
            self.base = base.or(self.base);
        }
        Ok(())
    }

    fn checked(&self, node: usize) -> Result<usize> {
        match self.node_count {
            Some(count) if node < count => Ok(node),
            Some(count) => Err(Error::new(format!("there is no node {node}, since N={count}"))),
            None => Err(Error::new("a line with N= and L= must come before the nodes and links")),
        }
    }

    fn link(&self, fields: &Fields) -> Result<Link> {
        let incomplete = || Error::new("a link needs S= and E=, the nodes that it joins");
        let node = |names| self.checked(fields.whole(names)?.ok_or_else(incomplete)?);
        let score = fields.text(&["l", "language"]).map(|score| number(score, "l=")).transpose()?;
        let log_probability = match (score, self.base.unwrap_or(E)) {
            (None, _) => 0.0,
            (Some(probability), 0.0) => probability.ln(),
            (Some(score), base) => score * base.ln(),
        };
        if log_probability.is_nan() || log_probability == f64::INFINITY {
            return Err(Error::new("l= and base= give no probability"));
        }
        let (from, to) = (node(&["S", "START"])?, node(&["E", "END"])?);
        Ok(Link { from, to, word: fields.word(), log_probability })
    }

    fn finish(mut self) -> Result<WordNetwork> {
        let (count, found) = (self.node_count.unwrap_or(0), self.links.len());
        let links = self.link_count.unwrap_or(found);
        // Where the words are on the links, nodes need no lines.
        let is_complete = self.nodes.len() == count || self.nodes.is_empty() && count <= found + 1;
        if !is_complete || links != found || count == 0 {
            return Err(Error::new(format!(
                "it says N={count} L={links}, but lists {} nodes and {found} links; is it cut short?",
                self.nodes.len()
            )));
        }
        self.nodes.sort();
        if let Some(pair) = self.nodes.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::new(format!("node {} is listed twice", pair[0].0)));
        }
        let start = self.terminal(self.start, "start", |link| link.to)?;
        let end = self.terminal(self.end, "end", |link| link.from)?;
        let mut nodes: Vec<_> = self.nodes.into_iter().map(|(_, word)| word).collect();
        nodes.resize(count, None);
        self.links.retain(|link| link.log_probability.is_finite());
        Ok(WordNetwork { nodes, links: self.links, start, end })
    }

    /// The node that the header names, or else the only one that no link has on this `side`.
    fn terminal(
        &self,
        named: Option<usize>,
        name: &str,
        side: fn(&Link) -> usize,
    ) -> Result<usize> {
        if let Some(node) = named {
            return self.checked(node);
        }
        let mut is_free = vec![true; self.node_count.unwrap_or(0)];
        self.links.iter().for_each(|link| is_free[side(link)] = false);
        match (0..is_free.len()).filter(|&node| is_free[node]).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            ref free => Err(Error::new(format!(
                "{} nodes could be its {name}; name one in the header with {name}=",
                free.len()
            ))),
        }
    }
}
