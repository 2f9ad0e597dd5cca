//! One model's figures as JSON.

use markova::Figure;
use ndarray::Array2;
use serde_json::{Value, json};

use super::Tables;
use crate::output::{json_number, json_numbers};

impl Tables<'_> {
    /// Everything, as the fields of an object.
    pub fn json(&self) -> Value {
        let (automaton, description) = (self.model.hmm.automaton(), self.description);
        let matrix =
            |matrix: &Array2<f64>| matrix.outer_iter().map(json_numbers).collect::<Value>();
        let means = description.means();
        let of_means = |value: fn(&Figure) -> Option<f64>| {
            means.as_ref().map(|all| {
                all.iter()
                    .map(|own| own.iter().copied().map(value).collect())
                    .collect::<Vec<Vec<_>>>()
            })
        };
        let columns =
            description.columns.iter().map(|(name, kind)| json!({ "name": name, "model": kind }));
        json!({
            "states": self.states.len(),
            "state_names": self.states,
            "emission": self.model.hmm.emission().name(),
            "columns": columns.collect::<Value>(),
            "means": of_means(|figure| Some(figure.value)),
            "mean_standard_errors": of_means(|figure| Some(figure.uncertainty?.ok()?.error)),
            "start": automaton.start(),
            "transitions": description.transitions.as_ref().map(matrix),
            "end": automaton.end(),
            "stationary": description.stationary.as_ref().map(json_numbers),
            "expected_durations": json_numbers(&description.expected_durations),
            "finishing_probability": description.finishing_probability,
            "paper_form": description.paper_form.as_ref().map(matrix),
            "parameters": description.figures.iter().map(|figure| self.figure_json(figure)).collect::<Value>(),
        })
    }

    fn figure_json(&self, figure: &Figure) -> Value {
        let mut object = json!({
            "name": figure.name,
            "state": figure.states.first(),
            "columns": self.column_names(figure),
            "of": figure.of,
            "value": json_number(figure.value),
        });
        match figure.uncertainty {
            Some(Ok(own)) => {
                object["standard_error"] = json!(own.error);
                object["interval"] = json!([own.lower, own.upper]);
            }
            Some(Err(why)) => {
                (object["standard_error"], object["withheld"]) =
                    (Value::Null, json!(why.to_string()))
            }
            None => {}
        }
        object
    }
}

/// One object with the fields of several, in their order.
pub fn merged(objects: impl IntoIterator<Item = Value>) -> Value {
    let fields = objects
        .into_iter()
        .filter_map(|object| if let Value::Object(fields) = object { Some(fields) } else { None });
    Value::Object(fields.flatten().collect())
}
