//! Scoring a block: from the data's rows to a score for every state and arc.

use hmm_kernels::memory::Scratch;
pub(super) use hmm_kernels::memory::{matrix, matrix_mut};
use ndarray::{Array2, ArrayView2, s};

use super::Trellis;
use super::batch::{Batching, Round};
use crate::{Error, Result, Sequences, refuse_infinite};

/// A block's frames as the emission reads them: the data's own rows when those will do.
pub(super) enum Frames<'a> {
    Borrowed(&'a [f64], usize, usize),
    Assembled(Scratch, usize, usize),
}

impl Frames<'_> {
    #[inline(always)]
    pub fn view(&self) -> ArrayView2<'_, f64> {
        match self {
            Self::Borrowed(values, rows, columns) => matrix(values, *rows, *columns),
            Self::Assembled(values, rows, columns) => matrix(values, *rows, *columns),
        }
    }
}

impl Trellis<'_> {
    /// Every row's log score in every state of the graph (rows × states). A state that contradicts
    /// a label scores −∞.
    pub fn log_scores(&self, data: &Sequences) -> Result<Array2<f64>> {
        self.tabulate(data, self.automaton.states(), |round, out| {
            self.score_states(data, round, self.frames(data, round)?.view(), out);
            Ok(())
        })
    }

    /// Every row's log probability of being left by each arc (rows × arcs), when those change from
    /// frame to frame. A sequence's last row repeats the arcs that enter it.
    pub(crate) fn log_arc_scores(&self, data: &Sequences) -> Result<Option<Array2<f64>>> {
        let table = |_| {
            self.tabulate(data, self.automaton.arcs().len(), |round, out| {
                out.copy_from_slice(&self.score_arcs(data, round)?.unwrap_or_default().scores);
                Ok(())
            })
        };
        self.arc_scores.map(table).transpose()
    }

    /// Every row as the emission reads it: its own columns, followed by its lags.
    pub fn emission_frames(&self, data: &Sequences) -> Result<Array2<f64>> {
        self.tabulate(data, self.emission.columns() * (self.emission.lags() + 1), |round, out| {
            out.copy_from_slice(
                self.frames(data, round)?.view().as_slice().expect("blocks are contiguous"),
            );
            Ok(())
        })
    }

    fn tabulate(
        &self,
        data: &Sequences,
        width: usize,
        fill: impl Fn(&Round, &mut [f64]) -> Result<()>,
    ) -> Result<Array2<f64>> {
        self.check(data)?;
        let (mut table, mut round, mut done) =
            (vec![0.0; data.rows() * width], Round::default(), 0);
        for batch in Batching::singly(self).batches(data, 0..data.count()) {
            for index in 0..batch.rounds() {
                batch.fill(&mut round, index);
                fill(&round, &mut table[done * width..][..round.frames * width])?;
                done += round.frames;
            }
        }
        Ok(Array2::from_shape_vec((data.rows(), width), table).expect("the length is right"))
    }

    /// A block's frames, checked by the emission.
    #[inline]
    pub(super) fn frames<'d>(&self, data: &'d Sequences, round: &Round) -> Result<Frames<'d>> {
        let plain = self.arc_scores.is_none() && self.emission.lags() == 0;
        let frames = match round.consecutive() {
            Some(rows) if plain => {
                Frames::Borrowed(data.values(rows), round.frames, data.columns())
            }
            _ => self.assemble(data, round),
        };
        self.emission.check(frames.view()).map_err(|error| relocate(error, round, 0, 0))?;
        Ok(frames)
    }

    fn assemble(&self, data: &Sequences, round: &Round) -> Frames<'static> {
        let (columns, lags) = (self.emission.columns(), self.emission.lags());
        let width = columns * (lags + 1);
        let mut values = Scratch::new(round.frames * width);
        let mut block = matrix_mut(&mut values, round.frames, width);
        for (track, rows) in round.pieces() {
            for lag in 0..=lags {
                let absent = lag.saturating_sub(round.passed).min(rows.len());
                let mut target =
                    block.slice_mut(s![track.rows.clone(), lag * columns..(lag + 1) * columns]);
                target.slice_mut(s![..absent, ..]).fill(f64::NAN);
                if absent < rows.len() {
                    let source = data.block(rows.start + absent - lag..rows.end - lag);
                    target.slice_mut(s![absent.., ..]).assign(&source.slice(s![.., ..columns]));
                }
            }
        }
        Frames::Assembled(values, round.frames, width)
    }

    /// Whether states' scores are simply their densities'.
    #[inline]
    pub(super) fn scores_directly(&self, data: &Sequences) -> bool {
        self.densities.is_none() && data.labels().is_none()
    }

    /// Fills `out` with frames × states log scores.
    #[inline]
    pub(super) fn score_states(
        &self,
        data: &Sequences,
        round: &Round,
        frames: ArrayView2<f64>,
        out: &mut [f64],
    ) {
        let (states, densities) = (self.automaton.states(), self.emission.densities());
        match self.densities {
            None => self.emission.log_scores(frames, matrix_mut(out, round.frames, states)),
            Some(map) => {
                let mut scores = Scratch::new(round.frames * densities);
                self.emission.log_scores(frames, matrix_mut(&mut scores, round.frames, densities));
                for (scores, out) in
                    scores.chunks_exact(densities).zip(out.chunks_exact_mut(states))
                {
                    out.iter_mut()
                        .zip(map)
                        .for_each(|(out, density)| *out = scores[density.index()]);
                }
            }
        }
        let Some(labels) = data.labels() else { return };
        for (row, scores) in round.rows().zip(out.chunks_exact_mut(states)) {
            let Some(label) = labels[row] else { continue };
            for (state, score) in self.automaton.state_ids().zip(scores) {
                if self.shown_state(state) != label {
                    *score = f64::NEG_INFINITY;
                }
            }
        }
    }

    /// The arcs that leave each frame of a block, if they vary.
    #[inline]
    pub(super) fn score_arcs(&self, data: &Sequences, round: &Round) -> Result<Option<Arcs>> {
        let Some(scorer) = self.arc_scores else { return Ok(None) };
        let (first, columns, arcs) =
            (self.emission.columns(), scorer.columns(), self.automaton.arcs().len());
        let mut inputs = Array2::zeros((round.frames, columns));
        for (track, rows) in round.pieces() {
            let own = data.block(rows.clone());
            refuse_infinite(own.slice(s![.., first..]))
                .map_err(|error| relocate(error, round, track.rows.start, first))?;
            let last = if track.ends { rows.end - 1 } else { rows.end };
            for (frame, row) in track.rows.clone().zip(rows) {
                let next = (row + 1).min(last);
                // An infinite value here is refused with its own block.
                let source = data.block(next..next + 1);
                inputs.row_mut(frame).zip_mut_with(&source.slice(s![0, first..]), |input, &x| {
                    *input = if x.is_finite() { x } else { f64::NAN };
                });
            }
        }
        let mut scores = Scratch::new(round.frames * arcs);
        scorer.log_scores(inputs.view(), matrix_mut(&mut scores, round.frames, arcs));
        Ok(Some(Arcs { inputs, scores }))
    }
}

/// The arcs that leave each frame of a block: what the scorer read, and what it gave.
#[derive(Default)]
pub(super) struct Arcs {
    pub inputs: Array2<f64>,
    pub scores: Scratch,
}

impl Arcs {
    #[inline]
    pub fn scores_of(arcs: &Option<Self>) -> &[f64] {
        arcs.as_ref().map_or(&[], |arcs| &arcs.scores)
    }
}

/// Turns a place in part of a block into one in the data.
#[cold]
fn relocate(error: Error, round: &Round, first_frame: usize, first_column: usize) -> Error {
    match error {
        Error::Value { row, column, reason } => {
            let row = round.rows().nth(first_frame + row).unwrap_or(row);
            Error::Value { row, column: first_column + column, reason }
        }
        other => other,
    }
}
