//! Adam (Kingma and Ba, 2015), with decoupled weight decay.

use super::block::Line;
use crate::{simd::*, vectorised};

// The paper's constants.
const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;
/// The moments of an idle weight stop decaying here, short of the slow subnormal numbers.
const NEGLIGIBLE: f32 = 1e-30;

/// The running means of a line of gradients and of their squares.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    mean: Line,
    square: Line,
}

/// The factors of one update.
#[derive(Clone, Copy, Debug)]
pub struct AdamStep {
    rate: f32,
    epsilon: f32,
    shrink: f32,
    scale: f32,
}

impl AdamStep {
    /// Update `number`, counted from 1, for gradients that are sums over `frames` frames.
    pub fn new(number: u64, rate: f32, weight_decay: f32, frames: usize) -> Self {
        let gathered = |decay: f32| 1.0 - decay.powf(number as f32);
        let root = gathered(SQUARE_DECAY).sqrt();
        Self {
            rate: rate * root / gathered(MEAN_DECAY),
            epsilon: EPSILON * root,
            shrink: 1.0 - rate * weight_decay,
            scale: 1.0 / frames as f32,
        }
    }

    /// Updates as many lines as `gradient` has.
    pub fn apply(self, gradient: &[Line], moments: &mut [Moments], weights: &mut [Line]) {
        vectorised!(simd => {
            let zero = f32x16::splat(simd, 0.0);
            for ((gradient, moments), weights) in gradient.iter().zip(moments).zip(weights) {
                for half in 0..2 {
                    let g = gradient.load(simd, half) * self.scale;
                    let mean = (moments.mean.load(simd, half) - g).mul_add(MEAN_DECAY, g);
                    let square = (moments.square.load(simd, half) - g * g).mul_add(SQUARE_DECAY, g * g);
                    let mean = mean.abs().simd_lt(NEGLIGIBLE).select(zero, mean);
                    let square = square.max(NEGLIGIBLE);
                    moments.mean.store(half, mean);
                    moments.square.store(half, square);
                    let change = mean * self.rate / (square.sqrt() + self.epsilon);
                    weights.store(half, weights.load(simd, half).mul_sub(self.shrink, change));
                }
            }
        });
    }
}
