//! A run of frames as the inputs and residuals of each density, and from them scores and sums.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use hmm_core::Emission;
use hmm_kernels::math::any_nan;
use hmm_kernels::series::Series;
use ndarray::{ArrayView2, ArrayViewMut2};

use super::noise::Gap;
use super::{Form, Regression};
use crate::table::flat;

/// The frames that lack the same responses, but not all.
struct Pattern {
    known: Vec<usize>,
    missing: Vec<usize>,
    frames: Vec<usize>,
}

/// Its rows are the frames' columns less the centre, and then those named below. A frame that is
/// skipped is 0 in all of them, so it scores 0 and adds nothing.
pub struct Design<'a> {
    model: &'a Regression,
    series: Series,
    /// The constant 1.
    one: usize,
    /// In the mean form, the responses less their mean, by state and lag.
    deviations: usize,
    residuals: Range<usize>,
    /// A score or a weight for each density.
    densities: Range<usize>,
    patterns: Vec<Pattern>,
    /// For each state and response: the level, in an equation of centred columns.
    offsets: Vec<f64>,
    /// The present density's inputs, followed by its residuals.
    variables: Vec<usize>,
    terms: Vec<(usize, f64)>,
}

impl Regression {
    /// The number of inputs: 1, the lagged responses, and the regressors of each frame that enters.
    pub(super) fn inputs(&self) -> usize {
        self.regressor_input(0, self.equation.lagged_means() + 1)
    }

    /// The place of a regressor among the inputs.
    pub(super) fn regressor_input(&self, regressor: usize, lag: usize) -> usize {
        1 + self.equation.lags * self.responses() + lag * self.equation.regressors + regressor
    }

    /// Whether a frame has every lag and regressor that its equation needs.
    pub(super) fn has_inputs(&self, frame: &[f64]) -> bool {
        frame.chunks_exact(self.columns()).enumerate().all(|(lag, values)| {
            let first = if lag == 0 { self.responses() } else { 0 };
            let end =
                if lag > self.equation.lagged_means() { self.responses() } else { values.len() };
            !values[first..end].iter().any(|x| x.is_nan())
        })
    }

    fn offsets(&self) -> Vec<f64> {
        let (responses, regressors) = flat(self.centre()).split_at(self.responses());
        let mut offsets = Vec::with_capacity(self.regimes.len() * responses.len());
        for regime in &self.regimes {
            offsets.extend(responses.iter().enumerate().map(|(i, centre)| {
                let lags = regime.ar.row(i).into_iter().zip(responses.iter().cycle());
                let lags = lags.filter(|_| self.equation.form == Form::Intercept);
                let given = regime.coefficients.row(i).into_iter().zip(regressors);
                lags.chain(given).fold(regime.level[[i, 0]] - centre, |sum, (a, x)| sum + a * x)
            }));
        }
        offsets
    }
}

impl<'a> Design<'a> {
    pub fn new(model: &'a Regression, frames: ArrayView2<f64>) -> Self {
        let (responses, one) = (model.responses(), frames.ncols());
        let versions = if model.equation.form == Form::Mean { model.regimes.len() } else { 0 };
        let first_residual = one + 1 + versions * (model.equation.lags + 1) * responses;
        let residuals = first_residual..first_residual + responses;
        let densities = residuals.end..residuals.end + model.densities();
        let mut design = Self {
            model,
            series: Series::new(densities.end, frames.nrows()),
            one,
            deviations: one + 1,
            residuals,
            densities,
            patterns: Vec::new(),
            offsets: model.offsets(),
            variables: Vec::with_capacity(one + 1 + responses),
            terms: Vec::with_capacity(one + 2),
        };
        design.series.load(0..one, flat(frames));
        design.series.fill(one, 1.0);
        if any_nan(flat(frames)) {
            design.set_aside_missing(frames);
        }
        for (row, centre) in (0..one).zip(model.centre.iter().cycle()) {
            design.series.combine(row, &[(row, 1.0), (one, -centre)]);
        }
        (0..versions).for_each(|state| design.deviate(state));
        design
    }

    fn set_aside_missing(&mut self, frames: ArrayView2<f64>) {
        let (model, responses) = (self.model, self.model.responses());
        let mut patterns = BTreeMap::<_, Vec<_>>::new();
        for (at, frame) in flat(frames).chunks_exact(self.one).enumerate() {
            if !frame.iter().any(|x| x.is_nan()) {
                continue;
            }
            let lacking = frame[..responses].iter().filter(|x| x.is_nan()).count();
            if lacking == responses || !model.has_inputs(frame) {
                (0..=self.one).for_each(|row| self.series.row_mut(row)[at] = 0.0);
                continue;
            }
            for row in (0..self.one).filter(|&row| frame[row].is_nan()) {
                self.series.row_mut(row)[at] = model.centre[row % model.columns()];
            }
            if lacking > 0 {
                let split = (0..responses).partition(|&i| frame[i].is_nan());
                patterns.entry(split).or_default().push(at);
            }
        }
        let pattern = |((missing, known), frames)| Pattern { known, missing, frames };
        self.patterns = patterns.into_iter().map(pattern).collect();
    }

