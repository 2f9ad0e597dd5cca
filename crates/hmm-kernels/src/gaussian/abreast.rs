//! Plain diagonal Gaussians, one in each lane.

use super::strip::load_ahead;
use super::{Gaussians, Moments};
use crate::memory::Aligned;
use crate::{simd::*, vectorised};

/// A value for each of eight densities.
type Eight = [f64; 8];

/// Whether this layout can hold the model, and its idle lanes cost less than transposing would.
#[inline]
pub fn suits(model: &Gaussians, frames: &[f64]) -> bool {
    let (densities, columns) = (model.densities(), model.columns);
    let idle = (densities.wrapping_neg() % 8) * columns;
    model.log_peaks.len() == densities
        && !model.correlated()
        && (idle <= 5 * (columns + densities) + 32 || frames.len() < 8 * columns)
}

/// For each group of eight densities: their log peaks, then each column's means and scales.
#[inline]
fn table<'a>(model: &Gaussians<'a>) -> &'a [Eight] {
    let table = model.tables.abreast.get_or_init(|| {
        let height = 1 + 2 * model.columns;
        let mut table = Aligned::filled(8 * model.densities().div_ceil(8) * height, 0.0);
        for (k, &log_peak) in model.log_peaks.iter().enumerate() {
            let own = &mut table.as_chunks_mut::<8>().0[k / 8 * height..][..height];
            own[0][k % 8] = log_peak;
            let values = model.mean(k).iter().zip(&model.whitening[k * model.columns..]);
            for ([means, scales], (&mean, &scale)) in
                own[1..].as_chunks_mut().0.iter_mut().zip(values)
            {
                (means[k % 8], scales[k % 8]) = (mean, scale);
            }
        }
        table
    });
    table.as_chunks().0
}

/// For each group of eight densities: their log weights, then each column's ln 2πσ².
fn gapped_table<'a>(model: &Gaussians<'a>) -> &'a [Eight] {
    let table = model.tables.abreast_gapped.get_or_init(|| {
        let height = 1 + model.columns;
        let mut table = Aligned::filled(8 * model.densities().div_ceil(8) * height, 0.0);
        for (k, spreads) in model.log_spreads().chunks(model.columns).enumerate() {
            let own = table.as_chunks_mut::<8>().0[k / 8 * height..].iter_mut();
            let values = [&model.log_weights[k]].into_iter().chain(spreads);
            own.zip(values).for_each(|(lanes, &value)| lanes[k % 8] = value);
        }
        table
    });
    table.as_chunks().0
}

/// Fills `scores`. `incomplete` says whether any value is missing.
pub fn log_scores(model: &Gaussians, frames: &[f64], incomplete: bool, scores: &mut [f64]) {
    let tables = (table(model), if incomplete { gapped_table(model) } else { &[] });
    let densities = model.densities();
    macro_rules! with {
        ($lanes:ident, $frames:literal, $gaps:literal, $columns:expr) => {
            vectorised!(simd => score::<_, $lanes<_>, $frames, $gaps>(simd, tables, (frames, $columns), (scores, densities)))
        };
    }
    // Constant widths let the compiler unroll the shortest loops.
    match (densities <= 4, model.columns) {
        (true, columns) if incomplete => with!(f64x4, 4, true, columns),
        (false, columns) if incomplete => with!(f64x8, 3, true, columns),
        (true, 1) => with!(f64x4, 4, false, 1),
        (true, 2) => with!(f64x4, 4, false, 2),
        (true, columns) => with!(f64x4, 4, false, columns),
        (false, 1) => with!(f64x8, 4, false, 1),
        (false, columns) => with!(f64x8, 6, false, columns),
    }
}

#[inline(always)]
fn score<S: Simd, V: Lanes<S>, const F: usize, const GAPS: bool>(
    simd: S,
    (table, gapped): (&[Eight], &[Eight]),
    (frames, columns): (&[f64], usize),
    (scores, densities): (&mut [f64], usize),
) {
    // A ragged group spills into the next row, so it goes before the group that owns that place.
    for group in (0..densities.div_ceil(8)).rev() {
        let own = &table[group * (1 + 2 * columns)..][..1 + 2 * columns];
        let own = (own, if GAPS { &gapped[group * (1 + columns)..] } else { own });
        let (mut rest, mut at) = (frames, group * 8);
        while let Some((tile, later)) = rest.split_at_checked(F * columns) {
            score_tile::<S, V, F, GAPS>(simd, own, (tile, columns), (&mut scores[at..], densities));
            (rest, at) = (later, at + F * densities);
        }
        while let Some((tile, later)) = rest.split_at_checked(columns) {
            score_tile::<S, V, 1, GAPS>(simd, own, (tile, columns), (&mut scores[at..], densities));
            (rest, at) = (later, at + densities);
        }
    }
}

