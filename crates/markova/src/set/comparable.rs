//! A set whose models have been brought to the same columns.

use std::collections::HashMap;
use std::sync::Arc;

use gmm::Mixtures;
use hmm_core::{Emission, Hmm};
use hmm_emissions::{Family, Mixed};
use hmm_metric::{Comparison, DistanceMatrix, Settings};

use super::measured::Measured;
use super::{ModelSet, refuse};
use crate::{Error, Model, Result};

/// Models that can be compared as they stand.
#[derive(Clone, Debug)]
pub struct Comparable {
    names: Vec<String>,
    models: Vec<Arc<Model>>,
    /// For each model, the first name that shares it.
    originals: Vec<usize>,
    notes: Vec<String>,
    /// A hybrid's overlaps, which take the place of the models' own.
    pub(super) measured: Option<Measured>,
}

impl ModelSet {
    /// Puts every model's columns in one order. Columns are matched by name; those with no name, or
    /// with one that the other model lacks, are matched by position.
    pub fn comparable(&self) -> Result<Comparable> {
        let models = self.members.iter().map(|member| member.model.clone()).collect();
        let mut set = Comparable {
            names: self.names(),
            models,
            originals: self.originals(),
            notes: Vec::new(),
            measured: None,
        };
        set.check_kinds()?;
        let reference =
            set.models.iter().position(|model| !model.notes.columns.is_empty()).unwrap_or(0);
        // Models with the same names follow the first of them, however that one was matched.
        let mut firsts = HashMap::new();
        for at in 0..set.models.len() {
            let mut names: Vec<_> =
                columns(&set.models[at]).iter().map(|name| name.to_lowercase()).collect();
            names.sort_unstable();
            let first = *firsts.entry(names).or_insert(at);
            set.align(at, if first < at { first } else { reference })?;
        }
        Ok(set)
    }
}

/// The names of the emitted columns, if they have any.
fn columns(model: &Model) -> Vec<String> {
    let name = |name: &String| match model.notes.returns.contains(name) {
        true => format!("returns of {name}"),
        false => name.clone(),
    };
    model.notes.columns.iter().take(model.hmm.emission().columns()).map(name).collect()
}

/// A model's first Gaussian part.
fn gaussians(emission: &Family) -> Option<&Mixtures> {
    emission.parts().into_iter().find_map(|(_, part)| match part {
        Family::GaussianMixture(mixtures) => Some(mixtures),
        _ => None,
    })
}

/// A model with other mixtures in place of that part.
fn with_gaussians(emission: &Family, mixtures: &Mixtures) -> Result<Family> {
    let mut parts: Vec<_> = emission.parts().into_iter().map(|(_, part)| part.clone()).collect();
    match parts.iter().position(|part| matches!(part, Family::GaussianMixture(_))) {
        Some(at) if matches!(emission, Family::Mixed(_)) => parts[at] = mixtures.clone().into(),
        _ => return Ok(mixtures.clone().into()),
    }
    Ok(Mixed::new(parts)?.into())
}

/// Where a name is among others; if it is not, where it is but for letter case.
fn position(name: &str, among: &[String]) -> Option<usize> {
    let exact = among.iter().position(|other| other == name);
    exact.or_else(|| among.iter().position(|other| other.to_lowercase() == name.to_lowercase()))
}

impl Comparable {
    /// A distinct name for each model.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// One model.
    pub fn model(&self, at: usize) -> &Model {
        &self.models[at]
    }

    /// All of them, as [`hmm_metric`] takes them.
    pub fn hmms(&self) -> impl ExactSizeIterator<Item = &Hmm<Family>> {
        self.models.iter().map(|model| &model.hmm)
    }

