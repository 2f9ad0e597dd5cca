//! Recognising many utterances, adapting to each speaker on the way.

use std::collections::BTreeMap;

use hmm_core::{GivenScores, Result};
use hybrid::Segmental;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::{Adapter, Prepared, SpeechModel};
use crate::search::{RIVALS, weigh};
use crate::{Affine, Decoding, Grammar, Hypothesis, Searcher, Sentence, WordId};

/// The weight of a segmental net's log probabilities, as a share of the language model's.
const SEGMENTS: f64 = 0.5;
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

/// A search under way.
struct Run<'a> {
    model: &'a SpeechModel,
    decoding: &'a Decoding<'a>,
    searcher: Searcher<'a>,
}

impl SpeechModel {
    /// The usual search with a grammar.
    pub fn decoding<'a>(&self, grammar: &'a Grammar) -> Decoding<'a> {
        Decoding::new(grammar, self.weights)
    }

    /// The likeliest sentences for each utterance; none if the grammar has none that fits it.
    /// `done` is told how many more utterances are finished.
    pub fn recognise(
        &self,
        utterances: &[Heard],
        decoding: &Decoding,
        done: &(dyn Fn(usize) + Sync),
    ) -> Result<Vec<Vec<Hypothesis>>> {
        let sentences = decoding.sentences.max(self.segmental().map_or(0, |_| RIVALS));
        let searcher =
            Searcher::new(&self.phones, &self.lexicon, Decoding { sentences, ..*decoding });
        let run = Run { model: self, decoding, searcher };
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

    fn segmental(&self) -> Option<&Segmental> {
        self.network.as_ref()?.segmental.as_ref()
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
        let Some(scores) = self.model.network_scores(prepared, 0.0)? else {
            return self
                .searcher
                .search(|decoder| self.model.score(prepared, |own| decoder.push(own)));
        };
        let found = self.searcher.search(|decoder| decoder.push(scores.view()))?;
        match self.model.segmental() {
            Some(net) => self.rescored(found, net, prepared, &scores),
            None => Ok(found),
        }
    }

    /// Ranks sentences again, with what the segmental net says of their phones.
    fn rescored(
        &self,
        mut found: Vec<Hypothesis>,
        net: &Segmental,
        prepared: &Prepared,
        scores: &Array2<f64>,
    ) -> Result<Vec<Hypothesis>> {
        let (given, scale) =
            (GivenScores { densities: scores.ncols() }, f64::from(self.decoding.weights.language));
        for hypothesis in &mut found {
            let words: Vec<_> = hypothesis.words.iter().map(|timed| timed.word).collect();
            let sentence = Sentence::new(&self.model.phones, &self.model.lexicon, &words)?;
            if let Some(alignment) = sentence.align(&given, scores.view())? {
                let logs = net.log_scores(prepared.frames.view(), &alignment.segments())?;
                hypothesis.score += SEGMENTS * scale * logs.iter().sum::<f64>();
            }
        }
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        weigh(&mut found, scale, self.decoding.sentences);
        Ok(found)
    }
}
