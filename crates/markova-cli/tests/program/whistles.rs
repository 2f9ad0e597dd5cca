//! A corpus of whistled words, in which each phone is a pitch.

use std::f64::consts::TAU;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::folder::Folder;

pub const RATE: u32 = 8000;
pub const WORDS: [(&str, &str); 4] =
    [("up", "s S m"), ("down", "m S s"), ("wave", "S m S"), ("dip", "m s")];

/// The samples of some words, with no silence around them.
pub fn whistle(text: &str, rate: u32, rng: &mut StdRng) -> Vec<f64> {
    let (voice, mut samples) = (rng.random_range(0.97..1.03), Vec::new());
    for word in text.split(' ') {
        let (_, phones) = WORDS.iter().find(|(name, _)| *name == word).unwrap();
        for phone in phones.split(' ') {
            let pitch = [("s", 400.0), ("S", 1000.0), ("m", 2200.0)];
            let pitch = voice * pitch.iter().find(|(name, _)| *name == phone).unwrap().1;
            let length = (rng.random_range(0.1..0.16) * f64::from(rate)) as u32;
            let sample = |n| 0.3 * (TAU * pitch * f64::from(n) / f64::from(rate)).sin();
            samples.extend((0..length).map(sample));
        }
    }
    samples.iter().map(|sample| sample + rng.random_range(-0.01..0.01)).collect()
}

/// A SPHERE file of 16 bits, with the same sound in each channel.
pub fn sphere(samples: &[f64], rate: u32, channels: usize) -> Vec<u8> {
    let fields = format!("sample_rate -i {rate}\nchannel_count -i {channels}");
    let header = format!("{:1024}", format!("NIST_1A\n   1024\n{fields}\nend_head\n"));
    let frame = |sample: &f64| ((sample * 32767.0) as i16).to_le_bytes().repeat(channels);
    header.bytes().chain(samples.iter().flat_map(frame)).collect()
}

/// With `train.csv`, which lists 48 utterances of so many words from 3 speakers, and `words.dict`.
pub fn corpus(words: usize) -> Folder {
    let (folder, rng) = (Folder::new(), &mut StdRng::seed_from_u64(0));
    let mut manifest = String::from("audio,text,speaker\n");
    for number in 0..48 {
        let text: Vec<_> = (0..words).map(|_| WORDS[rng.random_range(0..4)].0).collect();
        let text = text.join(" ");
        folder.write(&format!("{number}.sph"), sphere(&whistle(&text, RATE, rng), RATE, 1));
        manifest += &format!("{number}.sph,{text},voice{}\n", number % 3);
    }
    folder.write("train.csv", manifest);
    let entries = WORDS.map(|(word, phones)| format!("{} {phones}\n", word.to_uppercase()));
    folder.write("words.dict", entries.concat());
    folder
}
