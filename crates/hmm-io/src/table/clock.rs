//! From a column of dates, times or step numbers to points on one line.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use jiff::civil::Date;

use super::body::Table;
use super::gaps::even_step;
use super::names::Meaning;
use super::roles::Roles;
use crate::date::{Convention, DAY, EPOCH, Moment};
use crate::error::quoted;
use crate::{Column, DateOrder, Options, Result, Symbols, Values};

/// The epoch's serial number in a spreadsheet, and the serial numbers of the years 1927 to 2173.
const SERIAL_EPOCH: f64 = 25_569.0;
const SERIALS: std::ops::Range<f64> = 1e4..1e5;
/// Unix times from 1973 to 2286, in seconds.
const UNIX_TIMES: std::ops::Range<f64> = 1e8..1e10;

const UNORDERED: &str = "correct it, or give --keep-rows to take the rows as they stand";

/// When each row happened.
pub(super) struct Clock {
    pub times: Vec<f64>,
    pub scale: Scale,
}

/// What times are measured in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scale {
    /// Seconds after the epoch, in local time.
    Seconds,
    Months,
    /// Numbers that may not be times at all, or that may start again as hours do.
    Plain,
}

/// A fault in the entry with this code.
struct Fault(usize, &'static str);

impl Clock {
    /// The times in the first of `roles.time`; `None` if it holds names such as `Mon` or `day 1`.
    pub fn read(table: &Table, roles: &Roles, options: &Options) -> Result<Option<Self>> {
        let column = roles.time[0];
        let meaning = roles.meanings[column];
        let is_date = meaning == Some(Meaning::Date) || options.date_column.is_some();
        let dates = match &table.columns[column].values {
            Values::Numbers(numbers) => return Ok(Some(Self::of_numbers(numbers, meaning))),
            Values::Symbols(dates) => dates,
        };
        let is_moment = |name: &&String| Moment::in_any_order(name).is_some();
        if !is_date && !dates.names.iter().take(2).any(|name| is_moment(&name)) {
            return Ok(None);
        }
        let clock =
            Self::of_text(&dates.names, options.date_order).map_err(|Fault(code, reason)| {
                let row = dates.codes.iter().position(|&found| found as usize == code).unwrap_or(0);
                let cure =
                    if reason.contains(';') { String::new() } else { format!("; {UNORDERED}") };
                table.error(row, column, format!("{} {reason}{cure}", quoted(&dates.names[code])))
            })?;
        let time = |&code: &u32| clock.times.get(code as usize).copied().unwrap_or(f64::NAN);
        Ok(Some(Self { times: dates.codes.iter().map(time).collect(), ..clock }))
    }

    /// Refuses a row without a time.
    pub fn check_complete(&self, table: &Table, column: usize) -> Result<()> {
        let row = self.times.iter().position(|time| time.is_nan());
        row.map_or(Ok(()), |row| {
            Err(table.error(row, column, format!("the row has no date or time; {UNORDERED}")))
        })
    }

    /// Under a name for dates, numbers may be 20240131, a spreadsheet's serials or Unix times.
    fn of_numbers(numbers: &[f64], meaning: Option<Meaning>) -> Self {
        let all_in = |range: std::ops::Range<f64>, unit: f64| {
            numbers.iter().all(|number| range.contains(&(number / unit)))
        };
        let is_date = matches!(meaning, Some(Meaning::Date | Meaning::Month | Meaning::Day));
        let compact = |number: &f64| Some(Moment::in_any_order(&number.to_string())?.seconds());
        if is_date
            && (all_in(1e5..3e5, 1.0) || all_in(1e7..3e7, 1.0))
            && let Some(times) = numbers.iter().map(compact).collect()
        {
            return Self::of_seconds(times);
        }
        if is_date && all_in(SERIALS, 1.0) {
            return Self::of_seconds(
                numbers
                    .iter()
                    .map(|serial| ((serial - SERIAL_EPOCH) * DAY * 1e3).round() / 1e3)
                    .collect(),
            );
        }
        match [1.0, 1e3, 1e6, 1e9].into_iter().find(|&unit| all_in(UNIX_TIMES, unit)) {
            Some(unit) => Self::of_seconds(numbers.iter().map(|number| number / unit).collect()),
            None => Self { times: numbers.to_vec(), scale: Scale::Plain },
        }
    }

    /// Dates on one day of the month, or on its last, are counted in months, which makes them even.
    fn of_seconds(times: Vec<f64>) -> Self {
        let Some(first) = times.first().and_then(|&first| date_of(first)) else {
            return Self { times, scale: Scale::Plain };
        };
        let month = |&time: &f64| {
            let date =
                date_of(time).filter(|_| time.rem_euclid(DAY) == times[0].rem_euclid(DAY))?;
            let is_last = |date: Date| date.day() == date.days_in_month();
            let is_aligned = date.day() == first.day() || is_last(date) && is_last(first);
            is_aligned.then(|| 12.0 * f64::from(date.year()) + f64::from(date.month()))
        };
        match times.iter().map(month).collect() {
            Some(times) => Self { times, scale: Scale::Months },
            None => Self { times, scale: Scale::Seconds },
        }
    }

    /// Reads all dates in the one order of day and month that suits them.
    fn of_text(dates: &[String], order: Option<DateOrder>) -> Result<Self, Fault> {
        let open = dates
            .iter()
            .take(2)
            .position(|date| Moment::in_any_order(date).is_some_and(|moment| moment.by_order));
        let orders = match (order, open) {
            (Some(order), _) => vec![order],
            (None, None) => vec![DateOrder::DayFirst],
            // Nobody who puts the month first writes points.
            (None, Some(at))
                if dates[at].split(' ').next().is_some_and(|day| day.matches('.').count() == 2) =>
            {
                vec![DateOrder::DayFirst, DateOrder::YearFirst]
            }
            (None, Some(_)) => DateOrder::ALL.to_vec(),
        };
        let (mut readings, mut furthest) = (Vec::new(), 0);
        for order in orders {
            match Self::in_order(dates, order) {
                Ok(clock) => readings.push(clock),
                Err(at) => furthest = furthest.max(at),
            }
        }
        if readings.is_empty() {
            return Err(Fault(furthest, "is not a date or time like the rest"));
        }
        most_even(readings).ok_or(Fault(
            open.unwrap_or(0),
            "may have the day or the month first; give --date-order dmy or --date-order mdy",
        ))
    }

    /// Fails with the place of the first entry that is no date.
    fn in_order(dates: &[String], order: DateOrder) -> Result<Self, usize> {
        let mut convention = Convention::new(order);
        let first = dates.first().and_then(|date| convention.parse(date)).ok_or(0_usize)?;
        if first.short_year {
            let years =
                dates.iter().filter_map(|date| Some(convention.parse(date)?.day?.year() % 100));
            convention.first_year = first_year(&years.collect());
        }
        let (mut times, mut offset) = (Vec::with_capacity(dates.len()), f64::NEG_INFINITY);
        let mut latest = None;
        for (at, date) in dates.iter().enumerate() {
            let moment = convention
                .parse_after(date, &mut latest)
                .filter(|moment| moment.day.is_some() == first.day.is_some())
                .ok_or(at)?;
            times.push(moment.seconds());
            offset = offset.max(moment.offset);
        }
        // With the largest offset, local midnight stays on its own day in summer and in winter.
        times.iter_mut().for_each(|time| *time += offset);
        Ok(if first.day.is_some() {
            Self::of_seconds(times)
        } else {
            Self { times, scale: Scale::Plain }
        })
    }

    /// How many steps are absent for each that is there; infinite if the times lie on no grid.
    fn sparseness(&self) -> f64 {
        let mut times = self.times.clone();
        times.sort_unstable_by(f64::total_cmp);
        times.dedup();
        let gaps: Vec<_> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
        if gaps.is_empty() {
            return 0.0;
        }
        let (span, count) = (times[times.len() - 1] - times[0], gaps.len() as f64);
        even_step(gaps).map_or(f64::INFINITY, |step| (span / step).round().max(count) / count - 1.0)
    }

    fn ranking(&self) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.times.len()).collect();
        rows.sort_by(|&a, &b| self.times[a].total_cmp(&self.times[b]));
        rows
    }
}

