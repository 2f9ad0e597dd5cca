//! What comes after the last row of each sequence.

use hmm_core::{DensityId, Emission};
use hmm_emissions::Family;
use hmm_io::Column;
use ndarray::{Array2, Axis};

use super::distinct;
use crate::{HmmError, Model, Observations, Result};

/// The most values in a prediction (800 MB).
const MOST_VALUES: usize = 100_000_000;
/// The chance of each symbol is given for alphabets of up to this size.
const MOST_SYMBOLS: usize = 64;

impl Model {
    /// A row for each of `horizon` steps after each sequence: its id, how far `ahead` it is, the
    /// chance of each state, and each column's mean or the chances of its symbols. Covariates are
    /// at their centre. Regressions, angles, Student's t and multinomials have no such column.
    pub fn predict(&self, observations: &Observations, horizon: usize) -> Result<Vec<Column>> {
        let (data, states) = (&observations.sequences, self.hmm.states());
        let (names, outcomes) = self.outcomes();
        let most = MOST_VALUES / data.count() / (states + names.len());
        if horizon > most {
            return Err(HmmError::Unsupported(format!(
                "a prediction for this data reaches up to {most} steps"
            ))
            .into());
        }
        let mut chances = Array2::zeros((0, states));
        for (sequence, rows) in data.ranges().enumerate() {
            let placed =
                |error| match error {
                    HmmError::Impossible { step, .. } if step < Some(rows.len()) => {
                        observations.place(HmmError::Impossible { sequence, step })
                    }
                    HmmError::Impossible { .. } => observations.place(HmmError::Unsupported(
                        format!("sequence {} cannot go on for {horizon} more steps", sequence + 1),
                    )),
                    HmmError::Value { row, column, reason } => observations
                        .place(HmmError::Value { row: rows.start + row, column, reason }),
                    other => observations.place(other),
                };
            let mut filter = self.hmm.filter();
            for (frame, row) in data.sequence(sequence).outer_iter().zip(rows.clone()) {
                let label = data.labels().and_then(|labels| labels[row]);
                filter
                    .push_labelled(frame.to_slice().expect("rows are contiguous"), label)
                    .map_err(placed)?;
            }
            let ahead = filter.predict(horizon).map_err(placed)?;
            chances.append(Axis(0), ahead.view()).expect("both have a column for each state");
        }
        let sequences =
            (0..data.count()).flat_map(|sequence| std::iter::repeat_n(sequence, horizon));
        let ahead = (0..chances.nrows()).map(|row| (row % horizon + 1) as f64).collect();
        let mut columns = Vec::from_iter(observations.id_column(sequences));
        columns.push(Column::of_numbers("ahead", ahead));
        let state_names = self.state_names().into_iter().map(|name| format!("state_{name}"));
        let expected = outcomes.iter().map(|values| chances.dot(&ndarray::aview1(values)).to_vec());
        let values = chances.columns().into_iter().map(|column| column.to_vec()).chain(expected);
        columns.extend(
            state_names
                .chain(names)
                .zip(values)
                .map(|(name, values)| Column::of_numbers(name, values)),
        );
        Ok(distinct(columns))
    }

    /// Names of things to expect, each with its expected value in each state.
    fn outcomes(&self) -> (Vec<String>, Vec<Vec<f64>>) {
        let (columns, mut all) = (self.column_names(), Vec::new());
        let by_state = |value: &dyn Fn(DensityId) -> f64| -> Vec<f64> {
            self.hmm.automaton().state_ids().map(|state| value(self.hmm.density(state))).collect()
        };
        for (range, part) in self.hmm.emission().parts() {
            for (own, column) in range.enumerate() {
                let (name, of) =
                    (&columns[column], if self.takes_returns(column) { "log_change_" } else { "" });
                let mean = |value: &dyn Fn(DensityId) -> f64| {
                    (format!("mean_{of}{name}"), by_state(value))
                };
                match part {
                    Family::GaussianMixture(family) => {
                        all.push(mean(&|density| family.mean(density)[own]))
                    }
                    Family::Poisson(family) => {
                        all.push(mean(&|density| family.distribution(density, own).rate()))
                    }
                    Family::NegativeBinomial(family) => {
                        all.push(mean(&|density| family.distribution(density, own).mean()))
                    }
                    Family::Gamma(family) => all.push(mean(&|density| {
                        let gamma = family.distribution(density, own);
                        gamma.mean() * (1.0 - gamma.zero())
                    })),
                    Family::Categorical(family) if family.symbols().len() <= MOST_SYMBOLS => {
                        all.extend(family.symbols().iter().enumerate().map(|(at, symbol)| {
                            let chance = |density: DensityId| {
                                family.table()[[density.index(), at]] / family.mass(density)
                            };
                            (format!("{name}_{symbol}"), by_state(&chance))
                        }));
                    }
                    _ => {}
                }
            }
        }
        all.into_iter().unzip()
    }
}
