//! Changing the sample rate, block by block and without delay.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler as _, WindowFunction};

/// The length of the low-pass filter, in samples at the lower rate.
const TAPS: usize = 320;

#[derive(Debug)]
pub(super) struct Resampler {
    converter: Fft<f32>,
    /// Input that does not yet fill one of the converter's chunks.
    waiting: Vec<f32>,
    received: u64,
    /// Output so far, counting that which the filter's delay makes and which is dropped.
    produced: u64,
}

impl Resampler {
    /// Neither rate is 0.
    pub fn new(from: u32, to: u32) -> Self {
        let (from, to) = (from as usize, to as usize);
        let (chunk, window) = (TAPS * from / from.min(to), WindowFunction::BlackmanHarris);
        let converter = Fft::new_custom(from, to, chunk, 1, 1, window, FixedSync::Both);
        let converter = converter.expect("the rates are checked");
        Self { converter, waiting: Vec::new(), received: 0, produced: 0 }
    }

    /// Appends what these samples complete to `output`.
    pub fn push(&mut self, samples: &[f32], output: &mut Vec<f32>) {
        self.received += samples.len() as u64;
        let chunk = self.converter.fft_size_in();
        for piece in samples.chunks(chunk) {
            self.waiting.extend_from_slice(piece);
            if self.waiting.len() >= chunk {
                self.convert(output);
            }
        }
    }

    /// Appends the rest, so that the output lasts as long as the input.
    pub fn finish(&mut self, output: &mut Vec<f32>) {
        let (chunk_in, chunk_out) = (self.converter.fft_size_in(), self.converter.fft_size_out());
        let delay = self.converter.output_delay() as u64;
        let wanted = self.received * chunk_out as u64 / chunk_in as u64 + delay;
        while self.produced < wanted {
            self.waiting.resize(chunk_in, 0.0);
            self.convert(output);
        }
        output.truncate(output.len() - (self.produced - wanted) as usize);
    }

    fn convert(&mut self, output: &mut Vec<f32>) {
        let (chunk_in, chunk_out) = (self.converter.fft_size_in(), self.converter.fft_size_out());
        let start = output.len();
        output.resize(start + chunk_out, 0.0);
        let from = InterleavedSlice::new(&self.waiting[..], 1, chunk_in).expect("a whole chunk");
        let mut to =
            InterleavedSlice::new_mut(&mut output[start..], 1, chunk_out).expect("a whole chunk");
        self.converter.process_into_buffer(&from, &mut to, None).expect("whole chunks");
        self.waiting.drain(..chunk_in);
        if self.produced == 0 {
            output.drain(start..start + self.converter.output_delay());
        }
        self.produced += chunk_out as u64;
    }
}
