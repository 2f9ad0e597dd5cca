//! Features of a recording that arrives block by block.

use hmm_core::{Error, Result};
use hmm_kernels::spectrum::Spectra;
use ndarray::{Array2, Axis, concatenate};

use super::FrontEnd;
use super::design::log_energy;
use super::resample::Resampler;
use super::settings::check_rate;
use super::silence::Levels;

/// A recording on its way through a [`FrontEnd`], in memory that does not grow.
///
/// However the samples are cut into blocks, the frames are those of [`FrontEnd::extract`], bit for
/// bit. The exception is digital silence, whose level can only follow the sound heard so far; at the
/// start of a recording its frames wait for the first sound.
#[derive(Debug)]
pub struct Stream {
    front_end: FrontEnd,
    resampler: Option<Resampler>,
    /// The samples from the start of the next frame on, at the front end's rate.
    waiting: Vec<f32>,
    levels: Levels,
    /// Frames of digital silence that wait for a level.
    held: usize,
}

impl Stream {
    pub(super) fn new(front_end: FrontEnd, rate: u32) -> Result<Self> {
        check_rate(rate).map_err(Error::InvalidData)?;
        let own = front_end.settings.rate;
        let resampler = (rate != own).then(|| Resampler::new(rate, own));
        Ok(Self { front_end, resampler, waiting: Vec::new(), levels: Levels::new(), held: 0 })
    }

    /// The frames that these samples complete.
    pub fn push(&mut self, samples: &[f32]) -> Array2<f32> {
        if let Some(resampler) = &mut self.resampler {
            resampler.push(samples, &mut self.waiting);
        }
        let spectra = self.analyse(samples);
        if self.levels.are_known() {
            return self.complete(spectra);
        }
        self.held += spectra.levels.len();
        Array2::zeros((0, self.front_end.width()))
    }

    /// The frames that remain at the end of the recording.
    pub fn finish(self) -> Array2<f32> {
        self.finish_with(&[])
    }

    pub(super) fn finish_with(mut self, samples: &[f32]) -> Array2<f32> {
        if let Some(resampler) = &mut self.resampler {
            resampler.push(samples, &mut self.waiting);
            resampler.finish(&mut self.waiting);
        }
        let spectra = self.analyse(samples);
        self.complete(spectra)
    }

    /// Analyses the waiting samples and, unless the resampler has taken them, the new ones.
    fn analyse(&mut self, samples: &[f32]) -> Spectra {
        let FrontEnd { settings, tables } = &self.front_end;
        let is_direct = self.resampler.is_none();
        let spectra;
        if is_direct && self.waiting.is_empty() {
            spectra = tables.analyser.analyse(samples);
            self.waiting.extend_from_slice(&samples[spectra.levels.len() * settings.shift()..]);
        } else {
            self.waiting.extend_from_slice(if is_direct { samples } else { &[] });
            spectra = tables.analyser.analyse(&self.waiting);
            self.waiting.drain(..spectra.levels.len() * settings.shift());
        }
        self.levels.observe(&spectra.levels);
        spectra
    }

    /// Puts in the energies, and noise in place of digital silence.
    fn complete(&mut self, Spectra { mut outputs, levels, energies }: Spectra) -> Array2<f32> {
        if self.front_end.settings.energy {
            let slots = outputs.column_mut(0).into_iter();
            slots.zip(energies).for_each(|(slot, energy)| *slot = log_energy(energy));
        }
        let noise = self.front_end.tables.noise_at(self.levels.background());
        let threshold = self.levels.threshold();
        for frame in (0..levels.len()).filter(|&frame| levels[frame] <= threshold) {
            outputs.row_mut(frame).assign(&noise);
        }
        if self.held == 0 {
            return outputs;
        }
        let held = noise.broadcast((std::mem::take(&mut self.held), noise.len()));
        concatenate![Axis(0), held.expect("a row repeats"), outputs]
    }
}
