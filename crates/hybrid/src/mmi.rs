//! Maximum mutual information: ln p(frames, what was said) − ln p(frames), over the network and the
//! transitions together.
//!
//! The second term sums over one rival graph, a bigram of densities counted on the alignments. For
//! labelled sequences that is just all the classes, and for whole words a loop of them. Tied states
//! carry their phones' contexts, so for phones it stands in for a phone n-gram at a tenth of the
//! arcs. The first term takes the rival's weights too, so the criterion is never above 0. Utterances
//! are whole and the trellis is exact, so the graph needs no leak.

use hmm_core::{Automaton, DensityId, Result, StateId, Transition};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::{Durations, Graph, Occupancy, Outputs, Priors, Succession, Targets};

/// The factor on scores, since neighbouring frames say much the same.
const SCALE: f64 = 0.3;
/// The weight of the cross-entropy that steadies the criterion.
const CROSS_ENTROPY: f64 = 0.1;
/// A step in the transitions is taken as if each group had so many more frames, all of them right.
const INERTIA: f64 = 50.0;

/// All that could have been said.
#[derive(Clone, Debug)]
pub struct Rival {
    /// State k emits from density k.
    automaton: Automaton,
    densities: Vec<DensityId>,
    durations: Durations,
}

/// How an utterance fared against the rival.
#[derive(Clone, Debug)]
pub struct Contest {
    /// The log posterior of what was said.
    pub criterion: f64,
    /// The criterion's derivative by each score: the occupancy of what was said less the rival's.
    pub by_scores: Array2<f64>,
    /// Its derivative by each density's log odds of staying.
    pub by_stays: Array1<f64>,
    /// The occupancy of the graph of what was said.
    said: Array2<f64>,
}

/// What an epoch's contests say about the transitions: each density's slope, and its frames.
pub(crate) type Pull = Array2<f64>;

