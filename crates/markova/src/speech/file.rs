//! The saved speech recogniser.

use std::path::Path;

use hmm_speech::SpeechModel;
use hybrid::{Hybrid, Mlp, Priors, Window};
use serde::{Deserialize, Serialize};

use super::SpeechRecogniser;
use super::checkpoint::Unfinished;
use crate::Result;
use crate::container::{Container, Contents, Fault};

const FILE: Container = Container { kind: "speech recogniser", version: 1 };

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description<M> {
    version: u32,
    model: M,
    #[serde(skip_serializing_if = "Option::is_none")]
    mlp: Option<MlpDescription>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unfinished: Option<Unfinished>,
}

#[derive(Serialize, Deserialize)]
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
    let layers = model.network.iter().flat_map(|own| own.estimator().network().layers());
    let layers: Vec<_> = layers.collect();
    let mlp = model.network.as_ref().map(|hybrid| MlpDescription {
        window: hybrid.estimator().window(),
        layers: layers.len(),
        priors: hybrid.priors().clone(),
    });
    let bytes = FILE.write(&Description { version: FILE.version, model, mlp, unfinished }, &layers);
    Ok(hmm_io::write_atomically(path, |file| file.write_all(&bytes))?)
}

pub(super) fn open(name: &Path, bytes: &[u8]) -> Result<(SpeechModel, Option<Unfinished>)> {
    FILE.read(name, bytes, |contents: &Contents| -> Result<_, Fault> {
        let Description::<SpeechModel> { mut model, mlp, unfinished, .. } =
            contents.description()?;
        if let Some(MlpDescription { window, layers, priors }) = mlp {
            model.network =
                Some(Hybrid::new(Mlp::new(window, contents.network(layers)?)?, priors)?);
        }
        model.check()?;
        Ok((model, unfinished))
    })
}
