//! Leaving out columns that, once read, prove to be no observations.

use super::body::Table;
use super::grouping::Grouping;
use super::names::Meaning;
use super::roles::{COUNTER_LENGTH, Roles};
use crate::error::quoted;
use crate::{Column, Symbols, Values};

/// The share of its mean by which a clock's step may vary.
const CLOCK_JITTER: f64 = 0.25;

/// Why a column is not observed.
#[derive(Clone, Copy, PartialEq)]
enum Reason {
    Id,
    Empty,
    Remarks,
    StepNumbers,
    /// It has one value in each sequence.
    Attribute,
}

/// Narrows `roles.observed`, which nobody chose, and takes a label from it if there is none yet.
pub(super) fn narrow(roles: &mut Roles, table: &mut Table, grouping: &Grouping) {
    let reason = |&column: &usize| {
        let found = reason(&table.columns[column], roles.meanings[column], &grouping.sequences);
        (column, if grouping.keys.contains(&column) { Some(Reason::Id) } else { found })
    };
    let reasons: Vec<_> = roles.observed.iter().map(reason).collect();
    let has_numbers = |(column, reason): &(usize, Option<Reason>)| {
        reason.is_none() && table.columns[*column].numbers().is_some()
    };
    // Among words, a column of many different ones is no remark.
    let keeps_words = !reasons.iter().any(has_numbers);
    let is_kept = |&(column, reason): &(usize, Option<Reason>)| {
        reason.is_none()
            || keeps_words
                && reason == Some(Reason::Remarks)
                && roles.meanings[column] != Some(Meaning::Remark)
    };
    let (kept, dropped): (Vec<_>, Vec<_>) = reasons.into_iter().partition(is_kept);
    if kept.is_empty() {
        return roles.observed.retain(|column| !grouping.keys.contains(column));
    }
    roles.observed = kept.into_iter().map(|(column, _)| column).collect();
    let attributes: Vec<_> = dropped
        .iter()
        .filter(|(_, reason)| *reason == Some(Reason::Attribute))
        .map(|&(column, _)| column)
        .collect();
    let named =
        attributes.iter().find(|&&column| roles.meanings[column] == Some(Meaning::PossibleLabel));
    roles.label =
        roles.label.or(named.or(attributes.first().filter(|_| attributes.len() == 1)).copied());
    for (column, reason) in dropped {
        let why = match reason {
            Some(Reason::Empty) => "is empty",
            Some(Reason::Remarks) => "holds remarks",
            Some(Reason::StepNumbers) => "counts the steps",
            Some(Reason::Attribute) if roles.label == Some(column) => "labels the sequences",
            Some(Reason::Attribute) => "has one value in each sequence",
            _ => "names the sequences",
        };
        table.notes.push(format!(
            "column {} {why}, so it is not observed; --columns can choose it",
            quoted(&table.columns[column].name)
        ));
    }
}

/// The sequences have no absent steps yet.
fn reason(column: &Column, meaning: Option<Meaning>, sequences: &[Vec<u32>]) -> Option<Reason> {
    let pairs = || {
        sequences
            .iter()
            .flat_map(|rows| rows.windows(2))
            .map(|pair| (pair[0] as usize, pair[1] as usize))
    };
    let steps: usize = sequences.iter().map(|rows| rows.len() - 1).sum();
    let has_sequences = sequences.len() > 1 && steps >= sequences.len();
    match &column.values {
        Values::Numbers(numbers) if numbers.iter().all(|number| number.is_nan()) => {
            Some(Reason::Empty)
        }
        Values::Numbers(numbers) => {
            let all_step = |by: fn(f64) -> bool| pairs().all(|(a, b)| by(numbers[b] - numbers[a]));
            let is_time = matches!(meaning, Some(Meaning::Time | Meaning::Step | Meaning::Date));
            if steps >= COUNTER_LENGTH
                && all_step(if is_time { |step| step > 0.0 } else { |step| step == 1.0 })
            {
                return Some(Reason::StepNumbers);
            }
            if has_sequences
                && steps >= COUNTER_LENGTH
                && all_step(|step| step > 0.0)
                && is_running_clock(numbers, sequences)
            {
                return Some(Reason::StepNumbers);
            }
            let is_class = || {
                numbers.iter().all(|number| number.fract() == 0.0)
                    && numbers.iter().any(|&number| number != numbers[0])
            };
            let is_sure = steps >= COUNTER_LENGTH || meaning == Some(Meaning::PossibleLabel);
            (has_sequences && is_sure && all_step(|step| step == 0.0) && is_class())
                .then_some(Reason::Attribute)
        }
        Values::Symbols(Symbols { names, .. }) if names.is_empty() => Some(Reason::Empty),
        Values::Symbols(Symbols { names, codes }) => {
            let entries = codes.iter().filter(|&&code| code != Symbols::MISSING).count();
            let is_varied = names.len() >= 2 * COUNTER_LENGTH && 4 * names.len() > 3 * entries;
            if meaning == Some(Meaning::Remark)
                || names.len() == 1 && steps >= COUNTER_LENGTH
                || is_varied
            {
                return Some(Reason::Remarks);
            }
            (has_sequences && pairs().all(|(a, b)| codes[a] == codes[b]))
                .then_some(Reason::Attribute)
        }
    }
}

/// Whether rising numbers keep about one pace, and mostly go on from one sequence to the next.
fn is_running_clock(numbers: &[f64], sequences: &[Vec<u32>]) -> bool {
    let at = |row: &u32| numbers[*row as usize];
    let ticks = sequences.iter().flat_map(|rows| rows.array_windows()).map(|[a, b]| at(b) - at(a));
    let ticks: Vec<_> = ticks.collect();
    let mean = ticks.iter().sum::<f64>() / ticks.len() as f64;
    let regular = ticks.iter().filter(|&tick| (tick - mean).abs() <= CLOCK_JITTER * mean).count();
    let going_on =
        sequences.array_windows().filter(|[a, b]| at(&b[0]) > at(&a[a.len() - 1])).count();
    10 * regular >= 9 * ticks.len() && 4 * going_on >= 3 * (sequences.len() - 1)
}
