//! Numbers as people write them.

use lexical_parse_float::format::STANDARD;
use lexical_parse_float::{FromLexicalWithOptions, Options};

use crate::DecimalMark;

const POINT: Options = Options::new();
const COMMA: Options = Options::builder().decimal_point(b',').build_strict();

const CURRENCIES: [char; 8] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺'];
const LONGEST_UNIT: usize = 12;

/// A number with the unit that was written beside it, which is usually empty.
#[derive(Debug, PartialEq)]
pub(crate) struct Quantity {
    /// May be infinite.
    pub value: f64,
    pub unit: String,
}

/// The finite number in plain notation that a text starts with, and its length in bytes.
#[inline]
pub(crate) fn leading(text: &[u8], mark: DecimalMark) -> Option<(f64, usize)> {
    short(text, mark).or_else(|| general(text, mark))
}

/// A number with one to seven digits before its mark, at most seven after it, and no exponent, as
/// most are. Its digits and their power of ten are exact, so one division rounds it correctly.
#[inline(always)]
fn short(text: &[u8], mark: DecimalMark) -> Option<(f64, usize)> {
    const POWERS: [u64; 8] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000];
    const DIVISORS: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    let sign = usize::from(*text.first()? == b'-');
    let (whole, length) = digits(&text[sign..]).filter(|&(_, length)| length > 0)?;
    let (mut value, mut end) = (whole as i64 as f64, sign + length);
    if text.get(end) == Some(&(mark.character() as u8)) {
        let (fraction, places) = digits(&text[end + 1..])?;
        value = (whole * POWERS[places] + fraction) as i64 as f64 / DIVISORS[places];
        end += 1 + places;
    }
    let signed = f64::from_bits(value.to_bits() | (sign as u64) << 63);
    (!matches!(text.get(end), Some(b'e' | b'E'))).then_some((signed, end))
}

