//! The features of a whole corpus, for use in other tools.

use std::collections::HashMap;
use std::sync::OnceLock;

use hmm_io::speech::{AudioReader, Corpus, Signal, Utterance};
use hmm_speech::features::{FrontEnd, Kind, Settings, deltas, splice};
use ndarray::{Array1, Array2, Axis, s};
use rayon::prelude::*;

use crate::Result;

/// A column whose deviation is below this is constant, and is not scaled. Features are logarithms,
/// so they have no unit.
const LEAST_DEVIATION: f64 = 1e-4;

/// What is removed from each speaker's features; an utterance with no speaker is its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Normalisation {
    /// Nothing.
    #[default]
    None,
    /// Each column's mean.
    Mean,
    /// Its mean and its scale.
    Variance,
}

/// The steps from recordings to frames, in the order in which they are taken.
#[derive(Clone, Debug, Default)]
pub struct Extraction {
    /// The sample rate of the analysis, which overrules that of the settings. By default it is the
    /// lowest among the recordings, since only the frequencies below that are in all of them.
    pub rate: Option<u32>,
    /// The front end.
    pub settings: Settings,
    /// Whether c0 follows the other cepstra, as in HTK.
    pub c0_last: bool,
    /// Applied before the deltas.
    pub normalisation: Normalisation,
    /// 1 adds deltas, 2 their deltas too, and so on.
    pub deltas: usize,
    /// The frames on each side that are put beside each frame.
    pub splice: usize,
}

/// What an [`Extraction`] gives.
#[derive(Clone, Debug)]
pub struct Extracted {
    /// The front end that was used.
    pub front_end: FrontEnd,
    /// The frames of each utterance.
    pub frames: Vec<Array2<f32>>,
}

impl Extraction {
    /// Works on all threads, and calls `tick` after each recording.
    pub fn run(&self, corpus: &Corpus, tick: impl Fn() + Sync) -> Result<Extracted> {
        let rate = self.rate.or_else(|| lowest_rate(corpus));
        let front_end = OnceLock::new();
        let at = |rate| {
            let new = || FrontEnd::new(Settings { rate, ..self.settings.clone() });
            front_end.get_or_init(new).clone()
        };
        let extract = |utterance: &Utterance| -> Result<_> {
            let Signal::Audio(audio) = utterance.load()? else {
                let reason = "it holds features already; change their format with `convert`";
                return Err(utterance.error(reason).into());
            };
            // Only a pipe's rate is not known by now.
            let frames = at(rate.unwrap_or(audio.rate))?.extract(&audio.samples, audio.rate);
            tick();
            Ok(frames.map_err(|error| utterance.error(error.to_string()))?)
        };
        // Gathered before any error is taken, so that the same one is reported on every run.
        let results: Vec<_> = corpus.utterances.par_iter().map(extract).collect();
        let mut frames = results.into_iter().collect::<Result<Vec<_>>>()?;
        self.normalise(&corpus.utterances, &mut frames);
        let frames = frames.into_par_iter().map(|frames| self.arrange(frames)).collect();
        Ok(Extracted { front_end: at(self.settings.rate)?, frames })
    }

    /// The columns' names: `c0` or `mel1`, then `d_c0` and `dd_c0`, with `@-1` for a neighbour's.
    pub fn names(&self) -> Vec<String> {
        let Settings { kind, cepstra, filters, energy, .. } = self.settings;
        let mut own: Vec<_> = match kind {
            Kind::Mfcc => (0..cepstra).map(|k| format!("c{k}")).collect(),
            Kind::Filterbank => (1..=filters).map(|k| format!("mel{k}")).collect(),
        };
        own.iter_mut().take(energy.into()).for_each(|first| *first = "energy".into());
        if self.c0_last && !own.is_empty() {
            own.rotate_left(1);
        }
        let reach = self.splice as isize;
        let mut names = Vec::new();
        for offset in -reach..=reach {
            let suffix = if offset == 0 { String::new() } else { format!("@{offset:+}") };
            for order in 0..=self.deltas {
                let prefix = if order == 0 { String::new() } else { "d".repeat(order) + "_" };
                names.extend(own.iter().map(|name| format!("{prefix}{name}{suffix}")));
            }
        }
        names
    }

    fn normalise(&self, utterances: &[Utterance], frames: &mut [Array2<f32>]) {
        if self.normalisation == Normalisation::None {
            return;
        }
        let mut speakers: HashMap<_, Vec<_>> = HashMap::new();
        for (at, (utterance, frames)) in utterances.iter().zip(frames).enumerate() {
            speakers.entry(utterance.speaker.as_ref().ok_or(at)).or_default().push(frames);
        }
        speakers.into_par_iter().for_each(|(_, mut clips)| {
            let mean = mean_of(&clips, |x| x).mapv(|mean| mean as f32);
            clips.iter_mut().for_each(|frames| **frames -= &mean);
            if self.normalisation == Normalisation::Variance {
                let scale = |deviation| if deviation > LEAST_DEVIATION { deviation } else { 1.0 };
                let scales = mean_of(&clips, |x| x * x).mapv(|square| scale(square.sqrt()) as f32);
                clips.iter_mut().for_each(|frames| **frames /= &scales);
            }
        });
    }

    fn arrange(&self, mut frames: Array2<f32>) -> Array2<f32> {
        if self.c0_last {
            frames = ndarray::concatenate![
                Axis(1),
                frames.slice(s![.., 1..]),
                frames.slice(s![.., ..1])
            ];
        }
        splice(deltas(frames.view(), self.deltas).view(), self.splice)
    }
}

/// A file that cannot be opened is reported when it is read.
fn lowest_rate(corpus: &Corpus) -> Option<u32> {
    let files = corpus.utterances.par_iter().filter(|utterance| utterance.path.is_file());
    files.filter_map(|utterance| Some(AudioReader::open(&utterance.path).ok()?.rate())).min()
}

/// For each column, the mean of a function of its values in some clips.
fn mean_of(clips: &[&mut Array2<f32>], function: fn(f64) -> f64) -> Array1<f64> {
    let mut total = Array1::zeros(clips[0].ncols());
    for frame in clips.iter().flat_map(|frames| frames.rows()) {
        total.zip_mut_with(&frame, |sum, &value| *sum += function(value.into()));
    }
    total / clips.iter().map(|frames| frames.nrows()).sum::<usize>().max(1) as f64
}
