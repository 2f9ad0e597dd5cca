//! Cutting a stream of frames into the stretches that are louder than their room.

use std::collections::VecDeque;

use ndarray::{Array2, ArrayView1};

/// Loudness is a median of so many frames, which no click moves. The room's is the least of those
/// among so many.
const SPANS: (usize, usize) = (9, 400);
/// A burst needs a peak so many decibels above the room.
const RISE: f32 = 4.5;
/// An uneven room reaches so many decibels above its least, plus so many times as far as this share of
/// its frames do.
const UNEVEN: (f32, f32, f32) = (1.5, 2.5, 0.4);
/// A frame above that is loud. So is one this share of the way up to the peak, but none so many
/// decibels below the peak, where only echoes are left.
const LOUD: (f32, f32) = (0.4, 30.0);
/// The frames that are kept before and after a burst.
const MARGIN: usize = 25;
/// A shorter one is a knock. A longer one is cut.
const LENGTHS: (usize, usize) = (10, 1500);

/// Some frames, and the number of the first.
pub(super) struct Burst {
    pub first: usize,
    pub frames: Array2<f32>,
}

#[derive(Debug)]
pub(super) struct Bursts {
    columns: usize,
    decibel: f32,
    pause: usize,
    /// The number of frames so far, and the values of those that may yet be in a burst.
    seen: usize,
    held: VecDeque<f32>,
    /// The latest frames' own loudness, and the medians of that.
    latest: VecDeque<f32>,
    medians: VecDeque<f32>,
    /// The medians since the last burst, each of which belongs to the middle of its frames.
    levels: VecDeque<f32>,
}

fn keep(values: &mut VecDeque<f32>, most: usize) {
    values.drain(..values.len().saturating_sub(most));
}

impl Bursts {
    /// The first column is loudness, in which `decibel` is one decibel. So many quiet frames end a burst.
    pub fn new(columns: usize, decibel: f32, pause: usize) -> Self {
        let (seen, held, latest, medians, levels) = Default::default();
        // A median lags by half its frames.
        let pause = pause.saturating_sub(SPANS.0 / 2);
        Self { columns, decibel, pause, seen, held, latest, medians, levels }
    }

    /// The bursts that this frame ends.
    pub fn push(&mut self, frame: ArrayView1<f32>) -> Vec<Burst> {
        self.seen += 1;
        self.held.extend(frame);
        self.latest.push_back(frame[0] / self.decibel);
        keep(&mut self.latest, SPANS.0);
        let Ok(mut sorted) = <[f32; SPANS.0]>::try_from(&*self.latest.make_contiguous()) else {
            return Vec::new();
        };
        sorted.sort_by(f32::total_cmp);
        for (values, most) in [(&mut self.medians, SPANS.1), (&mut self.levels, LENGTHS.1)] {
            values.push_back(sorted[SPANS.0 / 2]);
            keep(values, most);
        }
        keep(&mut self.held, (self.levels.len() + SPANS.0 + MARGIN) * self.columns);
        self.cut(self.pause)
    }

    /// The bursts that so many frames that are not loud have followed.
    pub fn cut(&mut self, quiet: usize) -> Vec<Burst> {
        let mut bursts = Vec::new();
        while let Some((start, last)) = self.first_run(quiet) {
            let number = |at: usize| self.seen - SPANS.0 / 2 - (self.levels.len() - at);
            let oldest = self.seen - self.held.len() / self.columns;
            let first = number(start).saturating_sub(MARGIN).max(oldest);
            let rows = self.seen.min(number(last) + MARGIN) - first;
            let value = |(row, column)| self.held[(first - oldest + row) * self.columns + column];
            let frames = Array2::from_shape_fn((rows, self.columns), value);
            bursts.extend((last >= start + LENGTHS.0).then_some(Burst { first, frames }));
            self.levels.drain(..self.levels.len().min(last + 1 + quiet));
        }
        bursts
    }

    /// The first and last of the earliest loud levels with no pause among them, once they are over.
    fn first_run(&mut self, quiet: usize) -> Option<(usize, usize)> {
        let room = self.medians.iter().copied().fold(f32::MAX, f32::min);
        let peak = self.levels.iter().copied().fold(f32::MIN, f32::max);
        if peak < room + RISE {
            // These may yet turn out to be speech, with which the stream began.
            keep(&mut self.levels, SPANS.1 / 2);
            return None;
        }
        let (mut sorted, rank) =
            (Vec::from(self.medians.clone()), UNEVEN.2 * self.medians.len() as f32);
        let uneven = UNEVEN.0
            + UNEVEN.1 * (*sorted.select_nth_unstable_by(rank as usize, f32::total_cmp).1 - room);
        let least = (room + uneven.min(LOUD.0 * (peak - room))).max(peak - LOUD.1);
        let count = self.levels.len();
        let loud: Vec<_> = (0..count).filter(|&at| self.levels[at] >= least).collect();
        let run = loud.chunk_by(|a, b| b - a <= self.pause).next()?;
        let (start, last) = (run[0], run[run.len() - 1]);
        (count - 1 - last >= quiet || count >= LENGTHS.1).then_some((start, last))
    }
}
