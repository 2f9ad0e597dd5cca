//! Results as named columns.

use std::collections::HashSet;

use hmm_core::StateId;
use hmm_io::{Column, Format, Symbols, Values};
use ndarray::ArrayView1;

use super::Decoding;
use crate::{Model, Observations, Role};

/// A table repeats the observations if they are no more columns than this.
const MOST_REPEATED: usize = 8;

/// A column of states, by name.
pub(crate) fn state_column(
    name: &str,
    model: &Model,
    states: impl Iterator<Item = Option<StateId>>,
) -> Column {
    let codes = states.map(|state| state.map_or(Symbols::MISSING, |state| state.0)).collect();
    Column::of_symbols(name, Symbols { names: model.state_names(), codes })
}

/// Gives a column whose name an earlier one has a number after it.
pub(crate) fn distinct(mut columns: Vec<Column>) -> Vec<Column> {
    let mut taken = HashSet::new();
    for column in &mut columns {
        let others = (2..).map(|number| format!("{}_{number}", column.name));
        let free =
            std::iter::once(column.name.clone()).chain(others).find(|name| !taken.contains(name));
        column.name = free.expect("there is no end of numbers");
        taken.insert(column.name.clone());
    }
    columns
}

fn gathered(name: impl Into<String>, column: &Column, rows: impl Iterator<Item = usize>) -> Column {
    match &column.values {
        Values::Numbers(numbers) => {
            Column::of_numbers(name, rows.map(|row| numbers[row]).collect())
        }
        Values::Symbols(Symbols { names, codes }) => Column::of_symbols(
            name,
            Symbols { names: names.clone(), codes: rows.map(|row| codes[row]).collect() },
        ),
    }
}

impl Observations {
    /// The ids of some sequences, given by their places, unless the file is one nameless sequence.
    pub(super) fn id_column(&self, sequences: impl Iterator<Item = usize>) -> Option<Column> {
        let data = &self.dataset;
        (data.sequences.len() > 1 || data.id_column.is_some()).then(|| {
            let codes = sequences.map(|sequence| sequence as u32).collect();
            let name = data.id_column.as_deref().unwrap_or("sequence");
            Column::of_symbols(name, Symbols { names: self.sequence_names(), codes })
        })
    }

    /// The place of each row's sequence.
    fn owners(&self) -> Vec<u32> {
        let ranges = self.sequences.ranges().zip(0..);
        ranges.flat_map(|(rows, sequence)| std::iter::repeat_n(sequence, rows.len())).collect()
    }

    /// What tells some rows apart: their sequence's id, if they have one, and their date or else
    /// their position in the sequence, from 1.
    pub fn row_names(&self, rows: &[usize]) -> (Option<Column>, Column) {
        let owners = self.owners();
        let position =
            |&row: &usize| (row - self.sequences.range(owners[row] as usize).start + 1) as f64;
        let times = match &self.dataset.dates {
            Some(dates) => gathered(&dates.name, dates, rows.iter().copied()),
            None => Column::of_numbers("position", rows.iter().map(position).collect()),
        };
        (self.id_column(rows.iter().map(|&row| owners[row] as usize)), times)
    }
}

impl Decoding<'_> {
    /// A row for each of the file's, in its order: the id, the date, the observations if they are
    /// few, any label, the state on the most likely path, and whatever else was found.
    pub fn table(&self) -> Vec<Column> {
        let (model, data) = (self.model, &self.observations.dataset);
        let order = data.file_order();
        let rows = || order.iter().copied();
        let (ids, times) = self.observations.row_names(&order);
        let mut columns: Vec<_> = ids.into_iter().chain([times]).collect();
        let roles = model.roles();
        let observed: Vec<_> =
            (0..roles.len()).filter(|&column| roles[column] == Role::Observed).collect();
        let own = model.column_names();
        let name = |column: usize| {
            if data.named || data.columns.len() == 1 && data.format != Format::Npy {
                &data.columns[column].name
            } else {
                &own[column]
            }
        };
        let repeated = observed.iter().filter(|_| observed.len() <= MOST_REPEATED);
        columns
            .extend(repeated.map(|&column| gathered(name(column), &data.columns[column], rows())));
        columns.extend(data.row_labels.iter().map(|labels| gathered(&labels.name, labels, rows())));
        for column in columns.iter_mut().filter(|column| column.name.eq_ignore_ascii_case("state"))
        {
            column.name.insert_str(0, "given_");
        }

        columns.push(state_column("state", model, rows().map(|row| Some(self.paths.states[row]))));
        let numbers = |name: String, values: ArrayView1<f64>| {
            Column::of_numbers(name, rows().map(|row| values[row]).collect())
        };
        for (kind, chances) in [("smoothed", &self.smoothed), ("filtered", &self.filtered)] {
            let each = chances
                .iter()
                .flat_map(|chances| chances.columns().into_iter().zip(model.state_names()));
            columns
                .extend(each.map(|(chances, state)| numbers(format!("{kind}_{state}"), chances)));
        }
        for rank in 0..self.ranks() {
            let path = self.ranked_path(rank);
            columns.push(state_column(
                &format!("path_{}", rank + 1),
                model,
                rows().map(|row| path[row]),
            ));
        }
        for (path, number) in self.drawn_paths.iter().flat_map(|paths| paths.outer_iter()).zip(1..)
        {
            columns.push(state_column(
                &format!("draw_{number}"),
                model,
                rows().map(|row| Some(path[row])),
            ));
        }
        if let Some(residuals) = &self.residuals {
            let ordered = observed.iter().filter(|&&column| model.alphabet(column).is_none());
            columns.extend(ordered.map(|&column| {
                numbers(format!("residual_{}", name(column)), residuals.column(column))
            }));
        }
        distinct(columns)
    }

    /// A row for each run of one state on the most likely path: the id, the `first` and `last`
    /// dates or positions that the file has in it, its `steps` and its `state`.
    pub fn segments(&self) -> Vec<Column> {
        let data = &self.observations.dataset;
        let is_given = |row: &usize| data.lines.get(*row) != Some(&0);
        let runs = hmm_io::segments(data, &self.paths.states).filter_map(|run| {
            Some((
                run.rows.clone().find(is_given)?,
                run.rows.clone().rfind(is_given)?,
                run.rows.len(),
                *run.state,
            ))
        });
        let runs: Vec<_> = runs.collect();
        let (firsts, lasts): (Vec<_>, Vec<_>) = runs.iter().map(|run| (run.0, run.1)).unzip();
        let ((ids, first), (_, last)) =
            (self.observations.row_names(&firsts), self.observations.row_names(&lasts));
        let columns = [
            Column { name: "first".into(), ..first },
            Column { name: "last".into(), ..last },
            Column::of_numbers("steps", runs.iter().map(|run| run.2 as f64).collect()),
            state_column("state", self.model, runs.iter().map(|run| Some(run.3))),
        ];
        distinct(ids.into_iter().chain(columns).collect())
    }
}
