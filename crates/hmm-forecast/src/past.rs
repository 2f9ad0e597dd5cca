//! What a forecaster remembers of the past, and the inputs that it makes of that.

use serde::{Deserialize, Serialize};

use crate::mean::{Latest, Mean, remember};

/// The shares of the running means that each step keeps.
const DECAYS: [f64; 4] = [0.6, 0.85, 0.95, 0.99];
/// The one of those whose volatility is the reference for the others.
const REFERENCE: usize = 2;
/// No volatility is below this share of the training data's, however long a series stands still.
const CALMEST: f64 = 0.05;
/// An error counts as no more than so many times the reference, so one bad value is soon forgotten.
const WILDEST: f64 = 8.0;
/// The mean size of a standard normal error.
const USUAL_SIZE: f64 = 0.8;
/// The share of another column's running mean and variance that each step keeps.
const OTHERS_DECAY: f64 = 0.98;

/// The inputs that come from the series itself.
pub(crate) const OWN_INPUTS: usize = 2 * DECAYS.len() + 1;

/// Running means of the errors, in units of the training data's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Past {
    latest: Option<Latest>,
    sizes: [f64; DECAYS.len()],
    /// Of errors that are divided by the volatility of their time.
    signs: [f64; DECAYS.len()],
    last_error: f64,
    others: Vec<Other>,
}

/// Another column, standardised by its own past alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Other {
    weight: f64,
    mean: f64,
    variance: f64,
    /// Its latest value in deviations, or 0 if that is missing.
    score: f64,
}

impl Other {
    fn push(&mut self, value: f64) {
        self.score = 0.0;
        if value.is_nan() {
            return;
        }
        self.weight = OTHERS_DECAY * self.weight + 1.0;
        let (share, offset) = (1.0 / self.weight, value - self.mean);
        self.mean += share * offset;
        self.variance = (1.0 - share) * (self.variance + share * offset * offset);
        if self.variance > 0.0 {
            self.score = (value - self.mean) / self.variance.sqrt();
        }
    }
}

impl Past {
    pub fn new(others: usize) -> Self {
        let others = vec![Other::default(); others];
        Self { latest: None, sizes: [1.0; _], signs: [0.0; _], last_error: 0.0, others }
    }

    pub fn others(&self) -> usize {
        self.others.len()
    }

    /// The next value's mean, and the size of an error in the training data. Before any value, a
    /// series that wanders is taken to be at `guess`.
    pub fn expected(&self, mean: &Mean, guess: f64) -> (f64, f64) {
        mean.next(&self.latest.unwrap_or_else(|| mean.before(guess)))
    }

    /// The recent size of errors, as a share of that.
    pub fn volatility(&self) -> f64 {
        self.sizes[REFERENCE] + CALMEST
    }

    /// Numbers of about unit size: how each volatility differs from the reference, or that from the
    /// training data's; the recent direction of errors; and the other columns.
    pub fn inputs(&self) -> impl Iterator<Item = f64> {
        let size = |at: usize| if at == REFERENCE { 1.0 } else { self.sizes[at] + CALMEST };
        let ratios = (0..DECAYS.len()).map(move |at| 2.0 * (size(at) / self.volatility()).ln());
        let signs = self
            .signs
            .iter()
            .zip(DECAYS)
            .map(|(sign, kept)| sign * ((1.0 + kept) / (1.0 - kept)).sqrt());
        ratios
            .chain(signs)
            .chain([self.last_error])
            .chain(self.others.iter().map(|other| other.score))
    }

    /// Takes in a value, and the other columns' if they are known.
    pub fn push(&mut self, mean: &Mean, value: f64, others: &[f64]) {
        let ((expected, unit), volatility) = (self.expected(mean, value), self.volatility());
        let error = ((value - expected) / unit / volatility).clamp(-WILDEST, WILDEST);
        for ((size, sign), kept) in self.sizes.iter_mut().zip(&mut self.signs).zip(DECAYS) {
            *size = kept * *size + (1.0 - kept) * volatility * error.abs() / USUAL_SIZE;
            *sign = kept * *sign + (1.0 - kept) * error;
        }
        self.last_error = error;
        remember(self.latest.get_or_insert_with(|| mean.before(value)), value);
        for (at, other) in self.others.iter_mut().enumerate() {
            other.push(others.get(at).copied().unwrap_or(f64::NAN));
        }
    }
}
