//! One date or time, as people write it.

use jiff::civil::{Date, ISOWeekDate, Weekday, date};

use crate::DateOrder;

/// Seconds in a day.
pub(crate) const DAY: f64 = 86_400.0;

/// The day that times are counted from.
pub(crate) const EPOCH: Date = date(1970, 1, 1);

/// Each month's names in English, German, French and Spanish. Three letters of one are enough.
const MONTHS: [&str; 12] = [
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
];
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const FILLERS: [&str; 11] = ["st", "nd", "rd", "th", "of", "de", "at", "t", "年", "月", "日"];
const MAX_TOKENS: usize = 3;

/// What a date leaves to convention.
#[derive(Clone, Copy)]
pub(crate) struct Convention {
    pub order: DateOrder,
    /// The first of the hundred years that two digits can mean.
    pub first_year: i16,
}

/// A date, a time of day, or both.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Moment {
    pub day: Option<Date>,
    /// Seconds after midnight, if a time is given.
    pub time: Option<f64>,
    /// Seconds ahead of UTC.
    pub offset: f64,
    /// Whether [`Convention::order`] was used.
    pub by_order: bool,
    /// Whether [`Convention::first_year`] was used.
    pub short_year: bool,
}

#[derive(Clone, Copy)]
enum Token {
    /// A value and its number of digits.
    Digits(i32, usize),
    Month(i32),
    /// The letter before a quarter, month or week, in lower case.
    Period(u8),
}

impl Convention {
    pub fn new(order: DateOrder) -> Self {
        Self { order, first_year: 1969 }
    }

    pub fn parse(self, text: &str) -> Option<Moment> {
        self.parse_after(text, &mut None)
    }

    /// As [`parse`](Self::parse), remembering the latest day's text, which the next rows often share.
    pub fn parse_after<'a>(
        self,
        text: &'a str,
        latest: &mut Option<(&'a str, Moment)>,
    ) -> Option<Moment> {
        let (day, time) = split_time(text);
        let mut moment = match *latest {
            _ if day.is_empty() && !time.is_empty() => Moment::default(),
            Some((known, moment)) if known == day => moment,
            _ => latest.insert((day, self.day(day)?)).1,
        };
        if !time.is_empty() {
            let (seconds, offset) = time_of_day(time)?;
            (moment.time, moment.offset) = (Some(seconds), offset);
        }
        Some(moment)
    }

    fn day(self, text: &str) -> Option<Moment> {
        use Token::{Digits, Month, Period};
        let (tokens, count) = tokens(text)?;
        let mut by_order = false;
        let (year, month, day) = match tokens[..count] {
            [year @ Digits(_, 4), Digits(month, 1 | 2) | Month(month), Digits(day, 1 | 2)]
            | [Digits(day, 1 | 2), Month(month), year]
            | [Month(month), Digits(day, 1 | 2), year] => (year, month, day),
            [first @ Digits(a, 1 | 2), Digits(b, 1 | 2), last @ Digits(c, _)] => {
                by_order = true;
                match self.order {
                    DateOrder::DayFirst => (last, b, a),
                    DateOrder::MonthFirst => (last, a, b),
                    DateOrder::YearFirst => (first, b, c),
                }
            }
            [year, Period(b'q'), Digits(quarter, 1)]
            | [Period(b'q'), Digits(quarter, 1), year]
            | [Digits(quarter, 1), Period(b'q'), year] => (year, 3 * quarter - 2, 1),
            [Digits(year, 4), Period(b'w'), Digits(week, 1 | 2)] => {
                let monday = ISOWeekDate::new(year as i16, week as i8, Weekday::Monday).ok()?;
                return Some(Moment { day: Some(monday.date()), ..Moment::default() });
            }
            [year @ Digits(_, 4), Period(b'm'), Digits(month, 1 | 2)]
            | [year @ Digits(_, 4), Digits(month, 1 | 2) | Month(month)]
            | [Digits(month, 1 | 2), year @ Digits(_, 4)]
            | [Month(month), year] => (year, month, 1),
            [Digits(all, 8)] => (Digits(all / 10_000, 4), all / 100 % 100, all % 100),
            [Digits(all, 6)] => (Digits(all / 100, 4), all % 100, 1),
            [year @ Digits(_, 4)] => (year, 1, 1),
            _ => return None,
        };
        let (year, short_year) = match year {
            Digits(year, 4) => (year as i16, false),
            Digits(year, 2) => {
                (self.first_year + (year as i16 - self.first_year).rem_euclid(100), true)
            }
            _ => return None,
        };
        let day = Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()?;
        Some(Moment { day: Some(day), by_order, short_year, ..Moment::default() })
    }
}

impl Moment {
    /// The moment under the first order in which the text is one.
    pub fn in_any_order(text: &str) -> Option<Self> {
        DateOrder::ALL.into_iter().find_map(|order| Convention::new(order).parse(text))
    }

    /// Seconds after the epoch, in UTC.
    pub fn seconds(&self) -> f64 {
        let midnight = self.day.map_or(0, |day| day.duration_since(EPOCH).as_secs());
        midnight as f64 + self.time.unwrap_or(0.0) - self.offset
    }
}

