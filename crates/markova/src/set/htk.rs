//! Between HTK's definitions and models.

use std::sync::Arc;

use gmm::{Component, Mixtures};
use hmm_core::{Automaton, DensityId, Error, Hmm};
use hmm_emissions::Family;
use hmm_io::htk::{self, Gaussian, Part};
use hmm_kernels::linalg::invert;
use ndarray::{Array2, ArrayView1, ArrayView2, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Member, ModelSet, refuse};
use crate::{Model, Notes, Result};

/// The most means and covariances in a set once each model has its own copy of what it shares.
const MOST_NUMBERS: usize = 1 << 28;

/// What HTK needs to get a model back as it was. It changes no result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HtkNotes {
    /// The kind of the features, such as `MFCC_0_D_A`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The least variances that its training allows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variance_floor: Option<Vec<f64>>,
    /// Each state's macro, if it is shared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub states: Vec<Option<String>>,
    /// For each state, the macro of each component's variances, if they are shared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variances: Vec<Vec<Option<String>>>,
    /// The macro of the transitions, if they are shared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transitions: Option<String>,
}

impl ModelSet {
    /// HTK's models, and after them the logical names of its list.
    pub fn from_htk(set: &htk::ModelSet) -> Result<Self> {
        let numbers: usize = set.models.iter().map(|model| numbers(model, set.columns())).sum();
        if numbers > MOST_NUMBERS {
            return refuse(format!(
                "the models have {numbers} parameters once they share nothing, and the limit is {MOST_NUMBERS}; give a shorter list"
            ));
        }
        let members: Vec<_> = set.models.par_iter().map(|model| member(model, set)).collect();
        let mut members = members.into_iter().collect::<Result<Vec<_>>>()?;
        for (name, model) in &set.aliases {
            members.push(Member { name: name.clone(), ..members[*model].clone() });
        }
        Ok(Self { members })
    }

    /// The set in HTK's terms. Its models must end, and emit Gaussian mixtures in the same columns.
    pub fn to_htk(&self) -> Result<htk::ModelSet> {
        let (aligned, mut set) = (self.comparable()?, htk::ModelSet::default());
        let mut positions = Vec::new();
        for (at, original) in self.originals().into_iter().enumerate() {
            let (name, model) = (&aligned.names()[at], aligned.model(at));
            positions.push(set.models.len());
            if original != at {
                set.aliases.push((name.clone(), positions[original]));
                continue;
            }
            let notes = model.notes.htk.clone().unwrap_or_default();
            let written = definition(name, &model.hmm, &notes);
            set.models.push(
                written
                    .or_else(|why| refuse(format!("{name} cannot be written for HTK: {why}")))?,
            );
            let floor = notes.variance_floor.filter(|floor| floor.len() == set.columns());
            (set.kind, set.variance_floor) =
                (set.kind.or(notes.kind), set.variance_floor.or(floor));
        }
        Ok(set)
    }
}

fn numbers(model: &htk::Model, columns: usize) -> usize {
    let components = || model.states.iter().flat_map(|state| &*state.value);
    let is_full = components()
        .any(|(_, gaussian)| matches!(gaussian.value.covariance, htk::Covariance::Inverse(_)));
    components().count() * columns * if is_full { columns + 1 } else { 2 }
}

fn member(model: &htk::Model, set: &htk::ModelSet) -> Result<Member> {
    let hmm = hmm_of(model).map_err(|error| {
        let (path, line) = model.place.clone().unzip();
        let reason = format!("model {:?}, whose <State> 2 is state 0 here: {error}", model.name);
        hmm_io::Error { line, ..hmm_io::Error::new(reason).in_file(path.unwrap_or_default()) }
    })?;
    let states: Vec<_> =
        model.states.iter().map(|state| state.name.as_deref().map(String::from)).collect();
    let variances_of = |state: &Part<htk::State>| -> Vec<_> {
        let name = |(_, gaussian): &(f64, Part<Gaussian>)| match &gaussian.value.covariance {
            htk::Covariance::Variances(Part { name, .. })
            | htk::Covariance::Inverse(Part { name, .. }) => name.as_deref().map(String::from),
        };
        state.value.iter().map(name).collect()
    };
    let variances: Vec<_> = model.states.iter().map(variances_of).collect();
    let htk = HtkNotes {
        kind: set.kind.clone(),
        variance_floor: set.variance_floor.clone(),
        states: if states.iter().any(Option::is_some) { states } else { Vec::new() },
        variances: if variances.iter().flatten().any(Option::is_some) {
            variances
        } else {
            Vec::new()
        },
        transitions: model.transitions.name.as_deref().map(String::from),
    };
    let source = model.place.as_ref().map(|(path, _)| path.clone());
    Ok(Member {
        source,
        ..Member::new(
            &model.name,
            Model { hmm, notes: Notes { htk: Some(htk), ..Notes::default() } },
        )
    })
}

