//! Training the emission model of a [`Distribution`], and listing its parameters.
//!
//! The prior is a set of imaginary observations at the quantiles of each column. It is conjugate
//! for any family, and goes through the same sums as real ones.

use hmm_kernels::series::Series;
use ndarray::ArrayView2;

use super::independent::build;
use super::run::Run;
use super::{Distribution, Independent, Restraint, in_range, sorted_sample};
use crate::{
    DensityId, Domain, Emission, Group, Learn, Parameter, Parametric, Regularisation, Result,
    Sequences,
};

/// The number of places at which the prior's observations lie.
const QUANTILES: usize = 16;
/// Sums of less weight than this have lost their precision to underflow.
const LEAST_WEIGHT: f64 = 1e-200;

/// How one column is updated.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnRule {
    restraint: Restraint,
    /// The prior's observations and their weights.
    imagined: Vec<(f64, f64)>,
}

impl ColumnRule {
    fn new<D: Distribution>(sample: &[f64], regularisation: &Regularisation) -> Self {
        let weight = regularisation.prior.unwrap_or(D::PRIOR) / QUANTILES as f64;
        let quantile = |k| sample.get((2 * k + 1) * sample.len() / (2 * QUANTILES));
        let imagined = (0..QUANTILES).filter_map(quantile).map(|&x| (x, weight));
        Self {
            imagined: imagined.filter(|_| weight > 0.0).collect(),
            restraint: Restraint {
                floor: D::floor(sample, regularisation.floor),
                frozen: regularisation.frozen.clone(),
            },
        }
    }

    /// The prior's observations that a distribution can produce, with their log densities.
    fn prior<D: Distribution>(&self, of: &D) -> impl Iterator<Item = (D::Value, f64, f64)> {
        let scored = |&(x, weight): &(f64, f64)| (x.into(), weight, of.log_density(x.into()));
        self.imagined.iter().map(scored).filter(|(_, _, score)| score.is_finite())
    }

    /// `sums` is the total weight, followed by the distribution's own sums.
    fn update<D: Distribution>(&self, old: &D, sums: &[f64]) -> D {
        let (mut total, mut sums) = (sums[0], sums[1..].to_vec());
        for (x, weight, _) in self.prior(old) {
            total += weight;
            old.accumulate(x, weight, &mut sums);
        }
        if total < LEAST_WEIGHT {
            return old.clone();
        }
        let mut values = old.update(total, &sums, &self.restraint);
        for ((value, current), slot) in values.iter_mut().zip(old.parameters()).zip(D::PARAMETERS) {
            *value = self.restraint.choose(slot.1, current, || *value);
            if !in_range(slot.2, *value) {
                return old.clone();
            }
        }
        D::from_parameters(&values)
    }
}

impl<D: Distribution> Learn for Independent<D> {
    type Rule = Vec<ColumnRule>;

    fn rule(&self, data: &Sequences, regularisation: &Regularisation) -> Result<Self::Rule> {
        let frames = data.frames();
        let rule = |column| {
            let mut sample = sorted_sample(frames.column(column));
            sample.retain(|&x| D::accepts(x));
            ColumnRule::new::<D>(&sample, regularisation)
        };
        Ok((0..self.columns()).map(rule).collect())
    }

    fn sums(&self) -> usize {
        self.columns() * self.densities() * (1 + D::SUMS)
    }

    fn accumulate(&self, frames: ArrayView2<f64>, posteriors: ArrayView2<f64>, sums: &mut [f64]) {
        let posteriors = posteriors.to_slice().expect("blocks are contiguous");
        let frames = frames.to_slice().expect("blocks are contiguous");
        let runs = frames.chunks(Series::RUN * self.columns());
        for (frames, posteriors) in runs.zip(posteriors.chunks(Series::RUN * self.densities())) {
            Run::new(self, frames).accumulate(posteriors, sums);
        }
    }

    fn update(&self, sums: &[f64], rules: &Self::Rule) -> Result<Self> {
        let mut sums = sums.chunks_exact(1 + D::SUMS);
        let columns = self.columns.iter().zip(rules).map(|(column, rule)| {
            column.iter().zip(&mut sums).map(|(old, sums)| rule.update(old, sums)).collect()
        });
        let frozen = rules.iter().any(|rule| rule.restraint.frozen.contains(&Group::Weights));
        let masses = self.masses.iter().map(|&mass| if frozen { mass } else { 1.0 }).collect();
        Ok(Self { columns: columns.collect(), masses })
    }

    fn log_prior(&self, rules: &Self::Rule) -> f64 {
        let columns = self.columns.iter().zip(rules);
        columns
            .flat_map(|(column, rule)| column.iter().flat_map(|of| rule.prior(of)))
            .map(|(_, weight, score)| weight * score)
            .sum()
    }
}

impl<D: Distribution> Independent<D> {
    /// One density's values of each parameter, column by column.
    pub(super) fn values(&self, density: usize) -> Vec<Vec<f64>> {
        let columns: Vec<_> = self.columns.iter().map(|of| of[density].parameters()).collect();
        (0..D::PARAMETERS.len()).map(|p| columns.iter().map(|values| values[p]).collect()).collect()
    }

    /// The model whose density k has the [`values`](Self::values) `densities[k]`.
    pub(super) fn with_values(densities: &[Vec<Vec<f64>>], columns: usize) -> Result<Self> {
        let column = |c: usize| {
            let pick = |of: &Vec<Vec<f64>>| of.iter().map(|values| values[c]).collect::<Vec<_>>();
            densities.iter().enumerate().map(|(density, of)| build(&pick(of), density)).collect()
        };
        Self::from_columns((0..columns).map(column).collect::<Result<_>>()?)
    }
}

/// A parameter is listed for all columns at once, but a probability p as (p, 1 − p) for each.
impl<D: Distribution> Parametric for Independent<D> {
    fn parameters(&self) -> Vec<Parameter> {
        let mut list = Vec::new();
        for density in 0..self.densities() {
            let owner = Some(DensityId::new(density));
            for (&(name, group, domain), values) in D::PARAMETERS.iter().zip(self.values(density)) {
                let mut push = |columns, values| {
                    list.push(Parameter {
                        name: name.into(),
                        group,
                        owner,
                        domain,
                        columns,
                        values,
                    })
                };
                if domain == Domain::Simplex {
                    (0..).zip(values).for_each(|(c, p)| push(vec![c, c], vec![p, 1.0 - p]));
                } else {
                    push((0..values.len()).collect(), values);
                }
            }
        }
        list
    }

    fn with_parameters(&self, parameters: &[Parameter]) -> Result<Self> {
        let mut values = parameters.iter().flat_map(|parameter| {
            let skipped = usize::from(parameter.domain == Domain::Simplex);
            parameter.values.iter().copied().take(parameter.values.len() - skipped)
        });
        let mut densities: Vec<_> = (0..self.densities()).map(|k| self.values(k)).collect();
        for value in densities.iter_mut().flatten().flatten() {
            *value = values.next().unwrap_or(f64::NAN);
        }
        Self::with_values(&densities, self.columns())?.with_masses(self.masses.clone())
    }

    fn select(&self, owners: &[DensityId]) -> Result<Self> {
        let pick = |column: &Vec<D>| owners.iter().map(|k| column[k.index()].clone()).collect();
        Self::from_columns(self.columns.iter().map(pick).collect())?
            .with_masses(owners.iter().map(|&owner| self.mass(owner)).collect())
    }
}
