//! Filtering a frame at a time, and looking ahead from there.

use hmm_kernels::math::log_sum_exp;
use hmm_kernels::memory::Scratch;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, aview1};

use super::step::{transit, weigh};
use crate::hmm::Graph;
use crate::{
    ArcScores, Categorical, Cumulative, Emission, Error, Hmm, Result, StateId, refuse_infinite,
};

/// The most chances that one prediction may return (2 GB).
const MOST_PREDICTED: usize = 1 << 28;

/// What a model believes after the frames of one sequence so far. Its memory does not grow, and it
/// never loses a state to underflow.
///
/// A frame is a row of the model's data, covariates included. Chances of what comes next are those
/// given that the sequence goes on. A call that fails changes nothing.
///
/// ```
/// use hmm_core::{Automaton, Categorical, Hmm};
///
/// let symbols = Categorical::new(["0", "1"], ndarray::array![[0.8, 0.2], [0.2, 0.8]].view())?;
/// let model = Hmm::new(Automaton::ergodic(2, 0.9)?, symbols)?;
/// let mut filter = model.filter();
/// for symbol in [0.0, 0.0, 1.0] {
///     filter.push(&[symbol])?;
/// }
/// assert!((filter.probabilities()[1] - 0.44074844).abs() < 1e-8);
/// assert!((filter.next_symbols(&[])?[0] - 0.52844075).abs() < 1e-8);
/// # Ok::<(), hmm_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Filter<'a, E> {
    hmm: &'a Hmm<E>,
    /// ln P(state of the graph | the frames so far), or the start before the first.
    logs: Vec<f64>,
    /// The latest frames, latest first, as far as the emission's lags reach.
    past: Vec<f64>,
    steps: usize,
    /// The log probability of beginning with the frames so far.
    log_prefix: f64,
}

impl<E> Clone for Filter<'_, E> {
    fn clone(&self) -> Self {
        Self { logs: self.logs.clone(), past: self.past.clone(), ..*self }
    }
}

impl<E: Emission> Hmm<E> {
    /// A filter at the start of a sequence.
    pub fn filter(&self) -> Filter<'_, E> {
        Filter {
            hmm: self,
            logs: self.trellis().automaton().start().iter().map(|chance| chance.ln()).collect(),
            past: vec![f64::NAN; self.emission().columns() * self.emission().lags()],
            steps: 0,
            log_prefix: 0.0,
        }
    }
}

