//! Sequences that pass through regimes, in memory and as files.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use markova::Sequences;
use ndarray::Array2;
use rand::prelude::*;
use rand_distr::StandardNormal;

pub const STATES: usize = 8;
/// The chance of drawing a regime afresh.
const CHANGE: f64 = 0.1;

/// So many sequences × steps × columns, each a function of its regime plus some noise.
pub fn draw(
    (sequences, length, columns): (usize, usize, usize),
    value: fn(f64) -> f64,
    seed: u64,
) -> Result<Sequences<'static>> {
    let (mut rng, mut regime) = (StdRng::seed_from_u64(seed), 0);
    let frames = Array2::from_shape_fn((sequences * length, columns), |(_, column)| {
        if column == 0 && rng.random_bool(CHANGE) {
            regime = rng.random_range(0..STATES);
        }
        value(regime as f64 + 0.5 * rng.sample::<f64, _>(StandardNormal))
    });
    Ok(Sequences::owned(frames, &vec![length; sequences])?)
}

/// Writes `NAME.csv` for the command line, and `NAME.npy` with the rows end to end for Python.
pub fn write(data: &Sequences, labels: &[&str], name: &Path) -> Result<()> {
    let mut text = String::from(if labels.is_empty() { "sequence" } else { "sequence,label" });
    (0..data.columns()).try_for_each(|column| write!(text, ",x{column}"))?;
    for (sequence, rows) in data.ranges().enumerate() {
        for row in rows {
            write!(text, "\ns{sequence}")?;
            labels.get(sequence).iter().try_for_each(|label| write!(text, ",{label}"))?;
            data.frames()
                .row(row)
                .iter()
                .try_for_each(|&value| write!(text, ",{}", value as f32))?;
        }
    }
    std::fs::write(name.with_extension("csv"), text)?;
    Ok(ndarray_npy::write_npy(name.with_extension("npy"), &data.frames())?)
}