/// The reading whose times are clearly the most evenly spaced: 01/04, 01/07 and 01/10 of each year
/// are quarters. Equally even readings will do if they order the rows alike.
fn most_even(mut readings: Vec<Clock>) -> Option<Clock> {
    /// Weekends and holidays leave fewer absent steps than this for each that is there.
    const NEARLY_FULL: f64 = 0.6;
    const CLEARLY: f64 = 4.0;
    if readings.len() == 1 {
        return readings.pop();
    }
    let mut scored: Vec<_> =
        readings.into_iter().map(|clock| (clock.sparseness(), clock)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (least, best) = scored.pop()?;
    let is_beaten = |(sparseness, other): &(f64, Clock)| {
        let is_same = *sparseness == least
            && (least == 0.0 || other.scale == best.scale)
            && other.ranking() == best.ranking();
        is_same || least <= NEARLY_FULL && *sparseness > CLEARLY * least
    };
    scored.iter().all(is_beaten).then_some(best)
}

/// The first of some two-digit years: the one after the longest stretch without any.
fn first_year(years: &BTreeSet<i16>) -> i16 {
    let before = years.iter().cycle().skip(years.len().saturating_sub(1));
    let first =
        years.iter().zip(before).max_by_key(|&(year, before)| (year - before).rem_euclid(100));
    let first = first.map_or(0, |(&year, _)| year);
    let wraps = years.first() != Some(&first);
    first + if wraps || first >= 50 { 1900 } else { 2000 }
}

fn date_of(seconds: f64) -> Option<Date> {
    EPOCH.checked_add(SignedDuration::try_from_secs_f64((seconds / DAY).floor() * DAY).ok()?).ok()
}

/// One column of dates out of a year or a date and the columns that refine it.
pub(super) fn join(table: &Table, roles: &Roles) -> Column {
    let parts =
        || roles.time.iter().map(|&column| (&table.columns[column], roles.meanings[column]));
    let date = |row: usize| {
        let (mut date, mut lacks_minutes) = (String::new(), false);
        for (column, meaning) in parts() {
            let text = column.text(row)?;
            let is_bare = text.bytes().all(|byte| byte.is_ascii_digit());
            let (mark, digits) = match meaning {
                _ if date.is_empty() => ("", 0),
                Some(Meaning::Quarter) if is_bare => ("Q", 1),
                Some(Meaning::Week) if is_bare => ("-W", 2),
                Some(Meaning::Quarter | Meaning::Week | Meaning::Month | Meaning::Day) => ("-", 2),
                Some(Meaning::Minute | Meaning::Second) => (":", 2),
                _ => (" ", 2),
            };
            lacks_minutes = meaning == Some(Meaning::Hour) && is_bare;
            date.extend([mark, if is_bare && text.len() < digits { "0" } else { "" }, &text]);
        }
        Some(if lacks_minutes { date + ":00" } else { date })
    };
    let name: Vec<_> = parts().map(|(column, _)| column.name.as_str()).collect();
    Column::of_symbols(name.join(" "), (0..table.lines.len()).map(date).collect::<Symbols>())
}
