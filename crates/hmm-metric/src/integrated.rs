//! How the errors of numerical integration reach a distance.
//!
//! An inner product rises with every overlap, so summing again with each overlap raised by its
//! error shows the most that those errors can do.

use hmm_core::Hmm;
use hmm_kernels::math::log_sum_exp;
use hmm_kernels::quadrature::Integral;
use ndarray::Array2;

use crate::comparison::Scratch;
use crate::{Comparison, Densities, Distance, Measure, Outline, Result, Settings};

/// The inner products behind a distance. That of models a and b is at a + b.
const PAIRS: [(usize, usize); 3] = [(0, 0), (0, 1), (1, 1)];

/// A distance that rests on numerical integration, with estimates of its absolute errors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IntegratedDistance {
    /// The measures.
    pub distance: Distance,
    /// The error of `log_inner`.
    pub log_inner_error: f64,
    /// The error of `l2`. Near 0 it is about the square root of the integrals' errors.
    pub l2_error: f64,
    /// The error of `cosine`.
    pub cosine_error: f64,
    /// The error of `shape`.
    pub shape_error: f64,
}

/// Every measure between two models with general densities, and its error.
pub fn integrated_distance(
    a: &Hmm<Densities>,
    b: &Hmm<Densities>,
    settings: &Settings,
) -> Result<IntegratedDistance> {
    let models = [a, b];
    let overlaps = PAIRS.iter().map(|&(a, b)| models[a].emission().overlaps(models[b].emission()));
    let overlaps = overlaps.collect::<hmm_core::Result<Vec<_>>>()?;
    let logs = |a: usize, b: usize| overlaps[a + b].map(|overlap| overlap.log);
    let outline = |model: usize| Outline::new(models[model], logs(model, model).diag().to_owned());
    let comparison =
        Comparison::from_overlaps(vec![outline(0)?, outline(1)?], |a, b| Ok(logs(a, b)), settings)?;
    let distance = comparison.distance(0, 1)?;

    let raw = sums(&comparison, &overlaps, Measure::L2)?;
    let of_cosine = |sums: &[Integral]| sums[1].error + f64::midpoint(sums[0].error, sums[2].error);
    let terms =
        raw.iter().zip([1.0, 2.0, 1.0]).map(|(sum, times)| sum.log + (times * sum.error).ln());
    let log_square_error = log_sum_exp(terms);
    Ok(IntegratedDistance {
        distance,
        log_inner_error: raw[1].error,
        // |√(ρ² ± e) − ρ| is at most e/ρ, and at most √e.
        l2_error: (log_square_error - distance.log_l2).min(log_square_error / 2.0).exp(),
        cosine_error: of_cosine(&raw),
        shape_error: of_cosine(&sums(&comparison, &overlaps, Measure::Shape)?),
    })
}

/// The three inner products in the units of a measure, with their errors.
fn sums(
    comparison: &Comparison,
    overlaps: &[Array2<Integral>],
    measure: Measure,
) -> Result<Vec<Integral>> {
    let norm_error = |model: usize, density: usize| match measure {
        Measure::Shape => overlaps[2 * model][[density, density]].error / 2.0,
        _ => 0.0,
    };
    let sum = |(a, b): (usize, usize)| {
        let error = |i, j| overlaps[a + b][[i, j]].error + norm_error(a, i) + norm_error(b, j);
        let log = comparison.log_sum(a, b, measure, |_, _| 0.0, &mut Scratch::default())?;
        let raised = comparison.log_sum(a, b, measure, error, &mut Scratch::default())?;
        Ok(Integral { log, error: (raised - log).max(0.0) })
    };
    PAIRS.into_iter().map(sum).collect()
}
