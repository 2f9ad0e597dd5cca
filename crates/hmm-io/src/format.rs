//! Choosing the reader.

use std::path::Path;

use crate::dataset::find_column;
use crate::source::{Source, Text, is_fence, numbered_lines};
use crate::speech::{features, is_audio};
use crate::{Column, Dataset, Error, Options, Result, fasta, npy, symbols, table, tagged, uea};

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
    /// An HTK parameter file.
    Htk,
    /// A Kaldi archive, one sequence an entry.
    Kaldi,
    /// A list (`.scp`) of HTK files or of places in Kaldi archives.
    Script,
}

/// Reads a data file of any [`Format`].
pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Dataset> {
    let path = path.as_ref();
    placed(path, Source::open(path).and_then(|source| dispatch(source, path, options)))
}

/// As [`read`], for bytes in memory. `name` stands for the file, in messages and by its extension.
pub fn parse(name: impl AsRef<Path>, bytes: &[u8], options: &Options) -> Result<Dataset> {
    let path = name.as_ref();
    placed(path, Source::new(bytes).and_then(|source| dispatch(source, path, options)))
}

fn placed(path: &Path, data: Result<Dataset>) -> Result<Dataset> {
    data.map(|data| Dataset { path: path.to_owned(), ..data }).map_err(|error| error.in_file(path))
}

fn dispatch(source: Source, path: &Path, options: &Options) -> Result<Dataset> {
    let name = path.to_string_lossy().to_lowercase();
    let extension =
        name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, extension)| extension);
    if options
        .format
        .map_or(extension == "npy" || source.block().starts_with(npy::MAGIC), |format| {
            format == Format::Npy
        })
    {
        return choose_columns(npy::parse(&source.into_bytes()?)?, options);
    }
    if let Some(format @ (Format::Htk | Format::Kaldi | Format::Script)) =
        options.format.or_else(|| features::format_of(extension, source.block()))
    {
        return choose_columns(features::dataset(source, path, format)?, options);
    }
    if is_audio(source.block()) {
        return Err(Error::new("it is a recording; turn it into frames with `markova features`"));
    }
    let text = Text::new(source);
    check_is_text(text.window())?;
    let data = match options.format.unwrap_or_else(|| judge(extension, text.whole_lines(), options))
    {
        Format::Uea => uea::parse(&text.into_string()?)?,
        Format::Fasta => fasta::parse(&text.into_string()?)?,
        Format::Tagged => tagged::parse(&text.into_string()?),
        Format::Symbols => symbols::parse(&text.into_string()?),
        _ => return table::read(text, options),
    };
    choose_columns(data.unless_empty()?, options)
}

fn check_is_text(head: &str) -> Result<()> {
    /// In compressed or binary data, about one byte in eight is a control character.
    const ONE_IN: usize = 16;
    const SAMPLE: usize = 4096;
    let controls = head
        .bytes()
        .take(SAMPLE)
        .filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    let reason = if head.trim().is_empty() {
        "it is empty"
    } else if head.starts_with("PK\x03\x04") {
        "it is a workbook or a zip archive; save the sheet as CSV, or unpack the archive"
    } else if ONE_IN * controls.count() > head.len().min(SAMPLE) {
        "it is neither text nor a NumPy array; save it as CSV in UTF-8"
    } else {
        return Ok(());
    };
    Err(Error::new(reason))
}

/// The format of a text: by its extension where that tells, and otherwise by its start.
fn judge(extension: &str, head: &str, options: &Options) -> Format {
    let mut lines = numbered_lines(head).map(|(_, line)| line.trim());
    let first = lines
        .find(|line| !line.is_empty() && !line.starts_with(['#', '%', ';']) && !is_fence(line))
        .unwrap_or("");
    let wants_table = options.header.is_some()
        || options.sequence_column.is_some()
        || options.date_column.is_some();
    match extension {
        "ts" => Format::Uea,
        "fa" | "fasta" | "fna" | "faa" | "fas" => Format::Fasta,
        _ if first.starts_with('@') && lines.any(|line| line.eq_ignore_ascii_case("@data")) => {
            Format::Uea
        }
        _ if first.starts_with('>')
            && extension != "csv"
            && !first.starts_with(">\t")
            && lines.next().is_some_and(fasta::is_residues) =>
        {
            Format::Fasta
        }
        _ if wants_table => Format::Table,
        _ if tagged::is_tagged(head, extension == "csv") => Format::Tagged,
        "csv" | "tsv" | "tab" => Format::Table,
        _ if !symbols::is_unspaced(head) && table::is_table(head) => Format::Table,
        _ => Format::Symbols,
    }
}

/// Applies the options to a format whose columns have fixed roles.
fn choose_columns(mut data: Dataset, options: &Options) -> Result<Dataset> {
    let all: Vec<&Column> =
        data.columns.iter().chain(&data.row_labels).chain(&data.dates).collect();
    let names: Vec<_> = all.iter().map(|column| column.name.as_str()).collect();
    let chosen = |wanted: &[String]| -> Result<Vec<Column>> {
        wanted.iter().map(|name| Ok(all[find_column(&names, name)?].clone())).collect()
    };
    let (columns, extras) = (chosen(&options.columns)?, chosen(&options.extras)?);
    if columns.is_empty() {
        data.columns.retain(|column| extras.iter().all(|extra| extra.name != column.name));
    } else {
        data.columns = columns;
    }
    if data.columns.is_empty() {
        return Err(Error::new(
            "no column is left to observe; name the observed ones with --columns",
        ));
    }
    if options.sequence_column.is_some()
        || options.group_column.is_some()
        || options.date_column.is_some()
    {
        data.notes.push(
            "it is not a table, so the options that name id, group and date columns do not apply"
                .into(),
        );
    }
    Ok(Dataset { extras, ..data })
}
