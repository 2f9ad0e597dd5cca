//! Strips: up to 32 rows of a matrix, transposed so that each column fills a few vectors.

use std::ops::{Deref, DerefMut, Range};

use super::Gaussians;
use crate::math::{exp, ln};
use crate::memory::Scratch;
use crate::transpose::turn;
use crate::{simd::*, vectorised};

/// The most rows in a strip.
pub const HEIGHT: usize = 32;

/// So few columns are moved more quickly one value at a time than in tiles of eight.
const FEW: usize = 4;

/// One value for each row of a strip.
pub type Line = [[f64; 8]; HEIGHT / 8];

/// Scratch memory for lines, in whole groups of eight.
pub struct Lines(Scratch);

impl Deref for Lines {
    type Target = [Line];

    #[inline(always)]
    fn deref(&self) -> &[Line] {
        self.0.as_chunks().0.as_chunks().0
    }
}

impl DerefMut for Lines {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Line] {
        self.0.as_chunks_mut().0.as_chunks_mut().0
    }
}

impl Lines {
    pub fn new(count: usize) -> Self {
        Self(Scratch::new(count.next_multiple_of(8) * HEIGHT))
    }

    /// Loads the rows of a matrix from `first` on, and returns how many fitted.
    pub fn load_rows(&mut self, matrix: &[f64], width: usize, first: usize) -> usize {
        let height = (matrix.len() / width - first).min(HEIGHT);
        if width <= FEW && height == HEIGHT {
            let rows = &matrix[first * width..][..HEIGHT * width];
            for (column, line) in self[..width].iter_mut().enumerate() {
                let values = line.as_flattened_mut().iter_mut().enumerate();
                values.for_each(|(row, value)| *value = rows[row * width + column]);
            }
            return height;
        }
        let starts: [u64; HEIGHT] = std::array::from_fn(|row| ((first + row) * width) as u64);
        self.load(matrix, &starts[..height]);
        height
    }

    /// Loads the rows that begin at `starts`. The last is repeated to fill its vector.
    pub fn load(&mut self, matrix: &[f64], starts: &[u64]) {
        let tiles = self.as_chunks_mut::<8>().0;
        vectorised!(simd => for (vector, starts) in starts.chunks(8).enumerate().take(HEIGHT / 8) {
            for (tile, lines) in tiles.iter_mut().enumerate() {
                let mut rows = [f64x8::splat(simd, 0.0); 8];
                for (i, row) in rows.iter_mut().enumerate() {
                    let start = starts[i.min(starts.len() - 1)] as usize;
                    *row = load_ahead(simd, matrix, start + tile * 8);
                }
                for (line, column) in lines.iter_mut().zip(turn(rows)) {
                    column.store(&mut line[vector], 0);
                }
            }
        });
    }
}

/// Loads lanes from `values[at]` on, with zeros past the end, which is rarely reached.
#[inline(always)]
pub fn load_ahead<S: Simd, V: Lanes<S>>(simd: S, values: &[f64], at: usize) -> V {
    match values.get(at..at + V::LEN) {
        Some(lanes) => V::from_slice(simd, lanes),
        None => {
            std::hint::cold_path();
            load_up_to(simd, values.get(at..).unwrap_or_default())
        }
    }
}

/// How many vectors of eight fill four registers.
#[inline(always)]
pub fn four_registers<S: Simd>(_: S) -> usize {
    S::f64s::LEN / 2
}

/// Runs a kernel on the vectors that hold `height` rows, as many at a time as suit the registers.
/// It may run on vectors past the last row, whose values are arbitrary.
/// The kernel sees their number as the constant `$count`, and the first of them as `$at`.
macro_rules! in_parts {
    ($height:expr, ($simd:ident, $count:ident, $at:ident) => $kernel:expr) => {
        $crate::vectorised!($simd => {
            let (mut $at, vectors) = (0, $height.div_ceil(8));
            let most = $crate::gaussian::strip::four_registers($simd);
            while $at < vectors {
                $at += if most >= 4 && vectors > 2 {
                    const $count: usize = 4;
                    $kernel;
                    $count
                } else if most >= 2 && vectors - $at >= 2 {
                    const $count: usize = 2;
                    $kernel;
                    $count
                } else {
                    const $count: usize = 1;
                    $kernel;
                    $count
                };
            }
        })
    };
}
pub(super) use in_parts;

