//! The examples that the trainer learns from: each recording, and altered copies of it.

use std::collections::BTreeSet;

use hmm_io::speech::{Audio, Signal, Utterance};
use hmm_speech::features::FrontEnd;
use hmm_speech::{Example, WordId, noisy_copy};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;

use super::recording::Recording;
use crate::Result;

/// The share of recordings that get a noisy copy, and the share that get one of noise alone.
const NOISY_SHARE: f64 = 0.3;
const NOISE_SHARE: f64 = 0.03;

/// An example for each utterance, in order, and then the copies.
pub(super) fn examples(
    usable: &[(&Utterance, Vec<WordId>)],
    front_end: Option<&FrontEnd>,
    seed: u64,
) -> Result<Vec<Example>> {
    let speakers: BTreeSet<_> =
        usable.iter().filter_map(|(utterance, _)| utterance.speaker.as_ref()).collect();
    let speakers: Vec<_> = speakers.into_iter().collect();
    let read = |(index, (utterance, words)): (usize, &(&Utterance, Vec<WordId>))| {
        let signal = utterance.load()?;
        let speaker =
            utterance.speaker.as_ref().and_then(|name| speakers.binary_search(&name).ok());
        let frames = Recording::new(utterance, &signal, front_end)?.frames;
        let original = Example { frames, words: words.clone(), speaker, copy_of: None };
        let copies = match (&signal, front_end, original.frames.nrows()) {
            (Signal::Audio(audio), Some(front_end), 1..) => {
                let rng =
                    &mut Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32) ^ index as u64);
                copies((index, &original), audio, front_end, rng)?
            }
            _ => Vec::new(),
        };
        Ok((original, copies))
    };
    let read: Vec<Result<_>> = usable.par_iter().enumerate().map(read).collect();
    let (mut examples, copies): (Vec<_>, Vec<_>) = read.into_iter().collect::<Result<_>>()?;
    let expected = examples[0].frames.ncols();
    if let Some(index) = examples.iter().position(|example| example.frames.ncols() != expected) {
        let found = examples[index].frames.ncols();
        let reason = format!("it has {found} columns, but the first has {expected}");
        return Err(usable[index].0.error(reason).into());
    }
    examples.extend(copies.into_iter().flatten());
    Ok(examples)
}

/// A noisy copy of some recordings, and for a few one of noise alone.
fn copies(
    (index, original): (usize, &Example),
    Audio { samples, rate, .. }: &Audio,
    front_end: &FrontEnd,
    rng: &mut dyn Rng,
) -> Result<Vec<Example>> {
    let mut copies = Vec::new();
    for (share, samples, words) in
        [(NOISY_SHARE, &samples[..], &original.words[..]), (NOISE_SHARE, &[], &[])]
    {
        if rng.random_bool(share) {
            let frames = front_end.extract(&noisy_copy(samples, *rate, rng), *rate)?;
            let speaker = original.speaker;
            copies.push(Example { frames, words: words.to_vec(), speaker, copy_of: Some(index) });
        }
    }
    Ok(copies)
}
