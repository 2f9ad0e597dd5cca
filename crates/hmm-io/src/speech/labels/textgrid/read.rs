//! Reading the long and the short form. Both are the same numbers and strings in the same order, and
//! all else is comment.

use crate::speech::{Label, Tier, number_repeats};
use crate::{Error, Result};

/// The numbers and strings of a text.
struct Values<'a> {
    rest: &'a str,
    line: usize,
}

enum Value {
    Number(f64),
    Text(String),
}

impl Values<'_> {
    fn advance(&mut self, bytes: usize) {
        self.line += self.rest[..bytes].matches('\n').count();
        self.rest = &self.rest[bytes..];
    }

    fn next(&mut self) -> Option<Value> {
        loop {
            self.advance(self.rest.find(|c: char| !c.is_whitespace() && c != '=')?);
            if self.rest.starts_with('"') {
                let mut end = 0;
                // A doubled quote is one string right after another.
                while self.rest[end..].starts_with('"') {
                    end += 2 + self.rest[end + 1..].find('"')?;
                }
                let text = self.rest[1..end - 1].replace("\"\"", "\"");
                self.advance(end);
                return Some(Value::Text(text));
            }
            let is_comment = self.rest.starts_with('!');
            let ends = |c: char| {
                if is_comment { c == '\n' || c == '\r' } else { c.is_whitespace() || c == '=' }
            };
            let word = &self.rest[..self.rest.find(ends).unwrap_or(self.rest.len())];
            self.advance(word.len());
            if let Some(number) =
                word.replace(',', ".").parse().ok().filter(|own: &f64| own.is_finite())
            {
                return Some(Value::Number(number));
            }
        }
    }

    fn lacks(&self, wanted: &str) -> Error {
        Error::new(format!("expected {wanted}; open the TextGrid in Praat and save it again"))
            .at_line(self.line)
    }

    fn number(&mut self) -> Result<f64> {
        if let Some(Value::Number(number)) = self.next() {
            Ok(number)
        } else {
            Err(self.lacks("a number"))
        }
    }

    fn text(&mut self) -> Result<String> {
        if let Some(Value::Text(text)) = self.next() {
            Ok(text)
        } else {
            Err(self.lacks("text in quotes"))
        }
    }

    /// A tier, and the line of each label. Intervals without text are left out.
    fn tier(&mut self) -> Result<(Tier, Vec<usize>)> {
        let (has_intervals, name) = (self.text()? == "IntervalTier", self.text()?);
        let ([_, _, count], mut labels, mut lines) =
            ([self.number()?, self.number()?, self.number()?], Vec::new(), Vec::new());
        for _ in 0..count as usize {
            let start = self.number()?.max(0.0);
            let end = if has_intervals { self.number()? } else { start };
            let text = self.text()?;
            if end < start {
                return Err(self.lacks("an interval that ends after its start"));
            }
            if !(has_intervals && text.trim().is_empty()) {
                labels.push(Label::timed(text, start..end));
                lines.push(self.line);
            }
        }
        Ok((Tier { name, labels }, lines))
    }
}

/// The tiers, under names that differ, each with the line of each of its labels.
pub(in crate::speech) fn parse(text: &str) -> Result<Vec<(Tier, Vec<usize>)>> {
    if text.starts_with("ooBinaryFile") {
        return Err(Error::new("it is a binary TextGrid; in Praat, save it as a text file"));
    }
    let mut values = Values { rest: text, line: 1 };
    if !values.text().is_ok_and(|kind| kind.starts_with("ooTextFile"))
        || values.text()? != "TextGrid"
    {
        return Err(Error::new("it is not a TextGrid in Praat's long or short text form"));
    }
    let [_, _, count] = [values.number()?, values.number()?, values.number()?];
    let mut tiers =
        (0..(count as usize).max(1)).map(|_| values.tier()).collect::<Result<Vec<_>>>()?;
    number_repeats(tiers.iter_mut().map(|(tier, _)| &mut tier.name));
    Ok(tiers)
}