/// `R` vectors of a line.
#[inline(always)]
pub fn read<S: Simd, const R: usize>(simd: S, line: &Line, at: usize) -> [f64x8<S>; R] {
    // The bound lets the compiler drop the checks.
    let at = at.min(line.len() - R);
    let mut vectors = [f64x8::splat(simd, 0.0); R];
    for (r, vector) in vectors.iter_mut().enumerate() {
        *vector = f64x8::load(simd, &line[at + r], 0);
    }
    vectors
}

/// Stores `R` vectors of a line.
#[inline(always)]
pub fn write<S: Simd, const R: usize>(vectors: [f64x8<S>; R], line: &mut Line, at: usize) {
    let at = at.min(line.len() - R);
    for (r, vector) in vectors.into_iter().enumerate() {
        vector.store(&mut line[at + r], 0);
    }
}

/// Replaces the terms t in `R` vectors of each line by exp(t − m), where m is their largest, and
/// returns m and the sum of the results.
#[inline(always)]
pub fn exponentiate<S: Simd, const R: usize>(
    simd: S,
    terms: &mut [Line],
    at: usize,
) -> [[f64x8<S>; R]; 2] {
    let (mut largest, mut sums) = ([f64x8::splat(simd, f64::MIN); R], [f64x8::splat(simd, 0.0); R]);
    for line in &*terms {
        let own = read::<S, R>(simd, line, at);
        for r in 0..R {
            largest[r] = largest[r].max(own[r]);
        }
    }
    for line in terms {
        let mut shares = read::<S, R>(simd, line, at);
        for r in 0..R {
            shares[r] = exp(shares[r] - largest[r]);
            sums[r] += shares[r];
        }
        write(shares, line, at);
    }
    [largest, sums]
}

/// Some densities, in runs of at most `length`.
pub fn runs(
    densities: Range<usize>,
    length: usize,
) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let end = densities.end;
    densities.step_by(length).map(move |first| first..end.min(first + length))
}

/// Enough lines for [`tabulate`].
pub fn room_for_terms(model: &Gaussians, densities: Range<usize>) -> Lines {
    Lines::new(runs(densities, 8).map(|run| model.components(run).len()).max().unwrap_or(0))
}

/// Writes ln Σ exp(term) over each density's components to the first `height` rows of `out` (rows ×
/// densities), and may spoil the rows after them. `fill` gives the terms of a run of components.
pub fn tabulate(
    model: &Gaussians,
    densities: Range<usize>,
    height: usize,
    terms: &mut [Line],
    out: &mut [f64],
    mut fill: impl FnMut(Range<usize>, &mut [Line]),
) {
    // A ragged run spills into the next row, so it goes before the run that owns that place.
    for run in runs(densities.clone(), 8).rev() {
        let components = model.components(run.clone());
        fill(components.clone(), &mut terms[..components.len()]);
        if components.len() > run.len() {
            sum_terms(&model.bounds[run.start..=run.end], terms, height);
        }
        let scores = terms.first_chunk().expect("lines come in eights");
        store_rows(scores, height, &mut out[run.start - densities.start..], densities.len());
    }
}

/// Leaves each density's ln Σ exp(term) in the line of its own number.
fn sum_terms(bounds: &[usize], terms: &mut [Line], height: usize) {
    in_parts!(height, (simd, R, at) => for (density, pair) in bounds.windows(2).enumerate() {
        let own = &mut terms[pair[0] - bounds[0]..pair[1] - bounds[0]];
        let mut totals = read::<_, R>(simd, &own[0], at);
        if own.len() > 1 {
            let [largest, sums] = exponentiate::<_, R>(simd, own, at);
            for r in 0..R {
                totals[r] = largest[r] + ln(sums[r]);
            }
        }
        write(totals, &mut terms[density], at);
    });
}

fn store_rows(lines: &[Line; 8], height: usize, out: &mut [f64], stride: usize) {
    if stride <= FEW {
        for (column, line) in lines[..stride].iter().enumerate() {
            let values = line.as_flattened()[..height].iter().enumerate();
            values.for_each(|(row, &value)| out[row * stride + column] = value);
        }
        return;
    }
    vectorised!(simd => for vector in 0..height.div_ceil(8).min(HEIGHT / 8) {
        let mut columns = [f64x8::splat(simd, 0.0); 8];
        for (column, line) in columns.iter_mut().zip(lines) {
            *column = f64x8::load(simd, &line[vector], 0);
        }
        for (lane, row) in turn(columns).into_iter().enumerate() {
            if vector * 8 + lane < height {
                store_up_to(row, &mut out[(vector * 8 + lane) * stride..]);
            }
        }
    });
}
