//! Archives and scripts as corpora, with the files that Kaldi keeps beside them: `text`, `utt2spk`
//! and `segments`.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::manifest::span;
use super::utterance::{Content, Utterance, tidy};
use crate::error::quoted;
use crate::speech::features::script;
use crate::speech::lines::{filled, number};
use crate::speech::{Features, name_parts, read_features};
use crate::{Error, Result, read_text};

pub(super) fn read_archive(path: &Path) -> Result<Vec<Utterance>> {
    let utterance = |Features { id, frames, .. }| {
        let content = Content::Frames(frames.mapv(|value| value as f32));
        Utterance { id, content, ..Utterance::of_file(path) }
    };
    annotated(read_features(path)?.into_iter().map(utterance).collect(), path)
}

pub(super) fn read_script(path: &Path) -> Result<Vec<Utterance>> {
    let list = Arc::<Path>::from(path);
    let utterance = |script::Entry { id, location, line }| Utterance {
        id,
        listed: Some((list.clone(), line)),
        ..Utterance::at(location)
    };
    let mut utterances: Vec<_> =
        script::parse(&read_text(path)?, path)?.into_iter().map(utterance).collect();
    let segments = path.with_file_name("segments");
    if name_parts(path).0 == "wav" && segments.is_file() {
        utterances = cut(&utterances, &segments)?;
    }
    annotated(utterances, path)
}

/// The utterances that lines of `utterance recording start end` make of some recordings.
fn cut(recordings: &[Utterance], segments: &Path) -> Result<Vec<Utterance>> {
    let recordings: HashMap<_, _> = recordings.iter().map(|found| (&*found.id, found)).collect();
    let list = Arc::<Path>::from(segments);
    let segment = |line: usize, text: &str| {
        let [id, recording, start, end] = text.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(Error::new("expected an utterance, a recording, a start and an end"));
        };
        let unknown = || Error::new(format!("wav.scp has no recording {}", quoted(recording)));
        let whole = (*recordings.get(recording).ok_or_else(unknown)?).clone();
        // An end of −1 is the end of the recording.
        let end = Some(number(end, "the end")?).filter(|&end| end >= 0.0);
        let span = span(Some(number(start, "the start")?), end)?;
        Ok(Utterance { id: id.into(), span, listed: Some((list.clone(), line)), ..whole })
    };
    let placed = |(line, text)| segment(line, text).map_err(|e| e.at_line(line).in_file(segments));
    filled(&read_text(segments)?).map(placed).collect()
}

fn annotated(mut utterances: Vec<Utterance>, path: &Path) -> Result<Vec<Utterance>> {
    let (texts, speakers) = (by_key(path, "text")?, by_key(path, "utt2spk")?);
    for Utterance { id, text, speaker, .. } in &mut utterances {
        (*text, *speaker) = (texts.get(id).cloned(), speakers.get(id).cloned());
    }
    Ok(utterances)
}

/// The lines of `key value…` in the file of this name beside `path`, if there is one.
fn by_key(path: &Path, name: &str) -> Result<HashMap<String, String>> {
    let path = path.with_file_name(name);
    let text = if path.is_file() { read_text(path)? } else { String::new() };
    let pairs = filled(&text).filter_map(|(_, line)| line.split_once(char::is_whitespace));
    Ok(pairs.filter_map(|(key, value)| Some((key.to_owned(), tidy(value)?))).collect())
}
