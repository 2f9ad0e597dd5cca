//! The activations of up to 32 frames, and the element-wise steps on them.

use fearless_simd::u32x16;

use super::block::{Block, SIDE, ZERO};
use crate::{math::exp, simd::*, vectorised};

/// Chances below e to this power count as that, which keeps slow subnormals out of the products.
const LEAST_LOG_CHANCE: f32 = -40.0;

/// A matrix of at most [`SIDE`] rows.
#[derive(Clone, Debug)]
pub struct Strip {
    pub(super) blocks: Vec<Block>,
    pub(super) rows: usize,
    pub(super) columns: usize,
}

impl Strip {
    /// A strip of zeros with no row in use.
    pub fn new(columns: usize) -> Self {
        Self { blocks: vec![ZERO; columns.div_ceil(SIDE)], rows: 0, columns }
    }

    /// Sets a row, which becomes the last one in use.
    pub fn set_last_row(&mut self, row: usize, values: &[f32]) {
        assert_eq!(values.len(), self.columns);
        let (whole, rest) = values.as_chunks::<SIDE>();
        vectorised!(_simd => {
            for (block, values) in self.blocks.iter_mut().zip(whole) {
                block[row].0 = *values;
            }
        });
        if let Some(block) = self.blocks.get_mut(whole.len()) {
            block[row].0[..rest.len()].copy_from_slice(rest);
        }
        self.rows = row + 1;
    }

    /// Copies out one row.
    pub fn read_row(&self, row: usize, values: &mut [f32]) {
        for (block, values) in self.blocks.iter().zip(values.chunks_mut(SIDE)) {
            values.copy_from_slice(&block[row].0[..values.len()]);
        }
    }

    /// One entry.
    pub fn entry(&mut self, row: usize, column: usize) -> &mut f32 {
        &mut self.blocks[column / SIDE][row].0[column % SIDE]
    }

    /// Replaces x by max(x, 0), then zeroes a share `dropout` of the entries, picked by `seed`, and
    /// scales up the rest to keep the mean.
    pub fn rectify(&mut self, dropout: f32, seed: u32) {
        // Each lane runs Knuth and Lewis's congruential generator from a hashed start.
        const MULTIPLIER: u32 = 1_664_525;
        const INCREMENT: u32 = 1_013_904_223;
        let threshold = (f64::from(dropout) * f64::from(u32::MAX)) as u32;
        let gain = 1.0 / (1.0 - dropout);
        vectorised!(simd => {
            let zero = f32x16::splat(simd, 0.0);
            let mut noise = u32x16::from_fn(simd, |lane| scramble(seed.wrapping_add(lane as u32)));
            for line in self.blocks.as_flattened_mut() {
                for half in 0..2 {
                    noise = noise * MULTIPLIER + INCREMENT;
                    let kept = line.load(simd, half).max(zero) * gain;
                    line.store(half, noise.simd_ge(threshold).select(kept, zero));
                }
            }
        });
    }

    /// Takes a gradient back through [`rectify`](Self::rectify), given that step's `output`.
    pub fn rectify_back(&mut self, output: &Self, dropout: f32) {
        let gain = 1.0 / (1.0 - dropout);
        let lines = self.blocks.as_flattened_mut().iter_mut().zip(output.blocks.as_flattened());
        vectorised!(simd => {
            let zero = f32x16::splat(simd, 0.0);
            for (line, output) in lines {
                for half in 0..2 {
                    let active = output.load(simd, half).simd_gt(zero);
                    line.store(half, active.select(line.load(simd, half) * gain, zero));
                }
            }
        });
    }

    /// Subtracts from each row the logarithm of the sum of its exponentials.
    pub fn log_softmax(&mut self) {
        self.fill_padding(f32::MIN);
        vectorised!(simd => {
            for row in 0..self.rows {
                let mut largest = f32x16::splat(simd, f32::MIN);
                for block in &self.blocks {
                    largest = largest.max(block[row].load(simd, 0)).max(block[row].load(simd, 1));
                }
                let largest = largest.reduce_max();
                let mut total = f32x16::splat(simd, 0.0);
                for block in &self.blocks {
                    total += chance(block[row].load(simd, 0) - largest);
                    total += chance(block[row].load(simd, 1) - largest);
                }
                let log_total = total.reduce_sum().ln();
                for block in &mut self.blocks {
                    for half in 0..2 {
                        block[row].store(half, block[row].load(simd, half) - largest - log_total);
                    }
                }
            }
        });
        self.fill_padding(0.0);
    }

    /// Becomes the exponentials of `log_chances`, with zeros in the rows that are not in use.
    pub fn set_chances(&mut self, log_chances: &Self) {
        self.rows = log_chances.rows;
        vectorised!(simd => {
            for (block, logs) in self.blocks.iter_mut().zip(&log_chances.blocks) {
                for (line, logs) in block.iter_mut().zip(&logs[..self.rows]) {
                    line.store(0, chance(logs.load(simd, 0)));
                    line.store(1, chance(logs.load(simd, 1)));
                }
                block[self.rows..].fill(ZERO[0]);
            }
        });
        self.fill_padding(0.0);
    }

    fn fill_padding(&mut self, value: f32) {
        if let Some(block) = self.blocks.get_mut(self.columns / SIDE) {
            block.iter_mut().for_each(|line| line.0[self.columns % SIDE..].fill(value));
        }
    }
}

#[inline(always)]
fn chance<S: Simd>(log: f32x16<S>) -> f32x16<S> {
    let (low, high) = log.max(LEAST_LOG_CHANCE).widen();
    exp(low).narrow(exp(high))
}

/// MurmurHash3's finaliser, which makes neighbouring seeds unrelated.
#[inline(always)]
fn scramble(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
    let x = (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35);
    x ^ (x >> 16)
}
