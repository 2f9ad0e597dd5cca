//! How a recogniser is saved: a safetensors file with a JSON description and a network's layers.

use std::collections::HashMap;
use std::path::Path;

use hybrid::{Description, Estimator, Hybrid, Network, Outputs, Priors, Shape, Window};
use ndarray::Array2;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Result;

const DESCRIPTION: &str = "description";

/// Any cause of a failure to load.
pub(crate) type Fault = Box<dyn std::error::Error>;

/// A kind of file.
pub(crate) struct Container {
    /// What messages and the file's own header call it.
    pub kind: &'static str,
    /// The version that is written, and the latest that can be read. The description holds it.
    pub version: u32,
}

/// An opened file.
pub(crate) struct Contents<'a>(SafeTensors<'a>);

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

const LAYER: &str = "layer";

impl Container {
    fn format(&self) -> String {
        format!("markova {}", self.kind)
    }

    /// Whether bytes begin as such a file does, after the eight that give its header's length.
    pub fn holds(&self, bytes: &[u8]) -> bool {
        let signature = format!(r#"{{"__metadata__":{{"format":"{}""#, self.format());
        bytes.get(size_of::<u64>()..).is_some_and(|header| header.starts_with(signature.as_bytes()))
    }

    pub fn write(&self, description: &impl Serialize, layers: &[Array2<f32>]) -> Vec<u8> {
        let json = serde_json::to_vec(description).expect("it has no maps");
        let mut tensors = vec![(DESCRIPTION.to_owned(), Dtype::U8, vec![json.len()], json)];
        for (number, layer) in layers.iter().enumerate() {
            let bytes = layer.iter().flat_map(|weight| weight.to_le_bytes()).collect();
            tensors.push((format!("{LAYER}.{number}"), Dtype::F32, layer.shape().to_vec(), bytes));
        }
        let views = tensors.iter().map(|(name, dtype, shape, bytes)| {
            (name, TensorView::new(*dtype, shape.clone(), bytes).expect("the shape fits"))
        });
        let metadata = HashMap::from([("format".to_owned(), self.format())]);
        safetensors::serialize(views, Some(metadata)).expect("the header is small")
    }

    /// Checks the kind and the version, and hands the contents to `assemble`. `name` stands for the
    /// file in messages.
    pub fn read<T>(
        &self,
        name: &Path,
        bytes: &[u8],
        assemble: impl FnOnce(&Contents) -> Result<T, Fault>,
    ) -> Result<T> {
        let Self { kind, version: latest } = *self;
        let refuse = |reason: String| hmm_io::Error::new(reason).in_file(name);
        let damaged = |fault: Fault| {
            refuse(format!("the {kind} is cut short or damaged ({fault}); copy or train it again"))
        };
        if !self.holds(bytes) {
            return Err(refuse(format!("it is not a {kind}; `markova train` makes one")).into());
        }
        let contents =
            Contents(SafeTensors::deserialize(bytes).map_err(|fault| damaged(fault.into()))?);
        let Versioned { version } = contents.description().map_err(damaged)?;
        if !(1..=latest).contains(&version) {
            let reason = format!(
                "its format is version {version}, and this release reads 1 to {latest}; upgrade Markova"
            );
            return Err(refuse(reason).into());
        }
        Ok(assemble(&contents).map_err(damaged)?)
    }
}

impl Contents<'_> {
    pub fn description<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        Ok(serde_json::from_slice(self.0.tensor(DESCRIPTION)?.data())?)
    }

    pub fn hybrid(&self, description: Description) -> Result<Hybrid, Fault> {
        let layers = self.layers(LAYER, description.layers())?;
        Ok(Hybrid::from_parts(description, &layers)?)
    }

    /// The one perceptron of a file of version 1.
    pub fn perceptron(
        &self,
        window: Window,
        layers: usize,
        priors: Priors,
    ) -> Result<Hybrid, Fault> {
        let layers = self.layers("mlp", layers)?;
        let widths: Vec<_> = layers.iter().map(Array2::ncols).collect();
        let (&outputs, hidden) = widths.split_last().ok_or("it has no layers")?;
        let shape = Shape::new(layers[0].nrows().saturating_sub(1) / window.frames(), window, 1);
        let network = Network::from_layers(shape.mlp(hidden, outputs), &layers)?;
        Ok(Hybrid::new(vec![Estimator::new(network, Outputs::Tied(outputs))?], priors)?)
    }

    fn layers(&self, prefix: &str, count: usize) -> Result<Vec<Array2<f32>>, Fault> {
        let layer = |number| -> Result<_, Fault> {
            let tensor = self.0.tensor(&format!("{prefix}.{number}"))?;
            let (Dtype::F32, &[rows, columns]) = (tensor.dtype(), tensor.shape()) else {
                return Err(format!("layer {number} is not a matrix of 32-bit numbers").into());
            };
            let weights = tensor.data().as_chunks().0.iter().copied().map(f32::from_le_bytes);
            Ok(Array2::from_shape_vec((rows, columns), weights.collect())?)
        };
        (0..count).map(layer).collect()
    }
}
