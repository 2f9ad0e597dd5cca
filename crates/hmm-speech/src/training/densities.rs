//! Fitting each density to the frames that are aligned to it.

use gmm::{Component, Covariance, Mixtures, MixturesRule, Shape};
use hmm_core::{DensityId, Learn, Parametric, Regularisation, Result, Sequences};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use crate::Alignment;

/// No variance falls below this share of the data's.
const VARIANCE_FLOOR: f64 = 0.01;
/// A variance leans on the typical one as if on this many frames.
const TYPICAL_FRAMES: f64 = 20.0;
/// The steps of EM on each alignment.
const STEPS: usize = 3;
/// Gaussians are shared out in proportion to this power of each density's frames.
const OCCUPANCY_POWER: f64 = 0.25;
/// No density gets more than one Gaussian for this many of its frames.
const LEAST_FRAMES_PER_GAUSSIAN: f64 = 20.0;
/// Beyond this many frames, the number of Gaussians grows only as the square root of the data.
const PLENTY_OF_FRAMES: f64 = 500_000.0;
/// The frames from which the data's own mean and variance are taken.
const SAMPLE: usize = 5000;
/// A density learns from no more frames than this, evenly spaced among its own.
const MOST_FRAMES: usize = 20_000;

/// Aligned frames, sorted by density.
pub(super) struct Frames<'a> {
    utterances: Vec<ArrayView2<'a, f32>>,
    /// For each density, its frames as an utterance and a row.
    places: Vec<Vec<(u32, u32)>>,
}

impl<'a> Frames<'a> {
    pub fn new(aligned: Vec<(ArrayView2<'a, f32>, &Alignment)>, densities: usize) -> Self {
        let mut places = vec![Vec::new(); densities];
        for (utterance, (_, alignment)) in (0..).zip(&aligned) {
            for (row, density) in (0..).zip(&alignment.densities) {
                places[density.index()].push((utterance, row));
            }
        }
        Self { utterances: aligned.into_iter().map(|(frames, _)| frames).collect(), places }
    }

    /// One Gaussian for each density. One that has no frames gets that of all the data.
    pub fn gaussians(&self) -> Result<Mixtures> {
        let sample = self.gather(&self.places.concat(), SAMPLE);
        let mean = sample.mean_axis(Axis(0)).expect("some utterance is aligned");
        let covariance = Covariance::Diagonal(sample.var_axis(Axis(0), 0.0) + VARIANCE_FLOOR);
        let all = vec![Component { weight: 1.0, mean, covariance }];
        self.refit(&Mixtures::new(vec![all; self.places.len()])?, f64::INFINITY, 0.0)
    }

    /// Splits each density to the size that it should have when this share of the growth is done,
    /// and improves it by a few steps of EM.
    pub fn refit(
        &self,
        mixtures: &Mixtures,
        frames_per_gaussian: f64,
        grown: f64,
    ) -> Result<Mixtures> {
        let counts: Vec<_> = self.places.iter().map(|places| places.len() as f64).collect();
        let frames: f64 = counts.iter().sum();
        let gaussians = frames.min((frames * PLENTY_OF_FRAMES).sqrt()) / frames_per_gaussian;
        let per_share =
            gaussians / counts.iter().map(|count| count.powf(OCCUPANCY_POWER)).sum::<f64>();
        let rule = self.rule(mixtures)?;
        let refit = |(density, &count): (usize, &f64)| {
            let size =
                (per_share * count.powf(OCCUPANCY_POWER)).min(count / LEAST_FRAMES_PER_GAUSSIAN);
            let size = size.max(1.0).powf(grown.min(1.0)).round() as usize;
            let mut mixture = mixtures.select(&[DensityId::new(density)])?.split(size)?;
            let own = self.gather(&self.places[density], MOST_FRAMES);
            for _ in 0..if count > 0.0 { STEPS } else { 0 } {
                mixture = mixture.em_step(own.view(), &rule)?.0;
            }
            Ok(mixture.components(DensityId(0)))
        };
        Mixtures::new(counts.par_iter().enumerate().map(refit).collect::<Result<_>>()?)
    }

    /// Variances lean on the typical one, which keeps a Gaussian with few frames from overfitting.
    fn rule(&self, mixtures: &Mixtures) -> Result<MixturesRule> {
        let sample = self.gather(&self.places.concat(), SAMPLE);
        let floored =
            Regularisation { floor: Some(VARIANCE_FLOOR), prior: Some(1.0), frozen: Vec::new() };
        let rule = Mixtures::standard(1, 1, sample.ncols(), Shape::default())?
            .rule(&Sequences::single(sample.view()), &floored)?;
        Ok(rule.towards(&Covariance::Diagonal(mixtures.pooled_variances()), TYPICAL_FRAMES))
    }

    fn gather(&self, places: &[(u32, u32)], most: usize) -> Array2<f64> {
        let places = places.iter().step_by(places.len().div_ceil(most).max(1));
        let mut frames = Array2::zeros((places.len(), self.utterances[0].ncols()));
        for (mut frame, &(utterance, row)) in frames.outer_iter_mut().zip(places) {
            let source = self.utterances[utterance as usize].row(row as usize);
            frame.zip_mut_with(&source, |to, &from| *to = f64::from(from));
        }
        frames
    }
}
