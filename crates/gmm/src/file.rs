//! The saved form of a model.

use hmm_core::{Error, Result};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::values::Values;
use crate::{Component, Covariance, Form, Mixtures, Tying};

/// `spherical` and `tied` only constrain training: every component's values are written in full.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MixturesFile {
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    spherical: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    tied: Option<Tying>,
    states: Vec<StateFile>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StateFile {
    weights: Vec<f64>,
    means: Vec<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    variances: Option<Vec<Vec<f64>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    covariances: Option<Vec<Vec<Vec<f64>>>>,
}

fn matrix(rows: Vec<Vec<f64>>) -> Option<Covariance> {
    let side = rows.len();
    let square = rows.iter().all(|row| row.len() == side);
    square.then(|| Covariance::Full(Array2::from_shape_fn((side, side), |(i, j)| rows[i][j])))
}

impl StateFile {
    /// Its components, or what is wrong with it.
    fn components(self) -> Result<Vec<Component>, String> {
        let covariances: Vec<_> = match (self.variances, self.covariances) {
            (Some(all), None) => {
                all.into_iter().map(|own| Covariance::Diagonal(own.into())).collect()
            }
            (None, Some(all)) => (all.into_iter().map(matrix).collect::<Option<_>>())
                .ok_or("has a covariance that is not square")?,
            _ => return Err("needs either `variances` or `covariances`".into()),
        };
        let (weights, means) = (self.weights.len(), self.means.len());
        if weights != means || weights != covariances.len() {
            return Err(format!(
                "has {weights} weights, {means} means and {} covariances; each component needs one \
                 of each",
                covariances.len()
            ));
        }
        let parts = self.weights.into_iter().zip(self.means).zip(covariances);
        Ok(parts
            .map(|((weight, mean), covariance)| Component { weight, mean: mean.into(), covariance })
            .collect())
    }
}

impl TryFrom<MixturesFile> for Mixtures {
    type Error = Error;

    fn try_from(MixturesFile { spherical, tied, states }: MixturesFile) -> Result<Self> {
        let densities = states.into_iter().enumerate().map(|(state, file)| {
            file.components().map_err(|what| Error::InvalidModel(format!("state {state} {what}")))
        });
        let mut values = Values::gather(&densities.collect::<Result<Vec<_>>>()?)?;
        values.shape.tying = tied.unwrap_or_default();
        if spherical {
            if values.shape.form == Form::Full {
                let message = "a spherical model has `variances`, not `covariances`";
                return Err(Error::InvalidModel(message.into()));
            }
            values.shape.form = Form::Spherical;
        }
        values.build()
    }
}

impl From<Mixtures> for MixturesFile {
    fn from(Mixtures { values, .. }: Mixtures) -> Self {
        let full = values.shape.form == Form::Full;
        let rows = |k| values.covariance(k).chunks(values.columns).map(<[f64]>::to_vec);
        let states = values.ranges().map(|range| StateFile {
            weights: values.weights[range.clone()].to_vec(),
            means: range.clone().map(|k| values.mean(k).to_vec()).collect(),
            variances: (!full).then(|| range.clone().flat_map(rows).collect()),
            covariances: full.then(|| range.map(|k| rows(k).collect()).collect()),
        });
        Self {
            spherical: values.shape.form == Form::Spherical,
            tied: Some(values.shape.tying).filter(|tying| *tying != Tying::Separate),
            states: states.collect(),
        }
    }
}
