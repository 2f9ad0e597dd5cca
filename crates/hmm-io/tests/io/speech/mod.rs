//! The files of speech work. Each `tone` file is a quarter of a second of 440 Hz, at 8 kHz and half
//! of full scale, as libsndfile encodes it.

mod audio;
mod corpus;
mod features;
mod grids;
mod labels;
mod mutation;
mod real_data;
mod words;

use std::fmt::Debug;
use std::path::PathBuf;

use tempfile::TempDir;

const TONES: [(&str, &[u8]); 6] = [
    ("flac", include_bytes!("tone.flac")),
    ("mp3", include_bytes!("tone.mp3")),
    ("ogg", include_bytes!("tone.ogg")),
    ("adpcm", include_bytes!("tone-adpcm.wav")),
    ("alaw", include_bytes!("tone-alaw.wav")),
    ("sphere", include_bytes!("tone-ulaw.sph")),
];

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }
}

#[track_caller]
fn assert_fails(result: hmm_io::Result<impl Debug>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{expected:?} in {message}");
}

/// A 16-bit WAV file at 1000 Hz.
fn wav(channels: u16, samples: &[i16]) -> Vec<u8> {
    let (length, frame) = (2 * samples.len() as u32, 2 * channels);
    let mut bytes = [b"RIFF", &(36 + length).to_le_bytes()[..], b"WAVEfmt \x10\0\0\0"].concat();
    bytes.extend([1, channels, 1000, 0, 1000 * frame, 0, frame, 16].map(u16::to_le_bytes).concat());
    bytes.extend([*b"data", length.to_le_bytes()].concat());
    bytes.extend(samples.iter().flat_map(|sample| sample.to_le_bytes()));
    bytes
}

fn shorts(audio: &hmm_io::speech::Audio) -> Vec<i16> {
    audio.samples.iter().map(|sample| (sample * 32768.0) as i16).collect()
}
