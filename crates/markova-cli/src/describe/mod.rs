//! One model's figures, as tables and as JSON.

mod json;

use indexmap::IndexMap;
use markova::{Description, Figure, Group, Model};
use ndarray::{Array2, ArrayView2};

pub use json::merged;

use crate::output::{Table, significant};

const DIGITS: usize = 5;
/// Up to so many states, they can be the columns of a table.
const MOST_ACROSS: usize = 12;
/// Of an alphabet larger than the first number, each state's likeliest few symbols are shown.
const LIKELIEST: (usize, usize) = (30, 8);
/// The most rows of a table.
const MOST_ROWS: usize = 200;

/// A probability: to four decimals, unless it would then seem to be 0.
fn chance(value: f64) -> String {
    if value > 0.0 && value < 5e-5 { format!("{value:.1e}") } else { format!("{value:.4}") }
}

/// A model's tables, and their names for its states and columns.
pub struct Tables<'a> {
    model: &'a Model,
    description: &'a Description,
    states: Vec<String>,
}

impl<'a> Tables<'a> {
    pub fn new(model: &'a Model, description: &'a Description) -> Self {
        Self { model, description, states: model.state_names() }
    }

    /// The columns, the states, the transitions and the other parameters, each as a paragraph.
    /// `level` is that of the intervals, if there are any.
    pub fn paragraphs(&self, level: Option<f64>) -> Vec<String> {
        let mut columns = Table::new(["column", "model"]);
        for run in self.description.columns.chunk_by(|a, b| a.1 == b.1).take(MOST_ROWS) {
            let names = match run {
                [first, .., last] if run.len() > MOST_ACROSS => {
                    format!("{} … {} ({})", first.0, last.0, run.len())
                }
                _ => run.iter().map(|column| column.0.as_str()).collect::<Vec<_>>().join(", "),
            };
            columns.row([&names, &run[0].1]);
        }
        let mut paragraphs = vec![columns.to_string(), self.state_table().to_string()];
        let square = |matrix: &'a Option<Array2<f64>>| {
            matrix.as_ref().filter(|_| self.states.len() <= MOST_ACROSS)
        };
        let transitions = square(&self.description.transitions);
        paragraphs.extend(transitions.map(|matrix| self.matrix("from \\ to", matrix.view())));
        paragraphs.extend(
            square(&self.description.paper_form)
                .map(|matrix| self.matrix("paper's π", matrix.view())),
        );

