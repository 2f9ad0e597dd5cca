//! Which columns order, group and label the rows, and which are observed.

use super::layout::Layout;
use super::names::Meaning;
use super::sample::Kind;
use crate::dataset::find_column;
use crate::{Error, Options, Result};

/// So many whole numbers in a row are step numbers, whatever their column is called.
pub(super) const COUNTER_LENGTH: usize = 10;

/// A column that may be labels or observations holds labels if they last this many rows on average.
const LABEL_RUN: usize = 5;

/// The part that each column plays. Columns are given by position.
#[derive(Default)]
pub(super) struct Roles {
    pub meanings: Vec<Option<Meaning>>,
    pub observed: Vec<usize>,
    pub extras: Vec<usize>,
    /// Columns that may name sequences, the likeliest first.
    pub ids: Vec<usize>,
    pub label: Option<usize>,
    pub group: Option<usize>,
    /// The column of times, then any that refine it, as a quarter does a year.
    pub time: Vec<usize>,
    /// Columns of row numbers or of further dates.
    pub unused: Vec<usize>,
}

impl Roles {
    pub fn assign(layout: &Layout, options: &Options) -> Result<Self> {
        let find = |name: &String| find_column(&layout.names, name);
        let one = |name: &Option<String>| name.as_ref().map(find).transpose();
        let meaning = |name: &String| layout.header.and_then(|_| Meaning::of(name));
        let mut roles = Self {
            meanings: layout.names.iter().map(meaning).collect(),
            observed: options.columns.iter().map(find).collect::<Result<_>>()?,
            extras: options.extras.iter().map(find).collect::<Result<_>>()?,
            ids: Vec::from_iter(one(&options.sequence_column)?),
            label: one(&options.label_column)?,
            group: one(&options.group_column)?,
            time: Vec::from_iter(one(&options.date_column)?),
            unused: Vec::new(),
        };
        let given: Vec<usize> =
            (0..layout.names.len()).filter(|&column| roles.has_role(column)).collect();
        if layout.names.len() > 1 {
            roles.find_time(layout);
            roles.find_names(layout);
        }
        if options.columns.is_empty() {
            roles.observe_the_rest(layout, &given)?;
        }
        Ok(roles)
    }

    /// Whether a column names sequences, classes or speakers.
    pub fn is_name(&self, column: usize) -> bool {
        self.ids.contains(&column) || [self.label, self.group].contains(&Some(column))
    }

    fn has_role(&self, column: usize) -> bool {
        self.is_name(column)
            || [&self.time, &self.unused, &self.observed].iter().any(|list| list.contains(&column))
    }

    /// The columns that have no role yet and whose name means `meaning`.
    fn named(&self, meaning: Meaning) -> impl Iterator<Item = usize> {
        (0..self.meanings.len())
            .filter(move |&column| self.meanings[column] == Some(meaning) && !self.has_role(column))
    }

    fn holding(&self, layout: &Layout, kind: Kind) -> impl Iterator<Item = usize> {
        (0..layout.kinds.len())
            .filter(move |&column| layout.kinds[column] == kind && !self.has_role(column))
    }

    fn find_time(&mut self, layout: &Layout) {
        let is_whole = |&column: &usize| layout.sample(column).whole_numbers().is_some();
        self.unused =
            self.named(Meaning::RowNumber).filter(|&column| numbers_rows(layout, column)).collect();
        if self.time.is_empty() {
            self.time = Vec::from_iter(self.time_column(layout));
        }
        let Some(&first) = self.time.first() else { return };
        let finer = self.finer_columns(layout, first);
        self.time.extend(finer);
        let is_calendar = layout.kinds[first] == Kind::Date
            || matches!(self.meanings[first], Some(Meaning::Year | Meaning::Date));
        let parts = (0..self.meanings.len()).filter(|&column| {
            is_calendar
                && self.meanings[column].is_some_and(Meaning::is_part)
                && !self.has_role(column)
        });
        let parts =
            parts.filter(|column| layout.kinds[*column] != Kind::Number || is_whole(column));
        let further: Vec<_> = self.holding(layout, Kind::Date).chain(parts).collect();
        self.unused.extend(further);
    }

