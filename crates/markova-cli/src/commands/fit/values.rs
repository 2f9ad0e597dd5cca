//! Reading the values of options.

use std::ops::RangeInclusive;

use markova::Group;
use markova::fitting::Law;

/// `2-5`, `2..5`, `2:5` or `2>5`.
pub fn pair(text: &str) -> Result<(usize, usize), String> {
    let parts = text.split(['-', '–', '.', ':', '=', '>']).filter(|part| !part.is_empty());
    match parts.map(|part| part.trim().parse().ok()).collect::<Vec<_>>()[..] {
        [Some(first), Some(second)] if text.starts_with(|c: char| c.is_ascii_digit()) => {
            Ok((first, second))
        }
        _ => Err("give two whole numbers, as in 1-2".into()),
    }
}

pub fn range(text: &str) -> Result<RangeInclusive<usize>, String> {
    let ends = text.parse().map(|only| (only, only)).or_else(|_| pair(text).map_err(drop)).ok();
    let range = ends.filter(|_| text.matches('.').count() != 1).map(|(least, most)| least..=most);
    range
        .filter(|range| !range.is_empty() && !range.contains(&0))
        .ok_or("give a number from 1 on, or a range such as 2-5".into())
}

pub fn family(text: &str) -> Result<(Option<String>, Law), String> {
    match text.rsplit_once(['=', ':']) {
        Some((column, law)) => Ok((Some(column.to_owned()), law.parse()?)),
        None => Ok((None, text.parse()?)),
    }
}

pub fn groups() -> String {
    Group::ALL.map(|group| format!("{group:?}").to_lowercase()).join(", ")
}

pub fn group(text: &str) -> Result<Group, String> {
    serde_json::from_value(text.to_lowercase().into())
        .map_err(|_| format!("the groups are {}", groups()))
}

pub fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|x| (0.0..f64::INFINITY).contains(x))
        .ok_or("give a number of 0 or more")
}

pub fn level(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&x| x > 0.0 && x < 1.0)
        .ok_or("give a share between 0 and 1, such as 0.95")
}
