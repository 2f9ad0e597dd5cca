//! K-medoids, by the eager swaps of Schubert and Rousseeuw's FasterPAM.

use rand::{SeedableRng, rngs::StdRng, seq::index::sample};
use rayon::prelude::*;

use super::{check_groups, far, numbered};
use crate::{DistanceMatrix, Result};

/// Swaps find a local optimum, so the best of several random starts is kept.
const STARTS: usize = 6;
/// A swap must save this part of the total, or rounding could swap back and forth for ever.
const LEAST_GAIN: f64 = 1e-12;

/// Groups, each around one of its members.
#[derive(Clone, Debug, PartialEq)]
pub struct Medoids {
    /// The central model of each group.
    pub medoids: Vec<usize>,
    /// Each model's group, from 0.
    pub groups: Vec<usize>,
    /// The sum of the distances from the models to their medoids.
    pub total: f64,
}

/// A model's nearest medoid, and its distances to that and the next.
#[derive(Clone, Copy)]
struct Nearest {
    group: usize,
    first: f64,
    second: f64,
}

impl DistanceMatrix {
    /// Chooses so many models that the rest are as near as possible to one of them.
    pub fn medoids(&self, groups: usize, seed: u64) -> Result<Medoids> {
        let models = self.count();
        check_groups(groups, models)?;
        let (scaled, _) = self.scaled(far(models));
        let mut rng = StdRng::seed_from_u64(seed);
        let starts: Vec<_> =
            (0..STARTS).map(|_| sample(&mut rng, models, groups).into_vec()).collect();
        let found = starts.into_par_iter().map(|start| improved(&scaled, start));
        let (_, centres) = found.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are starts");

        let leaders: Vec<_> =
            assigned(&scaled, &centres).iter().map(|n| centres[n.group]).collect();
        let numbers = numbered(leaders.iter().copied(), models);
        let mut medoids = centres;
        medoids.sort_by_key(|&medoid| numbers[medoid]);
        let total =
            leaders.iter().enumerate().map(|(model, &leader)| self.get(model, leader)).sum();
        Ok(Medoids { medoids, groups: numbers, total })
    }
}

fn assigned(distances: &DistanceMatrix, medoids: &[usize]) -> Vec<Nearest> {
    let nearest = |model| {
        let mut best = Nearest { group: 0, first: f64::INFINITY, second: f64::INFINITY };
        for (group, &medoid) in medoids.iter().enumerate() {
            let distance = distances.get(model, medoid);
            // A medoid stays in its own group even if another is identical to it.
            if distance < best.first || medoid == model {
                best = Nearest { group, first: distance, second: best.first };
            } else {
                best.second = best.second.min(distance);
            }
        }
        best
    };
    (0..distances.count()).map(nearest).collect()
}

/// Swaps until a whole round of candidates brings no gain. Returns the total and the medoids.
fn improved(distances: &DistanceMatrix, mut medoids: Vec<usize>) -> (f64, Vec<usize>) {
    let total_of = |nearest: &[Nearest]| nearest.iter().map(|n| n.first).sum::<f64>();
    let mut nearest = assigned(distances, &medoids);
    let (mut candidate, mut untried) = (0, distances.count());
    while untried > 0 {
        let (group, change) = best_swap(distances, &nearest, medoids.len(), candidate);
        if change < -LEAST_GAIN * total_of(&nearest) && !medoids.contains(&candidate) {
            medoids[group] = candidate;
            nearest = assigned(distances, &medoids);
            untried = distances.count();
        }
        (candidate, untried) = ((candidate + 1) % distances.count(), untried - 1);
    }
    (total_of(&nearest), medoids)
}

/// The group whose medoid the candidate had best replace, and the change in the total.
fn best_swap(
    distances: &DistanceMatrix,
    nearest: &[Nearest],
    groups: usize,
    candidate: usize,
) -> (usize, f64) {
    let (mut gain, mut losses) = (0.0, vec![0.0; groups]);
    for (model, near) in nearest.iter().enumerate() {
        let distance = distances.get(candidate, model);
        if distance < near.first {
            gain += near.first - distance;
        } else {
            losses[near.group] += distance.min(near.second) - near.first;
        }
    }
    let least = losses.into_iter().enumerate().min_by(|a, b| f64::total_cmp(&a.1, &b.1));
    least.map(|(group, loss)| (group, loss - gain)).expect("there is a group")
}
