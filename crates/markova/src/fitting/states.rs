//! How many states a model has, and what they are called.

use std::ops::RangeInclusive;

use hmm_core::Automaton;
use hmm_io::{Column, Dataset, Format, Options};

use super::{Fitter, Labels, Topology, refuse, sorted_names};
use crate::Result;
use crate::observations::listed;

/// The most states that are tried when no number is given.
const MOST_BY_DEFAULT: usize = 8;

/// The sizes to try, and the states' names.
pub(super) struct States {
    pub sizes: RangeInclusive<usize>,
    /// Whether nothing but the data limits the size.
    pub is_open: bool,
    /// The names of the first states.
    names: Vec<String>,
}

impl States {
    /// The names in a model of some size. There are none if they would only be the numbers.
    pub fn names(&self, states: usize) -> Vec<String> {
        let further = (1..).map(|number| format!("other{number}"));
        let further = further.filter(|name| !self.names.contains(name));
        self.names
            .iter()
            .cloned()
            .chain(further)
            .take(if self.names.is_empty() { 0 } else { states })
            .collect()
    }

    /// What labels call the states that every size has.
    pub fn labels(&self) -> Vec<String> {
        match self.names.is_empty() {
            true => (0..*self.sizes.start()).map(|state| state.to_string()).collect(),
            false => self.names.clone(),
        }
    }
}

impl Fitter {
    /// Whether the data's labels are known states.
    pub(super) fn uses_labels(&self, data: &Dataset, options: &Options) -> bool {
        let is_named = options.label_column.is_some()
            || data.format == Format::Tagged && data.row_labels.is_some();
        self.labels == Labels::Known || self.labels == Labels::IfNamed && is_named
    }

    pub(super) fn choose_states(&self, data: &Dataset, uses_labels: bool) -> Result<States> {
        let mut names = self.state_names.clone();
        if let Some(name) = names.iter().enumerate().find(|(at, name)| names[..*at].contains(name))
        {
            return refuse(format!("--state-names has {:?} twice", name.1));
        }
        if let Some(init) = &self.init {
            let (states, own) = (init.hmm.states(), init.notes.state_names.clone());
            return Ok(States {
                sizes: states..=states,
                is_open: false,
                names: if names.is_empty() { own } else { names },
            });
        }
        let fixed = Some(names.len()).filter(|&count| count > 0).or(self.chain.implied_states());
        let mut sizes = match (fixed, self.states.clone()) {
            // Beside known states there may be further ones.
            (Some(count), Some(range))
                if uses_labels && count == names.len() && count < *range.start() =>
            {
                Some(range)
            }
            (Some(count), Some(range)) if !range.contains(&count) => {
                return refuse(format!(
                    "--states does not agree with the {count} states of --state-names, --ties or --arcs"
                ));
            }
            (Some(count), _) => Some(count..=count),
            (None, range) => range,
        };
        if let Some(column) = data.row_labels.as_ref().filter(|_| uses_labels && names.is_empty()) {
            let labels = match self.chain.topology {
                Topology::LeftRight { .. } => in_order_of_time(column, data),
                _ => sorted_names(column),
            };
            let is_partial =
                (0..data.rows()).any(|row| data.line(row).is_some() && column.text(row).is_none());
            let count = labels.len().max(1 + usize::from(is_partial));
            let range = sizes.unwrap_or(count..=count);
            if *range.end() < labels.len() {
                return refuse(format!(
                    "the data has {} known states ({}), more than were asked for; leave out --states, or give --ignore-labels",
                    labels.len(),
                    listed(&labels)
                ));
            }
            let least = labels.len().max(*range.start());
            let is_number = |label: &String| label.parse().is_ok_and(|state: usize| state < least);
            names = if labels.iter().all(is_number) { Vec::new() } else { labels };
            sizes = Some(least..=*range.end());
        }
        let least = 1 + usize::from(self.chain.durations.is_some());
        let (is_open, sizes) = (sizes.is_none(), sizes.unwrap_or(least..=MOST_BY_DEFAULT));
        let (least, most) = (*sizes.start(), data.rows().min(Automaton::MAX_STATES));
        if least == 0 || sizes.is_empty() {
            return refuse("--states is a number from 1 on, or a rising range such as 2-5");
        } else if least > most {
            return refuse(format!(
                "{least} states cannot be fitted to {} rows; ask for at most {most}",
                data.rows()
            ));
        }
        Ok(States { sizes: least..=most.min(*sizes.end()), is_open, names })
    }
}

/// A column's distinct entries, by how far into their sequences they come on average.
fn in_order_of_time(column: &Column, data: &Dataset) -> Vec<String> {
    let symbols = column.symbols();
    let mut sums: Vec<_> = symbols.names.iter().map(|name| (0.0, 0.0, name)).collect();
    for rows in data.sequences.iter().map(|sequence| sequence.rows.clone()) {
        for (step, &code) in symbols.codes[rows.clone()].iter().enumerate() {
            if let Some((total, count, _)) = sums.get_mut(code as usize) {
                (*total, *count) = (*total + step as f64 / rows.len() as f64, *count + 1.0);
            }
        }
    }
    sums.sort_by(|a, b| f64::total_cmp(&(a.0 / a.1), &(b.0 / b.1)));
    sums.into_iter().map(|(.., name)| name.clone()).collect()
}
