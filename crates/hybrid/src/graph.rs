//! What an utterance is aligned to.

use hmm_core::{Alignment, Automaton, DensityId, Emission, Error, Result, Sequences, Trellis};
use ndarray::{Array2, ArrayView2, ArrayViewMut2};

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

/// What all the paths of an utterance through a graph add up to.
#[derive(Clone, Debug, PartialEq)]
pub struct Occupancy {
    /// The log of their total.
    pub log_likelihood: f64,
    /// The chance of each density at each frame.
    pub posteriors: Array2<f64>,
    /// For each density, the expected number of frames that are followed by it again.
    pub stays: Vec<f64>,
}

/// The scores of a graph's own states, for frames that hold nothing but their numbers.
struct Lookup<F> {
    states: usize,
    score: F,
}

impl<F: Fn(usize, usize) -> f64 + Send + Sync> Emission for Lookup<F> {
    fn densities(&self) -> usize {
        self.states
    }

    fn columns(&self) -> usize {
        1
    }

    fn log_scores(&self, frames: ArrayView2<f64>, mut scores: ArrayViewMut2<f64>) {
        for (&frame, row) in frames.iter().zip(scores.outer_iter_mut()) {
            let row = row.into_slice().expect("blocks are contiguous").iter_mut();
            row.enumerate().for_each(|(state, score)| *score = (self.score)(frame as usize, state));
        }
    }
}

impl Graph<'_> {
    /// The log of the total over all paths, given log `scores` (frames × all densities).
    pub fn log_likelihood(self, scores: ArrayView2<f64>) -> Result<f64> {
        self.on_scores(scores, |trellis, frames| trellis.log_likelihood(frames))
    }

    /// The best path under log `scores` (frames × all densities), unless there is none.
    pub fn align(self, scores: ArrayView2<f64>) -> Result<Option<Path>> {
        self.on_scores(scores, |trellis, frames| self.best_path(trellis, frames))
    }

    /// The posteriors under log `scores` (frames × all densities), unless there is no path.
    pub fn occupancy(self, scores: ArrayView2<f64>) -> Result<Option<Occupancy>> {
        let (width, states) = (scores.ncols(), self.automaton.states());
        let mut gathered = self.on_scores(scores, |trellis, frames| {
            trellis.gather(frames, Alignment::Soft, scores.len(), &|block, sums| {
                for (&frame, gammas) in block.frames.iter().zip(block.posteriors.outer_iter()) {
                    let sums = &mut sums[frame as usize * width..];
                    self.densities
                        .iter()
                        .zip(gammas)
                        .for_each(|(own, gamma)| sums[own.index()] += gamma);
                }
            })
        })?;
        let (arcs, mut stays) = (self.automaton.arcs(), vec![0.0; width]);
        let posteriors = gathered.sums.split_off(2 * states + arcs.len());
        for (arc, uses) in arcs.iter().zip(&gathered.sums[2 * states..]) {
            let [from, to] = [arc.from, arc.to].map(|state| self.densities[state.index()]);
            stays[from.index()] += if from == to { *uses } else { 0.0 };
        }
        let posteriors = Array2::from_shape_vec(scores.dim(), posteriors).expect("a sum for each");
        let log_likelihood = gathered.log_likelihoods[0];
        Ok(log_likelihood.is_finite().then_some(Occupancy { log_likelihood, posteriors, stays }))
    }

    /// The path that comes nearest to giving the states equal shares of `frames`, in their order.
    pub fn align_uniformly(self, frames: usize) -> Result<Option<Path>> {
        /// A frame's cost for lying one state's share away, so high that transitions only break ties.
        const STRAYING: f64 = 1e6;
        let score = |frame, state| {
            let place = (frame as f64 + 0.5) * self.densities.len() as f64 / frames as f64;
            -STRAYING * (place - state as f64 - 0.5).powi(2)
        };
        check_targets(self.densities, self.automaton.states(), usize::MAX)?;
        self.run(frames, score, |trellis, frames| self.best_path(trellis, frames))
    }

    fn on_scores<T>(
        self,
        scores: ArrayView2<f64>,
        job: impl FnOnce(Trellis, &Sequences) -> Result<T>,
    ) -> Result<T> {
        check_targets(self.densities, self.automaton.states(), scores.ncols())?;
        if !scores.fold(true, |fine, &score| fine & (score < f64::INFINITY)) {
            return Err(Error::InvalidData("a log score is undefined or +∞".into()));
        }
        self.run(scores.nrows(), |frame, state| scores[[frame, self.densities[state].index()]], job)
    }

    fn run<T>(
        self,
        frames: usize,
        score: impl Fn(usize, usize) -> f64 + Send + Sync,
        job: impl FnOnce(Trellis, &Sequences) -> Result<T>,
    ) -> Result<T> {
        let numbers = Array2::from_shape_fn((frames, 1), |(frame, _)| frame as f64);
        let lookup = Lookup { states: self.automaton.states(), score };
        job(Trellis::new(self.automaton, &lookup), &Sequences::single(numbers.view()))
    }

    fn best_path(self, trellis: Trellis, frames: &Sequences) -> Result<Option<Path>> {
        match trellis.viterbi(frames) {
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
