//! The hybrid's part of a forecaster: the network that weighs the regimes, and the scale's weights.

use hmm_core::{Error, Result};
use hybrid::{Network, Shape, Strand, Units, Window};
use ndarray::Array2;
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::Estimator;
use crate::past::Past;

const WIDTH: usize = 16;
/// The rows of inputs that a recurrent net is run over.
const RECURRENT_MEMORY: usize = 16;
/// No output of a network, and no correction of a scale, is further from 0.
const FARTHEST: (f32, f64) = (30.0, 3.0);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub(crate) struct Gate {
    pub network: Network,
    /// The weight of each input in the logarithm of the scale.
    pub scaling: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    shape: Shape,
    layers: Vec<Vec<f32>>,
    scaling: Vec<f64>,
}

/// What a network's output multiplies a regime's odds by.
pub(crate) fn factor(output: f32) -> f64 {
    f64::from(output.clamp(-FARTHEST.0, FARTHEST.0)).exp()
}

/// The correction of a scale by some inputs, as a logarithm.
pub(crate) fn correction(scaling: &[f64], inputs: impl Iterator<Item = f64>) -> f64 {
    scaling
        .iter()
        .zip(inputs)
        .map(|(weight, input)| weight * input)
        .sum::<f64>()
        .clamp(-FARTHEST.1, FARTHEST.1)
}

/// A network that reads no row after the present one, and as yet favours no regime.
pub(crate) fn untrained(
    estimator: Estimator,
    inputs: usize,
    regimes: usize,
    rng: &mut dyn Rng,
) -> Result<Network> {
    let shape = Shape::new(inputs, Window { reach: 0, spacing: 1 }, 1);
    let shape = match estimator {
        Estimator::Rnn => shape.robinson(WIDTH, 1, 0, regimes),
        Estimator::Tdnn => {
            let first = shape.then(Units::Rectified, WIDTH, &[-1, 0]);
            first.then(Units::Rectified, WIDTH, &[-4, -2, 0]).then(Units::Linear, regimes, &[0])
        }
        _ => shape.mlp(&[WIDTH], regimes),
    };
    let mut layers = Network::random(shape.clone(), rng)?.layers();
    layers.last_mut().expect("there are layers").fill(0.0);
    Network::from_layers(shape, &layers)
}

impl Gate {
    /// The rows of inputs that a forecast reads, the present one included.
    pub fn memory(&self) -> usize {
        let shape = self.network.shape();
        let reach = |layer: &hybrid::Layer| {
            layer.taps.iter().map(|tap| usize::from(tap.offset.unsigned_abs())).max()
        };
        if shape.is_recurrent() {
            RECURRENT_MEMORY
        } else {
            1 + shape.layers.iter().filter_map(reach).sum::<usize>()
        }
    }

    /// Adds a past's inputs to the latest rows, and drops the row that is then too old.
    pub fn extend(&self, rows: &mut Vec<f32>, past: &Past) {
        rows.drain(..rows.len().saturating_sub((self.memory() - 1) * self.scaling.len()));
        rows.extend(past.inputs().map(|input| input as f32));
    }

    /// The size of the next error, as a share of the training data's.
    pub fn scale(&self, past: &Past) -> f64 {
        past.volatility() * correction(&self.scaling, past.inputs()).exp()
    }

    /// The factor of each regime, for each of some histories of as many rows.
    pub fn factors<'a>(&self, histories: impl Iterator<Item = &'a [f32]>) -> Array2<f64> {
        let strand = |features: &'a [f32]| Strand {
            utterance: 0,
            features,
            first: 0,
            rows: features.len() / self.scaling.len(),
        };
        let strands: Vec<_> = histories.map(strand).collect();
        let (outputs, rows) = (self.network.forward_strands(&strands), strands[0].rows);
        Array2::from_shape_fn((strands.len(), outputs.ncols()), |(at, regime)| {
            factor(outputs[[(at + 1) * rows - 1, regime]])
        })
    }
}

impl From<Gate> for Saved {
    fn from(Gate { network, scaling }: Gate) -> Self {
        let layers =
            network.layers().into_iter().map(|layer| layer.iter().copied().collect()).collect();
        Self { shape: network.shape().clone(), layers, scaling }
    }
}

impl TryFrom<Saved> for Gate {
    type Error = Error;

    fn try_from(Saved { shape, layers, scaling }: Saved) -> Result<Self> {
        let matrix = |(values, layer): (Vec<f32>, &hybrid::Layer)| {
            Array2::from_shape_vec((values.len() / layer.width.max(1), layer.width), values)
                .unwrap_or_default()
        };
        let layers: Vec<_> = layers.into_iter().zip(&shape.layers).map(matrix).collect();
        if scaling.len() != shape.columns {
            return Err(Error::InvalidModel(
                "its scale and its network read different inputs".into(),
            ));
        }
        Ok(Self { network: Network::from_layers(shape, &layers)?, scaling })
    }
}
