//! A set whose models have been brought to the same columns.

use std::sync::Arc;

use hmm_core::{Emission, Hmm};
use hmm_emissions::Family;
use hmm_metric::{Comparison, Settings};

use super::{ModelSet, refuse};
use crate::{Error, Model, Result};

/// Models that can be compared as they stand.
#[derive(Clone, Debug)]
pub struct Comparable {
    names: Vec<String>,
    models: Vec<Arc<Model>>,
    notes: Vec<String>,
}

impl ModelSet {
    /// Puts every model's columns in one order. Columns are matched by name; those with no name, or
    /// with one that the other model lacks, are matched by position.
    pub fn comparable(&self) -> Result<Comparable> {
        let models = self.members.iter().map(|member| member.model.clone()).collect();
        let mut set = Comparable { names: self.names(), models, notes: Vec::new() };
        set.check_kinds()?;
        let reference =
            set.models.iter().position(|model| !model.notes.columns.is_empty()).unwrap_or(0);
        for at in 0..set.models.len() {
            set.align(at, reference)?;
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
        Comparison::new(self.hmms(), settings).map_err(|error| self.named(error))
    }

    /// A failure of a comparison, with the models called by their names.
    pub fn named(&self, error: hmm_metric::Error) -> Error {
        Error::Distance {
            message: error.naming(|at| self.names[at].clone()),
            cause: error.cause().clone(),
        }
    }

    /// Whether every model emits from Gaussian mixtures.
    pub fn is_gaussian(&self) -> bool {
        self.hmms().all(|hmm| matches!(hmm.emission(), Family::GaussianMixture(_)))
    }

    /// The set after [smoothing](hmm_metric::smoothed), which needs Gaussian models.
    pub fn smoothed(mut self, amount: f64) -> Result<Self> {
        let gaussian = |(hmm, name): (&Hmm<Family>, _)| match &*hmm.emission().comparable()? {
            Family::GaussianMixture(mixtures) => Ok(hmm.with_emission(mixtures.clone())?),
            other => refuse(format!(
                "only Gaussian models can be smoothed, and {name} is {}",
                other.name()
            )),
        };
        let plain = self.hmms().zip(&self.names).map(gaussian).collect::<Result<Vec<_>>>()?;
        let smooth = hmm_metric::smoothed(&plain, amount).map_err(|error| self.named(error))?;
        drop(plain);
        for (at, hmm) in smooth.into_iter().enumerate() {
            self.replace(at, hmm.emission().clone().into())?;
        }
        Ok(self)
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
