//! Cutting a stream of frames into the stretches that are louder than their room.

use std::collections::VecDeque;

use ndarray::{Array2, ArrayView1};

/// Loudness is a mean of so many frames. The room's is the least of those among so many.
const SPANS: (usize, usize) = (8, 400);
/// A burst starts so many decibels above the room, and goes on down to so many.
const ABOVE_ROOM: (f32, f32) = (3.0, 2.0);
/// It also ends so many decibels below its own peak, where only echoes are left.
const BELOW_PEAK: f32 = 35.0;
/// The frames that are kept before and after it.
const MARGIN: usize = 20;
/// A shorter one is a click. A longer one is cut.
const LENGTHS: (usize, usize) = (10, 1500);

/// Some frames, and the number of the first.
pub(super) struct Burst {
    pub first: usize,
    pub frames: Array2<f32>,
}

/// A burst under way: its first and last loud frames, and its peak.
#[derive(Clone, Copy, Debug)]
struct Open {
    start: usize,
    last: usize,
    peak: f32,
}

#[derive(Debug)]
pub(super) struct Bursts {
    columns: usize,
    decibel: f32,
    pause: usize,
    /// The number of frames so far, and the values of those that may yet be in a burst.
    seen: usize,
    held: VecDeque<f32>,
    /// The latest frames' own loudness, and the means of that.
    latest: VecDeque<f32>,
    means: VecDeque<f32>,
    open: Option<Open>,
}

fn remember(values: &mut VecDeque<f32>, value: f32, most: usize) {
    values.drain(..values.len().saturating_sub(most - 1));
    values.push_back(value);
}

impl Bursts {
    /// The first column is loudness, in which `decibel` is one decibel. So many quiet frames end a burst.
    pub fn new(columns: usize, decibel: f32, pause: usize) -> Self {
        let (seen, held, latest, means, open) = Default::default();
        Self { columns, decibel, pause, seen, held, latest, means, open }
    }

    /// The burst that this frame ends, if any.
    pub fn push(&mut self, frame: ArrayView1<f32>) -> Option<Burst> {
        self.held.extend(frame);
        self.seen += 1;
        remember(&mut self.latest, frame[0] / self.decibel, SPANS.0);
        let level = self.latest.iter().sum::<f32>() / self.latest.len() as f32;
        if self.seen < SPANS.0 {
            return None;
        }
        remember(&mut self.means, level, SPANS.1);
        let room = self.means.iter().copied().fold(level, f32::min);
        let (first, now) = (self.means[0], self.seen - SPANS.0 / 2);
        let holds_all = self.holds_all();
        match &mut self.open {
            Some(open) => {
                open.peak = open.peak.max(level);
                if level > (room + ABOVE_ROOM.1).max(open.peak - BELOW_PEAK) {
                    open.last = now;
                }
                let is_over = self.seen >= open.last + self.pause || now >= open.start + LENGTHS.1;
                return is_over.then(|| self.cut()).flatten();
            }
            // A stream that starts within speech shows that only when the speech ends.
            None if holds_all && first > room + 2.0 * ABOVE_ROOM.0 => {
                self.open = Some(Open { start: 0, last: now.max(LENGTHS.0), peak: first });
            }
            None if level > room + ABOVE_ROOM.0 => {
                self.open = Some(Open { start: now, last: now, peak: level });
            }
            None if holds_all => {}
            None => self.keep(MARGIN + SPANS.0),
        }
        None
    }

    /// Whether the stream has only just started, and no frame has been let go.
    fn holds_all(&self) -> bool {
        self.seen < SPANS.1 / 2 && self.held.len() == self.seen * self.columns
    }

    fn keep(&mut self, frames: usize) {
        self.held.drain(..self.held.len().saturating_sub(frames * self.columns));
    }

    /// Ends the burst that is under way.
    pub fn cut(&mut self) -> Option<Burst> {
        let Open { start, last, .. } = self.open.take()?;
        let oldest = self.seen - self.held.len() / self.columns;
        let (first, end) = (start.saturating_sub(MARGIN).max(oldest), self.seen.min(last + MARGIN));
        let value = |(row, column)| self.held[(first - oldest + row) * self.columns + column];
        let frames = Array2::from_shape_fn((end - first, self.columns), value);
        self.keep(self.seen.saturating_sub(last).min(MARGIN));
        (last >= start + LENGTHS.0).then_some(Burst { first, frames })
    }
}
