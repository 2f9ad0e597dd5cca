//! What the line-by-line formats share.

use std::borrow::Cow;

use crate::error::quoted;
use crate::source::{Text, decode, is_fence, numbered_lines};
use crate::{Error, MAX_ROW_BYTES, Result};

/// The lines that hold something, trimmed, with their numbers.
pub(super) fn filled(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let trimmed = numbered_lines(text).map(|(number, line)| (number, trim(line)));
    trimmed.filter(|(_, line)| !line.is_empty() && !is_fence(line))
}

/// Joined files leave byte-order marks at the starts of lines, and DOS leaves a control-Z.
fn trim(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}' | '\0'))
}

/// Visits the [`filled`] lines without holding the whole text. An error gets the line's number.
pub(super) fn visit(mut text: Text, mut visitor: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let mut before = 0;
    loop {
        let window = text.window();
        // A CR at the very end may be half of a CR LF.
        let last_end = window.strip_suffix('\r').unwrap_or(window).rfind(['\n', '\r']);
        let used = if text.is_last() { window.len() } else { last_end.map_or(0, |end| end + 1) };
        for (_, line) in numbered_lines(&window[..used]) {
            before += 1;
            let line = trim(line);
            if !line.is_empty() && !is_fence(line) {
                visitor(line).map_err(|error| error.at_line(before))?;
            }
        }
        if text.is_last() {
            return Ok(());
        }
        if window.len() - used > MAX_ROW_BYTES {
            return Err(Error::new("the line is too long for this format").at_line(before + 1));
        }
        text.advance(used)?;
    }
}

/// A finite number; `what` names it in the message.
pub(super) fn number(text: &str, what: &str) -> Result<f64> {
    crate::number::plain(text)
        .ok_or_else(|| Error::new(format!("{what} is {}, which is not a number", quoted(text))))
}

/// The length of the HTK string that a text starts with: to a closing quote, or else to a space.
pub(super) fn string_length(text: &str) -> usize {
    let end_at = |from: usize, ends: &dyn Fn(char) -> bool| {
        let mut escaped = false;
        let end = text[from..].find(|c| {
            let is_end = !escaped && ends(c);
            escaped = !escaped && c == '\\';
            is_end
        });
        end.map(|end| from + end)
    };
    let closed = text.starts_with('"').then(|| end_at(1, &|c| c == '"')).flatten();
    end_at(closed.unwrap_or(0), &char::is_whitespace).unwrap_or(text.len())
}

/// The HTK strings of a line, as they are written.
pub(super) fn strings(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let string;
        rest = rest.trim_start();
        (string, rest) = rest.split_at(string_length(rest));
        (!string.is_empty()).then_some(string)
    })
}

/// What an HTK string stands for. A backslash protects a character, or starts a byte in octal.
pub(super) fn unquote(string: &str) -> Cow<'_, str> {
    let string = string.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(string);
    if !string.contains('\\') {
        return string.into();
    }
    let (mut bytes, mut rest) = (Vec::new(), string.as_bytes());
    loop {
        let byte;
        (byte, rest) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, rest)
            }
            [b'\\', byte, rest @ ..] if !byte.is_ascii_alphanumeric() => (*byte, rest),
            [byte, rest @ ..] => (*byte, rest),
            [] => return decode(&bytes).into_owned().into(),
        };
        bytes.push(byte);
    }
}

/// A text as an HTK string that cannot be taken for a number or for punctuation.
pub(super) fn quote(text: &str) -> Cow<'_, str> {
    let is_special = |c: char| c.is_whitespace() || c.is_control() || matches!(c, '"' | '\\');
    if !text.contains(is_special)
        && !text.starts_with(|c: char| c.is_ascii_digit() || "'`+-./#".contains(c))
        && !text.is_empty()
    {
        return text.into();
    }
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ");
    format!("\"{escaped}\"").into()
}

/// A text as one field of a format that has no quotes.
pub(super) fn field(text: &str) -> String {
    let field = text.replace(|c: char| c.is_whitespace() || c.is_control(), "_");
    if field.is_empty() { "_".into() } else { field }
}
