//! From a file to a fitted model.
//!
//! ```
//! use markova::fitting::Fitter;
//! use markova::io::{Options, parse};
//!
//! let file = "weather\n".to_owned() + &["dry\n".repeat(30), "wet\n".repeat(30)].concat().repeat(3);
//! let options = Options::default();
//! let fitted = Fitter::default().fit(parse("days.csv", file.as_bytes(), &options)?, &options)?;
//! assert_eq!(fitted.model.hmm.states(), 2);
//!
//! let decoding = fitted.model.decode(&fitted.observations, &Default::default())?;
//! assert_ne!(decoding.paths.states[0], decoding.paths.states[30]);
//! # Ok::<(), markova::Error>(())
//! ```

mod chain;
mod columns;
mod guess;
mod init;
mod settings;
mod states;
mod unseen;

use std::ops::ControlFlow;

use hmm_core::{Alignment, Criteria, Estimate, Found, Group, Hmm, Progress, Report};
use hmm_emissions::Family;
use hmm_io::{Column, Dataset, Options};

pub use settings::{Chain, Covariance, Durations, Emissions, Fitter, Labels, Law, Topology};
pub use unseen::UNSEEN;

use crate::{HmmError, Model, Notes, Observations, Result};

/// Without a given size, the search for one ends after so many in a row that are no better.
const PATIENCE: usize = 2;
/// Beyond this many rows, one is enough: a state too many takes long to train, and gains nothing.
const MANY_ROWS: usize = 20_000;
/// By default, standard errors are found up to this many free parameters, and this product of them,
/// the rows and the states of the graph.
const QUICK_ERRORS: (usize, usize) = (100, 500_000);
const DEFAULT_LEVEL: f64 = 0.95;

/// A model that was fitted to a file.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// The model.
    pub model: Model,
    /// Its data, which no longer holds any row to a state.
    pub observations: Observations,
    /// How its training went.
    pub report: Report,
    /// Its likelihood and size. With known states, the likelihood is that of the data and those
    /// states together.
    pub criteria: Criteria,
    /// Each number of states that was tried, and how it did.
    pub sizes: Vec<Trial>,
    /// The rows whose state was known.
    pub known_states: usize,
    /// Every number of the model with its standard error, if those were found.
    pub estimates: Option<Vec<Estimate>>,
    /// The level of their intervals.
    pub level: f64,
    /// What was decided for the user.
    pub notes: Vec<String>,
}

/// A number of states, and how it did or why it could not be fitted.
pub type Trial = (usize, Result<Criteria, HmmError>);

/// A caller's view of a fit, which can end it.
type Watch<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

/// The fit of one size, before and after it got a chance for unseen symbols.
struct Candidate {
    found: Found<Family>,
    hmm: Hmm<Family>,
    criteria: Criteria,
}

impl Fitter {
    /// Fits a model to a data set that was read with [`reading_options`](Self::reading_options).
    /// `options` are the user's own, whose id, date and label columns the model remembers.
    pub fn fit(&self, data: Dataset, options: &Options) -> Result<Fitted> {
        self.fit_watched(data, options, &mut |_| ControlFlow::Continue(()))
    }

    /// As [`fit`](Self::fit). `watch` is called between updates; if it breaks, the result is the
    /// best model so far.
    pub fn fit_watched(&self, data: Dataset, options: &Options, watch: Watch) -> Result<Fitted> {
        let uses_labels = self.uses_labels(&data, options);
        let states = self.choose_states(&data, uses_labels)?;
        let (mut observations, notes, source) = match &self.init {
            Some(init) => {
                let (model, observations) = self.continued(init, data, options)?;
                (observations, model.notes, Ok(model.hmm))
            }
            None => {
                let plan = self.plan(data, states.sizes.start().midpoint(*states.sizes.end()))?;
                (plan.observations, plan.notes, Err(plan.kind))
            }
        };
        let mut remarks = std::mem::take(&mut observations.notes);
        let unused = observations
            .dataset
            .row_labels
            .as_ref()
            .filter(|_| !uses_labels && self.labels == Labels::IfNamed);
        remarks.extend(unused.map(|Column { name, .. }| {
            format!("column {name:?} is not used; --label-column takes it as the known states")
        }));
        let labelled =
            uses_labels.then(|| observations.clone().labelled(&states.labels())).transpose()?;
        let data = labelled.as_ref().unwrap_or(&observations);

        let shape = |size| {
            source.as_ref().map_or_else(
                |kind| self.chain.shape(kind, &data.sequences, size),
                |hmm| Ok(hmm.clone()),
            )
        };
        let (best, sizes) = self.best(&states, &shape, data, watch)?;
        if states.is_open && sizes.len() > 1 && best.criteria.states == *states.sizes.end() {
            remarks.push("the most states that were tried did best; --states can try more".into());
        }
        let level = self.level.unwrap_or(DEFAULT_LEVEL);
        let estimates = self.estimates(&best.found, data, level, &mut remarks);
        let known_states =
            data.sequences.labels().map_or(0, |labels| labels.iter().flatten().count());
        let Candidate { found: Found { model: plain, report, .. }, hmm, criteria } = best;
        let notes = Notes {
            state_names: states.names(hmm.states()),
            unseen_symbol: notes.unseen_symbol.or((hmm != plain).then(|| UNSEEN.to_owned())),
            sequence_column: observations.dataset.id_column.clone().or(notes.sequence_column),
            keep_rows: observations.dataset.keeps_rows,
            date_column: options.date_column.clone().or(notes.date_column),
            label_column: options.label_column.clone().or(notes.label_column),
            fit: record(&criteria, &report),
            ..notes
        };
        let model = Model { hmm, notes };
        Ok(Fitted {
            model,
            observations,
            report,
            criteria,
            sizes,
            known_states,
            estimates,
            level,
            notes: remarks,
        })
    }

