//! The activations of up to 32 frames, and the moving of rows between them.

use super::block::{Block, Line, SIDE, ZERO};
use crate::vectorised;

/// A matrix of at most [`SIDE`] rows. Its columns come in blocks of as many.
#[derive(Clone, Debug)]
pub struct Strip {
    pub(super) blocks: Vec<Block>,
    pub(super) rows: usize,
    pub(super) columns: usize,
}

/// For each row of a strip, a row of one of some others, or none.
pub type Sources = [Option<(usize, usize)>];

impl Strip {
    /// A strip of zeros with no row in use.
    pub fn new(columns: usize) -> Self {
        Self { blocks: vec![ZERO; columns.div_ceil(SIDE)], rows: 0, columns }
    }

    /// Sets the number of rows in use, and leaves their values as they are.
    pub fn set_rows(&mut self, rows: usize) {
        self.rows = rows;
    }

    /// Makes it so many rows of zeros.
    pub fn clear(&mut self, rows: usize) {
        self.rows = rows;
        self.blocks.iter_mut().for_each(|block| block[..rows].fill(Line::default()));
    }

    /// Sets a row's columns from the start of block `first` on.
    pub fn write_row(&mut self, row: usize, first: usize, values: &[f32]) {
        let ((whole, rest), blocks) = (values.as_chunks::<SIDE>(), &mut self.blocks[first..]);
        vectorised!(_simd => {
            for (block, values) in blocks.iter_mut().zip(whole) {
                block[row].0 = *values;
            }
        });
        if !rest.is_empty() {
            blocks[whole.len()][row].0[..rest.len()].copy_from_slice(rest);
        }
    }

    /// Copies out one row.
    pub fn read_row(&self, row: usize, values: &mut [f32]) {
        for (block, values) in self.blocks.iter().zip(values.chunks_mut(SIDE)) {
            values.copy_from_slice(&block[row].0[..values.len()]);
        }
    }

    /// Fills its rows, from block `first` on, with rows of `others`, or with zeros.
    pub fn gather(&mut self, first: usize, others: &[Self], sources: &Sources) {
        let blocks = &mut self.blocks[first..][..others[0].blocks.len()];
        vectorised!(_simd => {
            for (at, block) in blocks.iter_mut().enumerate() {
                for (line, source) in block.iter_mut().zip(sources) {
                    *line = match *source {
                        Some((strip, row)) => others[strip].blocks[at][row],
                        None => Line::default(),
                    };
                }
            }
        });
    }

    /// The reverse of [`gather`](Self::gather): adds its rows to those that they came from.
    pub fn scatter(&self, first: usize, others: &mut [Self], sources: &Sources) {
        vectorised!(simd => {
            for (own, source) in sources.iter().enumerate() {
                let Some((strip, row)) = *source else { continue };
                for (sums, block) in others[strip].blocks.iter_mut().zip(&self.blocks[first..]) {
                    let (sum, line) = (&mut sums[row], &block[own]);
                    sum.store(0, sum.load(simd, 0) + line.load(simd, 0));
                    sum.store(1, sum.load(simd, 1) + line.load(simd, 1));
                }
            }
        });
    }
}
