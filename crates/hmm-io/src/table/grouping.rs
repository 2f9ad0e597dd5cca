//! Grouping rows into sequences, and ordering each by time.

use std::cell::LazyCell;

use super::body::Table;
use super::clock::Clock;
use super::gaps::even_step;
use super::roles::{COUNTER_LENGTH, Roles};
use crate::error::quoted;
use crate::{Options, Result, Symbols};

/// Rows are taken for several series once one in this many repeats the time of another.
const CROWDED: usize = 10;

/// Numbers go one way if at most one step in this many goes the other.
const ONE_WAY: usize = 5;

/// The rows of each sequence.
#[derive(Clone)]
pub(super) struct Grouping {
    /// The columns that tell the sequences apart.
    pub keys: Vec<usize>,
    /// In order of first appearance.
    pub sequences: Vec<Vec<u32>>,
}

impl Grouping {
    /// Groups by the likeliest id that is more than a row number, keeping the rows' order.
    pub fn find(
        table: &Table,
        roles: &Roles,
        clock: Option<&Clock>,
        options: &Options,
    ) -> Result<Self> {
        let rows = table.lines.len();
        let whole = Self { keys: Vec::new(), sequences: vec![(0..rows as u32).collect()] };
        let is_told = options.sequence_column.is_some();
        let is_row_number = |count: usize| !is_told && CROWDED * count > (CROWDED - 1) * rows;
        let mut ids: Vec<_> = roles.ids.iter().copied().chain(roles.group).collect();
        ids.retain(|&id| !is_row_number(table.columns[id].symbols().names.len()));
        for (at, &id) in ids.iter().enumerate() {
            let grouping =
                whole.split_by(table, id).refined(table, &ids[at + 1..], roles.label, clock);
            if is_row_number(grouping.sequences.len()) {
                continue;
            }
            return match table.columns[id]
                .symbols()
                .codes
                .iter()
                .position(|&code| code == Symbols::MISSING)
            {
                Some(row) => Err(table.error(
                    row,
                    id,
                    "the row has no id; give every row that of its sequence",
                )),
                None => Ok(grouping),
            };
        }
        let by_times = clock.and_then(|clock| whole.by_times(table, roles, clock, options));
        Ok(by_times.or_else(|| whole.by_blocks(table, roles, options)).unwrap_or(whole))
    }

    fn split_by(&self, table: &Table, column: usize) -> Self {
        let symbols = table.columns[column].symbols();
        let code = |row: &u32| symbols.codes[*row as usize];
        let mut sequences = Vec::new();
        for mut rows in self.sequences.iter().cloned() {
            rows.sort_by_key(code);
            sequences.extend(rows.chunk_by(|a, b| code(a) == code(b)).map(<[u32]>::to_vec));
        }
        sequences.sort_unstable_by_key(|rows| rows[0]);
        Self { keys: [&self.keys[..], &[column]].concat(), sequences }
    }

    /// Where ids start again for each subject or class, a sequence is named by both.
    fn refined(
        mut self,
        table: &Table,
        ids: &[usize],
        label: Option<usize>,
        clock: Option<&Clock>,
    ) -> Self {
        for &column in ids.iter().chain(&label) {
            if !clock.map_or_else(|| !self.is_in_blocks(), |clock| self.is_crowded(clock)) {
                break;
            }
            let finer = self.split_by(table, column);
            let is_better = match clock {
                Some(clock) => finer.repeats(clock) < self.repeats(clock),
                None => finer.is_in_blocks(),
            };
            if is_better {
                self = finer;
            }
        }
        self
    }

    /// Whether each sequence's rows lie together.
    fn is_in_blocks(&self) -> bool {
        self.sequences
            .iter()
            .all(|rows| (rows[rows.len() - 1] - rows[0]) as usize + 1 == rows.len())
    }

    /// Groups by a column of text, beside numbers, in which each entry has one long run.
    fn by_blocks(&self, table: &Table, roles: &Roles, options: &Options) -> Option<Self> {
        let is_text = |&column: &usize| table.columns[column].numbers().is_none();
        if !options.columns.is_empty() || roles.observed.iter().all(is_text) {
            return None;
        }
        let has_long_runs = |&column: &usize| {
            let Symbols { names, codes } = &*table.columns[column].symbols();
            let runs = codes.chunk_by(u32::eq).count();
            let is_complete = !codes.contains(&Symbols::MISSING);
            is_complete && runs == names.len() && (2..=codes.len() / COUNTER_LENGTH).contains(&runs)
        };
        let column = roles.observed.iter().copied().filter(is_text).find(has_long_runs)?;
        Some(self.split_by(table, column))
    }

