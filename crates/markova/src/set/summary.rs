//! A set in a few figures.

use std::collections::HashSet;

use hmm_core::{DensityId, Emission};
use hmm_emissions::Family;
use serde::Serialize;

use super::ModelSet;

/// What a set holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// HTK's name for the features, if the set came from it.
    pub kind: Option<String>,
    /// The number of distinct states: a shared one counts once.
    pub distinct_states: usize,
    /// Each model.
    pub models: Vec<MemberSummary>,
}

/// One model of a [`Summary`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MemberSummary {
    /// Its name.
    pub name: String,
    /// The model for which it is only another name.
    pub same_as: Option<String>,
    /// Its family of emissions.
    pub emission: &'static str,
    /// The values in a frame.
    pub columns: usize,
    /// Its emitting states.
    pub states: usize,
    /// The names of those that it shares.
    pub shared_states: Vec<String>,
    /// Its Gaussians, in all states.
    pub gaussians: usize,
    /// The chance of passing through without a frame, which is above 0 in a tee model.
    pub empty: f64,
}

impl ModelSet {
    /// What the set holds.
    pub fn summary(&self) -> Summary {
        let names = self.names();
        let describe = |(at, original): (usize, usize)| {
            let model = &self.members[at].model;
            let emission = model.hmm.emission();
            let gaussians = |density| match emission {
                Family::GaussianMixture(mixtures) => {
                    mixtures.component_count(DensityId::new(density))
                }
                _ => 0,
            };
            MemberSummary {
                name: names[at].clone(),
                same_as: (original != at).then(|| names[original].clone()),
                emission: emission.name(),
                columns: emission.columns(),
                states: model.hmm.states(),
                shared_states: model
                    .notes
                    .htk
                    .iter()
                    .flat_map(|htk| &htk.states)
                    .flatten()
                    .cloned()
                    .collect(),
                gaussians: (0..emission.densities()).map(gaussians).sum(),
                empty: model.hmm.automaton().empty(),
            }
        };
        let models: Vec<_> = self.originals().into_iter().enumerate().map(describe).collect();
        let physical = || models.iter().filter(|model| model.same_as.is_none());
        let shared: HashSet<_> = physical().flat_map(|model| &model.shared_states).collect();
        let own: usize =
            physical().map(|model| model.states.saturating_sub(model.shared_states.len())).sum();
        let kind =
            self.members.iter().find_map(|member| member.model.notes.htk.as_ref()?.kind.clone());
        Summary { kind, distinct_states: own + shared.len(), models }
    }
}

impl Summary {
    /// The headings of [`MemberSummary::cells`].
    pub const HEADINGS: [&str; 7] =
        ["model", "emission", "columns", "states", "Gaussians", "empty word", "shares"];

    /// The figures of the whole set, for people: headings, each with its text.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let aliases = self.models.iter().filter(|model| model.same_as.is_some()).count();
        let mut rows = vec![("models", (self.models.len() - aliases).to_string())];
        rows.extend((aliases > 0).then(|| ("further names", aliases.to_string())));
        rows.push(("distinct states", self.distinct_states.to_string()));
        rows.extend(self.kind.clone().map(|kind| ("features", kind)));
        rows
    }
}

impl MemberSummary {
    /// A row of a table, for people.
    pub fn cells(&self) -> [String; 7] {
        let shares = self
            .same_as
            .as_ref()
            .map_or_else(|| self.shared_states.join(" "), |other| format!("all of {other}"));
        let [columns, states, gaussians] =
            [self.columns, self.states, self.gaussians].map(|count| count.to_string());
        [
            self.name.clone(),
            self.emission.into(),
            columns,
            states,
            gaussians,
            self.empty.to_string(),
            shares,
        ]
    }
}
