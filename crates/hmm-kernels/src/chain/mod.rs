//! Chain products: first · D₀ · M · D₁ · M ⋯ Dₙ · last, where each D is diagonal.
//!
//! The diagonals arrive as rows of a block, and several independent chains, the [`Track`]s, may
//! share a block. Three arithmetics evaluate the product:
//!
//! | type | numbers | use |
//! | --- | --- | --- |
//! | [`Scaled`] | `f64` with one scale for the vector | a dense M; it notices when underflow could matter |
//! | [`Extended`] | a mantissa and an exponent for each entry | any M; it cannot underflow |
//! | [`MaxPlus`] | logarithms, with max for + | the largest term, and its factors |

mod bundles;
mod dense;
mod extended;
mod max_plus;
mod narrow;
mod pruned;
mod rows;
mod scaled;

use std::ops::Range;

pub use extended::Extended;
pub use max_plus::MaxPlus;
pub use scaled::Scaled;

/// How many tracks [`Scaled`] advances together when its vectors are wider than a register.
pub const LOCKSTEP: usize = 4;

/// An entry of M: its row, its column and its value, which is at least 0. No row adds up to more
/// than about 1.
pub type Entry = (usize, usize, f64);

/// One chain's rows in a block. A long chain passes through several blocks.
#[derive(Clone, Debug)]
pub struct Track {
    /// The place of this chain among the carried vectors and the totals.
    pub slot: usize,
    /// Its rows, of which there is at least one.
    pub rows: Range<usize>,
    /// Whether the last of them is the chain's last.
    pub ends: bool,
}

/// A block of diagonals, with room for the results.
#[derive(Debug)]
pub struct Block<'a> {
    /// The chains in the block, which cover its rows in order.
    pub tracks: &'a [Track],
    /// The diagonals, in rows of [`SumProduct::width`].
    pub diagonals: &'a mut [f64],
    /// The product up to and including each diagonal, in rows of [`SumProduct::width`].
    pub prefixes: &'a mut [f64],
    /// For each row, the logarithms of the entries of the M that follows it. It is empty when M
    /// is constant.
    pub varying: &'a [f64],
}

/// Where [`SumProduct::backward`] puts each factor's share of the whole product.
#[derive(Debug)]
pub struct Shares<'a> {
    /// The shares of the diagonals' entries, in rows of [`SumProduct::stride`].
    pub diagonals: &'a mut [f64],
    /// Running totals for the entries of M, [`SumProduct::tally_len`] long, or empty to skip them.
    pub tally: &'a mut [f64],
    /// When M varies, the shares of its entries, laid out like [`Block::varying`].
    pub varying: &'a mut [f64],
}

/// An arithmetic for the sum of all the terms of a chain product.
pub trait SumProduct: Sync {
    /// The size of a vector with its padding.
    fn stride(&self) -> usize;

    /// The number of `f64` that hold a vector. A carried vector takes that many going forward, and
    /// twice the stride going backward.
    fn width(&self) -> usize;

    /// The vector that a chain carries into its first row.
    fn first(&self) -> &[f64];

    /// Fills the block's diagonals from their logarithms, which come in unpadded rows. Each row's
    /// largest is taken out and added to its track's total.
    fn load(&self, logs: &[f64], block: &mut Block, totals: &mut [f64]);

    /// Fills the block's prefixes, advancing each track's carried vector and adding the logarithm
    /// of what it factors out to its total. Once a track ends, its total is the logarithm of the
    /// whole product. Returns false, with nothing usable, when this arithmetic is not exact here.
    fn forward(&self, block: &mut Block, carried: &mut [f64], totals: &mut [f64]) -> bool;

    /// After [`forward`](Self::forward), finds the shares. Blocks come last to first, and
    /// `carried` passes from one to the next. A product of 0 has shares of 0.
    fn backward(&self, block: &mut Block, carried: &mut [f64], shares: &mut Shares);

    /// The logarithm of one entry of a prefix, up to a constant for the row.
    fn log(&self, prefix: &[f64], index: usize) -> f64;

    /// Writes the entries of a prefix, up to a factor for the row. Negligible ones may be 0.
    fn relative(&self, prefix: &[f64], out: &mut [f64]);

    /// The length of [`Shares::tally`].
    fn tally_len(&self) -> usize;

    /// The total share of M's entry number `index`.
    fn share(&self, tally: &[f64], index: usize, entry: Entry) -> f64;
}

/// The size of a vector, padded to whole registers.
#[inline]
pub fn stride(size: usize) -> usize {
    match size {
        0..=2 => 2,
        3..=4 => 4,
        _ => size.next_multiple_of(8),
    }
}

/// Evaluates `$narrow`, with `$lanes` as the register type, when a vector of this stride fits one
/// register, and otherwise `$wide`.
macro_rules! by_stride {
    ($stride:expr, $simd:ident, $lanes:ident => $narrow:expr, _ => $wide:expr) => {
        match $stride {
            2 => $crate::vectorised!($simd => { type $lanes<S> = f64x2<S>; $narrow }),
            4 => $crate::vectorised!($simd => { type $lanes<S> = f64x4<S>; $narrow }),
            8 => $crate::vectorised!($simd => { type $lanes<S> = f64x8<S>; $narrow }),
            _ => $crate::vectorised!($simd => $wide),
        }
    };
}
use by_stride;