impl<E: Emission> Filter<'_, E> {
    /// Takes in the next frame, and returns its log density given those before it.
    pub fn push(&mut self, frame: &[f64]) -> Result<f64> {
        self.push_labelled(frame, None)
    }

    /// As [`push`](Self::push), for a frame whose state may be known.
    pub fn push_labelled(&mut self, frame: &[f64], label: Option<StateId>) -> Result<f64> {
        let (logs, log_density) = self.after(frame, label)?;
        if log_density == f64::NEG_INFINITY {
            return Err(self.impossible());
        }
        self.logs.copy_from_slice(&logs);
        if !self.past.is_empty() {
            let columns = self.hmm.emission().columns();
            self.past.rotate_right(columns);
            self.past[..columns].copy_from_slice(&frame[..columns]);
        }
        (self.steps, self.log_prefix) = (self.steps + 1, self.log_prefix + log_density);
        Ok(log_density)
    }

    /// What [`push`](Self::push) would return, or −∞ for an impossible frame.
    pub fn log_density(&self, frame: &[f64]) -> Result<f64> {
        Ok(self.after(frame, None)?.1)
    }

    /// The number of frames so far.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// The log-likelihood of the frames so far as a whole sequence, with its end if the model ends.
    pub fn log_likelihood(&self) -> f64 {
        let graph = self.hmm.trellis().automaton();
        let ending = |end: &[f64]| match self.steps {
            0 => graph.empty().ln(),
            _ => log_sum_exp(self.logs.iter().zip(end).map(|(log, end)| log + end.ln())),
        };
        self.log_prefix + graph.end().map_or(0.0, ending)
    }

    /// The chance of each state at the latest frame, or of starting in it if there is none yet.
    pub fn probabilities(&self) -> Array1<f64> {
        let trellis = self.hmm.trellis();
        self.total(&self.logs, self.hmm.states(), |state| trellis.shown_state(state).index())
    }

    /// The chance of each state at each of the next steps (steps × states). Any covariates are
    /// taken to be at their centre.
    pub fn predict(&self, steps: usize) -> Result<Array2<f64>> {
        if steps > MOST_PREDICTED / self.hmm.states() {
            return Err(Error::Unsupported(format!(
                "{steps} steps were asked for; this model predicts up to {}",
                MOST_PREDICTED / self.hmm.states()
            )));
        }
        let blank = vec![f64::NAN; self.covariates()];
        self.predict_given(aview1(&blank).broadcast((steps, blank.len())).expect("whole rows"))
    }

    /// As [`predict`](Self::predict), with a row of covariates for each step.
    pub fn predict_given(&self, covariates: ArrayView2<f64>) -> Result<Array2<f64>> {
        let (mut ahead, trellis) = (self.clone(), self.hmm.trellis());
        let mut chances = Array2::zeros((covariates.nrows(), self.hmm.states()));
        let masses = trellis.automaton().state_ids();
        let masses: Vec<_> =
            masses.map(|state| self.hmm.emission().mass(trellis.density(state)).ln()).collect();
        for (covariates, mut row) in covariates.outer_iter().zip(chances.outer_iter_mut()) {
            let logs = ahead.going_on(&covariates.to_vec())?;
            ahead.logs.copy_from_slice(&logs);
            row.assign(&ahead.probabilities());
            weigh(&mut ahead.logs, masses.iter().copied());
            ahead.steps += 1;
        }
        Ok(chances)
    }

    /// The weight of each density in the next frame's distribution, given its covariates.
    pub fn next_densities(&self, covariates: &[f64]) -> Result<Array1<f64>> {
        let (trellis, densities) = (self.hmm.trellis(), self.hmm.emission().densities());
        Ok(self
            .total(&self.going_on(covariates)?, densities, |state| trellis.density(state).index()))
    }

    fn covariates(&self) -> usize {
        self.hmm.trellis().columns() - self.hmm.emission().columns()
    }

    fn impossible(&self) -> Error {
        Error::Impossible { sequence: 0, step: Some(self.steps) }
    }

    fn total(&self, logs: &[f64], count: usize, owner: impl Fn(StateId) -> usize) -> Array1<f64> {
        let mut totals = Array1::zeros(count);
        logs.iter()
            .enumerate()
            .for_each(|(state, log)| totals[owner(StateId::new(state))] += log.exp());
        totals
    }

    /// ln P(going on to each state of the graph | the frames so far).
    fn ahead(&self, covariates: &[f64]) -> Result<Scratch> {
        if covariates.len() != self.covariates() {
            return Err(Error::Columns { expected: self.covariates(), found: covariates.len() });
        }
        let graph = self.hmm.trellis().automaton();
        let mut logs = Scratch::new(self.logs.len());
        logs.copy_from_slice(&self.logs);
        let mut varying = Scratch::default();
        if let Graph::Varying(logits) = self.hmm.graph() {
            let first = self.hmm.emission().columns();
            refuse_infinite(as_row(covariates)).map_err(|error| self.relocate(error, first))?;
            varying = Scratch::new(graph.arcs().len());
            logits.log_scores(as_row(covariates), as_row_mut(&mut varying));
        }
        if self.steps > 0 {
            transit(graph.extended(), &mut logs, &varying);
        }
        Ok(logs)
    }

    /// As [`ahead`](Self::ahead), given that the sequence does go on.
    fn going_on(&self, covariates: &[f64]) -> Result<Scratch> {
        let mut logs = self.ahead(covariates)?;
        match weigh(&mut logs, std::iter::repeat(0.0)) {
            f64::NEG_INFINITY => Err(self.impossible()),
            _ => Ok(logs),
        }
    }

    /// A frame as the emission reads it, and its covariates.
    fn read<'f>(&self, frame: &'f [f64]) -> Result<(Scratch, &'f [f64])> {
        let expected = self.hmm.trellis().columns();
        if frame.len() != expected {
            return Err(Error::Columns { expected, found: frame.len() });
        }
        let (own, covariates) = frame.split_at(self.hmm.emission().columns());
        let mut whole = Scratch::new(own.len() + self.past.len());
        whole[..own.len()].copy_from_slice(own);
        whole[own.len()..].copy_from_slice(&self.past);
        self.hmm.emission().check(as_row(&whole)).map_err(|error| self.relocate(error, 0))?;
        Ok((whole, covariates))
    }

    fn relocate(&self, error: Error, first: usize) -> Error {
        match error {
            Error::Value { column, reason, .. } => {
                Error::Value { row: self.steps, column: first + column, reason }
            }
            other => other,
        }
    }

    /// The logarithms that a frame leads to, and its log density.
    fn after(&self, frame: &[f64], label: Option<StateId>) -> Result<(Scratch, f64)> {
        let (trellis, emission) = (self.hmm.trellis(), self.hmm.emission());
        if let Some(label) = label.filter(|label| label.index() >= self.hmm.states()) {
            return Err(Error::InvalidData(format!("the model has no state {label}")));
        }
        let (frame, covariates) = self.read(frame)?;
        let (mut logs, mut scores) = (self.ahead(covariates)?, Scratch::new(emission.densities()));
        emission.log_scores(as_row(&frame), as_row_mut(&mut scores));
        let scores = trellis.automaton().state_ids().map(|state| match label {
            Some(label) if label != trellis.shown_state(state) => f64::NEG_INFINITY,
            _ => scores[trellis.density(state).index()],
        });
        let log_density = weigh(&mut logs, scores);
        Ok((logs, log_density))
    }
}

impl<E: Cumulative> Filter<'_, E> {
    /// P(X < x) and P(X ≤ x) for the value x that a next frame has in one column. It is `None` for a
    /// missing value, a regressor, a covariate or a column without an order.
    pub fn cumulative(&self, frame: &[f64], column: usize) -> Result<Option<(f64, f64)>> {
        let (frame, covariates) = self.read(frame)?;
        let weights = self.next_densities(covariates)?;
        let (emission, weights) = (self.hmm.emission(), weights.iter().copied());
        Ok((column < emission.columns())
            .then(|| super::residuals::mixed(emission, weights, &frame, column))
            .flatten())
    }
}

impl Filter<'_, Categorical> {
    /// The chance of each symbol being the next, given its covariates, if the model has any.
    pub fn next_symbols(&self, covariates: &[f64]) -> Result<Array1<f64>> {
        let chances = self.next_densities(covariates)?.dot(&self.hmm.emission().table());
        Ok(&chances / chances.sum().max(f64::MIN_POSITIVE))
    }
}

pub(super) fn as_row(values: &[f64]) -> ArrayView2<'_, f64> {
    aview1(values).insert_axis(Axis(0))
}

pub(super) fn as_row_mut(values: &mut [f64]) -> ArrayViewMut2<'_, f64> {
    ndarray::aview_mut1(values).insert_axis(Axis(0))
}
