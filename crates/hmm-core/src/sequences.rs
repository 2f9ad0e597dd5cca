//! Observed sequences.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{Array2, ArrayView2};

use crate::{Error, Result, StateId};

/// Sequences of frames, laid end to end in one matrix with a row for each frame.
///
/// Every observation is an `f64`: a symbol is its number, and NaN is a missing value. Row-major
/// input is borrowed, not copied. A sequence may be empty.
#[derive(Clone, Debug)]
pub struct Sequences<'a> {
    values: Cow<'a, [f64]>,
    columns: usize,
    rows: usize,
    /// The row after each sequence but the last.
    breaks: Vec<usize>,
    labels: Option<Vec<Option<StateId>>>,
}

impl<'a> Sequences<'a> {
    /// One sequence.
    pub fn single(frames: ArrayView2<'a, f64>) -> Self {
        let values =
            frames.to_slice().map_or_else(|| frames.iter().copied().collect(), Cow::Borrowed);
        let (rows, columns) = frames.dim();
        Self { values, columns, rows, breaks: Vec::new(), labels: None }
    }

    /// Sequences of the given lengths, which must add up to the number of rows.
    pub fn new(frames: ArrayView2<'a, f64>, lengths: &[usize]) -> Result<Self> {
        Self::single(frames).split(lengths)
    }

    /// As [`new`](Self::new), keeping the matrix.
    pub fn owned(frames: Array2<f64>, lengths: &[usize]) -> Result<Sequences<'static>> {
        let (rows, columns) = frames.dim();
        let (values, _) = frames.into_flat().into_raw_vec_and_offset();
        Sequences { values: values.into(), columns, rows, breaks: Vec::new(), labels: None }
            .split(lengths)
    }

    /// Copies separate sequences, which must have the same number of columns.
    pub fn concatenate<'b>(
        sequences: impl IntoIterator<Item = ArrayView2<'b, f64>>,
    ) -> Result<Sequences<'static>> {
        let (mut values, mut lengths, mut width) = (Vec::new(), Vec::new(), None);
        for frames in sequences {
            let columns = *width.get_or_insert(frames.ncols());
            if frames.ncols() != columns {
                return Err(Error::InvalidData(format!(
                    "sequence {} has {} columns, but the first has {columns}",
                    lengths.len() + 1,
                    frames.ncols()
                )));
            }
            lengths.push(frames.nrows());
            values.extend_from_slice(&Sequences::single(frames).values);
        }
        let (columns, rows) = (width.unwrap_or(0), lengths.iter().sum());
        Sequences { values: values.into(), columns, rows, breaks: Vec::new(), labels: None }
            .split(&lengths)
    }

    fn split(mut self, lengths: &[usize]) -> Result<Self> {
        let mut end = 0usize;
        self.breaks.extend(lengths.iter().map(|&length| {
            end = end.saturating_add(length);
            end
        }));
        match self.breaks.pop() {
            None => Err(Error::InvalidData("there are no sequences".into())),
            Some(end) if end != self.rows => Err(Error::InvalidData(format!(
                "the lengths add up to {end}, but there are {} rows",
                self.rows
            ))),
            Some(_) => Ok(self),
        }
    }

    /// Gives each row its known state, or `None`. Inference and training then consider only the
    /// paths that agree.
    pub fn with_labels(mut self, labels: Vec<Option<StateId>>) -> Result<Self> {
        if labels.len() != self.rows {
            let message = format!("there are {} labels for {} rows", labels.len(), self.rows);
            return Err(Error::InvalidData(message));
        }
        self.labels = Some(labels);
        Ok(self)
    }

    /// The number of sequences, which is at least 1.
    #[inline]
    pub fn count(&self) -> usize {
        self.breaks.len() + 1
    }

    /// The number of frames in all sequences.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of values in a frame.
    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The rows of one sequence.
    #[inline]
    pub fn range(&self, sequence: usize) -> Range<usize> {
        let start = sequence.checked_sub(1).map_or(0, |before| self.breaks[before]);
        start..self.breaks.get(sequence).copied().unwrap_or(self.rows)
    }

    /// The rows of each sequence.
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone + '_ {
        (0..self.count()).map(|sequence| self.range(sequence))
    }

    /// All frames.
    #[inline]
    pub fn frames(&self) -> ArrayView2<'_, f64> {
        self.block(0..self.rows)
    }

    /// The frames of one sequence.
    pub fn sequence(&self, sequence: usize) -> ArrayView2<'_, f64> {
        self.block(self.range(sequence))
    }

    /// The frames of a range of rows.
    #[inline]
    pub fn block(&self, rows: Range<usize>) -> ArrayView2<'_, f64> {
        hmm_kernels::memory::matrix(self.values(rows.clone()), rows.len(), self.columns)
    }

    #[inline]
    pub(crate) fn values(&self, rows: Range<usize>) -> &[f64] {
        &self.values[rows.start * self.columns..rows.end * self.columns]
    }

    /// The known state of each row, if any were given.
    #[inline]
    pub fn labels(&self) -> Option<&[Option<StateId>]> {
        self.labels.as_deref()
    }
}
