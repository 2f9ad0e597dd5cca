//! NIST's time-marked words: `recording channel start duration word confidence`.

use std::path::Path;

use indexmap::IndexMap;

use super::{Label, Tier, Transcript, rounded, span_of};
use crate::speech::lines::{field, filled, number};
use crate::{Error, Result, write_atomically};

/// The channel of a recording that has only one.
const ONLY_CHANNEL: &str = "1";

pub(super) fn parse(text: &str) -> Result<Vec<Transcript>> {
    let mut recordings: IndexMap<_, Vec<_>> = IndexMap::new();
    for (number, line) in filled(text).filter(|(_, line)| !line.starts_with(";;")) {
        let (key, label) = parse_line(line).map_err(|error| error.at_line(number))?;
        recordings.entry(key).or_default().push(label);
    }
    let transcript = |((id, channel), mut labels): ((&str, &str), Vec<Label>)| {
        let start = |label: &Label| label.span.as_ref().map_or(0.0, |span| span.start);
        labels.sort_by(|a, b| start(a).total_cmp(&start(b)));
        let channel = (channel != ONLY_CHANNEL).then(|| channel.into());
        Transcript { id: id.into(), channel, tiers: vec![Tier { name: "words".into(), labels }] }
    };
    Ok(recordings.into_iter().map(transcript).collect())
}

fn parse_line(line: &str) -> Result<((&str, &str), Label)> {
    let fields: Vec<_> = line.split_whitespace().collect();
    let [id, channel, start, duration, word, ref rest @ ..] = fields[..] else {
        return Err(Error::new("expected a recording, a channel, a start, a duration and a word"));
    };
    let (start, duration) = (number(start, "the start")?, number(duration, "the duration")?);
    if start < 0.0 || duration < 0.0 {
        return Err(Error::new("a time is negative"));
    }
    let score = rest.first().and_then(|field| crate::number::plain(field));
    Ok(((id, channel), Label { score, ..Label::timed(word, start..rounded(start + duration)) }))
}

/// Writes each transcript's [`words`](Transcript::words) atomically. A score from 0 to 1 is written
/// as the confidence, and `_` takes the place of white space.
pub fn write_ctm(path: impl AsRef<Path>, transcripts: &[Transcript]) -> Result<()> {
    write_atomically(path, |file| {
        for transcript in transcripts {
            let channel = field(transcript.channel.as_deref().unwrap_or(ONLY_CHANNEL));
            let id = field(&transcript.id);
            for label in transcript.words().iter().filter(|label| !label.text.is_empty()) {
                let span = span_of(label)?;
                let (start, duration) = (rounded(span.start), rounded(span.end - span.start));
                write!(file, "{id} {channel} {start} {duration} {}", field(&label.text))?;
                match label.score.filter(|score| (0.0..=1.0).contains(score)) {
                    Some(confidence) => writeln!(file, " {confidence:.4}"),
                    None => writeln!(file),
                }?;
            }
        }
        Ok(())
    })
}
