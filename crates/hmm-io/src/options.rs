//! What a caller may say about a file. Whatever is left unsaid is detected.

use crate::Format;
use crate::dataset::find_column;

/// How to read a file. Columns are given by name, in any letter case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The format, instead of judging by name and content.
    pub format: Option<Format>,
    /// The observed columns, in the order wanted. Empty means all that have no other role.
    pub columns: Vec<String>,
    /// The columns that a model was fitted to. They stand for an empty `columns` if the file has
    /// all of these names, so that another order or a further column does no harm.
    pub model_columns: Vec<String>,
    /// The columns that had other roles when a model was fitted. Each has its role again if the
    /// file has it and no other column is named for that role.
    pub model_roles: ColumnRoles,
    /// Further columns to read that are not observations, such as covariates or known states.
    pub extras: Vec<String>,
    /// Columns of a table to read as symbols, whatever they look like.
    pub text_columns: Vec<String>,
    /// Read every observed column of a table as symbols.
    pub all_text: bool,
    /// The column that says which sequence a row belongs to.
    pub sequence_column: Option<String>,
    /// The column of class labels.
    pub label_column: Option<String>,
    /// The column of speakers or subjects.
    pub group_column: Option<String>,
    /// The column of dates, times or step numbers.
    pub date_column: Option<String>,
    /// How to read 01/02/2024.
    pub date_order: Option<DateOrder>,
    /// How to read 1,234 and 1.234.
    pub decimal: Option<DecimalMark>,
    /// Whether a table has a row of names.
    pub header: Option<bool>,
    /// Take a table's rows as they stand: do not order them by time or add absent steps.
    pub keep_rows: bool,
}

/// The names of a table's columns that are not observations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ColumnRoles {
    /// See [`Options::sequence_column`].
    pub sequence: Option<String>,
    /// See [`Options::date_column`].
    pub date: Option<String>,
    /// See [`Options::label_column`].
    pub label: Option<String>,
}

impl Options {
    /// These options for a file whose columns have the given names.
    pub(crate) fn matched_to(&self, names: &[String]) -> Self {
        let has = |name: &String| find_column(names, name).is_ok();
        let role = |given: &Option<String>, remembered: &Option<String>| {
            given.clone().or(remembered.clone().filter(has))
        };
        let is_shared = self.model_columns.iter().all(has);
        let columns =
            if self.columns.is_empty() && is_shared { &self.model_columns } else { &self.columns };
        Self {
            columns: columns.clone(),
            sequence_column: role(&self.sequence_column, &self.model_roles.sequence),
            date_column: role(&self.date_column, &self.model_roles.date),
            label_column: role(&self.label_column, &self.model_roles.label),
            ..self.clone()
        }
    }
}

/// The order of the parts of a date written in digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// 31/12/2024.
    DayFirst,
    /// 12/31/2024.
    MonthFirst,
    /// 24/12/31.
    YearFirst,
}

impl DateOrder {
    pub(crate) const ALL: [Self; 3] = [Self::DayFirst, Self::MonthFirst, Self::YearFirst];
}

/// The character before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DecimalMark {
    /// 1,234.5.
    Point,
    /// 1.234,5.
    Comma,
}

impl DecimalMark {
    pub(crate) fn character(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }
}
