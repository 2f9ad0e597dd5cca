//! Rows of logarithms: padding them, and taking out their largest.

use super::{Track, by_stride};
use crate::simd::*;

/// A row of −∞ has this for its largest, so that subtracting it gives no NaN.
const LOWEST: f64 = -1e300;

/// Reads rows of `size` values that lie one after another without padding.
#[derive(Clone, Copy)]
pub(super) struct Unpadded<'a, V> {
    values: &'a [f64],
    size: usize,
    /// The offset in a row of its last register.
    last: usize,
    /// Added to that register, it turns the lanes beyond the row to −∞.
    beyond: V,
}

impl<'a, V> Unpadded<'a, V> {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, values: &'a [f64], size: usize) -> Self
    where
        V: Lanes<S>,
    {
        const STEP: [f64; 16] = {
            let mut step = [f64::NEG_INFINITY; 16];
            step.split_at_mut(8).0.copy_from_slice(&[0.0; 8]);
            step
        };
        let last = (size - 1) / V::LEN * V::LEN;
        Self { values, size, last, beyond: V::load(simd, &STEP, 8 - (size - last)) }
    }

    /// The last register of a row, which is all of a short one.
    #[inline(always)]
    fn tail<S: Simd>(&self, row: usize) -> V
    where
        V: Lanes<S>,
    {
        load_up_to::<S, V>(self.beyond.token(), &self.values[row * self.size + self.last..])
            + self.beyond
    }

    /// A row that fits one register, less its largest, and that largest.
    #[inline(always)]
    pub fn centred<S: Simd>(&self, row: usize) -> (V, f64)
    where
        V: Lanes<S>,
    {
        let values = self.tail(row);
        let largest = values.max(LOWEST).reduce_max();
        (values - largest, largest)
    }

    /// The least value of a row.
    #[inline(always)]
    pub fn least<S: Simd>(&self, row: usize) -> f64
    where
        V: Lanes<S>,
    {
        let (simd, values) = (self.beyond.token(), &self.values[row * self.size..]);
        let mut least =
            self.beyond.simd_lt(0.0).select(V::splat(simd, f64::INFINITY), self.tail(row));
        for values in values[..self.last].chunks_exact(V::LEN) {
            least = least.min(V::from_slice(simd, values));
        }
        least.reduce_min()
    }

    /// Writes a row of any size, less its largest, and returns that largest.
    #[inline(always)]
    pub fn write_centred<S: Simd>(&self, row: usize, out: &mut [f64]) -> f64
    where
        V: Lanes<S>,
    {
        let tail = self.tail(row);
        let head = &self.values[row * self.size..][..self.last];
        let mut largest = tail.max(LOWEST);
        for values in head.chunks_exact(V::LEN) {
            largest = largest.max(V::from_slice(tail.token(), values));
        }
        let largest = largest.reduce_max();
        for (values, out) in head.chunks_exact(V::LEN).zip(out.chunks_exact_mut(V::LEN)) {
            (V::from_slice(tail.token(), values) - largest).store_slice(out);
        }
        (tail - largest).store(out, self.last);
        largest
    }
}

/// Copies rows of `size` logarithms to the starts of rows of `width`, padded with −∞ to `stride`.
/// Each row's largest is subtracted from it and added to its track's total.
pub(super) fn centre(
    logs: &[f64],
    (size, stride, width): (usize, usize, usize),
    tracks: &[Track],
    out: &mut [f64],
    totals: &mut [f64],
) {
    macro_rules! each_row {
        (|$row:ident, $out:ident| $body:expr) => {
            for track in tracks {
                let mut total = 0.0;
                let rows = &mut out[track.rows.start * width..track.rows.end * width];
                for ($row, $out) in track.rows.clone().zip(rows.chunks_exact_mut(width)) {
                    total += $body;
                }
                totals[track.slot] += total;
            }
        };
    }
    by_stride!(stride, simd,
        V => {
            let rows = Unpadded::<V<_>>::new(simd, logs, size);
            each_row!(|row, out| {
                let (values, largest) = rows.centred(row);
                values.store(out, 0);
                largest
            });
        },
        _ => {
            let rows = Unpadded::<f64x8<_>>::new(simd, logs, size);
            each_row!(|row, out| rows.write_centred(row, out));
        }
    );
}
