//! The saved speech recogniser.

use std::path::Path;

use hmm_speech::SpeechModel;
use hybrid::{Hybrid, Priors, Window};
use serde::{Deserialize, Serialize};

use super::SpeechRecogniser;
use super::checkpoint::Unfinished;
use crate::Result;
use crate::container::{Container, Contents, Fault};

const FILE: Container = Container { kind: "speech recogniser", version: 2 };

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description<M> {
    version: u32,
    model: M,
    #[serde(skip_serializing_if = "Option::is_none")]
    hybrid: Option<hybrid::Description>,
    /// What version 1 has in its place.
    #[serde(skip_serializing)]
    mlp: Option<MlpDescription>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unfinished: Option<Unfinished>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MlpDescription {
    window: Window,
    layers: usize,
    priors: Priors,
}

impl SpeechRecogniser {
    /// Writes it as one file. An existing file is replaced only once the new one is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        save(&self.model, None, path.as_ref())
    }

    /// What [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        to_bytes(&self.model, None)
    }

    /// Reads and checks a file that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&path, &hmm_io::read_bytes(&path)?)
    }

    /// Whether bytes begin as a saved speech recogniser does.
    pub fn is_file(bytes: &[u8]) -> bool {
        FILE.holds(bytes)
    }

    /// As [`load`](Self::load), for bytes in memory. `name` stands for the file in messages.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: &[u8]) -> Result<Self> {
        Ok(Self { model: open(name.as_ref(), bytes)?.0 })
    }
}

pub(super) fn save(model: &SpeechModel, unfinished: Option<Unfinished>, path: &Path) -> Result<()> {
    Ok(hmm_io::write_atomically(path, |file| file.write_all(&to_bytes(model, unfinished)))?)
}

fn to_bytes(model: &SpeechModel, unfinished: Option<Unfinished>) -> Vec<u8> {
    let (hybrid, layers) = model.network.as_ref().map(Hybrid::to_parts).unzip();
    let description = Description { version: FILE.version, model, hybrid, mlp: None, unfinished };
    FILE.write(&description, &layers.unwrap_or_default())
}

pub(super) fn open(name: &Path, bytes: &[u8]) -> Result<(SpeechModel, Option<Unfinished>)> {
    FILE.read(name, bytes, |contents: &Contents| -> Result<_, Fault> {
        let Description::<SpeechModel> { mut model, hybrid, mlp, unfinished, .. } =
            contents.description()?;
        let old = mlp.map(|own| contents.perceptron(own.window, own.layers, own.priors));
        model.network = hybrid.map(|own| contents.hybrid(own)).or(old).transpose()?;
        model.check()?;
        Ok((model, unfinished))
    })
}
