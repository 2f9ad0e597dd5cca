//! A model with its utterances and their alignments, and the steps that improve one from the other.

use std::collections::BTreeMap;

use gmm::Mixtures;
use hmm_core::{DensityId, Emission, Error, Result};
use ndarray::{ArrayView2, Axis};

use rayon::prelude::*;

use super::densities::Frames;
use super::{Trained, Trainer, Units, Watch, topology, tying};
use crate::features::splice;
use crate::model::Prepared;
use crate::transform::{Gaussians, Regression, Scatter};
use crate::{Affine, Alignment, Projection, Sentence, SpeechModel};

/// The frames on each side that LDA reads.
const REACH: u8 = 3;
/// The most columns that LDA keeps.
const MOST_DISCRIMINANTS: usize = 40;
/// LDA and MLLT need this many frames for each column that they read.
const FRAMES_PER_COLUMN: usize = 50;
/// Utterances whose sums one thread gathers at a time.
const CHUNK: usize = 32;

/// How a stage grows its mixtures.
#[derive(Clone, Copy)]
pub(super) struct Schedule {
    /// The number of alignments.
    pub rounds: usize,
    /// How much data there is for each Gaussian in the end.
    pub frames_per_gaussian: f64,
}

/// The frames of each utterance that has an alignment.
pub(super) type AlignedFrames<'a> = Vec<(ArrayView2<'a, f32>, &'a Alignment)>;

pub(super) struct Session<'a> {
    pub trainer: &'a Trainer<'a>,
    pub model: SpeechModel,
    /// The examples in use. The lists below have an entry for each.
    pub members: Vec<usize>,
    pub prepared: Vec<Prepared>,
    pub alignments: Vec<Option<Alignment>>,
    /// The map of each speaker who has one.
    pub maps: BTreeMap<usize, Affine>,
    /// For each of them, the way back from adapted frames to their voice.
    pub voices: Vec<Affine>,
}

impl<'a> Session<'a> {
    /// A session whose utterances are not aligned yet.
    pub fn new(trainer: &'a Trainer<'a>, model: SpeechModel, members: Vec<usize>) -> Result<Self> {
        let mut session = Self {
            trainer,
            model,
            members,
            prepared: Vec::new(),
            alignments: Vec::new(),
            maps: BTreeMap::new(),
            voices: Vec::new(),
        };
        session.prepared = session.projected()?;
        Ok(session)
    }

    pub fn resume(
        trainer: &'a Trainer<'a>,
        model: SpeechModel,
        members: Vec<usize>,
    ) -> Result<Self> {
        let mut session = Self::new(trainer, model, members)?;
        session.realign()?;
        Ok(session)
    }

    pub fn finish(self) -> Trained {
        let unaligned = self.members.iter().zip(&self.alignments).filter(|(_, own)| own.is_none());
        Trained { too_short: unaligned.map(|(&index, _)| index).collect(), model: self.model }
    }

    pub fn projected(&self) -> Result<Vec<Prepared>> {
        let project =
            |&index: &usize| self.model.project(self.trainer.examples[index].frames.view());
        self.members.par_iter().map(project).collect()
    }

    pub fn sentence(&self, example: usize) -> Result<Sentence> {
        Sentence::new(
            &self.model.phones,
            &self.model.lexicon,
            &self.trainer.examples[example].words,
        )
    }