    /// Fits each size, and keeps the best. One that leaves out fewer sequences is always better.
    fn best(
        &self,
        states: &states::States,
        shape: &dyn Fn(usize) -> Result<Hmm<Family>, HmmError>,
        data: &Observations,
        watch: Watch,
    ) -> Result<(Candidate, Vec<Trial>)> {
        let rank =
            |own: &Candidate| (own.found.report.left_out.len(), own.criteria.by(self.criterion));
        let patience = if data.sequences.rows() > MANY_ROWS { 1 } else { PATIENCE };
        let (mut best, mut sizes) = (None::<Candidate>, Vec::new());
        let mut flow = ControlFlow::Continue(());
        for size in states.sizes.clone() {
            let fitted = shape(size).and_then(|shape| {
                self.candidate(&shape, data, &mut |progress| {
                    flow = watch(progress);
                    flow
                })
            });
            sizes.push((size, fitted.as_ref().map(|own| own.criteria).map_err(HmmError::clone)));
            match fitted {
                Ok(own) if best.as_ref().is_none_or(|best| rank(&own) < rank(best)) => {
                    best = Some(own)
                }
                Err(error) if best.is_none() => return Err(data.place(error)),
                _ => {}
            }
            let is_past = best.as_ref().is_some_and(|best| size >= best.criteria.states + patience);
            if flow.is_break() || states.is_open && is_past {
                break;
            }
        }
        Ok((best.expect("there is a size, and the first one was fitted"), sizes))
    }

    fn candidate(
        &self,
        shape: &Hmm<Family>,
        data: &Observations,
        watch: Watch,
    ) -> Result<Candidate, HmmError> {
        let (data, training) = (&data.sequences, &self.search.training);
        let found = self.search().fit_watched(shape, data, watch)?;
        let is_plain = training.regularisation.prior == Some(0.0)
            || training.regularisation.freezes(Group::Weights);
        let hmm = if is_plain {
            found.model.clone()
        } else {
            unseen::reserved(&found.model, data, UNSEEN)?
        };
        let mut criteria = found.criteria;
        if hmm != found.model || training.alignment == Alignment::Hard {
            criteria.log_likelihood =
                hmm.log_likelihoods(data)?.into_iter().filter(|log| log.is_finite()).sum();
        }
        Ok(Candidate { found, hmm, criteria })
    }

    fn estimates(
        &self,
        found: &Found<Family>,
        data: &Observations,
        level: f64,
        remarks: &mut Vec<String>,
    ) -> Option<Vec<Estimate>> {
        let parameters = found.criteria.parameters;
        let cells = data.sequences.rows() * found.model.trellis().automaton().states();
        let is_quick =
            parameters <= QUICK_ERRORS.0 && parameters.saturating_mul(cells) <= QUICK_ERRORS.1;
        // Away from a maximum of the likelihood, its curvature says nothing about errors.
        let is_maximum =
            found.report.converged && self.search.training.alignment == Alignment::Soft;
        if !self.errors.unwrap_or(self.level.is_some() || is_quick && is_maximum) {
            return None;
        }
        let estimates = found.model.estimates(&data.sequences, &found.rule, level);
        remarks.extend(
            estimates.as_ref().err().map(|error| format!("there are no standard errors: {error}")),
        );
        estimates.ok()
    }
}

/// What a model file says about its fit.
fn record(criteria: &Criteria, report: &Report) -> crate::Record {
    let figures: [(_, serde_json::Value); 7] = [
        ("log_likelihood", criteria.log_likelihood.into()),
        ("free_parameters", criteria.parameters.into()),
        ("observations", criteria.observations.into()),
        ("aic", criteria.aic().into()),
        ("bic", criteria.bic().into()),
        ("iterations", report.iterations().into()),
        ("converged", report.converged.into()),
    ];
    figures.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// A column's distinct entries, numbers first and by size, so that the order of rows does not matter.
fn sorted_names(column: &Column) -> Vec<String> {
    let number =
        |name: &String| name.parse().ok().filter(|x: &f64| x.is_finite()).unwrap_or(f64::INFINITY);
    let mut names: Vec<_> =
        column.symbols().names.iter().map(|name| (number(name), name.clone())).collect();
    names.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
    names.into_iter().map(|(_, name)| name).collect()
}

fn refuse<T>(reason: impl Into<String>) -> Result<T> {
    Err(HmmError::Unsupported(reason.into()).into())
}
