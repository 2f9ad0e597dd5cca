//! The largest term of a chain product, in logarithms.

use super::bundles::{
    self, Bundles, CONSECUTIVE, Group, MARGIN, Pattern, SAME, by_pattern, fetch, sources_in_bundle,
};
use super::pruned::Pruned;
use super::rows::Unpadded;
use super::{Entry, by_stride, narrow, stride};
use crate::memory::{Aligned, Scratch};
use crate::simd::*;
use crate::vectorised;

/// The logarithms of a matrix's entries.
#[derive(Debug)]
pub struct MaxPlus {
    size: usize,
    stride: usize,
    layout: Layout,
}

#[derive(Debug)]
enum Layout {
    /// A constant matrix whose rows fit a register, stored by rows.
    Narrow(Aligned),
    /// A wider constant one that is mostly filled.
    Dense(Pruned),
    /// Any other.
    Sparse(Bundles, Aligned),
}

/// A matrix is dense when it has at least one in this many of all possible entries.
const DENSE_SHARE: usize = 3;

impl MaxPlus {
    /// Packs a matrix of at most 2¹⁶ rows from its entries, ordered by row. `varies` says whether
    /// [`sweep`](Self::sweep) will be given other values for them.
    pub fn new(size: usize, entries: impl Iterator<Item = Entry> + Clone, varies: bool) -> Self {
        let wide = |layout| Self { size, stride: size.next_multiple_of(8), layout };
        if !varies && size > 8 && entries.clone().count() * DENSE_SHARE >= size * size.max(16) {
            return wide(Layout::Dense(Pruned::new(size, entries)));
        }
        if size > 8 || varies {
            let bundles = Bundles::new(size, entries.clone().map(|(row, column, _)| (row, column)));
            let logs = bundles.pack(entries.map(|(_, _, value)| value));
            return wide(Layout::Sparse(bundles, logs));
        }
        let stride = stride(size);
        let mut logs = Aligned::filled(stride * stride, 0.0);
        entries.for_each(|(row, column, value)| logs[row * stride + column] = value);
        crate::math::ln_in_place(&mut logs);
        Self { size, stride, layout: Layout::Narrow(logs) }
    }

    /// The entries of a trail that one step takes. A trail is aligned as `f64` are.
    #[inline]
    pub fn trail_width(&self) -> usize {
        if matches!(self.layout, Layout::Dense(_)) { 4 * self.stride } else { self.stride }
    }

    /// Which entry led to one that a step of a trail made; of equals, the first.
    #[inline]
    pub fn origin(&self, trail: &[u16], step: usize, entry: usize) -> usize {
        match &self.layout {
            Layout::Dense(dense) => {
                dense.origin(&bytemuck::cast_slice(trail)[step * self.stride..], entry)
            }
            _ => usize::from(trail[step * self.stride..][entry]),
        }
    }

    /// The size of a vector with its padding, which holds −∞.
    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Takes `vector` through a diagonal and the matrix, once for each step that `trail` has room
    /// for. `diagonals` has unpadded rows, and `varying` is as in [`Block`](super::Block). Returns
    /// what it subtracted from the vector to keep it near 0.
    pub fn sweep(
        &self,
        vector: &mut [f64],
        diagonals: &[f64],
        varying: &[f64],
        trail: &mut [u16],
    ) -> f64 {
        let taken = match &self.layout {
            Layout::Sparse(bundles, logs) => {
                vectorised!(simd => self.sweep_bundles(simd, (bundles, logs), vector, (diagonals, varying), trail))
            }
            Layout::Dense(dense) => {
                vectorised!(simd => dense.sweep(simd, vector, diagonals, bytemuck::cast_slice_mut(trail)))
            }
            Layout::Narrow(logs) => by_stride!(self.stride, simd,
                V => self.sweep_narrow::<_, V<_>>(simd, logs, vector, diagonals, trail),
                _ => unreachable!("{simd:?}: the matrix is narrow")
            ),
        };
        let largest =
            vector.iter().fold(f64::MIN, |largest, &x| if x > largest { x } else { largest });
        vector.iter_mut().for_each(|x| *x -= largest);
        taken + largest
    }

