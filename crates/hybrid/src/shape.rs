//! What a network is made of. Every kind is a list of layers that read one another at offsets in time.

use hmm_core::{Error, Result};
use hmm_kernels::dense::SIDE;
use serde::{Deserialize, Serialize};

use crate::Window;

/// What a layer does to its weighted sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Units {
    /// Nothing: the output layer.
    Linear,
    /// max(x, 0), with dropout in training.
    Rectified,
    /// σ(x).
    Sigmoid,
    /// h + σ(a)·(tanh b − h), from two sums for each unit. h is the layer's own last output, which
    /// is its first tap. This is the light GRU of Ravanelli and others (2018), with a bounded state.
    Gated,
}

/// One of a layer's inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tap {
    /// The layer that it reads, counted from 0, or `None` for the window of frames.
    pub layer: Option<usize>,
    /// How many steps ahead it reads. Past either end it reads the end, except that a recurrent
    /// layer's state is 0 before its first step.
    pub offset: i16,
}

/// A layer. It is recurrent if it taps itself: at −1 it runs forwards, and at +1 backwards.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layer {
    /// Its kind of unit.
    pub units: Units,
    /// Their number.
    pub width: usize,
    /// What they read. Taps on the window come last.
    pub taps: Vec<Tap>,
}

/// The layers of a network, and how they see the frames.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    /// The values in a frame.
    pub columns: usize,
    /// The frames that a tap on the input sees.
    pub window: Window,
    /// The frames in one step of an offset. An utterance is so many interleaved strands that never
    /// meet, so training can take one of them for a share of the work.
    pub step: u8,
    /// The layers, each after those that it reads.
    pub layers: Vec<Layer>,
}

const INPUT: Option<usize> = None;

impl Shape {
    /// The most units in a layer, and the most values in a window.
    pub const MAX_WIDTH: usize = 1 << 18;
    /// The most weights. Training takes 12 bytes for each.
    pub const MAX_WEIGHTS: usize = 1 << 27;
    /// The most layers, the most taps of a layer, and the farthest offset.
    const MAX_COUNT: usize = 64;

    /// A shape with no layers yet.
    pub fn new(columns: usize, window: Window, step: u8) -> Self {
        Self { columns, window, step, layers: Vec::new() }
    }

    /// Bourlard's multilayer perceptron.
    pub fn mlp(self, hidden: &[usize], outputs: usize) -> Self {
        let shape =
            hidden.iter().fold(self, |shape, &width| shape.then(Units::Rectified, width, &[0]));
        shape.then(Units::Linear, outputs, &[0])
    }

    /// A time-delay network: after the first layer, a convolution of three taps for each dilation.
    pub fn tdnn(self, width: usize, dilations: &[i16], outputs: usize) -> Self {
        let convolve = |shape: Self, &d: &i16| shape.then(Units::Rectified, width, &[-d, 0, d]);
        let first = self.then(Units::Rectified, width, &[0]);
        dilations.iter().fold(first, convolve).then(Units::Linear, outputs, &[0])
    }

    /// Robinson's net: with z = [1; x; u], the outputs are Wz and the next state u is σ(Vz). A
    /// frame's outputs come `delay` steps after it. With `direction` −1 in place of 1, time runs
    /// backwards.
    pub fn robinson(self, width: usize, direction: i16, delay: i16, outputs: usize) -> Self {
        let z = |ahead: i16| [(Some(0), (ahead - 1) * direction), (INPUT, ahead * direction)];
        self.with(Units::Sigmoid, width, &z(0)).with(Units::Linear, outputs, &z(delay))
    }

    /// Gated recurrent layers in both directions, between two rectified ones.
    pub fn gated(self, width: usize, outputs: usize) -> Self {
        let half = (width / 2).next_multiple_of(SIDE);
        self.then(Units::Rectified, width, &[0])
            .with(Units::Gated, half, &[(Some(1), -1), (Some(0), 0)])
            .with(Units::Gated, half, &[(Some(2), 1), (Some(0), 0)])
            .with(Units::Rectified, width, &[(Some(0), 0), (Some(1), 0), (Some(2), 0)])
            .then(Units::Linear, outputs, &[0])
    }

    /// Adds a layer that reads the last one at some offsets.
    pub fn then(self, units: Units, width: usize, offsets: &[i16]) -> Self {
        let below = self.layers.len().checked_sub(1);
        self.with(units, width, &offsets.iter().map(|&offset| (below, offset)).collect::<Vec<_>>())
    }