    /// What the user should know about how the models were matched.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The models, prepared for exact distances.
    pub fn comparison(&self, settings: &Settings) -> Result<Comparison<'_>> {
        self.try_comparison(settings).map_err(|error| self.named(error))
    }

    /// The same, with a failure that is not yet [named](Self::named).
    pub fn try_comparison(&self, settings: &Settings) -> hmm_metric::Result<Comparison<'_>> {
        match &self.measured {
            Some(measured) => measured.comparison(self, settings),
            None => Comparison::new(self.hmms(), settings),
        }
    }

    /// A failure of a comparison, with the models called by their names.
    pub fn named(&self, error: hmm_metric::Error) -> Error {
        Error::Distance {
            message: error.naming(|at| self.names[at].clone()),
            cause: error.cause().clone(),
        }
    }

    /// Whether every model has Gaussian columns.
    pub fn has_gaussians(&self) -> bool {
        self.hmms().all(|hmm| gaussians(hmm.emission()).is_some())
    }

    /// The set with its Gaussian columns [smoothed](hmm_metric::smoothed).
    pub fn smoothed(mut self, amount: f64) -> Result<Self> {
        let gaussian =
            |(hmm, name): (&Hmm<Family>, _)| match gaussians(&*hmm.emission().comparable()?) {
                Some(mixtures) => Ok(hmm.with_emission(mixtures.clone())?),
                None => refuse(format!(
                    "only Gaussian columns can be smoothed, and {name} is {}",
                    hmm.emission().name()
                )),
            };
        let plain = self.hmms().zip(&self.names).map(gaussian).collect::<Result<Vec<_>>>()?;
        let smooth = hmm_metric::smoothed(&plain, amount).map_err(|error| self.named(error))?;
        drop(plain);
        for (at, hmm) in smooth.into_iter().enumerate() {
            let emission = with_gaussians(self.models[at].hmm.emission(), hmm.emission())?;
            self.replace(at, emission)?;
        }
        Ok(self)
    }

    /// The `most` models nearest to one, nearest first. Where several names share a model, as in
    /// HTK's tied lists, only the first counts, and never as a neighbour of the others.
    pub fn nearest(&self, matrix: &DistanceMatrix, model: usize, most: usize) -> Vec<usize> {
        let aliases = (0..).zip(&self.originals).filter(|(at, original)| at != *original).count();
        let is_distinct =
            |&other: &usize| self.originals[other] == other && other != self.originals[model];
        let near = matrix.nearest(model, most.saturating_add(aliases + 1));
        near.into_iter().filter(is_distinct).take(most).collect()
    }

    fn replace(&mut self, at: usize, emission: Family) -> Result<&mut Model> {
        let hmm = self.models[at].hmm.with_emission(emission)?;
        let model = Arc::make_mut(&mut self.models[at]);
        model.hmm = hmm;
        Ok(model)
    }

    /// Refuses models of different kinds of HTK features.
    fn check_kinds(&self) -> Result<()> {
        let kinds = self.models.iter().map(|model| model.notes.htk.as_ref()?.kind.as_deref());
        let mut kinds = kinds.zip(&self.names).filter_map(|(kind, name)| Some((kind?, name)));
        let Some((kind, name)) = kinds.next() else { return Ok(()) };
        match kinds.find(|(other, _)| !hmm_io::htk::same_features(kind, other)) {
            Some((other, second)) => {
                refuse(format!("{name} models {kind} features, but {second} models {other}"))
            }
            None => Ok(()),
        }
    }

    fn align(&mut self, at: usize, reference: usize) -> Result<()> {
        let pair = format!("{} and {}", self.names[reference], self.names[at]);
        let [width, own_width] = [reference, at].map(|at| self.models[at].hmm.emission().columns());
        if width != own_width {
            return refuse(format!(
                "{pair} cannot be compared: they have {width} and {own_width} columns"
            ));
        }
        let [wanted, own] = [reference, at].map(|at| columns(&self.models[at]));
        if own.is_empty() || own == wanted {
            return Ok(());
        }
        let found: Vec<_> = wanted.iter().map(|name| position(name, &own)).collect();
        let both = format!("{pair} have the columns {wanted:?} and {own:?}");
        let moved = found
            .iter()
            .enumerate()
            .any(|(place, found)| found.is_some_and(|found| found != place));
        match found.into_iter().collect::<Option<Vec<_>>>() {
            Some(order) if moved => {
                let emission = self.models[at].hmm.emission().reordered(&order);
                let model = self
                    .replace(at, emission.or_else(|error| refuse(format!("{both}: {error}")))?)?;
                let names: Vec<_> =
                    order.iter().map(|&column| model.notes.columns[column].clone()).collect();
                model.notes.columns.splice(..width, names);
            }
            None if moved => {
                return refuse(format!("{both}, which match neither by name nor by position"));
            }
            None if self.notes.is_empty() => {
                self.notes.push(format!("{both}; they are matched by position"))
            }
            _ => {}
        }
        Ok(())
    }
}