/// Cuts a text before the hour of its time of day.
fn split_time(text: &str) -> (&str, &str) {
    let Some(colon) = text.bytes().position(|byte| byte == b':') else { return (text, "") };
    let hour = text[..colon].bytes().rev().take_while(u8::is_ascii_digit).count();
    // A colon after more than two digits is that of 1959:Q1.
    if hour > 2 { (text, "") } else { text.split_at(colon - hour) }
}

fn tokens(mut text: &str) -> Option<([Token; MAX_TOKENS], usize)> {
    let (mut tokens, mut count) = ([Token::Month(0); MAX_TOKENS], 0);
    while let Some(&first) = text.as_bytes().first() {
        let token = if first.is_ascii_digit() {
            let length = text.len();
            Token::Digits(digits(&mut text)?, length - text.len())
        } else if b" -/.,:_'".contains(&first) {
            text = &text[1..];
            continue;
        } else {
            let (word, rest) =
                text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
            text = rest;
            if FILLERS.iter().any(|filler| word.eq_ignore_ascii_case(filler)) {
                continue;
            }
            let word = word.to_lowercase();
            let is_among = |names: &str| {
                word.len() >= 3 && names.split(' ').any(|name| name.starts_with(&word))
            };
            match MONTHS.iter().position(|names| is_among(names)) {
                Some(month) => Token::Month(month as i32 + 1),
                None if is_among(WEEKDAYS) => continue,
                None if word.len() == 1 => Token::Period(word.as_bytes()[0]),
                None => return None,
            }
        };
        *tokens.get_mut(count)? = token;
        count += 1;
    }
    Some((tokens, count))
}

/// Takes one to eight digits off the front of a text.
fn digits(text: &mut &str) -> Option<i32> {
    let length = text.bytes().take_while(u8::is_ascii_digit).count();
    let digits = (1..=8).contains(&length).then(|| &text[..length])?;
    *text = &text[length..];
    Some(digits.bytes().fold(0, |value, digit| 10 * value + i32::from(digit - b'0')))
}

/// Takes a colon and a number below 61 (a leap second is 60) off the front of a text.
fn sixtieths(text: &mut &str) -> Option<i32> {
    *text = text.strip_prefix(':')?;
    digits(text).filter(|&value| value <= 60)
}

/// The seconds after midnight and the offset in `9:30`, `9:30:15.25 PM` or `09:30:15+05:30`.
fn time_of_day(mut text: &str) -> Option<(f64, f64)> {
    let (mut hour, minute) = (digits(&mut text)?, sixtieths(&mut text)?);
    let mut seconds = f64::from(if text.starts_with(':') { sixtieths(&mut text)? } else { 0 });
    if let Some(fraction) = text.strip_prefix(['.', ',']) {
        text = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
        let fraction = fraction[..fraction.len() - text.len()].bytes().rev();
        seconds += fraction.fold(0.0, |rest, digit| (rest + f64::from(digit - b'0')) / 10.0);
    }
    text = text.trim_start();
    for (half, start) in [("am", 0), ("pm", 12)] {
        if text.get(..2).is_some_and(|word| word.eq_ignore_ascii_case(half)) {
            (hour, text) = (hour % 12 + start, text[2..].trim_start());
        }
    }
    Some((f64::from(3600 * hour + 60 * minute) + seconds, offset(text)?))
}

/// The seconds ahead of UTC. A zone's name is passed over, since many have several meanings.
fn offset(text: &str) -> Option<f64> {
    let text = text.trim_start_matches(|c: char| c.is_ascii_uppercase() || c == ' ');
    let Some(mut rest) = text.strip_prefix(['+', '-']) else {
        return text.is_empty().then_some(0.0);
    };
    let compact = rest.len() == 4 && !rest.contains(':');
    let first = digits(&mut rest)?;
    let (hours, minutes) = match rest {
        "" if compact => (first / 100, first % 100),
        "" => (first, 0),
        _ => (first, sixtieths(&mut rest)?),
    };
    let seconds = 3600.0 * f64::from(hours) + 60.0 * f64::from(minutes);
    (rest.is_empty() && seconds < DAY).then_some(if text.starts_with('-') {
        -seconds
    } else {
        seconds
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_moment_agree() {
        let spellings = [
            "2024-04-01",
            "2024/4/1",
            "20240401",
            "01.04.2024",
            "1/4/24",
            "1 Apr 2024",
            "01-APR-24",
            "Monday, April 1st, 2024",
            "1. April 2024",
            "avr. 2024",
            "2024年4月1日",
            "2024-04",
            "2024M04",
            "2024Q2",
            "2024:Q2",
            "Q2 2024",
            "2Q24",
            "2024-W14",
            "2024-04-01T00:00:00.000Z",
            "2024-04-01 12:00 AM",
            "2024-04-01T05:30+05:30",
            "2024-03-31 7:00:00 pm -0500",
            "2024-03-31 24:00 UTC",
        ];
        for text in spellings {
            let moment = Convention::new(DateOrder::DayFirst).parse(text);
            assert_eq!(moment.map(|moment| moment.seconds()), Some(1_711_929_600.0), "{text}");
        }
    }

    #[test]
    fn other_text_is_no_moment() {
        for text in [
            "",
            "May",
            "2023-02-29",
            "32/13/2024",
            "2024Q5",
            "9:61",
            "a:b",
            "1-2",
            "S01",
            "99999999:00",
        ] {
            assert_eq!(Moment::in_any_order(text), None, "{text}");
        }
    }
}
