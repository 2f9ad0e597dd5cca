//! One transition, in logarithms, on the arithmetic that cannot underflow.

use hmm_kernels::chain::{Block, Extended, SumProduct, Track};
use hmm_kernels::math::log_sum_exp;
use hmm_kernels::memory::Scratch;

/// Replaces the logarithms of a vector by those of its product with the arithmetic's matrix, or
/// with the entries whose logarithms are `varying` unless that is empty.
pub(super) fn transit(arithmetic: &Extended, logs: &mut [f64], varying: &[f64]) {
    let (width, tracks) = (arithmetic.width(), &[Track { slot: 0, rows: 0..1, ends: false }]);
    let mut memory = Scratch::new(3 * width + logs.len());
    let (diagonals, rest) = memory.split_at_mut(width);
    let (prefixes, rest) = rest.split_at_mut(width);
    let (carried, zeros) = rest.split_at_mut(width);
    let mut total = [0.0];
    // The vector goes in as a diagonal that meets a vector of ones.
    zeros.fill(0.0);
    arithmetic.load(
        zeros,
        &mut Block { tracks, diagonals: carried, prefixes, varying },
        &mut total,
    );
    let mut block = Block { tracks, diagonals, prefixes, varying };
    arithmetic.load(logs, &mut block, &mut total);
    arithmetic.forward(&mut block, carried, &mut total);
    for (index, log) in logs.iter_mut().enumerate() {
        *log = arithmetic.log(carried, index) + total[0];
    }
}

/// Multiplies a vector by some scores and scales it to add up to 1, all in logarithms. Returns the
/// logarithm of the total, which is −∞, with nothing usable left, if that is 0.
pub(super) fn weigh(logs: &mut [f64], scores: impl Iterator<Item = f64> + Clone) -> f64 {
    // Taking out the largest score first keeps an outlier from rounding the differences away.
    let live = scores.clone().zip(&*logs).filter(|(_, log)| **log > f64::NEG_INFINITY);
    let largest = live.fold(f64::MIN, |largest, (score, _)| largest.max(score));
    for (log, score) in logs.iter_mut().zip(scores).filter(|(log, _)| **log > f64::NEG_INFINITY) {
        *log += score - largest;
    }
    let total = log_sum_exp(logs.iter().copied());
    logs.iter_mut().for_each(|log| *log -= total.max(f64::MIN));
    total + largest
}
