//! The pieces of utterances that go through a network together, and where their rows lie.

use hmm_kernels::dense::SIDE;

/// Frames of one utterance, a [step](crate::Shape::step) apart. Taps on hidden layers end where it
/// does, but a window sees the utterance beyond it.
#[derive(Clone, Copy, Debug)]
pub struct Strand<'a> {
    /// The caller's number for the utterance.
    pub utterance: usize,
    /// All the utterance's frames, row after row.
    pub features: &'a [f32],
    /// Its first frame.
    pub first: usize,
    /// The number of its frames.
    pub rows: usize,
}

impl Strand<'_> {
    /// Some of its rows.
    pub(crate) fn part(self, rows: std::ops::Range<usize>, step: usize) -> Self {
        Self { first: self.first + rows.start * step, rows: rows.len(), ..self }
    }
}

/// The strip and the row of each frame of some strands. For a recurrent network a strip is one step
/// of every strand that lasts so long; otherwise the strands lie end to end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    side_by_side: bool,
    /// Each strand's row in a strip, or else the number of rows before it.
    origins: Vec<usize>,
    /// The strand and the step of every row, and where each strip's end.
    cells: Vec<(usize, usize)>,
    ends: Vec<usize>,
}

impl Layout {
    pub fn arrange(&mut self, strands: &[Strand], side_by_side: bool) {
        self.side_by_side = side_by_side;
        self.origins.clear();
        self.cells.clear();
        self.ends.clear();
        if !side_by_side {
            for (at, strand) in strands.iter().enumerate() {
                self.origins.push(self.cells.len());
                self.cells.extend((0..strand.rows).map(|step| (at, step)));
            }
            let rows = self.cells.len();
            return self.ends.extend((1..=rows.div_ceil(SIDE)).map(|k| rows.min(k * SIDE)));
        }
        assert!(strands.len() <= SIDE, "a recurrent network takes {SIDE} strands at a time");
        let mut order: Vec<_> = (0..strands.len()).collect();
        order.sort_by_key(|&at| std::cmp::Reverse(strands[at].rows));
        self.origins.resize(strands.len(), 0);
        order.iter().enumerate().for_each(|(row, &at)| self.origins[at] = row);
        for step in 0..order.first().map_or(0, |&longest| strands[longest].rows) {
            let lasting = order.iter().take_while(|&&at| strands[at].rows > step);
            self.cells.extend(lasting.map(|&at| (at, step)));
            self.ends.push(self.cells.len());
        }
    }

    pub fn strips(&self) -> usize {
        self.ends.len()
    }

    /// The strand and the step of each row of a strip.
    pub fn cells(&self, strip: usize) -> &[(usize, usize)] {
        &self.cells[strip.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[strip]]
    }

    /// The strip and the row of a strand's step.
    pub fn place(&self, strand: usize, step: usize) -> (usize, usize) {
        let origin = self.origins[strand];
        if self.side_by_side {
            (step, origin)
        } else {
            ((origin + step) / SIDE, (origin + step) % SIDE)
        }
    }
}