/// The value and the number of the digits that a text starts with, if there are fewer than eight.
/// They are handled as one word, since a loop of varying length would be mispredicted.
#[inline(always)]
fn digits(text: &[u8]) -> Option<(u64, usize)> {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    let padded = || text.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let word = text.first_chunk().map_or_else(padded, |&bytes| u64::from_le_bytes(bytes));
    let values = word ^ (EACH_BYTE * u64::from(b'0'));
    let above_nine = (values.wrapping_add(EACH_BYTE * (0x80 - 10)) | values) & (EACH_BYTE * 0x80);
    let count = std::num::NonZero::new(above_nine)?.trailing_zeros() / 8;
    // With zeros before them, neighbours are joined into pairs, fours and the whole.
    let values = values << 8 << (56 - 8 * count);
    let pairs = (values * 10 + (values >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((fours & 0xffff) * 10_000 + (fours >> 32), count as usize))
}

#[inline]
fn general(text: &[u8], mark: DecimalMark) -> Option<(f64, usize)> {
    let parsed = match mark {
        DecimalMark::Point => f64::from_lexical_partial_with_options::<STANDARD>(text, &POINT),
        DecimalMark::Comma => f64::from_lexical_partial_with_options::<STANDARD>(text, &COMMA),
    };
    parsed.ok().filter(|&(value, length)| value.is_finite() && length > 0)
}

/// A text that is nothing but a finite number in plain notation.
pub(crate) fn plain(text: &str) -> Option<f64> {
    let (value, length) = leading(text.as_bytes(), DecimalMark::Point)?;
    (length == text.len()).then_some(value)
}

/// Whether a cell stands for a missing symbol. `-` and `none` do not: they are common symbols.
pub(crate) fn is_missing_symbol(cell: &str) -> bool {
    const SPELLINGS: [&str; 12] =
        ["", ".", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"];
    SPELLINGS.contains(&cell)
}

/// Whether a cell stands for a missing number.
pub(crate) fn is_missing(cell: &str) -> bool {
    const SPELLINGS: [&str; 15] = [
        "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "\\n", "nil", "none", "missing",
        "nd", "n.d.", "#n/a n/a",
    ];
    // Spreadsheets' errors, in any language: #N/A, #DIV/0!, #NV, #WERT!.
    let is_error = |name: &str| {
        let is_code = |c: char| c.is_uppercase() || matches!(c, '/' | '0' | '!' | '?' | '¡');
        name.len() > 1
            && name.chars().all(is_code)
            && (name.ends_with(['!', '?']) || name.starts_with('N'))
    };
    cell.chars().all(|c| matches!(c, '.' | '?' | '-' | '–' | '—'))
        || SPELLINGS.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
        || cell.strip_prefix('#').is_some_and(is_error)
}

/// A number under either decimal mark.
pub(crate) fn any(cell: &str) -> Option<Quantity> {
    parse(cell, DecimalMark::Point).or_else(|| parse(cell, DecimalMark::Comma))
}

/// A number in any common spelling: `1e-3`, `1,234.5`, `1 234,5`, `−2`, `(2)`, `2-`, `$5`, `5 kg`.
pub(crate) fn parse(cell: &str, mark: DecimalMark) -> Option<Quantity> {
    if let Some(value) = plain(cell).filter(|_| mark == DecimalMark::Point) {
        return Some(Quantity { value, unit: String::new() });
    }
    let cell: String = cell.chars().map(to_ascii).collect();
    let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let owed = bracketed.or_else(|| cell.strip_suffix('-'));
    let text = owed.unwrap_or(&cell);
    let (prefix, text) = text.split_at(text.find(|c| !is_prefix(c))?);
    let signs = prefix.matches(['+', '-']).count() + usize::from(owed.is_some());
    let (magnitude, suffix) = magnitude(text, mark).filter(|_| signs <= 1)?;
    let value = if owed.is_some() || prefix.contains('-') { -magnitude } else { magnitude };
    let unit = prefix.matches(CURRENCIES).chain([suffix.trim_start()]).collect();
    is_unit(suffix).then_some(Quantity { value, unit })
}

fn is_prefix(character: char) -> bool {
    matches!(character, '+' | '-' | ' ') || CURRENCIES.contains(&character)
}

/// The ASCII character that a typographic or full-width one stands for.
pub(crate) fn to_ascii(character: char) -> char {
    match character {
        '！'..='～' => char::from((character as u32 - '！' as u32) as u8 + b'!'),
        '−' | '–' | '‐' => '-',
        '’' => '\'',
        _ if character.is_whitespace() => ' ',
        _ => character,
    }
}

/// The unsigned number that a text starts with, and the rest.
fn magnitude(text: &str, mark: DecimalMark) -> Option<(f64, &str)> {
    if ["inf", "infinity", "∞"].iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return Some((f64::INFINITY, ""));
    }
    let digits_end = text.find(|c| !matches!(c, '0'..='9' | '.' | ',' | '\'' | ' '));
    let digits = text[..digits_end.unwrap_or(text.len())].trim_end();
    let rest = &text[digits.len()..];
    let (exponent, rest) = rest.split_at(exponent_length(rest));
    let (whole, fraction) = digits.split_once(mark.character()).unwrap_or((digits, "0"));
    if fraction.is_empty() || digits.is_empty() || !is_grouped(whole) {
        return None;
    }
    let whole = whole.replace(|c: char| !c.is_ascii_digit(), "");
    Some((format!("{whole}.{fraction}{exponent}").parse().ok()?, rest))
}

fn exponent_length(text: &str) -> usize {
    let Some(signed) = text.strip_prefix(['e', 'E']) else { return 0 };
    let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() < digits.len() { text.len() - rest.len() } else { 0 }
}

/// Whether digits have no marks, or one kind between thousands (or lakhs: 12,34,567).
fn is_grouped(whole: &str) -> bool {
    let Some(mark) = whole.chars().find(|c| !c.is_ascii_digit()) else { return true };
    let last = whole.matches(mark).count();
    let fits = |(at, group): (usize, &str)| {
        let shortest = if at == 0 {
            1
        } else if at < last && mark == ',' {
            2
        } else {
            3
        };
        (shortest..=3).contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    !whole.starts_with('0') && whole.split(mark).enumerate().all(fits)
}

fn is_unit(suffix: &str) -> bool {
    let unit = suffix.trim_start();
    let starts = |c: char| c.is_alphabetic() || c == '%' || !(c.is_ascii() || c.is_numeric());
    let goes_on = |c: char| starts(c) || matches!(c, '/' | '²' | '³');
    unit.is_empty()
        || unit.len() <= LONGEST_UNIT && unit.starts_with(starts) && unit.chars().all(goes_on)
}

#[cfg(test)]
mod tests {
    use super::*;
    use DecimalMark::{Comma, Point};

    #[test]
    fn spellings_have_their_values() {
        let cases = [
            ("1,234.5", Point, 1234.5),
            ("12,34,567", Point, 1234567.0),
            ("1'234.5", Point, 1234.5),
            ("1.234,5", Comma, 1234.5),
            ("1\u{202f}234,5", Comma, 1234.5),
            ("-1,5E-2", Comma, -0.015),
            ("−.5", Point, -0.5),
            ("(2.5)", Point, -2.5),
            ("2.5-", Point, -2.5),
            ("１２．５", Point, 12.5),
            ("-$1,000", Point, -1000.0),
            ("5 km/h", Point, 5.0),
            ("-Inf", Point, f64::NEG_INFINITY),
            ("1e999", Point, f64::INFINITY),
        ];
        for (cell, mark, value) in cases {
            assert_eq!(parse(cell, mark).map(|quantity| quantity.value), Some(value), "{cell}");
        }
    }

    #[test]
    fn plain_numbers_are_rounded_as_the_standard_library_rounds_them() {
        use rand::prelude::*;
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..100_000 {
            let value = rng.random_range(-1.0..1.0) * 10_f64.powi(rng.random_range(0..10));
            let text = format!("{value:.*}", rng.random_range(0..10));
            let after = ["", ",", ",123456789", "é", ":"].choose(&mut rng).unwrap();
            let (found, length) = leading(format!("{text}{after}").as_bytes(), Point).unwrap();
            let expected: f64 = text.parse().unwrap();
            assert_eq!((found.to_bits(), length), (expected.to_bits(), text.len()), "{text}");
        }
    }

    #[test]
    fn other_text_is_no_number() {
        let cells =
            ["", "-", "e5", "1,", "1,2,3", "31.01.2024", "1959Q1", "1-2", "(-2)", "10²", "1 2"];
        for cell in cells {
            assert_eq!(any(cell), None, "{cell}");
        }
        assert_eq!(parse("0,125", Point), None);
        assert_eq!(parse("1.5", Comma), None);
    }
}
