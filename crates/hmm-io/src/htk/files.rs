//! One set from several files: macros, models and lists.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::ModelSet;
use super::parser::Parser;
use super::tokens::{Token, Tokens};
use crate::error::quoted;
use crate::source::numbered_lines;
use crate::{Error, Result};

/// The text of a file.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// Its path, for messages and for a model that has no name.
    pub path: &'a Path,
    /// Its content.
    pub text: &'a str,
}

impl Source<'_> {
    /// Whether it begins like definitions of macros or models, and not like a list of names.
    pub fn has_definitions(&self) -> bool {
        let tokens = Tokens::new(self.text);
        matches!(tokens.next, Token::Macro(_)) || tokens.is_at("BeginHMM")
    }

    fn has_models(&self) -> bool {
        let mut tokens = Tokens::new(self.text);
        while tokens.next != Token::End && !tokens.is_at("BeginHMM") {
            tokens.advance();
        }
        tokens.next != Token::End
    }
}

impl ModelSet {
    /// Reads files as one set. Among the files of one folder, those with only macros are read
    /// first. A file without definitions is a list: the set is then the models that lists name.
    pub fn parse(sources: &[Source]) -> Result<Self> {
        let (mut definitions, lists): (Vec<&Source>, Vec<_>) =
            sources.iter().partition(|s| s.has_definitions());
        let mut folders = HashMap::new();
        for (at, source) in definitions.iter().enumerate() {
            folders.entry(source.path.parent()).or_insert(at);
        }
        definitions
            .sort_by_cached_key(|source| (folders[&source.path.parent()], source.has_models()));
        let mut parser = Parser::default();
        for source in definitions {
            parser.read(source).map_err(|error| error.in_file(source.path))?;
        }
        let set = parser.finish();
        if let (Some(source), []) = (sources.first(), &*set.models) {
            return Err(Error::new("it defines no model; give the file of models (hmmdefs) too")
                .in_file(source.path));
        }
        if lists.is_empty() { Ok(set) } else { set.listed(&lists) }
    }

    fn listed(mut self, lists: &[&Source]) -> Result<Self> {
        let mut positions: HashMap<&str, Vec<usize>> = HashMap::new();
        self.models
            .iter()
            .enumerate()
            .for_each(|(at, model)| positions.entry(&model.name).or_default().push(at));
        let (mut used, mut seen) = (vec![false; self.models.len()], HashSet::new());
        for list in lists {
            // A list beside some of the models is about those alone.
            let is_own = |&model: &usize| {
                let place = self.models[model].place.as_ref();
                place.is_some_and(|(path, _)| path.parent() == list.path.parent())
            };
            let has_own = (0..self.models.len()).any(|model| is_own(&model));
            for (line, text) in
                numbered_lines(list.text).filter(|(_, text)| !text.trim().is_empty())
            {
                let placed = |error: Error| error.in_file(list.path).at_line(line);
                let (logical, physical) = entry(text).map_err(placed)?;
                let unknown = || {
                    format!(
                        "no model is called {}; is this a list of these models?",
                        quoted(&physical)
                    )
                };
                let named = positions.get(&*physical).into_iter().flatten().copied();
                let named: Vec<_> = named.filter(|model| !has_own || is_own(model)).collect();
                if named.is_empty() {
                    return Err(placed(Error::new(unknown())));
                }
                for model in named {
                    used[model] = true;
                    if logical != physical && seen.insert((logical.clone(), model)) {
                        self.aliases.push((logical.clone(), model));
                    }
                }
            }
        }
        let kept: Vec<_> = (0..used.len()).filter(|&model| used[model]).collect();
        if kept.is_empty() {
            return Err(Error::new("it is empty").in_file(lists[0].path));
        }
        self.aliases
            .iter_mut()
            .for_each(|(_, model)| *model = kept.partition_point(|other| other < model));
        self.models = kept.iter().map(|&model| self.models[model].clone()).collect();
        Ok(self)
    }
}

/// The logical and the physical name on a line of a list.
fn entry(line: &str) -> Result<(String, String)> {
    let mut tokens = Tokens::new(line);
    let logical = tokens.name()?;
    let physical = if tokens.next == Token::End { logical.clone() } else { tokens.name()? };
    if tokens.next != Token::End {
        return tokens.fail("a line of a list of models has one or two names");
    }
    Ok((logical, physical))
}
