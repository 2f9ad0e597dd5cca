//! How long states last: the chance of staying, which groups of densities share.

use hmm_core::{Automaton, DensityId, Result, StateId, Transition};

use crate::Graph;

/// No chance of staying or of leaving is below this.
const LEAST_CHANCE: f64 = 1e-3;

/// A geometric duration for each density.
#[derive(Clone, Debug, PartialEq)]
pub struct Durations {
    /// The group of each density.
    groups: Vec<usize>,
    /// Each group's chance of staying, unless it has had no frames.
    stays: Vec<Option<f64>>,
}

impl Durations {
    /// Those of some paths, with one stay and one departure added. `groups` has each density's.
    pub fn count<'a>(paths: impl IntoIterator<Item = &'a [DensityId]>, groups: &[usize]) -> Self {
        let mut counts = vec![(0.0, 0.0); groups.iter().max().map_or(0, |last| last + 1)];
        for run in paths.into_iter().flat_map(|path| path.chunk_by(|a, b| a == b)) {
            let (stays, frames) = &mut counts[groups[run[0].index()]];
            (*stays, *frames) = (*stays + (run.len() - 1) as f64, *frames + run.len() as f64);
        }
        let share = |(stays, frames)| (frames > 0.0).then_some((stays + 1.0) / (frames + 2.0));
        Self { groups: groups.to_vec(), stays: counts.into_iter().map(share).collect() }
    }

    /// The chance that a density's frame is followed by another, unless it has had none.
    pub fn stay(&self, density: DensityId) -> Option<f64> {
        self.stays[*self.groups.get(density.index())?]
    }

    /// These durations with each group's log odds of staying moved by some amount.
    pub fn moved(&self, by: impl Fn(usize) -> f64) -> Self {
        let moved = |(group, stay): (usize, &Option<f64>)| {
            let odds = stay.map(|stay| stay / (1.0 - stay) * by(group).exp())?;
            Some((odds / (1.0 + odds)).clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE))
        };
        Self {
            groups: self.groups.clone(),
            stays: self.stays.iter().enumerate().map(moved).collect(),
        }
    }

    pub(crate) fn groups(&self) -> &[usize] {
        &self.groups
    }

    /// A graph's automaton with these chances on its loops. Each state's other ways keep their ratios.
    pub fn apply(&self, Graph { automaton, densities }: Graph) -> Result<Automaton> {
        // The new chance of a state's loop, and the factor on its other ways.
        let change = |state: StateId| {
            let old = automaton.arcs_from(state).iter().find(|arc| arc.to == state)?.probability;
            let new =
                self.stay(densities[state.index()]).filter(|_| old < 1.0 - LEAST_CHANCE / 2.0)?;
            Some((new, (1.0 - new) / (1.0 - old)))
        };
        let changes: Vec<_> = automaton.state_ids().map(change).collect();
        let arcs = automaton.arcs().iter().map(|&arc| match changes[arc.from.index()] {
            Some((stay, _)) if arc.to == arc.from => Transition { probability: stay, ..arc },
            Some((_, factor)) => Transition { probability: arc.probability * factor, ..arc },
            None => arc,
        });
        let scaled =
            |(end, change): (&f64, &Option<(f64, f64)>)| end * change.map_or(1.0, |own| own.1);
        let end = automaton.end().map(|end| end.iter().zip(&changes).map(scaled).collect());
        Automaton::from_arcs(automaton.start().to_vec(), arcs, end)?.with_empty(automaton.empty())
    }
}
