//! Short-time spectra through a bank of filters.
//!
//! Each lane of a vector holds one frame, so that the Fourier transform needs no shuffle and a
//! frame's result does not depend on its neighbours.

mod fft;

use fft::Fft;
use ndarray::Array2;

use crate::{math, simd::*, vectorised};

const LANES: usize = 16;

/// The fewest samples in a frame.
pub const SHORTEST_FRAME: usize = LANES;

/// What to do to each frame, in this order, after subtracting its mean.
#[derive(Clone, Debug)]
pub struct Design {
    /// The samples from the start of one frame to that of the next.
    pub shift: usize,
    /// The share of the sample before that is taken from each sample.
    pub pre_emphasis: f32,
    /// A factor for each sample. The frame is then padded with zeros to a power of two.
    pub window: Vec<f32>,
    /// For each filter, the bins of the power spectrum that it adds up, with their weights.
    pub filters: Vec<Vec<(usize, f32)>>,
    /// A matrix, outputs × filters, to apply to the logarithms of those sums.
    pub projection: Option<Array2<f32>>,
}

/// The results for some frames.
#[derive(Clone, Debug)]
pub struct Spectra {
    /// A row of outputs for each frame.
    pub outputs: Array2<f32>,
    /// The mean logarithm of each frame's filters.
    pub levels: Vec<f32>,
    /// Each frame's sum of squares about its mean.
    pub energies: Vec<f32>,
}

/// A [`Design`] with its tables.
#[derive(Clone, Debug)]
pub struct Analyser {
    /// Its filters name the transform's lines instead of bins.
    design: Design,
    fft: Fft,
}

impl Analyser {
    /// # Panics
    /// If the window is shorter than [`SHORTEST_FRAME`], or a bin is not below half the padded
    /// length.
    pub fn new(mut design: Design) -> Self {
        assert!(design.window.len() >= SHORTEST_FRAME);
        let fft = Fft::new(design.window.len().next_power_of_two());
        design.filters.iter_mut().flatten().for_each(|(bin, _)| *bin = fft.line_of(*bin));
        Self { design, fft }
    }

    /// Analyses every frame that lies wholly within the samples.
    pub fn analyse(&self, samples: &[f32]) -> Spectra {
        let Design { shift, window, filters, projection, .. } = &self.design;
        let frames = samples.len().checked_sub(window.len()).map_or(0, |room| room / shift + 1);
        let width = projection.as_ref().map_or(filters.len(), Array2::nrows);
        let mut outputs = vec![0.0; frames * width];
        let (mut levels, mut energies) = (Vec::with_capacity(frames), Vec::with_capacity(frames));
        vectorised!(simd => {
            let zero = f32x16::splat(simd, 0.0);
            let mut lines = vec![zero; self.fft.size() + filters.len()];
            let (lines, logs) = lines.split_at_mut(self.fft.size());
            for (batch, rows) in outputs.chunks_mut(LANES * width).enumerate() {
                let count = rows.len() / width;
                self.load(simd, &samples[batch * LANES * shift..], count, lines);
                energies.extend_from_slice(&self.taper(simd, lines).as_slice()[..count]);
                self.fft.power(lines);
                levels.extend_from_slice(&self.filter(simd, lines, logs).as_slice()[..count]);
                self.project(simd, logs, rows, width);
            }
        });
        let outputs = Array2::from_shape_vec((frames, width), outputs).expect("a row a frame");
        Spectra { outputs, levels, energies }
    }

    /// Puts sample n of each of `count` frames into line n. Spare lanes repeat the last frame.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, samples: &[f32], count: usize, lines: &mut [f32x16<S>]) {
        let length = self.design.window.len();
        for at in (0..length).step_by(LANES).map(|at| at.min(length - LANES)) {
            let mut tile = [f32x16::splat(simd, 0.0); LANES];
            for (frame, row) in tile.iter_mut().enumerate() {
                let start = frame.min(count - 1) * self.design.shift + at;
                *row = f32x16::from_slice(simd, &samples[start..][..LANES]);
            }
            // Four perfect shuffles turn rows into columns.
            lines[at..][..LANES].copy_from_slice(&shuffle(shuffle(shuffle(shuffle(tile)))));
        }
    }

    /// Centres, emphasises, windows and pads the frames, and returns their energies.
    #[inline(always)]
    fn taper<S: Simd>(&self, simd: S, lines: &mut [f32x16<S>]) -> f32x16<S> {
        let zero = f32x16::splat(simd, 0.0);
        let (frame, padding) = lines.split_at_mut(self.design.window.len());
        padding.fill(zero);
        // Summed about the first sample, so that a constant frame becomes exact zeros.
        let (first, mut total) = (frame[0], zero);
        for &line in &*frame {
            total += line - first;
        }
        let mean = first + total / frame.len() as f32;
        let (mut before, mut energy) = (first - mean, zero);
        for (line, &weight) in frame.iter_mut().zip(&self.design.window) {
            let centred = *line - mean;
            energy = centred.mul_add(centred, energy);
            *line = before.mul_add(-self.design.pre_emphasis, centred) * weight;
            before = centred;
        }
        energy
    }

    /// Fills `logs` with the logarithms of the filters' sums, and returns their mean.
    #[inline(always)]
    fn filter<S: Simd>(&self, simd: S, power: &[f32x16<S>], logs: &mut [f32x16<S>]) -> f32x16<S> {
        let mut total = f32x16::splat(simd, 0.0);
        for (filter, log) in self.design.filters.iter().zip(&mut *logs) {
            let mut sum = f32x16::splat(simd, f32::MIN_POSITIVE);
            for &(line, weight) in filter {
                sum = power[line].mul_add(weight, sum);
            }
            // This also replaces NaN, so that every output is finite.
            let sum = sum.simd_le(f32::MAX).select(sum, f32x16::splat(simd, f32::MIN_POSITIVE));
            let (low, high) = sum.widen();
            *log = math::ln(low).narrow(math::ln(high));
            total += *log;
        }
        total / logs.len() as f32
    }

    #[inline(always)]
    fn project<S: Simd>(&self, simd: S, logs: &[f32x16<S>], rows: &mut [f32], width: usize) {
        for column in 0..width {
            let mut output = logs[column];
            if let Some(projection) = &self.design.projection {
                output = f32x16::splat(simd, 0.0);
                for (log, &weight) in logs.iter().zip(projection.row(column)) {
                    output = log.mul_add(weight, output);
                }
            }
            for (row, &value) in rows.chunks_mut(width).zip(output.as_slice()) {
                row[column] = value;
            }
        }
    }
}

#[inline(always)]
fn shuffle<S: Simd>(tile: [f32x16<S>; LANES]) -> [f32x16<S>; LANES] {
    let mut shuffled = tile;
    for i in 0..LANES / 2 {
        (shuffled[2 * i], shuffled[2 * i + 1]) = tile[i].interleave(tile[i + LANES / 2]);
    }
    shuffled
}
