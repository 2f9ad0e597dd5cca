//! Writing frames and labels in other tools' formats.

pub mod frames;
pub mod labels;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use markova::io::speech::{self, name_parts};
use serde_json::json;

use crate::{Global, destination, output};

/// What a file that is not a model holds.
pub enum Kind {
    Frames,
    Labels,
    Audio,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        let is_data = matches!(name_parts(path).1.as_str(), "npy" | "csv" | "tsv" | "ts");
        if speech::is_labels(path) {
            Some(Self::Labels)
        } else if is_data || speech::is_features(path) {
            Some(Self::Frames)
        } else {
            (path.is_file() && speech::is_speech(path)).then_some(Self::Audio)
        }
    }
}

/// A kind of file to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Form {
    /// Models
    Json,
    /// Models, or the frames of one recording
    Htk,
    /// Frames as a NumPy array
    Npy,
    /// Frames or labels as a table
    Csv,
    /// Frames as a Kaldi archive
    #[value(alias = "kaldi")]
    Ark,
    /// Labels as an HTK master label file
    Mlf,
    /// The labels of one recording, for HTK
    Lab,
    /// Labels as NIST's time-marked words
    Ctm,
    /// The labels of one recording, for Praat
    Textgrid,
}

impl Form {
    /// The form that a file's name calls for.
    pub fn of(path: &Path) -> Option<Self> {
        match name_parts(path).1.as_str() {
            "mfc" | "mfcc" | "fbk" | "plp" | "fea" => Some(Self::Htk),
            "tsv" => Some(Self::Csv),
            "rec" => Some(Self::Lab),
            other => Self::from_str(other, true).ok(),
        }
    }

    fn extension(self) -> String {
        match self {
            Self::Textgrid => "TextGrid".into(),
            _ => self.to_possible_value().expect("none is hidden").get_name().into(),
        }
    }
}

/// One file for all recordings, or a folder with a file for each.
pub struct Target<'a> {
    path: &'a Path,
    form: Form,
    is_folder: bool,
}

impl<'a> Target<'a> {
    /// The first of the `suitable` forms is the one for a folder, unless another is asked for.
    fn new(path: &'a Path, asked: Option<Form>, suitable: &[Form], content: &str) -> Result<Self> {
        let name = path.to_string_lossy();
        let is_folder = path.is_dir() || name.ends_with(std::path::is_separator);
        ensure!(!name.ends_with(".gz"), "{name}: leave out .gz, and compress the file afterwards");
        let form = asked.or(if is_folder { Some(suitable[0]) } else { Form::of(path) });
        let form = form.filter(|form| suitable.contains(form)).with_context(|| {
            let forms: Vec<_> = suitable.iter().map(|form| form.extension()).collect();
            format!(
                "{name}: {content} can be written as .{}; end the name so, choose with --to, or \
                 end it with / for a folder",
                forms.join(", .")
            )
        })?;
        Ok(Self { path, form, is_folder })
    }

    /// Refuses, before any work, what could not be written or would replace an input.
    fn check(&self, ids: &[&str], inputs: &[&Path], beside: Option<&Path>) -> Result<()> {
        let name = self.path.display();
        if !self.is_folder {
            let holds_one = matches!(self.form, Form::Htk | Form::Lab | Form::Textgrid);
            ensure!(
                !holds_one || ids.len() == 1,
                "{name}: such a file holds one recording, and there are {}; give a folder, \
                 ending in /, with --to {}",
                ids.len(),
                self.form.extension().to_lowercase()
            );
            return destination::check(&[Some(self.path), beside], inputs);
        }
        let inputs: HashSet<_> =
            inputs.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let mut taken = HashSet::new();
        for file in ids.iter().map(|id| self.file(id)) {
            let is_input = file.canonicalize().is_ok_and(|file| inputs.contains(&file));
            ensure!(!is_input, "{}: it is an input and would be overwritten", file.display());
            let is_new = taken.insert(file.to_string_lossy().to_lowercase());
            ensure!(is_new, "{}: two recordings have this name; write one file", file.display());
        }
        Ok(())
    }

    /// A recording's file in the folder. Its id comes from a file, and must not lead out.
    fn file(&self, id: &str) -> PathBuf {
        let stem = id.replace(|c: char| c.is_control() || matches!(c, '/' | '\\' | ':'), "_");
        self.path.join(format!("{stem}.{}", self.form.extension()))
    }

    /// Each file, with the range of the recordings that it holds.
    fn files(&self, ids: &[&str]) -> Result<Vec<(PathBuf, std::ops::Range<usize>)>> {
        if !self.is_folder {
            return Ok(vec![(self.path.into(), 0..ids.len())]);
        }
        std::fs::create_dir_all(self.path)
            .with_context(|| format!("{}: the folder cannot be made", self.path.display()))?;
        Ok(ids.iter().enumerate().map(|(at, id)| (self.file(id), at..at + 1)).collect())
    }

    /// Says how many frames or labels were written for each recording.
    fn report(&self, ids: &[&str], what: &str, counts: &[usize], global: &Global) -> Result<()> {
        let path = self.path.to_string_lossy();
        if global.json {
            return output::print_json(&json!({"ids": ids, what: counts, "output": path}));
        }
        let (total, plural) = (counts.iter().sum::<usize>(), if ids.len() == 1 { "" } else { "s" });
        output::print(format_args!(
            "wrote {total} {what} of {} recording{plural} to {path}",
            ids.len()
        ))
    }
}
