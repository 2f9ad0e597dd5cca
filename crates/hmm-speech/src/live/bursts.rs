//! Cutting a stream of frames into the stretches that are louder than their room.

use std::collections::VecDeque;

use ndarray::{Array2, ArrayView1};

/// Loudness is a median of so many frames, which no click moves. The room's is the least of those
/// among so many.
const SPANS: (usize, usize) = (9, 400);
/// A frame is loud if it lies this share of the way from the room up to the peak, and a burst starts
/// with a peak so many decibels above the room.
const LOUD: (f32, f32) = (0.4, 3.5);
/// No frame is loud so many decibels below the peak, where only echoes are left.
const BELOW_PEAK: f32 = 25.0;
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
        Self { columns, decibel, pause, seen, held, latest, medians, levels }
    }

    /// The burst that this frame ends, if any.
    pub fn push(&mut self, frame: ArrayView1<f32>) -> Option<Burst> {
        self.seen += 1;
        self.held.extend(frame);
        self.latest.push_back(frame[0] / self.decibel);
        keep(&mut self.latest, SPANS.0);
        let mut sorted: [f32; SPANS.0] = (&*self.latest.make_contiguous()).try_into().ok()?;
        sorted.sort_by(f32::total_cmp);
        for (values, most) in [(&mut self.medians, SPANS.1), (&mut self.levels, LENGTHS.1)] {
            values.push_back(sorted[SPANS.0 / 2]);
            keep(values, most);
        }
        keep(&mut self.held, (self.levels.len() + SPANS.0 + MARGIN) * self.columns);
        self.cut(self.pause.saturating_sub(SPANS.0 / 2))
    }

    /// The burst around the peak, if so many frames that are not loud have followed it.
    pub fn cut(&mut self, quiet: usize) -> Option<Burst> {
        let room = self.medians.iter().copied().fold(f32::MAX, f32::min);
        let peak = self.levels.iter().copied().fold(f32::MIN, f32::max);
        if peak < room + LOUD.1 {
            // Nothing but the room has been heard, unless the stream began within speech.
            keep(&mut self.levels, SPANS.1 / 2);
            return None;
        }
        let least = (room + LOUD.0 * (peak - room)).max(peak - BELOW_PEAK);
        let (count, last) = (self.levels.len(), self.levels.iter().rposition(|&own| own >= least)?);
        if count - 1 - last < quiet && count < LENGTHS.1 {
            return None;
        }
        let loud: Vec<_> = (0..=last).filter(|&at| self.levels[at] >= least).collect();
        let run = loud.chunk_by(|a, b| b - a <= self.pause).next_back()?;
        let number = |at: usize| self.seen - SPANS.0 / 2 - (count - at);
        let oldest = self.seen - self.held.len() / self.columns;
        let first = number(run[0]).saturating_sub(MARGIN).max(oldest);
        let rows = self.seen.min(number(last) + MARGIN) - first;
        let value = |(row, column)| self.held[(first - oldest + row) * self.columns + column];
        let frames = Array2::from_shape_fn((rows, self.columns), value);
        self.levels.clear();
        (last >= run[0] + LENGTHS.0).then_some(Burst { first, frames })
    }
}
