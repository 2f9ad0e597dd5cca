//! The information that is lost because the states are hidden, by Oakes's identity: how the
//! gradient of Q changes when the posteriors come from a slightly different model.
//!
//! Every frame's scores and their slopes are tabled once. Each coordinate then costs two passes of
//! the trellis over that table, and no emission is scored again.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use super::complete::{Complete, Probe, add_weighted, along, entries, score_changes};
use super::counts::counts;
use crate::{Alignment, Emission, Error, Learn, Result, Sequences};

/// Short sequences are tabled together up to this many numbers.
const TABLE_CELLS: usize = 1 << 18;
/// The most numbers in the table of one sequence (2 GB).
const MOST_CELLS: usize = 1 << 28;

/// An emission whose frames hold every density's score, then its slope along each direction.
#[derive(Clone)]
pub(super) struct Tabled {
    densities: usize,
    memory: usize,
    directions: usize,
    /// The scores that are moved: a density, the column of a slope and a number of steps.
    tilts: Vec<(usize, usize, f64)>,
}

impl Tabled {
    pub fn like(emission: &impl Emission, directions: usize) -> Self {
        let (densities, memory) = (emission.densities(), emission.memory());
        Self { densities, memory, directions, tilts: Vec::new() }
    }
}

impl Emission for Tabled {
    fn densities(&self) -> usize {
        self.densities
    }

    fn columns(&self) -> usize {
        self.densities * (1 + self.directions)
    }

    fn memory(&self) -> usize {
        self.memory
    }

    fn check(&self, _frames: ArrayView2<f64>) -> Result<()> {
        Ok(())
    }

    fn log_scores(&self, frames: ArrayView2<f64>, mut scores: ArrayViewMut2<f64>) {
        scores.assign(&frames.slice(s![.., ..self.densities]));
        for &(density, column, steps) in &self.tilts {
            scores.column_mut(density).scaled_add(steps, &frames.column(column));
        }
    }
}

impl<E: Learn> Probe<'_, E> {
    /// Refuses a sequence whose table would be too large.
    pub fn check_size(&self) -> Result<()> {
        let (width, lengths) = (self.tabled().columns(), self.data.ranges().map(|rows| rows.len()));
        if lengths.max().unwrap_or(0).saturating_mul(width) <= MOST_CELLS {
            return Ok(());
        }
        Err(Error::Unsupported(format!(
            "standard errors of this model need sequences of at most {} rows; split the longest",
            MOST_CELLS / width
        )))
    }

    fn tabled(&self) -> Tabled {
        Tabled::like(self.chart.hmm.emission(), self.directions.len())
    }

    /// The information of the data as it was observed.
    pub fn observed(&self, complete: &Complete) -> Result<Array2<f64>> {
        let moved = self.directions.iter().map(|direction| {
            let at = |steps| self.chart.emission(&self.point(&along(&[direction], steps)));
            Ok([at(1.0)?, at(-1.0)?])
        });
        let (moved, size) = (moved.collect::<Result<Vec<_>>>()?, self.steps.len());
        let mut lost = Array2::<f64>::zeros((size, size));
        for sequences in self.parts() {
            let table = self.table(sequences, &moved)?;
            let rows =
                lost.as_slice_mut().expect("a new array is contiguous").par_chunks_mut(size.max(1));
            rows.enumerate().try_for_each(|(at, row)| {
                let [up, down] = [1.0, -1.0].map(|by| self.gradient(&table, at, by, complete));
                row.iter_mut().zip((up? - down?) / 2.0).for_each(|(sum, more)| *sum += more);
                Ok::<_, Error>(())
            })?;
        }
        // With covariates, the counts are themselves gradients, and so include their own curvature.
        lost.slice_mut(s![..self.chain, ..self.chain]).scaled_add(1.0, &complete.bend);
        Ok(&complete.information - (&lost + &lost.t()) / 2.0)
    }

    /// Runs of sequences that are tabled together.
    fn parts(&self) -> impl Iterator<Item = Range<usize>> {
        let (data, rows) = (self.data, TABLE_CELLS / self.tabled().columns());
        let mut rest = 0..data.count();
        std::iter::from_fn(move || {
            let first = rest.next()?;
            let is_full = |next: &usize| data.range(*next).end - data.range(first).start > rows;
            rest.start = rest.clone().find(is_full).unwrap_or(rest.end);
            Some(first..rest.start)
        })
    }

    /// Some sequences as [`Tabled`] reads them, with their covariates and labels.
    fn table(&self, sequences: Range<usize>, moved: &[[E; 2]]) -> Result<Sequences<'static>> {
        let (hmm, data, width) = (self.chart.hmm, self.data, self.tabled().columns());
        let rows = data.range(sequences.start).start..data.range(sequences.end - 1).end;
        let lengths: Vec<_> = sequences.map(|sequence| data.range(sequence).len()).collect();
        let part = Sequences::new(data.block(rows.clone()), &lengths)?;
        let (frames, densities) =
            (hmm.trellis().emission_frames(&part)?, hmm.emission().densities());
        let covariates = part.frames().slice_move(s![.., hmm.emission().columns()..]);
        let mut table = Array2::zeros((rows.len(), width + covariates.ncols()));
        table.slice_mut(s![.., width..]).assign(&covariates);
        let block = TABLE_CELLS.div_ceil(width);
        let blocks = frames.axis_chunks_iter(Axis(0), block);
        for (frames, mut table) in blocks.zip(table.axis_chunks_iter_mut(Axis(0), block)) {
            let mut scores = Array2::zeros((frames.nrows(), densities));
            hmm.emission().log_scores(frames, scores.view_mut());
            let change = |emission| score_changes(emission, frames, &scores);
            let slopes = moved.iter().map(|[up, down]| (change(up) - change(down)) / 2.0);
            let columns = table.axis_chunks_iter_mut(Axis(1), densities);
            for (values, mut columns) in std::iter::once(scores.clone()).chain(slopes).zip(columns)
            {
                columns.assign(&values);
            }
        }
        let table = Sequences::owned(table, &lengths)?;
        match data.labels() {
            Some(labels) => table.with_labels(labels[rows].to_vec()),
            None => Ok(table),
        }
    }

    /// The gradient of Q at the origin, with the posteriors of a model in which one coordinate has
    /// moved.
    fn gradient(
        &self,
        table: &Sequences,
        at: usize,
        steps: f64,
        complete: &Complete,
    ) -> Result<Array1<f64>> {
        let mut emission = self.tabled();
        let densities = emission.densities;
        let places = self.directions.iter().enumerate().flat_map(|(index, direction)| {
            entries(direction).map(move |(density, at)| (density, index * densities + density, at))
        });
        let tilted = places.clone().filter(|&(_, _, other)| other == at);
        emission.tilts.extend(tilted.map(|(density, sum, _)| (density, densities + sum, steps)));
        let own = emission.columns() - densities;
        let hmm = self.chart.chain(&self.point(&[(at, steps)]), emission)?;
        let statistics = hmm.gather(table, Alignment::Soft, own, |frames, gammas, sums| {
            add_weighted(sums, gammas, frames.slice(s![.., densities..]));
        })?;
        let mut gradient = Array1::zeros(self.steps.len());
        let chain = complete.slopes.dot(&counts(&hmm, &statistics, own)?);
        gradient.slice_mut(s![..self.chain]).assign(&chain);
        let sums = hmm.sums(&statistics, own)?.emission;
        places.for_each(|(_, sum, at)| gradient[at] += sums[sum]);
        Ok(gradient)
    }
}
