//! The model as a list of parameters.

use std::ops::Range;

use hmm_core::{DensityId, Domain, Emission, Error, Group, Parameter, Parametric, Result};

use crate::values::Values;
use crate::{Form, Mixtures, Tying};

/// Where a parameter lives.
enum Slot {
    Weights(Range<usize>),
    Mean(usize),
    Covariance(Range<usize>),
}

/// Each density's weights, means and covariances in turn, then the covariance that all share.
fn slots(values: &Values) -> Vec<Slot> {
    let mut slots = Vec::new();
    for range in values.ranges() {
        slots.extend((range.len() > 1).then(|| Slot::Weights(range.clone())));
        slots.extend(range.clone().map(Slot::Mean));
        match values.shape.tying {
            Tying::Separate => slots.extend(range.map(|k| Slot::Covariance(k..k + 1))),
            Tying::Components => slots.push(Slot::Covariance(range)),
            Tying::All => {}
        }
    }
    if values.shape.tying == Tying::All {
        slots.push(Slot::Covariance(0..values.weights.len()));
    }
    slots
}

fn describe(values: &Values, slot: &Slot) -> Parameter {
    let (name, group, domain, sharers, own) = match (slot, values.shape.form) {
        (Slot::Weights(range), _) => (
            "weight",
            Group::Weights,
            Domain::Simplex,
            range.clone(),
            &values.weights[range.clone()],
        ),
        (&Slot::Mean(k), _) => ("mean", Group::Means, Domain::Real, k..k + 1, values.mean(k)),
        (Slot::Covariance(range), Form::Full) => {
            let own = values.covariance(range.start);
            ("covariance", Group::Variances, Domain::Covariance, range.clone(), own)
        }
        (Slot::Covariance(range), form) => {
            let free = if form == Form::Spherical { 1 } else { values.columns };
            let own = &values.covariance(range.start)[..free];
            ("variance", Group::Variances, Domain::Positive, range.clone(), own)
        }
    };
    let density = values.owner(sharers.start);
    let siblings = values.range(density);
    let common = group == Group::Variances && values.shape.tying == Tying::All;
    let by_column = group != Group::Weights && own.len() >= values.columns;
    Parameter {
        name: if sharers.len() < siblings.len() {
            format!("component {} {name}", sharers.start - siblings.start)
        } else {
            name.into()
        },
        group,
        owner: (!common).then_some(DensityId::new(density)),
        domain,
        columns: if by_column { (0..values.columns).collect() } else { Vec::new() },
        values: own.to_vec(),
    }
}

impl Parametric for Mixtures {
    fn parameters(&self) -> Vec<Parameter> {
        slots(&self.values).iter().map(|slot| describe(&self.values, slot)).collect()
    }

    fn with_parameters(&self, parameters: &[Parameter]) -> Result<Self> {
        let size = |parameter: &Parameter| parameter.values.len();
        if !parameters.iter().map(size).eq(self.parameters().iter().map(size)) {
            return Err(Error::InvalidModel("the parameters are those of another model".into()));
        }
        let (mut values, columns) = (self.values.clone(), self.columns());
        for (slot, Parameter { values: own, .. }) in slots(&self.values).into_iter().zip(parameters)
        {
            match slot {
                Slot::Weights(range) => values.weights[range].copy_from_slice(own),
                Slot::Mean(k) => values.means[k * columns..][..columns].copy_from_slice(own),
                Slot::Covariance(range) => {
                    values.share(range, &own.repeat(self.values.width() / own.len()));
                }
            }
        }
        values.build()
    }

    fn select(&self, owners: &[DensityId]) -> Result<Self> {
        if let Some(owner) = owners.iter().find(|owner| owner.index() >= self.densities()) {
            return Err(Error::InvalidModel(format!("there is no density {owner}")));
        }
        if owners.is_empty() {
            return Self::new(Vec::new());
        }
        // What is checked and prepared already is only copied.
        let (values, mut bounds) = (&self.values, vec![0]);
        let ranges = || owners.iter().map(|owner| values.range(owner.index()));
        ranges().for_each(|range| bounds.push(bounds[bounds.len() - 1] + range.len()));
        let pick = |all: &[f64], width: usize| {
            let runs = ranges().map(|range| &all[range.start * width..range.end * width]);
            runs.collect::<Vec<_>>().concat()
        };
        Ok(Self {
            whitening: pick(&self.whitening, values.width()),
            log_peaks: pick(&self.log_peaks, 1),
            log_weights: pick(&self.log_weights, 1),
            tables: Default::default(),
            values: Values {
                weights: pick(&values.weights, 1),
                means: pick(&values.means, values.columns),
                covariances: pick(&values.covariances, values.width()),
                bounds,
                ..*values
            },
        })
    }
}
