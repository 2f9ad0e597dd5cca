//! Giving each frame some knowledge of its neighbours. Beyond the ends, the end frames repeat.

use ndarray::{Array2, ArrayView2, NdFloat, s};

/// The frames on each side through which a delta's regression line is fitted.
const DELTA_REACH: usize = 2;

/// Each frame followed by its slope, the slope of that, and so on up to `order`.
///
/// The slope at t is Σ k·(x(t+k) − x(t−k)) / (2 Σ k²) over k = 1, 2, so an output depends on
/// 2·`order` frames on each side.
pub fn deltas<T: NdFloat>(frames: ArrayView2<T>, order: usize) -> Array2<T> {
    let (count, width) = frames.dim();
    let stride = width * (order + 1);
    let mut result = Array2::zeros((count, stride));
    result.slice_mut(s![.., ..width]).assign(&frames);
    let values = result.as_slice_mut().expect("a new array is contiguous");
    let norm: usize = (1..=DELTA_REACH).map(|k| 2 * k * k).sum();
    let mut slope = vec![T::zero(); width];
    for column in (0..order).map(|done| done * width) {
        for t in 0..count {
            let row = |t: usize| &values[t * stride + column..][..width];
            slope.fill(T::zero());
            for k in 1..=DELTA_REACH {
                let weight = T::from(k as f64 / norm as f64).expect("a small number");
                let pairs = row((t + k).min(count - 1)).iter().zip(row(t.saturating_sub(k)));
                slope.iter_mut().zip(pairs).for_each(|(sum, (&a, &b))| *sum += weight * (a - b));
            }
            values[t * stride + column + width..][..width].copy_from_slice(&slope);
        }
    }
    result
}

/// For each frame, those from `reach` before it to `reach` after it, side by side.
pub fn splice<T: Clone>(frames: ArrayView2<T>, reach: usize) -> Array2<T> {
    let (count, width) = frames.dim();
    let frames = frames.as_standard_layout();
    let values = frames.as_slice().expect("the standard layout is contiguous");
    let span = 2 * reach + 1;
    let mut spliced = Vec::with_capacity(count * span * width);
    for t in (0..count).flat_map(|t| t..t + span) {
        let source = t.saturating_sub(reach).min(count - 1);
        spliced.extend_from_slice(&values[source * width..][..width]);
    }
    Array2::from_shape_vec((count, span * width), spliced).expect("a row a frame")
}
