//! The pattern of a sparse matrix, arranged for vector arithmetic.
//!
//! The columns are taken eight at a time. Their entries are packed into bundles of up to one for
//! each column, whose rows can be fetched together: all the same row (a dense matrix), consecutive
//! rows (a banded one) or any rows.

use crate::memory::{Aligned, Scratch};
use crate::simd::*;

/// A vector read through bundles has this much padding before and after it.
pub(super) const MARGIN: usize = 8;
/// Fetching eight arbitrary rows costs about this many times what the other patterns do.
const SCATTERED_COST: usize = 3;

/// How the rows of a bundle lie.
pub(super) type Pattern = u8;
pub(super) const SAME: Pattern = 0;
pub(super) const CONSECUTIVE: Pattern = 1;
pub(super) const SCATTERED: Pattern = 2;

/// The bundles of eight columns. In each column, their rows ascend.
#[derive(Debug)]
pub(super) struct Group {
    pub pattern: Pattern,
    /// The number of its first bundle.
    pub first: usize,
    /// Places in a vector with margins: one for each bundle, or eight when scattered.
    pub sources: Vec<u32>,
}

impl Group {
    /// The number of its bundles.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.sources.len() / sources_in_bundle(self.pattern)
    }
}

#[derive(Debug)]
pub(super) struct Bundles {
    pub groups: Vec<Group>,
    /// The number of bundles.
    pub count: usize,
    /// Each entry's place among the values, eight for each bundle.
    pub places: Vec<u32>,
}

impl Bundles {
    /// Arranges entries given as (row, column), in which each column's rows ascend.
    pub fn new(size: usize, entries: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut members = vec![Vec::new(); size.div_ceil(8)];
        for (index, (row, column)) in entries.enumerate() {
            members[column / 8].push(Member {
                index,
                source: (row + MARGIN) as u32,
                lane: column % 8,
            });
        }
        let places = vec![0; members.iter().map(Vec::len).sum()];
        let mut bundles = Self { groups: Vec::with_capacity(members.len()), count: 0, places };
        members.iter().for_each(|members| bundles.add_group(members));
        bundles
    }

    fn add_group(&mut self, members: &[Member]) {
        let distinct = |pattern| {
            let mut keys: Vec<_> = members.iter().map(|member| member.key(pattern)).collect();
            keys.sort_unstable();
            keys.dedup();
            (pattern, keys)
        };
        let (pattern, mut sources) =
            std::cmp::min_by_key(distinct(SAME), distinct(CONSECUTIVE), |(_, keys)| keys.len());
        let mut heights = [0; 8];
        members.iter().for_each(|member| heights[member.lane] += 1);
        let height = heights.into_iter().max().unwrap_or(0);

        let first = self.count;
        if height * SCATTERED_COST < sources.len() {
            (sources, heights) = (vec![0; 8 * height], [0; 8]);
            for member in members {
                let place = 8 * heights[member.lane] + member.lane;
                heights[member.lane] += 1;
                sources[place] = member.source;
                self.places[member.index] = (8 * first + place) as u32;
            }
            self.count += height;
            self.groups.push(Group { pattern: SCATTERED, first, sources });
        } else {
            for member in members {
                let bundle = sources.partition_point(|&key| key < member.key(pattern));
                self.places[member.index] = (8 * (first + bundle) + member.lane) as u32;
            }
            self.count += sources.len();
            self.groups.push(Group { pattern, first, sources });
        }
    }

    /// The entries' logarithms in their places, and −∞ in the others.
    pub fn pack(&self, values: impl Iterator<Item = f64>) -> Aligned {
        let mut packed = Aligned::filled(8 * self.count, 0.0);
        self.places.iter().zip(values).for_each(|(&place, value)| packed[place as usize] = value);
        crate::math::ln_in_place(&mut packed);
        packed
    }

    /// Writes one row of `varying`, which holds the entries' logarithms, to their places.
    #[inline]
    pub fn repack(&self, varying: &[f64], row: usize, packed: &mut [f64]) {
        packed.fill(f64::NEG_INFINITY);
        let logs = &varying[row * self.places.len()..];
        self.places.iter().zip(logs).for_each(|(&place, &log)| packed[place as usize] = log);
    }
}

#[derive(Clone, Copy)]
struct Member {
    index: usize,
    source: u32,
    lane: usize,
}

impl Member {
    /// What it has in common with the others of its bundle.
    fn key(&self, pattern: Pattern) -> u32 {
        if pattern == SAME { self.source } else { self.source - self.lane as u32 }
    }
}

/// A vector with its margins, all filled with one value.
pub(super) fn with_margins(stride: usize, value: f64) -> Scratch {
    let mut vector = Scratch::new(stride + 2 * MARGIN);
    vector.fill(value);
    vector
}

/// The number of a group's sources that make one bundle.
pub(super) const fn sources_in_bundle(pattern: Pattern) -> usize {
    if pattern == SCATTERED { 8 } else { 1 }
}

/// The values that one bundle multiplies.
#[inline(always)]
pub(super) fn fetch<S: Simd, V: Lanes<S>, const PATTERN: Pattern>(
    simd: S,
    vector: &[f64],
    sources: &[u32],
) -> V {
    match PATTERN {
        SAME => V::splat(simd, vector[sources[0] as usize]),
        CONSECUTIVE => V::load(simd, vector, sources[0] as usize),
        _ => V::from_fn(simd, |lane| vector[sources[lane] as usize]),
    }
}

/// Calls a function whose last generic parameter is a group's pattern.
macro_rules! by_pattern {
    ($group:expr, $function:ident::<$($generic:ty),*>($($argument:expr),*)) => {{
        use $crate::chain::bundles::{CONSECUTIVE, SAME, SCATTERED};
        match $group.pattern {
            SAME => $function::<$($generic,)* SAME>($($argument),*),
            CONSECUTIVE => $function::<$($generic,)* CONSECUTIVE>($($argument),*),
            _ => $function::<$($generic,)* SCATTERED>($($argument),*),
        }
    }};
}
pub(super) use by_pattern;