    fn time_column(&self, layout: &Layout) -> Option<usize> {
        use Meaning::*;
        let named =
            |meaning| self.named(meaning).filter(|&column| layout.kinds[column] != Kind::Missing);
        let is_id =
            |column: &usize| matches!(self.meanings[*column], Some(Sequence | Key | Group | Label));
        // In animal tracks, `step` is the distance moved.
        let is_step = |&column: &usize| {
            !layout.names[column].eq_ignore_ascii_case("step")
                || layout.sample(column).whole_numbers().is_some()
        };
        let first_free = (0..layout.names.len()).find(|&column| !self.has_role(column));
        let counter =
            first_free.filter(|&column| self.meanings[column].is_none() && counts(layout, column));
        (named(Date).filter(|&column| layout.kinds[column] == Kind::Date))
            .chain(self.holding(layout, Kind::Date).filter(|column| !is_id(column)))
            .chain(named(Date).chain(named(Year)))
            .chain(self.holding(layout, Kind::TimeOfDay))
            .chain(named(Time).chain(named(Step).filter(is_step)))
            .chain([Quarter, Month, Week, Day, Hour].into_iter().flat_map(named))
            .chain(counter)
            .next()
    }

    /// The columns that go on from a year or a date to the second.
    fn finer_columns(&self, layout: &Layout, first: usize) -> Vec<usize> {
        use Meaning::*;
        let run = |parts: &[Meaning]| -> Vec<usize> {
            parts.iter().map_while(|&part| self.named(part).next()).collect()
        };
        let mut finer = Vec::new();
        if self.meanings[first] == Some(Year) && layout.kinds[first] == Kind::Number {
            let runs = [run(&[Month, Day]), run(&[Week]), run(&[Quarter])];
            finer = runs.into_iter().find(|run| !run.is_empty()).unwrap_or_default();
        }
        let is_date = layout.kinds[first] == Kind::Date || self.meanings[first] == Some(Date);
        if finer.len() == 2
            || is_date && !layout.sample(first).cells().any(|cell| cell.contains(':'))
        {
            let time = self.holding(layout, Kind::TimeOfDay).next();
            finer.extend(time.map_or_else(|| run(&[Hour, Minute, Second]), |time| vec![time]));
        }
        finer
    }

    fn find_names(&mut self, layout: &Layout) {
        let can_name = |&column: &usize| match layout.kinds[column] {
            Kind::Missing => false,
            Kind::Number => layout.sample(column).whole_numbers().is_some(),
            _ => true,
        };
        let lasts = |&column: &usize| {
            let cells = layout.sample(column).cells();
            LABEL_RUN * cells.clone().zip(cells.skip(1)).filter(|(a, b)| a != b).count()
                < layout.rows.len()
        };
        let labels =
            self.named(Meaning::Label).chain(self.named(Meaning::PossibleLabel).filter(lasts));
        let label = labels.filter(can_name).find(|column| !self.extras.contains(column));
        self.label = self.label.or(label);
        let group = self.named(Meaning::Group).find(can_name);
        self.group = self.group.or(group);
        let ids = self
            .named(Meaning::Sequence)
            .chain(self.named(Meaning::Key))
            .chain(self.named(Meaning::Group));
        let ids: Vec<_> = ids.filter(can_name).collect();
        self.ids.extend(ids);
    }

    /// Observes the columns without a role. If there are none, the role that was the most doubtful
    /// is taken back: in `date,state` the state is what was observed.
    fn observe_the_rest(&mut self, layout: &Layout, given: &[usize]) -> Result<()> {
        let is_free = |column: &usize| !self.has_role(*column) && !self.extras.contains(column);
        self.observed = (0..layout.names.len()).filter(is_free).collect();
        if self.observed.is_empty() {
            let doubtful = self
                .ids
                .iter()
                .skip(1)
                .rev()
                .chain(&self.label)
                .chain(self.ids.first())
                .chain(&self.group);
            let column = doubtful
                .copied()
                .find(|column| !given.contains(column) && !self.extras.contains(column));
            let column = column.ok_or_else(|| {
                Error::new(
                    "it has only dates, ids and labels; name what is observed with --columns",
                )
            })?;
            self.ids.retain(|&id| id != column);
            self.label.take_if(|label| *label == column);
            self.group.take_if(|group| *group == column);
            self.observed.push(column);
        }
        Ok(())
    }
}

/// Whether a column rises or falls by one in every row.
fn counts(layout: &Layout, column: usize) -> bool {
    let numbers = layout.sample(column).whole_numbers().unwrap_or_default();
    let steps_by = |step: f64| numbers.is_sorted_by(|a, b| b - a == step);
    numbers.len() >= COUNTER_LENGTH && (steps_by(1.0) || steps_by(-1.0))
}

/// Whether a column named `index`, or not at all, tells the rows apart as their numbers would.
fn numbers_rows(layout: &Layout, column: usize) -> bool {
    let is_leading = column == 0 && layout.names[column].is_empty();
    match layout.sample(column).whole_numbers() {
        Some(numbers) => {
            is_leading || numbers.is_sorted_by(|a, b| b - a == 1.0) || counts(layout, column)
        }
        None => is_leading && layout.kinds[column] == Kind::Text,
    }
}
