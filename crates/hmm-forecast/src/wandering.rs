//! Whether a series wanders, judged without its bad cells.

use ndarray::Array1;

/// A series wanders unless Dickey and Fuller's statistic is below this, their 1% point.
const UNIT_ROOT: f64 = -3.45;
/// Nor does it if a step takes back more than this share of its distance from its mean, which the
/// test may miss in a short series.
const REVERSION: f64 = 0.35;
/// A change is a jump if it is so many times the mean size of the others among so many around it.
const JUMP: (f64, usize) = (20.0, 100);

/// The positions of the values that a jump leads to.
pub fn jumps(values: &[f64]) -> Vec<usize> {
    let sizes: Vec<_> = values.array_windows().map(|[old, new]| (new - old).abs()).collect();
    let is_jump = |&at: &usize| {
        let around = at.saturating_sub(JUMP.1 / 2)..sizes.len().min(at + JUMP.1 / 2);
        // A bad cell makes two jumps in a row.
        let others = around.filter(|other| other.abs_diff(at) > 1).map(|other| sizes[other]);
        let (sum, count) = others
            .filter(|&size| size > 0.0)
            .fold((0.0, 0.0), |(sum, count), size| (sum + size, count + 1.0));
        count >= 8.0 && sizes[at] * count > JUMP.0 * sum
    };
    (0..sizes.len()).filter(is_jump).map(|at| at + 1).collect()
}

/// The values, with each one that is jumped to and straight back from put midway between its neighbours.
pub(crate) fn despiked(values: &[f64]) -> Vec<f64> {
    let mut mended = values.to_vec();
    for &[at, next] in jumps(values).array_windows() {
        if next == at + 1 && (values[at] - values[at - 1]) * (values[next] - values[at]) < 0.0 {
            mended[at] = values[at - 1].midpoint(values[next]);
        }
    }
    mended
}

/// Whether a series has no mean that it clearly comes back to.
pub(crate) fn wanders(values: &[f64]) -> bool {
    let centred = |own: Array1<f64>| &own - own.sum() / own.len() as f64;
    let levels = centred(values[..values.len() - 1].iter().copied().collect());
    let changes = centred(values.array_windows().map(|[old, new]| new - old).collect());
    let slope = levels.dot(&changes) / levels.dot(&levels);
    let error = (changes - &levels * slope).std(0.0) / levels.dot(&levels).sqrt();
    slope > -REVERSION && slope >= UNIT_ROOT * error
}
