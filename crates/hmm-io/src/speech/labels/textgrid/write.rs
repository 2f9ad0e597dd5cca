//! Writing the long form.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use super::super::{Tier, rounded, span_of};
use crate::error::quoted;
use crate::{Result, write_atomically};

/// Times this close, in seconds, are one boundary.
const SAME_TIME: f64 = 1e-6;

/// Writes tiers that span exactly `duration` seconds, atomically.
///
/// Praat wants intervals that touch and have some length. So gaps become empty intervals, an overlap
/// goes to the earlier label, and a label with no time left to it is left out.
pub fn write_textgrid(path: impl AsRef<Path>, duration: f64, tiers: &[Tier]) -> Result<()> {
    write_atomically(path, |file| {
        if !(0.0..f64::INFINITY).contains(&duration) {
            return Err(io::Error::other(format!("a recording cannot last {duration} seconds")));
        }
        writeln!(file, "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n")?;
        writeln!(file, "xmin = 0 \nxmax = {duration} \ntiers? <exists> ")?;
        writeln!(file, "size = {} \nitem []: ", tiers.len())?;
        let mut names = HashSet::new();
        for (number, tier) in (1..).zip(tiers) {
            if !names.insert(&tier.name) {
                return Err(io::Error::other(format!(
                    "two tiers are named {}",
                    quoted(&tier.name)
                )));
            }
            writeln!(file, "    item [{number}]:")?;
            write_tier(tier, duration, file)?;
        }
        Ok(())
    })
}

fn write_tier(tier: &Tier, duration: f64, file: &mut dyn Write) -> io::Result<()> {
    let class = if tier.has_points() { "TextTier" } else { "IntervalTier" };
    writeln!(file, "        class = \"{class}\" \n        name = {} ", string(&tier.name))?;
    writeln!(file, "        xmin = 0 \n        xmax = {duration} ")?;
    if tier.has_points() {
        writeln!(file, "        points: size = {} ", tier.labels.len())?;
        return (1..).zip(&tier.labels).try_for_each(|(number, label)| {
            let (time, mark) = (span_of(label)?.start.min(duration), string(&label.text));
            writeln!(file, "        points [{number}]:\n            number = {time} \n            mark = {mark} ")
        });
    }
    let intervals = intervals(tier, duration)?;
    writeln!(file, "        intervals: size = {} ", intervals.len())?;
    let mut start = 0.0;
    for (number, (end, text)) in (1..).zip(intervals) {
        writeln!(file, "        intervals [{number}]:")?;
        writeln!(file, "            xmin = {start} \n            xmax = {end} ")?;
        writeln!(file, "            text = {} ", string(text))?;
        start = end;
    }
    Ok(())
}

/// Each interval's end and text.
fn intervals(tier: &Tier, duration: f64) -> io::Result<Vec<(f64, &str)>> {
    let (mut intervals, mut reached) = (Vec::new(), 0.0);
    let mut extend = |end: f64, text| {
        let end = if end > duration - SAME_TIME { duration } else { rounded(end) };
        if end > reached + SAME_TIME {
            intervals.push((end, text));
            reached = end;
        }
    };
    for label in &tier.labels {
        let span = span_of(label)?;
        extend(span.start, "");
        extend(span.end, &label.text);
    }
    extend(duration, "");
    Ok(intervals)
}

/// In quotes and on one line. A quote inside is doubled.
fn string(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\"").replace(char::is_control, " "))
}
