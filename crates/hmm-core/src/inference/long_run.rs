//! Where a model spends its time.

use ndarray::Array1;

use super::filter::{as_row, as_row_mut};
use crate::hmm::Graph;
use crate::{
    ArcScores, Duration, Dynamics, Emission, Error, Hmm, Result, Transition, refuse_infinite,
};

impl<E: Emission> Hmm<E> {
    /// The long-run share of steps in each state, durations included, for an open-ended model that
    /// has only one such distribution. Covariates are at their centre.
    pub fn stationary(&self) -> Result<Array1<f64>> {
        let visits = self.automaton().stationary()?;
        if !matches!(self.dynamics(), Dynamics::Durations(_)) {
            return Ok(visits);
        }
        let steps = visits * self.expected_durations();
        match steps.sum() {
            total if total.is_finite() => Ok(steps / total),
            _ => Err(Error::Unsupported(
                "there is no stationary distribution: a visit may never end".into(),
            )),
        }
    }

    /// The mean number of steps in a visit to each state, which is infinite for one that is never
    /// left. Covariates are at their centre.
    pub fn expected_durations(&self) -> Array1<f64> {
        if let Dynamics::Durations(durations) = self.dynamics() {
            return durations.iter().map(Duration::mean).collect();
        }
        let mut durations = Array1::ones(self.states());
        for arc in self.automaton().arcs().iter().filter(|arc| arc.from == arc.to) {
            // A chance of leaving that is only rounding is none.
            let leaving = Some(1.0 - arc.probability).filter(|&chance| chance > f64::EPSILON);
            durations[arc.from.index()] = 1.0 / leaving.unwrap_or(0.0);
        }
        durations
    }

    /// The plain model that this one is while its covariates keep some values.
    pub fn at_covariates(&self, covariates: &[f64]) -> Result<Self>
    where
        E: Clone,
    {
        let Graph::Varying(logits) = self.graph() else {
            return Err(Error::Unsupported("the model has no covariates".into()));
        };
        if covariates.len() != logits.columns() {
            return Err(Error::Columns { expected: logits.columns(), found: covariates.len() });
        }
        refuse_infinite(as_row(covariates))?;
        let (old, mut logs) = (self.automaton(), vec![0.0; self.automaton().arcs().len()]);
        logits.log_scores(as_row(covariates), as_row_mut(&mut logs));
        let arcs = old
            .arcs()
            .iter()
            .zip(logs)
            .map(|(arc, log)| Transition { probability: log.exp(), ..*arc });
        let automaton = crate::Automaton::from_arcs(old.start().to_vec(), arcs, None)?;
        Self::from_parts(
            automaton,
            self.emission().clone(),
            self.ties().map(<[_]>::to_vec),
            Dynamics::Markov,
        )
    }
}
