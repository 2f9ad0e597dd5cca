//! Austin's segmental net, which judges a whole segment at once: its course resampled to a fixed
//! length, the frames beside it, and its duration. It rescores the HMM's best hypotheses.

use std::ops::Range;

use hmm_core::{DensityId, Error, Result};
use ndarray::{Array2, ArrayView2, Axis, s};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;

use crate::learner::Learner;
use crate::targets::Example;
use crate::{Corpus, Descent, Estimator, Network, Outputs, Shape, Targets, Varied, Window};

/// A segment is averaged in so many parts.
const PARTS: usize = 5;
const HIDDEN: [usize; 2] = [256; 2];
/// Training takes about so many steps, within the fewest and the most passes over the data.
const STEPS: usize = 1500;
const EPOCHS: (usize, usize) = (2, 40);
/// The share of segments that also give a wrong one to learn from.
const WRONG_SHARE: f64 = 0.3;

/// Some frames, and the unit that they are said to be: a phone, a word or a class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// The frames, at least one.
    pub frames: Range<usize>,
    /// The unit's number.
    pub unit: usize,
}

/// A network with an output for each unit, and a last one for a segment that is no whole unit.
#[derive(Clone, Debug, PartialEq)]
pub struct Segmental(Estimator);

fn width(columns: usize) -> usize {
    (PARTS + 2) * columns + 1
}

/// A row for each segment.
fn inputs(features: ArrayView2<f32>, segments: &[Segment]) -> Array2<f32> {
    let (frames, columns) = features.dim();
    let mut inputs = Array2::zeros((segments.len(), width(columns)));
    for (mut row, Segment { frames: own, .. }) in inputs.outer_iter_mut().zip(segments) {
        let edge = |part: usize| own.start + part * own.len() / PARTS;
        let parts = (0..PARTS).map(|part| edge(part)..edge(part + 1).max(edge(part) + 1));
        let beside = [own.start.saturating_sub(1), own.end.min(frames - 1)].map(|at| at..at + 1);
        for (mut place, part) in row.exact_chunks_mut(columns).into_iter().zip(parts.chain(beside))
        {
            let sum = features.slice(s![part.clone(), ..]).sum_axis(Axis(0));
            place.assign(&(sum / part.len() as f32));
        }
        row[width(columns) - 1] = (own.len() as f32 / PARTS as f32).ln();
    }
    inputs
}

fn check(segments: &[Segment], frames: usize, units: usize) -> Result<()> {
    let fits =
        |own: &Segment| !own.frames.is_empty() && own.frames.end <= frames && own.unit < units;
    let fault =
        || Error::InvalidData("a segment is empty, or outside its utterance or the units".into());
    segments.iter().all(fits).then_some(()).ok_or_else(fault)
}

impl Segmental {
    pub(crate) fn new(estimator: Estimator, columns: usize) -> Result<Self> {
        let fault = || Error::InvalidModel("its segmental net does not fit its frames".into());
        (estimator.network.shape().columns == width(columns))
            .then_some(Self(estimator))
            .ok_or_else(fault)
    }

    /// Learns from the segments of each utterance, and from wrong ones that it makes of them.
    pub fn train(
        corpus: &dyn Corpus,
        segments: &[Vec<Segment>],
        units: usize,
        rng: &mut dyn Rng,
    ) -> Result<Self> {
        let count: usize = segments.iter().map(Vec::len).sum();
        if count == 0 || segments.len() != corpus.utterances() {
            return Err(Error::InvalidData(
                "a segmental net needs segments for its utterances".into(),
            ));
        }
        let window = Window { reach: 0, spacing: 1 };
        let shape =
            Shape::new(width(corpus.features(0).ncols()), window, 1).mlp(&HIDDEN, units + 1);
        let untrained = Estimator::new(Network::random(shape, rng)?, Outputs::Tied(units + 1))?;
        let descent = Descent { batch: 64, ..Descent::default() };
        let mut learner = Learner::new(&untrained, descent, rng)?;
        let epochs = (STEPS * descent.batch).div_ceil(count).clamp(EPOCHS.0, EPOCHS.1);
        for epoch in 0..epochs {
            let seed = rng.next_u64();
            let example = |(utterance, own): (usize, &Vec<Segment>)| {
                let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed ^ utterance as u64);
                let frames = corpus.features(utterance).nrows();
                check(own, frames, units)?;
                let varied = corpus.varied(utterance, rng)?;
                let own = with_wrong_ones(moved(own, frames, &varied), units, rng);
                let targets = Targets::hard(own.iter().map(|segment| DensityId::new(segment.unit)));
                Ok(Example { utterance, features: inputs(varied.features.view(), &own), targets })
            };
            let all = segments.par_iter().enumerate().filter(|(_, own)| !own.is_empty());
            let examples = all.map(example).collect::<Result<Vec<_>>>()?;
            learner.imitate(
                &examples,
                epoch as f32 / epochs as f32..(epoch + 1) as f32 / epochs as f32,
            );
        }
        Ok(Self(learner.estimator()))
    }

    /// The number of units.
    pub fn units(&self) -> usize {
        self.0.outputs.densities() - 1
    }

    /// The log probability that each segment of an utterance is its unit.
    pub fn log_scores(&self, features: ArrayView2<f32>, segments: &[Segment]) -> Result<Vec<f64>> {
        check(segments, features.nrows(), self.units())?;
        let logs = self.0.log_posteriors(inputs(features, segments).view())?;
        Ok(logs.outer_iter().zip(segments).map(|(logs, own)| f64::from(logs[own.unit])).collect())
    }

    pub(crate) fn estimator(&self) -> &Estimator {
        &self.0
    }
}

/// Where the segments of so many frames lie in a variation of them.
fn moved(
    segments: &[Segment],
    frames: usize,
    Varied { features, margins }: &Varied,
) -> Vec<Segment> {
    let inner = features.nrows().saturating_sub(margins[0].len() + margins[1].len());
    let edge = |frame: usize| margins[0].len() + (frame * inner + frames / 2) / frames;
    let moved =
        |own: &Segment| Segment { frames: edge(own.frames.start)..edge(own.frames.end), ..*own };
    segments.iter().map(moved).filter(|own| !own.frames.is_empty()).collect()
}

/// Adds halves of segments and pairs of neighbours, as a decoder's insertions and deletions make.
fn with_wrong_ones(mut segments: Vec<Segment>, none: usize, rng: &mut dyn Rng) -> Vec<Segment> {
    let count = segments.len();
    for at in 0..count {
        let Range { start, end } = segments[at].frames;
        let middle = start.midpoint(end);
        let frames = match rng.random_range(0..3) {
            0 if at + 1 < count => start..segments[at + 1].frames.end,
            1 => start..middle,
            _ => middle..end,
        };
        if rng.random_bool(WRONG_SHARE) && start < middle {
            segments.push(Segment { frames, unit: none });
        }
    }
    segments
}
