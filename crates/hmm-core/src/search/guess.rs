//! Rough divisions of the rows into classes, from which runs start.

use std::ops::Range;

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::features::Features;
use crate::Sequences;

/// The rows on either side of one that give its level or spread, when visits are short.
pub(super) const NEAR: usize = 3;
/// The shortest window that a density starts from.
const SHORTEST_WINDOW: usize = 4;
/// The share of rows that [`Recipe::Values`] scatters, so that no class lacks a value altogether.
const SCATTERED: f64 = 0.2;

/// A class for each row.
pub(super) struct Guess {
    pub classes: Vec<usize>,
    /// The densities start from these rows alone.
    pub trusted: Range<usize>,
}

/// A way to guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Recipe {
    /// k-means on the rows.
    Clusters,
    /// k-means on the level and spread around each row.
    Neighbourhoods,
    /// Equal classes by one column.
    Quantiles,
    /// Equal classes by the spread around each row.
    Spreads,
    /// Classes of random sizes by one column's level around each row.
    Levels,
    /// Visits of one length, of which each density starts from one.
    Windows,
    /// k-means on what follows each value, for a column that repeats its values.
    Values,
    /// Each sequence cut into equal parts, in order.
    Uniform,
    /// Each sequence cut at the same random shares, in order.
    Stretched,
}

impl Recipe {
    /// The recipes of successive starts, for a graph that can return to earlier states.
    pub const RECURRENT: [Self; 12] = {
        use Recipe::*;
        [
            Clusters,
            Spreads,
            Neighbourhoods,
            Windows,
            Quantiles,
            Values,
            Levels,
            Clusters,
            Neighbourhoods,
            Windows,
            Values,
            Levels,
        ]
    };

    /// The same when the values are symbols, whose numbers mean nothing.
    pub const SYMBOLIC: [Self; 8] = {
        use Recipe::*;
        [Values, Windows, Neighbourhoods, Values, Windows, Levels, Values, Neighbourhoods]
    };

    /// The same for a graph that only moves forward.
    pub const ORDERED: [Self; 6] = {
        use Recipe::*;
        [Uniform, Clusters, Stretched, Neighbourhoods, Stretched, Stretched]
    };

    /// Whether class k is meant for state k.
    pub fn is_ordered(self) -> bool {
        matches!(self, Self::Uniform | Self::Stretched)
    }

    pub fn guess(
        self,
        data: &Sequences,
        features: &Features,
        count: usize,
        rng: &mut dyn Rng,
    ) -> Guess {
        let rows = data.rows();
        let equal = || (1..count).map(|cut| cut as f64 / count as f64).collect::<Vec<_>>();
        let classes = match self {
            Self::Clusters => features.clusters(count, rng),
            Self::Neighbourhoods => {
                let radius = any_scale(NEAR, rows / (8 * count), rng);
                features.neighbourhoods(radius).clusters(count, rng)
            }
            Self::Quantiles => features.any_column(rng).cut(&equal()),
            Self::Spreads => features.spreads(any_scale(NEAR, 4 * NEAR, rng)).cut(&equal()),
            Self::Levels => {
                let radius = any_scale(1, rows / (8 * count), rng) - 1;
                features.any_column(rng).levels(radius).cut(&any_shares(count, rng))
            }
            Self::Values => match features.any_column(rng).sequels(count - 1, rng) {
                Some(sequels) => scattered(sequels.clusters(count, rng), count, rng),
                None => features.any_column(rng).cut(&any_shares(count, rng)),
            },
            Self::Windows => return windows(rows, count, rng),
            Self::Uniform => in_order(data, &equal()),
            Self::Stretched => in_order(data, &any_shares(count, rng)),
        };
        Guess { classes, trusted: 0..rows }
    }
}

/// A whole number whose logarithm is uniform between two others'.
fn any_scale(least: usize, most: usize, rng: &mut dyn Rng) -> usize {
    (least as f64 * (most.max(least) as f64 / least as f64).powf(rng.random())).round() as usize
}

fn any_shares(count: usize, rng: &mut dyn Rng) -> Vec<f64> {
    let mut shares: Vec<f64> = (1..count).map(|_| rng.random_range(0.03..0.97)).collect();
    shares.sort_unstable_by(f64::total_cmp);
    shares
}

fn in_order(data: &Sequences, shares: &[f64]) -> Vec<usize> {
    let class = |step: usize, steps: usize| {
        shares.partition_point(|&cut| cut < (step as f64 + 0.5) / steps as f64)
    };
    let lengths = data.ranges().map(|rows| rows.len());
    lengths.flat_map(|steps| (0..steps).map(move |step| class(step, steps))).collect()
}

fn windows(rows: usize, count: usize, rng: &mut dyn Rng) -> Guess {
    let length = any_scale(SHORTEST_WINDOW, rows / (2 * count), rng).min(rows / count).max(1);
    let mut order: Vec<_> = (0..count).collect();
    let mut classes = Vec::with_capacity(rows + length * count);
    while classes.len() < rows {
        order.shuffle(rng);
        classes.extend(order.iter().flat_map(|&class| std::iter::repeat_n(class, length)));
    }
    classes.truncate(rows);
    let first = rng.random_range(0..(rows / (length * count)).max(1)) * length * count;
    Guess { classes, trusted: first..(first + length * count).min(rows) }
}

fn scattered(mut classes: Vec<usize>, count: usize, rng: &mut dyn Rng) -> Vec<usize> {
    for class in &mut classes {
        *class = if rng.random_bool(SCATTERED) { rng.random_range(0..count) } else { *class };
    }
    classes
}
