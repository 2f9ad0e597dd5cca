//! The weights of one layer, and its three products.

use ndarray::{Array2, ArrayView2};

use super::block::{Block, Extent, Line, SIDE, ZERO, multiply_add, transpose};
use super::strip::Strip;
use crate::vectorised;

/// The affine map y = x·W + b.
///
/// It is held as panels of [`SIDE`] outputs. A panel has a line for each input, padded to whole
/// blocks, and then a line of biases.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    lines: Vec<Line>,
    inputs: usize,
    outputs: usize,
}

impl Weights {
    /// Packs a matrix that has a column for each output: a row for each input, then the biases.
    ///
    /// # Panics
    /// If the matrix has no rows.
    pub fn pack(matrix: ArrayView2<f32>) -> Self {
        let (inputs, outputs) = (matrix.nrows() - 1, matrix.ncols());
        let mut weights = Self { lines: Vec::new(), inputs, outputs };
        weights.lines = vec![Line::default(); outputs.div_ceil(SIDE) * weights.panel_len()];
        for ((row, column), &value) in matrix.indexed_iter() {
            let line = weights.line_of(row, column);
            weights.lines[line].0[column % SIDE] = value;
        }
        weights
    }

    /// The matrix that [`pack`](Self::pack) takes.
    pub fn unpack(&self) -> Array2<f32> {
        Array2::from_shape_fn((self.inputs + 1, self.outputs), |(row, column)| {
            self.lines[self.line_of(row, column)].0[column % SIDE]
        })
    }

    fn line_of(&self, row: usize, column: usize) -> usize {
        column / SIDE * self.panel_len()
            + if row < self.inputs { row } else { self.panel_len() - 1 }
    }

    /// The width of x.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The width of y.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// The lines in each panel.
    pub fn panel_len(&self) -> usize {
        self.inputs.next_multiple_of(SIDE) + 1
    }

    /// All panels, end to end.
    pub fn lines_mut(&mut self) -> &mut [Line] {
        &mut self.lines
    }

    /// The block of a panel that holds one group of inputs, or zeros past the last panel.
    #[inline(always)]
    fn block(&self, panel: usize, group: usize) -> &Block {
        let lines = self.lines.get(panel * self.panel_len() + group * SIDE..);
        lines.and_then(<[Line]>::first_chunk).unwrap_or(&ZERO)
    }

    /// y = x·W + b.
    pub fn forward(&self, x: &Strip, y: &mut Strip) {
        y.rows = x.rows;
        let groups = x.blocks.len();
        vectorised!(simd => {
            for (panel, sums) in y.blocks.iter_mut().enumerate() {
                sums.fill(self.lines[(panel + 1) * self.panel_len() - 1]);
                for (group, inputs) in x.blocks.iter().enumerate() {
                    let extent = Extent {
                        rows: x.rows,
                        columns: self.outputs - panel * SIDE,
                        depth: self.inputs - group * SIDE,
                    };
                    let last = group + 1 == groups;
                    let ahead = if last { self.block(panel + 1, 0) } else { self.block(panel, group + 1) };
                    let factors = [inputs, self.block(panel, group)];
                    multiply_add::<_, false>(simd, sums, factors, extent, ahead);
                }
            }
        });
    }

    /// ∂x = ∂y·Wᵀ, computed as (W·∂yᵀ)ᵀ so that W needs no transposed copy. `scratch` is at least
    /// as wide as `dy`. If `dx` is narrower than x, it gets the first columns.
    pub fn backward(&self, dy: &Strip, dx: &mut Strip, scratch: &mut Strip) {
        dx.rows = dy.rows;
        let turned = &mut scratch.blocks[..dy.blocks.len()];
        vectorised!(simd => {
            for (block, turned) in dy.blocks.iter().zip(turned.iter_mut()) {
                transpose(simd, block, turned);
            }
            for (group, result) in dx.blocks.iter_mut().enumerate() {
                let mut sums = ZERO;
                for (panel, dy) in turned.iter().enumerate() {
                    let extent = Extent {
                        rows: self.inputs - group * SIDE,
                        columns: dx.rows,
                        depth: self.outputs - panel * SIDE,
                    };
                    let last = panel + 1 == turned.len();
                    let ahead = if last { self.block(0, group + 1) } else { self.block(panel + 1, group) };
                    let factors = [self.block(panel, group), dy];
                    multiply_add::<_, false>(simd, &mut sums, factors, extent, ahead);
                }
                transpose(simd, &sums, result);
            }
        });
    }

    /// One panel of the gradient xᵀ·∂y, summed in order over some `strips` (x, ∂y). `sink` receives
    /// it piece by piece, while the piece is in the cache, with the number of its first line in the
    /// panel.
    pub fn gradient(
        panel: usize,
        strips: &[(&Strip, &Strip)],
        sink: &mut dyn FnMut(usize, &[Line]),
    ) {
        let (groups, inputs) = (strips[0].0.blocks.len(), strips[0].0.columns);
        vectorised!(simd => {
            for group in 0..groups {
                let mut sums = ZERO;
                for (x, dy) in strips {
                    let extent = Extent {
                        rows: inputs - group * SIDE,
                        columns: dy.columns - panel * SIDE,
                        depth: x.rows,
                    };
                    let ahead = &x.blocks[(group + 1) % groups];
                    let factors = [&x.blocks[group], &dy.blocks[panel]];
                    multiply_add::<_, true>(simd, &mut sums, factors, extent, ahead);
                }
                sink(group * SIDE, &sums);
            }
            let mut biases = Line::default();
            for (x, dy) in strips {
                for line in &dy.blocks[panel][..x.rows] {
                    for half in 0..2 {
                        biases.store(half, biases.load(simd, half) + line.load(simd, half));
                    }
                }
            }
            sink(groups * SIDE, &[biases]);
        });
    }
}
