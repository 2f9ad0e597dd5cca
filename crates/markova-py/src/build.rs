//! Models from arrays, and their arrays again.

use markova::emissions::{Family, Kind, Multinomial, Trials};
use markova::gmm::{Component, Covariance, Form, Mixtures, Shape, Tying};
use markova::{Automaton, Categorical, DensityId, Emission, Hmm, Parametric};
use ndarray::{Array2, Array3, Array4, ArrayD, Axis, s};
use numpy::{PyReadonlyArray3, PyReadonlyArray4};
use pyo3::prelude::*;
use serde_json::json;

use crate::arrays::{self, Data, Matrix, Vector};
use crate::errors::{Result, invalid};
use crate::inference::automaton;
use crate::model::Model;

/// Start probabilities and transitions.
type Moves<'py> = (Vector<'py>, Matrix<'py>);

fn model((start, transitions): &Moves, emission: impl Into<Family>) -> Result<Model> {
    Ok(Model(Hmm::new(automaton(start, transitions)?, emission.into())?.into()))
}

/// `tied` is one matrix for all states, and `tied-components` one for each state's components.
fn shape(name: &str) -> Result<Shape> {
    Ok(match name {
        "spherical" => Form::Spherical.into(),
        "diag" => Form::Diagonal.into(),
        "full" => Form::Full.into(),
        "tied" => Shape { form: Form::Full, tying: Tying::All },
        "tied-components" => Shape { form: Form::Full, tying: Tying::Components },
        _ => return Err(invalid(format!("there is no covariance type {name:?}"))),
    })
}

pub fn shape_name(Shape { form, tying }: Shape) -> &'static str {
    match (form, tying) {
        (Form::Spherical, _) => "spherical",
        (Form::Diagonal, _) => "diag",
        (Form::Full, Tying::Separate) => "full",
        (Form::Full, Tying::All) => "tied",
        (Form::Full, Tying::Components) => "tied-components",
    }
}

/// The arrays are states × components × …. Each covariance is a matrix, or one row of variances.
#[pyfunction]
pub fn gaussian(
    moves: Moves,
    weights: Matrix,
    means: PyReadonlyArray3<f64>,
    covariances: PyReadonlyArray4<f64>,
    covariance_type: &str,
) -> Result<Model> {
    let (weights, means, covariances) =
        (weights.as_array(), means.as_array(), covariances.as_array());
    if means.shape()[..2] != *weights.shape() || covariances.shape()[..2] != *weights.shape() {
        return Err(invalid(
            "the weights, means and covariances are for different numbers of components",
        ));
    }
    let component = |state: usize, at: usize| {
        let own = covariances.slice(s![state, at, .., ..]);
        let covariance = match own.nrows() {
            1 => Covariance::Diagonal(own.row(0).to_owned()),
            _ => Covariance::Full(own.to_owned()),
        };
        Component {
            weight: weights[[state, at]],
            mean: means.slice(s![state, at, ..]).to_owned(),
            covariance,
        }
    };
    let density = |state| (0..weights.ncols()).map(|at| component(state, at)).collect();
    let (mixtures, shape) =
        (Mixtures::new((0..weights.nrows()).map(density).collect())?, shape(covariance_type)?);
    model(&moves, if mixtures.shape() == shape { mixtures } else { mixtures.with_shape(shape)? })
}

/// A categorical model of some symbols or, without them, a multinomial one.
#[pyfunction]
pub fn table(
    moves: Moves,
    probabilities: Matrix,
    symbols: Option<Vec<String>>,
    trials: (f64, bool),
) -> Result<Model> {
    let trials = if trials.1 { Trials::Fixed(trials.0 as u64) } else { Trials::Mean(trials.0) };
    match symbols {
        Some(symbols) => model(&moves, Categorical::new(symbols, probabilities.as_array())?),
        None => model(&moves, Multinomial::new(probabilities.as_array(), trials)?),
    }
}

