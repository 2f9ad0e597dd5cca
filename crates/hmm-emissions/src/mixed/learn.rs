//! Training parts side by side: each learns from the same posteriors, in its own way.

use hmm_core::{
    DensityId, Emission, Learn, Parameter, Parametric, Regularisation, Result, Sequences,
};
use ndarray::{ArrayView2, Axis, CowArray};
use rand::Rng;

use super::{Mixed, relocate};
use crate::table::select_columns;

impl<E: Learn> Learn for Mixed<E> {
    type Rule = Vec<E::Rule>;

    fn rule(&self, data: &Sequences, regularisation: &Regularisation) -> Result<Self::Rule> {
        let rules = self.placed().map(|placed| {
            let own = select_columns(data, placed.columns.clone())?;
            placed.part.rule(&own, regularisation).map_err(|error| relocate(error, &placed.columns))
        });
        rules.collect()
    }

    fn sums(&self) -> usize {
        self.parts.iter().map(E::sums).sum()
    }

    fn accumulate(
        &self,
        frames: ArrayView2<f64>,
        posteriors: ArrayView2<f64>,
        mut sums: &mut [f64],
    ) {
        for placed in self.placed() {
            let (rows, densities) = (frames.nrows(), placed.part.densities());
            let weights: CowArray<_, _> = match posteriors.ncols() / densities {
                1 => posteriors.into(),
                older => {
                    let histories = posteriors.into_shape_with_order((rows, older, densities));
                    let latest = histories.expect("blocks are contiguous").sum_axis(Axis(1));
                    latest.as_standard_layout().into_owned().into()
                }
            };
            let own = sums.split_off_mut(..placed.part.sums()).expect("sums for every part");
            placed
                .with_frames(frames, |frames| placed.part.accumulate(frames, weights.view(), own));
        }
    }

    fn update(&self, mut sums: &[f64], rules: &Self::Rule) -> Result<Self> {
        let parts = self.parts.iter().zip(rules).map(|(part, rule)| {
            part.update(sums.split_off(..part.sums()).expect("sums for every part"), rule)
        });
        Self::new(parts.collect::<Result<_>>()?)
    }

    fn log_prior(&self, rules: &Self::Rule) -> f64 {
        self.parts.iter().zip(rules).map(|(part, rule)| part.log_prior(rule)).sum()
    }

    fn seed(
        &self,
        frames: ArrayView2<f64>,
        assignment: &[DensityId],
        rules: &Self::Rule,
        rng: &mut dyn Rng,
    ) -> Result<Self> {
        let frames = frames.as_standard_layout();
        let parts = self.placed().zip(rules).map(|(placed, rule)| {
            let own: Vec<_> = assignment.iter().map(|&density| placed.density(density)).collect();
            placed.with_frames(frames.view(), |frames| placed.part.seed(frames, &own, rule, rng))
        });
        Self::new(parts.collect::<Result<_>>()?)
    }
}

/// The parts' lists, one after another. Every value of a part with one column is marked with it.
impl<E: Emission + Parametric> Parametric for Mixed<E> {
    fn parameters(&self) -> Vec<Parameter> {
        let mut list = Vec::new();
        for (columns, part) in self.layout() {
            for mut parameter in part.parameters() {
                if parameter.columns.is_empty() && columns.len() == 1 {
                    parameter.columns = vec![0; parameter.values.len()];
                }
                parameter.columns.iter_mut().for_each(|column| *column += columns.start);
                list.push(parameter);
            }
        }
        list
    }

    fn with_parameters(&self, parameters: &[Parameter]) -> Result<Self> {
        let mut given = parameters.iter();
        self.with_parts(self.parts.iter().map(|part| {
            let mut own = part.parameters();
            own.iter_mut()
                .zip(&mut given)
                .for_each(|(own, given)| own.values.clone_from(&given.values));
            part.with_parameters(&own)
        }))
    }

    fn select(&self, owners: &[DensityId]) -> Result<Self> {
        self.with_parts(self.parts.iter().map(|part| part.select(owners)))
    }
}
