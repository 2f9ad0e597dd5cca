//! A regression's distribution of the next frame: scores, means, draws and residuals.

use hmm_core::{Cumulative, DensityId, Emission, Sample, Sequences};
use hmm_kernels::series::Series;
use ndarray::{Array1, ArrayView2, ArrayViewMut2, Axis};
use rand::{Rng, RngExt};

use super::design::Design;
use super::{Form, Regression};
use crate::table::flat_mut;
use crate::tails::normal_cdf;

impl Regression {
    /// The expected value of a response, given a frame's regressors and lags. Those that are
    /// missing are taken to be typical.
    pub fn expected(&self, density: DensityId, frame: &[f64], response: usize) -> f64 {
        let (responses, columns) = (self.responses(), self.columns());
        let regime = |lag| &self.regimes[self.state(density.index(), lag)];
        let or = |value: f64, typical: f64| if value.is_nan() { typical } else { value };
        let level = |lag: usize, i: usize| {
            let given = |c: usize| or(frame[lag * columns + c], self.centre[c]);
            let terms = regime(lag).coefficients.row(i).into_iter().zip(responses..);
            terms.fold(regime(lag).level[[i, 0]], |sum, (b, column)| sum + b * given(column))
        };
        let lagged = |input: usize| {
            let (lag, i) = (1 + input / responses, input % responses);
            match self.equation.form {
                Form::Intercept => or(frame[lag * columns + i], self.centre[i]),
                Form::Mean => or(frame[lag * columns + i] - level(lag, i), 0.0),
            }
        };
        let terms = regime(0).ar.row(response).into_iter().enumerate();
        terms.fold(level(0, response), |sum, (input, a)| sum + a * lagged(input))
    }

    /// As [`skipped_rows`](Self::skipped_rows), when this model's columns begin at `first`.
    pub(crate) fn skipped_rows_from(&self, data: &Sequences, first: usize) -> Vec<usize> {
        let mut frame = Vec::new();
        let skipped = |&row: &usize| {
            frame.clear();
            self.append_frame(data, (row, first), &mut frame);
            !self.has_inputs(&frame) && frame[..self.responses()].iter().any(|x| !x.is_nan())
        };
        self.rows_with_lags(data).filter(skipped).collect()
    }

    /// The rows that have a response, but are not scored for want of a regressor or a lag. The
    /// first [`lags`](Emission::lags) rows of a sequence are never scored, and are not listed.
    pub fn skipped_rows(&self, data: &Sequences) -> Vec<usize> {
        self.skipped_rows_from(data, 0)
    }

    pub(super) fn rows_with_lags(&self, data: &Sequences) -> impl Iterator<Item = usize> + Clone {
        data.ranges().flat_map(|rows| rows.start + self.lags()..rows.end)
    }

    /// Appends a row's values from column `first` on, and their lags.
    pub(super) fn append_frame(
        &self,
        data: &Sequences,
        (row, first): (usize, usize),
        frames: &mut Vec<f64>,
    ) {
        for values in data.block(row - self.lags()..row + 1).outer_iter().rev() {
            frames.extend(
                (first..first + self.columns()).map(|c| values.get(c).unwrap_or(&f64::NAN)),
            );
        }
    }
}

impl Emission for Regression {
    fn densities(&self) -> usize {
        self.regimes.len().pow(self.memory() as u32 + 1)
    }

    fn columns(&self) -> usize {
        self.centre.len()
    }

    fn log_scores(&self, frames: ArrayView2<f64>, scores: ArrayViewMut2<f64>) {
        let runs = flat_mut(scores).chunks_mut(Series::RUN * self.densities());
        for (frames, scores) in frames.axis_chunks_iter(Axis(0), Series::RUN).zip(runs) {
            Design::new(self, frames).score(scores);
        }
    }

    fn lags(&self) -> usize {
        self.equation.lags
    }

    fn memory(&self) -> usize {
        self.equation.memory()
    }
}

impl Sample for Regression {
    fn sample(&self, density: DensityId, frame: &mut [f64], rng: &mut dyn Rng) {
        let draw = || rng.sample::<f64, _>(rand_distr::StandardNormal);
        let white = Array1::from_shape_simple_fn(self.responses(), draw);
        let factor = &self.noises[self.state(density.index(), 0)].factor;
        for (response, row) in factor.outer_iter().enumerate() {
            frame[response] = self.expected(density, frame, response) + row.dot(&white);
        }
    }
}

impl Cumulative for Regression {
    fn cumulative(&self, density: DensityId, frame: &[f64], column: usize) -> Option<(f64, f64)> {
        let covariance = &self.regimes[self.state(density.index(), 0)].covariance;
        let variance = covariance.get((column, column)).filter(|_| self.has_inputs(frame))?;
        let z = (frame[column] - self.expected(density, frame, column)) / variance.sqrt();
        (!z.is_nan()).then(|| (normal_cdf(z), normal_cdf(z)))
    }
}
