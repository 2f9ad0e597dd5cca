//! A table with a row for each utterance.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::folder::is_audio_extension;
use super::utterance::{Utterance, tidy};
use crate::error::quoted;
use crate::speech::features::script::{Location, missing};
use crate::speech::name_parts;
use crate::table::records;
use crate::{DecimalMark, Error, Result, number, read_text};

const SEPARATORS: [u8; 5] = *b"\t;|, ";

/// The header is among this many rows, after any titles.
const HEAD_ROWS: usize = 30;

/// A column's names: ours, then other tools' in order of preference.
const AUDIO: [&str; 8] =
    ["audio", "audio_filepath", "wav_filename", "wav", "path", "file", "filename", "file_name"];
const TEXT: [&str; 7] =
    ["text", "transcript", "transcription", "sentence", "words", "word", "label"];
const SPEAKER: [&str; 4] = ["speaker", "speaker_id", "spk", "client_id"];
const ID: [&str; 3] = ["id", "utterance", "utterance_id"];

struct Header {
    line: usize,
    separator: u8,
    /// In lower case.
    names: Vec<String>,
}

impl Header {
    fn find(text: &str) -> Option<Self> {
        let with = |separator| {
            let mut rows = records(text, separator).take(HEAD_ROWS).peekable();
            while let Some((line, cells)) = rows.next() {
                let name = |cell: &Cow<str>| cell.trim_start_matches(['#', ' ']).to_lowercase();
                let header = Self { line, separator, names: cells.iter().map(name).collect() };
                if header.suits(rows.peek().map(|(_, cells)| &cells[..])) {
                    return Some(header);
                }
            }
            None
        };
        SEPARATORS.into_iter().find_map(with)
    }

    /// A table of numbers, or of words, may well have a column named `file` or `audio`.
    fn suits(&self, first_row: Option<&[Cow<str>]>) -> bool {
        let Some(audio) = self.column(&AUDIO) else { return false };
        let is_ours = self.names[audio] == AUDIO[0];
        let has_text = self.column(&TEXT[..4]).is_some();
        let Some(cell) = first_row.and_then(|row| row.get(audio)) else {
            return is_ours && has_text;
        };
        let extension = name_parts(Path::new(&**cell)).1;
        if is_ours {
            has_text && self.separator != b' ' || extension.starts_with(char::is_alphabetic)
        } else {
            has_text && is_audio_extension(&extension)
        }
    }

    fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|wanted| self.names.iter().position(|name| name == wanted))
    }

    fn utterance(&self, mut cells: Vec<Cow<str>>, folder: &Path) -> Result<Utterance> {
        self.rejoin_text(&mut cells)?;
        let cell = |names: &[&str]| {
            let cell = self.column(names).and_then(|column| cells.get(column));
            cell.map(AsRef::as_ref).filter(|cell: &&str| !cell.is_empty())
        };
        let in_audio = |error: Error| error.in_column(AUDIO[0]);
        let name = cell(&AUDIO).ok_or_else(|| in_audio(Error::new("no recording is named")))?;
        let location = Location::within(folder, name).ok_or_else(|| in_audio(missing(name)))?;
        let mut utterance = Utterance::at(location);
        utterance.id = cell(&ID).map_or(utterance.id, String::from);
        utterance.text = cell(&TEXT).and_then(tidy);
        utterance.speaker = cell(&SPEAKER).and_then(tidy);
        utterance.channel = cell(&["channel"]).map(channel).transpose()?;
        let time = |name| cell(&[name]).map(|cell| seconds(cell, name)).transpose();
        utterance.span = span(time("start")?, time("end")?)?;
        Ok(utterance)
    }

    /// People type commas into a transcript without quoting it, which is clear if it comes last.
    fn rejoin_text(&self, cells: &mut Vec<Cow<str>>) -> Result<()> {
        let width = self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let found = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        if found <= width {
            return Ok(());
        }
        if self.column(&TEXT) != Some(width - 1) {
            return Err(Error::new(format!(
                "the row has {found} cells, but the header has {width}; put the text in quotes"
            )));
        }
        let text = cells[width - 1..found].join(&format!("{} ", char::from(self.separator)));
        cells[width - 1] = text.into();
        Ok(())
    }
}

fn seconds(cell: &str, column: &str) -> Result<f64> {
    let read = |mark| number::parse(cell, mark).filter(|time| matches!(&*time.unit, "" | "s"));
    let mark = if cell.contains('.') { DecimalMark::Point } else { DecimalMark::Comma };
    let fault = || Error::new(format!("{} is not in seconds", quoted(cell))).in_column(column);
    read(mark).map(|time| time.value).ok_or_else(fault)
}

pub(super) fn span(start: Option<f64>, end: Option<f64>) -> Result<Option<std::ops::Range<f64>>> {
    let span = start.unwrap_or(0.0)..end.unwrap_or(f64::INFINITY);
    if span.start < 0.0 || span.is_empty() {
        return Err(Error::new("the start must not be negative, and the end must come after it"));
    }
    Ok(start.or(end).map(|_| span))
}

fn channel(cell: &str) -> Result<usize> {
    match cell.trim_end_matches(".0").to_lowercase().as_str() {
        "a" | "l" | "left" => Some(0),
        "b" | "r" | "right" => Some(1),
        other => other.parse::<usize>().ok().and_then(|number| number.checked_sub(1)),
    }
    .ok_or_else(|| {
        let reason = format!("{} is no channel; count them from 1, or write A or B", quoted(cell));
        Error::new(reason).in_column("channel")
    })
}

pub(super) fn is_manifest(head: &str) -> bool {
    Header::find(head).is_some()
}

pub(super) fn read(path: &Path) -> Result<Vec<Utterance>> {
    let text = read_text(path)?;
    let header = Header::find(&text).ok_or_else(|| Error::new("no column is named audio"))?;
    let (list, folder) = (Arc::<Path>::from(path), path.parent().unwrap_or(path));
    let mut utterances = Vec::new();
    for (line, cells) in records(&text, header.separator).filter(|&(line, _)| line > header.line) {
        let is_remark = cells[0].starts_with('#');
        let is_header =
            cells.iter().map(|cell| cell.to_lowercase()).eq(header.names.iter().cloned());
        match header.utterance(cells, folder) {
            Ok(found) => utterances.push(Utterance { listed: Some((list.clone(), line)), ..found }),
            Err(_) if is_remark || is_header => {}
            Err(error) => return Err(error.at_line(line)),
        }
    }
    Ok(utterances)
}
