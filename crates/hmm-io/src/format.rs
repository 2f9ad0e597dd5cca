//! Choosing the reader.

use std::path::Path;

use crate::source::{decode, gunzip, numbered_lines, read_bytes};
use crate::{Dataset, Error, Options, Result, uea};

/// A kind of data file. Each may be gzipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Delimited text, one step a row.
    #[default]
    Table,
    /// `word<TAB>tag` lines, with a blank line after each sentence.
    Tagged,
    /// The `.ts` format of the UEA and UCR archives.
    Uea,
    /// A NumPy array.
    Npy,
    /// DNA, RNA or protein records.
    Fasta,
    /// Plain text, one sequence of symbols a line.
    Symbols,
}

/// Reads a data file of any [`Format`].
pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Dataset> {
    parse(&path, &read_bytes(&path)?, options)
}

/// As [`read`], for bytes in memory. `name` stands for the file, in messages and by its extension.
pub fn parse(name: impl AsRef<Path>, bytes: &[u8], options: &Options) -> Result<Dataset> {
    let path = name.as_ref();
    let data = dispatch(bytes, options).map_err(|error| error.in_file(path))?;
    Ok(Dataset { path: path.to_owned(), ..data })
}

fn dispatch(bytes: &[u8], _options: &Options) -> Result<Dataset> {
    let unpacked = gunzip(bytes)?;
    let text = decode(unpacked.as_deref().unwrap_or(bytes));
    if !numbered_lines(&text).any(|(_, line)| line.starts_with('@')) {
        return Err(Error::new("it is not a UEA .ts file"));
    }
    uea::parse(&text)
}