/// Scores `F` frames. `constants` begins with what every score has.
#[inline(always)]
fn score_tile<S: Simd, V: Lanes<S>, const F: usize, const GAPS: bool>(
    simd: S,
    (table, constants): (&[Eight], &[Eight]),
    (frames, columns): (&[f64], usize),
    (scores, stride): (&mut [f64], usize),
) {
    let mut rows = [&[][..]; F];
    for (f, row) in rows.iter_mut().enumerate() {
        *row = &frames[f * columns..][..columns];
    }
    let (pairs, spreads) = (&table[1..].as_chunks::<2>().0[..columns], &constants[1..][..columns]);
    let zero = V::splat(simd, 0.0);
    let mut squares = [zero; F];
    for (j, [means, scales]) in pairs.iter().enumerate() {
        let (means, scales) = (V::load(simd, means, 0), V::load(simd, scales, 0));
        for f in 0..F {
            let z = (means - rows[f][j]) * scales;
            squares[f] = if GAPS {
                squares[f] + z.is_nan().select(zero, z.mul_add(z, V::load(simd, &spreads[j], 0)))
            } else {
                z.mul_add(z, squares[f])
            };
        }
    }
    let (constant, roomy) =
        (V::load(simd, &constants[0], 0), (F - 1) * stride + V::LEN <= scores.len());
    for (f, squares) in squares.into_iter().enumerate() {
        let score = squares.mul_add(-0.5, constant);
        if roomy {
            score.store(scores, f * stride);
        } else {
            store_up_to(score, &mut scores[f * stride..]);
        }
    }
}

/// Adds complete frames to each density's moments.
pub fn accumulate(model: &Gaussians, frames: &[f64], posteriors: &[f64], sums: &mut [f64]) {
    let block = Block { model, table: table(model), frames, posteriors };
    if model.densities() <= 4 {
        vectorised!(simd => block.add_group::<_, f64x4<_>>(simd, 0, sums));
    } else {
        vectorised!(simd => for group in 0..model.densities().div_ceil(8) {
            block.add_group::<_, f64x8<_>>(simd, group, sums);
        });
    }
}

struct Block<'a> {
    model: &'a Gaussians<'a>,
    table: &'a [Eight],
    frames: &'a [f64],
    posteriors: &'a [f64],
}

impl Block<'_> {
    #[inline(always)]
    fn add_group<S: Simd, V: Lanes<S>>(&self, simd: S, group: usize, sums: &mut [f64]) {
        // Registers for eight columns' sums and means exist only with the widest vectors.
        let (mut column, most) = (0, S::f64s::LEN);
        while column < self.model.columns {
            column += match (self.model.columns - column).min(most) {
                8.. => self.add_columns::<S, V, 8, 1>(simd, group, column, sums),
                4.. => self.add_columns::<S, V, 4, 1>(simd, group, column, sums),
                2.. => self.add_columns::<S, V, 2, 2>(simd, group, column, sums),
                _ => self.add_columns::<S, V, 1, 4>(simd, group, column, sums),
            };
        }
    }

    /// Adds `T` columns, and returns `T`. Keeping `U` sets of sums hides their latency.
    #[inline(always)]
    fn add_columns<S: Simd, V: Lanes<S>, const T: usize, const U: usize>(
        &self,
        simd: S,
        group: usize,
        column: usize,
        sums: &mut [f64],
    ) -> usize {
        let (columns, densities, zero) =
            (self.model.columns, self.model.densities(), V::splat(simd, 0.0));
        let mut means = [zero; T];
        for (t, mean) in means.iter_mut().enumerate() {
            *mean = V::load(simd, &self.table[group * (1 + 2 * columns) + 1 + 2 * (column + t)], 0);
        }
        let mut sets = [Sums { count: zero, first: [zero; T], second: [zero; T] }; U];
        let rows = self.frames.len() / columns;
        for turn in 0..rows.div_ceil(U) {
            for (u, set) in sets.iter_mut().enumerate() {
                let row = turn * U + u;
                if let Some(x) =
                    self.frames.get(row * columns + column..).and_then(<[f64]>::first_chunk::<T>)
                {
                    let weights: V = load_ahead(simd, self.posteriors, row * densities + group * 8);
                    set.count += weights;
                    for t in 0..T {
                        let deviation = V::splat(simd, x[t]) - means[t];
                        let weighted = weights * deviation;
                        set.first[t] += weighted;
                        set.second[t] = weighted.mul_add(deviation, set.second[t]);
                    }
                }
            }
        }
        let mut total = sets[0];
        for set in &sets[1..] {
            total.count += set.count;
            for t in 0..T {
                total.first[t] += set.first[t];
                total.second[t] += set.second[t];
            }
        }
        for lane in 0..V::LEN.min(densities - group * 8) {
            let own = Moments::of_mut(self.model, sums, group * 8 + lane);
            if column == 0 {
                *own.count += total.count[lane];
            }
            let (first, second) = (&mut own.first[column..][..T], &mut own.second[column..][..T]);
            for t in 0..T {
                first[t] += total.first[t][lane];
                second[t] += total.second[t][lane];
            }
        }
        T
    }
}

/// The moments of `T` columns, with a density in each lane.
#[derive(Clone, Copy)]
struct Sums<V, const T: usize> {
    count: V,
    first: [V; T],
    second: [V; T],
}
