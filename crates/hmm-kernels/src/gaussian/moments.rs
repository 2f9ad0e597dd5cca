//! Weighted sums of chosen frames about one mean, with columns in the lanes.

use super::Gaussians;
use super::strip::{four_registers, load_ahead};
use crate::memory::Scratch;
use crate::{simd::*, vectorised};

/// One component's weighted sums of deviations from its mean. A list of sums holds these in order.
#[derive(Debug)]
pub struct Moments<C, V> {
    /// The total weight.
    pub count: C,
    /// The deviations.
    pub first: V,
    /// Their squares; or, for correlated columns, a square with their products in its lower half.
    pub second: V,
    /// The weight of each column's missing values, which the other sums leave out.
    pub absent: V,
}

impl Gaussians<'_> {
    /// The number of values in one component's [`Moments`].
    #[inline]
    pub fn moments(&self) -> usize {
        1 + 2 * self.columns + self.width()
    }
}

impl<'a> Moments<f64, &'a [f64]> {
    /// A component's part of a list of sums.
    #[inline]
    pub fn of(model: &Gaussians, sums: &'a [f64], component: usize) -> Self {
        let own = &sums[component * model.moments()..][..model.moments()];
        let (first, rest) = own[1..].split_at(model.columns);
        let (absent, second) = rest.split_at(model.columns);
        Self { count: own[0], first, second, absent }
    }
}

impl<'a> Moments<&'a mut f64, &'a mut [f64]> {
    /// A component's part of a list of sums.
    #[inline]
    pub fn of_mut(model: &Gaussians, sums: &'a mut [f64], component: usize) -> Self {
        let (count, rest) = sums[component * model.moments()..][..model.moments()].split_at_mut(1);
        let (first, rest) = rest.split_at_mut(model.columns);
        let (absent, second) = rest.split_at_mut(model.columns);
        Self { count: &mut count[0], first, second, absent }
    }
}

type Sums<'a> = Moments<&'a mut f64, &'a mut [f64]>;

/// Weighted rows of a block. The functions on them leave the count to the caller.
#[derive(Clone, Copy)]
pub(super) struct Chosen<'a> {
    pub frames: &'a [f64],
    /// Where each row begins.
    pub starts: &'a [u64],
    pub weights: &'a [f64],
}

/// Adds as many lanes as there are sums.
#[inline(always)]
fn add_up_to<S: Simd>(lanes: f64x8<S>, sums: &mut [f64]) {
    if sums.len() >= 8 {
        return (f64x8::load(lanes.token(), sums, 0) + lanes).store(sums, 0);
    }
    sums.iter_mut().zip(lanes.to_array()).for_each(|(sum, lane)| *sum += lane);
}

