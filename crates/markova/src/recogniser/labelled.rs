//! Sequences with their classes.

use hmm_core::{Error as HmmError, Sequences};
use hmm_io::Dataset;

use super::front_end::check_values;
use super::layout::{Layout, sequences_of};
use super::symbols::{Alphabet, encoded};
use crate::Result;

/// Sequences, each with its class and perhaps its speaker or subject.
#[derive(Clone, Debug)]
pub struct Labelled<'a> {
    sequences: Sequences<'a>,
    labels: Vec<String>,
    groups: Option<Vec<String>>,
    pub(super) layout: Layout,
}

impl<'a> Labelled<'a> {
    /// Gives each sequence a label. NaN is a missing value.
    pub fn new(
        sequences: Sequences<'a>,
        labels: impl IntoIterator<Item = impl ToString>,
    ) -> Result<Self> {
        check_values(&sequences)?;
        let labels = one_each(&sequences, labels, "labels")?;
        Ok(Self { layout: Layout::unnamed(sequences.columns()), sequences, labels, groups: None })
    }

    /// Gives each sequence its speaker or subject. Whatever is held out is then a whole group.
    pub fn with_groups(self, groups: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        Ok(Self { groups: Some(one_each(&self.sequences, groups, "groups")?), ..self })
    }

    /// Names the columns, by which those of later files are found.
    pub fn with_columns(self, names: Vec<String>) -> Result<Self> {
        if names.len() != self.sequences.columns() {
            return Err(HmmError::Columns {
                expected: names.len(),
                found: self.sequences.columns(),
            }
            .into());
        }
        Ok(Self { layout: Layout::named(names), ..self })
    }

    /// The sequences, labels, groups and column names of a file. A column of symbols becomes one
    /// of 0 and 1 for each symbol.
    pub fn from_dataset(data: &Dataset) -> Result<Labelled<'static>> {
        let labels = data.labels().ok_or_else(|| unlabelled(data))?;
        let alphabets = Alphabet::all_of(data)?;
        let numbers = encoded(data, &alphabets);
        let (sequences, layout) = (sequences_of(&numbers)?, Layout::of(&numbers, alphabets));
        let labelled = Labelled { layout, ..Labelled::new(sequences, labels)? };
        match data.groups() {
            Some(groups) => labelled.with_groups(groups),
            None => Ok(labelled),
        }
    }

    /// A copy of some of the sequences, of which there must be at least one.
    ///
    /// # Panics
    /// If there is no sequence of a given number.
    pub fn select(&self, chosen: &[usize]) -> Result<Labelled<'static>> {
        let pick = |names: &Vec<String>| chosen.iter().map(|&k| names[k].clone()).collect();
        Ok(Labelled {
            sequences: Sequences::concatenate(chosen.iter().map(|&k| self.sequences.sequence(k)))?,
            labels: pick(&self.labels),
            groups: self.groups.as_ref().map(pick),
            layout: self.layout.clone(),
        })
    }

    /// The sequences.
    pub fn sequences(&self) -> &Sequences<'a> {
        &self.sequences
    }

    /// Each sequence's label.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// Each sequence's speaker or subject, if they are known.
    pub fn groups(&self) -> Option<&[String]> {
        self.groups.as_deref()
    }
}

fn one_each(
    sequences: &Sequences,
    names: impl IntoIterator<Item = impl ToString>,
    what: &str,
) -> Result<Vec<String>> {
    let names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
    if names.len() != sequences.count() {
        let message =
            format!("there are {} {what} for {} sequences", names.len(), sequences.count());
        return Err(HmmError::InvalidData(message).into());
    }
    Ok(names)
}

fn unlabelled(data: &Dataset) -> hmm_io::Error {
    let first = data.sequences.iter().find(|sequence| sequence.label.is_none());
    match first.filter(|_| data.sequences.iter().any(|sequence| sequence.label.is_some())) {
        Some(sequence) => {
            let reason = "the sequence that starts here has no label; give it one or remove it";
            data.error_at(sequence.rows.start, None, reason)
        }
        None => {
            let reason =
                "its sequences have no class labels; name their column with --label-column";
            hmm_io::Error::new(reason).in_file(&data.path)
        }
    }
}

/// The distinct names, numbers first and in order of size, and each entry's place among them.
pub(super) fn numbered(names: &[impl AsRef<str>]) -> (Vec<String>, Vec<usize>) {
    let order = |a: &str, b: &str| {
        let size = |name: &str| name.parse().ok().filter(|x: &f64| x.is_finite());
        let size = |name| size(name).unwrap_or(f64::INFINITY);
        size(a).total_cmp(&size(b)).then(a.cmp(b))
    };
    let mut distinct: Vec<_> = names.iter().map(AsRef::as_ref).collect();
    distinct.sort_unstable_by(|a, b| order(a, b));
    distinct.dedup();
    let place = |name: &str| distinct.partition_point(|other| order(other, name).is_lt());
    let places = names.iter().map(|name| place(name.as_ref())).collect();
    (distinct.into_iter().map(str::to_owned).collect(), places)
}
