//! Drawing from and re-estimating a list of probabilities.

use rand::{Rng, RngExt};

/// Draws a position with the given weights out of `total`. It is `None` with the weight that they
/// lack, unless that is mere rounding.
pub fn draw(
    weights: impl IntoIterator<Item = f64>,
    total: f64,
    rng: &mut dyn Rng,
) -> Option<usize> {
    let mut rest = rng.random::<f64>() * total;
    let mut last = None;
    for (position, weight) in weights.into_iter().enumerate().filter(|(_, weight)| *weight > 0.0) {
        rest -= weight;
        last = Some(position);
        if rest < 0.0 {
            break;
        }
    }
    last.filter(|_| rest <= total * crate::SUM_TOLERANCE)
}

/// Makes `chances` proportional to `counts`, adding up to 1. Zeros stay zero, and with no counts at
/// all nothing changes.
pub fn reestimate(chances: &mut [f64], counts: impl Iterator<Item = f64> + Clone) {
    let allowed = |chance: f64, count: f64| if chance > 0.0 { count } else { 0.0 };
    let total: f64 =
        chances.iter().zip(counts.clone()).map(|(&chance, count)| allowed(chance, count)).sum();
    if total > f64::MIN_POSITIVE {
        for (chance, count) in chances.iter_mut().zip(counts) {
            *chance = allowed(*chance, count) / total;
        }
    }
}
