//! What hidden units do to their sums, and the derivatives of that.

use fearless_simd::u32x16;

use super::block::SIDE;
use super::softmax::exp;
use super::strip::Strip;
use crate::{simd::*, vectorised};

/// A derivative that has faded to this on its way back through time is dropped, before it becomes
/// one of the slow subnormal numbers.
const FADED: f32 = 1e-20;

impl Strip {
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
            for block in &mut self.blocks {
                for line in &mut block[..self.rows] {
                    for half in 0..2 {
                        noise = noise * MULTIPLIER + INCREMENT;
                        let kept = line.load(simd, half).max(zero) * gain;
                        line.store(half, noise.simd_ge(threshold).select(kept, zero));
                    }
                }
            }
        });
    }

    /// Takes a gradient back through [`rectify`](Self::rectify), given that step's `output`.
    pub fn rectify_back(&mut self, output: &Self, dropout: f32) {
        let gain = 1.0 / (1.0 - dropout);
        vectorised!(simd => {
            let zero = f32x16::splat(simd, 0.0);
            for (block, output) in self.blocks.iter_mut().zip(&output.blocks) {
                for (line, output) in block[..self.rows].iter_mut().zip(output) {
                    for half in 0..2 {
                        let active = output.load(simd, half).simd_gt(zero);
                        line.store(half, active.select(line.load(simd, half) * gain, zero));
                    }
                }
            }
        });
    }

    /// Replaces x by σ(x) = 1/(1 + e⁻ˣ).
    pub fn sigmoid(&mut self) {
        vectorised!(simd => {
            for block in &mut self.blocks {
                for line in &mut block[..self.rows] {
                    line.store(0, sigmoid(line.load(simd, 0)));
                    line.store(1, sigmoid(line.load(simd, 1)));
                }
            }
        });
        if let Some(block) = self.blocks.get_mut(self.columns / SIDE) {
            block.iter_mut().for_each(|line| line.0[self.columns % SIDE..].fill(0.0));
        }
    }

    /// Takes a gradient back through [`sigmoid`](Self::sigmoid), given that step's `output`.
    pub fn sigmoid_back(&mut self, output: &Self) {
        vectorised!(simd => {
            for (block, output) in self.blocks.iter_mut().zip(&output.blocks) {
                for (line, output) in block[..self.rows].iter_mut().zip(output) {
                    for half in 0..2 {
                        let y = output.load(simd, half);
                        line.store(half, unless_faded(line.load(simd, half) * (y - y * y)));
                    }
                }
            }
        });
    }

    /// Becomes the state h + z·(n − h), where h is in the first columns of `input`. `gates` holds
    /// the sums a and b side by side, each of whole blocks, and is left with z = σ(a) and n = tanh b.
    pub fn gate(&mut self, gates: &mut Self, input: &Self) {
        self.rows = gates.rows;
        let (updates, news) = gates.blocks.split_at_mut(self.blocks.len());
        vectorised!(simd => {
            for (at, block) in self.blocks.iter_mut().enumerate() {
                for row in 0..self.rows {
                    for half in 0..2 {
                        let z = sigmoid(updates[at][row].load(simd, half));
                        let n = sigmoid(news[at][row].load(simd, half) * 2.0).mul_sub(2.0, 1.0);
                        let h = input.blocks[at][row].load(simd, half);
                        updates[at][row].store(half, z);
                        news[at][row].store(half, n);
                        block[row].store(half, z.mul_add(n - h, h));
                    }
                }
            }
        });
    }

    /// Takes a gradient back through [`gate`](Self::gate). `gates` becomes the gradient by the
    /// sums, and this strip the part that passes straight to the old state.
    pub fn gate_back(&mut self, gates: &mut Self, input: &Self) {
        let (updates, news) = gates.blocks.split_at_mut(self.blocks.len());
        vectorised!(simd => {
            for (at, block) in self.blocks.iter_mut().enumerate() {
                for row in 0..self.rows {
                    for half in 0..2 {
                        let z = updates[at][row].load(simd, half);
                        let n = news[at][row].load(simd, half);
                        let h = input.blocks[at][row].load(simd, half);
                        let error = unless_faded(block[row].load(simd, half));
                        let passed = error * z;
                        updates[at][row].store(half, (passed - passed * z) * (n - h));
                        news[at][row].store(half, passed - passed * n * n);
                        block[row].store(half, error - passed);
                    }
                }
            }
        });
    }
}

#[inline(always)]
fn sigmoid<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    // Beyond this a unit is saturated to the precision of `f32`.
    const REACH: f32 = 17.0;
    f32x16::splat(x.token(), 1.0) / (exp((-x).max(-REACH).min(REACH)) + 1.0)
}

#[inline(always)]
fn unless_faded<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    x.abs().simd_lt(FADED).select(f32x16::splat(x.token(), 0.0), x)
}

/// MurmurHash3's finaliser, which makes neighbouring seeds unrelated.
#[inline(always)]
fn scramble(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
    let x = (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35);
    x ^ (x >> 16)
}
