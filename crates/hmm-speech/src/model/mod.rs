//! A whole recogniser of speech: its transforms, its phones and their densities, and its words.

mod adapt;
mod familiar;
mod recognise;
mod units;

pub(crate) use adapt::Adapter;
pub(crate) use familiar::Evidence;
use gmm::{Background, Mixtures};
use hmm_core::{DensityId, Emission, Error, GivenScores, Parametric, Result};
use hybrid::Hybrid;
use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
pub use recognise::Heard;
use serde::{Deserialize, Serialize};
pub use units::Unit;

use crate::features::FrontEnd;
use crate::{
    Affine, Aligner, Alignment, Checked, Lexicon, NGramCounts, Normaliser, Phones, Projection,
    Sentence, Weights, WordId,
};

/// Frames that mixtures score at once for the decoder.
const BLOCK: usize = 64;
/// A part of a long recording is scored in pieces of so many frames, each with so many more on each
/// side for a network to see.
const PIECES: (usize, usize) = (780, 30);
/// The mixtures' weight in alignment. A network knows better what is said, but it smears words into pauses.
const TIMING: f64 = 0.8;

/// Everything that recognition and alignment need. [`check`](Self::check) says whether the parts
/// fit together, which the other methods take for granted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpeechModel {
    /// How audio becomes frames, unless the model was made from another program's features.
    pub front_end: Option<FrontEnd>,
    /// The number of values in such a frame.
    pub columns: usize,
    /// What is done to an utterance's frames first.
    pub normaliser: Option<Normaliser>,
    /// What is done to them next.
    pub projection: Projection,
    /// The map for the one speaker to whom the model has been adapted.
    pub speaker: Option<Affine>,
    /// The phones.
    pub phones: Phones,
    /// Their densities, for any speaker.
    pub mixtures: Mixtures,
    /// Sharper densities for frames that have been through a speaker's own map.
    pub adaptive_mixtures: Option<Mixtures>,
    /// Networks that score frames in place of either, or beside it. They are saved apart.
    #[serde(skip)]
    pub network: Option<Hybrid>,
    /// What any speech sounds like, for rejecting what is none of the words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub background: Option<Background>,
    /// The words.
    pub lexicon: Lexicon,
    /// The counts for the default language model.
    pub n_grams: NGramCounts,
    /// How a language model counts against the sound.
    pub weights: Weights,
}

/// An utterance's frames as the densities read them.
#[derive(Clone, Debug)]
pub(crate) struct Prepared {
    pub frames: Array2<f32>,
    /// Whether they have been through a speaker's own map.
    pub adapted: bool,
}

impl Prepared {
    pub fn through(&self, map: &Affine) -> Self {
        Self { frames: map.apply(self.frames.view()), adapted: true }
    }
}

impl SpeechModel {
    /// Checks that the parts fit together.
    pub fn check(&self) -> Result<()> {
        let (width, densities) = (self.mixtures.columns(), self.phones.densities());
        let fits =
            |mixtures: &Mixtures| (mixtures.columns(), mixtures.densities()) == (width, densities);
        let misfits = |own: &Hybrid| {
            (own.columns(), own.densities()) != (width, densities)
                || own.segmental.as_ref().is_some_and(|net| net.units() != self.phones.all().len())
        };
        let fault = if self.front_end.as_ref().is_some_and(|own| own.width() != self.columns)
            || self.normaliser.as_ref().is_some_and(|own| own.columns() != Some(self.columns))
            || self.background.as_ref().is_some_and(|own| !own.fits(width))
            || self.projection.width(self.columns) != Some(width)
            || self
                .speaker
                .as_ref()
                .is_some_and(|map| (map.inputs(), map.outputs()) != (width, width))
        {
            "its features do not fit its densities"
        } else if !self.adaptive_mixtures.iter().chain([&self.mixtures]).all(fits)
            || self.network.as_ref().is_some_and(misfits)
        {
            "its densities do not fit its phones"
        } else if !self.lexicon.phones().iter().eq(self
            .phones
            .all()
            .iter()
            .map(|phone| &phone.name))
        {
            "its lexicon does not fit its phones"
        } else {
            return Ok(());
        };
        Err(Error::InvalidModel(fault.into()))
    }

    /// The best path of the front end's frames through some words, or `None` if they are too few.
    pub fn align(&self, frames: ArrayView2<f32>, words: &[WordId]) -> Result<Option<Alignment>> {
        self.align_prepared(&self.prepare(frames)?, words)
    }