        let figures = &self.description.figures;
        let has_errors = level.is_some();
        let is_shown = |figure: &&Figure| match figure.name.as_str() {
            "start" => false,
            "transition" => has_errors,
            _ => !self.is_of_many(figure),
        };
        let shown: Vec<_> = figures.iter().filter(is_shown).collect();
        if !shown.is_empty() {
            let is_wide = !has_errors && self.states.len() <= MOST_ACROSS;
            paragraphs.push(if is_wide { self.across(&shown) } else { self.down(&shown, level) });
        }
        paragraphs.extend(self.likeliest());
        paragraphs
    }

    fn state_table(&self) -> Table {
        let (hmm, description) = (&self.model.hmm, self.description);
        let chances = |values: &[f64]| values.iter().copied().map(chance).collect::<Vec<_>>();
        let durations = description.expected_durations.iter().map(|&steps| significant(steps, 4));
        let columns = [
            ("state", Some(self.states.clone())),
            ("density", hmm.ties().map(|ties| ties.iter().map(ToString::to_string).collect())),
            ("start", Some(chances(hmm.automaton().start()))),
            ("end", hmm.automaton().end().map(chances)),
            (
                "long-run share",
                description.stationary.as_ref().map(|shares| chances(&shares.to_vec())),
            ),
            ("mean duration", Some(durations.collect())),
        ];
        let columns: Vec<_> =
            columns.into_iter().filter_map(|(name, cells)| Some((name, cells?))).collect();
        let mut table = Table::new(columns.iter().map(|column| column.0));
        for state in 0..self.states.len().min(MOST_ROWS) {
            table.row(columns.iter().map(|column| &column.1[state]));
        }
        table
    }

    fn matrix(&self, corner: &str, matrix: ArrayView2<f64>) -> String {
        let names =
            || self.states.iter().map(String::as_str).chain(["(final)"]).take(matrix.nrows());
        let mut table = Table::new([corner].into_iter().chain(names()));
        for (name, row) in names().zip(matrix.outer_iter()) {
            table.row([name.to_owned()].into_iter().chain(row.iter().copied().map(chance)));
        }
        table.to_string()
    }

    fn column_names(&self, figure: &Figure) -> Vec<&str> {
        figure.columns.iter().map(|&column| self.description.columns[column].0.as_str()).collect()
    }

    /// `mean of x`, `transition to 1` or `probability of A`.
    fn title(&self, figure: &Figure) -> String {
        let is_move = figure.group == Group::Transitions;
        let columns = self.column_names(figure).join(" and ");
        let columns = if self.description.columns.len() > 1 { columns.as_str() } else { "" };
        match (&figure.of, columns) {
            (None, "") if figure.name == "zero" => "chance of zero".into(),
            (None, _) if figure.name == "zero" => format!("chance of zero {columns}"),
            (Some(number), _) if figure.name == "weight" => format!("component {number} weight"),
            (None, "") => figure.name.clone(),
            (None, _) if figure.name.contains(" of ") => format!("{} for {columns}", figure.name),
            (None, _) => format!("{} of {columns}", figure.name),
            (Some(to), "") if is_move => format!("{} to {to}", figure.name),
            (Some(to), _) if is_move => format!("{} of {columns} on moving to {to}", figure.name),
            (Some(of), "") => format!("{} of {of}", figure.name),
            (Some(of), _) => format!("{} of {of} in {columns}", figure.name),
        }
    }

    /// The figures of each title, in order of first appearance, the emission's first.
    fn by_title<'f>(&self, figures: &[&'f Figure]) -> IndexMap<String, Vec<&'f Figure>> {
        let mut titles = IndexMap::<_, Vec<_>>::new();
        figures
            .iter()
            .for_each(|&figure| titles.entry(self.title(figure)).or_default().push(figure));
        titles.sort_by_key(|_, figures| {
            matches!(figures[0].group, Group::Transitions | Group::Durations)
        });
        titles
    }

    /// A column for each state.
    fn across(&self, figures: &[&Figure]) -> String {
        let mut table =
            Table::new(["parameter"].into_iter().chain(self.states.iter().map(String::as_str)));
        let titles = self.by_title(figures);
        for (title, figures) in titles.iter().take(MOST_ROWS) {
            let cell = |state| {
                let own = figures
                    .iter()
                    .find(|figure| figure.states.contains(&state) || figure.states.is_empty());
                own.map_or("-".into(), |figure| significant(figure.value, DIGITS))
            };
            table.row([title.clone()].into_iter().chain((0..self.states.len()).map(cell)));
        }
        cut(&table, titles.len())
    }

    /// A row for each figure, with its interval if there is a level.
    fn down(&self, figures: &[&Figure], level: Option<f64>) -> String {
        let percent = level.map(|level| format!("{}%", (1e8 * level).round() / 1e6));
        let limits =
            percent.iter().flat_map(|own| ["error".into(), format!("{own} from"), "to".into()]);
        let mut table = Table::new(
            ["parameter", "state", "estimate"].map(String::from).into_iter().chain(limits),
        );
        let titles = self.by_title(figures);
        let rows = titles
            .iter()
            .flat_map(|(title, figures)| figures.iter().map(move |figure| (title, figure)));
        for (title, figure) in rows.take(MOST_ROWS) {
            let states: Vec<_> =
                figure.states.iter().map(|&state| self.states[state].as_str()).collect();
            let states = if states.is_empty() { "all".into() } else { states.join(",") };
            let mut cells = vec![title.clone(), states, significant(figure.value, DIGITS)];
            match figure.uncertainty {
                Some(Ok(own)) => cells.extend([
                    significant(own.error, 4),
                    significant(own.lower, DIGITS),
                    significant(own.upper, DIGITS),
                ]),
                Some(Err(why)) => {
                    cells.extend(["-".into(), "-".into(), "-".into(), why.to_string()])
                }
                None => {}
            }
            table.row(cells);
        }
        cut(&table, figures.len())
    }

    /// Whether a figure is the chance of one symbol in a large alphabet.
    fn is_of_many(&self, figure: &Figure) -> bool {
        let alphabet = self.model.alphabet(figure.columns.first().copied().unwrap_or(0));
        figure.name == "probability" && alphabet.is_some_and(|symbols| symbols.len() > LIKELIEST.0)
    }

    fn likeliest(&self) -> Option<String> {
        let mut many: Vec<_> =
            self.description.figures.iter().filter(|figure| self.is_of_many(figure)).collect();
        let mut table = Table::new(["state", "likeliest symbols"]);
        for own in many
            .chunk_by_mut(|a, b| (&a.states, &a.columns) == (&b.states, &b.columns))
            .take(MOST_ROWS)
        {
            own.sort_by(|a, b| b.value.total_cmp(&a.value));
            let symbols: Vec<_> =
                own.iter().take(LIKELIEST.1).filter_map(|figure| figure.of.as_deref()).collect();
            let state = own[0].states.first().map_or("", |&state| &self.states[state]);
            table.row([state, &symbols.join(" ")]);
        }
        (!many.is_empty()).then(|| table.to_string())
    }
}

/// A table that should have had so many rows.
fn cut(table: &Table, rows: usize) -> String {
    match rows.saturating_sub(MOST_ROWS) {
        0 => table.to_string(),
        more => format!("{table}\n… and {more} more, which --json lists"),
    }
}

/// Headings beside their texts.
pub fn facts(rows: impl IntoIterator<Item = (impl AsRef<str>, String)>) -> String {
    let mut table = Table::default();
    for (heading, text) in rows {
        table.row([heading.as_ref(), &text]);
    }
    table.to_string()
}
