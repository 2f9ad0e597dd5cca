//! Tables as people save them.
//!
//! The first rows decide the [`separator`], the [`layout`] and the columns' [`roles`]. The [`body`]
//! is then read in one pass, and its rows are put into sequences by [`grouping`] and [`gaps`].

mod body;
mod cells;
mod clock;
mod gaps;
mod grouping;
mod header;
mod layout;
mod names;
mod observed;
mod roles;
mod sample;
mod separator;
mod sink;
mod spelling;

use std::collections::HashSet;

pub use body::MAX_ROW_BYTES;
use body::{Body, Table};
use cells::SPACES;
use clock::{Clock, Scale};
use grouping::Grouping;
use layout::Layout;
use names::Meaning;
use roles::Roles;
use sample::Kind;
use separator::Cut;

use crate::error::quoted;
use crate::source::{Text, numbered_lines};
use crate::{Column, Dataset, Error, Format, Options, Result, Sequence, Values};

/// The lines that are enough to judge a table by, however wide.
const HEAD_LINES: usize = 8;

/// The most columns of whole numbers, with no header, that are taken for a table and not for a
/// sequence on each line.
const NARROW: usize = 4;

/// Words that each come this often on average are a small vocabulary.
const REPEATS: usize = 10;

pub(crate) fn read(mut text: Text, options: &Options) -> Result<Dataset> {
    while !text.is_last()
        && text.window().len() <= MAX_ROW_BYTES
        && numbered_lines(text.window()).nth(HEAD_LINES).is_none()
    {
        text.advance(0)?;
    }
    let head = text.whole_lines();
    let layout = Layout::find(head, Cut::find(head, options.decimal).separator, options.header)?;
    let named = layout.header.is_some();
    let options = &options.matched_to(if named { &layout.names } else { &[] });
    let mut roles = Roles::assign(&layout, options)?;
    let mut table = Body::new(layout, &roles, options)?.read(text)?;
    spelling::unify(&mut table, &roles, options);
    if roles.time.len() > 1 {
        let joined = clock::join(&table, &roles);
        roles.unused.append(&mut roles.time);
        roles.time.push(table.columns.len());
        roles.meanings.push(Some(Meaning::Date));
        table.columns.push(joined);
    }
    let (grouping, ordered_by) = arrange(&mut table, &mut roles, options)?;
    let time_column = ordered_by.map(|column| table.columns[column].name.clone());
    let keeps_rows = options.keep_rows;
    Ok(Dataset { named, time_column, keeps_rows, ..assemble(table, &roles, &grouping) })
}

/// Whether a text is a table, and not a sequence of symbols on each line.
pub(crate) fn is_table(head: &str) -> bool {
    let cut = Cut::find(head, None);
    let Ok(layout) = Layout::find(head, cut.separator, None) else { return false };
    if cut.rows.len() == 1 && cut.width > NARROW {
        return false;
    }
    let has_header = layout.header.is_some();
    let is_narrow =
        cut.agreeing == cut.rows.len() && cut.width <= NARROW && cut.rows.len() > cut.width;
    if !layout.kinds.iter().any(|kind| kind.is_value()) {
        // Among words, a header shows only by never coming again where the rest often do.
        let distinct: HashSet<_> = layout.sample(0).cells().collect();
        let is_repetitive = REPEATS * distinct.len() <= layout.rows.len();
        return has_header
            && is_narrow
            && (is_repetitive || cut.width > 1 && cut.separator != SPACES);
    }
    let is_measured = |column: usize| match layout.kinds[column] {
        Kind::Number => layout.sample(column).whole_numbers().is_none(),
        kind => kind.is_value(),
    };
    is_narrow
        || has_header && 2 * cut.agreeing > cut.rows.len()
        || (0..layout.kinds.len()).any(is_measured)
}

/// Groups and orders the rows, settles which columns are observed, and adds absent steps. Also
/// gives the column that ordered them, if one did.
fn arrange(
    table: &mut Table,
    roles: &mut Roles,
    options: &Options,
) -> Result<(Grouping, Option<usize>)> {
    let is_ordered = !roles.time.is_empty() && !options.keep_rows;
    let mut clock = if is_ordered { Clock::read(table, roles, options)? } else { None };
    let mut grouping = Grouping::find(table, roles, clock.as_ref(), options)?;
    if let Some(found) = &clock
        && !orders_rows(found, &grouping, table, roles, options)?
    {
        clock = None;
        grouping = Grouping::find(table, roles, None, options)?;
    }
    if let (None, true, Some(&column)) = (&clock, is_ordered, roles.time.first()) {
        let name = quoted(&table.columns[column].name);
        table.notes.push(format!(
            "column {name} gives no order of time, so the rows are taken as they stand"
        ));
    }
    if let Some(clock) = &clock {
        clock.check_complete(table, roles.time[0])?;
        grouping.sort(table, roles.time[0], clock)?;
    }
    if options.columns.is_empty() {
        observed::narrow(roles, table, &grouping);
    }
    if let Some(clock) = &clock {
        gaps::fill(&mut grouping.sequences, table, roles.time[0], clock)?;
    }
    Ok((grouping, clock.map(|_| roles.time[0])))
}

