//! Which alignments to listen to, the worst first, and which words the lexicon lacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use markova::io::Cell;
use markova::io::speech::Utterance;
use markova::speech::Aligned;
use serde_json::{Value, json};

use crate::output::Table;

/// So many utterances and unknown words are printed, and so many of an utterance's gaps.
const SHOWN: (usize, usize, usize) = (10, 30, 3);

pub struct Report<'a> {
    worst_first: Vec<(&'a Utterance, &'a Aligned)>,
    /// Each with its uses, the commonest first.
    unknown: Vec<(String, usize)>,
}

/// The first few of some stretches of time.
fn times(spans: &[std::ops::Range<f64>], most: usize) -> String {
    let shown = spans.iter().take(most).map(|own| format!("{:.2}-{:.2}", own.start, own.end));
    let more = spans.len().checked_sub(most).filter(|&more| more > 0);
    shown.chain(more.map(|more| format!("and {more} more"))).collect::<Vec<_>>().join(" ")
}

fn start(utterance: &Utterance) -> f64 {
    utterance.span.as_ref().map_or(0.0, |span| span.start)
}

impl<'a> Report<'a> {
    pub fn new(mut worst_first: Vec<(&'a Utterance, &'a Aligned)>) -> Self {
        worst_first.sort_by(|a, b| a.1.fit.total_cmp(&b.1.fit));
        let mut unknown = BTreeMap::new();
        for word in worst_first.iter().flat_map(|(_, own)| &own.unknown) {
            unknown.entry(word.to_lowercase()).or_insert((word.clone(), 0)).1 += 1;
        }
        let mut unknown: Vec<_> = unknown.into_values().collect();
        unknown.sort_by_key(|&(_, uses)| Reverse(uses));
        Self { worst_first, unknown }
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let words: Vec<_> = self
            .unknown
            .iter()
            .take(SHOWN.1)
            .map(|(word, uses)| format!("{word} ({uses})"))
            .collect();
        let more = if self.unknown.len() > SHOWN.1 {
            format!(" and {} more", self.unknown.len() - SHOWN.1)
        } else {
            String::new()
        };
        let unknown = format!(
            "aligned as spoken noise, since the lexicon lacks them: {}{more}",
            words.join(", ")
        );
        let lacking =
            self.worst_first.iter().filter(|(_, own)| !own.untranscribed.is_empty()).count();
        let untranscribed =
            format!("utterances with speech that their transcripts seem to lack: {lacking}");
        [(!words.is_empty()).then_some(unknown), (lacking > 0).then_some(untranscribed)]
            .into_iter()
            .flatten()
    }

    pub fn table(&self) -> Table {
        let mut table = Table::new([
            "fit",
            "worst utterances",
            "start",
            "untranscribed speech",
            "doubtful words",
        ]);
        for (utterance, own) in self.worst_first.iter().take(SHOWN.0) {
            table.row([
                format!("{:.3}", own.fit),
                utterance.id.clone(),
                format!("{:.2}", start(utterance)),
                times(&own.untranscribed, SHOWN.2),
                times(&own.doubtful, SHOWN.2),
            ]);
        }
        table
    }

    pub fn json(&self) -> Value {
        let entry = |(utterance, own): &(&Utterance, &Aligned)| {
            json!({
                "utterance": utterance.id, "fit": own.fit, "start": start(utterance), "end": own.transcript.end(),
                "untranscribed": own.untranscribed, "doubtful": own.doubtful, "unknown_words": own.unknown,
            })
        };
        let unknown = self.unknown.iter().map(|(word, uses)| json!({ "word": word, "uses": uses }));
        json!({
            "aligned": self.worst_first.len(),
            "fits": self.worst_first.iter().map(entry).collect::<Value>(),
            "unknown_words": unknown.collect::<Value>(),
        })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let header = [
            "fit",
            "utterance",
            "audio",
            "speaker",
            "start",
            "end",
            "untranscribed",
            "doubtful",
            "unknown_words",
        ];
        let texts = |(utterance, own): &(&Utterance, &Aligned)| {
            [
                utterance.path.display().to_string(),
                times(&own.untranscribed, usize::MAX),
                times(&own.doubtful, usize::MAX),
                own.unknown.join(" "),
            ]
        };
        let texts: Vec<_> = self.worst_first.iter().map(texts).collect();
        let rows = self.worst_first.iter().zip(&texts).map(
            |((utterance, own), [audio, gaps, doubts, unknown])| {
                let (speaker, end) =
                    (utterance.speaker.as_deref().unwrap_or_default(), own.transcript.end());
                let [id, audio, speaker, gaps, doubts, unknown] =
                    [&*utterance.id, audio, speaker, gaps, doubts, unknown].map(Cell::from);
                [
                    own.fit.into(),
                    id,
                    audio,
                    speaker,
                    start(utterance).into(),
                    end.into(),
                    gaps,
                    doubts,
                    unknown,
                ]
            },
        );
        Ok(markova::io::write_csv(path, header, rows)?)
    }
}
