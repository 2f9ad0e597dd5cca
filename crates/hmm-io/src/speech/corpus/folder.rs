//! Folders of recordings.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use walkdir::{DirEntry, WalkDir};

use super::utterance::{Utterance, tidy};
use super::{Corpus, Kind};
use crate::error::{counted, listed};
use crate::speech::lines::filled;
use crate::speech::name_parts;
use crate::{Error, Result, number, read_text};

/// The last few cannot be decoded. They are listed so that they are refused and not overlooked.
const AUDIO: [&str; 15] = [
    "wav", "wave", "flac", "mp3", "ogg", "oga", "sph", "nist", "aif", "aiff", "aifc", "m4a", "aac",
    "opus", "wma",
];
const FEATURES: [&str; 7] = ["mfc", "mfcc", "htk", "plp", "fbk", "fea", "npy"];
const TRANSCRIPTS: [&str; 4] = ["lab", "txt", "LAB", "TXT"];
const GRIDS: [&str; 4] = ["TextGrid", "textgrid", "Textgrid", "TEXTGRID"];

/// What lists the utterances of one of Kaldi's data folders, in order of preference.
const SCRIPTS: [&str; 2] = ["wav.scp", "feats.scp"];

pub(super) fn is_audio_extension(extension: &str) -> bool {
    AUDIO.contains(&extension)
}

pub(super) fn read(folder: &Path, corpus: &mut Corpus) -> Result<()> {
    if let Some(script) = SCRIPTS.iter().map(|name| folder.join(name)).find(|path| path.is_file()) {
        corpus.notes.push(format!("the utterances are those of {}", script.display()));
        return corpus.add(&script).map_err(|error| placed(error, &script));
    }
    let files = files(folder)?;
    if let Some(manifest) = manifest(folder, &files)? {
        corpus.notes.push(format!("the utterances are those of {}", manifest.display()));
        return corpus.add(manifest).map_err(|error| placed(error, manifest));
    }
    let with = |extensions: &[&str]| -> Vec<_> {
        files.iter().filter(|path| extensions.contains(&name_parts(path).1.as_str())).collect()
    };
    let Some(recordings) = [with(&AUDIO), with(&FEATURES)].into_iter().find(|all| !all.is_empty())
    else {
        return Err(Error::new("the folder holds no recordings (WAV, FLAC, MP3, Ogg, SPHERE…)"));
    };
    let utterances = recordings.into_iter().map(|path| with_transcript(path));
    let mut utterances = utterances.collect::<Result<Vec<_>>>()?.concat();
    corpus.notes.extend(name_by_folders(folder, &mut utterances));
    let tiers: IndexSet<_> = utterances.iter().filter_map(|own| own.tier.as_deref()).collect();
    corpus.notes.extend(
        (!tiers.is_empty())
            .then(|| format!("the TextGrids' tiers of speech are {}", listed(tiers))),
    );
    corpus.utterances.append(&mut utterances);
    Ok(())
}

/// An error about a file that this one leads to keeps its own place.
pub(super) fn placed(error: Error, path: &Path) -> Error {
    if error.path.as_os_str().is_empty() { error.in_file(path) } else { error }
}

/// Every file at any depth that is not hidden, in order of name.
fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_shown = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && name != "__MACOSX"
    };
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_shown) {
        match entry {
            Ok(entry) => files.extend(entry.file_type().is_file().then(|| entry.into_path())),
            // A link back to a folder above leads to nothing new.
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => return Err(Error::new(format!("cannot be read: {error}"))),
        }
    }
    Ok(files)
}

/// The manifest at the top of the folder, which knows more than the names of files do.
fn manifest<'a>(folder: &Path, files: &'a [PathBuf]) -> Result<Option<&'a Path>> {
    let is_manifest = |path: &&PathBuf| {
        path.parent() == Some(folder)
            && matches!(name_parts(path).1.as_str(), "csv" | "tsv")
            && matches!(Kind::of(path), Ok(Some(Kind::Manifest)))
    };
    match files.iter().filter(is_manifest).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        ref several => {
            let names = listed(several.iter().filter_map(|path| path.file_name()?.to_str()));
            Err(Error::new(format!("the folder has several manifests; give one of {names}")))
        }
    }
}

/// Sub-folders are speakers if there are transcripts, and labels if not. Returns a note that says so.
fn name_by_folders(folder: &Path, utterances: &mut [Utterance]) -> Option<String> {
    let are_transcribed = utterances.iter().any(|utterance| utterance.text.is_some());
    let mut names = HashSet::new();
    for Utterance { path, text, speaker, .. } in utterances {
        let mut below = path.parent()?.strip_prefix(folder).ok()?.iter();
        let name = if are_transcribed { below.next_back() } else { below.next() };
        let name = name.and_then(|name| tidy(&name.to_string_lossy()));
        let slot = if are_transcribed { speaker } else { text };
        if slot.is_none() {
            names.extend(name.clone());
            *slot = name;
        }
    }
    let role = if are_transcribed { "speaker" } else { "label" };
    (!names.is_empty()).then(|| format!("the sub-folders name {}", counted(names.len(), role)))
}

impl Utterance {
    /// The files beside its recording in which a transcript is looked for. They need not exist.
    pub fn transcript_files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        self.beside(TRANSCRIPTS).chain(self.beside(GRIDS))
    }

    fn beside(&self, extensions: [&'static str; 4]) -> impl Iterator<Item = PathBuf> + use<> {
        let (path, stem) = (self.path.clone(), Self::of_file(&self.path).id);
        extensions
            .into_iter()
            .map(move |extension| path.with_file_name(format!("{stem}.{extension}")))
    }
}

/// A recording with the words of the text file that has its name or, failing that, of the TextGrid.
pub(super) fn with_transcript(path: &Path) -> Result<Vec<Utterance>> {
    let utterance = Utterance::of_file(path);
    let beside = |extensions| utterance.beside(extensions).find(|path| path.is_file());
    let text = beside(TRANSCRIPTS).map(read_text).transpose()?.and_then(|text| words(&text));
    match beside(GRIDS).filter(|_| text.is_none()) {
        Some(grid) => super::tiers::read(&grid, utterance),
        None => Ok(vec![Utterance { text, ..utterance }]),
    }
}

/// Without the times that start every line in HTK's, TIMIT's and Audacity's files.
fn words(text: &str) -> Option<String> {
    let rows: Vec<Vec<_>> =
        filled(text).map(|(_, line)| line.split_whitespace().collect()).collect();
    let is_timed = |row: &Vec<&str>| match row[..] {
        [start, end, _, ..] => {
            number::plain(start).zip(number::plain(end)).is_some_and(|(a, b)| {
                // Spoken digits are not times.
                a <= b && (b >= 1000.0 || end.contains('.'))
            })
        }
        _ => false,
    };
    let is_score = |field: &str| field.contains('.') && number::plain(field).is_some();
    let are_timed = rows.iter().all(is_timed);
    let fields = rows.iter().flat_map(|row| match row[..] {
        [_, _, _, score] if are_timed && is_score(score) => &row[2..3],
        _ if are_timed => &row[2..],
        _ => row,
    });
    tidy(&fields.copied().collect::<Vec<_>>().join(" "))
}
