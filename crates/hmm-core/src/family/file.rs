//! The saved form of an [`Independent`] model: `{"states": [{"rate": [2.5]}, …]}`, with a value of
//! each parameter for each column.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Distribution, Independent};
use crate::{Emission, Error, Result};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File<S = BTreeMap<String, Values>> {
    states: Vec<S>,
    #[serde(skip_serializing_if = "Option::is_none")]
    masses: Option<Vec<f64>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a parameter must be a number, or a list of one for each column")]
enum Values {
    One(f64),
    Columns(Vec<f64>),
}

/// A state's parameters, to be written in the family's order.
struct State(Vec<(&'static str, Vec<f64>)>);

impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, values)| (name, values)))
    }
}

impl<D: Distribution> Serialize for Independent<D> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let state = |density| {
            State(D::PARAMETERS.iter().map(|slot| slot.0).zip(self.values(density)).collect())
        };
        let masses = self.masses.iter().any(|&mass| mass != 1.0).then(|| self.masses.clone());
        File { states: (0..self.densities()).map(state).collect(), masses }.serialize(serializer)
    }
}

impl<'de, D: Distribution> Deserialize<'de> for Independent<D> {
    fn deserialize<R: Deserializer<'de>>(deserializer: R) -> Result<Self, R::Error> {
        read(File::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

fn read<D: Distribution>(file: File) -> Result<Independent<D>> {
    let names: Vec<_> = D::PARAMETERS.iter().map(|slot| slot.0).collect();
    let (mut densities, mut width) = (Vec::new(), None);
    for (state, mut fields) in file.states.into_iter().enumerate() {
        let fault = |what| Error::InvalidModel(format!("state {state} {what}"));
        if let Some(field) = fields.keys().find(|field| !names.contains(&field.as_str())) {
            let known = names.join("`, `");
            return Err(fault(format!("has `{field}`, but {} takes `{known}`", D::NAME)));
        }
        let parameters = names.iter().map(|&name| {
            let values = match fields.remove(name) {
                Some(Values::One(value)) => vec![value],
                Some(Values::Columns(values)) => values,
                None => return Err(fault(format!("lacks `{name}`"))),
            };
            match (values.len(), *width.get_or_insert(values.len())) {
                (found, columns) if found == columns => Ok(values),
                (found, columns) => {
                    Err(fault(format!("has {found} values of `{name}` for {columns} columns")))
                }
            }
        });
        densities.push(parameters.collect::<Result<_>>()?);
    }
    let model = Independent::with_values(&densities, width.unwrap_or(0))?;
    file.masses.into_iter().try_fold(model, Independent::with_masses)
}
