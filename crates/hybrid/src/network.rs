//! A feed-forward network: rectified linear layers under a softmax.

use hmm_core::{Error, Result};
use hmm_kernels::dense::{SIDE, Strip, Weights};
use ndarray::{Array2, ArrayView2};
use rand::{Rng, RngExt};
use rayon::prelude::*;

/// Fully connected layers in `f32` that turn rows of inputs into log posteriors.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub(crate) layers: Vec<Weights>,
}

impl Network {
    /// The widest layer, inputs and outputs included.
    pub const MAX_WIDTH: usize = 1 << 16;
    /// The most weights of a new network. Training takes 12 bytes for each.
    pub const MAX_WEIGHTS: usize = 1 << 27;

    /// A network with He's random weights, whose `widths` run from the inputs to the outputs.
    pub fn random(widths: &[usize], rng: &mut dyn Rng) -> Result<Self> {
        check_widths(widths)?;
        let weights: usize = widths.array_windows().map(|[inputs, outputs]| inputs * outputs).sum();
        if weights > Self::MAX_WEIGHTS {
            return Err(Error::Unsupported(format!(
                "layers of {widths:?} have {weights} weights, and the limit is {}; use narrower ones",
                Self::MAX_WEIGHTS
            )));
        }
        let layers = widths.array_windows().map(|&[inputs, outputs]| {
            let bound = (6.0 / inputs as f32).sqrt();
            let draw = |(row, _)| if row < inputs { rng.random_range(-bound..bound) } else { 0.0 };
            Weights::pack(Array2::from_shape_fn((inputs + 1, outputs), draw).view())
        });
        Ok(Self { layers: layers.collect() })
    }

    /// A network from the matrices that [`layers`](Self::layers) gives.
    pub fn from_layers(layers: &[Array2<f32>]) -> Result<Self> {
        let inputs = layers.first().map_or(0, |first| first.nrows().saturating_sub(1));
        let widths: Vec<_> = [inputs].into_iter().chain(layers.iter().map(Array2::ncols)).collect();
        check_widths(&widths)?;
        for (number, (layer, inputs)) in layers.iter().zip(widths).enumerate() {
            if layer.nrows() != inputs + 1 || !layer.iter().all(|weight| weight.is_finite()) {
                return Err(Error::InvalidModel(format!(
                    "layer {number} needs finite weights for {inputs} inputs and a bias"
                )));
            }
        }
        Ok(Self { layers: layers.iter().map(|layer| Weights::pack(layer.view())).collect() })
    }

    /// Each layer as a matrix with a column for each output: a row for each input, then the biases.
    pub fn layers(&self) -> Vec<Array2<f32>> {
        self.layers.iter().map(Weights::unpack).collect()
    }

    /// The widths, from the inputs to the outputs.
    pub fn widths(&self) -> Vec<usize> {
        [self.inputs()].into_iter().chain(self.layers.iter().map(Weights::outputs)).collect()
    }

    /// The width of an input row.
    pub fn inputs(&self) -> usize {
        self.layers[0].inputs()
    }

    /// The number of posteriors for each row.
    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].outputs()
    }

    /// The log posteriors (rows × outputs) of a batch (rows × inputs).
    pub fn forward(&self, batch: ArrayView2<f32>) -> Result<Array2<f32>> {
        self.check(batch)?;
        Ok(self.forward_rows(batch.nrows(), &rows_of(batch)))
    }

    pub(crate) fn check(&self, batch: ArrayView2<f32>) -> Result<()> {
        if batch.ncols() == self.inputs() {
            return Ok(());
        }
        Err(Error::Columns { expected: self.inputs(), found: batch.ncols() })
    }

    /// The log posteriors of rows that are made on demand.
    pub(crate) fn forward_rows(&self, rows: usize, source: &RowSource) -> Array2<f32> {
        /// Strips that share one set of buffers, at the least.
        const STRIPS_IN_A_TASK: usize = 4;
        let outputs = self.outputs();
        let mut result = vec![0.0; rows * outputs];
        let strips = result.par_chunks_mut(SIDE * outputs).enumerate();
        strips.with_min_len(STRIPS_IN_A_TASK).for_each_init(
            || Activations::new(self),
            |activations, (strip, result)| {
                activations.load(strip * SIDE, result.len() / outputs, source);
                let log_posteriors = activations.forward(self, 0.0, || 0);
                for (row, result) in result.chunks_mut(outputs).enumerate() {
                    log_posteriors.read_row(row, result);
                }
            },
        );
        Array2::from_shape_vec((rows, outputs), result).expect("whole rows")
    }
}

fn check_widths(widths: &[usize]) -> Result<()> {
    if widths.len() >= 2 && widths.iter().all(|width| (1..=Network::MAX_WIDTH).contains(width)) {
        return Ok(());
    }
    Err(Error::InvalidModel(format!(
        "a network needs at least two widths, each from 1 to {}, but has {widths:?}",
        Network::MAX_WIDTH
    )))
}

/// Writes the input row of a given number.
pub(crate) type RowSource<'a> = dyn Fn(usize, &mut [f32]) + Sync + 'a;

pub(crate) fn rows_of(batch: ArrayView2<'_, f32>) -> impl Fn(usize, &mut [f32]) + Sync {
    move |row, values| match batch.row(row).to_slice() {
        Some(row) => values.copy_from_slice(row),
        None => batch.row(row).assign_to(values),
    }
}

/// What each layer makes of one strip of rows.
#[derive(Clone, Debug)]
pub(crate) struct Activations {
    /// The inputs, then each layer's outputs.
    pub strips: Vec<Strip>,
    row: Vec<f32>,
}

impl Activations {
    pub fn new(network: &Network) -> Self {
        let strips = network.widths().into_iter().map(Strip::new).collect();
        Self { strips, row: vec![0.0; network.inputs()] }
    }

    pub fn load(&mut self, first: usize, rows: usize, source: &RowSource) {
        for row in 0..rows {
            source(first + row, &mut self.row);
            self.strips[0].set_last_row(row, &self.row);
        }
    }

    /// Runs the layers and returns the log posteriors. `seed` picks each layer's dropped units.
    pub fn forward(
        &mut self,
        network: &Network,
        dropout: f32,
        mut seed: impl FnMut() -> u32,
    ) -> &mut Strip {
        let top = network.layers.len();
        for (number, layer) in network.layers.iter().enumerate() {
            let (below, above) = self.strips.split_at_mut(number + 1);
            layer.forward(&below[number], &mut above[0]);
            if number + 1 < top {
                above[0].rectify(dropout, seed());
            }
        }
        self.strips[top].log_softmax();
        &mut self.strips[top]
    }
}