/// A model of one of the families of one number, from each named parameter (states × columns).
#[pyfunction]
pub fn independent(moves: Moves, kind: &str, parameters: Vec<(String, Matrix)>) -> Result<Model> {
    let mut states = vec![json!({}); moves.0.as_array().len()];
    for (name, values) in &parameters {
        states
            .iter_mut()
            .zip(values.as_array().outer_iter())
            .for_each(|(state, row)| state[name] = json!(row.to_vec()));
    }
    model(&moves, serde_json::from_value::<Family>(json!({ "kind": kind, "states": states }))?)
}

/// A model of a family of one number whose states are still alike, with values that suit some data.
#[pyfunction]
pub fn template(kind: &str, states: usize, data: Data) -> Result<Model> {
    let kind = match kind {
        "poisson" => Kind::Poisson,
        "negative-binomial" => Kind::NegativeBinomial,
        "student-t" => Kind::StudentT,
        "gamma" => Kind::Gamma,
        "von-mises" => Kind::VonMises,
        _ => return Err(invalid(format!("there is no family {kind:?}"))),
    };
    let automaton = Automaton::ergodic(states, 0.5)?;
    Ok(Model(Hmm::new(automaton, kind.template(&arrays::sequences(&data)?, states)?)?.into()))
}

/// An emission's arrays by name, as the functions above take them. Other families have none.
pub fn arrays_of(family: &Family) -> Vec<(String, ArrayD<f64>)> {
    let table = |table: Array2<f64>| vec![("probabilities".into(), table.into_dyn())];
    match family {
        Family::GaussianMixture(mixtures) => arrays_of_mixtures(mixtures),
        Family::Categorical(own) => table(own.table().as_standard_layout().into_owned()),
        Family::Multinomial(own) => table(own.table().to_owned()),
        Family::Regression(_) | Family::Mixed(_) => Vec::new(),
        _ => {
            let mut named = std::collections::BTreeMap::new();
            for parameter in family.parameters() {
                let all = named
                    .entry(parameter.name)
                    .or_insert_with(|| Array2::zeros((family.densities(), family.columns())));
                // A probability is followed by its complement, under the same column.
                for (column, value) in parameter.columns.into_iter().zip(parameter.values).rev() {
                    all[[parameter.owner.map_or(0, DensityId::index), column]] = value;
                }
            }
            named.into_iter().map(|(name, all)| (name, all.into_dyn())).collect()
        }
    }
}

/// A state with fewer components than another repeats its last, with no weight.
fn arrays_of_mixtures(mixtures: &Mixtures) -> Vec<(String, ArrayD<f64>)> {
    let all: Vec<_> =
        (0..mixtures.densities()).map(|at| mixtures.components(DensityId::new(at))).collect();
    let (count, columns) = (all.iter().map(Vec::len).max().unwrap_or(0), mixtures.columns());
    let rows = if mixtures.shape().form == Form::Full { columns } else { 1 };
    let weights = Array2::from_shape_fn((all.len(), count), |(state, at)| {
        all[state].get(at).map_or(0.0, |own| own.weight)
    });
    let (mut means, mut covariances) = (
        Array3::zeros((all.len(), count, columns)),
        Array4::zeros((all.len(), count, rows, columns)),
    );
    for (state, at) in ndarray::indices(weights.dim()) {
        let own = &all[state][at.min(all[state].len() - 1)];
        means.slice_mut(s![state, at, ..]).assign(&own.mean);
        covariances.slice_mut(s![state, at, .., ..]).assign(&match &own.covariance {
            Covariance::Full(matrix) => matrix.view(),
            Covariance::Diagonal(variances) => variances.view().insert_axis(Axis(0)),
        });
    }
    vec![
        ("weights".into(), weights.into_dyn()),
        ("means".into(), means.into_dyn()),
        ("covariances".into(), covariances.into_dyn()),
    ]
}