impl Rival {
    /// The bigram of some paths, with the given chances of staying.
    pub fn new<'a>(
        paths: impl Iterator<Item = &'a [DensityId]> + Clone,
        durations: &Durations,
    ) -> Result<Self> {
        let densities: Vec<_> = (0..durations.groups().len()).map(DensityId::new).collect();
        let (mut start, mut end) = (vec![0.0; densities.len()], vec![0.0; densities.len()]);
        let (succession, mut arcs) =
            (Succession::count(paths.clone(), densities.len()), Vec::new());
        let ends: Vec<_> = paths.filter_map(|path| path.first().zip(path.last())).collect();
        for (first, last) in &ends {
            start[first.index()] += 1.0 / ends.len() as f64;
            end[last.index()] += 1.0;
        }
        for (&from, end) in densities.iter().zip(&mut end) {
            let onward = || succession.counts(from).iter().filter(|&&(to, _)| to != from);
            let total = onward().map(|&(_, count)| f64::from(count)).sum::<f64>() + *end;
            let stay = durations.stay(from).unwrap_or(0.0);
            let unit = (1.0 - stay) / total.max(1.0);
            let arc = |(to, probability): (DensityId, f64)| Transition {
                from: StateId(from.0),
                to: StateId(to.0),
                probability,
            };
            let ways = onward().map(|&(to, count)| (to, unit * f64::from(count)));
            arcs.extend(ways.chain([(from, stay)]).map(arc));
            *end *= unit;
        }
        let automaton = Automaton::from_arcs(start, arcs, Some(end))?;
        Ok(Self { automaton, densities, durations: durations.clone() })
    }

    /// The contest under log `scores`, unless the rival has no path that is one of the graph's.
    pub fn contest(&self, said: Graph, scores: ArrayView2<f64>) -> Result<Option<Contest>> {
        let (automaton, log_excess) = self.within(said)?;
        let rival = Graph { automaton: &self.automaton, densities: &self.densities };
        let Some(own) = Graph { automaton: &automaton, ..said }.occupancy(scores)? else {
            return Ok(None);
        };
        let Some(all) = rival.occupancy(scores)? else { return Ok(None) };
        let stays: Array1<_> =
            self.densities.iter().map(|&own| self.durations.stay(own).unwrap_or(0.0)).collect();
        let slopes = |side: &Occupancy| {
            Array1::from(side.stays.clone()) - side.posteriors.sum_axis(Axis(0)) * &stays
        };
        Ok(Some(Contest {
            criterion: own.log_likelihood + (scores.nrows() + 1) as f64 * log_excess
                - all.log_likelihood,
            by_stays: slopes(&own) - slopes(&all),
            by_scores: -all.posteriors + &own.posteriors,
            said: own.posteriors,
        }))
    }

    /// A graph's automaton with the rival's weights. Where several arcs lead to one density these may
    /// exceed 1, so all are divided by a number, whose logarithm comes second.
    fn within(&self, Graph { automaton, densities }: Graph) -> Result<(Automaton, f64)> {
        let twin = |state: StateId| StateId(densities[state.index()].0);
        let weight = |arc: &Transition| {
            let arcs = self.automaton.arcs_from(twin(arc.from));
            let found = arcs.binary_search_by_key(&twin(arc.to), |own| own.to);
            found.map_or(0.0, |at| arcs[at].probability)
        };
        let masked = |own: Option<&[f64]>, rival: Option<&[f64]>| -> Vec<_> {
            let allowed = |state: StateId| own.is_none_or(|own| own[state.index()] > 0.0);
            let weight = |state| rival.map_or(0.0, |rival| rival[twin(state).index()]);
            automaton
                .state_ids()
                .map(|state| if allowed(state) { weight(state) } else { 0.0 })
                .collect()
        };
        let start = masked(Some(automaton.start()), Some(self.automaton.start()));
        let end = masked(automaton.end(), self.automaton.end());
        let total = |state| automaton.arcs_from(state).iter().map(weight).sum::<f64>();
        let totals = automaton.state_ids().map(|state| total(state) + end[state.index()]);
        let excess = totals.chain([start.iter().sum()]).fold(1.0, f64::max);
        let arcs = automaton.arcs().iter();
        let arcs = arcs.map(|arc| Transition { probability: weight(arc) / excess, ..*arc });
        let [start, end] = [&start, &end].map(|own| own.iter().map(|p| p / excess).collect());
        Ok((Automaton::from_arcs(start, arcs, Some(end))?, excess.ln()))
    }

    /// Replaces the outputs of every `step`th frame by the derivatives of minus the steadied
    /// criterion. Each stands for the frames around it, of which there are `frames` in all.
    pub(crate) fn judge(
        &self,
        said: Graph,
        (outputs, priors): (&Outputs, &Priors),
        (frames, step): (usize, usize),
        rows: &mut [f32],
    ) -> Result<Option<(f64, Pull)>> {
        let width = outputs.width();
        let stood_for = |row: usize, count: usize| {
            row * step..if row + 1 == count { frames } else { (row + 1) * step }
        };
        let count = rows.len() / width;
        let repeated =
            (0..frames).flat_map(|frame| &rows[(frame / step).min(count - 1) * width..][..width]);
        let repeated = Array2::from_shape_vec((frames, width), repeated.copied().collect());
        let scores = outputs.scores(repeated.expect("whole rows")).mapv(f64::from);
        let scores = (scores - ndarray::aview1(priors.logs())) * SCALE;
        let Some(contest) = self.contest(said, scores.view())? else {
            rows.fill(0.0);
            return Ok(None);
        };
        let occupancy = contest.said.sum_axis(Axis(0));
        let targets = Targets::soft(
            ((contest.by_scores + contest.said * CROSS_ENTROPY) / step as f64).view(),
        );
        for (at, row) in rows.chunks_mut(width).enumerate() {
            let own = stood_for(at, count);
            let before = own.start.saturating_sub(1)..own.end - usize::from(own.end < frames);
            outputs.loss(row, targets.of(own), targets.of(before));
        }
        Ok(Some((contest.criterion, ndarray::stack![Axis(0), contest.by_stays, occupancy])))
    }

    /// The durations after one step up the criterion, by the curvature of its first term.
    pub(crate) fn improved(&self, pull: &Pull) -> Durations {
        let mut sums = vec![(0.0, INERTIA); self.densities.len()];
        for (&density, &group) in self.densities.iter().zip(self.durations.groups()) {
            let stay = self.durations.stay(density).unwrap_or(0.0);
            sums[group].0 += pull[[0, density.index()]];
            sums[group].1 += pull[[1, density.index()]] * stay * (1.0 - stay);
        }
        self.durations.moved(|group| sums[group].0 / sums[group].1)
    }
}
