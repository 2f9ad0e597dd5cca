//! `markova features`: MFCC or filterbank features of recordings.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum, value_parser};
use markova::features::{Extracted, Extraction, Normalisation};
use markova::io::speech::{Corpus, Features, HtkHeader, Layout, ParameterKind, Utterance};
use markova::speech::features::{self, Settings};
use serde_json::json;

use crate::exchange::Form;
use crate::exchange::frames::{Frames, Storage, shortest};
use crate::output::{self, Table};
use crate::{Global, progress};

/// Compute MFCC or filterbank features of recordings
#[derive(Args)]
pub struct Arguments {
    /// Recordings, folders of them, or manifests
    #[arg(required = true, value_name = "AUDIO")]
    audio: Vec<PathBuf>,
    /// A .npy, .csv, .htk or .ark file, or a folder (ending in /) for a file each [default: print]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// npy, csv, htk or ark [default: by the name of OUT; npy in a folder]
    #[arg(long, value_name = "FORM", ignore_case = true, hide_possible_values = true)]
    #[arg(requires = "output")]
    to: Option<Form>,
    /// Remove each speaker's mean, or mean and variance; each recording's if none is named
    #[arg(long, alias = "normalise", value_name = "WHAT")]
    normalize: Option<Normalize>,
    /// Add deltas up to this order [without a number: 2]
    #[arg(long, value_name = "ORDER", num_args = 0..=1, default_missing_value = "2")]
    #[arg(value_parser = value_parser!(u8).range(..=3))]
    deltas: Option<u8>,
    /// Put this many frames from each side beside each frame
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(..=50))]
    splice: Option<u8>,
    #[command(flatten)]
    analysis: Analysis,
    #[command(flatten)]
    storage: Storage,
}

#[derive(Args)]
#[command(next_help_heading = "The analysis")]
struct Analysis {
    /// Cepstra, or the log energies of the mel filters
    #[arg(long, default_value = "mfcc", ignore_case = true)]
    kind: Kind,
    /// The sample rate to convert to [default: the lowest among the recordings]
    #[arg(long, value_name = "HZ")]
    rate: Option<u32>,
    /// The length of a frame
    #[arg(long, value_name = "MS", default_value_t = Settings::default().frame_ms)]
    frame_length: f64,
    /// The step between frames
    #[arg(long, value_name = "MS", default_value_t = Settings::default().shift_ms)]
    frame_shift: f64,
    /// The share of the sample before that is taken from each sample
    #[arg(long, value_name = "SHARE", default_value_t = Settings::default().pre_emphasis)]
    pre_emphasis: f64,
    /// The taper of a frame
    #[arg(long, default_value = "povey", ignore_case = true)]
    window: Window,
    /// The number of mel filters
    #[arg(long, value_name = "N", default_value_t = Settings::default().filters)]
    filters: usize,
    /// Where the first filter starts
    #[arg(long, value_name = "HZ", default_value_t = Settings::default().low_hz)]
    low_frequency: f64,
    /// Where the last filter ends [default: half the rate]
    #[arg(long, value_name = "HZ")]
    high_frequency: Option<f64>,
    /// The number of cepstra, counting c0
    #[arg(long, value_name = "N", default_value_t = Settings::default().cepstra)]
    cepstra: usize,
    /// The length of the lifter; 0 for none
    #[arg(long, value_name = "L", default_value_t = Settings::default().lifter)]
    lifter: f64,
    /// Put the frame's log energy in place of c0
    #[arg(long)]
    energy: bool,
    /// Put c0 after the other cepstra, as HTK does
    #[arg(long)]
    c0_last: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    Mfcc,
    #[value(alias = "fbank")]
    Filterbank,
}

#[derive(Clone, Copy, ValueEnum)]
enum Window {
    Povey,
    Hamming,
    #[value(alias = "hanning")]
    Hann,
    Rectangular,
}

#[derive(Clone, Copy, ValueEnum)]
enum Normalize {
    Mean,
    Variance,
}

impl Analysis {
    fn settings(&self) -> Settings {
        Settings {
            kind: match self.kind {
                Kind::Mfcc => features::Kind::Mfcc,
                Kind::Filterbank => features::Kind::Filterbank,
            },
            frame_ms: self.frame_length,
            shift_ms: self.frame_shift,
            pre_emphasis: self.pre_emphasis,
            window: match self.window {
                Window::Povey => features::Window::Povey,
                Window::Hamming => features::Window::Hamming,
                Window::Hann => features::Window::Hann,
                Window::Rectangular => features::Window::Rectangular,
            },
            filters: self.filters,
            low_hz: self.low_frequency,
            high_hz: self.high_frequency,
            cepstra: self.cepstra,
            lifter: self.lifter,
            energy: self.energy,
            ..Settings::default()
        }
    }
}

