//! A recording's utterances, from a TextGrid that has a tier for each speaker.

use std::path::Path;
use std::sync::Arc;

use super::utterance::{Utterance, tidy};
use crate::speech::labels::textgrid;
use crate::speech::{AudioReader, Tier};
use crate::{Result, read_text};

/// The last words of the names of tiers that hold no speech, and of those with a word in each interval.
const OTHERS: [&str; 11] = [
    "phone",
    "phones",
    "phonemes",
    "syllables",
    "note",
    "notes",
    "comment",
    "comments",
    "gloss",
    "glosses",
    "translation",
];
const WORDS: [&str; 2] = ["word", "words"];
/// A tier leaves the channel that its place gives it for one in which it is so much more prominent.
const CLEARLY: f64 = 1.5;

/// The rest of a tier's name, if that ends with one of some words.
fn before<'a>(tier: &'a Tier, words: &[&str]) -> Option<&'a str> {
    let rest = tier.name.trim_end().trim_end_matches(char::is_alphabetic);
    let is_listed = words.contains(&&*tier.name[rest.len()..].trim_end().to_lowercase());
    is_listed.then(|| rest.trim_end_matches([' ', '-', '_']))
}

/// An utterance for each interval with text, or the `whole` recording if there is none.
pub(super) fn read(path: &Path, whole: Utterance) -> Result<Vec<Utterance>> {
    let mut tiers = textgrid::parse(&read_text(path)?).map_err(|error| error.in_file(path))?;
    tiers.retain(|(tier, _)| !tier.has_points() && before(tier, &OTHERS).is_none());
    let spoken =
        tiers.iter().filter(|(tier, _)| !tier.labels.is_empty() && before(tier, &WORDS).is_none());
    let spoken: Vec<_> = spoken.map(|(tier, _)| tier.name.clone()).collect();
    let repeats = |name: &str| spoken.iter().any(|own| own == name || name.is_empty());
    tiers.retain(|(tier, _)| !before(tier, &WORDS).is_some_and(repeats));
    let speakers = tiers.iter().filter(|(tier, _)| !tier.labels.is_empty()).count();
    let (list, mut utterances) = (Arc::<Path>::from(path), Vec::new());
    let channels = channels(&whole.path, &tiers.iter().map(|own| &own.0).collect::<Vec<_>>());
    for ((tier, lines), channel) in tiers.iter().zip(channels) {
        let name = before(tier, &WORDS).unwrap_or(&tier.name);
        let speaker = tidy(name).filter(|_| speakers > 1);
        let stem = speaker.as_ref().map_or(whole.id.clone(), |name| format!("{}_{name}", whole.id));
        let of_tier =
            Utterance { speaker, channel, tier: Some(tier.name.clone()), ..whole.clone() };
        // Single words' times are what alignment is to find, so they are one utterance.
        let size = if before(tier, &WORDS).is_some() { tier.labels.len().max(1) } else { 1 };
        for (number, (labels, lines)) in (1..).zip(tier.labels.chunks(size).zip(lines.chunks(size)))
        {
            let text = tidy(&labels.iter().map(|label| &*label.text).collect::<Vec<_>>().join(" "));
            let span = labels[0].span.clone().filter(|_| labels.len() == 1);
            let (id, listed) = (format!("{stem}_{number}"), Some((list.clone(), lines[0])));
            utterances.push(Utterance { id, text, span, listed, ..of_tier.clone() });
        }
    }
    Ok(if utterances.is_empty() { vec![whole] } else { utterances })
}

/// Each tier's channel, if there are several of both. They share the channels in order, unless a
/// tier's intervals hold clearly more of another channel's energy. A fault shows when it is loaded.
fn channels(recording: &Path, tiers: &[&Tier]) -> Vec<Option<usize>> {
    let several = |reader: &AudioReader| reader.channels() > 1;
    let Some(reader) =
        (tiers.len() > 1).then(|| AudioReader::open(recording).ok()).flatten().filter(several)
    else {
        return vec![None; tiers.len()];
    };
    // The energy of each channel up to each tenth of a second.
    let (count, tenth) = (reader.channels(), u64::from(reader.rate()).div_ceil(10));
    let (mut sums, mut running, mut seen) = (Vec::new(), vec![1e-30; count], 0);
    for block in reader.map_while(Result::ok) {
        for frame in block.samples.chunks(count) {
            sums.extend((seen % tenth == 0).then(|| running.clone()));
            running
                .iter_mut()
                .zip(frame)
                .for_each(|(sum, &sample)| *sum += f64::from(sample).powi(2));
            seen += 1;
        }
    }
    let channel = |(at, tier): (usize, &&Tier)| {
        let share = |channel: usize| {
            let until = |seconds: f64| {
                sums.get((10.0 * seconds).round() as usize).unwrap_or(&running)[channel]
            };
            let spans = tier.labels.iter().filter_map(|label| label.span.as_ref());
            spans.map(|span| until(span.end) - until(span.start)).sum::<f64>() / running[channel]
        };
        let (usual, best) =
            (at * count / tiers.len(), (0..count).max_by(|&a, &b| share(a).total_cmp(&share(b)))?);
        Some(if share(best) > CLEARLY * share(usual) { best } else { usual })
    };
    tiers.iter().enumerate().map(channel).collect()
}
