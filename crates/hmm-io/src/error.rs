//! What can go wrong, and where.

use std::fmt;
use std::path::{Path, PathBuf};

/// The result of reading or writing.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file that could not be read or written: the place, the cause and, if known, the cure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// The column's name.
    pub column: Option<String>,
    /// What is wrong there.
    pub reason: String,
}

impl Error {
    /// A fault whose place is added by the methods below.
    pub fn new(reason: impl Into<String>) -> Self {
        Self { path: PathBuf::new(), line: None, column: None, reason: reason.into() }
    }

    /// Names the file.
    pub fn in_file(self, path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), ..self }
    }

    /// Names the line, counted from 1.
    pub fn at_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Names the column.
    pub fn in_column(self, name: &str) -> Self {
        Self { column: Some(name.to_owned()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        if let Some(column) = &self.column {
            write!(f, ", column {}", quoted(column))?;
        }
        write!(f, ": {}", self.reason)
    }
}

impl std::error::Error for Error {}

/// A user's text for a message: in quotes, and cut short.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN: usize = 40;
    let start: String = text.chars().take(SHOWN).collect();
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}

/// The first few of some names, for a message.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 20;
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(SHOWN).map(quoted).collect();
    shown.join(", ") + if names.next().is_some() { ", …" } else { "" }
}

/// `1 line` or `2 lines`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
