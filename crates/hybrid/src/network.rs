//! A network's weights, and its outputs for an utterance.

use hmm_core::{Error, Result};
use hmm_kernels::dense::{SIDE, Weights};
use ndarray::{Array2, ArrayView2, Axis};
use rand::{Rng, RngExt};
use rayon::prelude::*;

use crate::tape::Tape;
use crate::window::check_features;
use crate::{Shape, Strand, Units};

/// Long utterances are cut into pieces of so many steps, which threads share.
const PIECE: usize = 128;
/// A recurrent network runs for so many more steps on each side of a piece.
const MEMORY: usize = 32;

/// Layers of some [`Shape`], in `f32`.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    shape: Shape,
    pub(crate) weights: Vec<Weights>,
}

impl Network {
    /// A network with random weights, sized so that each layer passes on about what it gets.
    pub fn random(shape: Shape, rng: &mut dyn Rng) -> Result<Self> {
        shape.check()?;
        let layer = |at: usize| {
            let (rows, sums) = shape.matrix(at);
            let gain = match shape.layers[at].units {
                Units::Rectified | Units::Sigmoid => 2.0,
                Units::Gated | Units::Linear => 1.0,
            };
            let bound = (3.0 * gain / (rows - 1) as f32).sqrt();
            let draw =
                |(row, _)| if row + 1 < rows { rng.random_range(-bound..bound) } else { 0.0 };
            Array2::from_shape_fn((rows, sums), draw)
        };
        let layers: Vec<_> = (0..shape.layers.len()).map(layer).collect();
        Self::from_layers(shape, &layers)
    }

    /// A network from the matrices that [`layers`](Self::layers) gives.
    pub fn from_layers(shape: Shape, layers: &[Array2<f32>]) -> Result<Self> {
        shape.check()?;
        let pack = |at: usize| {
            let fits = |own: &&Array2<f32>| own.dim() == shape.matrix(at);
            let layer = layers.get(at).filter(fits).filter(|own| own.iter().all(|x| x.is_finite()));
            let layer = layer.ok_or_else(|| {
                Error::InvalidModel(format!(
                    "layer {at} needs {:?} finite weights",
                    shape.matrix(at)
                ))
            })?;
            let rows = padded_rows(&shape, at);
            let mut padded = Array2::zeros((rows[rows.len() - 1] + 1, layer.ncols()));
            rows.into_iter()
                .zip(layer.rows())
                .for_each(|(row, own)| padded.row_mut(row).assign(&own));
            Ok(Weights::pack(padded.view()))
        };
        let weights = (0..shape.layers.len()).map(pack).collect::<Result<_>>()?;
        Ok(Self { shape, weights })
    }

    /// Each layer as a matrix with a column for each sum: a row for each value of each tap in turn,
    /// then the biases.
    pub fn layers(&self) -> Vec<Array2<f32>> {
        let unpack = |(at, weights): (_, &Weights)| {
            weights.unpack().select(Axis(0), &padded_rows(&self.shape, at))
        };
        self.weights.iter().enumerate().map(unpack).collect()
    }

    /// What it is made of.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The outputs (frames × outputs) for one utterance, whose values must be finite. In a long one,
    /// a recurrent network remembers at least 32 steps.
    pub fn forward(&self, features: ArrayView2<f32>) -> Result<Array2<f32>> {
        check_features(features, self.shape.columns)?;
        let (features, frames) = (features.as_standard_layout(), features.nrows());
        let values = features.as_slice().expect("the standard layout");
        let (step, width) = (usize::from(self.shape.step), self.shape.outputs());
        let (piece, margin) = match (self.shape.is_recurrent(), self.shape.reach()) {
            (true, reach) => (PIECE, MEMORY + reach),
            (false, 0) => (SIDE, 0),
            (false, reach) => (PIECE, reach),
        };
        let pieces_at_once = if self.shape.is_recurrent() { (SIDE / step).max(1) } else { 1 };
        let mut result = vec![0.0; frames * width];
        let span = pieces_at_once * piece * step;
        let tasks = result.par_chunks_mut(span * width).enumerate();
        tasks.with_min_len(PIECE / piece).for_each_init(Tape::default, |tape, (task, result)| {
            let starts = (0..result.len() / width).filter(|frame| frame % (piece * step) < step);
            let starts: Vec<_> = starts.collect();
            for starts in starts.chunks(SIDE) {
                let lead = |start: usize| margin.min((task * span + start) / step);
                let strand = |&start: &usize| {
                    let first = task * span + start - lead(start) * step;
                    let rows = (frames - first).div_ceil(step).min(lead(start) + piece + margin);
                    Strand { utterance: 0, features: values, first, rows }
                };
                tape.forward(self, &starts.iter().map(strand).collect::<Vec<_>>(), None);
                for (at, &start) in starts.iter().enumerate() {
                    let rows = result.chunks_mut(width).skip(start).step_by(step).take(piece);
                    tape.read(at, lead(start), rows);
                }
            }
        });
        Ok(Array2::from_shape_vec((frames, width), result).expect("whole rows"))
    }

    /// The outputs of many short strands, one after another (rows × outputs). Their features must be
    /// finite frames of the right width.
    pub fn forward_strands(&self, strands: &[Strand]) -> Array2<f32> {
        let (width, rows) = (self.shape.outputs(), strands.iter().map(|own| own.rows).sum());
        let mut result = vec![0.0; rows * width];
        let mut rest = &mut result[..];
        let task = |strands: &[Strand]| {
            let rows: usize = strands.iter().map(|own| own.rows).sum();
            rest.split_off_mut(..rows * width).expect("there is room for all")
        };
        let results: Vec<_> = strands.chunks(SIDE).map(task).collect();
        let tasks = strands.par_chunks(SIDE).zip(results);
        tasks.for_each_init(Tape::default, |tape, (strands, result)| {
            tape.forward(self, strands, None);
            let mut rows = result.chunks_mut(width);
            for (at, strand) in strands.iter().enumerate() {
                tape.read(at, 0, rows.by_ref().take(strand.rows));
            }
        });
        Array2::from_shape_vec((rows, width), result).expect("whole rows")
    }
}

/// Where a layer's rows lie once each tap begins a block. The last is the biases'.
fn padded_rows(shape: &Shape, layer: usize) -> Vec<usize> {
    let taps = shape.taps(layer);
    let rows = taps.flat_map(|(tap, block)| block * SIDE..block * SIDE + shape.width(tap.layer));
    let mut rows: Vec<_> = rows.collect();
    rows.push(rows[rows.len() - 1] + 1);
    rows
}
