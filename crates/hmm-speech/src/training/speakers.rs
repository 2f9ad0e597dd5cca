//! Speaker-adaptive training, and mixtures for any speaker from the voices that it finds.

use std::collections::BTreeMap;

use gmm::Mixtures;
use hmm_core::Result;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::Watch;
use super::densities::Frames;
use super::session::{Schedule, Session};
use crate::Affine;
use crate::model::{Adapter, Prepared};

impl Session<'_> {
    /// Sends each named speaker's `plain` frames through the map that best fits them to `mixtures`.
    /// Returns whether anybody said enough to have one.
    fn adapt(&mut self, plain: &[Prepared], mixtures: &Mixtures) -> Result<bool> {
        let (adapter, mut speakers) = (Adapter::new(mixtures)?, BTreeMap::<_, Vec<_>>::new());
        for (at, &index) in self.members.iter().enumerate() {
            if let Some(speaker) = self.trainer.examples[index].speaker {
                speakers.entry(speaker).or_default().push(at);
            }
        }
        let adapt = |(&speaker, own): (&usize, &Vec<usize>)| {
            let originals =
                own.iter().filter(|&&at| self.trainer.examples[self.members[at]].copy_of.is_none());
            let aligned =
                |&at: &usize| Some((&plain[at], &self.prepared[at], self.alignments[at].as_ref()?));
            let map = adapter.map(originals.filter_map(aligned))?;
            let adapted: Vec<_> = own.iter().map(|&at| (at, plain[at].through(&map))).collect();
            Some((map.inverse()?, ((speaker, map), adapted)))
        };
        let (voices, (maps, adapted)): (_, (_, Vec<_>)) =
            speakers.par_iter().filter_map(adapt).unzip();
        (self.voices, self.maps) = (voices, maps);
        adapted.into_iter().flatten().for_each(|(at, prepared)| self.prepared[at] = prepared);
        Ok(!self.voices.is_empty())
    }

    /// The `plain` frames, with a share of the utterances as if another speaker had said them.
    pub fn in_other_voices(
        &self,
        plain: &[Prepared],
        share: f64,
        rng: &mut dyn Rng,
    ) -> Vec<Prepared> {
        let voice = |own: &Prepared| {
            self.voices.choose(rng).filter(|_| own.adapted && rng.random_bool(share))
        };
        let voices: Vec<_> = self.prepared.iter().map(voice).collect();
        let say = |((adapted, plain), voice): ((&Prepared, &Prepared), Option<&Affine>)| match voice
        {
            Some(voice) => Prepared { frames: voice.apply(adapted.frames.view()), adapted: false },
            None => plain.clone(),
        };
        self.prepared.par_iter().zip(plain).zip(voices).map(say).collect()
    }

    /// Adapts a finished model's session to its speakers, and returns the frames as they were.
    pub fn adapt_afresh(&mut self) -> Result<Vec<Prepared>> {
        let plain = self.prepared.clone();
        if let Some(mixtures) = self.model.adaptive_mixtures.clone() {
            for _ in 0..2 {
                self.adapt(&plain, &mixtures)?;
                self.realign()?;
            }
        }
        Ok(plain)
    }

    /// Weighs the pronunciations, then trains the mixtures afresh: on frames adapted to each
    /// speaker, and from that alignment a second set for frames that are not.
    pub fn finish_mixtures(&mut self, schedule: Schedule, watch: Watch) -> Result<()> {
        let words = self.alignments.iter().flatten().flat_map(|own| &own.words);
        self.model.lexicon.reweigh(words.filter_map(|aligned| aligned.word));
        self.model.n_grams = self.trainer.n_grams(self.members.iter().copied());
        let plain = self.prepared.clone();
        let adapt = |session: &mut Self| session.adapt(&plain, &session.model.mixtures.clone());
        if !adapt(self)? {
            return self.retied()?.grow(schedule, watch, |_, _| Ok(()));
        }
        let in_odd_rounds = |session: &mut Self, round| {
            if round % 2 == 1 { adapt(session).map(drop) } else { Ok(()) }
        };
        self.retied()?.grow(schedule, watch, in_odd_rounds)?;
        let (densities, rng) = (self.model.phones.densities(), &mut self.trainer.rng());
        let mut independent = Frames::new(self.aligned_as(&plain), densities).gaussians()?;
        for round in 1..=schedule.rounds {
            let others = self.in_other_voices(&plain, 1.0, rng);
            let frames = Frames::new(
                [self.aligned_as(&plain), self.aligned_as(&others)].concat(),
                densities,
            );
            let grown = round as f64 / (schedule.rounds - 2) as f64;
            // Twice the frames, with the same words, are worth √2 times the Gaussians.
            independent = frames.refit(
                &independent,
                std::f64::consts::SQRT_2 * schedule.frames_per_gaussian,
                grown,
            )?;
        }
        self.model.adaptive_mixtures =
            Some(std::mem::replace(&mut self.model.mixtures, independent));
        Ok(())
    }
}