    /// Adds a layer with any taps.
    pub fn with(mut self, units: Units, width: usize, taps: &[(Option<usize>, i16)]) -> Self {
        let taps = taps.iter().map(|&(layer, offset)| Tap { layer, offset }).collect();
        self.layers.push(Layer { units, width, taps });
        self
    }

    /// The width of the window, and of each layer.
    pub fn widths(&self) -> Vec<usize> {
        [self.width(INPUT)].into_iter().chain(self.layers.iter().map(|layer| layer.width)).collect()
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.layers.last().map_or(0, |last| last.width)
    }

    /// Whether some layer taps itself.
    pub fn is_recurrent(&self) -> bool {
        (0..self.layers.len()).any(|layer| self.direction(layer) != 0)
    }

    pub(crate) fn width(&self, layer: Option<usize>) -> usize {
        let window = || self.columns.saturating_mul(self.window.frames());
        layer.map_or_else(window, |layer| self.layers[layer].width)
    }

    /// The rows and columns of a layer's matrix: its inputs and a bias, and its sums.
    pub(crate) fn matrix(&self, layer: usize) -> (usize, usize) {
        let Layer { units, width, taps } = &self.layers[layer];
        let inputs: usize = taps.iter().map(|tap| self.width(tap.layer)).sum();
        (inputs + 1, if *units == Units::Gated { 2 * width } else { *width })
    }

    /// A layer's taps, each with the block of its inputs at which it begins.
    pub(crate) fn taps(&self, layer: usize) -> impl Iterator<Item = (Tap, usize)> {
        self.layers[layer].taps.iter().scan(0, |next, &tap| {
            let blocks = self.width(tap.layer).div_ceil(SIDE);
            Some((tap, std::mem::replace(next, *next + blocks)))
        })
    }

    /// 1 or −1 for a recurrent layer that runs forwards or backwards, and 0 for any other.
    pub(crate) fn direction(&self, layer: usize) -> i16 {
        let own = self.layers[layer].taps.iter().find(|tap| tap.layer == Some(layer));
        own.map_or(0, |tap| -tap.offset)
    }

    /// The most steps between an output and a hidden unit on which it depends, recurrence aside.
    pub(crate) fn reach(&self) -> usize {
        let farthest = |layer: &Layer| {
            let hidden = layer.taps.iter().filter(|tap| tap.layer.is_some());
            hidden.map(|tap| usize::from(tap.offset.unsigned_abs())).max().unwrap_or(0)
        };
        self.layers.iter().map(farthest).sum()
    }

    pub(crate) fn check(&self) -> Result<()> {
        let count = self.layers.len();
        let sound = |(at, Layer { units, width, taps }): (usize, &Layer)| {
            let own = || taps.iter().filter(|tap| tap.layer == Some(at));
            let near = |tap: &Tap| usize::from(tap.offset.unsigned_abs()) <= Self::MAX_COUNT;
            (1..=Self::MAX_COUNT).contains(&taps.len())
                && taps.iter().all(|tap| tap.layer <= Some(at) && near(tap))
                && taps.is_sorted_by_key(|tap| tap.layer.is_none())
                && own().count() <= 1
                && own().all(|tap| tap.offset.abs() == 1)
                && (*units == Units::Linear) == (at + 1 == count)
                && (*units != Units::Gated || taps[0].layer == Some(at) && width % SIDE == 0)
        };
        let widths = self.widths();
        let fault = if !(1..=Self::MAX_COUNT).contains(&count) || self.step == 0 {
            format!("a network needs from 1 to {} layers, and a step", Self::MAX_COUNT)
        } else if !widths.iter().all(|width| (1..=Self::MAX_WIDTH).contains(width)) {
            format!("a network's widths must be from 1 to {}, not {widths:?}", Self::MAX_WIDTH)
        } else if let Some(at) = self.layers.iter().enumerate().position(|layer| !sound(layer)) {
            format!("the units or the taps of layer {at} do not fit its place")
        } else if (0..count).map(|at| self.matrix(at)).map(|(a, b)| a * b).sum::<usize>()
            > Self::MAX_WEIGHTS
        {
            format!("layers of {widths:?} have more than {} weights", Self::MAX_WEIGHTS)
        } else {
            return Ok(());
        };
        Err(Error::InvalidModel(fault))
    }
}
