//! A summary of weighted numbers z ≥ 1 from which Σ w·f(z) can be had for any smooth f.
//!
//! Each octave [2ᵏ, 2ᵏ⁺¹) keeps its first twelve moments. They give the sum of the polynomial that
//! matches f at the octave's Chebyshev nodes, which for a logarithm is off by 1e-10. The summaries
//! of different frames add, so a shape parameter gets an exact update from a list of sums.

use std::f64::consts::PI;
use std::sync::LazyLock;

use ndarray::{Array2, aview1};

/// The number of sums for each octave.
pub const MOMENTS: usize = 12;

fn node(i: usize) -> f64 {
    (PI * (i as f64 + 0.5) / MOMENTS as f64).cos()
}

/// Turns moments into weights at the nodes.
static TO_WEIGHTS: LazyLock<Array2<f64>> = LazyLock::new(|| {
    let powers = Array2::from_shape_fn((MOMENTS, MOMENTS), |(j, i)| node(i).powi(j as i32));
    hmm_kernels::linalg::invert(powers.view()).expect("the nodes are distinct")
});

/// Adds a number. One beyond the last octave counts as lying in it.
#[inline]
pub fn add(sums: &mut [f64], z: f64, weight: f64) {
    const FRACTION_BITS: u32 = 52;
    let octaves = sums.as_chunks_mut::<MOMENTS>().0;
    let above_one = z.to_bits().saturating_sub(1f64.to_bits());
    let octave = ((above_one >> FRACTION_BITS) as usize).min(octaves.len() - 1);
    let t = f64::from_bits(above_one % (1 << FRACTION_BITS) + 2f64.to_bits()) - 3.0;
    let (mut powers, square) = ([weight, weight * t], t * t);
    for pair in octaves[octave].as_chunks_mut::<2>().0 {
        *pair = [pair[0] + powers[0], pair[1] + powers[1]];
        powers = powers.map(|power| power * square);
    }
}

/// Numbers and weights, some of them negative, that stand for those that were added.
pub fn nodes(sums: &[f64]) -> impl Iterator<Item = (f64, f64)> {
    let filled = (0..).zip(sums.as_chunks::<MOMENTS>().0).filter(|(_, moments)| moments[0] > 0.0);
    filled.flat_map(|(octave, moments)| {
        let place = move |i| (node(i) + 3.0) * 2f64.powi(octave - 1);
        (0..).map(place).zip(TO_WEIGHTS.dot(&aview1(moments)))
    })
}
