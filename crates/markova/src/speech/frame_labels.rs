//! Phones that somebody has placed in time, as labels for the frames of a network's first round.

use std::collections::HashMap;
use std::path::Path;

use hmm_io::speech::{Label, Transcript, Utterance, read_labels};
use hmm_speech::{Lexicon, PhoneLabels};

use super::some_of;
use crate::Result;

/// What label files call a pause.
const PAUSES: [&str; 6] = ["", "sil", "sp", "pau", "h#", "<sil>"];

/// For each utterance, the labels that a file, or the files of a folder, have under its id. They
/// are those of its first tier of nothing but phones and pauses.
pub(super) fn read<'a>(
    path: &Path,
    utterances: impl Iterator<Item = &'a Utterance>,
    lexicon: &Lexicon,
    frame_shift: f64,
) -> Result<Vec<PhoneLabels>> {
    let files = crate::set::Content::files(&[path])?.into_iter();
    let files = files.filter(|file| file == path || hmm_io::speech::is_labels(file));
    let transcripts = files.map(read_labels).collect::<Result<Vec<_>, _>>()?.concat();
    let by_id: HashMap<_, _> = transcripts.iter().map(|own| (&own.id, own)).collect();
    let refuse = |reason: String| hmm_io::Error::new(reason).in_file(path);
    let known = |label: &Label| {
        lexicon.phone(&label.text).is_some() || PAUSES.contains(&&*label.text.to_lowercase())
    };
    let labels = |utterance: &Utterance| {
        let Some(Transcript { tiers, id, .. }) = by_id.get(&utterance.id) else {
            return Ok(Vec::new());
        };
        let Some(tier) = tiers.iter().find(|tier| tier.labels.iter().all(known)) else {
            let unknown = tiers.iter().flat_map(|tier| &tier.labels).filter(|label| !known(label));
            let unknown: std::collections::BTreeSet<_> = unknown.map(|label| &label.text).collect();
            return Err(refuse(format!(
                "no tier of {id} holds only the lexicon's phones; it has {}",
                some_of(unknown.iter())
            )));
        };
        let frame = |seconds: f64| (seconds / frame_shift).round() as usize;
        let timed = |label: &Label| {
            Some((
                label.text.clone(),
                label.span.as_ref().map(|span| frame(span.start)..frame(span.end))?,
            ))
        };
        Ok(tier.labels.iter().filter_map(timed).collect())
    };
    let labels: Vec<PhoneLabels> = utterances.map(labels).collect::<Result<_, _>>()?;
    if labels.iter().all(Vec::is_empty) {
        return Err(refuse("it has timed phones for none of the recordings".into()).into());
    }
    Ok(labels)
}
