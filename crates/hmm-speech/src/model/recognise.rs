//! Recognising many utterances, adapting to each speaker on the way.

use std::collections::BTreeMap;
use std::sync::Mutex;

use hmm_core::Result;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::{Adapter, Prepared, SpeechModel};
use crate::{Affine, Beam, Decoder, Grammar, Hypothesis, Weights, WordId};

/// A search in which no path reaches the end is done again with beams this many times as wide.
const WIDER: [usize; 3] = [1, 2, 5];
/// How often a speaker's map is estimated from the words found so far.
const ADAPTATIONS: usize = 2;

/// An utterance to recognise.
#[derive(Clone, Copy, Debug)]
pub struct Heard<'a> {
    /// The front end's frames.
    pub frames: ArrayView2<'a, f32>,
    /// Who says it. The model adapts to each speaker who is named and says enough.
    pub speaker: Option<&'a str>,
}

/// How to search.
#[derive(Clone, Copy, Debug)]
pub struct Decoding<'a> {
    /// What can be said.
    pub grammar: &'a Grammar,
    /// How that counts against the sound.
    pub weights: Weights,
    /// Which paths are kept.
    pub beam: Beam,
    /// The most sentences to give for an utterance.
    pub sentences: usize,
}

/// A search under way, with a decoder for each thread that has needed one.
struct Run<'a> {
    model: &'a SpeechModel,
    decoding: &'a Decoding<'a>,
    idle: Mutex<Vec<Decoder<'a>>>,
}

impl SpeechModel {
    /// The usual search with a grammar.
    pub fn decoding<'a>(&self, grammar: &'a Grammar) -> Decoding<'a> {
        Decoding {
            grammar,
            weights: self.weights,
            beam: Beam::for_weights(self.weights),
            sentences: 1,
        }
    }

    /// The likeliest sentences for each utterance; none if the grammar has none that fits it.
    /// `done` is told how many more utterances are finished.
    pub fn recognise(
        &self,
        utterances: &[Heard],
        decoding: &Decoding,
        done: &(dyn Fn(usize) + Sync),
    ) -> Result<Vec<Vec<Hypothesis>>> {
        let run = Run { model: self, decoding, idle: Mutex::default() };
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, heard) in utterances.iter().enumerate() {
            groups.entry(heard.speaker.ok_or(index)).or_default().push(index);
        }
        let adapter = groups.keys().any(Result::is_ok).then(|| self.adapter()).transpose()?;
        let of_group = |(speaker, members): (&Result<&str, usize>, &Vec<usize>)| {
            let plain = members.par_iter().map(|&index| self.project(utterances[index].frames));
            let found = run.of_speaker(
                &plain.collect::<Result<Vec<_>>>()?,
                speaker.ok().and(adapter.as_ref()),
            )?;
            done(members.len());
            Ok(members.iter().copied().zip(found).collect::<Vec<_>>())
        };
        let mut found = groups.par_iter().map(of_group).collect::<Result<Vec<_>>>()?.concat();
        found.sort_by_key(|&(index, _)| index);
        Ok(found.into_iter().map(|(_, hypotheses)| hypotheses).collect())
    }
}

impl Run<'_> {
    fn of_speaker(
        &self,
        plain: &[Prepared],
        adapter: Option<&Adapter>,
    ) -> Result<Vec<Vec<Hypothesis>>> {
        let decode_all = |map: &Option<Affine>| -> Result<Vec<_>> {
            let decode = |plain: &Prepared| match map {
                Some(map) => self.decode(&plain.through(map)),
                None => self.decode(plain),
            };
            plain.par_iter().map(decode).collect()
        };
        let mut map = self.model.speaker.clone();
        let mut found = decode_all(&map)?;
        for adapter in adapter.into_iter().flat_map(|adapter| [adapter; ADAPTATIONS]) {
            let best = |found: &Vec<Hypothesis>| -> Vec<WordId> {
                found.iter().take(1).flat_map(|best| &best.words).map(|timed| timed.word).collect()
            };
            let words: Vec<_> = found.iter().map(best).collect();
            let said = plain
                .iter()
                .zip(words.iter().map(Vec::as_slice))
                .filter(|(_, words)| !words.is_empty());
            map = self.model.speaker_map(adapter, &said.collect::<Vec<_>>(), map)?;
            if map.is_none() {
                break;
            }
            found = decode_all(&map)?;
        }
        Ok(found)
    }

    fn decode(&self, prepared: &Prepared) -> Result<Vec<Hypothesis>> {
        let Decoding { grammar, weights, beam, sentences } = *self.decoding;
        let idle = || self.idle.lock().expect("no thread panics while it holds the list");
        let spare = idle().pop();
        let new = || Decoder::new(&self.model.phones, &self.model.lexicon, grammar, weights);
        let (mut decoder, mut found) = (spare.map_or_else(new, Ok)?, Vec::new());
        for factor in WIDER {
            decoder.beam = beam.widened(factor);
            self.model.score(prepared, |scores| decoder.push(scores))?;
            found = decoder.finish(sentences);
            if !found.is_empty() {
                break;
            }
        }
        idle().push(decoder);
        Ok(found)
    }
}
