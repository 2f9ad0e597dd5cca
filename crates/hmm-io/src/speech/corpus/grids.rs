//! Gathering a corpus's aligned utterances into one TextGrid for each recording.

use std::path::Path;

use indexmap::IndexMap;

use super::{Corpus, Utterance, make_distinct};
use crate::Result;
use crate::speech::{
    AudioReader, Tier, Transcript, name_parts, number_repeats, read_labels, write_textgrid,
};

/// The utterances that share a TextGrid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid {
    /// The stem of its file's name. It differs from every other's.
    pub name: String,
    /// The utterances' places in the corpus.
    pub members: Vec<usize>,
}

/// One speaker's tiers, and when the last word in them ends.
struct Lane<'a> {
    name: String,
    first: &'a Utterance,
    tiers: Vec<Tier>,
    end: f64,
}

impl Corpus {
    /// The parts and channels of a recording share a grid. Any other utterance has its own.
    pub fn grids(&self) -> Vec<Grid> {
        let mut all = IndexMap::<_, Vec<_>>::new();
        for (at, own) in self.utterances.iter().enumerate() {
            all.entry(if own.is_part() { Ok(&own.path) } else { Err(at) }).or_default().push(at);
        }
        let grid = |members: Vec<usize>| {
            let first = &self.utterances[members[0]];
            (
                Grid {
                    name: if first.is_part() {
                        name_parts(&first.path).0
                    } else {
                        first.id.clone()
                    },
                    members,
                },
                &*first.path,
            )
        };
        let mut grids: Vec<_> = all.into_values().map(grid).collect();
        make_distinct(grids.iter_mut().map(|(grid, path)| (&mut grid.name, *path)).collect());
        grids.into_iter().map(|(grid, _)| grid).collect()
    }
}

/// Writes the aligned utterances of one [`Grid`], of which there is at least one. Each speaker or
/// channel gets tiers of its own, after the tier that its words came from. A TextGrid that gave the
/// words keeps all its tiers, in their order.
pub fn write_grid(path: &Path, aligned: &[(&Utterance, &Transcript)]) -> Result<()> {
    let (first, mut lanes) = (aligned[0].0, lanes(aligned));
    let duration = if first.is_part() {
        AudioReader::open(&first.path)?.duration()?
    } else {
        aligned[0].1.end()
    };
    let source = first.listed.as_ref().filter(|_| first.tier.is_some());
    let given = source.map(|(path, _)| read_labels(path)).transpose()?.unwrap_or_default();
    let mut given: Vec<_> = given.into_iter().flat_map(|own| own.tiers).collect();
    let place =
        |lane: &Lane| given.iter().position(|tier| Some(&tier.name) == lane.first.tier.as_ref());
    let places: Vec<_> = lanes.iter().map(place).collect();

    number_repeats(lanes.iter_mut().map(|lane| &mut lane.name));
    for lane in lanes.iter_mut().filter(|_| places.len() > 1) {
        lane.tiers.iter_mut().for_each(|tier| tier.name = format!("{} - {}", lane.name, tier.name));
    }
    let new = lanes.iter_mut().flat_map(|lane| &mut lane.tiers);
    number_repeats(given.iter_mut().chain(new).map(|tier| &mut tier.name));
    let new = places
        .into_iter()
        .zip(lanes)
        .flat_map(|(place, lane)| lane.tiers.into_iter().map(move |own| (place, own)));
    let mut tiers: Vec<_> = (0..).map(Some).zip(given).chain(new).collect();
    tiers.sort_by_key(|&(place, _)| place);
    write_textgrid(path, duration, &tiers.into_iter().map(|(_, tier)| tier).collect::<Vec<_>>())
}

/// Speakers come in the order of the corpus. An utterance that overlaps its speaker's last one goes
/// to a further lane.
fn lanes<'a>(aligned: &[(&'a Utterance, &Transcript)]) -> Vec<Lane<'a>> {
    let mut speakers = IndexMap::<_, Vec<_>>::new();
    aligned.iter().for_each(|own| {
        speakers.entry((&own.0.tier, &own.0.speaker, own.0.channel)).or_default().push(own)
    });
    let start = |utterance: &Utterance| utterance.span.as_ref().map_or(0.0, |span| span.start);
    let mut all = Vec::new();
    for ((_, speaker, channel), mut own) in speakers {
        own.sort_by(|a, b| start(a.0).total_cmp(&start(b.0)));
        let name = speaker
            .clone()
            .unwrap_or_else(|| channel.map_or("speech".into(), |at| format!("channel {}", at + 1)));
        let mut lanes = Vec::<Lane>::new();
        for &(first, transcript) in own {
            let words = transcript.words().iter().filter(|label| !label.text.is_empty());
            let mut spans = words.filter_map(|label| label.span.clone());
            let begins = spans.clone().next().map_or(f64::INFINITY, |span| span.start);
            let at = lanes.iter().position(|lane| lane.end <= begins + 1e-3).unwrap_or(lanes.len());
            let empty = |tier: &Tier| Tier { name: tier.name.clone(), labels: Vec::new() };
            let tiers = transcript.tiers.iter().map(empty).collect();
            lanes.extend((at == lanes.len()).then(|| Lane {
                name: name.clone(),
                first,
                tiers,
                end: 0.0,
            }));
            lanes[at].end = spans.next_back().map_or(lanes[at].end, |span| span.end);
            for (tier, more) in lanes[at].tiers.iter_mut().zip(&transcript.tiers) {
                tier.labels
                    .extend(more.labels.iter().filter(|label| !label.text.is_empty()).cloned());
            }
        }
        all.append(&mut lanes);
    }
    all
}
