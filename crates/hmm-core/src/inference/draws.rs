//! Drawing whole paths from the posterior: filter forward, then sample backward.

use ndarray::Array2;
use rand::Rng;

use super::incoming::Incoming;
use crate::chance::draw;
use crate::{Emission, Error, Hmm, Result, Sequences, StateId};

/// The most states that one call may return (4 GB), and the most paths.
const MOST_PATH_CELLS: usize = 1 << 30;
const MOST_PATHS: usize = 100_000;

pub(super) fn check_count(count: usize, data: &Sequences) -> Result<()> {
    let most = MOST_PATHS.min(MOST_PATH_CELLS / (data.rows() + 32 * data.count()));
    if count <= most {
        return Ok(());
    }
    Err(Error::Unsupported(format!(
        "{count} paths were asked for; the limit for this data is {most}"
    )))
}

impl<E: Emission> Hmm<E> {
    /// Draws paths given the whole of each sequence (paths × rows). Unlike states drawn row by row
    /// from the [posteriors](Self::posteriors), they have the right visits and transitions.
    pub fn sample_paths(
        &self,
        data: &Sequences,
        count: usize,
        rng: &mut dyn Rng,
    ) -> Result<Array2<StateId>> {
        check_count(count, data)?;
        let trellis = self.trellis();
        let (logs, incoming) = (trellis.log_filtered(data)?, Incoming::new(&trellis, data)?);
        let (mut paths, mut weights) = (Array2::default((count, data.rows())), Vec::new());
        for mut path in paths.outer_iter_mut() {
            for (sequence, rows) in data.ranges().enumerate() {
                let mut next = None;
                for row in rows.rev() {
                    let mut ways = incoming.ways(&logs, row, next);
                    let largest = ways.clone().fold(f64::MIN, |largest, (_, log)| largest.max(log));
                    weights.clear();
                    weights.extend(ways.clone().map(|(_, log)| (log - largest).exp()));
                    let way = draw(weights.iter().copied(), weights.iter().sum(), rng);
                    let (state, _) = (way.and_then(|way| ways.nth(way)))
                        .ok_or(Error::Impossible { sequence, step: None })?;
                    (path[row], next) = (trellis.shown_state(StateId::new(state)), Some(state));
                }
            }
        }
        Ok(paths)
    }
}
