//! Recordings with their transcripts and speakers, however they are laid out.

mod folder;
mod grids;
mod kaldi;
mod manifest;
mod tiers;
mod utterance;

use std::collections::{HashMap, HashSet};
use std::path::Path;

pub use grids::{Grid, write_grid};
pub use utterance::{Signal, Utterance};

use super::audio::is_audio;
use super::features::format_of;
use super::name_parts;
use crate::source::{Source, Text};
use crate::{Error, Format, Result};

/// Utterances in the order of their manifest, or of their paths. No recording has been read yet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Corpus {
    /// At least one. Their ids differ even when letter case is ignored, and can be file names.
    pub utterances: Vec<Utterance>,
    /// What the reader decided, for the user to see.
    pub notes: Vec<String>,
}

/// What a path leads to.
enum Kind {
    Folder,
    /// Audio, or one HTK file.
    Recording,
    Manifest,
    Archive,
    Script,
}

impl Kind {
    fn of(path: &Path) -> Result<Option<Self>> {
        if path.is_dir() {
            return Ok(Some(Self::Folder));
        }
        // Looking into a pipe would use it up.
        if path.exists() && !path.is_file() {
            return Ok(None);
        }
        let (source, extension) = (Source::open(path)?, name_parts(path).1);
        Ok(match format_of(&extension, source.block()) {
            _ if is_audio(source.block()) || folder::is_audio_extension(&extension) => {
                Some(Self::Recording)
            }
            Some(Format::Htk) => Some(Self::Recording),
            Some(Format::Kaldi) => Some(Self::Archive),
            Some(_) => Some(Self::Script),
            None => {
                manifest::is_manifest(Text::new(source).whole_lines()).then_some(Self::Manifest)
            }
        })
    }
}

/// Whether [`Corpus::read`] is the reader for a path: a folder, a recording, a manifest, or HTK or
/// Kaldi features. Only the start of a file is looked at.
pub fn is_speech(path: impl AsRef<Path>) -> bool {
    matches!(Kind::of(path.as_ref()), Ok(Some(_)))
}

impl Corpus {
    /// Lists the utterances of each path in turn.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut corpus = Self::default();
        for path in paths.iter().map(AsRef::as_ref) {
            corpus.add(path).map_err(|error| folder::placed(error, path))?;
        }
        if corpus.utterances.is_empty() {
            return Err(Error::new("no recording was given"));
        }
        make_distinct(corpus.utterances.iter_mut().map(|own| (&mut own.id, &*own.path)).collect());
        Ok(corpus)
    }

    fn add(&mut self, path: &Path) -> Result<()> {
        let before = self.utterances.len();
        match Kind::of(path)? {
            Some(Kind::Folder) => folder::read(path, self)?,
            Some(Kind::Recording) => self.utterances.extend(folder::with_transcript(path)?),
            Some(Kind::Manifest) => self.utterances.extend(manifest::read(path)?),
            Some(Kind::Archive) => self.utterances.extend(kaldi::read_archive(path)?),
            Some(Kind::Script) => self.utterances.extend(kaldi::read_script(path)?),
            None if utterance::is_array(path) => {
                self.utterances.extend(folder::with_transcript(path)?)
            }
            None if !path.is_file() => self.utterances.push(Utterance::of_file(path)),
            None => {
                return Err(Error::new(
                    "it is not a recording, a file of features, or a table with a column named audio",
                ));
            }
        }
        if self.utterances.len() == before {
            Err(Error::new("it lists no recordings"))
        } else {
            Ok(())
        }
    }
}

/// Ids that repeat get their folders' names before them and, if that is not enough, numbers after.
fn make_distinct(mut named: Vec<(&mut String, &Path)>) {
    let mut folders: HashMap<String, HashSet<_>> = HashMap::new();
    for (id, path) in &mut named {
        **id = id.replace(|c: char| c.is_control() || matches!(c, '/' | '\\' | ':'), "_");
        folders.entry(id.to_lowercase()).or_default().insert(path.parent().map(Path::to_owned));
    }
    for (id, path) in &mut named {
        let folder = path.parent().and_then(Path::file_name);
        if let Some(folder) = folder.filter(|_| folders[&id.to_lowercase()].len() > 1) {
            **id = format!("{}_{id}", folder.display());
        }
    }
    number_repeats(named.into_iter().map(|(id, _)| id));
}

/// Puts `-2`, `-3` and so on after an id that has occurred before in any letter case, and returns
/// whether there was one.
pub fn number_repeats<'a>(ids: impl IntoIterator<Item = &'a mut String>) -> bool {
    let mut taken: HashMap<String, usize> = HashMap::new();
    for id in ids {
        let stem = id.clone();
        while taken.contains_key(&id.to_lowercase()) {
            let uses = taken.entry(stem.to_lowercase()).or_default();
            *uses += 1;
            *id = format!("{stem}-{uses}");
        }
        taken.insert(id.to_lowercase(), 1);
    }
    taken.values().any(|&uses| uses > 1)
}
