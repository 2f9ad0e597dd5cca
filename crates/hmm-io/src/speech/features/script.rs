//! Scripts: lists of where things are. Kaldi's lines are `key file:offset[rows,columns]`, and HTK's
//! are `key=file[first,last]`; all but the file is optional.

use std::fs::File;
use std::io::{BufReader, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use ndarray::{Axis, Slice};

use super::{Features, format_of, kaldi};
use crate::error::quoted;
use crate::source::{Source, unreadable};
use crate::speech::lines::{filled, unquote};
use crate::speech::name_parts;
use crate::{Error, Format, Result};

/// One line.
pub(crate) struct Entry {
    pub id: String,
    pub location: Location,
    pub line: usize,
}

/// A file, or some frames in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Location {
    pub path: PathBuf,
    /// Where an object starts in an archive.
    pub offset: Option<u64>,
    /// The rows and the columns to keep.
    pub ranges: [Option<Range<usize>>; 2],
}

pub(crate) fn parse(text: &str, script: &Path) -> Result<Vec<Entry>> {
    let entry = |(line, text): (usize, &str)| {
        let keyed = |mark: fn(char) -> bool| {
            let (key, place) = text.split_once(mark)?;
            Some((Some(key), Location::find(place.trim(), script)))
        };
        // A path may itself hold a space or an equals sign.
        let whole = (None, Location::find(text, script));
        let (key, location) = match whole {
            (_, Ok(_)) => whole,
            _ => keyed(char::is_whitespace).or_else(|| keyed(|c| c == '=')).unwrap_or(whole),
        };
        let location = location.map_err(|error| error.at_line(line))?;
        let id = key.map_or_else(|| name_parts(&location.path).0, String::from);
        Ok(Entry { id, location, line })
    };
    filled(text).map(entry).collect()
}

impl Location {
    /// Finds what a list names. Such lists are written for the folder that their tools run in, so a
    /// relative path is tried from the list's own folder, the current one, and those above the list.
    pub fn find(text: &str, list: &Path) -> Result<Self> {
        if text.ends_with('|') {
            return Err(Error::new("it names a command, which is never run; list files instead"));
        }
        let list = std::path::absolute(list).map_err(unreadable)?;
        let folders = list.ancestors().skip(1);
        let folders = folders.clone().take(1).chain([Path::new("")]).chain(folders.skip(1));
        let mut paths = folders.map(|folder| Self::within(folder, text));
        paths.find_map(|found| found).ok_or_else(|| missing(text))
    }

    /// What a text names, if that file is there.
    pub fn within(folder: &Path, text: &str) -> Option<Self> {
        let existing = |name: &str| {
            let spellings = [name.into(), unquote(name), name.replace('\\', "/").into()];
            spellings.iter().map(|name| folder.join(&**name)).find(|path| path.is_file())
        };
        if let Some(path) = existing(text) {
            return Some(Self { path, ..Self::default() });
        }
        let (text, ranges) = match text.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) {
            Some((text, inside)) => (text, ranges(inside)?),
            None => (text, [None, None]),
        };
        let offset = text.rsplit_once(':').and_then(|(name, at)| Some((name, at.parse().ok()?)));
        let path = existing(offset.map_or(text, |(name, _)| name))?;
        Some(Self { path, offset: offset.map(|(_, offset)| offset), ranges })
    }

    /// The frames there.
    pub fn load(&self) -> Result<Features> {
        let load = || {
            let mut features =
                self.offset.map_or_else(|| self.only_entry(), |at| self.entry_at(at))?;
            for (axis, range) in self.ranges.iter().enumerate() {
                let Some(range) = range else { continue };
                let length = features.frames.len_of(Axis(axis));
                // Rounding makes the end of a range overshoot, so it stops at the last.
                if range.start >= length {
                    let (first, what) = (range.start, ["rows", "columns"][axis]);
                    return Err(Error::new(format!("it has {length} {what}, so none is {first}")));
                }
                let kept = features
                    .frames
                    .slice_axis(Axis(axis), Slice::from(range.start..range.end.min(length)));
                features.frames = kept.to_owned();
            }
            Ok(features)
        };
        load().map_err(|error| error.in_file(&self.path))
    }

    fn entry_at(&self, offset: u64) -> Result<Features> {
        let mut file = File::open(&self.path).map_err(unreadable)?;
        if offset >= file.metadata().map_err(unreadable)?.len() {
            return Err(Error::new(format!("it ends before byte {offset}; is the script stale?")));
        }
        file.seek(SeekFrom::Start(offset)).map_err(unreadable)?;
        let placed = |error: Error| Error::new(format!("byte {offset}: {}", error.reason));
        let (frames, layout) = kaldi::object(&mut BufReader::new(file)).map_err(placed)?;
        Ok(Features { id: name_parts(&self.path).0, frames, layout })
    }

    fn only_entry(&self) -> Result<Features> {
        let source = Source::open(&self.path)?;
        let format = format_of(&name_parts(&self.path).1, source.block());
        let format = format.filter(|&format| format != Format::Script);
        let format = format.ok_or_else(super::not_features)?;
        let entries = super::parse(source, &self.path, format)?;
        let count = entries.len();
        let only = entries.into_iter().next().filter(|_| count == 1);
        only.ok_or_else(|| Error::new(format!("it has {count} entries; name one as FILE:OFFSET")))
    }
}

pub(crate) fn missing(name: &str) -> Error {
    let name = if name.len() > 500 { quoted(name) } else { format!("{name:?}") };
    Error::new(format!(
        "there is no file {name}; give its path from this file's folder, or in full"
    ))
}

/// `0:9,2:4` and `:,2:4` are Kaldi's, and `0,9` is HTK's. Both include the last.
fn ranges(text: &str) -> Option<[Option<Range<usize>>; 2]> {
    let range = |(first, last): (&str, &str)| {
        let (first, last): (u32, u32) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
        (first <= last).then(|| Some(first as usize..last as usize + 1))
    };
    if !text.contains(':') {
        return Some([range(text.split_once(',')?)?, None]);
    }
    let part = |text: &str| {
        if matches!(text, "" | ":") { Some(None) } else { range(text.split_once(':')?) }
    };
    let (rows, columns) = text.split_once(',').unwrap_or((text, ""));
    Some([part(rows)?, part(columns)?])
}
