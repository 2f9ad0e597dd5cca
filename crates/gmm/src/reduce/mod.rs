//! Mixture reduction: fewer components at the least L2 distance from the original.
//!
//! The distance has a closed form, and so has its gradient. It has local minima too, so descent
//! starts twice: from greedy merges, which suit components that overlap, and from the components of
//! largest norm, which suit those far apart. The nearer result wins.

mod descent;
mod distance;

use hmm_core::{Error, Result};
use hmm_kernels::linalg::Singular;
use rayon::prelude::*;

use crate::overlap::ill_conditioned;
use crate::{Component, Mixtures};
use distance::{Chart, Target, log_inner};

impl Mixtures {
    /// Cuts every density down to at most this many components, keeping its mass, so that
    /// ∫ (new − old)² is at a local minimum. Covariances stay diagonal or full, but are no longer
    /// spherical or tied unless no density changes.
    pub fn reduce(&self, components: usize) -> Result<Self> {
        if components == 0 {
            return Err(Error::Unsupported("a mixture needs at least one component".into()));
        }
        if self.values.ranges().all(|range| range.len() <= components) {
            return Ok(self.clone());
        }
        let densities: Vec<_> = self.unpacked().collect();
        let reduced = densities.into_par_iter().map(|density| reduce(density, components));
        Self::new(reduced.collect::<Result<_, _>>().map_err(ill_conditioned)?)
    }
}

fn reduce(mut original: Vec<Component>, count: usize) -> Result<Vec<Component>, Singular> {
    while original.len() > count {
        let Some(unused) = original.iter().position(|own| own.weight == 0.0) else { break };
        original.remove(unused);
    }
    if original.len() <= count {
        return Ok(original);
    }
    let target = Target::new(&original)?;
    let descend = |start: Vec<Component>| {
        let chart = Chart::new(&target, start)?;
        let (point, distance) =
            descent::minimise(chart.origin(), |point| chart.distance(point).ok());
        Ok((chart.components(&point), distance))
    };
    let (merged, pruned) = (descend(merged(&target, count)?)?, descend(pruned(&original, count)?)?);
    Ok(if pruned.1 < merged.1 { pruned.0 } else { merged.0 })
}

/// Merges, again and again, the two components that are nearest to their own merger.
fn merged(target: &Target, count: usize) -> Result<Vec<Component>, Singular> {
    let cost = |a: &Component, b: &Component| {
        let pair = [a.clone(), b.clone()];
        target.squared_distance(&pair, &[Component::merged(&pair)])
    };
    let mut parts = target.components.to_vec();
    // Row i holds the cost of merging i with each earlier component.
    let row = |parts: &[Component], last| {
        parts.iter().map(|part| cost(part, last)).collect::<Result<Vec<_>, _>>()
    };
    let mut costs = (0..parts.len())
        .map(|i| row(&parts[..i], &target.components[i]))
        .collect::<Result<Vec<_>, _>>()?;
    while parts.len() > count {
        let pairs = (0..parts.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
        let cheapest = pairs.min_by(|a, b| costs[a.0][a.1].total_cmp(&costs[b.0][b.1]));
        let (i, j) = cheapest.expect("there are at least two components");
        let merger = Component::merged(&[i, j].map(|gone| {
            costs.remove(gone);
            costs[gone..].iter_mut().for_each(|row| _ = row.remove(gone));
            parts.remove(gone)
        }));
        costs.push(parts.iter().map(|part| cost(part, &merger)).collect::<Result<_, _>>()?);
        parts.push(merger);
    }
    Ok(parts)
}

/// The components of largest norm.
fn pruned(original: &[Component], count: usize) -> Result<Vec<Component>, Singular> {
    let norm = |own| Ok((log_inner(std::slice::from_ref(own), std::slice::from_ref(own))?, own));
    let mut ranked = original.iter().map(norm).collect::<Result<Vec<_>, _>>()?;
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(ranked[..count].iter().map(|&(_, own)| own.clone()).collect())
}