/// Whether the column that was taken for times proves to order the rows. If not, it is an
/// observation (`T` for temperature), or it goes round and is only carried along (`hour`).
fn orders_rows(
    clock: &Clock,
    grouping: &Grouping,
    table: &Table,
    roles: &mut Roles,
    options: &Options,
) -> Result<bool> {
    let (column, meaning) = (roles.time[0], roles.meanings[roles.time[0]]);
    if options.date_column.is_some()
        || clock.scale != Scale::Plain
        || matches!(meaning, Some(Meaning::Year | Meaning::Date))
    {
        return Ok(true);
    }
    if meaning.is_some_and(Meaning::is_part) || table.columns[column].numbers().is_none() {
        return Ok(grouping.is_monotonic(clock) && !grouping.is_crowded(clock));
    }
    if grouping.follows(clock) {
        return Ok(true);
    }
    if meaning == Some(Meaning::Time) {
        let reason = "it is named as times are, but is in no order; sort the rows by it with \
                      --date-column, observe it with --columns, or give --keep-rows";
        return Err(Error::new(reason).in_column(&table.columns[column].name));
    }
    roles.time.clear();
    if options.columns.is_empty() && !roles.extras.contains(&column) {
        roles.observed.push(column);
        roles.observed.sort_unstable();
    }
    Ok(false)
}

fn assemble(mut table: Table, roles: &Roles, grouping: &Grouping) -> Dataset {
    let sequences = describe(&table, roles, grouping);
    let names = |columns: &[usize]| {
        columns
            .iter()
            .map(|&column| table.columns[column].name.as_str())
            .collect::<Vec<_>>()
            .join("/")
    };
    let id_column = (!grouping.keys.is_empty()).then(|| names(&grouping.keys));
    if grouping.keys.len() > 1 {
        table.notes.push(format!("a sequence is named by {}", quoted(&names(&grouping.keys))));
    }
    // An id that is a row number is carried to the output as a date is.
    let carried = roles.time.first().or(roles.ids.first().filter(|id| !grouping.keys.contains(id)));
    let wanted: Vec<usize> = roles
        .observed
        .iter()
        .chain(&roles.extras)
        .chain(carried)
        .chain(&roles.label)
        .copied()
        .collect();
    let mut columns = take(&mut table.columns, &wanted);
    let rows = grouping.sequences.concat();
    if !rows.iter().copied().eq(0..table.lines.len() as u32) {
        columns.iter_mut().for_each(|column| column.values = column.values.select(&rows));
        table.lines =
            rows.iter().map(|&row| table.lines.get(row as usize).copied().unwrap_or(0)).collect();
    }
    let row_labels = roles.label.and_then(|_| columns.pop());
    let dates = carried.and_then(|_| columns.pop());
    let extras = columns.split_off(roles.observed.len());
    let Table { lines, notes, .. } = table;
    Dataset {
        format: Format::Table,
        columns,
        extras,
        sequences,
        id_column,
        dates,
        row_labels,
        lines,
        notes,
        ..Dataset::default()
    }
}

/// Moves columns out, and copies only one that is wanted again.
fn take(columns: &mut [Column], wanted: &[usize]) -> Vec<Column> {
    let mut uses = vec![0; columns.len()];
    wanted.iter().for_each(|&column| uses[column] += 1);
    let take = |&column: &usize| {
        uses[column] -= 1;
        let Column { name, values } = &mut columns[column];
        let values = if uses[column] > 0 {
            values.clone()
        } else {
            std::mem::replace(values, Values::Numbers(Vec::new()))
        };
        Column { name: name.clone(), values }
    };
    wanted.iter().map(take).collect()
}

/// Each sequence's rows, id, label and group.
fn describe(table: &Table, roles: &Roles, grouping: &Grouping) -> Vec<Sequence> {
    let mut sequences = Sequence::from_lengths(grouping.sequences.iter().map(Vec::len));
    for (sequence, rows) in sequences.iter_mut().zip(&grouping.sequences) {
        let common = |column: usize| {
            let present = rows.iter().filter(|&&row| row != gaps::ABSENT);
            let mut entries = present.filter_map(|&row| table.columns[column].text(row as usize));
            entries.next().filter(|first| entries.all(|entry| entry == *first)).map(String::from)
        };
        let id: Vec<_> = grouping
            .keys
            .iter()
            .filter_map(|&key| table.columns[key].text(rows[0] as usize))
            .collect();
        sequence.id = (!id.is_empty()).then(|| id.join("/"));
        (sequence.label, sequence.group) =
            (roles.label.and_then(common), roles.group.and_then(common));
    }
    sequences
}

/// The line and the cells of each row that is not empty, as they stand.
pub(crate) fn records(
    text: &str,
    separator: u8,
) -> impl Iterator<Item = (usize, Vec<std::borrow::Cow<'_, str>>)> {
    sample::rows(text, separator).map(|row| (row.record.line, row.cells))
}
