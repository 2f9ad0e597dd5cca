//! Which density follows which, counted on paths.

use std::collections::BTreeMap;

use hmm_core::DensityId;
use serde::{Deserialize, Serialize};

/// So many frames after each density are shared evenly among all, so that no pair is ruled out.
const UNSEEN_FRAMES: f32 = 1.0;

/// For each density, the number of times that each came in the next frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Succession(Vec<Vec<(DensityId, u32)>>);

impl Succession {
    /// The counts of some paths, whose densities are fewer than `densities`.
    pub fn count<'a>(paths: impl IntoIterator<Item = &'a [DensityId]>, densities: usize) -> Self {
        let mut counts = vec![BTreeMap::new(); densities];
        for &[from, to] in paths.into_iter().flat_map(<[_]>::array_windows) {
            *counts[from.index()].entry(to).or_default() += 1;
        }
        Self(counts.into_iter().map(Vec::from_iter).collect())
    }

    /// P(to | from).
    pub fn chance(&self, from: DensityId, to: DensityId) -> f32 {
        let (mut seen, unseen) = self.after(from);
        seen.find(|&(next, _)| next == to).map_or(0.0, |(_, chance)| chance) + unseen
    }

    pub(crate) fn densities(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.0.iter().flatten().all(|(next, _)| next.index() < self.0.len())
    }

    pub(crate) fn counts(&self, from: DensityId) -> &[(DensityId, u32)] {
        &self.0[from.index()]
    }

    /// The chances of the densities that were seen after one, and the chance that all have besides.
    pub(crate) fn after(&self, from: DensityId) -> (impl Iterator<Item = (DensityId, f32)>, f32) {
        let counts = self.counts(from);
        let total = counts.iter().map(|&(_, count)| count as f32).sum::<f32>() + UNSEEN_FRAMES;
        let seen = counts.iter().map(move |&(next, count)| (next, count as f32 / total));
        (seen, UNSEEN_FRAMES / total / self.0.len() as f32)
    }

    /// Σⱼ P(j | i)·oddsⱼ as a function of i, for odds that add up to 1.
    pub(crate) fn totals(&self, odds: &[f32]) -> impl Fn(DensityId) -> f32 {
        |from| {
            let (seen, unseen) = self.after(from);
            seen.map(|(next, chance)| chance * odds[next.index()]).sum::<f32>() + unseen
        }
    }
}
