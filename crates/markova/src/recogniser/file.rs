//! The saved recogniser: a safetensors file that holds a JSON description and the network's layers.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use hmm_core::{Dynamics, Emission};
use hybrid::{Estimator as _, Hybrid, Mlp, Priors, Window};
use ndarray::Array2;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::front_end::FrontEnd;
use super::scaler::Scaler;
use super::{Class, Layout, Network, Recogniser};
use crate::Result;

/// The version of the format that is written, and the latest that can be read.
const VERSION: u32 = 1;
/// The one entry of the container's metadata.
const FORMAT: (&str, &str) = ("format", "markova recogniser");
/// How the header begins, after the eight bytes that give its length.
const SIGNATURE: &[u8] = br#"{"__metadata__":{"format":"markova recogniser""#;
const DESCRIPTION: &str = "description";

/// Any cause of a failure to load.
type Fault = Box<dyn std::error::Error>;

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    version: u32,
    layout: Layout,
    front_end: FrontEnd,
    classes: Vec<Class>,
    sharpness: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    mlp: Option<MlpDescription>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct MlpDescription {
    scaler: Scaler,
    window: Window,
    layers: usize,
    priors: Priors,
    sharpness: f64,
}

fn layer_name(number: usize) -> String {
    format!("mlp.{number}")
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
        bytes.get(size_of::<u64>()..).is_some_and(|header| header.starts_with(SIGNATURE))
    }

    /// What [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Self { layout, front_end, classes, sharpness, network } = self.clone();
        let layers =
            network.as_ref().map_or_else(Vec::new, |own| own.hybrid.estimator().network().layers());
        let mlp = network.map(|Network { scaler, hybrid, sharpness }| MlpDescription {
            scaler,
            window: hybrid.estimator().window(),
            layers: layers.len(),
            priors: hybrid.priors().clone(),
            sharpness,
        });
        let description =
            Description { version: VERSION, layout, front_end, classes, sharpness, mlp };
        let json = serde_json::to_vec(&description).expect("it has no maps");
        let mut tensors = vec![(DESCRIPTION.to_owned(), Dtype::U8, vec![json.len()], json)];
        for (number, layer) in layers.iter().enumerate() {
            let bytes = layer.iter().flat_map(|weight| weight.to_le_bytes()).collect();
            tensors.push((layer_name(number), Dtype::F32, layer.shape().to_vec(), bytes));
        }
        let views = tensors.iter().map(|(name, dtype, shape, bytes)| {
            (name, TensorView::new(*dtype, shape.clone(), bytes).expect("the shape fits"))
        });
        let metadata = HashMap::from([(FORMAT.0.to_owned(), FORMAT.1.to_owned())]);
        safetensors::serialize(views, Some(metadata)).expect("the header is small")
    }

    /// As [`load`](Self::load), for bytes in memory. `name` stands for the file in messages.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: &[u8]) -> Result<Self> {
        let refuse = |reason: String| hmm_io::Error::new(reason).in_file(&name);
        let damaged = |fault: Fault| {
            refuse(format!(
                "the recogniser is cut short or damaged ({fault}); copy or train it again"
            ))
        };
        if !Self::is_file(bytes) {
            return Err(refuse("it is not a recogniser; `markova train` makes one".into()).into());
        }
        let tensors = SafeTensors::deserialize(bytes).map_err(|fault| damaged(fault.into()))?;
        let Versioned { version } = description(&tensors).map_err(damaged)?;
        if !(1..=VERSION).contains(&version) {
            let reason = format!(
                "its format is version {version}, and this release reads 1 to {VERSION}; upgrade Markova"
            );
            return Err(refuse(reason).into());
        }
        Ok(Self::assemble(&tensors).map_err(damaged)?)
    }

    fn assemble(tensors: &SafeTensors) -> Result<Self, Fault> {
        let Description { layout, front_end, classes, sharpness, mlp, .. } = description(tensors)?;
        let network = mlp.map(|mlp| mlp.assemble(tensors)).transpose()?;
        let recogniser = Self { layout, front_end, classes, sharpness, network };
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
        require(self.sharpness > 0.0, "its sharpness is not positive")?;
        let fits = |Network { scaler, hybrid, sharpness }: &Network| {
            let shape = (hybrid.estimator().columns(), hybrid.estimator().densities());
            scaler.is_valid(width) && *sharpness > 0.0 && shape == (width, states * names.len())
        };
        require(
            self.network.iter().all(fits),
            "its network does not fit its classes or its front end",
        )
    }
}

fn description<T: serde::de::DeserializeOwned>(tensors: &SafeTensors) -> Result<T, Fault> {
    Ok(serde_json::from_slice(tensors.tensor(DESCRIPTION)?.data())?)
}

impl MlpDescription {
    fn assemble(self, tensors: &SafeTensors) -> Result<Network, Fault> {
        let layer = |number| -> Result<_, Fault> {
            let tensor = tensors.tensor(&layer_name(number))?;
            let (Dtype::F32, &[rows, columns]) = (tensor.dtype(), tensor.shape()) else {
                return Err(format!("layer {number} is not a matrix of 32-bit numbers").into());
            };
            let weights = tensor.data().as_chunks().0.iter().copied().map(f32::from_le_bytes);
            Ok(Array2::from_shape_vec((rows, columns), weights.collect())?)
        };
        let layers = (0..self.layers).map(layer).collect::<Result<Vec<_>, _>>()?;
        let mlp = Mlp::new(self.window, hybrid::Network::from_layers(&layers)?)?;
        Ok(Network {
            scaler: self.scaler,
            hybrid: Hybrid::new(mlp, self.priors)?,
            sharpness: self.sharpness,
        })
    }
}