impl Chosen<'_> {
    /// Adds first moments and squares. `GAPS` says whether values may be missing.
    pub fn add_squares<const GAPS: bool>(self, mean: &[f64], mut sums: Sums) {
        vectorised!(simd => {
            let (mut column, most) = (0, 2 * four_registers(simd));
            while column < mean.len() {
                column += 8 * match (mean.len() - column).div_ceil(8) {
                    5 | 9.. if most > 4 => self.squares::<_, 5, GAPS>(simd, mean, column, &mut sums),
                    4 | 7.. if most > 4 => self.squares::<_, 4, GAPS>(simd, mean, column, &mut sums),
                    3.. if most > 4 => self.squares::<_, 3, GAPS>(simd, mean, column, &mut sums),
                    2.. if most > 2 => self.squares::<_, 2, GAPS>(simd, mean, column, &mut sums),
                    _ => self.squares::<_, 1, GAPS>(simd, mean, column, &mut sums),
                };
            }
        });
    }

    /// Adds `W` vectors of columns, and returns `W`. Lanes past a row's end are never stored.
    #[inline(always)]
    fn squares<S: Simd, const W: usize, const GAPS: bool>(
        self,
        simd: S,
        mean: &[f64],
        column: usize,
        sums: &mut Sums,
    ) -> usize {
        let zero = f64x8::splat(simd, 0.0);
        let means = load_several::<S, W>(simd, mean, column);
        let (mut first, mut second, mut absent) = ([zero; W], [zero; W], [zero; W]);
        for (&start, &weight) in self.starts.iter().zip(self.weights) {
            let x = load_several::<S, W>(simd, self.frames, start as usize + column);
            for w in 0..W {
                let mut deviation = x[w] - means[w];
                if GAPS {
                    deviation = x[w].is_nan().select(zero, deviation);
                    absent[w] = x[w].is_nan().select(absent[w] + weight, absent[w]);
                }
                let weighted = deviation * weight;
                first[w] += weighted;
                second[w] = weighted.mul_add(deviation, second[w]);
            }
        }
        for w in 0..W {
            add_up_to(first[w], &mut sums.first[column + 8 * w..]);
            add_up_to(second[w], &mut sums.second[column + 8 * w..]);
            if GAPS {
                add_up_to(absent[w], &mut sums.absent[column + 8 * w..]);
            }
        }
        W
    }

    /// Adds first moments and the lower half of the products.
    pub fn add_products(self, mean: &[f64], sums: Sums) {
        let (columns, rows) = (mean.len(), self.starts.len());
        // For each eight columns, every row's deviations and weighted deviations.
        let mut scratch = Scratch::new(16 * rows * columns.div_ceil(8));
        let panels = scratch.as_chunks_mut::<8>().0.as_chunks_mut::<2>().0;
        vectorised!(simd => {
            for (index, panel) in panels.chunks_exact_mut(rows).enumerate() {
                let (means, mut first) = (load_up_to::<_, f64x8<_>>(simd, &mean[index * 8..]), f64x8::splat(simd, 0.0));
                for ((pair, &start), &weight) in panel.iter_mut().zip(self.starts).zip(self.weights) {
                    let deviation = load_ahead::<_, f64x8<_>>(simd, self.frames, start as usize + index * 8) - means;
                    deviation.store(&mut pair[0], 0);
                    (deviation * weight).store(&mut pair[1], 0);
                    first += deviation * weight;
                }
                add_up_to(first, &mut sums.first[index * 8..]);
            }
            let panel = |index: usize| &panels[index * rows..][..rows];
            for (top, band) in sums.second.chunks_mut(8 * columns).enumerate() {
                let roomy = four_registers(simd) == 4 && band.len() > 4 * columns;
                let paired = if roomy { top.div_ceil(2) * 2 } else { 0 };
                for left in (0..paired).step_by(2) {
                    let tile = (panel(top), [panel(left), panel(left + 1)]);
                    products::<_, 8, 2>(simd, tile, 0, (band, columns), left * 8);
                }
                for left in paired..=top {
                    let tile = (panel(top), [panel(left)]);
                    if roomy {
                        products::<_, 8, 1>(simd, tile, 0, (band, columns), left * 8);
                    } else {
                        for (half, band) in band.chunks_mut(4 * columns).enumerate() {
                            products::<_, 4, 1>(simd, tile, 4 * half, (band, columns), left * 8);
                        }
                    }
                }
            }
        });
    }
}

type Panel = [[[f64; 8]; 2]];

/// Adds the products of `H` weighted columns of one panel, from `lane` on, and all of `W` others'.
#[inline(always)]
fn products<S: Simd, const H: usize, const W: usize>(
    simd: S,
    (top, mut left): (&Panel, [&Panel; W]),
    lane: usize,
    (band, columns): (&mut [f64], usize),
    column: usize,
) {
    let (mut tile, lane) = ([[f64x8::splat(simd, 0.0); W]; H], lane.min(8 - H));
    for panel in &mut left {
        *panel = &panel[..top.len()];
    }
    for (row, [_, weighted]) in top.iter().enumerate() {
        for w in 0..W {
            let deviations = f64x8::load(simd, &left[w][row][0], 0);
            for h in 0..H {
                tile[h][w] = deviations.mul_add(weighted[lane + h], tile[h][w]);
            }
        }
    }
    for (h, vectors) in tile.into_iter().enumerate() {
        if let Some(row) = band.get_mut(h * columns + column..(h + 1) * columns) {
            for (w, lanes) in vectors.into_iter().enumerate() {
                add_up_to(lanes, &mut row[8 * w..]);
            }
        }
    }
}

#[inline(always)]
fn load_several<S: Simd, const W: usize>(simd: S, values: &[f64], at: usize) -> [f64x8<S>; W] {
    let mut vectors = [f64x8::splat(simd, 0.0); W];
    let whole = values.get(at..at + 8 * W);
    for (w, vector) in vectors.iter_mut().enumerate() {
        *vector = match whole {
            Some(whole) => f64x8::load(simd, whole, 8 * w),
            None => {
                std::hint::cold_path();
                load_ahead(simd, values, at + 8 * w)
            }
        };
    }
    vectors
}
