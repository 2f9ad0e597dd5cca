//! From paths to a set, whatever kinds of file they name.

use std::path::{Path, PathBuf};

use hmm_io::htk::Source;
use rayon::prelude::*;

use super::{Member, ModelSet, file};
use crate::recogniser::Recogniser;
use crate::speech::SpeechRecogniser;
use crate::{Model, Result};

/// What some files hold.
#[derive(Debug)]
pub enum Content {
    /// Models.
    Models(ModelSet),
    /// No model: here are the files' bytes, which may be data.
    Other(Vec<(PathBuf, Vec<u8>)>),
}

enum Piece {
    Models(Vec<Member>),
    Definitions(String),
    Other(Vec<u8>),
}

struct File {
    path: PathBuf,
    /// Whether the user named it, and not just its folder.
    named: bool,
    piece: Piece,
}

impl Content {
    /// Reads files, and the files in folders. See [`ModelSet::load`].
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let paths: Vec<_> = paths.iter().map(AsRef::as_ref).collect();
        let named: std::collections::HashSet<_> = paths.iter().copied().collect();
        let read = |path: PathBuf| {
            let named = named.contains(&*path);
            Ok(File { piece: Piece::read(&path, named)?, named, path })
        };
        let files: Vec<Result<_>> = Self::files(&paths)?.into_par_iter().map(read).collect();
        let files = files.into_iter().collect::<Result<Vec<_>>>()?;
        if files.iter().any(|file| !matches!(file.piece, Piece::Other(_))) {
            return joined(files).map(Self::Models);
        }
        let bytes = |file: File| {
            if let Piece::Other(bytes) = file.piece { Some((file.path, bytes)) } else { None }
        };
        Ok(Self::Other(files.into_iter().filter_map(bytes).collect()))
    }

    /// The files that [`read`](Self::read) opens: a folder stands for its visible files, by name.
    pub fn files(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
        let expanded = paths.iter().map(AsRef::as_ref).map(|path| match path.is_dir() {
            true => {
                files_in(path).map_err(|error| hmm_io::Error::new(error.to_string()).in_file(path))
            }
            false => Ok(vec![path.to_owned()]),
        });
        Ok(expanded.collect::<Result<Vec<_>, _>>()?.concat())
    }
}

fn files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    let hidden = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    files.retain(|path| path.is_file() && !hidden(path));
    files.sort();
    if files.is_empty() { Err(std::io::Error::other("the folder has no files")) } else { Ok(files) }
}

impl ModelSet {
    /// Reads model files, sets of them, recognisers and HTK files as one set.
    ///
    /// HTK's macros, models and lists belong together. Of a folder it takes the files that define
    /// models or macros.
    pub fn load(paths: &[impl AsRef<Path>]) -> Result<Self> {
        match Content::read(paths)? {
            Content::Models(set) => Ok(set),
            Content::Other(_) => {
                paths.first().map_or(Ok(Self::default()), |path| not_models(path.as_ref()))
            }
        }
    }
}

fn not_models<T>(path: &Path) -> Result<T> {
    let reason = "it holds no model: give model files (JSON), a recogniser or HTK's definitions";
    Err(hmm_io::Error::new(reason).in_file(path).into())
}

impl Piece {
    /// JSON in a folder may be a command's result, which has no `format`.
    fn read(path: &Path, named: bool) -> Result<Self> {
        let bytes = hmm_io::read_bytes(path)?;
        let mut members = if Recogniser::is_file(&bytes) {
            ModelSet::of_classes(&Recogniser::from_bytes(path, &bytes)?)?.members
        } else if SpeechRecogniser::is_file(&bytes) {
            SpeechRecogniser::from_bytes(path, &bytes)?.units()?.members
        } else {
            let text = hmm_io::decode(&bytes);
            if (Source { path, text: &text }).has_definitions() {
                return Ok(Self::Definitions(text.into_owned()));
            } else if !text.trim_start().starts_with('{') || !named && !text.contains("\"format\"")
            {
                return Ok(Self::Other(bytes));
            } else if file::is_set(&text) {
                file::parse(path, &text)?
            } else {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                vec![Member::new(name, Model::parse(path, &text)?)]
            }
        };
        members.iter_mut().for_each(|member| member.source = Some(path.to_owned()));
        Ok(Self::Models(members))
    }
}

/// HTK's models take the place of its first file.
fn joined(files: Vec<File>) -> Result<ModelSet> {
    let has_htk = files.iter().any(|file| matches!(file.piece, Piece::Definitions(_)));
    let (mut members, mut texts, mut place) = (Vec::new(), Vec::new(), None);
    for File { path, named, piece } in files {
        match piece {
            Piece::Models(models) => members.extend(models),
            Piece::Definitions(text) => {
                place.get_or_insert(members.len());
                texts.push((path, text));
            }
            Piece::Other(_) if !named => {}
            Piece::Other(list) if has_htk => texts.push((path, hmm_io::decode(&list).into_owned())),
            Piece::Other(_) => return not_models(&path),
        }
    }
    if let Some(place) = place {
        let sources: Vec<_> = texts.iter().map(|(path, text)| Source { path, text }).collect();
        let htk = ModelSet::from_htk(&hmm_io::htk::ModelSet::parse(&sources)?)?;
        members.splice(place..place, htk.members);
    }
    Ok(ModelSet { members })
}