    /// The row of the first response `lag` steps back, as the equation takes it in a state.
    fn lagged(&self, state: usize, lag: usize) -> usize {
        let model = self.model;
        match model.equation.form {
            Form::Intercept => lag * model.columns(),
            Form::Mean => {
                self.deviations + (state * (model.equation.lags + 1) + lag) * model.responses()
            }
        }
    }

    /// Adds to the terms −level − coefficients·regressors, for one response of one frame.
    fn subtract_level(&mut self, state: usize, lag: usize, response: usize) {
        let (model, responses) = (self.model, self.model.responses());
        self.terms.push((self.one, -self.offsets[state * responses + response]));
        let coefficients = model.regimes[state].coefficients.row(response);
        let rows = lag * model.columns() + responses..;
        self.terms.extend(rows.zip(coefficients).map(|(row, b)| (row, -b)));
    }

    fn deviate(&mut self, state: usize) {
        for lag in 0..=self.model.equation.lags {
            for response in 0..self.model.responses() {
                self.terms.clear();
                self.terms.push((lag * self.model.columns() + response, 1.0));
                self.subtract_level(state, lag, response);
                self.series.combine(self.lagged(state, lag) + response, &self.terms);
            }
        }
    }

    /// Finds a density's variables and residuals, and returns its state. A missing residual is
    /// replaced by its expectation; the gaps are those of the patterns.
    fn select(&mut self, density: usize) -> (usize, Vec<Option<Gap>>) {
        let (model, responses) = (self.model, self.model.responses());
        let mut history = model.history(density);
        let state = history.next().expect("a history has no end");
        self.variables.clear();
        self.variables.push(self.one);
        for (lag, earlier) in (1..model.equation.lags + 1).zip(history) {
            let first = self.lagged(earlier, lag);
            self.variables.extend(first..first + responses);
        }
        for (response, ar) in model.regimes[state].ar.outer_iter().enumerate() {
            self.terms.clear();
            self.terms.push((self.lagged(state, 0) + response, 1.0));
            self.terms.extend(self.variables[1..].iter().zip(ar).map(|(&row, a)| (row, -a)));
            if model.equation.form == Form::Intercept {
                self.subtract_level(state, 0, response);
            }
            self.series.combine(self.residuals.start + response, &self.terms);
        }
        for lag in 0..=model.equation.lagged_means() {
            self.variables.extend(lag * model.columns() + responses..(lag + 1) * model.columns());
        }
        self.variables.extend(self.residuals.clone());
        (state, (0..self.patterns.len()).map(|pattern| self.complete(state, pattern)).collect())
    }

    fn complete(&mut self, state: usize, pattern: usize) -> Option<Gap> {
        let Pattern { known, missing, frames } = &self.patterns[pattern];
        let (gap, first) = (self.model.noises[state].gap(known, missing), self.residuals.start);
        for (k, response) in missing.iter().enumerate() {
            for &at in frames {
                let slopes = gap.iter().flat_map(|gap| gap.slopes.row(k)).zip(known);
                let expected = slopes.map(|(b, i)| b * self.series.row(first + i)[at]).sum();
                self.series.row_mut(first + response)[at] = expected;
            }
        }
        gap
    }

    /// Fills frames × densities with log densities.
    pub fn score(mut self, scores: &mut [f64]) {
        for (density, target) in self.densities.clone().enumerate() {
            let (state, gaps) = self.select(density);
            let noise = &self.model.noises[state];
            self.series.combine(target, &[(self.one, noise.log_peak)]);
            for whitener in noise.whitener.outer_iter() {
                let terms = self.residuals.clone().zip(whitener).filter(|(_, w)| **w != 0.0);
                self.terms.clear();
                self.terms.extend(terms.map(|(row, w)| (row, w * FRAC_1_SQRT_2)));
                self.series.subtract_square(target, &self.terms);
            }
            for (pattern, gap) in self.patterns.iter().zip(gaps) {
                let (row, volume) = (self.series.row_mut(target), gap.map(|gap| gap.log_volume));
                pattern.frames.iter().for_each(|&at| row[at] += volume.unwrap_or(0.0));
            }
        }
        self.series.store(self.densities, scores);
        // Values near the largest number can overflow to ∞ − ∞.
        if any_nan(scores) {
            scores.iter_mut().filter(|x| x.is_nan()).for_each(|x| *x = f64::NEG_INFINITY);
        }
    }

    /// Adds, for each density, the lower triangle of the weighted products of its variables.
    pub fn accumulate(mut self, posteriors: &[f64], sums: &mut [f64]) {
        let (inputs, size) = (self.model.inputs(), self.model.inputs() + self.residuals.len());
        self.series.load(self.densities.clone(), posteriors);
        for (density, sums) in sums.chunks_exact_mut(size * size).enumerate() {
            let (weights, (_, gaps)) = (self.densities.start + density, self.select(density));
            self.series.add_products(&self.variables, weights, sums);
            for (Pattern { missing, frames, .. }, gap) in self.patterns.iter().zip(gaps) {
                let weight: f64 = frames.iter().map(|&at| self.series.row(weights)[at]).sum();
                let mut sums = ArrayViewMut2::from_shape((size, size), &mut *sums).expect("square");
                for ((i, j), x) in gap.iter().flat_map(|gap| gap.covariance.indexed_iter()) {
                    sums[[inputs + missing[i], inputs + missing[j]]] += weight * x;
                }
            }
        }
    }
}
