//! The saved recogniser.

use std::collections::HashSet;
use std::path::Path;

use hmm_core::{Dynamics, Emission};
use hybrid::{Priors, Window};
use serde::{Deserialize, Serialize};

use super::front_end::FrontEnd;
use super::scaler::Scaler;
use super::{Class, Layout, Network, Recogniser};
use crate::Result;
use crate::container::{Container, Contents, Fault};

const FILE: Container = Container { kind: "recogniser", version: 2 };

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    version: u32,
    layout: Layout,
    front_end: FrontEnd,
    classes: Vec<Class>,
    sharpness: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    network: Option<NetworkDescription>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejection: Option<super::rejection::Rejection>,
    /// What version 1 has in its place.
    #[serde(skip_serializing)]
    mlp: Option<MlpDescription>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct NetworkDescription {
    scaler: Scaler,
    hybrid: hybrid::Description,
    sharpness: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MlpDescription {
    scaler: Scaler,
    window: Window,
    layers: usize,
    priors: Priors,
    sharpness: f64,
}

impl Recogniser {
    /// Writes it as one file. An existing file is replaced only once the new one is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(hmm_io::write_atomically(path, |file| file.write_all(&self.to_bytes()))?)
    }

    /// Reads and checks a file that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&path, &hmm_io::read_bytes(&path)?)
    }

    /// Whether bytes begin as a saved recogniser does.
    pub fn is_file(bytes: &[u8]) -> bool {
        FILE.holds(bytes)
    }

    /// What [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Self { layout, front_end, classes, sharpness, network, rejection } = self.clone();
        let described = network.map(|Network { scaler, hybrid, sharpness }| {
            let (hybrid, layers) = hybrid.to_parts();
            (NetworkDescription { scaler, hybrid, sharpness }, layers)
        });
        let ((network, layers), version) = (described.unzip(), FILE.version);
        let description = Description {
            version,
            layout,
            front_end,
            classes,
            sharpness,
            network,
            rejection,
            mlp: None,
        };
        FILE.write(&description, &layers.unwrap_or_default())
    }

    /// As [`load`](Self::load), for bytes in memory. `name` stands for the file in messages.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: &[u8]) -> Result<Self> {
        FILE.read(name.as_ref(), bytes, Self::assemble)
    }

    fn assemble(contents: &Contents) -> Result<Self, Fault> {
        let Description { layout, front_end, classes, sharpness, network, rejection, mlp, .. } =
            contents.description()?;
        let network = match (network, mlp) {
            (Some(NetworkDescription { scaler, hybrid, sharpness }), _) => {
                Some(Network { scaler, hybrid: contents.hybrid(hybrid)?, sharpness })
            }
            (None, Some(MlpDescription { scaler, window, layers, priors, sharpness })) => {
                Some(Network {
                    scaler,
                    hybrid: contents.perceptron(window, layers, priors)?,
                    sharpness,
                })
            }
            (None, None) => None,
        };
        let recogniser = Self { layout, front_end, classes, sharpness, network, rejection };
        recogniser.check()?;
        Ok(recogniser)
    }

    /// Checks that the parts, each valid alone, fit together.
    fn check(&self) -> Result<(), &'static str> {
        let require = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
        let names: HashSet<_> = self.classes().collect();
        require(
            names.len() >= 2 && names.len() == self.classes.len(),
            "it needs two or more classes with different names",
        )?;
        require(self.front_end.is_valid(self.layout.columns.len()), "its front end is invalid")?;
        let (states, width) = (self.states(), self.front_end.width());
        let fits = |Class { model, sequences, .. }: &Class| {
            let plain = model.ties().is_none() && *model.dynamics() == Dynamics::Markov;
            plain
                && *sequences > 0
                && (model.states(), model.emission().columns()) == (states, width)
        };
        require(
            self.classes.iter().all(fits),
            "its class models do not fit each other or its front end",
        )?;
        require(
            self.rejection.iter().all(|own| own.fits(width, names.len())),
            "its background does not fit its features",
        )?;
        require(self.sharpness > 0.0, "its sharpness is not positive")?;
        let fits = |Network { scaler, hybrid, sharpness }: &Network| {
            scaler.is_valid(width)
                && *sharpness > 0.0
                && (hybrid.columns(), hybrid.densities()) == (width, states * names.len())
                && hybrid.segmental.as_ref().is_none_or(|net| net.units() == names.len())
        };
        require(
            self.network.iter().all(fits),
            "its network does not fit its classes or its front end",
        )
    }
}