    #[inline(always)]
    fn sweep_narrow<S: Simd, V: Lanes<S>>(
        &self,
        simd: S,
        logs: &[f64],
        carried: &mut [f64],
        diagonals: &[f64],
        pointers: &mut [u16],
    ) -> f64 {
        let matrix = narrow::registers::<S, V>(simd, logs);
        let rows = Unpadded::<V>::new(simd, diagonals, self.size);
        let (mut vector, mut taken) = (V::load(simd, carried, 0), 0.0);
        for (row, pointers) in pointers.chunks_exact_mut(V::LEN).enumerate() {
            let (diagonal, largest) = rows.centred(row);
            taken += largest;
            let mut best = [(vector, vector); 8];
            for i in 0..V::LEN {
                best[i] =
                    (matrix[i] + diagonal[i] + vector[i], V::splat(simd, f64::from_bits(i as u64)));
            }
            let mut count = V::LEN;
            while count > 1 {
                count /= 2;
                for i in 0..count {
                    best[i] = better(best[2 * i], best[2 * i + 1]);
                }
            }
            vector = best[0].0;
            store_pointers(best[0].1.to_bits(), pointers);
        }
        vector.store(carried, 0);
        taken
    }

    #[inline(always)]
    fn sweep_bundles<S: Simd>(
        &self,
        simd: S,
        (bundles, constant): (&Bundles, &[f64]),
        vector: &mut [f64],
        (diagonals, varying): (&[f64], &[f64]),
        pointers: &mut [u16],
    ) -> f64 {
        let rows = Unpadded::<f64x8<S>>::new(simd, diagonals, self.size);
        let mut source = bundles::with_margins(self.stride, f64::NEG_INFINITY);
        let mut changed = Scratch::new(if varying.is_empty() { 0 } else { constant.len() });
        let (source, changed) = (&mut *source, &mut *changed);
        let (vector, mut taken) = (vector.as_chunks_mut::<8>().0, 0.0);
        for (row, pointers) in pointers.chunks_exact_mut(self.stride).enumerate() {
            taken += rows.write_centred(row, &mut source[MARGIN..]);
            for (sum, values) in source[MARGIN..].as_chunks_mut::<8>().0.iter_mut().zip(&*vector) {
                (f64x8::load(simd, sum, 0) + f64x8::load(simd, values, 0)).store(sum, 0);
            }
            if !varying.is_empty() {
                bundles.repack(varying, row, changed);
            }
            let logs = if varying.is_empty() { constant } else { &*changed };
            for ((group, values), pointers) in
                bundles.groups.iter().zip(&mut *vector).zip(pointers.as_chunks_mut::<8>().0)
            {
                let (best, origins) =
                    by_pattern!(group, best_of_group::<S>(simd, group, source, logs));
                best.store(values, 0);
                store_pointers(origins.to_bits() - MARGIN as u64, pointers);
            }
        }
        taken
    }
}

/// The largest sum in each of a group's columns, and the place of its source, held as bits.
#[inline(always)]
fn best_of_group<S: Simd, const PATTERN: Pattern>(
    simd: S,
    group: &Group,
    source: &[f64],
    logs: &[f64],
) -> (f64x8<S>, f64x8<S>) {
    let place = |place: u32| f64::from_bits(u64::from(place));
    let mut best =
        (f64x8::splat(simd, f64::NEG_INFINITY), f64x8::splat(simd, place(MARGIN as u32)));
    let bundles = group.sources.chunks_exact(sources_in_bundle(PATTERN));
    for (sources, logs) in bundles.zip(logs[8 * group.first..].as_chunks::<8>().0) {
        let origins = match PATTERN {
            SAME | CONSECUTIVE => f64x8::splat(simd, place(sources[0])),
            _ => f64x8::from_fn(simd, |lane| place(sources[lane])),
        };
        best = better(
            best,
            (
                fetch::<S, f64x8<S>, PATTERN>(simd, source, sources) + f64x8::load(simd, logs, 0),
                origins,
            ),
        );
    }
    if PATTERN == CONSECUTIVE {
        let lanes = f64x8::from_fn(simd, |lane| place(lane as u32));
        best.1 = f64x8::from_bits(best.1.to_bits() + lanes.to_bits());
    }
    best
}

/// In each lane, the (value, tag) with the larger value; of equals, the first.
#[inline(always)]
fn better<S: Simd, V: Lanes<S>>(first: (V, V), second: (V, V)) -> (V, V) {
    (first.0.max(second.0), second.0.simd_gt(first.0).select(second.1, first.1))
}

#[inline(always)]
fn store_pointers<S: Simd, B: SimdInt<S, Element = u64>>(origins: B, pointers: &mut [u16]) {
    for (lane, pointer) in pointers[..B::LEN].iter_mut().enumerate() {
        *pointer = origins[lane] as u16;
    }
}