    /// Groups by a column of text that tells apart the rows which share a time, or that makes
    /// uneven times even.
    fn by_times(
        &self,
        table: &Table,
        roles: &Roles,
        clock: &Clock,
        options: &Options,
    ) -> Option<Self> {
        let repeats = self.repeats(clock);
        let is_crowded = is_crowded(repeats, clock.times.len());
        let is_uneven = LazyCell::new(|| even_step(self.gaps(clock)).is_none());
        let is_better = |finer: &Self| match is_crowded {
            true => CROWDED * finer.repeats(clock) < repeats,
            false => finer.is_regular(clock),
        };
        let is_needed = |column: &usize| {
            roles.observed.contains(column)
                && (roles.observed.len() == 1 || !options.columns.is_empty())
        };
        let text =
            (0..table.columns.len()).filter(|&column| table.columns[column].numbers().is_none());
        let groupings = text
            .filter(|column| {
                !roles.time.contains(column) && !roles.unused.contains(column) && !is_needed(column)
            })
            .filter(|_| is_crowded || *is_uneven)
            .map(|column| self.split_by(table, column));
        groupings
            .filter(|finer| 2 * finer.sequences.len() <= table.lines.len() && is_better(finer))
            .min_by_key(|finer| finer.sequences.len())
    }

    fn sorted_times(&self, clock: &Clock) -> impl Iterator<Item = Vec<f64>> {
        self.sequences.iter().map(|rows| {
            let mut times: Vec<f64> = rows.iter().map(|&row| clock.times[row as usize]).collect();
            times.sort_by(f64::total_cmp);
            times
        })
    }

    /// The times between each sequence's successive rows.
    fn gaps(&self, clock: &Clock) -> Vec<f64> {
        let gaps_of = |times: Vec<f64>| (1..times.len()).map(move |at| times[at] - times[at - 1]);
        self.sorted_times(clock).flat_map(gaps_of).collect()
    }

    /// Whether nearly every row follows the one before it by the same step.
    fn is_regular(&self, clock: &Clock) -> bool {
        let gaps = self.gaps(clock);
        let single = |step: f64| gaps.iter().filter(|&&gap| (gap / step).round() == 1.0).count();
        let step = even_step(gaps.clone()).filter(|_| gaps.len() >= COUNTER_LENGTH);
        step.is_some_and(|step| 5 * single(step) >= 4 * gaps.len())
    }

    /// How many rows have the time of an earlier row of their sequence.
    fn repeats(&self, clock: &Clock) -> usize {
        self.sorted_times(clock)
            .map(|times| times.windows(2).filter(|pair| pair[0] == pair[1]).count())
            .sum()
    }

    /// Whether too many rows share a time for that to be an accident.
    pub fn is_crowded(&self, clock: &Clock) -> bool {
        is_crowded(self.repeats(clock), clock.times.len())
    }

    /// Whether plain numbers behave as times do: they nearly always go one way, or else they are
    /// step numbers in any order, evenly spaced and none twice.
    pub fn follows(&self, clock: &Clock) -> bool {
        let (rises, falls) = self
            .sequences
            .iter()
            .map(|rows| directions(rows, clock))
            .fold((0, 0), |sum, next| (sum.0 + next.0, sum.1 + next.1));
        let are_step_numbers = || {
            let gaps = self.gaps(clock);
            !gaps.contains(&0.0) && even_step(gaps).is_some()
        };
        ONE_WAY * rises.min(falls) <= rises + falls || are_step_numbers()
    }

    /// Whether no sequence ever turns back in time, or none ever forward.
    pub fn is_monotonic(&self, clock: &Clock) -> bool {
        let directions = || self.sequences.iter().map(|rows| directions(rows, clock));
        directions().all(|(_, falls)| falls == 0) || directions().all(|(rises, _)| rises == 0)
    }

    /// Puts each sequence in order of time, which is that of `column`.
    pub fn sort(&mut self, table: &mut Table, column: usize, clock: &Clock) -> Result<()> {
        let time = |row: &u32| clock.times[*row as usize];
        let mut moved = false;
        for rows in &mut self.sequences {
            let (rises, falls) = directions(rows, clock);
            // In a file with the newest row first, so are rows that share a time.
            if falls > rises {
                rows.reverse();
            }
            rows.sort_by(|a, b| time(a).total_cmp(&time(b)));
            moved |= falls > 0;
        }
        if moved {
            table
                .notes
                .push(format!("put the rows in order of {}", quoted(&table.columns[column].name)));
        }
        let mut repeats = self
            .sequences
            .iter()
            .flat_map(|rows| rows.windows(2))
            .filter(|pair| time(&pair[0]) == time(&pair[1]));
        let Some(&[earlier, row]) = repeats.next() else { return Ok(()) };
        let (count, earlier) = (1 + repeats.count(), table.lines[earlier as usize]);
        if is_crowded(count, clock.times.len()) {
            let reason = format!(
                "{count} rows repeat a time, as this one does that of line {earlier}; name the \
                 column that tells the series apart with --sequence-column, or give --keep-rows \
                 to take the rows as they stand"
            );
            return Err(table.error(row as usize, column, reason));
        }
        let line = table.lines[row as usize];
        table.notes.push(format!(
            "line {line} has the time of line {earlier}; each such row ({count} in all) is a step \
             of its own"
        ));
        Ok(())
    }
}

fn is_crowded(repeats: usize, rows: usize) -> bool {
    repeats > 1 && CROWDED * repeats >= rows
}

/// How often time rises from one row to the next, and how often it falls.
fn directions(rows: &[u32], clock: &Clock) -> (usize, usize) {
    let steps = || {
        rows.windows(2).map(|pair| clock.times[pair[1] as usize] - clock.times[pair[0] as usize])
    };
    (steps().filter(|&step| step > 0.0).count(), steps().filter(|&step| step < 0.0).count())
}
