//! HTK's label files, and master label files, which hold many.
//!
//! A line is `start end name score`, all but the name being optional. Further names on it start
//! labels of higher levels, such as the word that a phone begins.

use std::io::{self, Write};
use std::path::Path;

use super::{Label, Tier, Transcript};
use crate::error::quoted;
use crate::speech::features::htk::TICKS;
use crate::speech::lines::{filled, quote, strings, unquote};
use crate::speech::name_parts;
use crate::{Error, Result, number, write_atomically};

const MLF: &str = "#!MLF!#";
const ALTERNATIVE: &str = "///";

/// Far above states, phones and words.
const MAX_LEVELS: usize = 16;

pub(super) fn is_mlf(text: &str) -> bool {
    filled(text).next().is_some_and(|(_, line)| line.eq_ignore_ascii_case(MLF))
}

pub(super) fn parse_mlf(text: &str) -> Result<Vec<Transcript>> {
    let mut lines = filled(text).filter(|(_, line)| !line.eq_ignore_ascii_case(MLF));
    let mut transcripts = Vec::new();
    while let Some((number, line)) = lines.next() {
        let fault = |reason: String| Err(Error::new(reason).at_line(number));
        let pattern = match strings(line).collect::<Vec<_>>()[..] {
            [pattern] => pattern.trim_matches('"').replace('\\', "/"),
            [_, "->" | "=>", ..] => {
                return fault("it points to a folder of label files; give those instead".into());
            }
            _ => return fault(format!("expected a file's name in quotes, not {}", quoted(line))),
        };
        let mut is_closed = false;
        let body = lines.by_ref().take_while(|&(_, line)| {
            is_closed = line == ".";
            !is_closed && !line.starts_with("\"*/")
        });
        transcripts.extend(parse(name_parts(Path::new(&pattern)).0, body)?);
        if !is_closed {
            return fault("these labels do not end with a line that holds only a full stop".into());
        }
    }
    Ok(transcripts)
}

pub(super) fn parse<'a>(
    id: String,
    lines: impl Iterator<Item = (usize, &'a str)>,
) -> Result<Vec<Transcript>> {
    let (mut transcripts, mut levels) = (Vec::new(), vec![Vec::new()]);
    for (number, line) in lines {
        if line == ALTERNATIVE {
            transcripts.push(transcript(&id, std::mem::replace(&mut levels, vec![Vec::new()])));
        } else {
            add_line(line, &mut levels).map_err(|error| error.at_line(number))?;
        }
    }
    transcripts.push(transcript(&id, levels));
    Ok(transcripts)
}

fn add_line(line: &str, levels: &mut Vec<Vec<Label>>) -> Result<()> {
    let fields: Vec<_> = strings(line).collect();
    let numbers = fields[..fields.len() - 1].iter().take(2).map_while(|field| number::plain(field));
    // Audacity and others write seconds, with a decimal point that HTK's times never have.
    let unit = |field: &str| if field.contains('.') { 1.0 } else { TICKS };
    let times: Vec<_> = numbers.zip(&fields).map(|(time, field)| time / unit(field)).collect();
    let span = times.first().zip(times.last()).map(|(&start, &end)| start..end);
    let span = span.filter(|span| span.start >= 0.0 && span.end >= 0.0);
    if span.as_ref().is_some_and(|span| span.end < span.start) {
        return Err(Error::new("the label ends before it starts"));
    }
    // A label with only a start lasts until the next.
    let open = levels[0].last_mut().and_then(|label| label.span.as_mut());
    if let (Some(open), Some(span), 1) = (open.filter(|open| open.is_empty()), &span, times.len()) {
        open.end = span.start.max(open.start);
    }
    let mut fields = fields[times.len()..].iter().peekable();
    for level in 0..=MAX_LEVELS {
        if let Some(name) = fields.next() {
            let score = fields.next_if(|field| number::plain(field).is_some());
            let score = score.and_then(|field| number::plain(field));
            levels.resize(levels.len().max(level + 1), Vec::new());
            levels[level].push(Label { text: unquote(name).into(), span: span.clone(), score });
        } else if let Some(above) = levels.get_mut(level).and_then(|labels| labels.last_mut()) {
            above.span = above.span.take().zip(span.clone()).map(|(old, new)| old.start..new.end);
        }
    }
    match fields.next() {
        Some(_) => Err(Error::new("the line has too many names; put one label on each line")),
        None => Ok(()),
    }
}

fn transcript(id: &str, levels: Vec<Vec<Label>>) -> Transcript {
    let names: &[&str] = match levels.len() {
        1 => &["labels"],
        2 => &["phones", "words"],
        3 => &["states", "phones", "words"],
        _ => &[],
    };
    let tier = |(level, labels): (usize, _)| {
        let name = names.get(level).map_or(format!("level {}", level + 1), |&name| name.into());
        Tier { name, labels }
    };
    let tiers = levels.into_iter().enumerate().map(tier).collect();
    Transcript { id: id.into(), channel: None, tiers }
}

/// Writes one label file atomically. The first tier gives the lines, and each label of a later tier
/// joins the line that starts with it.
pub fn write_lab(path: impl AsRef<Path>, transcript: &Transcript) -> Result<()> {
    write_atomically(path, |file| write_lines(transcript, file))
}

/// Writes a master label file atomically. Neighbours with the same id become alternatives.
pub fn write_mlf(path: impl AsRef<Path>, transcripts: &[Transcript]) -> Result<()> {
    write_atomically(path, |file| {
        writeln!(file, "{MLF}")?;
        for alternatives in transcripts.chunk_by(|a, b| a.name() == b.name()) {
            let name = alternatives[0].name().replace(|c: char| c.is_control() || c == '"', "_");
            writeln!(file, "\"*/{name}.lab\"")?;
            for (rank, transcript) in alternatives.iter().enumerate() {
                if rank > 0 {
                    writeln!(file, "{ALTERNATIVE}")?;
                }
                write_lines(transcript, file)?;
            }
            writeln!(file, ".")?;
        }
        Ok(())
    })
}

fn write_lines(transcript: &Transcript, file: &mut dyn Write) -> io::Result<()> {
    let ticks = |seconds: f64| (seconds * TICKS).round() as i64;
    let start = |label: &Label| label.span.as_ref().map(|span| ticks(span.start));
    let mut tiers: Vec<_> =
        transcript.tiers.iter().map(|tier| tier.labels.iter().peekable()).collect();
    let Some((lowest, higher)) = tiers.split_first_mut() else { return Ok(()) };
    for label in lowest {
        if let Some(span) = &label.span {
            write!(file, "{} {} ", ticks(span.start), ticks(span.end))?;
        }
        // A short pause of no length starts when the next word does, but is not part of it.
        let is_empty = |label: &Label| label.span.as_ref().is_some_and(|span| span.is_empty());
        let starts_here = |above: &&Label| {
            start(above).is_some_and(|time| Some(time) <= start(label))
                && (!is_empty(label) || is_empty(above))
        };
        let above = higher.iter_mut().map_while(|tier| tier.next_if(starts_here));
        let names =
            std::iter::once(label).chain(above).map(|Label { text, score, .. }| match score {
                Some(score) => format!("{} {score:?}", quote(text)),
                None => quote(text).into_owned(),
            });
        writeln!(file, "{}", names.collect::<Vec<_>>().join(" "))?;
    }
    if higher.iter_mut().any(|tier| tier.peek().is_some()) {
        let id = quoted(&transcript.id);
        return Err(io::Error::other(format!(
            "the tiers of {id} lack times or do not nest; choose one"
        )));
    }
    Ok(())
}
