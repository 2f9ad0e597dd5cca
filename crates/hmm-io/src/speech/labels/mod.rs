//! Words and phones in time: HTK's label files, NIST's CTM and Praat's TextGrids.

mod ctm;
mod htk;
pub(super) mod textgrid;

use std::ops::Range;
use std::path::Path;

pub use ctm::write_ctm;
pub use htk::{write_lab, write_mlf};
pub use textgrid::write_textgrid;

use super::lines::filled;
use super::name_parts;
use crate::source::{Source, Text};
use crate::{Result, read_text};

/// A word or a phone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Label {
    /// What was said.
    pub text: String,
    /// When, in seconds.
    pub span: Option<Range<f64>>,
    /// A log-likelihood in HTK's files, and a confidence in a CTM.
    pub score: Option<f64>,
}

impl Label {
    /// A label with times and no score.
    pub fn timed(text: impl Into<String>, span: Range<f64>) -> Self {
        Self { text: text.into(), span: Some(span), score: None }
    }
}

/// Labels of one kind, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tier {
    /// Such as `words` or `phones`.
    pub name: String,
    /// There may be gaps between them.
    pub labels: Vec<Label>,
}

/// The labels of one recording.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// The recording's name, without folder or extension.
    pub id: String,
    /// Its channel, as a CTM names it.
    pub channel: Option<String>,
    /// At least one, in a transcript that was read.
    pub tiers: Vec<Tier>,
}

impl Transcript {
    /// Its id, and its channel if it has one, for a format that knows no channels.
    pub fn name(&self) -> String {
        self.channel.as_ref().map_or(self.id.clone(), |channel| format!("{}-{channel}", self.id))
    }

    /// The tier named `words`, or else the first.
    pub fn words(&self) -> &[Label] {
        let named = self.tiers.iter().find(|tier| tier.name.eq_ignore_ascii_case("words"));
        named.or(self.tiers.first()).map_or(&[], |tier| &tier.labels)
    }

    /// When its last label ends.
    pub fn end(&self) -> f64 {
        let labels = self.tiers.iter().flat_map(|tier| &tier.labels);
        labels.filter_map(|label| Some(label.span.as_ref()?.end)).fold(0.0, f64::max)
    }
}

/// Whether a file is for [`read_labels`], by its extension or its first line.
pub fn is_labels(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    let is_mlf = |source| htk::is_mlf(Text::new(source).window());
    matches!(name_parts(path).1.as_str(), "mlf" | "lab" | "rec" | "ctm" | "textgrid")
        || path.is_file() && Source::open(path).is_ok_and(is_mlf)
}

/// Reads a master label file, a CTM or a TextGrid (by its extension), or else one HTK label file.
///
/// HTK's alternatives, after `///`, are further transcripts with the same id.
pub fn read_labels(path: impl AsRef<Path>) -> Result<Vec<Transcript>> {
    let (text, (stem, extension)) = (read_text(&path)?, name_parts(path.as_ref()));
    let transcripts = match extension.as_str() {
        _ if htk::is_mlf(&text) => htk::parse_mlf(&text),
        "mlf" => htk::parse_mlf(&text),
        "ctm" => ctm::parse(&text),
        "textgrid" => textgrid::parse(&text).map(|tiers| {
            vec![Transcript {
                id: stem,
                channel: None,
                tiers: tiers.into_iter().map(|(tier, _)| tier).collect(),
            }]
        }),
        _ => htk::parse(stem, filled(&text)),
    };
    transcripts.map_err(|error| error.in_file(path))
}

/// A label's times, for a format that needs them.
fn span_of(label: &Label) -> std::io::Result<Range<f64>> {
    let is_valid =
        |span: &Range<f64>| (0.0..=span.end).contains(&span.start) && span.end.is_finite();
    label.span.clone().filter(is_valid).ok_or_else(|| {
        let text = crate::error::quoted(&label.text);
        std::io::Error::other(format!(
            "this format needs times, and {text} has none; align it first"
        ))
    })
}

/// Seconds without the noise that arithmetic leaves in the last digits.
fn rounded(seconds: f64) -> f64 {
    const NANOSECONDS: f64 = 1e9;
    (seconds * NANOSECONDS).round() / NANOSECONDS + 0.0
}
