//! The model so far, kept so that a training that was stopped can go on.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use hmm_speech::{Example, SpeechModel, Trainer};
use serde::{Deserialize, Serialize};

use super::{file, refuse};
use crate::Result;

/// Which training a model is part of, and how far that has come.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Unfinished {
    fingerprint: u64,
    stages: usize,
}

pub(super) struct Checkpoint<'a> {
    path: &'a Path,
    fingerprint: u64,
}

impl<'a> Checkpoint<'a> {
    pub fn new(path: &'a Path, trainer: &Trainer) -> Self {
        let mut hasher = DefaultHasher::new();
        let Trainer { examples, lexicon, units, front_end, seed, hybrid, .. } = trainer;
        let settings = format!(
            "{:?} {:?} {units:?} {seed} {}",
            lexicon.words(),
            front_end.map(|own| own.settings()),
            hybrid.is_some()
        );
        (env!("CARGO_PKG_VERSION"), settings).hash(&mut hasher);
        for Example { frames, words, speaker, copy_of } in *examples {
            (words, speaker, copy_of).hash(&mut hasher);
            frames.for_each(|value| hasher.write_u32(value.to_bits()));
        }
        Self { path, fingerprint: hasher.finish() }
    }

    /// The model and the number of stages behind it, if the file is from this very training. A
    /// file that is no checkpoint at all is refused, so that it is never overwritten.
    pub fn resume(&self) -> Result<Option<(SpeechModel, usize)>> {
        if !self.path.exists() {
            return Ok(None);
        }
        match file::open(self.path, &hmm_io::read_bytes(self.path)?) {
            Ok((model, Some(Unfinished { fingerprint, stages }))) => {
                Ok((fingerprint == self.fingerprint).then_some((model, stages)))
            }
            _ => refuse(format!(
                "{} is in the way of the training's checkpoint; move it",
                self.path.display()
            )),
        }
    }

    pub fn keep(&self, model: &SpeechModel, stages: usize) -> Result<()> {
        file::save(model, Some(Unfinished { fingerprint: self.fingerprint, stages }), self.path)
    }
}
