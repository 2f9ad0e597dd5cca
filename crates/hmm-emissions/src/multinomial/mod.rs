//! Counts of several categories, given their total.
//!
//! Scores and sums are matrix products. A frame with missing counts is handled alone: when the
//! number of trials is fixed, the missing categories are lumped into one with the remaining trials;
//! otherwise the known counts are scored given their own total. Both are exact marginals.

use hmm_core::{Cumulative, DensityId, Emission, Error, Result, SUM_TOLERANCE, Sample, Sequences};
use hmm_kernels::math::any_nan;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, CowArray, Ix2};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::count::{self, log_factorial};
use crate::table::{flat, from_rows, rows};
use crate::tails::beta_tails;

mod learn;
mod overlap;

pub use learn::MultinomialRule;

/// Stands for ln 0 in the product, where 0·∞ would be NaN.
const LOG_ZERO: f64 = -1e280;

/// The number of trials in a frame. Any frame can be scored, whatever its total.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trials {
    /// Always the same, so that the model has overlaps and knows the total of missing counts.
    Fixed(u64),
    /// It varies. Samples take it from a Poisson of this mean.
    Mean(f64),
}

/// A multinomial distribution for each density. A frame has a count for each category.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "MultinomialFile", into = "MultinomialFile")]
pub struct Multinomial {
    trials: Trials,
    /// Densities × categories.
    probabilities: Array2<f64>,
    logs: Array2<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct MultinomialFile {
    trials: Trials,
    probabilities: Vec<Vec<f64>>,
}

/// A frame with missing counts, as one density sees it.
struct Incomplete {
    /// The known trials, and the total chance of their categories.
    known: (f64, f64),
    /// The same for the missing ones, if the total tells.
    missing: Option<(f64, f64)>,
}

impl Multinomial {
    /// A model from its probabilities (densities × categories). Training keeps zeros.
    pub fn new(probabilities: ArrayView2<f64>, trials: Trials) -> Result<Self> {
        let fault = |message: String| Err(Error::InvalidModel(message));
        if probabilities.nrows() == 0 || probabilities.ncols() < 2 {
            return fault("a multinomial needs a state and two columns of counts at least".into());
        }
        for (state, row) in probabilities.outer_iter().enumerate() {
            if !(row.iter().all(|&p| p >= 0.0) && (row.sum() - 1.0).abs() <= SUM_TOLERANCE) {
                return fault(format!(
                    "the probabilities of state {state} must be 0 or more and add up to 1"
                ));
            }
        }
        if !(0.0..count::LARGEST).contains(&trials.mean()) {
            return fault(format!("`trials` is not {}", count::DOMAIN));
        }
        let probabilities = probabilities.as_standard_layout().into_owned();
        Ok(Self { trials, logs: probabilities.mapv(|p| p.ln().max(LOG_ZERO)), probabilities })
    }

    /// A model of all the data's columns, to be seeded and trained. Its number of trials is fixed
    /// if every complete frame has the same.
    pub fn template(data: &Sequences, densities: usize) -> Result<Self> {
        let frames = data.frames();
        check_counts(frames)?;
        let totals: Vec<_> = frames.outer_iter().map(|x| x.sum()).filter(|n| !n.is_nan()).collect();
        let trials = match totals[..] {
            [first, ..] if totals.iter().all(|&n| n == first) => Trials::Fixed(first as u64),
            _ => Trials::Mean(count::average(&totals)),
        };
        let shares = pooled_shares(frames);
        Self::new(
            Array2::from_shape_fn((densities, shares.len()), |(_, k)| shares[k]).view(),
            trials,
        )
    }

    /// The probabilities, densities × categories.
    pub fn table(&self) -> ArrayView2<'_, f64> {
        self.probabilities.view()
    }

    /// The number of trials in a frame.
    pub fn trials(&self) -> Trials {
        self.trials
    }

    fn incomplete(&self, frame: ArrayView1<f64>, density: usize) -> Incomplete {
        let (mut known, mut lacking) = ((0.0, 0.0), 0.0);
        for (&x, &p) in frame.iter().zip(self.probabilities.row(density)) {
            if x.is_nan() { lacking += p } else { known = (known.0 + x, known.1 + p) }
        }
        let rest = self.trials.mean() - known.0;
        let told = matches!(self.trials, Trials::Fixed(_)) && rest >= 0.0;
        Incomplete { known, missing: told.then_some((rest, lacking)) }
    }
}

impl Trials {
    fn mean(self) -> f64 {
        match self {
            Self::Fixed(trials) => trials as f64,
            Self::Mean(mean) => mean,
        }
    }
}

impl Incomplete {
    /// What to add to the score that the frame has with zeros for its missing counts.
    fn correction(&self) -> f64 {
        let power = |(n, p): (f64, f64)| if n > 0.0 { n * p.ln() } else { 0.0 };
        let known = self.known.0;
        match self.missing {
            Some((n, p)) => {
                log_factorial(known + n) - log_factorial(known) - log_factorial(n) + power((n, p))
            }
            None if self.known.1 > 0.0 => -power(self.known),
            None => 0.0,
        }
    }

