//! The model that a search starts from: a graph, with its ties, durations or covariates.

use hmm_core::{Automaton, DensityId, Duration, Hmm, Result, Sequences, StateId, Transition};
use hmm_emissions::{Family, Kind};
use ndarray::s;

use super::{Chain, Durations, Topology};
use crate::HmmError;

/// The chance of staying in a state, and its mean duration, until the data says otherwise.
const STAY: f64 = 0.9;
const MEAN_DURATION: f64 = 10.0;
/// For how many steps each kind of duration is followed by default.
const NEGATIVE_BINOMIAL_STEPS: usize = 60;
const TABLE_STEPS: usize = 20;

impl Chain {
    /// The number of states that the ties or the arcs imply.
    pub(super) fn implied_states(&self) -> Option<usize> {
        match &self.topology {
            _ if !self.ties.is_empty() => Some(self.ties.len()),
            Topology::Arcs(arcs) => {
                arcs.iter().map(|&(from, to)| from.max(to).saturating_add(1)).max()
            }
            _ => None,
        }
    }

    /// A model of `states` states, all still alike. The data's last columns are the covariates.
    pub(super) fn shape(
        &self,
        kind: &Kind,
        data: &Sequences,
        states: usize,
    ) -> Result<Hmm<Family>> {
        let (frames, own) = (data.frames(), data.columns() - self.covariates.len());
        let lengths: Vec<_> = data.ranges().map(|rows| rows.len()).collect();
        let emitted = Sequences::new(frames.slice(s![.., ..own]), &lengths)?;
        let automaton = self.automaton(states)?;
        let hmm = match self.densities()? {
            None => Hmm::new(automaton, kind.template(&emitted, states)?)?,
            Some(count) => {
                let ties = self.ties.iter().map(|&density| DensityId::new(density)).collect();
                Hmm::tied(automaton, kind.template(&emitted, count)?, ties)?
            }
        };
        let longest = lengths.into_iter().max().unwrap_or(1);
        match (self.duration(longest), self.covariates.is_empty()) {
            (None, true) => Ok(hmm),
            (Some(duration), true) => hmm.with_durations(vec![duration; states]),
            (None, false) => {
                hmm.with_covariates((own..data.columns()).map(|at| mean(data, at)).collect())
            }
            (Some(_), false) => {
                Err(unsupported("a model can have durations or covariates, not both"))
            }
        }
    }

    fn automaton(&self, states: usize) -> Result<Automaton> {
        let open = match &self.topology {
            Topology::Ergodic => Automaton::ergodic(states, STAY)?,
            Topology::Arcs(arcs) => of_arcs(arcs, states)?,
            &Topology::LeftRight { skips } => {
                let automaton = Automaton::left_right(states, skips, STAY)?;
                // A last state that is never left could have no duration.
                let ends = self.ends || self.durations.is_some();
                return if ends { Ok(automaton) } else { automaton.open_ended() };
            }
        };
        if !self.ends {
            return Ok(open);
        }
        let arcs = open
            .arcs()
            .iter()
            .map(|arc| Transition { probability: STAY * arc.probability, ..*arc });
        Automaton::from_arcs(open.start().to_vec(), arcs, Some(vec![1.0 - STAY; states]))
    }

    fn densities(&self) -> Result<Option<usize>> {
        let used: std::collections::BTreeSet<_> = self.ties.iter().copied().collect();
        if !used.iter().copied().eq(0..used.len()) {
            return Err(unsupported(
                "--ties numbers the densities from 0, leaving none out, as in 0,1,0",
            ));
        }
        Ok((!used.is_empty()).then_some(used.len()))
    }

    fn duration(&self, longest: usize) -> Option<Duration> {
        let steps = |default: usize| self.duration_steps.unwrap_or(default).min(longest).max(1);
        self.durations.map(|kind| match kind {
            Durations::Table => Duration::geometric_table(MEAN_DURATION, steps(TABLE_STEPS)),
            Durations::NegativeBinomial => Duration::NegativeBinomial {
                mean: MEAN_DURATION,
                shape: 1.0,
                steps: steps(NEGATIVE_BINOMIAL_STEPS),
            },
        })
    }
}

/// An automaton that starts anywhere, and stays or takes one of the given arcs.
fn of_arcs(pairs: &[(usize, usize)], states: usize) -> Result<Automaton> {
    let mut pairs: Vec<_> = pairs.iter().copied().filter(|(from, to)| from != to).collect();
    pairs.sort_unstable();
    pairs.dedup();
    let arc = |from, to, probability| Transition {
        from: StateId::new(from),
        to: StateId::new(to),
        probability,
    };
    let moves = pairs.chunk_by(|a, b| a.0 == b.0).flat_map(|own| {
        own.iter().map(move |&(from, to)| arc(from, to, (1.0 - STAY) / own.len() as f64))
    });
    let stays = (0..states).map(|state| arc(state, state, STAY));
    Automaton::from_arcs(vec![1.0 / states as f64; states], moves.chain(stays), None)?.open_ended()
}

fn mean(data: &Sequences, column: usize) -> f64 {
    let frames = data.frames();
    let present = frames.column(column).into_iter().filter(|x| !x.is_nan());
    let (sum, count) = present.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    sum / f64::max(count, 1.0)
}

fn unsupported(reason: &str) -> HmmError {
    HmmError::Unsupported(reason.into())
}