    /// As [`align`](Self::align), by an [`Aligner`]: for any length, and with `None` for an unknown word.
    pub fn align_checked(
        &self,
        frames: ArrayView2<f32>,
        words: &[Option<WordId>],
    ) -> Result<Option<Checked>> {
        let all = self.prepare(frames)?;
        let piece = |rows: std::ops::Range<usize>| {
            let wider =
                rows.start.saturating_sub(PIECES.1)..frames.nrows().min(rows.end + PIECES.1);
            let part =
                Prepared { frames: all.frames.slice(s![wider.clone(), ..]).to_owned(), ..all };
            let scores = match self.network_scores(&part, TIMING)? {
                Some(scores) => scores,
                None => {
                    self.mixtures_for(&part).log_densities(part.frames.mapv(f64::from).view())?
                }
            };
            Ok(scores.slice_move(s![rows.start - wider.start..rows.end - wider.start, ..]))
        };
        let scores = |rows: std::ops::Range<usize>| {
            let starts = rows.clone().into_par_iter().step_by(PIECES.0);
            let pieces = starts
                .map(|start| piece(start..rows.end.min(start + PIECES.0)))
                .collect::<Result<Vec<_>>>()?;
            let mut scores = Array2::zeros((rows.len(), self.mixtures.densities()));
            scores
                .axis_chunks_iter_mut(Axis(0), PIECES.0)
                .zip(pieces)
                .for_each(|(mut rows, own)| rows.assign(&own));
            Ok(scores)
        };
        Aligner::new(&self.phones, &self.lexicon, words)?.align(frames.nrows(), &scores)
    }

    pub(crate) fn align_prepared(
        &self,
        prepared: &Prepared,
        words: &[WordId],
    ) -> Result<Option<Alignment>> {
        let sentence = Sentence::new(&self.phones, &self.lexicon, words)?;
        let Some(scores) = self.network_scores(prepared, 0.0)? else {
            return self.align_by_mixtures(prepared, &sentence);
        };
        sentence.align(&GivenScores { densities: scores.ncols() }, scores.view())
    }

    /// Scores only the sentence's own densities, which in a large model are few of all.
    pub(crate) fn align_by_mixtures(
        &self,
        prepared: &Prepared,
        sentence: &Sentence,
    ) -> Result<Option<Alignment>> {
        let densities = sentence.graph().densities;
        let mut own = densities.to_vec();
        own.sort_unstable();
        own.dedup();
        let renumber =
            |density: &DensityId| DensityId::new(own.partition_point(|other| other < density));
        let ties: Vec<_> = densities.iter().map(renumber).collect();
        let frames = prepared.frames.mapv(f64::from);
        sentence.align_tied(&self.mixtures_for(prepared).select(&own)?, &ties, frames.view())
    }

    /// The frames normalised and projected, with no speaker's map.
    pub(crate) fn project(&self, frames: ArrayView2<f32>) -> Result<Prepared> {
        if frames.ncols() != self.columns {
            return Err(Error::Columns { expected: self.columns, found: frames.ncols() });
        }
        if let Some(((row, column), x)) = frames.indexed_iter().find(|(_, x)| !x.is_finite()) {
            return Err(Error::Value {
                row,
                column,
                reason: format!("{x} is not a finite number"),
            });
        }
        let normalised = self.normaliser.as_ref().map(|normaliser| normaliser.apply(frames));
        let frames =
            self.projection.apply(normalised.as_ref().map_or(frames.view(), |own| own.view()));
        Ok(Prepared { frames, adapted: false })
    }

    fn prepare(&self, frames: ArrayView2<f32>) -> Result<Prepared> {
        let projected = self.project(frames)?;
        Ok(self.speaker.as_ref().map(|map| projected.through(map)).unwrap_or(projected))
    }

    pub(crate) fn mixtures_for(&self, prepared: &Prepared) -> &Mixtures {
        self.adaptive_mixtures.as_ref().filter(|_| prepared.adapted).unwrap_or(&self.mixtures)
    }

    /// Every density's log scores by the networks, with the mixtures' at their own weight or some least one.
    fn network_scores(
        &self,
        prepared: &Prepared,
        least_weight: f64,
    ) -> Result<Option<Array2<f64>>> {
        let mixtures = |scores: &mut Array2<f64>| {
            let frames = prepared.frames.mapv(f64::from);
            self.mixtures_for(prepared).log_scores(frames.view(), scores.view_mut());
        };
        self.network
            .as_ref()
            .map(|own| {
                own.combined(prepared.frames.view(), own.mixtures.max(least_weight), mixtures)
            })
            .transpose()
    }

    /// Hands the mixtures' log scores to `sink`, a block of frames at a time.
    fn score(
        &self,
        prepared: &Prepared,
        mut sink: impl FnMut(ArrayView2<f64>) -> Result<()>,
    ) -> Result<()> {
        let mixtures = self.mixtures_for(prepared);
        let mut scores = Array2::zeros((BLOCK, mixtures.densities()));
        prepared.frames.axis_chunks_iter(Axis(0), BLOCK).try_for_each(|block| {
            let mut scores = scores.slice_mut(s![..block.nrows(), ..]);
            mixtures.log_scores(block.mapv(f64::from).view(), scores.view_mut());
            sink(scores.view())
        })
    }
}
