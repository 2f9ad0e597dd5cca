//! Hierarchical clustering.

use serde::Serialize;

use super::{check_groups, far, numbered};
use crate::{DistanceMatrix, Result};

/// A scaled height above this includes an infinite distance.
const HIGHEST_FINITE: f64 = 2.0;

/// How far apart two groups are. None of these needs the triangle inequality.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Linkage {
    /// The mean distance between their members.
    #[default]
    Average,
    /// The greatest.
    Complete,
    /// The least.
    Single,
}

/// The joining of two groups. With n models, a number below n is a model, and n + k is the group
/// that merge k made, as in SciPy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Merge {
    /// One group.
    pub left: usize,
    /// The other.
    pub right: usize,
    /// How far apart they are, which may be infinite.
    pub height: f64,
    /// The number of models in both.
    pub size: usize,
}

/// A dendrogram.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    models: usize,
    merges: Vec<Merge>,
    relative_heights: Vec<f64>,
}

impl DistanceMatrix {
    /// Joins the nearest two groups until one is left. Groups that are infinitely far apart join
    /// last. It takes time and memory in proportion to the matrix.
    pub fn tree(&self, linkage: Linkage) -> Tree {
        let method = match linkage {
            Linkage::Average => kodama::Method::Average,
            Linkage::Complete => kodama::Method::Complete,
            Linkage::Single => kodama::Method::Single,
        };
        let models = self.count();
        let (scaled, log_unit) = self.scaled(far(models));
        let merge = |step: &kodama::Step<f64>| Merge {
            left: step.cluster1,
            right: step.cluster2,
            height: match step.dissimilarity {
                height if height > HIGHEST_FINITE => f64::INFINITY,
                height => (height.ln() + log_unit).exp(),
            },
            size: step.size,
        };
        let dendrogram = kodama::linkage(&mut scaled.into_condensed(), models, method);
        let heights = dendrogram.steps().iter().map(|step| step.dissimilarity);
        let finite = heights.clone().filter(|&height| height <= HIGHEST_FINITE);
        let top = finite.fold(f64::MIN_POSITIVE, f64::max);
        let relative = |height| if height <= HIGHEST_FINITE { height / top } else { f64::INFINITY };
        let merges = dendrogram.steps().iter().map(merge).collect();
        Tree { models, merges, relative_heights: heights.map(relative).collect() }
    }
}

impl Tree {
    /// The merges, lowest first.
    pub fn merges(&self) -> &[Merge] {
        &self.merges
    }

    /// Each merge's height over the greatest finite one, for drawing. These hold even where `l2`
    /// is too small for an `f64`.
    pub fn relative_heights(&self) -> &[f64] {
        &self.relative_heights
    }

    /// The models from left to right, so that no branches cross.
    pub fn leaves(&self) -> Vec<usize> {
        let mut pending = Vec::from_iter((self.models + self.merges.len()).checked_sub(1));
        let mut leaves = Vec::with_capacity(self.models);
        while let Some(node) = pending.pop() {
            match node.checked_sub(self.models) {
                Some(merge) => pending.extend([self.merges[merge].right, self.merges[merge].left]),
                None => leaves.push(node),
            }
        }
        leaves
    }

    /// Each model's group, from 0, when the tree is cut into so many.
    pub fn cut(&self, groups: usize) -> Result<Vec<usize>> {
        check_groups(groups, self.models)?;
        let merges = &self.merges[..self.models - groups];
        let mut top = Vec::from_iter(0..self.models + merges.len());
        for (at, merge) in merges.iter().enumerate().rev() {
            top[merge.left] = top[self.models + at];
            top[merge.right] = top[self.models + at];
        }
        Ok(numbered(top[..self.models].iter().copied(), top.len()))
    }
}