impl Arguments {
    fn extraction(&self) -> Extraction {
        Extraction {
            rate: self.analysis.rate,
            settings: self.analysis.settings(),
            c0_last: self.analysis.c0_last && self.analysis.kind == Kind::Mfcc,
            normalisation: match self.normalize {
                None => Normalisation::None,
                Some(Normalize::Mean) => Normalisation::Mean,
                Some(Normalize::Variance) => Normalisation::Variance,
            },
            deltas: self.deltas.unwrap_or(0).into(),
            splice: self.splice.unwrap_or(0).into(),
        }
    }
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let corpus = Corpus::read(&arguments.audio)?;
    corpus.notes.iter().for_each(progress::note);
    let ids: Vec<_> = corpus.utterances.iter().map(|utterance| utterance.id.as_str()).collect();
    let mut inputs: Vec<&Path> = arguments.audio.iter().map(PathBuf::as_path).collect();
    for Utterance { path, listed, .. } in &corpus.utterances {
        inputs.extend([path.as_path()].into_iter().chain(listed.as_ref().map(|(list, _)| &**list)));
    }
    let target = |path| arguments.storage.target((path, arguments.to), &ids, &inputs);
    let target = arguments.output.as_deref().map(target).transpose()?;

    let extraction = arguments.extraction();
    let bar = progress::bar("features", ids.len() as u64);
    let extracted = extraction.run(&corpus, || bar.inc(1))?;
    drop(bar);
    let empty = ids.iter().zip(&extracted.frames).filter(|(_, frames)| frames.is_empty());
    empty.for_each(|(id, _)| progress::note(format_args!("{id} is shorter than one frame")));
    match target {
        Some(target) => {
            arguments.storage.write(&frames(corpus, &extraction, extracted), &target, global)
        }
        None => print(&ids, &extraction.names(), &extracted, global),
    }
}

fn frames(corpus: Corpus, extraction: &Extraction, extracted: Extracted) -> Frames {
    let (kind, period) = (htk_kind(extraction), extracted.front_end.frame_shift());
    let layout = Layout::Htk(HtkHeader { kind, period });
    let (entries, tags) = (corpus.utterances.into_iter().zip(extracted.frames))
        .map(|(Utterance { id, text, speaker, .. }, frames)| {
            (Features { id, frames: frames.mapv(f64::from), layout }, [text, speaker])
        })
        .unzip();
    Frames { entries, names: extraction.names(), tags }
}

/// HTK's name for the features, where they are laid out as that name promises.
fn htk_kind(extraction: &Extraction) -> ParameterKind {
    let base = match extraction.settings.kind {
        _ if extraction.splice > 0 => return ParameterKind::USER,
        features::Kind::Filterbank => "FBANK",
        features::Kind::Mfcc if !extraction.c0_last => return ParameterKind::USER,
        features::Kind::Mfcc if extraction.settings.energy => "MFCC_E",
        features::Kind::Mfcc => "MFCC_0",
    };
    let deltas = ["_D", "_A", "_T"][..extraction.deltas].concat();
    let centred = if extraction.normalisation == Normalisation::None { "" } else { "_Z" };
    format!("{base}{deltas}{centred}").parse().expect("a known base and qualifiers")
}

fn print(ids: &[&str], names: &[String], extracted: &Extracted, global: &Global) -> Result<()> {
    let Extracted { front_end, frames } = extracted;
    if global.json {
        let row =
            |row: ndarray::ArrayView1<f32>| Vec::from_iter(row.iter().map(|&x| shortest(x.into())));
        let all: Vec<Vec<_>> =
            frames.iter().map(|it| it.rows().into_iter().map(row).collect()).collect();
        let counts: Vec<_> = all.iter().map(Vec::len).collect();
        return output::print_json(&json!({
            "ids": ids, "frames": counts, "settings": front_end, "columns": names, "features": all,
        }));
    }
    let mut table =
        Table::new(["utterance", "time"].into_iter().chain(names.iter().map(String::as_str)));
    for (&id, frames) in ids.iter().zip(frames) {
        for (at, row) in frames.rows().into_iter().enumerate() {
            let time = format!("{:.3}", at as f64 * front_end.frame_shift());
            table.row([id.into(), time].into_iter().chain(row.iter().map(|x| format!("{x:.4}"))));
        }
    }
    output::print(table)
}
