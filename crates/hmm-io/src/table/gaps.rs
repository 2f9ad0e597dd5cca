//! Steps that evenly spaced rows leave out.

use std::collections::HashSet;

use super::body::Table;
use super::clock::{Clock, Scale};
use crate::Result;
use crate::date::DAY;
use crate::error::counted;

/// Stands among a sequence's rows for a step that the file leaves out.
pub(super) const ABSENT: u32 = u32::MAX;

/// The most absent steps for each row, and the number that is allowed however few the rows.
const MAX_ABSENT_PER_ROW: usize = 10;
const MAX_ABSENT_ANYWAY: usize = 100_000;
/// A table wider than this is allowed fewer anyway, in proportion.
const WIDE: usize = 100;

/// How far off a whole number of steps a gap may be: clocks jitter, and a day may have 23 hours.
const JITTER: f64 = 0.1;

/// Adds [`ABSENT`] wherever the sequences, which are in order of the time in `column`, skip a step.
pub(super) fn fill(
    sequences: &mut [Vec<u32>],
    table: &mut Table,
    column: usize,
    clock: &Clock,
) -> Result<()> {
    let time = |row: u32| clock.times[row as usize];
    let pairs = || sequences.iter().flat_map(|rows| rows.windows(2));
    let gap = |pair: &[u32]| time(pair[1]) - time(pair[0]);
    let Some(step) = even_step(pairs().map(gap).filter(|&gap| gap > 0.0).collect()) else {
        return Ok(());
    };
    let skipped = |pair: &[u32]| ((gap(pair) / step).round() as usize).saturating_sub(1);
    if pairs().all(|pair| skipped(pair) == 0) {
        return Ok(());
    }
    let hours =
        (clock.scale == Scale::Seconds).then(|| OpeningHours::find(&clock.times, step)).flatten();
    let absent = |pair: &[u32]| match &hours {
        Some(hours) if skipped(pair) > 0 => hours.open_steps(time(pair[0]), time(pair[1])),
        _ => skipped(pair),
    };
    let total = pairs().map(absent).fold(0, usize::saturating_add);
    let Some(widest) = pairs().max_by_key(|pair| absent(pair)).filter(|_| total > 0) else {
        return Ok(());
    };
    let anyway = MAX_ABSENT_ANYWAY / table.columns.len().div_ceil(WIDE);
    if total > anyway.max(MAX_ABSENT_PER_ROW * clock.times.len()) {
        let reason = format!(
            "{} steps are absent before this row, and the limit is {MAX_ABSENT_PER_ROW} for each \
             row; correct the time, name separate recordings with --sequence-column, or give \
             --keep-rows",
            absent(widest)
        );
        return Err(table.error(widest[1] as usize, column, reason));
    }
    let line = table.lines[widest[1] as usize];
    table.notes.push(format!(
        "added {} as missing, with the longest gap before line {line}; --keep-rows adds none",
        counted(total, "absent step")
    ));
    for rows in sequences {
        let later = rows
            .windows(2)
            .flat_map(|pair| std::iter::repeat_n(ABSENT, absent(pair)).chain([pair[1]]));
        *rows = rows.iter().copied().take(1).chain(later).collect();
    }
    Ok(())
}

/// The commonest gap, if it makes up a third of them and nine in ten are multiples of it.
pub(super) fn even_step(mut gaps: Vec<f64>) -> Option<f64> {
    gaps.retain(|gap| gap.is_finite());
    gaps.sort_unstable_by(f64::total_cmp);
    let (mut rest, mut commonest) = (&gaps[..], &gaps[..0]);
    while let Some(&shortest) = rest.first() {
        let (alike, longer) =
            rest.split_at(rest.partition_point(|&gap| gap <= shortest * (1.0 + 2.0 * JITTER)));
        commonest = if alike.len() > commonest.len() { alike } else { commonest };
        rest = longer;
    }
    let step = *commonest.get(commonest.len() / 2)?;
    let is_multiple = |gap: &&f64| (*gap / step - (*gap / step).round().max(1.0)).abs() <= JITTER;
    (3 * commonest.len() >= gaps.len()
        && 10 * gaps.iter().filter(is_multiple).count() >= 9 * gaps.len())
    .then_some(step)
}

/// The times of day at which a market or an office has rows. Its nights, weekends and holidays are
/// not missing steps: there was nothing to observe.
struct OpeningHours {
    step: f64,
    /// Times of day, in steps.
    slots: HashSet<i64>,
}

impl OpeningHours {
    /// `None` unless some days of the week or some hours of the day never have a row.
    fn find(times: &[f64], step: f64) -> Option<Self> {
        const FRIDAY: usize = 1;
        const SATURDAY: usize = 2;
        const SUNDAY: usize = 3;
        if step > DAY * (1.0 + JITTER) {
            return None;
        }
        let (mut weekdays, mut hours) = ([false; 7], [false; 24]);
        for &time in times {
            weekdays[(day(time) as i64).rem_euclid(7) as usize] = true;
            hours[(time.rem_euclid(DAY) / 3600.0) as usize % 24] = true;
        }
        let (first, last) =
            (times.iter().copied().reduce(f64::min)?, times.iter().copied().reduce(f64::max)?);
        let week = |time: f64| ((day(time) - SATURDAY as f64) / 7.0).floor();
        let skips_weekend = week(first) < week(last)
            && !weekdays[SATURDAY]
            && !(weekdays[SUNDAY] && weekdays[FRIDAY]);
        let skips_weekday = last - first >= 28.0 * DAY && weekdays.contains(&false);
        let open_hours =
            hours.iter().filter(|&&open| open).count() as f64 * (step / 3600.0).max(1.0);
        let skips_nights = last - first >= DAY
            && open_hours <= if last - first >= 7.0 * DAY { 22.0 } else { 16.0 };
        let slots = || times.iter().map(|&time| slot(time, step)).collect();
        (skips_weekend || skips_weekday || skips_nights).then(|| Self { step, slots: slots() })
    }

    /// The steps between two rows of one day that fall within the hours.
    fn open_steps(&self, from: f64, to: f64) -> usize {
        let between = slot(from, self.step) + 1..slot(to, self.step);
        let is_countable = day(from) == day(to) && between.end - between.start <= DAY as i64;
        if is_countable { between.filter(|slot| self.slots.contains(slot)).count() } else { 0 }
    }
}

/// Days after the epoch, which was a Thursday.
fn day(time: f64) -> f64 {
    (time / DAY).floor()
}

fn slot(time: f64, step: f64) -> i64 {
    (time.rem_euclid(DAY) / step + JITTER).floor() as i64
}