fn hmm_of(model: &htk::Model) -> hmm_core::Result<Hmm<Family>> {
    let (matrix, exit) = (&model.transitions.value, model.states.len() + 1);
    let (start, end) = (matrix.slice(s![0, 1..exit]), matrix.slice(s![1..exit, exit]));
    let automaton = Automaton::new(start, matrix.slice(s![1..exit, 1..exit]), Some(end))?;
    let component = |(weight, gaussian): &(f64, Part<Gaussian>)| {
        let covariance = match &gaussian.value.covariance {
            htk::Covariance::Variances(variances) => {
                gmm::Covariance::Diagonal(variances.value.to_vec().into())
            }
            htk::Covariance::Inverse(inverse) => {
                gmm::Covariance::Full(symmetric_inverse(inverse.value.view())?)
            }
        };
        Ok(Component {
            weight: *weight,
            mean: gaussian.value.mean.value.to_vec().into(),
            covariance,
        })
    };
    let densities = model.states.iter().map(|state| state.value.iter().map(component).collect());
    let emission = Mixtures::new(densities.collect::<hmm_core::Result<_>>()?)?;
    Hmm::new(automaton.with_empty(matrix[[0, exit]])?, emission.into())
}

fn symmetric_inverse(matrix: ArrayView2<f64>) -> hmm_core::Result<Array2<f64>> {
    let inverse =
        invert(matrix).map_err(|_| Error::InvalidModel("a covariance is singular".into()))?;
    Ok((&inverse + &inverse.t()) / 2.0)
}

fn definition(name: &str, hmm: &Hmm<Family>, notes: &HtkNotes) -> hmm_core::Result<htk::Model> {
    let hmm = hmm.plain()?;
    let emission = hmm.emission().comparable()?;
    let Family::GaussianMixture(mixtures) = &*emission else {
        return Err(Error::Unsupported(format!(
            "its emissions are {}, not Gaussian",
            emission.name()
        )));
    };
    let densities = (0..hmm_core::Emission::densities(mixtures)).map(|density| {
        let name = |at: usize| notes.variances.get(density)?.get(at)?.as_deref().map(Arc::from);
        let components = mixtures.components(DensityId::new(density)).into_iter().enumerate();
        let components = components.map(|(at, component)| weighted_gaussian(component, name(at)));
        components.collect::<hmm_core::Result<htk::State>>().map(Arc::new)
    });
    let densities = densities.collect::<hmm_core::Result<Vec<_>>>()?;
    let state = |state: hmm_core::StateId| {
        let density = hmm.density(state).index();
        let tied = hmm.ties().map(|_| format!("{name}_{density}"));
        let name = tied.or_else(|| notes.states.get(density)?.clone());
        Part { name: name.map(Arc::from), value: densities[density].clone() }
    };
    let transitions = Part {
        name: notes.transitions.as_deref().map(Arc::from),
        value: matrix_of(hmm.automaton())?.into(),
    };
    Ok(htk::Model {
        name: name.into(),
        place: None,
        states: hmm.automaton().state_ids().map(state).collect(),
        transitions,
    })
}

/// `name` is the macro of its covariance.
fn weighted_gaussian(
    component: Component,
    name: Option<Arc<str>>,
) -> hmm_core::Result<(f64, Part<Gaussian>)> {
    let covariance = match component.covariance {
        gmm::Covariance::Diagonal(variances) => {
            htk::Covariance::Variances(Part { name, value: variances.to_vec().into() })
        }
        gmm::Covariance::Full(matrix) => {
            htk::Covariance::Inverse(Part { name, value: symmetric_inverse(matrix.view())?.into() })
        }
    };
    Ok((component.weight, Gaussian { mean: component.mean.to_vec().into(), covariance }.into()))
}

fn matrix_of(automaton: &Automaton) -> hmm_core::Result<Array2<f64>> {
    /// HTK writes every entry, so a larger matrix would take gigabytes.
    const MOST_STATES: usize = 10_000;
    let end = automaton
        .end()
        .ok_or_else(|| Error::Unsupported("it is open-ended; give it an `end`".into()))?;
    if end.len() > MOST_STATES {
        return Err(Error::Unsupported(format!("it has more than {MOST_STATES} states")));
    }
    let exit = end.len() + 1;
    let mut matrix = Array2::zeros((exit + 1, exit + 1));
    matrix.slice_mut(s![0, 1..exit]).assign(&ArrayView1::from(automaton.start()));
    matrix.slice_mut(s![1..exit, 1..exit]).assign(&automaton.transitions());
    matrix.slice_mut(s![1..exit, exit]).assign(&ArrayView1::from(end));
    matrix[[0, exit]] = automaton.empty();
    Ok(matrix)
}
