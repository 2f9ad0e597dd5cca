//! What `distance` and `cluster` share: how models are compared, and all pairs of them.

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};
use markova::metric::{self, Comparison, DistanceMatrix, Measure, Sampling, Settings, Words};
use markova::set::{Comparable, ModelSet};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::output::{from_log, json_number};
use crate::progress;

/// How to compare models.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Comparing")]
pub struct CompareOptions {
    /// Only the models with these names
    #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
    models: Vec<String>,
    /// What to rank by; `kl` also adds the sampled divergence between two models
    #[arg(long, default_value = "shape", ignore_case = true)]
    pub measure: Yardstick,
    /// Compare words of this many steps [default: all words; for open-ended models 20 or more]
    #[arg(long, value_name = "N")]
    length: Option<usize>,
    /// Give the limit for each step of long words; `l2` has none
    #[arg(long, conflicts_with = "length")]
    per_step: bool,
    /// The change of units that divides every overlap [default: the largest ∫Π², at least 1]
    #[arg(long, value_name = "K")]
    kappa: Option<f64>,
    /// The same by its natural logarithm
    #[arg(long, value_name = "LN_K", conflicts_with = "kappa", allow_negative_numbers = true)]
    log_kappa: Option<f64>,
    /// Blur Gaussians: add H times the pooled variance to each overlap's covariance
    #[arg(long, value_name = "H")]
    smoothing: Option<f64>,
    /// The sequences drawn from each model for `kl`
    #[arg(long, value_name = "N", default_value_t = Sampling::default().sequences)]
    samples: usize,
}

/// A measure, exact or sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Yardstick {
    /// Free of units; the best for ranking
    Shape,
    /// −ln of the cosine between the word functions
    Cosine,
    /// A true metric, 0 only for equivalent models
    L2,
    /// Symmetric Kullback-Leibler divergence for each step, from samples
    Kl,
}

impl Yardstick {
    /// The measure, unless it is sampled.
    pub fn exact(self) -> Option<Measure> {
        match self {
            Self::Shape => Some(Measure::Shape),
            Self::Cosine => Some(Measure::Cosine),
            Self::L2 => Some(Measure::L2),
            Self::Kl => None,
        }
    }

    /// Its name.
    pub fn name(self) -> String {
        self.to_possible_value().expect("none is hidden").get_name().to_owned()
    }
}

/// Models, ready to be compared as the user asked.
pub struct Subjects {
    pub set: Comparable,
    pub measure: Yardstick,
    pub settings: Settings,
    pub sampling: Sampling,
    pub smoothing: f64,
}

impl CompareOptions {
    /// The models that the user chose.
    pub fn select(&self, set: ModelSet) -> Result<ModelSet> {
        Ok(if self.models.is_empty() { set } else { set.select(&self.models)? })
    }

    /// `smoothing` applies to Gaussian models, unless the user gave another.
    pub fn prepare(&self, set: ModelSet, smoothing: f64, seed: u64) -> Result<Subjects> {
        let comparable = set.comparable()?;
        drop(set);
        comparable.notes().iter().for_each(progress::note);
        let smoothing =
            self.smoothing.unwrap_or(if comparable.has_gaussians() { smoothing } else { 0.0 });
        let words =
            if self.per_step { Some(Words::PerStep) } else { self.length.map(Words::Length) };
        let length = self.length.unwrap_or(Sampling::default().length);
        Ok(Subjects {
            set: if smoothing == 0.0 { comparable } else { comparable.smoothed(smoothing)? },
            measure: self.measure,
            settings: Settings { words, log_kappa: self.log_kappa.or(self.kappa.map(f64::ln)) },
            sampling: Sampling { sequences: self.samples, length, seed },
            smoothing,
        })
    }
}

/// What a result rests on, for people and as JSON.
#[derive(Default)]
pub struct Basis {
    pub phrases: Vec<String>,
    pub fields: Map<String, Value>,
}

impl Subjects {
    /// Names the models in a failure, and the option that cures it.
    pub fn checked<T>(&self, result: metric::Result<T>) -> Result<T> {
        result.map_err(|error| {
            let option = match error.cause() {
                metric::Error::NeedsLength | metric::Error::Unsettled => " (--length N)",
                metric::Error::Divergent => " (--kappa, --length)",
                metric::Error::Core(_) | metric::Error::Inexact(_)
                    if self.measure != Yardstick::Kl =>
                {
                    "; --measure kl estimates a divergence from samples instead"
                }
                _ => "",
            };
            anyhow!("{}{option}", self.set.named(error))
        })
    }

    pub fn comparison(&self) -> Result<Comparison<'_>> {
        self.checked(self.set.try_comparison(&self.settings))
    }

    /// The basis of exact measures or, without a comparison, of sampled ones.
    pub fn basis(&self, comparison: Option<&Comparison>) -> Basis {
        let Basis { mut phrases, mut fields } = Basis::default();
        if let Some(comparison) = comparison {
            phrases.push(match comparison.words() {
                Words::All => "over all words".into(),
                Words::Length(length) => format!("over words of {length} steps"),
                Words::PerStep => "for each step of long words".into(),
            });
            phrases.push(match comparison.log_kappa() {
                0.0 => "κ = 1".into(),
                log => format!("κ = {}", from_log(log, 6)),
            });
            fields.insert("words".into(), serde_json::json!(comparison.words()));
            fields.insert("kappa".into(), json_number(comparison.log_kappa().exp()));
            fields.insert("log_kappa".into(), comparison.log_kappa().into());
        } else {
            let ends = self.set.hmms().any(|hmm| hmm.automaton().end().is_some());
            let kind = if ends {
                "whole words".into()
            } else {
                format!("words of {} steps", self.sampling.length)
            };
            phrases.push(format!("from {} {kind} of each model", self.sampling.sequences));
            fields.insert("samples".into(), self.sampling.sequences.into());
        }
        phrases.extend((self.smoothing != 0.0).then(|| format!("smoothing {}", self.smoothing)));
        fields.insert("smoothing".into(), self.smoothing.into());
        fields.insert("measure".into(), self.measure.name().into());
        Basis { phrases, fields }
    }

    /// The chosen measure between all pairs.
    pub fn all_pairs(&self) -> Result<(DistanceMatrix, Basis)> {
        let count = self.set.names().len() as u64;
        let Some(measure) = self.measure.exact() else {
            let bar = progress::bar("sampling", count);
            let matrix = metric::sampled_kl_matrix(self.set.hmms(), &self.sampling, &|| bar.inc(1));
            return Ok((self.checked(matrix)?, self.basis(None)));
        };
        let comparison = self.comparison()?;
        let bar = progress::bar("comparing", count * count.saturating_sub(1) / 2);
        let matrix = self.checked(comparison.matrix(measure, &|pairs| bar.inc(pairs as u64)))?;
        Ok((matrix, self.basis(Some(&comparison))))
    }

    /// A line that says what a table of the chosen measure holds.
    pub fn heading(&self, basis: &Basis) -> String {
        format!(
            "{} among {} models, {}",
            self.measure.name(),
            self.set.names().len(),
            basis.phrases.join(", ")
        )
    }
}
