//! What a model file holds besides parameters.

use std::collections::{BTreeMap, HashSet};

use hmm_core::{Emission, Hmm, Sample};
use hmm_emissions::Family;
use serde::{Deserialize, Serialize};

/// Names, and what was done to the data before the model saw it. An empty field is not written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The name of every column, in the model's order: the emission's, then the covariates. A
    /// column that has two [roles](super::Model::roles) is named twice.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// The columns of which the model saw the log changes, ln(xₜ/xₜ₋₁).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub returns: Vec<String>,
    /// The columns of angles that files give in degrees, and the model sees in radians.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub degrees: Vec<String>,
    /// Whether rows are taken as they stand, and not in order of time.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keep_rows: bool,
    /// The column that said which sequence a row belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sequence_column: Option<String>,
    /// The column that ordered the rows, if the user named it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_column: Option<String>,
    /// The column of known states, if the user named it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label_column: Option<String>,
    /// The name of every state.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub state_names: Vec<String>,
    /// The symbol that stands for any other than the model's. Without one, those are refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unseen_symbol: Option<String>,
    /// How the model was fitted.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fit: Record,
    /// What HTK needs to get the model back as it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub htk: Option<crate::set::HtkNotes>,
}

/// Figures about a fit, such as `log_likelihood`. They are for reports, and change no result.
pub type Record = BTreeMap<String, serde_json::Value>;

impl Notes {
    /// The fields of a file that belong here.
    pub(super) const FIELDS: &[&str] = &[
        "description",
        "columns",
        "returns",
        "degrees",
        "keep_rows",
        "sequence_column",
        "date_column",
        "label_column",
        "state_names",
        "unseen_symbol",
        "fit",
        "htk",
    ];

    /// Whether they suit a model; the error says why not.
    pub(super) fn check(&self, hmm: &Hmm<Family>) -> Result<(), String> {
        for (field, found, expected, things) in [
            ("columns", self.columns.len(), hmm.trellis().columns(), "columns"),
            ("state_names", self.state_names.len(), hmm.states(), "states"),
        ] {
            if found != 0 && found != expected {
                return Err(format!("`{field}` has {found} names for {expected} {things}"));
            }
        }
        let mut seen = HashSet::new();
        if let Some(name) = self.state_names.iter().find(|&name| !seen.insert(name)) {
            return Err(format!("two states are named {name:?}"));
        }
        let columns: HashSet<_> = self.columns.iter().collect();
        for (field, names) in [("returns", &self.returns), ("degrees", &self.degrees)] {
            if let Some(name) = names.iter().find(|name| !columns.contains(name)) {
                return Err(format!("`{field}` names {name:?}, which is not among `columns`"));
            }
        }
        let emission = hmm.emission();
        let mut alphabets = (0..emission.columns()).filter_map(|column| emission.alphabet(column));
        match &self.unseen_symbol {
            Some(symbol) if !alphabets.any(|alphabet| alphabet.contains(symbol)) => {
                Err(format!("`unseen_symbol` is {symbol:?}, which is not among the symbols"))
            }
            _ => Ok(()),
        }
    }
}