    /// The expected count of a missing category, for each unit of its probability.
    fn rate(&self) -> f64 {
        let (trials, chance) = self.missing.unwrap_or(self.known);
        if chance > 0.0 { trials / chance } else { 0.0 }
    }
}

fn check_counts(frames: ArrayView2<f64>) -> Result<()> {
    hmm_core::family::Independent::<crate::Poisson>::check_values(frames)
}

/// Each category's share of all counts, with one more of each.
fn pooled_shares(frames: ArrayView2<f64>) -> Array1<f64> {
    let counts = frames.fold_axis(Axis(0), 1.0, |total, x| total + x.max(0.0));
    &counts / counts.sum()
}

/// The frames with 0 for each missing count, and the rows that have one.
fn filled(frames: ArrayView2<'_, f64>) -> (CowArray<'_, f64, Ix2>, Vec<usize>) {
    if !any_nan(flat(frames)) {
        return (frames.into(), Vec::new());
    }
    let rows = (0..frames.nrows()).filter(|&row| frames.row(row).sum().is_nan());
    (frames.mapv(|x| x.max(0.0)).into(), rows.collect())
}

impl Emission for Multinomial {
    fn densities(&self) -> usize {
        self.probabilities.nrows()
    }

    fn columns(&self) -> usize {
        self.probabilities.ncols()
    }

    fn log_scores(&self, frames: ArrayView2<f64>, mut scores: ArrayViewMut2<f64>) {
        let (counts, incomplete) = filled(frames);
        general_mat_mul(1.0, &counts, &self.logs.t(), 0.0, &mut scores);
        let rows = scores.as_slice_mut().expect("blocks are contiguous");
        let frames_and_rows = flat(counts.view())
            .chunks_exact(self.columns())
            .zip(rows.chunks_exact_mut(self.densities()));
        for (frame, row) in frames_and_rows {
            let (trials, orders) =
                frame.iter().fold((0.0, 0.0), |(n, logs), &x| (n + x, logs + log_factorial(x)));
            let base = log_factorial(trials) - orders;
            for score in row {
                *score = if *score > LOG_ZERO { *score + base } else { f64::NEG_INFINITY };
            }
        }
        for row in incomplete {
            for (density, score) in scores.row_mut(row).iter_mut().enumerate() {
                *score += self.incomplete(frames.row(row), density).correction();
            }
        }
    }

    fn check(&self, frames: ArrayView2<f64>) -> Result<()> {
        check_counts(frames)
    }
}

impl Sample for Multinomial {
    fn sample(&self, density: DensityId, frame: &mut [f64], rng: &mut dyn Rng) {
        let mut trials = match self.trials {
            Trials::Fixed(trials) => trials,
            Trials::Mean(mean) => count::draw(mean, rng) as u64,
        };
        let chances = self.probabilities.row(density.index());
        // The total of the categories not yet drawn, summed so that the last one's share is 1.
        let mut rests = chances.to_owned();
        (1..rests.len()).rev().for_each(|k| rests[k - 1] += rests[k]);
        for ((x, chance), rest) in frame.iter_mut().zip(chances).zip(rests) {
            let binomial = rand_distr::Binomial::new(trials, chance / rest);
            let drawn = binomial.map_or(0, |binomial| rng.sample(binomial));
            trials -= drawn;
            *x = drawn as f64;
        }
    }
}

impl Cumulative for Multinomial {
    /// One count is binomial, given the frame's total.
    fn cumulative(&self, density: DensityId, frame: &[f64], column: usize) -> Option<(f64, f64)> {
        let x = Some(frame[column]).filter(|x| !x.is_nan())?;
        let frame = ArrayView1::from(&frame[..self.columns()]);
        let Incomplete { known, missing } = self.incomplete(frame, density.index());
        let missing = missing.filter(|_| frame.sum().is_nan()).unwrap_or_default();
        let trials = known.0 + missing.0;
        let chance = self.probabilities[[density.index(), column]];
        let chance = if chance > 0.0 { chance / (known.1 + missing.1) } else { 0.0 };
        let below = |x: f64| match x {
            _ if x <= 0.0 => 0.0,
            _ if x > trials => 1.0,
            _ => beta_tails([chance, 1.0 - chance], x, trials - x + 1.0).1,
        };
        Some((below(x), below(x + 1.0)))
    }
}

impl From<Multinomial> for MultinomialFile {
    fn from(model: Multinomial) -> Self {
        Self { trials: model.trials, probabilities: rows(model.table()) }
    }
}

impl TryFrom<MultinomialFile> for Multinomial {
    type Error = Error;

    fn try_from(file: MultinomialFile) -> Result<Self> {
        Self::new(from_rows(&file.probabilities, "`probabilities`")?.view(), file.trials)
    }
}
