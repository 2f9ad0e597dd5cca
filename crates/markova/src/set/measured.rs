//! A hybrid's models, compared by the overlaps of its networks' scores on some frames.

use std::collections::BTreeMap;

use hmm_core::DensityId;
use hmm_metric::{Comparison, Outline, Settings};
use ndarray::{Array2, Axis};

use super::{Comparable, refuse};
use crate::Result;

/// Log overlaps among distinct states, and which of those each model's states are.
#[derive(Clone, Debug)]
pub(super) struct Measured {
    log_overlaps: Array2<f64>,
    states: Vec<Vec<usize>>,
}

impl Comparable {
    /// Takes the overlaps from `measure`, which gives none if there is no network. `densities` has
    /// those of each state of the model with some name.
    pub(crate) fn measured(
        mut self,
        densities: impl Fn(&str) -> Option<Vec<Vec<DensityId>>>,
        measure: impl FnOnce(&[Vec<DensityId>]) -> Result<Option<Array2<f64>>>,
    ) -> Result<Self> {
        let (mut places, mut distinct, mut states) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (name, hmm) in self.names().iter().zip(self.hmms()) {
            let Some(own) = densities(name).filter(|own| own.len() == hmm.states()) else {
                return refuse(format!("{name} is not one of the recogniser's models"));
            };
            let place = |state: Vec<DensityId>| {
                *places.entry(state.clone()).or_insert_with(|| {
                    distinct.push(state);
                    distinct.len() - 1
                })
            };
            states.push(own.into_iter().map(place).collect());
        }
        let Some(log_overlaps) = measure(&distinct)? else {
            return refuse("the recogniser has no network, and its mixtures need no frames".into());
        };
        self.measured = Some(Measured { log_overlaps, states });
        Ok(self)
    }
}

impl Measured {
    pub fn comparison<'a>(
        &'a self,
        set: &'a Comparable,
        settings: &Settings,
    ) -> hmm_metric::Result<Comparison<'a>> {
        let between = |a: usize, b: usize| {
            Array2::from_shape_fn((self.states[a].len(), self.states[b].len()), |(i, j)| {
                self.log_overlaps[[self.states[a][i], self.states[b][j]]]
            })
        };
        let outline = |(at, hmm): (usize, _)| {
            Outline::new(hmm, self.log_overlaps.diag().select(Axis(0), &self.states[at]))
        };
        let outlines = set.hmms().enumerate().map(outline).collect::<Result<_, _>>()?;
        Comparison::from_overlaps(outlines, move |a, b| Ok(between(a, b)), settings)
    }
}