    pub fn aligned(&self) -> AlignedFrames<'_> {
        self.aligned_as(&self.prepared)
    }

    /// The alignments with another form of the same frames.
    pub fn aligned_as<'s>(&'s self, prepared: &'s [Prepared]) -> AlignedFrames<'s> {
        let pairs = prepared.iter().zip(&self.alignments);
        pairs
            .filter_map(|(prepared, alignment)| Some((prepared.frames.view(), alignment.as_ref()?)))
            .collect()
    }

    pub fn realign(&mut self) -> Result<()> {
        let align =
            |(&index, prepared)| self.model.align_by_mixtures(prepared, &self.sentence(index)?);
        self.alignments =
            self.members.par_iter().zip(&self.prepared).map(align).collect::<Result<_>>()?;
        if self.alignments.iter().all(Option::is_none) {
            return Err(Error::InvalidData(
                "every utterance is too short for its transcript".into(),
            ));
        }
        Ok(())
    }

    /// Gives each density one Gaussian, after tying states afresh if phones depend on context.
    pub fn retied(&mut self) -> Result<&mut Self> {
        if self.trainer.units == Units::Phones {
            self.model.phones = tying::tie(&self.model.phones, &self.aligned())?;
            self.alignments.iter_mut().flatten().for_each(|own| own.relabel(&self.model.phones));
        }
        self.model.mixtures = self.frames().gaussians()?;
        Ok(self)
    }

    pub fn frames(&self) -> Frames<'_> {
        Frames::new(self.aligned(), self.model.phones.densities())
    }

    /// Fits, splits and realigns by turns. `between` runs after each round's fit, with its number.
    pub fn grow(
        &mut self,
        Schedule { rounds, frames_per_gaussian }: Schedule,
        watch: Watch,
        mut between: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        for round in 0..rounds {
            let grown = (round + 1) as f64 / (rounds - 2) as f64;
            self.model.mixtures =
                self.frames().refit(&self.model.mixtures, frames_per_gaussian, grown)?;
            self.model.phones =
                topology::reestimated(&self.model.phones, self.alignments.iter().flatten())?;
            if round + 1 < rounds {
                between(self, round)?;
                self.realign()?;
            }
            watch((round + 1) as f64 / rounds as f64);
        }
        Ok(())
    }

    /// Replaces the projection by the discriminants of spliced frames, if there is data enough.
    pub fn discriminate(&mut self) -> Result<()> {
        let columns = self.model.columns * (2 * usize::from(REACH) + 1);
        let mut scatter = Scatter::new(self.model.phones.densities(), columns);
        let plain = SpeechModel { projection: Projection::Deltas(0), ..self.model.clone() };
        let mut count = 0;
        for (&index, alignment) in self.members.iter().zip(&self.alignments) {
            let Some((rows, densities)) = alignment.as_ref().map(Alignment::speech) else {
                continue;
            };
            let frames = plain.project(self.trainer.examples[index].frames.view())?.frames;
            scatter.add(
                splice(frames.view(), REACH.into()).select(Axis(0), &rows).view(),
                densities.into_iter(),
            );
            count += rows.len();
        }
        let outputs = MOST_DISCRIMINANTS.min(columns).min(self.model.phones.densities());
        if count >= FRAMES_PER_COLUMN * columns
            && let Ok(map) = scatter.discriminants(outputs)
        {
            self.model.projection = Projection::Spliced { reach: REACH, map };
            self.prepared = self.projected()?;
        }
        Ok(())
    }

    /// In the early rounds, turns the features so that diagonal covariances suit them (MLLT).
    pub fn decorrelate(&mut self, round: usize) -> Result<()> {
        let (Projection::Spliced { reach, map }, 0..3) = (&self.model.projection, round) else {
            return Ok(());
        };
        let (gaussians, columns) =
            (Gaussians::new(&self.model.mixtures)?, self.model.mixtures.columns());
        let gather = |chunk: &[(ArrayView2<f32>, &Alignment)]| {
            let mut sums = Regression::new(columns);
            for (frames, (rows, densities)) in
                chunk.iter().map(|(frames, own)| (frames, own.speech()))
            {
                sums.add_deviations(&gaussians, frames.select(Axis(0), &rows).view(), &densities);
            }
            sums
        };
        let mut sums = Regression::new(columns);
        let parts: Vec<_> = self.aligned().par_chunks(CHUNK).map(gather).collect();
        parts.iter().for_each(|part| sums.merge(part, 1.0));
        let Ok(turn) = sums.solve() else { return Ok(()) };
        self.model.projection = Projection::Spliced { reach: *reach, map: map.then(&turn) };
        self.prepared = self.projected()?;
        let turned = |density| {
            let mut components = self.model.mixtures.components(DensityId::new(density));
            for component in &mut components {
                let mean = component.mean.mapv(|x| x as f32).insert_axis(Axis(0));
                component.mean = turn.apply(mean.view()).row(0).mapv(f64::from);
            }
            components
        };
        let turned = Mixtures::new((0..self.model.mixtures.densities()).map(turned).collect())?;
        self.model.mixtures = self.frames().refit(&turned, f64::INFINITY, 0.0)?;
        Ok(())
    }
}
