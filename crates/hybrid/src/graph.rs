//! What an utterance is aligned to.

use hmm_core::{Automaton, DensityId, Error, GivenScores, Result, Sequences, Trellis};
use ndarray::{Array2, ArrayView2};

/// The density of each frame of an utterance.
pub type Path = Vec<DensityId>;

/// An automaton whose states emit from some of an estimator's densities: a word, or a sentence.
#[derive(Clone, Copy, Debug)]
pub struct Graph<'a> {
    /// The states and their transitions.
    pub automaton: &'a Automaton,
    /// The density of each state.
    pub densities: &'a [DensityId],
}

impl Graph<'_> {
    /// The log of the total over all paths, given log `scores` (frames × all densities).
    pub fn log_likelihood(self, scores: ArrayView2<f64>) -> Result<f64> {
        let (own, given) = (self.own(scores)?, self.given());
        Trellis::new(self.automaton, &given).log_likelihood(&Sequences::single(own.view()))
    }

    /// The best path under log `scores` (frames × all densities), unless there is none.
    pub fn align(self, scores: ArrayView2<f64>) -> Result<Option<Path>> {
        self.best_path(&self.own(scores)?)
    }

    /// The path that comes nearest to giving the states equal shares of `frames`, in their order.
    pub fn align_uniformly(self, frames: usize) -> Result<Option<Path>> {
        /// A frame's cost for lying one state's share away, so high that transitions only break ties.
        const STRAYING: f64 = 1e6;
        let states = self.densities.len();
        self.best_path(&Array2::from_shape_fn((frames, states), |(frame, state)| {
            let place = (frame as f64 + 0.5) * states as f64 / frames as f64;
            -STRAYING * (place - state as f64 - 0.5).powi(2)
        }))
    }

    fn given(self) -> GivenScores {
        GivenScores { densities: self.densities.len() }
    }

    /// The scores of its own states, which in a large system are few of all.
    fn own(self, scores: ArrayView2<f64>) -> Result<Array2<f64>> {
        check_targets(self.densities, self.automaton.states(), scores.ncols())?;
        let shape = (scores.nrows(), self.densities.len());
        Ok(Array2::from_shape_fn(shape, |(frame, state)| {
            scores[[frame, self.densities[state].index()]]
        }))
    }

    fn best_path(self, own: &Array2<f64>) -> Result<Option<Path>> {
        match Trellis::new(self.automaton, &self.given()).viterbi(&Sequences::single(own.view())) {
            Ok(best) => {
                Ok(Some(best.states.iter().map(|state| self.densities[state.index()]).collect()))
            }
            Err(Error::Impossible { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// Checks that there are `count` ids, each one of `densities`.
pub(crate) fn check_targets(ids: &[DensityId], count: usize, densities: usize) -> Result<()> {
    if ids.len() != count {
        return Err(Error::InvalidData(format!(
            "{} densities are named where {count} are needed",
            ids.len()
        )));
    }
    match ids.iter().find(|id| id.index() >= densities) {
        Some(id) => Err(Error::InvalidData(format!(
            "density {id} is named, but there are only {densities}"
        ))),
        None => Ok(()),
    }
}
