//! The states behind a file's rows.

mod prediction;
mod table;

use hmm_core::{Given, Paths, RankedPath, StateId};
use ndarray::Array2;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

pub(crate) use table::{distinct, state_column};

use crate::observations::Names;
use crate::{HmmError, Model, Observations, Result};

/// What to find besides the most likely path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    /// The log-likelihood, which the smoothed chances bring with them.
    pub log_likelihood: bool,
    /// The chance of each state given the whole sequence.
    pub smoothed: bool,
    /// The chance of each state given the rows so far.
    pub filtered: bool,
    /// So many of the most likely paths.
    pub best_paths: usize,
    /// So many paths drawn from the posterior.
    pub drawn_paths: usize,
    /// Normal pseudo-residuals.
    pub residuals: Option<Given>,
    /// The seed of the drawn paths.
    pub seed: u64,
}

/// What a model makes of some rows. They are in the model's order, added steps included;
/// [`table`](Self::table) has them in the file's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decoding<'a> {
    /// The model.
    pub model: &'a Model,
    /// The rows.
    pub observations: &'a Observations,
    /// The log-likelihood of all sequences, if it or the smoothed chances were wanted.
    pub log_likelihood: Option<f64>,
    /// The most likely path.
    pub paths: Paths,
    /// Rows × states. They depend on later rows too.
    pub smoothed: Option<Array2<f64>>,
    /// Rows × states. They depend on no later row.
    pub filtered: Option<Array2<f64>>,
    /// For each sequence, its best paths.
    pub best_paths: Vec<Vec<RankedPath>>,
    /// Paths × rows.
    pub drawn_paths: Option<Array2<StateId>>,
    /// Rows × the emission's columns, NaN where there is none.
    pub residuals: Option<Array2<f64>>,
}

impl Model {
    /// Finds the states behind some rows. It fails at the first step that the model cannot produce.
    pub fn decode<'a>(
        &'a self,
        observations: &'a Observations,
        wanted: &Wanted,
    ) -> Result<Decoding<'a>> {
        self.decode_unplaced(observations, wanted).map_err(|error| observations.place(error))
    }

    fn decode_unplaced<'a>(
        &'a self,
        observations: &'a Observations,
        wanted: &Wanted,
    ) -> Result<Decoding<'a>, HmmError> {
        let (hmm, data) = (&self.hmm, &observations.sequences);
        let ((paths, posteriors), filtered) = rayon::join(
            || (hmm.viterbi(data), wanted.smoothed.then(|| hmm.posteriors(data))),
            || wanted.filtered.then(|| hmm.filtered(data)),
        );
        let (paths, posteriors) = (paths?, posteriors.transpose()?);
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(wanted.seed);
        let drawn_paths =
            (wanted.drawn_paths > 0).then(|| hmm.sample_paths(data, wanted.drawn_paths, rng));
        let residuals = wanted.residuals.map(|given| hmm.residuals(data, given)).transpose()?;
        Ok(Decoding {
            model: self,
            observations,
            log_likelihood: match &posteriors {
                Some(posteriors) => Some(posteriors.log_likelihoods.iter().sum()),
                None => wanted.log_likelihood.then(|| hmm.log_likelihood(data)).transpose()?,
            },
            paths,
            smoothed: posteriors.map(|posteriors| posteriors.probabilities),
            filtered: filtered.transpose()?,
            best_paths: if wanted.best_paths > 0 {
                hmm.best_paths(data, wanted.best_paths)?
            } else {
                Vec::new()
            },
            drawn_paths: drawn_paths.transpose()?,
            residuals: residuals.map(|residuals| residuals.normal()),
        })
    }
}

impl Decoding<'_> {
    /// How many labelled rows have their label's state on the path, and how many there are. `None`
    /// unless some label is the name of a state: numbers alone mean nothing in a fitted model.
    pub fn agreement(&self) -> Option<(usize, usize)> {
        let labels = self.observations.dataset.row_labels.as_ref()?.symbols();
        let notes = &self.model.notes;
        let states = if notes.label_column.is_some() {
            self.model.state_names()
        } else {
            notes.state_names.clone()
        };
        let names = Names::new(&states);
        let known: Vec<_> = labels.names.iter().map(|label| names.find(label)).collect();
        let pairs = labels.codes.iter().zip(&self.paths.states);
        let hits = pairs
            .filter_map(|(&code, state)| Some(*known.get(code as usize)? == Some(state.index())));
        let counts = hits.fold((0, 0), |(right, all), hit| (right + usize::from(hit), all + 1));
        known.iter().any(Option::is_some).then_some(counts)
    }

    /// The state of each row on each sequence's path of some rank, counted from 0.
    pub fn ranked_path(&self, rank: usize) -> Vec<Option<StateId>> {
        let sequences = self.observations.sequences.ranges().zip(&self.best_paths);
        let states = sequences.flat_map(|(rows, paths)| {
            (0..rows.len()).map(move |step| paths.get(rank).map(|path| path.states[step]))
        });
        states.collect()
    }

    /// The most ranks that any sequence has.
    pub fn ranks(&self) -> usize {
        self.best_paths.iter().map(Vec::len).max().unwrap_or(0)
    }
}
